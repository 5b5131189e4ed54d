#include "passes/dma/split.h"

#include <algorithm>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/ir/views.h"

namespace sluice::dma {
namespace {

using TransferNodes = std::vector<TransferNode>;

Count Bounded(const Expr& value, int64_t bound) {
  return {value, std::min(value.IsConstant() ? value.constant() : bound, kUnbounded)};
}

Count Product(const Count& a, const Count& b) {
  return Bounded(a.value * b.value, a.bound * b.bound);
}

Expr AtMost(const Count& count, int64_t limit) {
  return count.bound <= limit ? Expr(1) : LessEqual(count.value, limit);
}

Expr Both(const Expr& a, const Expr& b) {
  if (a.IsConstant()) return a.Is(0) ? a : b;
  if (b.IsConstant()) return b.Is(0) ? b : a;
  return And(a, b);
}

Sides Advance(const Sides& offset, const Sides& stride, const Expr& steps) {
  return {offset.source + stride.source * steps, offset.destination + stride.destination * steps};
}

// The most that each extent of a view can be.
std::vector<int64_t> ExtentBounds(const Function& function, const View& view) {
  std::vector<int64_t> bounds;
  const ArrayType& array = IndexedArray(function, view);
  for (size_t i = 0; i < view.subscripts.size(); ++i) {
    if (!view.subscripts[i].extent) continue;
    bounds.push_back(array.shape[i].IsConstant() ? array.shape[i].constant() : kUnbounded);
  }
  return bounds;
}

TransferNodes Choose(const Expr& condition, absl::FunctionRef<TransferNodes()> then,
                     absl::FunctionRef<TransferNodes()> otherwise) {
  if (condition.IsConstant()) return condition.Is(0) ? otherwise() : then();
  return {{.kind = TransferNode::Kind::kChoose,
           .value = condition,
           .body = then(),
           .otherwise = otherwise()}};
}

// Limits go into sums with run-time sizes, which must not overflow an index of 32 bits.
DmaEngine WithSafeLimits(DmaEngine engine) {
  constexpr int64_t kMost = int64_t{1} << 28;
  for (int64_t* limit :
       {&engine.max_length, &engine.max_rows, &engine.max_width, &engine.max_stride}) {
    *limit = std::min(*limit, kMost);
  }
  return engine;
}

class Splitter {
 public:
  Splitter(const DmaEngine& engine, Function& function, std::vector<Dimension> dimensions)
      : engine_(WithSafeLimits(engine)), function_(function), width_(dimensions[0].extent) {
    outer_.assign(dimensions.begin() + 1, dimensions.end());
    // The longest dimension that a descriptor may hold gives its rows, for the fewest descriptors.
    const auto merit = [&](const Dimension& d) { return FitsRows(d).Is(0) ? 0 : d.extent.bound; };
    const auto best = std::ranges::max_element(outer_, {}, merit);
    if (best == outer_.end()) return;
    rows_ = *best;
    outer_.erase(best);
  }

  TransferNodes Split() {
    const Expr some_rows = rows_ ? Less(0, rows_->extent.value) : Expr(1);
    return Choose(
        Both(Less(0, width_.value), some_rows), [&] { return Outer(outer_.size(), {}); },
        [] { return TransferNodes(); });
  }

 private:
  Expr FitsRows(const Dimension& rows) const {
    if (engine_.max_rows <= 1) return 0;
    return Both(AtMost(width_, engine_.max_width),
                Both(LessEqual(rows.stride.source, engine_.max_stride),
                     LessEqual(rows.stride.destination, engine_.max_stride)));
  }

  TransferNodes Repeat(const Expr& count, absl::FunctionRef<TransferNodes(const Expr&)> body) {
    const ValueId index = function_.AddScalar("piece");
    return {{.kind = TransferNode::Kind::kRepeat,
             .value = count,
             .index = index,
             .body = body(Expr::Value(index))}};
  }

  // Covers `total` with pieces, each a start and a count of at most `limit`.
  TransferNodes Pieces(const Count& total, int64_t limit,
                       absl::FunctionRef<Transfer(const Expr&, const Expr&)> piece) {
    if (total.bound <= limit) return {{.transfer = piece(0, total.value)}};
    return Repeat(CeilDiv(total.value, limit), [&](const Expr& i) -> TransferNodes {
      return {{.transfer = piece(i * limit, Min(total.value - i * limit, limit))}};
    });
  }

  TransferNodes Outer(size_t count, const Sides& offset) {
    if (count == 0) return rows_ ? Plane(offset) : Line(offset);
    const Dimension& dimension = outer_[count - 1];
    return Repeat(dimension.extent.value, [&](const Expr& i) {
      return Outer(count - 1, Advance(offset, dimension.stride, i));
    });
  }

  TransferNodes Plane(const Sides& offset) {
    const Sides& stride = rows_->stride;
    const auto together = [&] {
      return Pieces(rows_->extent, engine_.max_rows, [&](const Expr& start, const Expr& count) {
        return Transfer{Advance(offset, stride, start), width_.value, count, stride};
      });
    };
    const auto apart = [&] {
      return Repeat(rows_->extent.value,
                    [&](const Expr& row) { return Line(Advance(offset, stride, row)); });
    };
    return Choose(FitsRows(*rows_), together, apart);
  }

  TransferNodes Line(const Sides& offset) {
    return Pieces(width_, engine_.max_length, [&](const Expr& start, const Expr& count) {
      return Transfer{Advance(offset, {1, 1}, start), count};
    });
  }

  const DmaEngine engine_;
  Function& function_;
  Count width_;
  std::optional<Dimension> rows_;
  std::vector<Dimension> outer_;
};

}  // namespace

std::vector<Dimension> MergedDimensions(const Function& function, const View& source,
                                        const View& destination) {
  const ViewLayout from = LayoutOf(function, source);
  const ViewLayout to = LayoutOf(function, destination);
  const std::vector<int64_t> from_bounds = ExtentBounds(function, source);
  const std::vector<int64_t> to_bounds = ExtentBounds(function, destination);

  std::vector<Dimension> dimensions = {{Bounded(ElementBytes(from.element), 0), {1, 1}}};
  for (size_t i = from.extents.size(); i-- > 0;) {
    const Expr& value = to.extents[i].IsConstant() ? to.extents[i] : from.extents[i];
    if (value.Is(1)) continue;
    const Count extent = Bounded(value, std::min(from_bounds[i], to_bounds[i]));
    Dimension& inner = dimensions.back();
    const Sides end = Advance({}, inner.stride, inner.extent.value);
    if ((end.source - from.strides[i]).Is(0) && (end.destination - to.strides[i]).Is(0)) {
      inner.extent = Product(inner.extent, extent);
    } else {
      dimensions.push_back({extent, {from.strides[i], to.strides[i]}});
    }
  }
  return dimensions;
}

std::vector<TransferNode> SplitCopy(const View& source, const View& destination,
                                    const DmaEngine& engine, Function& function) {
  return Splitter(engine, function, MergedDimensions(function, source, destination)).Split();
}

}  // namespace sluice::dma
