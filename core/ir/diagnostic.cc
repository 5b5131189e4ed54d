#include "core/ir/diagnostic.h"

#include "absl/strings/cord.h"
#include "core/ir/diagnostic_list.h"

namespace sluice {
namespace {

constexpr char kPoolPayload[] = "sluice/overflowed-pool";

}  // namespace

std::string Describe(const Module& module, Location location) {
  return ToString(FilePosition{module.source, location});
}

absl::Status ErrorAt(const Module& module, Location location, absl::string_view text) {
  return ErrorIn({module.source, location}, std::string(text));
}

absl::Status WithNote(const absl::Status& error, const Module& module, Location location,
                      absl::string_view text) {
  return WithNote(error, {module.source, location}, std::string(text));
}

absl::Status DoesNotFit(const absl::Status& error, absl::string_view pool) {
  absl::Status status = WithCode(error, absl::StatusCode::kResourceExhausted);
  status.SetPayload(kPoolPayload, absl::Cord(pool));
  return status;
}

std::string OverflowedPool(const absl::Status& error) {
  return std::string(error.GetPayload(kPoolPayload).value_or(absl::Cord()));
}

}  // namespace sluice
