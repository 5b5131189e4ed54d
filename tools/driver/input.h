#ifndef TOOLS_DRIVER_INPUT_H_
#define TOOLS_DRIVER_INPUT_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/ir/ir.h"
#include "core/ir/parser.h"
#include "core/pass/pass.h"
#include "core/target/target.h"

namespace sluice {

// A model or a program in the text form, not yet parsed.
struct Input {
  std::string path;
  std::string bytes;
  bool is_model = false;
  std::vector<Extern> custom_operators;                // Of a .tflite model.
  std::map<std::string, std::vector<int64_t>> shapes;  // Of an ONNX model's inputs, by name.
  std::vector<std::string> exposed;  // Inner tensors of a model that are to be outputs too.
  NamedConstants constants;          // From --define, and those of its custom operators.

  bool IsOnnx() const;
};

// "-" is standard input.
absl::StatusOr<Input> ReadInput(const std::string& path);

// Takes the .sir files out of `linked`. They declare the functions for a model's custom operators.
absl::Status ReadCustomOperators(std::vector<std::string>& linked, Input& input);

struct Program {
  Module module;
  std::vector<Remark> warnings;  // Of what is legal, but likely a mistake.
  NamedConstants::Values constants;
};

// Imports or parses it. A parameter that names no pool is in the main one. A target without pools
// stands for none, which serves only for text.
absl::StatusOr<Program> ToProgram(const Input& input, const Target& target);

}  // namespace sluice

#endif  // TOOLS_DRIVER_INPUT_H_
