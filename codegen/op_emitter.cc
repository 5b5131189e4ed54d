#include "codegen/op_emitter.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"
#include "codegen/functions.h"
#include "codegen/header.h"
#include "core/ir/diagnostic.h"
#include "core/ir/integers.h"
#include "core/ir/ops.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

namespace sluice::codegen {
namespace {

using llvm::BasicBlock;
using Kind = Expr::Kind;

// The stores that fill a pool in which scalar ones are slow. LLVM splits them for narrower vectors.
constexpr int64_t kVectorBytes = 128;

// A loop of calls gains nothing from unrolling but size.
void ForbidUnrolling(llvm::Instruction& latch) {
  llvm::LLVMContext& context = latch.getContext();
  llvm::MDNode* loop = llvm::MDNode::getDistinct(
      context, {nullptr, llvm::MDNode::get(
                             context, llvm::MDString::get(context, "llvm.loop.unroll.disable"))});
  loop->replaceOperandWith(0, loop);
  latch.setMetadata(llvm::LLVMContext::MD_loop, loop);
}

// An `int` may stand for an `intptr_t`, since the call converts it.
bool Accepts(const llvm::FunctionType& defined, const llvm::FunctionType& declared) {
  const auto same_kind = [](const llvm::Type* a, const llvm::Type* b) {
    return a->getTypeID() == b->getTypeID();
  };
  return std::ranges::equal(defined.params(), declared.params(), same_kind) &&
         (declared.getReturnType()->isVoidTy() || defined.getReturnType()->isIntegerTy());
}

}  // namespace

OpEmitter::OpEmitter(const Module& module, const Target& target, const Callees& callees,
                     std::span<const llvm::Align> aligns, llvm::IRBuilder<>& builder,
                     Resolver resolve)
    : module_(module),
      target_(target),
      callees_(callees),
      aligns_(aligns),
      builder_(builder),
      resolve_(std::move(resolve)),
      index_type_(builder.getIntPtrTy(builder.GetInsertBlock()->getDataLayout())),
      location_(module.function.location) {}

void OpEmitter::Fail(const std::string& text) { status_.Update(ErrorAt(module_, location_, text)); }

void OpEmitter::Define(std::span<const ValueId> ids, const Values& values) {
  for (size_t i = 0; i < ids.size(); ++i) scalars_[ids[i]] = values[i];
}

llvm::Value* OpEmitter::Emit(const Expr& expr) {
  if (expr.IsConstant()) {
    if (!llvm::isIntN(index_type_->getBitWidth(), expr.constant())) {
      Fail(absl::StrCat(expr.constant(), " does not fit an index, which has ",
                        index_type_->getBitWidth(), " bits on ", target_.name));
    }
    return EmitAs(expr, index_type_);
  }
  if (expr.kind() == Kind::kValue) {
    const auto found = scalars_.find(expr.value());
    return found != scalars_.end() ? found->second : resolve_(expr.value());
  }
  // The simplifier may form a large constant inside a sum that fits. It wraps as the sum does.
  const bool wraps = expr.kind() == Kind::kAdd || expr.kind() == Kind::kSub;
  Values x;
  for (const Expr& operand : expr.operands()) {
    x.push_back(wraps ? EmitAs(operand, index_type_) : Emit(operand));
  }
  const auto is_true = [&](llvm::Value* value) { return builder_.CreateIsNotNull(value); };
  const auto to_index = [&](llvm::Value* bit) { return builder_.CreateZExt(bit, index_type_); };
  switch (expr.kind()) {
    case Kind::kAdd:
      return builder_.CreateAdd(x[0], x[1]);
    case Kind::kSub:
      return builder_.CreateSub(x[0], x[1]);
    case Kind::kMul:
      return builder_.CreateMul(x[0], x[1]);
    case Kind::kDiv:
    case Kind::kMod:
      return EmitDivision(expr.kind() == Kind::kMod, x[0], expr.operands()[1]);
    case Kind::kMin:
      return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, x[0], x[1]);
    case Kind::kMax:
      return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, x[0], x[1]);
    case Kind::kLess:
      return to_index(builder_.CreateICmpSLT(x[0], x[1]));
    case Kind::kLessEqual:
      return to_index(builder_.CreateICmpSLE(x[0], x[1]));
    case Kind::kEqual:
      return to_index(builder_.CreateICmpEQ(x[0], x[1]));
    case Kind::kNotEqual:
      return to_index(builder_.CreateICmpNE(x[0], x[1]));
    case Kind::kAnd:
    case Kind::kOr: {
      const Values bits = {is_true(x[0]), is_true(x[1])};
      return to_index(expr.kind() == Kind::kAnd ? builder_.CreateAnd(bits)
                                                : builder_.CreateOr(bits));
    }
    default:
      return builder_.CreateSelect(is_true(x[0]), x[1], x[2]);
  }
}

