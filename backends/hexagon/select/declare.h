// What the declarations of all HVX kernels share.

#ifndef BACKENDS_HEXAGON_SELECT_DECLARE_H_
#define BACKENDS_HEXAGON_SELECT_DECLARE_H_

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/ir/ir.h"
#include "core/ir/tiling.h"

namespace sluice::hexagon {

// An array of bytes, which may be in any pool. Its windowed dimensions become kDynamic.
ExternParam BytesParam(Mode mode, std::vector<int64_t> shape, const std::vector<Window>& windows);
// `which` is attr::kTileStart or attr::kTileCount.
ExternParam TileParam(std::string_view which, int64_t axis);

Extern DeclareKernel(std::string_view kernel, std::vector<int64_t> constants,
                     std::vector<ExternParam> params, int64_t call_cycles);

// The fields of a struct of int32_t.
template <typename Constants>
std::vector<int64_t> FieldsOf(const Constants& constants) {
  std::vector<int32_t> fields(sizeof constants / sizeof(int32_t));
  std::memcpy(fields.data(), &constants, sizeof constants);
  return {fields.begin(), fields.end()};
}

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_SELECT_DECLARE_H_
