// model_mutants PROGRAM.sir SEED COUNT FOLDER
//
// Writes FOLDER/K.KIND.sir for each K below COUNT: a planned program with one fault of the kinds
// that change values. They keep within bounds where they can, as those are the ones that no hazard
// shows.

#include <algorithm>
#include <array>
#include <cstdint>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/ir/ops.h"
#include "core/ir/parser.h"
#include "core/ir/printer.h"
#include "core/ir/status_macros.h"
#include "core/ir/verifier.h"
#include "core/ir/views.h"
#include "core/support/system.h"
#include "tools/random_programs/dice.h"
#include "tools/random_programs/mutate.h"
#include "tools/random_programs/spots.h"

namespace sluice::random_programs {
namespace {

constexpr int kAttempts = 200;

// Each returns whether the op at `spot` suited it.
using Mutator = bool (*)(Module& module, Spot spot, Dice& dice);

bool ShiftSubscript(Module& module, Spot spot, Dice& dice) {
  Op& op = spot.op();
  if (op.views.empty() || op.kind == OpKind::kFree) return false;
  View& view = op.views[dice.Between(0, op.views.size() - 1)];
  if (view.subscripts.empty()) return false;
  const size_t d = dice.Between(0, view.subscripts.size() - 1);
  Subscript& subscript = view.subscripts[d];
  const Expr last = IndexedArray(module.function, view).shape[d] - subscript.extent.value_or(1);
  const Expr start =
      dice.Percent(50) ? Min(subscript.start + 1, last) : Max(subscript.start - 1, 0);
  if (last.Is(0) || start == subscript.start) return false;
  subscript.start = start;
  return true;
}

// The start of a tile for all that uses it, for its kernel alone, or in one iteration.
bool ShiftTileStart(Module& /*module*/, Spot spot, Dice& dice) {
  Op& op = spot.op();
  if (op.scalars.empty() ||
      (op.kind != OpKind::kCall && op.kind != OpKind::kLet && op.kind != OpKind::kFor))
    return false;
  Expr& start = op.scalars[op.kind == OpKind::kCall ? dice.Between(0, op.scalars.size() - 1) : 0];
  start = start.IsConstant() || dice.Percent(30) ? start + 1 : Max(start - 1, 0);
  return true;
}

bool SwapOperands(Module& /*module*/, Spot spot, Dice& dice) {
  Op& op = spot.op();
  if (op.kind != OpKind::kCall || op.views.empty()) return false;
  View& a = op.views[dice.Between(0, op.views.size() - 1)];
  View& b = op.views[dice.Between(0, op.views.size() - 1)];
  if (a == b) return false;
  std::swap(a, b);
  std::swap(a.mode, b.mode);
  return true;
}

bool SwapConstants(Module& module, Spot spot, Dice& dice) {
  Op& op = spot.op();
  if (op.kind != OpKind::kConstant) return false;
  const auto blob = [&](const Op& constant) -> Blob& {
    return module.blobs[*constant.attributes.Int(attr::kBlob)];
  };
  std::vector<Spot> others = SpotsOf(module.function);
  std::erase_if(others, [&](const Spot& other) {
    return other.op().kind != OpKind::kConstant ||
           blob(other.op()).bytes.size() != blob(op).bytes.size() ||
           blob(other.op()).bytes == blob(op).bytes;
  });
  if (others.empty()) return false;
  std::swap(blob(op), blob(dice.OneOf(others).op()));
  return true;
}

bool Drop(Spot spot, bool suits) {
  if (suits) spot.region->ops.erase(spot.region->ops.begin() + spot.index);
  return suits;
}
bool DropCall(Module&, Spot spot, Dice&) { return Drop(spot, spot.op().kind == OpKind::kCall); }
bool DropCopy(Module&, Spot spot, Dice&) { return Drop(spot, IsCopy(spot.op())); }

// A mutation that the random programs have too. It chooses its own place.
template <Mutation kMutation>
bool MakeCollide(Module& module, Spot spot, Dice& dice) {
  if (spot.parallel == nullptr) return false;
  std::optional<Module> mutant = Mutate(module, kMutation, dice);
  if (!mutant) return false;
  module = *std::move(mutant);
  return true;
}

constexpr std::array<std::pair<const char*, Mutator>, 10> kMutators = {
    {{"subscript", ShiftSubscript},
     {"subscript", ShiftSubscript},
     {"tile-start", ShiftTileStart},
     {"tile-start", ShiftTileStart},
     {"operands", SwapOperands},
     {"constants", SwapConstants},
     {"no-call", DropCall},
     {"no-copy", DropCopy},
     {"no-index", MakeCollide<Mutation::kDropIndex>},
     {"shared", MakeCollide<Mutation::kShareBuffer>}}};

absl::Status WriteMutants(const std::string& path, uint64_t seed, int64_t count,
                          const std::string& folder) {
  SLUICE_ASSIGN_OR_RETURN(const std::string text, os::ReadFile(path));
  SLUICE_ASSIGN_OR_RETURN(const Module original, ParseModule(text, path));
  Dice dice(seed);
  for (int64_t turn = 0, written = 0; written < count; ++turn) {
    const auto& [name, mutate] = kMutators[turn % kMutators.size()];
    Module mutant = original;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      if (!mutate(mutant, dice.OneOf(SpotsOf(mutant.function)), dice)) continue;
      if (Verify(mutant).ok()) {
        SLUICE_RETURN_IF_ERROR(
            os::WriteFile(absl::StrCat(folder, "/", written++, ".", name, ".sir"), Print(mutant)));
        break;
      }
      mutant = original;
    }
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace sluice::random_programs

int main(int argc, char** argv) {
  uint64_t seed = 0;
  int64_t count = 0;
  if (argc != 5 || !absl::SimpleAtoi(argv[2], &seed) || !absl::SimpleAtoi(argv[3], &count)) {
    std::cerr << "usage: model_mutants PROGRAM.sir SEED COUNT FOLDER\n";
    return 2;
  }
  const absl::Status status = sluice::random_programs::WriteMutants(argv[1], seed, count, argv[4]);
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
