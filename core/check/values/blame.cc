#include "core/check/values/blame.h"

#include <tuple>

#include "core/check/values/whole_call.h"

namespace sluice::check {
namespace {

constexpr int64_t kClaimSteps = 50;

// Whether the node itself says that it is another tile.
bool HasOtherScalars(const Node& node, const Node& whole, const Tile& tile) {
  const WholeCall whole_call(whole);
  for (int i = 0; i < std::ssize(node.scalars); ++i) {
    if (node.scalars[i].known && node.scalars[i] != whole_call.Argument(tile, i)) return true;
  }
  return false;
}

}  // namespace

Use Blame(const Trace& program, const Trace& source, const Claims& claims, int32_t failed,
          const Use& found, Effort& effort) {
  Use blamed = found;
  for (int32_t index = failed; index != kNoClaim && effort.Spend(kClaimSteps);
       index = claims.all[index].parent) {
    const Claim& claim = claims.all[index];
    if (claim.use.kind == Use::Kind::kNode) continue;
    const Node& node = program.nodes[claim.node];
    const Node& whole = source.nodes[claim.source_node];
    bool is_doubtful = claims.on_node[claim.node].size() > 1;
    if (node.kind == Node::Kind::kCall) {
      // Where the operands agree, it is the scalar that is wrong.
      const bool trusts_scalars = index != failed || found.kind == Use::Kind::kByte;
      is_doubtful |= trusts_scalars && HasOtherScalars(node, whole, claim.tile);
      is_doubtful |=
          node.op->attributes.Int(attr::kLayer) != whole.op->attributes.Int(attr::kLayer);
    }
    if (is_doubtful) blamed = claim.use;
  }
  return blamed;
}

bool IsEarlierInSameOp(const Trace& source, const Use& use, const Use& other) {
  const auto is_paired = [](const Use& each) {
    return each.node != kNoNode && each.source_node != kNoNode;
  };
  const auto order = [](const Use& each) {
    return std::tuple(each.node, each.position, each.offset);
  };
  return is_paired(use) && is_paired(other) &&
         source.nodes[use.source_node].op == source.nodes[other.source_node].op &&
         order(use) < order(other);
}

}  // namespace sluice::check
