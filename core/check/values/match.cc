#include "core/check/values/match.h"

#include <algorithm>
#include <list>
#include <map>
#include <optional>
#include <queue>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "core/check/values/blame.h"
#include "core/check/values/claim.h"
#include "core/check/values/difference.h"
#include "core/check/values/whole_call.h"

namespace sluice::check {
namespace {

constexpr int64_t kClaimSteps = 200;
constexpr int64_t kStretchSteps = 15;

// The code that a call runs: a backend's kernel is known by its attributes, and others by name.
std::string CodeOf(const Node& call) {
  const bool is_kernel = call.callee != nullptr && call.callee->attributes.Has(attr::kKernel);
  return is_kernel ? call.callee->attributes.String(attr::kKernel) : call.op->name;
}

// Whether two calls run the same code in the same way, whatever their arguments.
bool SameFunction(const Node& a, const Node& b) {
  if (CodeOf(a) != CodeOf(b) || a.op->kind != b.op->kind ||
      !std::ranges::equal(a.op->views, b.op->views, {}, &View::mode, &View::mode))
    return false;
  if (a.callee == nullptr) {
    const auto meaning = [](Attributes attributes) {
      for (const auto name : {attr::kStage, attr::kCluster, attr::kLayer}) attributes.Erase(name);
      return std::map(attributes.entries().begin(), attributes.entries().end());
    };
    return meaning(a.op->attributes) == meaning(b.op->attributes);
  }
  const auto in_c = [](const ExternParam& param) {
    return std::tie(param.kind, param.shape, param.strided);
  };
  const auto constants = [](const Node& call) {
    return call.callee->attributes.Ints(attr::kConstants);
  };
  return std::ranges::equal(a.callee->params, b.callee->params, {}, in_c, in_c) &&
         std::ranges::equal(constants(a), constants(b));
}

bool WritesNothing(const Node& call) {
  return std::ranges::all_of(call.op->views, [](const View& view) {
    return view.mode == Mode::kIn || view.mode == Mode::kScratch;
  });
}

// How many bytes from `offset` on stay in step with those of another operand of another shape: to
// the end of the innermost dimension whose extents differ.
int64_t BytesInStep(const Operand& operand, const Operand& other, int64_t offset) {
  int64_t block = ElementBytes(operand.element);
  for (size_t d = operand.extents.size(); d-- > 0;) {
    block *= operand.extents[d];
    if (operand.extents[d] != other.extents[d]) break;
  }
  return block - static_cast<uint32_t>(offset) % static_cast<uint32_t>(block);
}

class Matcher {
 public:
  Matcher(const Trace& program, const Trace& source, Effort& effort)
      : program_(program),
        source_(source),
        effort_(effort),
        claims_{.on_node = decltype(Claims::on_node)(program.nodes.size())},
        likenesses_(program.nodes.size(), {kNoNode, Likeness::kNone}) {}

  absl::StatusOr<Agreement> Run() {
    Agreement agreement;
    for (int32_t i = 0; i < std::ssize(source_.outputs); ++i) {
      const Contents& expected = source_.outputs[i];
      agreement.output_bytes += expected.size();
      CompareBytes({.kind = Use::Kind::kByte, .position = i}, program_.outputs[i], expected,
                   ByteSet(0, expected.size(), {}, {}));
    }
    PairAborts();
    Settle();
    if (!difference_) PairUnusedCalls();
    if (difference_) return DescribeDifference(program_, source_, *difference_);
    if (effort_.exhausted()) GiveUp(kNoNode, kTooLong);
    agreement.obstacle = obstacle_;
    for (size_t i = 0; i < program_.nodes.size(); ++i) {
      agreement.calls += program_.nodes[i].kind == Node::Kind::kCall && !claims_.on_node[i].empty();
    }
    return agreement;
  }

 private:
  // What a node of the program could be, going by its function and its shapes.
  enum class Likeness : uint8_t { kNone, kWhole, kPart };

  // Latest first, so that all claims on a node are known when it is examined.
  void Settle() {
    while (!pending_.empty() && effort_.Spend(kClaimSteps)) {
      current_ = pending_.top().second;
      pending_.pop();
      Examine(claims_.all[current_]);
    }
    current_ = kNoClaim;
  }

