#include "backends/hexagon/select/gather.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>
#include <vector>

#include "backends/hexagon/kernels/constants.h"
#include "backends/hexagon/kernels/gather.h"
#include "backends/hexagon/select/declare.h"
#include "backends/hexagon/select/rates.h"
#include "backends/hexagon/select/routing.h"
#include "backends/hexagon/select/transpose.h"
#include "core/ir/integers.h"

namespace sluice::hexagon {
namespace {

using tensor::Rearrange;
using tensor::Volume;

constexpr int64_t kMaxTerms = 16;
// How far the last block of a row may read items that are not there.
constexpr int64_t kMaxOverreadBytes = 512;

struct Dimension {
  int64_t extent;
  Displacement step;
};

// The output is cut along its first dimension. The input is read as [planes, rows, bytes], where
// the rows are that dimension's source.
struct Walk {
  tensor::Shape input_shape;
  std::vector<Window> windows;
  Displacement start = {};
  std::vector<Dimension> dimensions;
};

struct Blocking {
  size_t dimension;
  int64_t item_bytes;
  int64_t items;
  int64_t overread_bytes;  // Negative if the dimension runs backwards.
  Estimate work;
  Routing routing;
};

Displacement Advance(Displacement from, Displacement step, int64_t count) {
  return {static_cast<int32_t>(from.planes + step.planes * count),
          static_cast<int32_t>(from.bytes + step.bytes * count)};
}

Rearrange InBytes(Rearrange op) {
  op.sources.push_back(std::ssize(op.sources));
  op.starts.push_back(0);
  op.steps.push_back(1);
  for (tensor::Tensor* tensor : {&op.input, &op.output}) {
    tensor->shape.push_back(ElementBytes(std::exchange(tensor->element, ElementType::kI8)));
  }
  return tensor::Simplified(op);
}

Walk WalkOf(const Rearrange& op) {
  const tensor::Shape& input = op.input.shape;
  const tensor::Shape& output = op.output.shape;
  size_t axis = 0;
  while (axis + 1 < output.size() && output[axis] == 1) ++axis;
  const size_t rows = op.sources[axis];
  Walk walk = {{Volume(input, 0, rows), input[rows], Volume(input, rows + 1, input.size())}};
  const bool windowed = op.steps[axis] > 0;  // Windows only move forward.
  if (windowed) {
    walk.windows = {{.dimension = 1, .step = op.steps[axis], .pad = -op.starts[axis]}};
  }
  for (size_t d = 0; d < output.size(); ++d) {
    const size_t source = op.sources[d];
    Displacement unit = {};
    (source < rows ? unit.planes : unit.bytes) =
        Volume(input, source + 1, source < rows ? rows : input.size());
    if (d != axis || !windowed) walk.start = Advance(walk.start, unit, op.starts[d]);
    if (d == axis || output[d] > 1) {
      walk.dimensions.push_back({output[d], Advance({}, unit, op.steps[d])});
    }
  }
  return walk;
}

// Where each byte of a block comes from.
std::vector<Displacement> Sources(const Walk& walk, size_t dimension, int64_t items) {
  std::vector<Displacement> sources = {{}};
  for (size_t d = dimension; d < walk.dimensions.size(); ++d) {
    std::vector<Displacement> finer;
    for (const Displacement& source : sources) {
      for (int64_t i = 0; i < (d == dimension ? items : walk.dimensions[d].extent); ++i) {
        finer.push_back(Advance(source, walk.dimensions[d].step, i));
      }
    }
    sources = std::move(finer);
  }
  return sources;
}

std::optional<Blocking> BestBlocking(const Walk& walk, int64_t bytes) {
  std::optional<Blocking> best;
  int64_t item_bytes = bytes;
  for (size_t d = 0; d < std::min<size_t>(walk.dimensions.size(), kGatherLoops); ++d) {
    const auto& [extent, step] = walk.dimensions[d];
    item_bytes /= extent;
    const int64_t most = std::min(kVectorBytes / item_bytes, extent);
    for (int64_t items = most; items > 0; --items) {
      const bool even = items == 1 || (d > 0 && extent % items == 0);
      const int64_t phantom = even ? 0 : (items - 1) * step.bytes;
      if (!even && (step.planes != 0 || std::abs(phantom) > kMaxOverreadBytes)) continue;
      const int64_t rows = bytes / item_bytes / extent;
      const auto work = [&](int64_t terms) {
        return rows * (kGatherRow + DivideUp(extent, items) * (kGatherBlock + terms * kGatherTerm));
      };
      if (best && work(1).Cycles() >= best->work.Cycles()) break;
      std::optional<Routing> routing = RouteLanes(Sources(walk, d, items), kMaxTerms);
      if (!routing || (best && work(routing->terms.size()).Cycles() >= best->work.Cycles()))
        continue;
      best = {d, item_bytes, items, phantom, work(routing->terms.size()), *std::move(routing)};
    }
  }
  return best;
}

// Whether every block starts on a vector, if every tile starts with a block.
bool StoresAligned(const Walk& walk, const Blocking& blocking) {
  return blocking.items * blocking.item_bytes == kVectorBytes &&
         (blocking.dimension == 0 ||
          walk.dimensions[blocking.dimension].extent % blocking.items == 0);
}

std::vector<int64_t> ConstantsOf(const Walk& walk, const Blocking& blocking, int64_t row_bytes) {
  GatherConstants k = {.start = walk.start};
  k.bytes_per_tile_row = walk.windows.empty() ? walk.dimensions[0].step.bytes : 0;
  k.input_rows = walk.input_shape[1];
  k.window_offset = walk.windows.empty() ? 0 : -walk.windows[0].pad * walk.input_shape[2];
  k.row_bytes = row_bytes;
  std::ranges::fill(k.loops, GatherConstants::Loop{.count = 1});
  for (size_t d = 0; d <= blocking.dimension; ++d) {
    const Dimension& dimension = walk.dimensions[d];
    k.loops[kGatherLoops - 1 - blocking.dimension + d] = {
        d == 0 ? 0 : static_cast<int32_t>(dimension.extent),
        Advance({}, dimension.step, d == blocking.dimension ? blocking.items : 1)};
  }
  k.item_bytes = blocking.item_bytes;
  k.block_items = blocking.items;
  k.aligned = StoresAligned(walk, blocking);
  k.terms = std::ssize(blocking.routing.terms);
  return FieldsOf(k, blocking.routing.terms);
}

}  // namespace

bool EmitRearrange(const Rearrange& op, Emitter& emitter) {
  const Rearrange simple = InBytes(op);
  const Walk walk = WalkOf(simple);
  const int64_t bytes = op.output.Bytes();
  std::optional<Blocking> blocking = BestBlocking(walk, bytes);
  if (!blocking) return false;
  if (EmitTranspose(simple, blocking->work.Cycles(), emitter)) return true;

  const int64_t rows = walk.dimensions[0].extent;
  tensor::Shape declared = walk.input_shape;
  declared[1] = kDynamic;
  ExternParam input = BytesParam(Mode::kIn, declared, walk.windows);
  input.strided = true;
  input.underread = std::max<int64_t>(-blocking->overread_bytes, 0);
  input.overread = std::max<int64_t>(blocking->overread_bytes, 0) + kVectorBytes;
  const auto [controls, table] = emitter.Vectors("controls", blocking->routing.controls);
  const tensor::Tensor output = AsBytes(op.output, {rows, bytes / rows});
  ExternParam to = BytesParam(Mode::kOut, output.shape, {Window()});
  const bool aligned = StoresAligned(walk, *blocking);
  if (aligned) to.align = kVectorBytes;
  Extern callee = DeclareKernel("hvx_gather_v2", ConstantsOf(walk, *blocking, bytes / rows),
                                {input, controls, to, TileParam(attr::kTileStart, 0)});
  if (aligned && blocking->dimension == 0) {
    callee.attributes.Set(attr::kGranules, std::vector<int64_t>{blocking->items});
  }
  emitter.Call(std::move(callee),
               {emitter.In(AsBytes(op.input, walk.input_shape)), table, emitter.Out(output)}, {0},
               {rows}, {kGatherCall, blocking->work});
  return true;
}

bool EmitInterleave(const tensor::Tensor& a, const tensor::Tensor& b, const tensor::Tensor& output,
                    Emitter& emitter) {
  const int64_t rows = output.shape[0];
  InterleaveConstants k = {};
  k.a_bytes = a.shape[1];
  k.b_bytes = b.shape[1];
  k.block_rows = std::min(kVectorBytes / output.shape[1], rows);
  if (k.block_rows == 0) return false;
  k.aligned = k.block_rows * output.shape[1] == kVectorBytes;
  std::vector<Displacement> sources;
  for (int32_t row = 0; row < k.block_rows; ++row) {
    for (int32_t i = 0; i < k.a_bytes; ++i) sources.push_back({0, row * k.a_bytes + i});
    for (int32_t i = 0; i < k.b_bytes; ++i) sources.push_back({1, row * k.b_bytes + i});
  }
  const std::optional<Routing> routing = RouteLanes(sources, kMaxTerms);
  if (!routing) return false;
  k.terms = std::ssize(routing->terms);

  const auto [controls, table] = emitter.Vectors("controls", routing->controls);
  std::vector<ExternParam> params = {BytesParam(Mode::kIn, a.shape, {Window()}),
                                     BytesParam(Mode::kIn, b.shape, {Window()}), controls,
                                     BytesParam(Mode::kOut, output.shape, {Window()})};
  params[0].overread = params[1].overread = 2 * kVectorBytes;
  if (k.aligned != 0) params.back().align = kVectorBytes;
  Extern callee = DeclareKernel("hvx_interleave_v2", FieldsOf(k, routing->terms), params);
  if (k.aligned != 0) callee.attributes.Set(attr::kGranules, std::vector<int64_t>{k.block_rows});
  emitter.Call(
      std::move(callee), {emitter.In(a), emitter.In(b), table, emitter.Out(output)}, {}, {rows},
      {kInterleaveCall, DivideUp(rows, k.block_rows) *
                            ((k.aligned != 0 ? kInterleaveAlignedBlock : kInterleaveBlock) +
                             k.terms * kInterleaveTerm)});
  return true;
}

}  // namespace sluice::hexagon
