#include <algorithm>

#include "core/check/proof/proof.h"
#include "core/ir/diagnostic.h"
#include "core/ir/status_macros.h"
#include "core/ir/views.h"

namespace sluice::check {
namespace {

class Operands {
 public:
  Operands(Proof& proof, const Execution& execution)
      : proof_(proof),
        algebra_(proof.algebra),
        op_(*execution.op()),
        env_(execution.env()),
        facts_(execution.facts) {}

  absl::Status Prove() {
    const auto params = proof_.places.ParamsOf(op_);
    for (size_t i = 0; i < op_.views.size(); ++i) {
      SLUICE_RETURN_IF_ERROR(ProveInBounds(op_.views[i]));
      if (!params.empty()) SLUICE_RETURN_IF_ERROR(ProveKernelOperand(op_.views[i], *params[i]));
      for (size_t j = 0; j < i && proof_.effort.Spend(1); ++j) {
        SLUICE_RETURN_IF_ERROR(ProveDisjoint(i, j));
      }
    }
    return absl::OkStatus();
  }

 private:
  Term Eval(const Expr& expr) { return proof_.envs.Eval(expr, env_); }
  const Box& BoxOf(const View& view) { return proof_.geometry.BoxOf(view, env_); }
  Site Example(const View& view) { return proof_.ExampleSite(&op_, &view, env_); }

  absl::Status ProveInBounds(const View& view) {
    const Box& box = BoxOf(view);
    for (size_t d = 0; d < box.sides.size(); ++d) {
      const Term& extent = box.sides[d].extent;
      if (!proof_.Possible(facts_, algebra_.Less(extent, 0))) continue;
      return WithAdvice(proof_.findings.NegativeExtent(Example(view), proof_.Example(extent)),
                        view.subscripts[d]);
    }
    const Formula facts = algebra_.And(facts_, box.nonempty);
    for (size_t d = 0; d < box.sides.size(); ++d) {
      const Box::Side& side = box.sides[d];
      const Term size = Eval(IndexedArray(proof_.function, view).shape[d]);
      const bool below = proof_.Possible(facts, algebra_.Less(side.start, 0));
      if (!below && !proof_.Possible(facts, algebra_.LessEqual(size, side.last))) continue;
      const int64_t index = proof_.Example(below ? side.start : side.last);
      return WithAdvice(proof_.findings.OutOfBounds(Example(view), d, index, proof_.Example(size)),
                        view.subscripts[d]);
    }
    return absl::OkStatus();
  }

  // The load, call or recurrence that the expression takes a value from, if a short chain of `let`
  // shows one.
  const Op* UnknownBehind(const Expr& expr, int lets) {
    const Op* source = nullptr;
    ForEachValue(expr, [&](ValueId value) {
      const Op* op = proof_.outline[value].op;
      if (op == nullptr || source != nullptr || !proof_.effort.Spend(1)) return;
      if (op->kind == OpKind::kLoad || op->kind == OpKind::kCall || IsOpaque(value)) source = op;
      if (op->kind == OpKind::kLet && lets > 0) source = UnknownBehind(op->scalars[0], lets - 1);
    });
    return source;
  }

  bool IsOpaque(ValueId value) {
    const Outline::Definition& definition = proof_.outline[value];
    if (!definition.is_argument || definition.position == 0) return false;
    Environment* env = env_;
    while (env->loop != definition.op) env = env->parent;
    return std::ranges::count(proof_.envs.Opaque(env->parent, *env->loop),
                              definition.position - 1) > 0;
  }

  absl::Status WithAdvice(absl::Status error, const Subscript& subscript) {
    const Op* source = UnknownBehind(subscript.start + subscript.extent.value_or(0), /*lets=*/2);
    if (source == nullptr) return error;
    return WithNote(
        error, proof_.places.module(), source->location,
        source->kind == OpKind::kFor
            ? "the proof knows only bounds of what this loop carries, so that example may never "
              "occur; if so, guard the use with `if` or `abort_if`"
            : "this may give any value; bound it with min and max, mod, `if` or `abort_if`");
  }

  absl::Status ProveKernelOperand(const View& view, const ExternParam& param) {
    const Place& place = proof_.places[view.buffer];
    const ViewLayout layout = LayoutOf(proof_.function, view);
    const Formula facts = algebra_.And(facts_, BoxOf(view).nonempty);
    const Term begin = Eval(layout.offset) + place.offset;
    const int64_t align = AlignOf(param);
    if (proof_.Possible(facts, place.space_align < align
                                   ? Formula::True()
                                   : algebra_.NonZero(algebra_.Mod(begin, align)))) {
      return proof_.findings.Misaligned(Example(view), align);
    }
    if (!place.callers && !place.planned) return absl::OkStatus();
    if (param.underread > 0 && proof_.Possible(facts, algebra_.Less(begin, param.underread))) {
      return proof_.findings.SlackOutside(Example(view), /*before=*/true, param.underread);
    }
    if (param.overread == 0) return absl::OkStatus();
    Term end = begin + ElementBytes(layout.element);
    for (size_t d = 0; d < layout.extents.size(); ++d) {
      end = end + Eval((layout.extents[d] - 1) * layout.strides[d]);
    }
    // Being in bounds, a view that starts in a buffer of static size also ends in it.
    const bool has_room =
        place.planned && place.offset + *place.bytes + param.overread <= place.pool_end;
    const Term limit =
        place.callers ? Eval(BufferBytes(proof_.function.TypeOf(view.buffer))) : place.pool_end;
    if (has_room || !proof_.Possible(facts, algebra_.Less(limit, end + param.overread))) {
      return absl::OkStatus();
    }
    return proof_.findings.SlackOutside(Example(view), /*before=*/false, param.overread);
  }

  absl::Status ProveDisjoint(int i, int j) {
    const View& a = op_.views[i];
    const View& b = op_.views[j];
    if (!Places::MustBeDisjoint(op_, i, j) || !proof_.places.ShareBytes(a.buffer, b.buffer)) {
      return absl::OkStatus();
    }
    const Point point = proof_.geometry.AnyByteOf(BoxOf(a));
    Formula overlap = algebra_.And(point.inside, proof_.geometry.Contains(BoxOf(b), point));
    if (proof_.places.MayBeInPlace(op_, i, j)) overlap = algebra_.And(overlap, !SameBytes(a, b));
    return proof_.Possible(facts_, overlap) ? proof_.findings.Overlap(Example(a), b)
                                            : absl::OkStatus();
  }

  Formula SameBytes(const View& a, const View& b) {
    const ViewLayout x = LayoutOf(proof_.function, a);
    const ViewLayout y = LayoutOf(proof_.function, b);
    Formula same = Formula::True();
    auto require = [&](const Expr& difference) {
      same = algebra_.And(same, algebra_.Equal(Eval(difference), 0));
    };
    require(x.offset + proof_.places[a.buffer].offset - y.offset - proof_.places[b.buffer].offset);
    if (IsDense(x) && IsDense(y)) {
      require(ViewBytes(x) - ViewBytes(y));
      return same;
    }
    if (x.element != y.element || x.extents.size() != y.extents.size()) return Formula::False();
    for (size_t d = 0; d < x.extents.size(); ++d) {
      require(x.extents[d] - y.extents[d]);
      require(x.strides[d] - y.strides[d]);
    }
    return same;
  }

  Proof& proof_;
  Algebra& algebra_;
  const Op& op_;
  Environment* env_;
  Formula facts_;
};

}  // namespace

absl::Status ProveOperands(Proof& proof, const Execution& execution) {
  return Operands(proof, execution).Prove();
}

}  // namespace sluice::check
