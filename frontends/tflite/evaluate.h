// Computes operators on constants, which converters leave for shapes and sometimes for weights.

#ifndef FRONTENDS_TFLITE_EVALUATE_H_
#define FRONTENDS_TFLITE_EVALUATE_H_

#include <string>

#include "core/tensor/tensor.h"

namespace sluice::tflite {

bool CanEvaluate(const tensor::Operator& op);

// The output's bytes. `op` is valid, and its inputs are constants.
std::string Evaluate(const tensor::Operator& op);

}  // namespace sluice::tflite

#endif  // FRONTENDS_TFLITE_EVALUATE_H_
