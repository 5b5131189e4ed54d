#include "core/check/unsynchronised.h"

#include <cstdint>
#include <utility>

namespace sluice::check {
namespace {

constexpr int64_t kTouchSteps = 30;
constexpr int64_t kTouched = 0;

}  // namespace

void Unsynchronised::Add(Touch touch) {
  const View& view = *touch.site.view;
  if (touch.bytes.empty() || !places_.IsSharedByThreads(view.buffer)) return;
  effort_.Spend(kTouchSteps);
  Accesses& accesses = buffers_[{view.buffer, Writes(view.mode)}];
  accesses.all.Assign(touch.bytes, kTouched, effort_);
  accesses.touches.push_back(std::move(touch));
}

const Site* Unsynchronised::Against(const View& view, const ByteSet& bytes) {
  if (bytes.empty() || !effort_.Spend(buffers_.size())) return nullptr;
  for (const auto& [key, accesses] : buffers_) {
    const auto [buffer, were_writes] = key;
    if (!(were_writes || Writes(view.mode)) || !places_.ShareBytes(buffer, view.buffer)) continue;
    if (places_.AliasThroughSwizzle(buffer, view.buffer)) return &accesses.touches.back().site;
    if (!accesses.all.FirstOfAnother(bytes, kTouched + 1, effort_)) continue;
    for (const Touch& touch : accesses.touches) {
      if (touch.bytes.Overlaps(bytes, effort_)) return &touch.site;
    }
  }
  return nullptr;
}

}  // namespace sluice::check