OpEmitter::Values OpEmitter::EmitAll(std::span<const Expr> exprs) {
  Values values;
  for (const Expr& expr : exprs) values.push_back(Emit(expr));
  return values;
}

llvm::Value* OpEmitter::EmitAs(const Expr& expr, llvm::Type* type) {
  return builder_.CreateSExtOrTrunc(
      expr.IsConstant() ? builder_.getInt64(expr.constant()) : Emit(expr), type);
}

// Rounds down. The correction folds away where LLVM sees that the dividend is not negative.
llvm::Value* OpEmitter::EmitDivision(bool remainder, llvm::Value* dividend, const Expr& divisor) {
  const int64_t by = divisor.constant();
  if (IsPowerOfTwo(by)) {
    return remainder ? builder_.CreateAnd(dividend, Emit(Expr(by - 1)))
                     : builder_.CreateAShr(dividend, std::countr_zero(static_cast<uint64_t>(by)));
  }
  llvm::Value* rest = builder_.CreateSRem(dividend, Emit(divisor));
  llvm::Value* negative = builder_.CreateSExt(builder_.CreateIsNeg(rest), index_type_);
  return remainder ? builder_.CreateAdd(rest, builder_.CreateAnd(negative, Emit(divisor)))
                   : builder_.CreateAdd(builder_.CreateSDiv(dividend, Emit(divisor)), negative);
}

llvm::Value* OpEmitter::Address(const View& view) {
  llvm::Value* buffer = resolve_(view.buffer);
  return builder_.CreatePtrAdd(buffer, Emit(LayoutOf(module_.function, view).offset));
}

llvm::IntegerType* OpEmitter::ElementOf(const View& view) {
  return builder_.getIntNTy(8 * ElementBytes(IndexedArray(module_.function, view).element));
}

llvm::Align OpEmitter::AlignOf(const View& view) {
  const Function& function = module_.function;
  const llvm::Align start =
      llvm::commonAlignment(aligns_[view.buffer], ElementOf(view)->getBitWidth() / 8);
  if (!function.TypeOf(view.buffer).slots) return start;
  const Expr slot_bytes =
      LayoutOf(function, WholeView(function, view.buffer, view.mode)).strides[0];
  return llvm::commonAlignment(start, slot_bytes.constant());
}

void OpEmitter::Emit(std::span<const Op> ops) {
  for (const Op& op : ops) {
    location_ = op.location;
    if (before_) before_(op);
    EmitOp(op);
  }
}

void OpEmitter::EmitOp(const Op& op) {
  switch (op.kind) {
    case OpKind::kLet:
      return Define(op.results, EmitAll(op.scalars));
    case OpKind::kLoad: {
      CheckCoreAccess(op);
      const View& view = op.views[0];
      llvm::Value* element =
          builder_.CreateAlignedLoad(ElementOf(view), Address(view), AlignOf(view));
      const bool is_signed = !IsUnsigned(IndexedArray(module_.function, view).element);
      return Define(op.results, {builder_.CreateIntCast(element, index_type_, is_signed)});
    }
    case OpKind::kStore: {
      CheckCoreAccess(op);
      llvm::Value* value = EmitAs(op.scalars[0], ElementOf(op.views[0]));
      builder_.CreateAlignedStore(value, Address(op.views[0]), AlignOf(op.views[0]));
      return;
    }
    case OpKind::kFill:
      CheckCoreAccess(op);
      return EmitFill(op);
    case OpKind::kCopy:
    case OpKind::kCopyAsync: {
      CheckCoreAccess(op);
      return EmitRuns(op.views, [&](const Values& addresses, llvm::Value* bytes) {
        builder_.CreateMemCpy(addresses[1], AlignOf(op.views[1]), addresses[0],
                              AlignOf(op.views[0]), bytes);
      });
    }
    case OpKind::kCall:
      return EmitCall(op);
    case OpKind::kFor:
      return EmitFor(op);
    case OpKind::kParallel:
      return fork_ ? status_.Update(fork_(op)) : EmitFor(op);
    case OpKind::kIf:
      return EmitIf(op);
    case OpKind::kAbortIf:
      return EmitAbortIf(op);
    case OpKind::kOther:
      return Fail(absl::StrCat("no pass turned ", op.name, " into code for ", target_.name));
    case OpKind::kAlloc:
    case OpKind::kFree:
    case OpKind::kConstant:
    case OpKind::kCommit:  // The core finishes its copies at once.
    case OpKind::kWait:
    case OpKind::kBarrier:  // One thread needs none.
      return;
  }
}

