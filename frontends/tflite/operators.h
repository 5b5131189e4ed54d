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
  kInt16 = 8,
  kIntegers = 16,  // int32 or int64.
  kShapes = 32,    // Those, known when compiling.
  kBool = 64,
  kFloat16Constants = 128,
};

// What an operator does with quantised values. scope.h has the signed form of uint8.
enum class Role : uint8_t {
  kComputes,  // It needs scales, and the signed form.
  kConverts,  // It needs scales, and takes either form.
  kCompares,  // It needs the signed form.
  kMoves,     // It takes either form.
  kPasses,    // It needs the bytes that the model says.
};

struct OperatorSpec {
  schema::Code code;
  absl::Status (*lower)(Node& node);
  int data_kinds = 0;  // 0 if it has no main input.
  int required_inputs = 1;
  Role role = Role::kComputes;
  int main_input = 0;
  uint32_t weights = 0;  // A bit for each input that may hold weights.

  bool NeedsScales() const { return role <= Role::kConverts; }
  bool MayBeWeights(size_t input) const { return input < 32 && (weights >> input & 1) != 0; }
};

std::span<const OperatorSpec> OperatorSpecs();
// Null if there is none.
const OperatorSpec* FindSpec(schema::Code code);

// One error that counts every operator, or operator and type, that is not supported. `module` names
// the file.
absl::Status CheckSupport(const ModelFile& file, const Module& module,
                          std::span<const Extern> custom_operators);

}  // namespace sluice::tflite

#endif  // FRONTENDS_TFLITE_OPERATORS_H_
