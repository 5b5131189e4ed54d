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
#include "passes/memory/plan/homes.h"
#include "passes/memory/plan/inventory.h"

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
  ValueId owner = -1;  // The index of the parallel loop in whose frames it is placed.

  auto operator<=>(const BlockKey&) const = default;
};

BlockKey KeyOf(const Tenant& tenant, const std::vector<Home>& homes) {
  std::vector<int> pools;
  for (const Home& home : homes) pools.push_back(home.pool);
  const std::optional<int64_t> offset = tenant.attributes->Int(attr::kOffset);
  if (tenant.contents) return {BlockKey::Kind::kConstant, "", pools, offset, *tenant.contents};
  // What the program placed itself stays as it is, overlaps included: those are for the checker.
  if (offset) {
    const ValueId owner = tenant.owner == nullptr ? -1 : tenant.owner->regions[0].args[0];
    return {.kind = BlockKey::Kind::kPlaced, .pools = pools, .owner = owner};
  }
  std::string tie = tenant.attributes->String(attr::kTie);
  return {.kind = tie.empty() ? BlockKey::Kind::kAlone : BlockKey::Kind::kTied,
          .tie = std::move(tie)};
}

// Keeps the pools that suit both.
void Intersect(std::vector<Home>& homes, const std::vector<Home>& others) {
  std::vector<Home> common;
  for (const Home& home : homes) {
    const auto other = std::ranges::find(others, home.pool, &Home::pool);
    if (other != others.end()) common.push_back({home.pool, home.cycles + other->cycles});
  }
  homes = std::move(common);
}

// At each time, the block needs the bytes from its lowest live member to its highest.
std::vector<pack::Gap> Windows(const std::vector<Member>& members, int64_t size) {
  std::map<int64_t, std::vector<const Member*>> changes;
  for (const Member& member : members) {
    if (member.tenant->bytes == 0) continue;
    changes[member.tenant->from].push_back(&member);
    changes[member.tenant->to].push_back(&member);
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
      for (const int64_t edge : {member->offset, member->offset + member->tenant->bytes}) {
        if (member->tenant->from == time) {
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
  const Tenant& first = *members.front().tenant;
  pack::Buffer shape = {.id = Label(function, first), .lower = first.from, .upper = first.to};
  int64_t reach = 0;
  for (const auto& [tenant, offset] : members) {
    shape.lower = std::min(shape.lower, tenant->from);
    shape.upper = std::max(shape.upper, tenant->to);
    shape.size = std::max(shape.size, offset + tenant->bytes);
    shape.alignment = std::max(shape.alignment, tenant->needs.align);
    shape.lowest = std::max(shape.lowest, tenant->needs.underread - offset);
    reach = std::max(reach, offset + tenant->bytes + tenant->needs.overread);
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
                                      const Tenant& tenant, const std::vector<Home>& homes) {
  const Attributes& attributes = *tenant.attributes;
  const bool placed = attributes.Has(attr::kOffset);
  if (!placed && (tenant.contents || !attributes.Has(attr::kTie))) return 0;
  const std::string name(placed ? attr::kOffset : attr::kTieOffset);
  const int64_t offset = attributes.Int(name).value_or(0);
  const auto error = [&](const auto&... parts) {
    return ErrorAt(module, tenant.location,
                   absl::StrCat("the ", name, " ", offset, " of ", Label(module.function, tenant),
                                " ", parts...));
  };
  if (placed && homes.size() > 1) return error("needs a pool to be in");
  int64_t align = tenant.needs.align;
  for (const Home& home : homes) align = std::max(align, target.pools[home.pool].align);
  if (offset % align != 0) return error("is not a multiple of its alignment, ", align);
  if (placed && offset < tenant.needs.underread) {
    return error("leaves no room for the ", tenant.needs.underread, " bytes read before it");
  }
  return tenant.contents ? 0 : offset;
}

}  // namespace

absl::StatusOr<std::vector<Block>> FormBlocks(const Module& module, const Target& target,
                                              const std::vector<Tenant>& tenants) {
  std::vector<Block> blocks;
  std::map<BlockKey, size_t> shared;
  for (const Tenant& tenant : tenants) {
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Home> homes, HomesOf(module, target, tenant));
    SLUICE_ASSIGN_OR_RETURN(const int64_t offset, OffsetInBlock(module, target, tenant, homes));
    BlockKey key = KeyOf(tenant, homes);
    const size_t index = key.kind == BlockKey::Kind::kAlone
                             ? blocks.size()
                             : shared.emplace(std::move(key), blocks.size()).first->second;
    if (index == blocks.size()) {
      blocks.push_back({.homes = homes});
    } else {
      Intersect(blocks[index].homes, homes);
    }
    blocks[index].members.push_back({&tenant, offset});
    if (blocks[index].Owner() != tenant.owner) {
      return ErrorAt(module, tenant.location,
                     absl::StrCat(Label(module.function, tenant),
                                  " is tied to a buffer across the edge of a parallel loop"));
    }
    if (blocks[index].homes.empty()) {
      return ErrorAt(module, tenant.location,
                     absl::StrCat("no pool can hold both ", Label(module.function, tenant),
                                  " and the buffers that it is tied to"));
    }
  }
  for (Block& block : blocks) {
    block.shape = ShapeOf(module.function, block.members);
    std::ranges::stable_sort(block.homes, {}, &Home::cycles);
  }
  return blocks;
}

}  // namespace sluice::memory
