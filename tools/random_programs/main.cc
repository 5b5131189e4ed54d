// random_programs test|mutate FIRST_SEED COUNT   tries that many programs, and their mutants
// random_programs grids FIRST_SEED COUNT         the same for a GPU, with the checker alone
// random_programs gpu FIRST_SEED COUNT           and on the emulated GPU, through $SLUICE
// random_programs print FIRST_SEED COUNT         prints them for the Hexagon targets

#include <cstdint>
#include <iostream>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "tools/random_programs/generator.h"
#include "tools/random_programs/grid_trial.h"
#include "tools/random_programs/trial.h"

namespace sluice::random_programs {
namespace {

constexpr int kMaxFailures = 10;
constexpr uint64_t kProgressEvery = 5000;

template <typename Counts>
int TryAll(uint64_t first, uint64_t count,
           absl::FunctionRef<absl::Status(uint64_t, Counts&)> try_seed) {
  Counts tally;
  int failures = 0;
  for (uint64_t seed = first; seed < first + count && failures < kMaxFailures; ++seed) {
    if (seed > first && (seed - first) % kProgressEvery == 0) std::cerr << tally.ToString();
    const absl::Status status = try_seed(seed, tally);
    if (status.ok()) continue;
    std::cout << status.message() << "\n\n" << std::flush;
    ++failures;
  }
  std::cout << tally.ToString() << failures << " failed\n";
  return failures == 0 ? 0 : 1;
}

int Test(uint64_t first, uint64_t count, bool mutate) {
  return TryAll<Tally>(first, count,
                       [&](uint64_t seed, Tally& tally) { return TrySeed(seed, mutate, tally); });
}

int TestGrids(uint64_t first, uint64_t count, bool emulate) {
  const std::optional<Emulator> emulator = emulate ? Emulator::FromEnvironment() : std::nullopt;
  if (emulate && !emulator) {
    std::cerr << "SLUICE and GRID_KERNELS are not set; start this through `./dev bazel run`\n";
    return 2;
  }
  return TryAll<GridTally>(first, count, [&](uint64_t seed, GridTally& tally) {
    return TryGridSeed(seed, emulator, tally);
  });
}

int PrintPrograms(uint64_t first, uint64_t count) {
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const Program program =
        Generate(seed, {.row_bytes = 256, .middle_pool = "ddr", .may_abort = false});
    std::cout << "// seed " << seed << ", threads " << program.threads << ", scalars "
              << absl::StrJoin(program.runs.back(), " ") << "\n"
              << program.text;
  }
  return 0;
}

}  // namespace
}  // namespace sluice::random_programs

int main(int argc, char** argv) {
  uint64_t first = 0;
  uint64_t count = 0;
  const bool valid =
      argc == 4 && absl::SimpleAtoi(argv[2], &first) && absl::SimpleAtoi(argv[3], &count);
  const std::string command = valid ? argv[1] : "";
  if (command == "print") return sluice::random_programs::PrintPrograms(first, count);
  if (command == "test" || command == "mutate") {
    return sluice::random_programs::Test(first, count, command == "mutate");
  }
  if (command == "grids" || command == "gpu") {
    return sluice::random_programs::TestGrids(first, count, command == "gpu");
  }
  std::cerr << "usage: random_programs test|mutate|grids|gpu|print FIRST_SEED COUNT\n";
  return 2;
}
