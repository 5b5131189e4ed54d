#include "backends/cuda/lower.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backends/cuda/runtime/shapes.h"
#include "core/analysis/walk.h"
#include "core/ir/build.h"
#include "core/ir/diagnostic.h"
#include "core/ir/grid.h"
#include "core/ir/ops.h"
#include "core/ir/views.h"
#include "passes/dma/split.h"

namespace sluice::cuda {
namespace {

// No tile of shared memory is larger, and the runtime unrolls no other.
constexpr int64_t kMaxTileBytes = int64_t{1} << 20;
constexpr int64_t kMaxRegisters = 255;
constexpr int64_t kMaxSharedBytes = 227 << 10;

template <typename Shape>
std::vector<int64_t> ConstantsOf(const Shape& shape) {
  const auto words = std::bit_cast<std::array<int32_t, sizeof(Shape) / sizeof(int32_t)>>(shape);
  return {words.begin(), words.end()};
}

// A call to the runtime, and its declaration, built one argument at a time.
class RuntimeCall {
 public:
  explicit RuntimeCall(const std::string& name, std::vector<int64_t> constants = {})
      : callee_{.name = "cuda_" + name} {
    callee_.attributes.Set(attr::kKernel, "sluice_cuda_" + name);
    if (!constants.empty()) callee_.attributes.Set(attr::kConstants, std::move(constants));
  }

  void Pass(Expr scalar) {
    callee_.params.emplace_back();
    scalars_.push_back(std::move(scalar));
  }
  void Pass(View view) {
    callee_.params.push_back({.kind = ExternParam::Kind::kAddress, .mode = view.mode});
    views_.push_back(std::move(view));
  }

  // It takes the place of `op`, and has its results.
  Op Replace(const Op& op, Module& module) && {
    callee_.returns_scalar = !op.results.empty();
    callee_.location = op.location;
    callee_.name = module.AddExtern(callee_);
    Op call = MakeCall(callee_, std::move(views_), std::move(scalars_), op.location);
    call.results = op.results;
    return call;
  }

 private:
  Extern callee_;
  std::vector<View> views_;
  std::vector<Expr> scalars_;
};

class BlockLowerer {
 public:
  BlockLowerer(Module& module, const Target& target, int64_t threads)
      : module_(module), function_(module.function), target_(target), threads_(threads) {}

  void Lower(Region& region) {
    std::vector<Op> ops;
    for (Op& op : region.ops) {
      for (Region& inner : op.regions) Lower(inner);
      if (op.kind == OpKind::kLet) bounds_[op.results[0]] = UpperBound(op.scalars[0]);
      const bool has_result = op.kind == OpKind::kCall && !op.results.empty();
      ops.push_back(LowerOp(std::move(op)));
      if (!has_result) continue;
      RuntimeCall agree("agree");
      agree.Pass(Expr::Value(ops.back().results[0]));
      agree.Pass(ops.back().location.line);
      ops.push_back(std::move(agree).Replace({.location = ops.back().location}, module_));
    }
    region.ops = std::move(ops);
  }

 private:
  Op LowerOp(Op op) {
    switch (op.kind) {
      case OpKind::kBarrier:
        return RuntimeCall("barrier").Replace(op, module_);
      case OpKind::kCommit:
        return RuntimeCall("commit").Replace(op, module_);
      case OpKind::kWait:
        return RuntimeCall("wait", {WaitCount(op)}).Replace(op, module_);
      case OpKind::kLoad:
        return LowerLoad(op);
      case OpKind::kCopy:
      case OpKind::kCopyAsync:
      case OpKind::kFill:
      case OpKind::kStore:
        return LowerTile(op);
      default:
        return op;
    }
  }

  // A guess, from 0 to dma::kUnbounded, that sees through forms such as `min(64, %n - %i) + 2`.
  int64_t UpperBound(const Expr& expr) const {
    const std::optional<LinearExpr> sum = LinearExpr::From(expr);
    if (!sum) return dma::kUnbounded;
    double bound = sum->constant;
    for (const auto& [atom, factor] : sum->terms) {
      int64_t most = dma::kUnbounded;
      if (atom.kind() == Expr::Kind::kValue && bounds_.contains(atom.value()))
        most = bounds_.at(atom.value());
      if (atom.kind() == Expr::Kind::kMin)
        most = std::min(UpperBound(atom.operands()[0]), UpperBound(atom.operands()[1]));
      if (factor < 0 || most == dma::kUnbounded) return dma::kUnbounded;
      bound += static_cast<double>(factor) * static_cast<double>(most);
    }
    return static_cast<int64_t>(std::clamp<double>(bound, 0, dma::kUnbounded));
  }