void OpEmitter::CheckCoreAccess(const Op& op) {
  for (const View& view : op.views) {
    const Pool* pool = target_.FindPool(module_.function.TypeOf(view.buffer).pool);
    if (pool == nullptr || (Writes(view.mode) ? pool->core.write : pool->core.read)) continue;
    Fail(absl::StrCat("this ", std::string(OpName(op)), " is left to the core, which cannot ",
                      Writes(view.mode) ? "write" : "read", " the pool ", pool->name));
  }
}

OpEmitter::Values OpEmitter::EmitLoop(llvm::Value* lower, llvm::Value* upper, int64_t step,
                                      const Values& first, LoopBody body) {
  BasicBlock* before = builder_.GetInsertBlock();
  BasicBlock* head = NewBlock(builder_, "loop");
  BasicBlock* after = NewBlock(builder_, "loop_end");
  const auto short_of = step > 0 ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_SGT;
  builder_.CreateCondBr(builder_.CreateICmp(short_of, lower, upper), head, after);
  const auto start_with = [&](llvm::Value* value) {
    llvm::PHINode* phi = builder_.CreatePHI(index_type_, 2);
    phi->addIncoming(value, before);
    return phi;
  };
  builder_.SetInsertPoint(after);
  Values results;
  for (llvm::Value* value : first) results.push_back(start_with(value));
  builder_.SetInsertPoint(head);
  llvm::PHINode* index = start_with(lower);
  Values carried;
  for (llvm::Value* value : first) carried.push_back(start_with(value));

  const Values yielded = body(index, carried);

  llvm::Value* next = builder_.CreateNSWAdd(index, Emit(Expr(step)));
  llvm::Value* again = nullptr;
  if (std::abs(step) == 1) {
    again = builder_.CreateICmp(short_of, next, upper);
  } else {  // The step past the last index may overflow.
    llvm::Value* left =
        step > 0 ? builder_.CreateSub(upper, index) : builder_.CreateSub(index, upper);
    again = builder_.CreateICmpUGT(left, Emit(Expr(std::abs(step))));
  }
  BasicBlock* latch = builder_.GetInsertBlock();
  ForbidUnrolling(*builder_.CreateCondBr(again, head, after));
  index->addIncoming(next, latch);
  for (size_t i = 0; i < first.size(); ++i) {
    llvm::cast<llvm::PHINode>(carried[i])->addIncoming(yielded[i], latch);
    llvm::cast<llvm::PHINode>(results[i])->addIncoming(yielded[i], latch);
  }
  builder_.SetInsertPoint(after);
  return results;
}

void OpEmitter::EmitFor(const Op& op) {
  const Values scalars = EmitAll(op.scalars);
  if (!status_.ok()) return Define(op.results, Values(op.results.size(), scalars[0]));
  const Region& body = op.regions[0];
  const Values first(scalars.begin() + kLoopBounds, scalars.end());
  Define(op.results, EmitLoop(scalars[0], scalars[1], LoopStep(op), first,
                              [&](llvm::Value* index, const Values& carried) {
                                scalars_[body.args[0]] = index;
                                Define(std::span(body.args).subspan(1), carried);
                                Emit(body.ops);
                                return EmitAll(body.yields);
                              }));
}

