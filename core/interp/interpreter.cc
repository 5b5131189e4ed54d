#include "core/interp/interpreter.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/interp/collisions.h"
#include "core/interp/memory.h"
#include "core/interp/queues.h"
#include "core/ir/diagnostic.h"
#include "core/ir/limits.h"
#include "core/ir/ops.h"
#include "core/ir/printer.h"
#include "core/ir/status_macros.h"
#include "core/ir/views.h"

namespace sluice {
namespace {

using interp::Noise;
using interp::Pointer;
using interp::Slice;
using Scalars = absl::InlinedVector<int64_t, 4>;

// Small enough to make a useful index or condition.
constexpr uint64_t kHashResults = 256;
constexpr int64_t kMaxSharedBytes = 4 * kMaxBufferBytes;

absl::StatusOr<int64_t> ParameterBytes(const Module& module, const Param& param,
                                       std::span<const int64_t> values) {
  auto value_of = [&](ValueId id) { return values[id]; };
  const BufferType& type = module.function.TypeOf(param.value);
  int64_t bytes = Evaluate(BufferBytes(type), value_of).value_or(-1);
  for (const Expr& extent : type.array.shape) {
    if (Evaluate(extent, value_of).value_or(-1) < 0) bytes = -1;
  }
  if (bytes >= 0 && bytes <= kMaxBufferBytes) return bytes;
  return ErrorAt(module, param.location,
                 absl::StrCat("these arguments make ", NameOf(module.function, param.value),
                              bytes < 0 ? " negative in size" : " too large"));
}

int64_t LoadInteger(const Slice& element) {
  const int64_t bytes = ElementBytes(element.element);
  uint64_t word = 0;
  std::memcpy(&word, element.start.get(), bytes);
  if (IsUnsigned(element.element)) return word;
  return static_cast<int64_t>(word << (64 - 8 * bytes)) >> (64 - 8 * bytes);
}

void FillIntegers(const Slice& slice, int64_t value) {
  std::string bytes(slice.Size(), 0);
  const int64_t width = ElementBytes(slice.element);
  for (size_t at = 0; at < bytes.size(); at += width) std::memcpy(&bytes[at], &value, width);
  slice.Write(bytes);
}

// What stands in for a kernel that cannot be run: every byte it writes depends on all it reads.
int64_t WriteHash(const Op& op, const Scalars& scalars, std::span<const Slice> slices) {
  Noise hash(0);
  hash.Absorb(op.name);
  for (int64_t scalar : scalars) hash.Absorb(scalar);
  for (size_t i = 0; i < slices.size(); ++i) {
    if (Reads(op.views[i].mode)) hash.Absorb(slices[i].Read());
  }
  for (size_t i = 0; i < slices.size(); ++i) {
    const Mode mode = op.views[i].mode;
    if (mode == Mode::kOut || mode == Mode::kInOut) slices[i].Write(hash.Bytes(slices[i].Size()));
  }
  return hash.Next() % kHashResults;
}

// The numbers below `count` in a random order: a Fisher-Yates shuffle that stores only what it
// moved.
class Shuffle {
 public:
  Shuffle(uint64_t count, Noise& noise) : left_(count), noise_(noise) {}

  uint64_t Next() {
    const uint64_t position = noise_.Next() % left_--;
    const uint64_t last = At(left_);
    return std::exchange(At(position), last);
  }

 private:
  uint64_t& At(uint64_t position) { return moved_.try_emplace(position, position).first->second; }

  uint64_t left_;
  Noise& noise_;
  absl::flat_hash_map<uint64_t, uint64_t> moved_;
};

class Interpreter {
 public:
  Interpreter(const Module& module, const InterpreterOptions& options)
      : module_(module),
        function_(module.function),
        options_(options),
        memory_(module),
        queues_(options.completion, options.seed),
        garbage_(~options.seed),
        order_(options.seed + 1),
        scalars_(function_.values.size()),
        buffers_(function_.values.size()) {}

  absl::StatusOr<Outcome> Run(std::vector<Argument> arguments);

 private:
  struct Callee {
    const Extern* declaration;
    Kernel kernel;
  };

