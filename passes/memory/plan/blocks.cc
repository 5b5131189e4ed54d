#include "passes/memory/plan/blocks.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/ir/diagnostic.h"
#include "core/ir/ir.h"
#include "core/ir/status_macros.h"
#include "passes/memory/plan/allocations.h"
#include "passes/memory/plan/pool_candidates.h"

namespace sluice::memory {
namespace {

// What a buffer has in common with the others of its block.
struct BlockKey {
  enum class Kind : uint8_t { kAlone, kTied, kPlaced, kConstant };
  Kind kind = Kind::kAlone;
  std::string tie;
  std::vector<int> pools;
  std::optional<int64_t> offset;
  std::string_view contents;
  ValueId parallel_loop = -1;  // The index of the parallel loop in whose frames it is placed.

  auto operator<=>(const BlockKey&) const = default;
};

BlockKey KeyOf(const Allocation& allocation, const std::vector<PoolCandidate>& candidates) {
  std::vector<int> pools;
  for (const PoolCandidate& candidate : candidates) pools.push_back(candidate.pool);
  const std::optional<int64_t> offset = allocation.attributes->Int(attr::kOffset);
  if (allocation.contents)
    return {BlockKey::Kind::kConstant, "", pools, offset, *allocation.contents};
  // What the program placed itself stays as it is, overlaps included: those are for the checker.
  if (offset) {
    const ValueId parallel_loop =
        allocation.parallel_loop == nullptr ? -1 : allocation.parallel_loop->regions[0].args[0];
    return {.kind = BlockKey::Kind::kPlaced, .pools = pools, .parallel_loop = parallel_loop};
  }
  std::string tie = allocation.attributes->String(attr::kTie);
  return {.kind = tie.empty() ? BlockKey::Kind::kAlone : BlockKey::Kind::kTied,
          .tie = std::move(tie)};
}

// Keeps the pools that suit both.
void Intersect(std::vector<PoolCandidate>& candidates, const std::vector<PoolCandidate>& others) {
  std::vector<PoolCandidate> common;
  for (const PoolCandidate& candidate : candidates) {
    const auto other = std::ranges::find(others, candidate.pool, &PoolCandidate::pool);
    if (other != others.end()) common.push_back({candidate.pool, candidate.cycles + other->cycles});
  }
  candidates = std::move(common);
}

// At each time, the block needs the bytes from its lowest live member to its highest.
std::vector<pack::Gap> Windows(const std::vector<Member>& members, int64_t size) {
  std::map<int64_t, std::vector<const Member*>> changes;
  for (const Member& member : members) {
    if (member.allocation->bytes == 0) continue;
    changes[member.allocation->from].push_back(&member);
    changes[member.allocation->to].push_back(&member);
  }
  std::vector<pack::Gap> gaps;
  std::multiset<int64_t> edges;
  int64_t since = changes.empty() ? 0 : changes.begin()->first;
  for (const auto& [time, changed] : changes) {
    const pack::Gap gap = {since, time, edges.empty() ? 0 : *edges.begin(),
                           edges.empty() ? 0 : *edges.rbegin()};
    if (since < time && gap.window_upper - gap.window_lower < size) gaps.push_back(gap);
    since = time;
    for (const Member* member : changed) {
      for (const int64_t edge : {member->offset, member->offset + member->allocation->bytes}) {
        if (member->allocation->from == time) {
          edges.insert(edge);
        } else {
          edges.erase(edges.find(edge));
        }
      }
    }
  }
  return gaps;
}

pack::Buffer ShapeOf(const Function& function, const std::vector<Member>& members) {
  const Allocation& first = *members.front().allocation;
  pack::Buffer shape = {.id = Label(function, first), .lower = first.from, .upper = first.to};
  int64_t reach = 0;
  for (const auto& [allocation, offset] : members) {
    shape.lower = std::min(shape.lower, allocation->from);
    shape.upper = std::max(shape.upper, allocation->to);
    shape.size = std::max(shape.size, offset + allocation->bytes);
    shape.alignment = std::max(shape.alignment, allocation->needs.align);
    shape.lowest = std::max(shape.lowest, allocation->needs.underread - offset);
    reach = std::max(reach, offset + allocation->bytes + allocation->needs.overread);
  }
  shape.slack = reach - shape.size;
  if (first.contents) {
    shape.lower = 0;
    shape.upper = 1;
    shape.pin = first.attributes->Int(attr::kOffset);
    return shape;
  }
  if (first.attributes->Has(attr::kOffset)) shape.pin = 0;
  if (members.size() > 1 || members.front().offset > 0) shape.gaps = Windows(members, shape.size);
  return shape;
}

// Checks an `offset` or `tie_offset` that the program gives, and returns the place in the block.
absl::StatusOr<int64_t> OffsetInBlock(const Module& module, const Target& target,
                                      const Allocation& allocation,
                                      const std::vector<PoolCandidate>& candidates) {
  const Attributes& attributes = *allocation.attributes;
  const bool placed = attributes.Has(attr::kOffset);
  if (!placed && (allocation.contents || !attributes.Has(attr::kTie))) return 0;
  const std::string name(placed ? attr::kOffset : attr::kTieOffset);
  const int64_t offset = attributes.Int(name).value_or(0);
  const auto error = [&](const auto&... parts) {
    return ErrorAt(module, allocation.location,
                   absl::StrCat("the ", name, " ", offset, " of ",
                                Label(module.function, allocation), " ", parts...));
  };
  if (placed && candidates.size() > 1) return error("needs a pool to be in");
  int64_t align = allocation.needs.align;
  for (const PoolCandidate& candidate : candidates)
    align = std::max(align, target.pools[candidate.pool].align);
  if (offset % align != 0) return error("is not a multiple of its alignment, ", align);
  if (placed && offset < allocation.needs.underread) {
    return error("leaves no room for the ", allocation.needs.underread, " bytes read before it");
  }
  return allocation.contents ? 0 : offset;
}

}  // namespace

absl::StatusOr<std::vector<Block>> FormBlocks(const Module& module, const Target& target,
                                              const std::vector<Allocation>& allocations) {
  std::vector<Block> blocks;
  std::map<BlockKey, size_t> shared;
  for (const Allocation& allocation : allocations) {
    SLUICE_ASSIGN_OR_RETURN(const std::vector<PoolCandidate> candidates,
                            CandidatePools(module, target, allocation));
    SLUICE_ASSIGN_OR_RETURN(const int64_t offset,
                            OffsetInBlock(module, target, allocation, candidates));
    BlockKey key = KeyOf(allocation, candidates);
    const size_t index = key.kind == BlockKey::Kind::kAlone
                             ? blocks.size()
                             : shared.emplace(std::move(key), blocks.size()).first->second;
    if (index == blocks.size()) {
      blocks.push_back({.candidates = candidates});
    } else {
      Intersect(blocks[index].candidates, candidates);
    }
    blocks[index].members.push_back({&allocation, offset});
    if (blocks[index].ParallelLoop() != allocation.parallel_loop) {
      return ErrorAt(module, allocation.location,
                     absl::StrCat(Label(module.function, allocation),
                                  " is tied to a buffer across the edge of a parallel loop"));
    }
    if (blocks[index].candidates.empty()) {
      return ErrorAt(module, allocation.location,
                     absl::StrCat("no pool can hold both ", Label(module.function, allocation),
                                  " and the buffers that it is tied to"));
    }
  }
  for (Block& block : blocks) {
    block.shape = ShapeOf(module.function, block.members);
    std::ranges::stable_sort(block.candidates, {}, &PoolCandidate::cycles);
  }
  return blocks;
}

}  // namespace sluice::memory
