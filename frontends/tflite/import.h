// Turns a TensorFlow Lite model into `tensor.*` ops on whole buffers.

#ifndef FRONTENDS_TFLITE_IMPORT_H_
#define FRONTENDS_TFLITE_IMPORT_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"

namespace sluice {

// Safe on any bytes: an empty or Keras file gets an error that says what it is. The module
// does not refer to `file`. `source` is its name in diagnostics, and `pool` is where the model's
// inputs and outputs live. A CUSTOM operator becomes a call to the extern of its name. `exposed`
// asks for more outputs, as in files::ChooseExposed.
absl::StatusOr<Module> ImportTflite(std::string_view file, std::string_view source,
                                    std::string_view pool, std::vector<Remark>* warnings = nullptr,
                                    std::span<const Extern> custom_operators = {},
                                    std::span<const std::string> exposed = {});

}  // namespace sluice

#endif  // FRONTENDS_TFLITE_IMPORT_H_
