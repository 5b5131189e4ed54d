#include "backends/sim/arguments.h"

#include <type_traits>

#include "absl/strings/str_cat.h"
#include "core/ir/status_macros.h"

namespace sluice::sim {

const std::vector<RunField>& FieldsOf(const RunRequest& request, Struct which) {
  if (which == Struct::kPools) return request.pools;
  return which == Struct::kInputs ? request.inputs : request.outputs;
}

template <typename Word>
absl::Status FillStruct(const RunRequest& request, Struct which, Placer place, Image& image,
                        uint32_t address, Arguments& arguments) {
  for (const RunField& field : FieldsOf(request, which)) {
    if (field.value != static_cast<Word>(field.value)) {
      return absl::InvalidArgumentError(
          absl::StrCat(field.name, " = ", field.value, " does not fit an index of 32 bits"));
    }
    auto word = static_cast<std::make_unsigned_t<Word>>(field.value);
    if (field.kind != RunField::Kind::kScalar) {
      SLUICE_ASSIGN_OR_RETURN(word, place(field));
    }
    if (which == Struct::kOutputs) arguments.outputs.push_back(word);
    if (field.kind == RunField::Kind::kMapped) {
      arguments.mapped.push_back({address, static_cast<uint32_t>(word),
                                  static_cast<uint32_t>(field.bytes), !field.data.empty(),
                                  which == Struct::kOutputs});
      word = 0;
    }
    image.Store(address, word);
    address += sizeof word;
  }
  return absl::OkStatus();
}

template absl::Status FillStruct<int32_t>(const RunRequest&, Struct, Placer, Image&, uint32_t,
                                          Arguments&);
template absl::Status FillStruct<int64_t>(const RunRequest&, Struct, Placer, Image&, uint32_t,
                                          Arguments&);

}  // namespace sluice::sim