  BufferShape ShapeOf(ValueId buffer) const {
    const BufferType& type = function_.TypeOf(buffer);
    int64_t align = std::max(type.align, ElementBytes(type.array.element));
    if (std::ranges::count(function_.params, buffer, &Param::value) == 0) {
      align = std::max(align, target_.FindPool(type.pool)->align);
    }
    return {static_cast<int32_t>(std::min<int64_t>(align, kVectorBytes)),
            static_cast<int32_t>(type.swizzle)};
  }

  // With `as`, this may be less than an element's size.
  int32_t ElementAlign(const View& view) const {
    const int64_t align = std::min<int64_t>(ElementBytes(IndexedArray(function_, view).element),
                                            ShapeOf(view.buffer).align);
    if (!function_.TypeOf(view.buffer).slots) return align;
    return std::gcd(
        align,
        LayoutOf(function_, WholeView(function_, view.buffer, view.mode)).strides[0].constant());
  }

  // A swizzle counts from the buffer's start.
  void PassStart(const View& view, const Expr& offset, RuntimeCall& call) const {
    call.Pass(WholeView(function_, view.buffer, view.mode));
    call.Pass(LayoutOf(function_, view).offset + offset);
  }

  Op LowerLoad(const Op& load) {
    const View& view = load.views[0];
    const ElementType element = IndexedArray(function_, view).element;
    RuntimeCall call(
        "load", ConstantsOf(LoadShape{.element_bytes = static_cast<int32_t>(ElementBytes(element)),
                                      .element_align = ElementAlign(view),
                                      .is_unsigned = IsUnsigned(element),
                                      .swizzle = ShapeOf(view.buffer).swizzle}));
    PassStart(view, 0, call);
    return std::move(call).Replace(load, module_);
  }

  // The threads share the rows of the longest dimension. Loops go around the call for any others.
  Op LowerTile(const Op& op) {
    const View& source = op.views.front();
    const View& destination = op.views.back();
    std::vector<dma::Dimension> outer = dma::MergedDimensions(function_, source, destination);
    const dma::Count width = outer[0].extent;
    outer.erase(outer.begin());
    dma::Dimension rows = {.extent = {1, 1}};
    if (!outer.empty()) {
      const auto longest =
          std::ranges::max_element(outer, {}, [](const auto& d) { return d.extent.bound; });
      rows = *longest;
      outer.erase(longest);
    }
    std::vector<ValueId> indices;
    dma::Sides offset;
    for (const dma::Dimension& dimension : outer) {
      const Expr index = Expr::Value(indices.emplace_back(function_.AddScalar("plane")));
      offset = {offset.source + index * dimension.stride.source,
                offset.destination + index * dimension.stride.destination};
    }

    const int64_t full_rows = std::min(rows.extent.bound, UpperBound(rows.extent.value));
    const int64_t full_width = std::min(width.bound, UpperBound(width.value));
    const bool is_small = full_rows * full_width <= kMaxTileBytes;
    const TileShape shape = {
        .threads = static_cast<int32_t>(threads_),
        .is_async = op.kind == OpKind::kCopyAsync,
        .element_bytes =
            static_cast<int32_t>(ElementBytes(IndexedArray(function_, source).element)),
        .element_align = std::min(ElementAlign(source), ElementAlign(destination)),
        .full_rows = static_cast<int32_t>(is_small ? full_rows : 0),
        .full_width = static_cast<int32_t>(is_small ? full_width : 0),
        .source = ShapeOf(source.buffer),
        .destination = ShapeOf(destination.buffer)};
    RuntimeCall call(IsCopy(op) ? "copy" : "fill", ConstantsOf(shape));
    call.Pass(rows.extent.value);
    call.Pass(width.value);
    if (IsCopy(op)) {
      PassStart(source, offset.source, call);
      call.Pass(rows.stride.source);
    }
    PassStart(destination, offset.destination, call);
    call.Pass(rows.stride.destination);
    if (!IsCopy(op)) call.Pass(op.scalars[0]);

    Op lowered = std::move(call).Replace(op, module_);
    for (size_t d = 0; d < outer.size(); ++d) {
      lowered = MakeFor(indices[d], 0, outer[d].extent.value, 1, {std::move(lowered)}, op.location);
    }
    return lowered;
  }

