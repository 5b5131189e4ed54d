#include "core/ir/build.h"

#include <utility>

#include "core/ir/ops.h"
#include "core/ir/views.h"

namespace sluice {
namespace {

View With(Mode mode, View view) {
  view.mode = mode;
  return view;
}

Op MakeWrite(OpKind kind, Expr value, View view, Location location) {
  return {.kind = kind,
          .scalars = {std::move(value)},
          .views = {With(Mode::kOut, std::move(view))},
          .location = location};
}

}  // namespace

Op MakeLet(ValueId result, Expr value, Location location) {
  return {.kind = OpKind::kLet,
          .scalars = {std::move(value)},
          .results = {result},
          .location = location};
}

Op MakeLoad(ValueId result, View element, Location location) {
  return {.kind = OpKind::kLoad,
          .views = {With(Mode::kIn, std::move(element))},
          .results = {result},
          .location = location};
}

Op MakeStore(Expr value, View element, Location location) {
  return MakeWrite(OpKind::kStore, std::move(value), std::move(element), location);
}

Op MakeFill(Expr value, View view, Location location) {
  return MakeWrite(OpKind::kFill, std::move(value), std::move(view), location);
}

Op MakeAlloc(ValueId buffer, Location location) {
  return {.kind = OpKind::kAlloc, .results = {buffer}, .location = location};
}

Op MakeFree(const Function& function, ValueId buffer, Location location) {
  return {.kind = OpKind::kFree,
          .views = {WholeView(function, buffer, Mode::kScratch)},
          .location = location};
}

Op MakeConstant(ValueId buffer, int64_t blob, Location location) {
  Op op{.kind = OpKind::kConstant, .results = {buffer}, .location = location};
  op.attributes.Set(attr::kBlob, blob);
  return op;
}

Op MakeCopy(View source, View destination, Location location) {
  return {.kind = OpKind::kCopy,
          .views = {With(Mode::kIn, std::move(source)), With(Mode::kOut, std::move(destination))},
          .location = location};
}

Op MakeCopyAsync(int64_t queue, View source, View destination, Location location) {
  Op op = MakeCopy(std::move(source), std::move(destination), location);
  op.kind = OpKind::kCopyAsync;
  op.scalars = {queue};
  return op;
}

Op MakeCommit(int64_t queue, Location location) {
  return {.kind = OpKind::kCommit, .scalars = {queue}, .location = location};
}

Op MakeWait(int64_t queue, int64_t in_flight, Location location) {
  return {.kind = OpKind::kWait, .scalars = {queue, in_flight}, .location = location};
}

Op MakeCall(const Extern& callee, std::vector<View> views, std::vector<Expr> scalars,
            Location location) {
  const std::vector<const ExternParam*> params = ViewParams(callee);
  for (size_t i = 0; i < views.size() && i < params.size(); ++i) views[i].mode = params[i]->mode;
  return {.kind = OpKind::kCall,
          .name = callee.name,
          .scalars = std::move(scalars),
          .views = std::move(views),
          .location = location};
}

Op MakeFor(ValueId index, Expr lower, Expr upper, int64_t step, std::vector<Op> body,
           Location location) {
  Op op{.kind = OpKind::kFor,
        .scalars = {std::move(lower), std::move(upper), step},
        .location = location};
  op.regions.push_back({.args = {index}, .ops = std::move(body)});
  return op;
}

Op MakeParallel(ValueId index, Expr count, std::vector<Op> body, Location location) {
  Op op = MakeFor(index, 0, std::move(count), 1, std::move(body), location);
  op.kind = OpKind::kParallel;
  return op;
}

Op MakeIf(Expr condition, std::vector<Op> then, std::vector<Op> otherwise, Location location) {
  Op op{.kind = OpKind::kIf, .scalars = {std::move(condition)}, .location = location};
  op.regions.push_back({.ops = std::move(then)});
  op.regions.push_back({.ops = std::move(otherwise)});
  return op;
}

Op MakeAbortIf(Expr status, Location location) {
  return {.kind = OpKind::kAbortIf, .scalars = {std::move(status)}, .location = location};
}

}  // namespace sluice
