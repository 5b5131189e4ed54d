#include "codegen/run_request.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "codegen/adapter.h"
#include "codegen/machine.h"
#include "core/ir/diagnostic.h"
#include "core/ir/limits.h"
#include "core/ir/status_macros.h"
#include "core/ir/views.h"
#include "core/support/system.h"
#include "llvm/IR/Module.h"

namespace sluice {
namespace {

absl::Status CheckExternsDefined(const Module& module, const Library& library) {
  for (const Extern* declaration : CalledExterns(module, Supplier::kUser)) {
    if (!std::ranges::binary_search(library.undefined, declaration->name)) continue;
    return ErrorAt(module, declaration->location,
                   absl::StrCat("@", declaration->name, " has no definition; name the file that ",
                                "defines it with --link=FILE"));
  }
  return absl::OkStatus();
}

absl::StatusOr<RunField> DescribeParam(const Module& module, const Target& target,
                                       const ParamField& field,
                                       std::span<const RunArgument> arguments) {
  const Function& function = module.function;
  const Param& param = function.params[field.param];
  const RunArgument& argument = arguments[field.param];
  if (!function.IsBuffer(param.value)) {
    return RunField{.kind = RunField::Kind::kScalar, .name = field.name, .value = argument.value};
  }
  const BufferType& type = function.TypeOf(param.value);
  const std::optional<int64_t> bytes = Evaluate(BufferBytes(type), [&](ValueId id) {
    return arguments[std::ranges::find(function.params, id, &Param::value) -
                     function.params.begin()]
        .value;
  });
  if (!bytes || *bytes < 0 || *bytes > kMaxBufferBytes) {
    return ErrorAt(module, param.location,
                   absl::StrCat("these arguments give ", field.name,
                                " a size that is negative or above ", kMaxBufferBytes, " bytes"));
  }
  if (Reads(param.mode) && argument.data.size() != *bytes) {
    return ErrorAt(
        module, param.location,
        absl::StrCat(field.name, " has ", *bytes, " bytes, but was given ", argument.data.size()));
  }
  return RunField{.kind = field.mapped ? RunField::Kind::kMapped : RunField::Kind::kMemory,
                  .name = field.name,
                  .pool = type.pool.empty() ? target.MainPool().name : type.pool,
                  .bytes = *bytes,
                  .align = CallersAlign(type),
                  .data = Reads(param.mode) ? argument.data : ""};
}

RunField DescribePool(const Module& module, const PoolBlock& block) {
  if (block.in_library || block.is_state || block.bytes == 0) {  // A null pointer.
    return {.kind = RunField::Kind::kScalar, .name = block.name, .pool = block.pool};
  }
  return {.name = block.name,
          .pool = block.pool,
          .bytes = block.bytes,
          .align = block.align,
          .data = block.constants ? ConstantImage(module, block) : ""};
}

RunField DescribeState(const Interface& interface, const std::string& state) {
  const PoolBlock& block = interface.blocks.back();
  return {.kind = interface.holds_state() ? RunField::Kind::kMapped : RunField::Kind::kMemory,
          .name = block.name,
          .pool = block.pool,
          .bytes = block.bytes,
          .align = block.align,
          .data = state};
}

absl::Status WriteAdapter(const Target& target, const Library& library, bool reset,
                          const std::string& path) {
  const bool lacks_profile =
      std::ranges::binary_search(library.undefined, library.interface.profile_function);
  using enum codegen::ProfileStub;
  const codegen::ProfileStub stub = !lacks_profile ? kNone : library.timed ? kCallsHook : kEmpty;
  return codegen::Machine::With(target, [&](codegen::Machine& machine) {
    const std::unique_ptr<llvm::Module> code = machine.NewModule("adapter");
    codegen::AddRunAdapter(library.interface, stub, reset, *code);
    const absl::StatusOr<std::string> object = machine.EmitObject(*code);
    return object.ok() ? os::WriteFile(path, *object) : object.status();
  });
}

}  // namespace

absl::StatusOr<RunRequest> MakeRunRequest(const Module& module, const Target& target,
                                          const Library& library,
                                          std::span<const RunArgument> arguments,
                                          const std::string& directory, const std::string& state) {
  SLUICE_RETURN_IF_ERROR(CheckExternsDefined(module, library));
  const Interface& interface = library.interface;
  RunRequest request = {
      .target = target,
      .objects = {directory + "/adapter.o", directory + "/" + library.archive.name},
      .work_directory = directory,
      .threads = interface.threads};
  for (const ParamField& field : interface.inputs) {
    SLUICE_ASSIGN_OR_RETURN(request.inputs.emplace_back(),
                            DescribeParam(module, target, field, arguments));
  }
  for (const ParamField& field : interface.outputs) {
    SLUICE_ASSIGN_OR_RETURN(request.outputs.emplace_back(),
                            DescribeParam(module, target, field, arguments));
  }
  if (interface.has_state()) request.outputs.push_back(DescribeState(interface, state));
  for (const PoolBlock& block : interface.blocks) {
    if (block.is_field) request.pools.push_back(DescribePool(module, block));
  }
  SLUICE_RETURN_IF_ERROR(WriteAdapter(target, library, state.empty(), request.objects[0]));
  SLUICE_RETURN_IF_ERROR(os::WriteFile(request.objects[1], library.archive.bytes));
  if (library.emulated_device.empty()) return request;
  request.emulate_device = true;
  SLUICE_RETURN_IF_ERROR(os::WriteFile(request.objects.emplace_back(directory + "/device.o"),
                                       library.emulated_device));
  return request;
}

std::string DescribeRunStatus(const Interface& interface, int32_t status) {
  for (const StatusName& named : StatusNames()) {
    if (static_cast<int32_t>(named.status) != status ||
        (named.needs_device && !interface.has_device))
      continue;
    return absl::StrCat(absl::AsciiStrToUpper(interface.name), "_", std::string(named.macro), " (",
                        std::string(named.meaning), ")");
  }
  return absl::StrCat(status);
}

}  // namespace sluice