  Module& module_;
  Function& function_;
  const Target& target_;
  const int64_t threads_;
  std::map<ValueId, int64_t> bounds_;  // Of each `let` so far.
};

void WarnOfLimits(const Function& function, const Op& grid, PassContext& context) {
  for (const Pool& pool : context.target.pools) {
    const int64_t bytes = FrameBytes(function, grid, pool.name);
    const int64_t registers = bytes / BlockThreads(grid) / 4;
    std::string text;
    if (pool.scope == Pool::Scope::kThread && registers > kMaxRegisters) {
      text = absl::StrCat("each thread's part of ", pool.name, " takes ", registers,
                          " registers, and a thread has only ", kMaxRegisters,
                          "; the rest will lie in slow memory");
    } else if (pool.scope == Pool::Scope::kBlock && bytes > kMaxSharedBytes) {
      text = absl::StrCat("a block takes ", bytes, " bytes of ", pool.name,
                          ", and even an H100 gives only ", kMaxSharedBytes);
    }
    if (!text.empty()) context.remarks.push_back({grid.location, text, Remark::Kind::kWarning});
  }
}

absl::Status CheckGrid(const Module& module, const Target& target, const Op& grid) {
  if (BlockThreads(grid) % kWarpThreads != 0) {
    return ErrorAt(module, grid.location,
                   absl::StrCat("a block's threads must be whole warps of ", kWarpThreads, ", not ",
                                BlockThreads(grid)));
  }
  const ValueId frames = FramesIn(module.function, grid, target.FastPool().name);
  if (frames >= 0 && module.function.TypeOf(frames).align > kSharedAlign) {
    return ErrorAt(module, grid.location,
                   absl::StrCat("nothing in ", target.FastPool().name,
                                " can be aligned to more than ", kSharedAlign));
  }
  // A description could claim more of cp.async than it can do, and so could an unchecked program.
  absl::Status status;
  WalkOp(grid, [&](const Op& op) {
    const auto scope = [&](int side) {
      return target.ScopeOf(module.function.TypeOf(op.views[side].buffer).pool);
    };
    if (op.kind != OpKind::kCopyAsync ||
        (scope(0) == Pool::Scope::kProgram && scope(1) == Pool::Scope::kBlock))
      return;
    status.Update(
        ErrorAt(module, op.location, "an async copy can only go from global to shared memory"));
  });
  return status;
}

}  // namespace

absl::Status Lower(Module& module, PassContext& context) {
  const Target& target = context.target;
  if (!target.HasDevice() || (!target.dma_engines.empty() && target.dma_engines[0].queues != 1)) {
    return absl::InvalidArgumentError(
        absl::StrCat("target ", target.name,
                     ": the backend cuda needs a `device_triple`, and its engine has `queues: 1`"));
  }
  absl::Status status;
  WalkOutermostParallelsMutable(module.function.body, [&](Op& grid) {
    if (!grid.attributes.Has(attr::kHasBarriers) || !grid.attributes.Has(attr::kTasks)) {
      status.Update(
          ErrorAt(module, grid.location, "this grid needs plan-memory and insert-barriers first"));
    }
    if (status.ok()) status = CheckGrid(module, target, grid);
    if (!status.ok()) return;
    WarnOfLimits(module.function, grid, context);
    BlockLowerer(module, target, BlockThreads(grid)).Lower(grid.regions[0]);
  });
  return status;
}

absl::Status RefuseModels(Module& module, PassContext& context) {
  bool has_tensor_ops = false;
  Walk(module.function.body, [&](const Op& op) {
    has_tensor_ops |= op.kind == OpKind::kOther && op.name.starts_with("tensor.");
  });
  if (!has_tensor_ops) return absl::OkStatus();
  return ErrorAt(module, {},
                 absl::StrCat(context.target.name,
                              " has no kernels for a model's operators; it compiles .sir "
                              "programs around your own, as in examples/cuda"));
}

}  // namespace sluice::cuda
