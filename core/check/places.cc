#include "core/check/places.h"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/ir/diagnostic.h"
#include "core/ir/grid.h"
#include "core/ir/integers.h"
#include "core/ir/limits.h"
#include "core/ir/ops.h"
#include "core/ir/printer.h"
#include "core/ir/status_macros.h"
#include "core/ir/views.h"

namespace sluice::check {
namespace {

template <typename... Text>
absl::Status BufferError(const Module& module, Location location, ValueId buffer,
                         const Text&... text) {
  return ErrorAt(module, location, absl::StrCat(NameOf(module.function, buffer), text...));
}

std::optional<int64_t> StaticBytes(const BufferType& type) {
  const Expr bytes = BufferBytes(type);
  return bytes.IsConstant() ? std::optional(bytes.constant()) : std::nullopt;
}

// Puts a buffer that has an offset inside a parallel loop into the loop's frames, if it has them
// yet.
absl::Status LocateInFrame(const Module& module, ValueId buffer, Place& place) {
  place.frames = FramesIn(module.function, *place.task_loop, place.pool->name);
  if (place.frames < 0) return absl::OkStatus();
  const BufferType& frames = module.function.TypeOf(place.frames);
  place.pool_end = frames.array.shape[1].constant();
  place.space_align = frames.align;
  if (place.offset + *place.bytes > place.pool_end) {
    return BufferError(module, place.location, buffer, " ends at byte ",
                       place.offset + *place.bytes, " of its task's frame, which has ",
                       place.pool_end);
  }
  if (place.align <= frames.align) return absl::OkStatus();
  return BufferError(module, place.location, buffer, " is aligned to ", place.align,
                     ", but its task's frame only to ", frames.align);
}

// Fills in what a buffer's own type and attributes say.
absl::Status Locate(const Module& module, const Target& target, ValueId buffer,
                    const Attributes& attributes, Place& place) {
  auto error = [&](const auto&... text) {
    return BufferError(module, place.location, buffer, text...);
  };
  const BufferType& type = module.function.TypeOf(buffer);
  place.space = buffer;
  place.align = std::max(type.align, ElementBytes(type.array.element));
  place.planned = attributes.Has(attr::kOffset);
  place.callers = place.op == nullptr && !place.planned && !attributes.Has(attr::kTie);
  place.offset = attributes.Int(place.planned ? attr::kOffset : attr::kTieOffset).value_or(0);
  place.pool = target.FindPool(type.pool);
  place.bytes = StaticBytes(type);
  if (place.callers) place.space_align = place.align;

  if (place.pool == nullptr && !type.pool.empty()) {
    auto name = [](std::string* out, const Pool& pool) { out->append(pool.name); };
    return error(" is in the pool ", type.pool, ", but ", target.name, " has only ",
                 absl::StrJoin(target.pools, ", ", name));
  }
  if (place.op == nullptr && !place.callers && !place.bytes) {
    return error(" has a run-time size, so it cannot have a place in a pool");
  }
  if (place.offset % place.align != 0) {
    return error(" is aligned to ", place.align, ", and cannot lie at offset ", place.offset);
  }
  if (place.planned && place.pool == nullptr) return error(" has an offset but no pool");
  if (!place.planned) return absl::OkStatus();
  const bool is_constant = place.op != nullptr && place.op->kind == OpKind::kConstant;
  place.pool_end = is_constant && place.pool->constants_apart ? kMaxPoolBytes : place.pool->size;
  if (place.offset + *place.bytes > place.pool_end) {
    return error(" ends at byte ", place.offset + *place.bytes, " of ", type.pool, ", which has ",
                 place.pool_end);
  }
  return place.task_loop == nullptr ? absl::OkStatus() : LocateInFrame(module, buffer, place);
}

// For each `alloc` inside parallel loops, those loops, outermost first.
using Nests = std::map<ValueId, std::vector<const Op*>>;

Nests NestsOf(const Function& function) {
  Nests nests;
  Walk(function.body, [&](const Op& loop) {
    if (loop.kind != OpKind::kParallel) return;
    Walk(loop.regions[0], [&](const Op& op) {
      if (op.kind == OpKind::kAlloc) nests[op.results[0]].push_back(&loop);
    });
  });
  return nests;
}

// The first buffer of each tie, by the innermost parallel loop around it and its name.
using Ties = std::map<std::pair<const Op*, std::string>, ValueId>;

absl::Status CheckPrivateTies(const Places& places, const Nests& nests, const Ties& ties) {
  const Module& module = places.module();
  for (const auto& [buffer, nest] : nests) {
    const Attributes& attributes = places[buffer].op->attributes;
    if (!attributes.Has(attr::kTie)) continue;
    for (size_t depth = 0; depth < nest.size(); ++depth) {
      const Op* around = depth == 0 ? nullptr : nest[depth - 1];
      const auto outside = ties.find({around, std::string(attributes.String(attr::kTie))});
      if (outside == ties.end()) continue;
      const std::string other = NameOf(module.function, outside->second);
      return WithNote(BufferError(module, places[buffer].location, buffer,
                                  " is private to an iteration of a parallel loop, and cannot be "
                                  "tied to ",
                                  other),
                      module, places[outside->second].location, other + " is outside that loop");
    }
  }
  return absl::OkStatus();
}

bool IsConstant(const Place& place) {
  return place.op != nullptr && place.op->kind == OpKind::kConstant;
}

int64_t MostTasksThatCopy(const Function& function) {
  int64_t most = 1;
  Walk(function.body, [&](const Op& loop) {
    if (loop.kind != OpKind::kParallel) return;
    Walk(loop.regions[0], [&](const Op& op) {
      if (IsCopy(op)) most = std::max(most, TasksOf(loop));
    });
  });
  return most;
}

bool IsDmaState(const Place& place) {
  return place.op != nullptr && place.op->kind == OpKind::kAlloc &&
         place.op->attributes.Has(attr::kDmaState);
}

// Constants may share bytes on which they agree.
absl::Status CheckConstants(const Places& places, std::vector<ValueId> constants) {
  const Module& module = places.module();
  std::erase_if(constants,
                [&](ValueId id) { return !IsConstant(places[id]) || !places[id].planned; });
  std::ranges::stable_sort(
      constants, {}, [&](ValueId id) { return std::tuple(places[id].pool, places[id].offset); });
  auto bytes = [&](const Place& place) {
    return module.blobs[*place.op->attributes.Int(attr::kBlob)].bytes;
  };
  auto end = [&](const Place& place) -> int64_t { return place.offset + bytes(place).size(); };
  const Place* furthest = nullptr;
  for (ValueId id : constants) {
    const Place& place = places[id];
    if (furthest != nullptr && furthest->pool != place.pool) furthest = nullptr;
    if (furthest != nullptr && end(*furthest) > place.offset) {
      const auto shared =
          bytes(*furthest).substr(place.offset - furthest->offset, bytes(place).size());
      if (!bytes(place).starts_with(shared)) {
        return WithNote(BufferError(module, place.location, id, " lies over another constant"),
                        module, furthest->location, "that constant is placed here");
      }
    }
    if (furthest == nullptr || end(place) > end(*furthest)) furthest = &place;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Places> Places::Of(const Module& module, const Target& target) {
  const Function& function = module.function;
  Places places(module);
  places.has_device_ = target.HasDevice();
  std::vector<ValueId> buffers;
  const Nests nests = NestsOf(function);
  std::map<std::pair<const Op*, const Pool*>, ValueId> workspaces;
  Ties ties;
  absl::Status status;
  auto add = [&](ValueId buffer, const Attributes& attributes, const Place& start) {
    Place& place = places.places_[buffer] = start;
    const auto nest = nests.find(buffer);
    if (nest != nests.end()) place.task_loop = nest->second.front();
    status.Update(Locate(module, target, buffer, attributes, place));
    buffers.push_back(buffer);
    if (IsConstant(place)) return;
    if (place.planned) {
      place.space = workspaces.try_emplace({place.task_loop, place.pool}, buffer).first->second;
    } else if (attributes.Has(attr::kTie)) {
      const Op* loop = nest == nests.end() ? nullptr : nest->second.back();
      const std::string tie(attributes.String(attr::kTie));
      place.space = ties.try_emplace({loop, tie}, buffer).first->second;
    }
  };
  for (const Param& param : function.params) {
    if (!function.IsBuffer(param.value)) continue;
    add(param.value, param.attributes,
        {.starts_written = Reads(param.mode), .location = param.location});
  }
  absl::flat_hash_map<std::string, const Extern*> externs;
  for (const Extern& callee : module.externs) externs[callee.name] = &callee;
  Walk(function.body, [&](const Op& op) {
    if (op.kind == OpKind::kAlloc || op.kind == OpKind::kConstant) {
      add(op.results[0], op.attributes,
          {.starts_written = op.kind == OpKind::kConstant, .op = &op, .location = op.location});
    } else if (op.kind == OpKind::kCall) {
      places.callees_[&op] = externs[op.name];
      places.params_[&op] = ViewParams(*externs[op.name]);
    }
    status.Update(places.CheckDmaState(op, target));
    status.Update(places.CheckAccess(op, target));
  });
  SLUICE_RETURN_IF_ERROR(status);
  SLUICE_RETURN_IF_ERROR(CheckPrivateTies(places, nests, ties));
  SLUICE_RETURN_IF_ERROR(CheckConstants(places, buffers));
  places.FindSharers(buffers);
  SLUICE_RETURN_IF_ERROR(places.CheckReservedBytes(buffers));
  if (std::ranges::any_of(buffers, [&](ValueId id) { return function.TypeOf(id).swizzle != 0; })) {
    SLUICE_RETURN_IF_ERROR(places.CheckSwizzled(function.body, {}));
  }
  for (const Param& param : function.params) {
    if (function.IsBuffer(param.value) && Writes(param.mode) && !places[param.value].is_alone) {
      places.shared_outputs_.push_back(WholeView(function, param.value, Mode::kIn));
    }
  }
  return places;
}

Places Places::Apart(const Module& module) {
  const Function& function = module.function;
  Places places(module);
  const auto add = [&](ValueId buffer, const Op* op, Location location) {
    places.places_[buffer] = {.space = buffer,
                              .bytes = StaticBytes(function.TypeOf(buffer)),
                              .op = op,
                              .location = location};
  };
  for (const Param& param : function.params) {
    if (function.IsBuffer(param.value)) add(param.value, nullptr, param.location);
  }
  Walk(function.body, [&](const Op& op) {
    if (op.kind == OpKind::kAlloc || op.kind == OpKind::kConstant)
      add(op.results[0], &op, op.location);
  });
  return places;
}

void Places::FindSharers(std::vector<ValueId> buffers) {
  std::erase_if(buffers, [&](ValueId id) { return places_[id].bytes.value_or(0) == 0; });
  std::ranges::sort(buffers, {},
                    [&](ValueId id) { return std::pair(places_[id].space, places_[id].offset); });
  auto end = [](const Place& place) { return place.offset + *place.bytes; };
  Place* furthest = nullptr;
  for (ValueId id : buffers) {
    Place& place = places_[id];
    if (furthest != nullptr && furthest->space != place.space) furthest = nullptr;
    if (furthest != nullptr && end(*furthest) > place.offset) {
      furthest->is_alone = place.is_alone = false;
    }
    if (furthest == nullptr || end(place) > end(*furthest)) furthest = &place;
  }
}

bool Places::ShareBytes(ValueId a, ValueId b) const {
  const Place& x = places_[a];
  const Place& y = places_[b];
  return a == b || (x.space == y.space && !x.is_alone && !y.is_alone &&
                    x.offset < y.offset + *y.bytes && y.offset < x.offset + *x.bytes);
}

bool Places::AliasThroughSwizzle(ValueId a, ValueId b) const {
  const Function& function = module_->function;
  return a != b && (function.TypeOf(a).swizzle != 0 || function.TypeOf(b).swizzle != 0) &&
         ShareBytes(a, b);
}

const Op* Places::BlockLoopOf(const Op& grid) const {
  return has_device_ && grid.attributes.Has(attr::kHasBarriers) ? GridLoops(grid).back() : nullptr;
}

bool Places::IsSharedByThreads(ValueId buffer) const {
  const Pool* pool = places_[buffer].pool;
  return pool == nullptr || pool->scope != Pool::Scope::kThread;
}

std::span<const ExternParam* const> Places::ParamsOf(const Op& op) const {
  if (op.kind != OpKind::kCall) return {};
  return params_.find(&op)->second;
}

bool Places::MustBeDisjoint(const Op& op, int a, int b) {
  return op.kind != OpKind::kOther && (Writes(op.views[a].mode) || Writes(op.views[b].mode));
}

bool Places::MayBeInPlace(const Op& op, int a, int b) const {
  if (op.kind != OpKind::kCall) return false;
  const ExternParam* first = callees_.find(&op)->second->params.data();
  const ExternParam* x = ParamsOf(op)[a];
  const ExternParam* y = ParamsOf(op)[b];
  return std::ranges::count(x->in_place, y - first) + std::ranges::count(y->in_place, x - first) >
         0;
}

// Nothing may lie over the DMA engine's state, nor one input over another.
absl::Status Places::CheckReservedBytes(std::span<const ValueId> buffers) const {
  auto is_input = [](const Place& place) { return place.op == nullptr && place.starts_written; };
  for (ValueId reserved : buffers) {
    const Place& place = places_[reserved];
    const bool is_state = IsDmaState(place);
    if (place.is_alone || !(is_state || is_input(place))) continue;
    for (ValueId id : buffers) {
      if (id == reserved || !ShareBytes(id, reserved) || !(is_state || is_input(places_[id]))) {
        continue;
      }
      return WithNote(BufferError(*module_, places_[id].location, id, " lies over ",
                                  is_state ? "the DMA engine's state" : "another input"),
                      *module_, place.location, "which is placed here");
    }
  }
  return absl::OkStatus();
}

// The checker follows bytes as if nothing were swizzled, which holds within one buffer.
absl::Status Places::CheckSwizzled(const Region& region, std::vector<ValueId> live) const {
  for (const Op& op : region.ops) {
    for (const Region& inner : op.regions) SLUICE_RETURN_IF_ERROR(CheckSwizzled(inner, live));
    if (op.kind == OpKind::kFree) std::erase(live, op.views[0].buffer);
    if (op.kind != OpKind::kAlloc || places_[op.results[0]].is_alone) continue;
    for (const ValueId other : live) {
      if (!AliasThroughSwizzle(op.results[0], other)) continue;
      return BufferError(*module_, op.location, op.results[0], " lies over ",
                         NameOf(module_->function, other),
                         " while both are live, and one is swizzled");
    }
    live.push_back(op.results[0]);
  }
  return absl::OkStatus();
}

// The state is as the engine needs it, and only its runtime, which takes an `address`, touches it.
absl::Status Places::CheckDmaState(const Op& op, const Target& target) const {
  if (target.dma_engines.empty() || op.kind == OpKind::kFree) return absl::OkStatus();
  for (size_t i = 0; i < op.views.size(); ++i) {
    const ValueId buffer = op.views[i].buffer;
    const bool is_address =
        op.kind == OpKind::kCall && ParamsOf(op)[i]->kind == ExternParam::Kind::kAddress;
    if (!IsDmaState(places_[buffer]) || is_address) continue;
    return WithNote(BufferError(*module_, op.location, buffer,
                                " is the DMA engine's state, which the program may not use"),
                    *module_, places_[buffer].location, "it is marked `dma_state` here");
  }
  if (op.kind != OpKind::kAlloc || !IsDmaState(places_[op.results[0]])) return absl::OkStatus();
  const Place& state = places_[op.results[0]];
  const DmaEngine& engine = target.dma_engines[0];
  if (state.task_loop != nullptr) {
    return BufferError(*module_, op.location, op.results[0],
                       " cannot be the DMA engine's state, as it is inside a parallel loop");
  }
  if (engine.state_bytes == 0) return absl::OkStatus();
  const int64_t tasks = MostTasksThatCopy(module_->function);
  const int64_t bytes =
      (tasks - 1) * RoundUp(engine.state_bytes, engine.state_align) + engine.state_bytes;
  const bool elsewhere = state.pool != nullptr && state.pool->name != engine.state_pool;
  if (!elsewhere && *state.bytes >= bytes && state.offset % engine.state_align == 0)
    return absl::OkStatus();
  return BufferError(*module_, op.location, op.results[0],
                     " cannot be the DMA engine's state, which takes ", bytes, " bytes of ",
                     engine.state_pool, ", aligned to ", engine.state_align,
                     tasks == 1 ? "" : absl::StrCat(", for ", tasks, " tasks"));
}

absl::Status Places::CheckAccess(const Op& op, const Target& target) const {
  if (op.kind == OpKind::kFree || op.kind == OpKind::kParallel || op.kind == OpKind::kOther) {
    return absl::OkStatus();
  }
  auto forbidden = [&](Access Pool::* unit, const char* unit_name) {
    for (const View& view : op.views) {
      const Pool* pool = places_[view.buffer].pool;
      if (pool == nullptr) continue;
      const bool unreadable = view.mode != Mode::kOut && !(pool->*unit).read;
      if (unreadable || (Writes(view.mode) && !(pool->*unit).write)) {
        return BufferError(*module_, op.location, view.buffer, " is in ", pool->name, ", which ",
                           unit_name, " cannot ", unreadable ? "read" : "write");
      }
    }
    return absl::OkStatus();
  };
  if (IsCopy(op) && !target.dma_engines.empty()) {
    absl::Status by_dma = forbidden(&Pool::dma, "the DMA engine");
    if (by_dma.ok() || op.kind == OpKind::kCopyAsync) return by_dma;
  }
  for (size_t i = 0; i < ParamsOf(op).size(); ++i) {
    const std::vector<std::string>& allowed = ParamsOf(op)[i]->pools;
    const Pool* pool = places_[op.views[i].buffer].pool;
    if (pool == nullptr || allowed.empty() || std::ranges::count(allowed, pool->name) > 0) continue;
    return BufferError(*module_, op.location, op.views[i].buffer, " is in ", pool->name, ", but @",
                       op.name, " needs it in ", absl::StrJoin(allowed, " or "));
  }
  return forbidden(&Pool::core, "the core");
}

}  // namespace sluice::check