  void Examine(const Claim& claim) {
    const Node& node = program_.nodes[claim.node];
    const Node& whole = source_.nodes[claim.source_node];
    const WholeCall& whole_call = WholeCallOf(claim.source_node);
    Use use = {.kind = Use::Kind::kByte, .node = claim.node, .source_node = claim.source_node};
    for (; use.position < std::ssize(node.operands); ++use.position) {
      const Contents& actual = node.operands[use.position].contents;
      const Contents& initial = whole.operands[use.position].contents;
      if (initial.size() == 0) continue;
      const bool sums = !claim.tile.empty() && whole.op->views[use.position].mode == Mode::kInOut;
      const std::optional<int64_t> progress =
          sums ? whole_call.ProgressBefore(claim.tile, use.position) : 0;
      if (!progress)
        return GiveUp(claim.node,
                      "a kernel sums over several axes, and its tiles take them in another order");
      use.progress = *progress == 0 ? kAllPoints : *progress;
      const Origin sum = {Origin::Kind::kResult, static_cast<int16_t>(use.position),
                          claim.source_node};
      const Contents partial({sum, initial.size()});
      if (!CompareBytes(use, actual, *progress == 0 ? initial : partial,
                        whole_call.Part(claim.tile, use.position)))
        return;
    }
    use.kind = Use::Kind::kScalar;
    for (use.position = 0; use.position < std::ssize(node.scalars); ++use.position) {
      use.source_scalar = whole_call.Argument(claim.tile, use.position);
      if (!ScalarsAgree(use)) return Differ(use);
    }
  }

  // `actual` against the bytes `part` of `expected`. It reports the first that differs.
  bool CompareBytes(Use use, const Contents& actual, const Contents& expected,
                    const ByteSet& part) {
    for (ByteSet::Run run = part.From(0);
         run.begin != ByteSet::kNone && effort_.Spend(kStretchSteps);) {
      const Stretch ours = actual.From(use.offset);
      const Stretch theirs = expected.From(run.begin);
      use.byte = ours.first;
      use.source_byte = theirs.first;
      const int64_t agreeing =
          AgreeingBytes(use, std::min({ours.bytes, theirs.bytes, run.end - run.begin}));
      if (agreeing == 0) {
        Differ(use);
        return false;
      }
      use.offset += agreeing;
      run = part.From(run.begin + agreeing);
    }
    return true;
  }

  // How many of the next `most` bytes agree, if the claims that this makes hold. 0 if the first
  // does not.
  int64_t AgreeingBytes(const Use& use, int64_t most) {
    const Origin& ours = use.byte;
    const Origin& theirs = use.source_byte;
    switch (theirs.kind) {
      case Origin::Kind::kUndefined:
        return most;
      case Origin::Kind::kParameter:
        return ours == theirs ? most : 0;
      case Origin::Kind::kLiteral:
        return ours.kind == theirs.kind ? AgreeingLiteralBytes(ours, theirs, most) : 0;
      case Origin::Kind::kResult:
        break;
    }
    const bool is_result = ours.kind == theirs.kind && ours.operand == theirs.operand;
    const Likeness likeness = is_result ? LikenessOf(ours.index, theirs.index) : Likeness::kNone;
    if (likeness == Likeness::kWhole) {
      if (ours.offset != theirs.offset || use.progress != kAllPoints) return 0;
      AddClaim(ours.index, theirs.index, {}, use);
      return most;
    }
    if (likeness == Likeness::kPart) return AgreeingTileBytes(use, most);
    if (!WholeCallOf(theirs.index).InoutWindowsPartition()) {
      GiveUp(use.node, "the windows of an `inout` operand overlap or leave gaps");
      return most;
    }
    return 0;
  }

  int64_t AgreeingLiteralBytes(const Origin& ours, const Origin& theirs, int64_t most) {
    const Literal& a = program_.literals[ours.index];
    const Literal& b = source_.literals[theirs.index];
    if (a.element_bytes == 0 && b.element_bytes == 0) {
      if (a.blob.data() + ours.offset == b.blob.data() + theirs.offset) return most;
      effort_.Spend(most / 256);
      if (a.blob.substr(ours.offset, most) == b.blob.substr(theirs.offset, most)) return most;
    }
    // Two repeated elements that agree for the length of the widest agree for ever.
    const int64_t compared = a.element_bytes > 0 && b.element_bytes > 0
                                 ? std::min<int64_t>(most, sizeof(int64_t))
                                 : most;
    effort_.Spend(compared / 8);
    for (int64_t i = 0; i < compared; ++i) {
      if (a.At(ours.offset + i) != b.At(theirs.offset + i)) return i;
    }
    return most;
  }

