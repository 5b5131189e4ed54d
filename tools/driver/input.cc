#include "tools/driver/input.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "core/ir/diagnostic.h"
#include "core/ir/parser.h"
#include "core/ir/status_macros.h"
#include "core/ir/verifier.h"
#include "core/pass/verify_for_target.h"
#include "core/support/system.h"
#include "frontends/files/formats.h"
#include "frontends/onnx/import.h"
#include "frontends/tflite/import.h"
#include "tools/driver/ignored_attributes.h"

namespace sluice {

bool Input::IsOnnx() const {
  return is_model && !files::LooksLikeTflite(bytes) &&
         (absl::EndsWithIgnoreCase(path, ".onnx") || files::LooksLikeOnnx(bytes));
}

absl::StatusOr<Input> ReadInput(const std::string& path) {
  SLUICE_ASSIGN_OR_RETURN(std::string bytes, os::ReadFile(path == "-" ? "/dev/stdin" : path));
  const bool is_text =
      absl::EndsWithIgnoreCase(path, ".sir") ||
      (bytes.find('\0') == std::string::npos && absl::StrContains(bytes, "func @"));
  return Input{path == "-" ? "stdin" : path, std::move(bytes), !is_text};
}

absl::Status ReadCustomOperators(std::vector<std::string>& linked, Input& input) {
  const auto is_text = [](const std::string& path) {
    return absl::EndsWithIgnoreCase(path, ".sir");
  };
  for (const std::string& path : linked) {
    if (!is_text(path)) continue;
    if (!input.is_model || input.IsOnnx()) {
      return absl::InvalidArgumentError(
          "--link=" + path + ": only a .tflite model takes its externs from another file");
    }
    SLUICE_ASSIGN_OR_RETURN(const std::string text, os::ReadFile(path));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Extern> externs,
                            ParseExterns(text, path, &input.constants));
    for (const Extern& declaration : externs) {
      if (std::ranges::count(input.custom_operators, declaration.name, &Extern::name) > 0) {
        return ErrorAt({.source = path}, declaration.location,
                       "@" + declaration.name + " is declared in an earlier --link file too");
      }
      input.custom_operators.push_back(declaration);
    }
  }
  std::erase_if(linked, is_text);
  return absl::OkStatus();
}

absl::StatusOr<Program> ToProgram(const Input& input, const Target& target) {
  Program program = {.constants = input.constants.declared};
  Module& module = program.module;
  if (input.is_model) {
    const std::string& pool = target.MainPool().name;
    SLUICE_ASSIGN_OR_RETURN(
        module, input.IsOnnx()
                    ? ImportOnnx(input.bytes, input.path, pool, input.shapes, input.exposed)
                    : ImportTflite(input.bytes, input.path, pool, &program.warnings,
                                   input.custom_operators, input.exposed));
    SLUICE_RETURN_IF_ERROR(Verify(module));
    return program;
  }
  NamedConstants constants = input.constants;
  SLUICE_ASSIGN_OR_RETURN(module, ParseModule(input.bytes, input.path, &constants));
  program.constants = std::move(constants.declared);
  program.warnings = FindIgnoredAttributes(module);
  if (target.pools.empty()) return program;
  SLUICE_RETURN_IF_ERROR(VerifyForTarget(module, target));
  for (const Param& param : module.function.params) {
    if (!module.function.IsBuffer(param.value)) continue;
    std::string& pool = module.function.TypeOf(param.value).pool;
    if (pool.empty()) pool = target.MainPool().name;
  }
  return program;
}

}  // namespace sluice
