// Turns an ONNX model into `tensor.*` ops on whole buffers.

#ifndef FRONTENDS_ONNX_IMPORT_H_
#define FRONTENDS_ONNX_IMPORT_H_

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/ir/ir.h"

namespace sluice {

// By the names of a model's inputs.
using InputShapes = std::map<std::string, std::vector<int64_t>>;

// Safe on any bytes. The module does not refer to `file`. `path` is its name in diagnostics, and
// says where its external data is. `pool` is where the model's inputs and outputs live. `shapes`
// fixes symbolic extents. `exposed` asks for more outputs, as in files::ChooseExposed.
absl::StatusOr<Module> ImportOnnx(std::string_view file, const std::string& path,
                                  std::string_view pool, const InputShapes& shapes = {},
                                  std::span<const std::string> exposed = {});

}  // namespace sluice

#endif  // FRONTENDS_ONNX_IMPORT_H_