  int64_t AgreeingTileBytes(const Use& use, int64_t most) {
    const Origin& ours = use.byte;
    const Origin& theirs = use.source_byte;
    const Node& call = program_.nodes[ours.index];
    const Operand& part = call.operands[ours.operand];
    const Operand& whole = source_.nodes[theirs.index].operands[theirs.operand];
    if (((theirs.offset ^ ours.offset) & (ElementBytes(part.element) - 1)) != 0) return 0;
    Numbers start = IndicesOf(theirs.offset, whole.element, whole.extents);
    const Numbers inside = IndicesOf(ours.offset, part.element, part.extents);
    for (size_t d = 0; d < start.size(); ++d) start[d] -= inside[d];

    const std::tuple<int, int64_t, Numbers> found_for = {ours.operand, use.progress, start};
    const auto is_known = [&](int32_t claim) {
      return claims_.all[claim].source_node == theirs.index &&
             claims_.all[claim].found_for == found_for;
    };
    if (std::ranges::none_of(claims_.on_node[ours.index], is_known)) {
      effort_.Spend(kClaimSteps);
      const std::optional<FoundTile> found =
          WholeCallOf(theirs.index).FindTile(call, ours.operand, start, use.progress);
      if (!found) return 0;
      Claim& claim = AddClaim(ours.index, theirs.index, found->tile, use);
      claim.found_for = found_for;
      claim.rests_on_a_guess |= found->is_a_guess;
    }
    return std::min(
        {most, BytesInStep(part, whole, ours.offset), BytesInStep(whole, part, theirs.offset)});
  }

  bool ScalarsAgree(const Use& use) {
    const Scalar& ours = program_.nodes[use.node].scalars[use.position];
    const Scalar& theirs = use.source_scalar;
    if (ours.known && theirs.known) return ours == theirs;
    if (!ours.known && !theirs.known && ClaimWhole(ours.number, theirs.number, use)) return true;
    const auto is_arithmetic = [](const Trace& trace, const Scalar& scalar) {
      return !scalar.known && trace.nodes[scalar.number].kind == Node::Kind::kArithmetic;
    };
    if (!is_arithmetic(program_, ours) && !is_arithmetic(source_, theirs)) return false;
    GiveUp(use.node, "a run-time value is computed in another way than in the source");
    return true;
  }

  // Whether they do the same, given the same arguments.
  bool AreAlike(int32_t node, int32_t source_node) {
    const Node& a = program_.nodes[node];
    const Node& b = source_.nodes[source_node];
    const auto type = [](const Operand& operand) {
      return std::pair(operand.element, operand.extents.size());
    };
    if (a.kind != b.kind || a.scalars.size() != b.scalars.size() ||
        !std::ranges::equal(a.operands, b.operands, {}, type, type))
      return false;
    if (a.kind == Node::Kind::kParameter) return a.scalars == b.scalars;
    if (a.kind == Node::Kind::kGather)
      return a.operands[0].contents.size() == b.operands[0].contents.size();
    if (a.kind != Node::Kind::kCall) return a.form == b.form;
    const auto [entry, is_new] = same_functions_.try_emplace({a.op, b.op});
    if (is_new) entry->second = SameFunction(a, b);
    return entry->second;
  }

  Likeness LikenessOf(int32_t node, int32_t source_node) {
    auto& [last_compared, likeness] = likenesses_[node];
    if (std::exchange(last_compared, source_node) == source_node) return likeness;
    if (!AreAlike(node, source_node)) return likeness = Likeness::kNone;
    const WholeCall& whole_call = WholeCallOf(source_node);
    if (whole_call.IsWhole(program_.nodes[node])) return likeness = Likeness::kWhole;
    return likeness = whole_call.CanBeCut() && whole_call.InoutWindowsPartition() ? Likeness::kPart
                                                                                  : Likeness::kNone;
  }

  bool ClaimWhole(int32_t node, int32_t source_node, const Use& use) {
    if (LikenessOf(node, source_node) != Likeness::kWhole) return false;
    AddClaim(node, source_node, {}, use);
    return true;
  }

  Claim& AddClaim(int32_t node, int32_t source_node, const Tile& tile, const Use& use) {
    effort_.Spend(claims_.on_node[node].size());
    for (const int32_t index : claims_.on_node[node]) {
      if (claims_.all[index].source_node == source_node && claims_.all[index].tile == tile)
        return claims_.all[index];
    }
    claims_.on_node[node].push_back(claims_.all.size());
    pending_.emplace(node, claims_.all.size());
    return claims_.all.emplace_back(
        Claim{node, source_node, tile, use, current_,
              current_ != kNoClaim && claims_.all[current_].rests_on_a_guess});
  }

  // The same statuses must be able to end both, in the same order.
  void PairAborts() {
    const auto next = [](const Trace& trace, int32_t after) -> int32_t {
      const auto found = std::ranges::find(trace.nodes.begin() + (after + 1), trace.nodes.end(),
                                           Node::Kind::kAbort, &Node::kind);
      return found == trace.nodes.end() ? kNoNode : found - trace.nodes.begin();
    };
    Use use;
    while (true) {
      use = {.node = next(program_, use.node), .source_node = next(source_, use.source_node)};
      if (use.node == kNoNode && use.source_node == kNoNode) return;
      if (use.node == kNoNode || use.source_node == kNoNode) return Differ(use);
      ClaimWhole(use.node, use.source_node, use);
    }
  }