// Unlike TripCount, it adds nothing to the distance, which might overflow.
llvm::Value* OpEmitter::EmitTripCount(const Op& loop) {
  location_ = loop.location;
  llvm::Value* from = Emit(loop.scalars[0]);
  llvm::Value* to = Emit(loop.scalars[1]);
  if (LoopStep(loop) < 0) std::swap(from, to);
  llvm::Value* one = Emit(Expr(1));
  llvm::Value* last = builder_.CreateSub(builder_.CreateSub(to, from), one);
  llvm::Value* steps = builder_.CreateUDiv(last, Emit(Expr(std::abs(LoopStep(loop)))));
  llvm::Value* runs = builder_.CreateICmpSLT(from, to);
  return builder_.CreateSelect(runs, builder_.CreateAdd(steps, one), Emit(Expr(0)));
}

void OpEmitter::EmitIteration(const Op& loop, llvm::Value* number) {
  llvm::Value* distance = builder_.CreateMul(number, Emit(loop.scalars[2]));
  scalars_[loop.regions[0].args[0]] = builder_.CreateAdd(Emit(loop.scalars[0]), distance);
  Emit(loop.regions[0].ops);
}

void OpEmitter::EmitIf(const Op& op) {
  const std::array<BasicBlock*, 2> branches = {NewBlock(builder_, "then"),
                                               NewBlock(builder_, "else")};
  BasicBlock* after = NewBlock(builder_, "if_end");
  builder_.CreateCondBr(builder_.CreateIsNotNull(Emit(op.scalars[0])), branches[0], branches[1]);
  builder_.SetInsertPoint(after);
  Values results(op.results.size());
  for (llvm::Value*& result : results) result = builder_.CreatePHI(index_type_, 2);
  for (size_t i = 0; i < branches.size(); ++i) {
    builder_.SetInsertPoint(branches[i]);
    Emit(op.regions[i].ops);
    const Values yielded = EmitAll(op.regions[i].yields);
    for (size_t k = 0; k < results.size(); ++k) {
      llvm::cast<llvm::PHINode>(results[k])->addIncoming(yielded[k], builder_.GetInsertBlock());
    }
    builder_.CreateBr(after);
  }
  builder_.SetInsertPoint(after);
  Define(op.results, results);
}

void OpEmitter::ReturnIf(llvm::Value* condition, llvm::Value* status) {
  BasicBlock* leave = NewBlock(builder_, "error");
  BasicBlock* proceed = NewBlock(builder_, "ok");
  builder_.CreateCondBr(condition, leave, proceed);
  builder_.SetInsertPoint(leave);
  if (leave_) {
    leave_(status);
  } else {
    builder_.CreateRet(status);
  }
  builder_.SetInsertPoint(proceed);
}

void OpEmitter::EmitAbortIf(const Op& op) {
  // Saturated, so that no status is cut down to 0.
  llvm::Value* status =
      EmitAs(Max(Min(op.scalars[0], INT32_MAX), INT32_MIN), builder_.getInt32Ty());
  ReturnIf(builder_.CreateIsNotNull(status), status);
}

void OpEmitter::EmitRuns(std::span<const View> views, RunBody body) {
  std::vector<ViewLayout> layouts;
  Values starts;
  for (const View& view : views) {
    layouts.push_back(LayoutOf(module_.function, view));
    starts.push_back(Address(view));
  }
  const std::vector<Expr>& extents = layouts[0].extents;
  Expr run = ElementBytes(layouts[0].element);
  size_t loops = extents.size();
  for (; loops > 0; --loops) {
    const auto follows = [&](const ViewLayout& layout) {
      return (layout.strides[loops - 1] - run).Is(0);
    };
    if (!extents[loops - 1].Is(1) && !std::ranges::all_of(layouts, follows)) break;
    run = run * extents[loops - 1];
  }
  llvm::Value* bytes = Emit(Max(run, 0));
  const auto nest = [&](const auto& self, size_t dimension, const Values& addresses) -> void {
    if (dimension == loops) return body(addresses, bytes);
    llvm::Value* extent = Emit(extents[dimension]);
    EmitLoop(Emit(Expr(0)), extent, 1, {}, [&](llvm::Value* index, const Values&) {
      Values inner;
      for (size_t i = 0; i < layouts.size(); ++i) {
        llvm::Value* stride = Emit(layouts[i].strides[dimension]);
        inner.push_back(builder_.CreatePtrAdd(addresses[i], builder_.CreateMul(index, stride)));
      }
      self(self, dimension + 1, inner);
      return Values();
    });
  };
  nest(nest, 0, starts);
}

