// Gives the iterations of a loop buffers of their own.

#ifndef PASSES_PIPELINE_VERSIONS_H_
#define PASSES_PIPELINE_VERSIONS_H_

#include <cstdint>

#include "core/ir/ir.h"

namespace sluice {

// Gives each scheduled loop its own `alloc` of each outer buffer that LocalsFor gives it.
void SinkLocalBuffers(Function& function);

// `type` with `count` slots. One that has slots already gets `count` times as many.
BufferType WithVersions(BufferType type, int64_t count, int64_t align);

// Points a view of a buffer of type `original` at one of `count` versions.
void SelectVersion(View& view, const BufferType& original, int64_t count, const Expr& version);

}  // namespace sluice

#endif  // PASSES_PIPELINE_VERSIONS_H_
