// A Module to and from the tables of the plugin ABI.

#ifndef PLUGINS_CODEC_MODULE_H_
#define PLUGINS_CODEC_MODULE_H_

#include <array>
#include <map>
#include <span>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "core/ir/ir.h"
#include "core/ir/version.h"
#include "plugins/codec/arena.h"
#include "sluice_plugin.h"

namespace sluice::codec {

// Indexed by OpKind, up to kOther.
inline constexpr std::array<std::string_view, static_cast<size_t>(OpKind::kOther)> kOpKinds = {
    "let",    "load", "store", "fill", "alloc", "free",     "constant", "copy",   "copy.async",
    "commit", "wait", "call",  "for",  "if",    "abort_if", "parallel", "barrier"};

// Indexed by Remark::Kind.
inline constexpr std::array<int32_t, 5> kRemarkKinds = {
    SLUICE_REMARK, SLUICE_WARNING, SLUICE_LOOP_REMARK, SLUICE_FALLBACK_REMARK, SLUICE_GROUP_REMARK};

// Indexed by the ABI's minor version: the newest version of the IR that it can express.
inline constexpr std::array<int64_t, SLUICE_ABI_MINOR + 1> kIrVersions = {1, 2};
static_assert(kIrVersions.back() == kIrVersion);

inline sluice_location EncodeLocation(Location at) {
  return {at.line, at.column, at.model_operator};
}
inline Location DecodeLocation(sluice_location at) {
  return {at.line, at.column, at.model_operator};
}

// Recognises blobs by where their bytes are.
class BlobIndex {
 public:
  explicit BlobIndex(std::span<const Blob> blobs) {
    for (const Blob& blob : blobs) blobs_[{blob.bytes.data(), blob.bytes.size()}] = &blob;
  }
  const Blob* Find(std::string_view bytes) const {
    const auto found = blobs_.find({bytes.data(), bytes.size()});
    return found == blobs_.end() ? nullptr : found->second;
  }

 private:
  std::map<std::pair<const void*, size_t>, const Blob*> blobs_;
};

// Sets every field of `tables` but its size. Blobs among `lasting` are borrowed; all else is
// copied.
void EncodeModule(const Module& module, std::span<const Blob> lasting, Arena& arena,
                  sluice_module& tables);

// Blobs among `lasting` are shared; all else is copied. It is safe on any tables whose pointers are
// good, but the result is not verified.
absl::StatusOr<Module> DecodeModule(const sluice_module& tables, std::span<const Blob> lasting);

}  // namespace sluice::codec

#endif  // PLUGINS_CODEC_MODULE_H_