void OpEmitter::EmitFill(const Op& op) {
  llvm::IntegerType* element = ElementOf(op.views[0]);
  const int64_t element_bytes = element->getBitWidth() / 8;
  const llvm::Align align = AlignOf(op.views[0]);
  llvm::Value* value = EmitAs(op.scalars[0], element);
  const Pool* pool = target_.FindPool(module_.function.TypeOf(op.views[0].buffer).pool);
  EmitRuns(op.views, [&](const Values& addresses, llvm::Value* bytes) {
    if (element_bytes == 1 || op.scalars[0].Is(0)) {
      builder_.CreateMemSet(addresses[0], builder_.CreateTrunc(value, builder_.getInt8Ty()), bytes,
                            align);
      return;
    }
    const auto repeat = [&](llvm::Value* stored, llvm::Value* from, llvm::Value* to) {
      const int64_t step = stored->getType()->getPrimitiveSizeInBits() / 8;
      EmitLoop(from, to, step, {}, [&](llvm::Value* offset, const Values&) {
        builder_.CreateAlignedStore(stored, builder_.CreatePtrAdd(addresses[0], offset), align);
        return Values();
      });
    };
    llvm::Value* done = Emit(Expr(0));
    if (pool != nullptr && pool->scalar_access_cycles > 0) {
      llvm::Value* whole_vectors = builder_.CreateAnd(bytes, Emit(Expr(-kVectorBytes)));
      repeat(builder_.CreateVectorSplat(kVectorBytes / element_bytes, value), done, whole_vectors);
      done = whole_vectors;
    }
    repeat(value, done, bytes);
  });
}

OpEmitter::Values OpEmitter::EmitArguments(const Op& call, const Extern& declaration) {
  Values arguments;
  auto view = call.views.begin();
  auto scalar = call.scalars.begin();
  for (const ExternParam& param : declaration.params) {
    if (param.kind == ExternParam::Kind::kScalar) {
      arguments.push_back(Emit(*scalar++));
      continue;
    }
    arguments.push_back(Address(*view));
    const ViewLayout layout = LayoutOf(module_.function, *view++);
    if (param.kind == ExternParam::Kind::kAddress) continue;
    for (size_t i = 0; i < param.shape.size(); ++i) {
      if (param.shape[i] == kDynamic) arguments.push_back(Emit(layout.extents[i]));
    }
    for (size_t i = 0; param.strided && i + 1 < param.shape.size(); ++i) {
      arguments.push_back(Emit(layout.strides[i]));
    }
  }
  return arguments;
}

void OpEmitter::EmitCall(const Op& op) {
  const auto [declaration, callee] = callees_.at(op.name);
  if (const std::optional<int64_t> layer = op.attributes.Int(attr::kLayer);
      layer && !target_.HasDevice()) {
    // A local symbol, by which a simulator knows which layer is running.
    builder_.CreateCall(llvm::InlineAsm::get(llvm::FunctionType::get(builder_.getVoidTy(), false),
                                             absl::StrCat("sluice.layer.", *layer, ".${:uid}:"), "",
                                             /*hasSideEffects=*/true));
  }
  Values arguments = EmitArguments(op, *declaration);
  std::vector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  llvm::FunctionType* type = llvm::FunctionType::get(
      declaration->returns_scalar ? index_type_ : builder_.getVoidTy(), types, false);
  if (!callee->isDeclaration()) {
    if (Accepts(*callee->getFunctionType(), *type)) {
      type = callee->getFunctionType();
    } else {
      location_ = declaration->location;
      Fail(absl::StrCat("the definition of @", op.name, " has other parameters or another result ",
                        "than this declaration, which means ", Prototype(*declaration)));
    }
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (types[i]->isPointerTy()) continue;
    arguments[i] = builder_.CreateSExtOrTrunc(arguments[i], type->getParamType(i));
  }
  llvm::CallInst* call = builder_.CreateCall(type, callee, arguments);
  call->setCallingConv(callee->getCallingConv());
  call->setDoesNotThrow();
  if (op.results.empty()) return;
  Define(op.results, {builder_.CreateIntCast(call, index_type_,
                                             !callee->hasRetAttribute(llvm::Attribute::ZExt))});
}

}  // namespace sluice::codegen