  absl::Status Bind(std::span<const Argument> arguments);
  absl::Status RunRegion(const Region& region);
  absl::Status RunOp(const Op& op);
  absl::Status RunLoop(const Op& loop, Scalars scalars);
  absl::Status RunParallel(const Op& loop, const Scalars& bounds, std::span<const Slice> frames);
  absl::Status RunIteration(const Op& loop, int64_t task, std::span<const Slice> frames);
  absl::Status RecordTouches(const Op& op, std::span<const Slice> slices);
  absl::Status RequireNoCopy(const char* when) const;
  absl::Status RunBranch(const Op& op, bool condition);
  void RunCall(const Op& call, const Scalars& scalars, std::span<const Slice> slices);
  absl::Status Step(const Op& op);
  absl::StatusOr<Slice> Resolve(const Op& op, const View& view);
  void Begin(ValueId buffer, int64_t bytes);
  void End(ValueId buffer);
  void Spoil(const Slice& slice) { slice.Write(garbage_.Bytes(slice.Size())); }
  int64_t Eval(const Expr& expr);
  Scalars Eval(std::span<const Expr> exprs);
  void Assign(std::span<const ValueId> values, std::span<const int64_t> numbers);
  absl::Status OverflowAt(const Op& op) const;

  const Module& module_;
  const Function& function_;
  const InterpreterOptions& options_;
  interp::Memory memory_;
  interp::Queues queues_;
  Noise garbage_;
  Noise order_;
  // For each parallel loop that is running, if collisions are looked for: its index, and its
  // record.
  std::vector<std::pair<ValueId, interp::Collisions>> collisions_;
  std::vector<int64_t> scalars_;
  std::vector<Slice> buffers_;  // Each as one run of bytes.
  absl::node_hash_map<const View*, ViewLayout> layouts_;
  absl::flat_hash_map<const Op*, Callee> callees_;
  int64_t steps_ = 0;
  int64_t status_ = 0;
  bool overflowed_ = false;
};

absl::StatusOr<Outcome> Interpreter::Run(std::vector<Argument> arguments) {
  if (memory_.shared_bytes() > kMaxSharedBytes) {
    return ErrorAt(module_, function_.location, "the pools are too large to interpret");
  }
  SLUICE_RETURN_IF_ERROR(Bind(arguments));
  SLUICE_RETURN_IF_ERROR(RunRegion(function_.body));
  SLUICE_RETURN_IF_ERROR(RequireNoCopy("the function returns"));
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Param& param = function_.params[i];
    if (function_.IsBuffer(param.value) && Writes(param.mode)) {
      arguments[i].bytes = buffers_[param.value].Read();
    }
  }
  return Outcome{status_, std::move(arguments)};
}

absl::Status Interpreter::Bind(std::span<const Argument> arguments) {
  const std::vector<Param>& params = function_.params;
  if (arguments.size() != params.size()) {
    return ErrorAt(module_, function_.location,
                   absl::StrCat("expected ", params.size(), " arguments, not ", arguments.size()));
  }
  for (size_t i = 0; i < params.size(); ++i) scalars_[params[i].value] = arguments[i].scalar;
  // Inputs go last, since an output may be planned over one.
  for (const bool inputs : {false, true}) {
    for (size_t i = 0; i < params.size(); ++i) {
      if (!function_.IsBuffer(params[i].value) || Reads(params[i].mode) != inputs) continue;
      SLUICE_ASSIGN_OR_RETURN(const int64_t bytes, ParameterBytes(module_, params[i], scalars_));
      if (arguments[i].bytes.size() != bytes) {
        return ErrorAt(module_, params[i].location,
                       absl::StrCat(NameOf(function_, params[i].value), " takes ", bytes,
                                    " bytes, not ", arguments[i].bytes.size()));
      }
      Begin(params[i].value, bytes);
      buffers_[params[i].value].Write(arguments[i].bytes);
    }
  }
  return absl::OkStatus();
}

absl::Status Interpreter::RunRegion(const Region& region) {
  for (const Op& op : region.ops) {
    SLUICE_RETURN_IF_ERROR(Step(op));
    SLUICE_RETURN_IF_ERROR(RunOp(op));
    if (status_ != 0) return absl::OkStatus();
    queues_.Tick();
  }
  for (const Op& op : region.ops) {
    if (op.kind == OpKind::kAlloc) End(op.results[0]);
  }
  return absl::OkStatus();
}

absl::Status Interpreter::RunOp(const Op& op) {
  const Scalars scalars = Eval(op.scalars);
  SLUICE_RETURN_IF_ERROR(OverflowAt(op));
  absl::InlinedVector<Slice, 2> slices;
  for (const View& view : op.views) {
    SLUICE_ASSIGN_OR_RETURN(slices.emplace_back(), Resolve(op, view));
  }
  SLUICE_RETURN_IF_ERROR(RecordTouches(op, slices));
  switch (op.kind) {
    case OpKind::kLet:
      Assign(op.results, scalars);
      break;
    case OpKind::kLoad:
      scalars_[op.results[0]] = LoadInteger(slices[0]);
      break;
    case OpKind::kStore:
    case OpKind::kFill:
      FillIntegers(slices[0], scalars[0]);
      break;
    case OpKind::kAlloc:
      Begin(op.results[0], Eval(BufferBytes(function_.TypeOf(op.results[0]))));
      if (buffers_[op.results[0]].start == nullptr) {
        return ErrorAt(module_, op.location, "this buffer does not fit its task's frame");
      }
      if (!memory_.IsShared(op.results[0])) Spoil(buffers_[op.results[0]]);
      break;
    case OpKind::kFree:
      End(op.views[0].buffer);
      break;
    case OpKind::kConstant: {
      const std::string_view bytes = module_.blobs[*op.attributes.Int(attr::kBlob)].bytes;
      Begin(op.results[0], Eval(BufferBytes(function_.TypeOf(op.results[0]))));
      buffers_[op.results[0]].Write(bytes);
      break;
    }
    case OpKind::kCopy:
      slices[1].Write(slices[0].Read());
      break;
    case OpKind::kCopyAsync:
      queues_.Start(op, std::move(slices[0]), std::move(slices[1]));
      break;
    case OpKind::kCommit:
      queues_.Commit(scalars[0]);
      break;
    case OpKind::kWait:
      queues_.Wait(scalars[0], scalars[1]);
      break;
    case OpKind::kBarrier:
      break;
    case OpKind::kCall:
    case OpKind::kOther:
      RunCall(op, scalars, slices);
      break;
    case OpKind::kFor:
      return RunLoop(op, scalars);
    case OpKind::kParallel:
      return RunParallel(op, scalars, slices);
    case OpKind::kIf:
      return RunBranch(op, scalars[0] != 0);
    case OpKind::kAbortIf:
      status_ = scalars[0];
      break;
  }
  return absl::OkStatus();
}

absl::Status Interpreter::RunLoop(const Op& loop, Scalars scalars) {
  const Region& body = loop.regions[0];
  const int64_t upper = scalars[1];
  const int64_t step = scalars[2];
  Scalars carried(scalars.begin() + kLoopBounds, scalars.end());
  for (int64_t index = scalars[0]; step > 0 ? index < upper : index > upper;) {
    SLUICE_RETURN_IF_ERROR(Step(loop));
    scalars_[body.args[0]] = index;
    Assign(std::span(body.args).subspan(1), carried);
    SLUICE_RETURN_IF_ERROR(RunRegion(body));
    if (status_ != 0) return absl::OkStatus();
    carried = Eval(body.yields);
    SLUICE_RETURN_IF_ERROR(OverflowAt(loop));
    if (__builtin_add_overflow(index, step, &index)) break;
  }
  Assign(loop.results, carried);
  return absl::OkStatus();
}

absl::Status Interpreter::RunParallel(const Op& loop, const Scalars& bounds,
                                      std::span<const Slice> frames) {
  SLUICE_RETURN_IF_ERROR(RequireNoCopy("a parallel loop starts"));
  const ValueId index = loop.regions[0].args[0];
  const __int128 step = bounds[2];
  const uint64_t trips =
      std::max<__int128>((step - (step > 0 ? 1 : -1) + bounds[1] - bounds[0]) / step, 0);
  const bool forwards = options_.completion == Completion::kEager;
  if (options_.finds_collisions) collisions_.emplace_back(index, interp::Collisions(loop));
  Shuffle shuffle(trips, order_);
  uint64_t first_aborted = trips;
  int64_t status = 0;
  for (uint64_t turn = 0; turn < trips; ++turn) {
    SLUICE_RETURN_IF_ERROR(Step(loop));
    const uint64_t number = forwards ? turn : shuffle.Next();
    // Those after an aborted one may or may not run.
    if (number > first_aborted && !options_.finds_collisions) {
      if (forwards) break;
      if (order_.Next() % 2 == 0) continue;
    }
    scalars_[index] = bounds[0] + number * step;
    SLUICE_RETURN_IF_ERROR(RunIteration(loop, number % TasksOf(loop), frames));
    if (status_ != 0 && number < first_aborted) {
      first_aborted = number;
      status = status_;
    }
    status_ = 0;
  }
  if (options_.finds_collisions) collisions_.pop_back();
  for (const Slice& all : frames) Spoil(all);
  status_ = status;
  return absl::OkStatus();
}

absl::Status Interpreter::RunIteration(const Op& loop, int64_t task,
                                       std::span<const Slice> frames) {
  for (size_t i = 0; i < frames.size(); ++i) {
    const Slice& all = frames[i];
    const int64_t offset = all.Size() == 0 ? 0 : task * all.strides[0];
    memory_.SetFrame(
        loop, function_.TypeOf(loop.views[i].buffer).pool,
        interp::RunOfBytes(Pointer(all.start, all.start.get() + offset), all.extents[1]));
  }
  for (const Slice& block : memory_.PrivateBlocks(loop)) Spoil(block);
  SLUICE_RETURN_IF_ERROR(RunRegion(loop.regions[0]));
  return RequireNoCopy("an iteration of a parallel loop ends");
}

absl::Status Interpreter::RecordTouches(const Op& op, std::span<const Slice> slices) {
  if (op.kind == OpKind::kFree) return absl::OkStatus();
  for (auto& [index, record] : collisions_) {
    for (size_t i = 0; i < slices.size(); ++i) {
      const std::optional<int64_t> other = record.Add(scalars_[index], op.views[i], slices[i]);
      if (!other) continue;
      return absl::AbortedError(
          ErrorAt(module_, op.location,
                  absl::StrCat("iterations ", *other, " and ", scalars_[index], " collide in ",
                               Print(function_, op.views[i])))
              .message());
    }
  }
  return absl::OkStatus();
}

absl::Status Interpreter::RequireNoCopy(const char* when) const {
  const Op* copy = queues_.Unfinished();
  if (copy == nullptr) return absl::OkStatus();
  return ErrorAt(module_, copy->location, absl::StrCat("this copy is unfinished when ", when));
}

absl::Status Interpreter::RunBranch(const Op& op, bool condition) {
  const Region& branch = op.regions[condition ? 0 : 1];
  SLUICE_RETURN_IF_ERROR(RunRegion(branch));
  if (status_ == 0) Assign(op.results, Eval(branch.yields));
  return OverflowAt(op);
}

void Interpreter::RunCall(const Op& call, const Scalars& scalars, std::span<const Slice> slices) {
  auto [entry, is_new] = callees_.try_emplace(&call);
  Callee& callee = entry->second;
  if (is_new && call.kind == OpKind::kCall) {
    callee.declaration = module_.FindExtern(call.name);
    if (options_.resolver) callee.kernel = options_.resolver(*callee.declaration);
  }
  std::vector<intptr_t> words;
  auto scalar = scalars.begin();
  auto slice = slices.begin();
  for (size_t i = 0; callee.declaration != nullptr && i < callee.declaration->params.size(); ++i) {
    const ExternParam& param = callee.declaration->params[i];
    if (param.kind == ExternParam::Kind::kScalar) {
      words.push_back(*scalar++);
      continue;
    }
    const Slice& view = *slice++;
    words.push_back(reinterpret_cast<intptr_t>(view.start.get()));
    for (size_t d = 0; d < param.shape.size(); ++d) {
      if (param.shape[d] == kDynamic) words.push_back(view.extents[d]);
    }
    for (size_t d = 1; param.strided && d < param.shape.size(); ++d) {
      words.push_back(view.strides[d - 1]);
    }
  }
  const int64_t result = callee.kernel ? callee.kernel(words) : WriteHash(call, scalars, slices);
  for (ValueId value : call.results) scalars_[value] = result;
  for (size_t i = 0; i < slices.size(); ++i) {
    if (call.views[i].mode == Mode::kScratch) Spoil(slices[i]);
  }
}

absl::Status Interpreter::Step(const Op& op) {
  if (++steps_ <= options_.max_steps) return absl::OkStatus();
  return ErrorAt(module_, op.location,
                 absl::StrCat("the interpreter gives up after ", options_.max_steps, " steps"));
}

absl::StatusOr<Slice> Interpreter::Resolve(const Op& op, const View& view) {
  auto [entry, is_new] = layouts_.try_emplace(&view);
  if (is_new) entry->second = LayoutOf(function_, view);
  const ViewLayout& layout = entry->second;
  const Slice& buffer = buffers_[view.buffer];
  Slice slice{buffer.start, layout.element, Eval(layout.extents), Eval(layout.strides)};
  auto error = [&](const auto&... text) {
    return ErrorAt(module_, op.location, absl::StrCat(Print(function_, view), text...));
  };
  SLUICE_RETURN_IF_ERROR(OverflowAt(op));
  for (int64_t extent : slice.extents) {
    if (extent < 0) return error(" has an extent of ", extent);
  }
  if (std::ranges::count(slice.extents, 0) > 0) return slice;

  const std::vector<Expr>& shape = IndexedArray(function_, view).shape;
  for (size_t d = 0; d < shape.size(); ++d) {
    const Subscript& subscript = view.subscripts[d];
    const int64_t size = Eval(shape[d]);
    const int64_t first = Eval(subscript.start);
    const __int128 last =
        first + __int128{subscript.step} * (subscript.extent ? Eval(*subscript.extent) - 1 : 0);
    if (first < 0 || last >= size) {
      return error(" is out of bounds: dimension ", d, " has ", size,
                   " indices, and the view starts at ", first);
    }
  }
  const int64_t offset = Eval(layout.offset);
  SLUICE_RETURN_IF_ERROR(OverflowAt(op));
  slice.start = Pointer(buffer.start, buffer.start.get() + offset);
  return slice;
}

void Interpreter::Begin(ValueId buffer, int64_t bytes) {
  buffers_[buffer] = interp::RunOfBytes(memory_.Allocate(buffer, bytes), bytes);
}

void Interpreter::End(ValueId buffer) {
  // A block that others point into is the source or destination of a running copy.
  if (!memory_.IsShared(buffer) && buffers_[buffer].start.use_count() > 1) Spoil(buffers_[buffer]);
  buffers_[buffer] = interp::RunOfBytes(nullptr, 0);
}

int64_t Interpreter::Eval(const Expr& expr) {
  if (expr.IsConstant()) return expr.constant();
  const std::optional<int64_t> value = Evaluate(expr, [&](ValueId id) { return scalars_[id]; });
  overflowed_ |= !value.has_value();
  return value.value_or(0);
}

Scalars Interpreter::Eval(std::span<const Expr> exprs) {
  Scalars values;
  for (const Expr& expr : exprs) values.push_back(Eval(expr));
  return values;
}

void Interpreter::Assign(std::span<const ValueId> values, std::span<const int64_t> numbers) {
  for (size_t i = 0; i < values.size(); ++i) scalars_[values[i]] = numbers[i];
}

absl::Status Interpreter::OverflowAt(const Op& op) const {
  return overflowed_ ? ErrorAt(module_, op.location, "an expression overflows") : absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Argument>> NoiseArguments(const Module& module,
                                                     std::span<const int64_t> scalars,
                                                     uint64_t seed) {
  const Function& function = module.function;
  const size_t expected = std::ranges::count_if(
      function.params, [&](const Param& param) { return !function.IsBuffer(param.value); });
  if (scalars.size() != expected) {
    return ErrorAt(module, function.location,
                   absl::StrCat("expected ", expected, " scalar arguments, not ", scalars.size()));
  }
  std::vector<Argument> arguments(function.params.size());
  std::vector<int64_t> values(function.values.size());
  auto scalar = scalars.begin();
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ValueId value = function.params[i].value;
    if (!function.IsBuffer(value)) values[value] = arguments[i].scalar = *scalar++;
  }
  Noise noise(seed);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Param& param = function.params[i];
    if (!function.IsBuffer(param.value)) continue;
    SLUICE_ASSIGN_OR_RETURN(const int64_t bytes, ParameterBytes(module, param, values));
    arguments[i].bytes = noise.Bytes(bytes);
  }
  return arguments;
}

absl::StatusOr<Outcome> Interpret(const Module& module, std::vector<Argument> arguments,
                                  const InterpreterOptions& options) {
  return Interpreter(module, options).Run(std::move(arguments));
}

}  // namespace sluice