  // A call whose results reach no output may still matter, as one that logs its operand does. Each
  // is tried against the source's unused calls, earliest first. Unused tiles cannot be located in
  // the source, and are ignored.
  void PairUnusedCalls() {
    struct Group {
      std::list<int32_t> unused;
      bool can_be_cut = false;
      bool has_loose_tiles = false;
    };
    std::vector<bool> is_used(source_.nodes.size());
    for (const Claim& claim : claims_.all) is_used[claim.source_node] = true;
    std::map<std::string, Group> groups;
    for (int32_t i = 0; i < std::ssize(source_.nodes); ++i) {
      if (source_.nodes[i].kind != Node::Kind::kCall) continue;
      Group& group = groups[CodeOf(source_.nodes[i])];
      group.can_be_cut |= source_.nodes[i].op->attributes.Has(attr::kAxes);
      if (!is_used[i]) group.unused.push_back(i);
    }
    for (int32_t i = 0; i < std::ssize(program_.nodes) && !effort_.exhausted(); ++i) {
      const Node& call = program_.nodes[i];
      if (call.kind != Node::Kind::kCall || !claims_.on_node[i].empty()) continue;
      Group& group = groups[CodeOf(call)];
      const auto is_whole = [&](int32_t other) {
        return effort_.Spend(kStretchSteps) && LikenessOf(i, other) == Likeness::kWhole;
      };
      if (group.can_be_cut && std::ranges::none_of(group.unused, is_whole)) {
        group.has_loose_tiles = true;
        if (WritesNothing(call))
          GiveUp(i, "the tiles of a call that writes nothing cannot be placed");
        continue;
      }
      if (group.unused.empty() && !WritesNothing(call)) continue;
      PairWithOneOf(i, group.unused);
      if (difference_) return;
    }
    for (const auto& [code, group] : groups) {
      for (const int32_t call : group.unused) {
        if (!group.has_loose_tiles && !effort_.exhausted() && WritesNothing(source_.nodes[call]))
          return Differ({.source_node = call});
      }
    }
  }

  // Removes the partner from `candidates`. Without one, the difference is that from the first.
  void PairWithOneOf(int32_t node, std::list<int32_t>& candidates) {
    std::optional<Use> first_difference;
    for (auto candidate = candidates.begin();
         candidate != candidates.end() && effort_.Spend(kClaimSteps); ++candidate) {
      const size_t settled = claims_.all.size();
      const std::optional<Diagnostic> obstacle = obstacle_;
      if (!ClaimWhole(node, *candidate, {.node = node, .source_node = *candidate})) continue;
      Settle();
      if (!difference_) {
        candidates.erase(candidate);
        return;
      }
      if (!first_difference) first_difference = difference_;
      difference_.reset();
      obstacle_ = obstacle;
      for (; claims_.all.size() > settled; claims_.all.pop_back())
        claims_.on_node[claims_.all.back().node].pop_back();
    }
    if (!effort_.exhausted()) difference_ = first_difference.value_or(Use{.node = node});
  }

  void Differ(const Use& found) {
    if (current_ != kNoClaim && claims_.all[current_].rests_on_a_guess) {
      return GiveUp(found.node,
                    "a tile's shapes do not show which it is, and its kernel takes no tile_start "
                    "and tile_count");
    }
    const Use blamed = Blame(program_, source_, claims_, current_, found, effort_);
    if (!difference_ || IsEarlierInSameOp(source_, blamed, *difference_)) difference_ = blamed;
  }

  void GiveUp(int32_t node, const char* reason) {
    if (obstacle_) return;
    const Module& module = *program_.module;
    obstacle_ = {.at = {module.source, node == kNoNode ? module.function.location
                                                       : program_.nodes[node].op->location},
                 .text = reason};
  }

  const WholeCall& WholeCallOf(int32_t source_node) {
    return whole_calls_.try_emplace(source_node, source_.nodes[source_node]).first->second;
  }

  const Trace& program_;
  const Trace& source_;
  Effort& effort_;

  Claims claims_;
  std::priority_queue<std::pair<int32_t, int32_t>> pending_;  // Nodes, and claims on them.
  int32_t current_ = kNoClaim;
  std::optional<Use> difference_;
  std::optional<Diagnostic> obstacle_;

  // Caches.
  std::vector<std::pair<int32_t, Likeness>> likenesses_;  // By node, to the source's last asked of.
  absl::node_hash_map<int32_t, WholeCall> whole_calls_;
  absl::flat_hash_map<std::pair<const Op*, const Op*>, bool> same_functions_;
};

}  // namespace

absl::StatusOr<Agreement> Match(const Trace& program, const Trace& source, Effort& effort) {
  return Matcher(program, source, effort).Run();
}

}  // namespace sluice::check
