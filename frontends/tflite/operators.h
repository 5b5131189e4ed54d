// The operators that the importer knows, and the refusal of all others.

#ifndef FRONTENDS_TFLITE_OPERATORS_H_
#define FRONTENDS_TFLITE_OPERATORS_H_

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "frontends/tflite/model_file.h"
#include "frontends/tflite/node.h"

namespace sluice::tflite {

// What an operator's main input may be, as bits.
enum DataKind : uint8_t {
  kInt8 = 1,
  kUint8 = 2,
  kFloat32 = 4,
  kIndices = 8,  // int32 or int64, as ARG_MAX gives.
  kShapes = 16,  // int32 or int64, known when compiling.
  kFloat16Constants = 32,
};

struct OperatorSpec {
  schema::Code code;
  absl::Status (*lower)(Node& node);
  int data_kinds = 0;
  int required_inputs = 1;
  int main_input = 0;
  bool has_weights = false;  // As its input 1.
};

std::span<const OperatorSpec> OperatorSpecs();
// Null if there is none.
const OperatorSpec* FindSpec(schema::Code code);

// One error that counts every operator, or operator and type, that is not supported. `module` names
// the file.
absl::Status CheckSupport(const ModelFile& file, const Module& module);

}  // namespace sluice::tflite

#endif  // FRONTENDS_TFLITE_OPERATORS_H_
