// random_programs test|mutate FIRST_SEED COUNT   tries that many programs, and their mutants
// random_programs print FIRST_SEED COUNT         prints them for the Hexagon targets

#include <cstdint>
#include <iostream>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "tools/random_programs/generator.h"
#include "tools/random_programs/trial.h"

namespace sluice::random_programs {
namespace {

constexpr int kMaxFailures = 10;
constexpr uint64_t kProgressEvery = 5000;

int Test(uint64_t first, uint64_t count, bool mutate) {
  Tally tally;
  int failures = 0;
  for (uint64_t seed = first; seed < first + count && failures < kMaxFailures; ++seed) {
    if (seed > first && (seed - first) % kProgressEvery == 0) std::cerr << tally.ToString();
    const absl::Status status = TrySeed(seed, mutate, tally);
    if (status.ok()) continue;
    std::cout << status.message() << "\n\n" << std::flush;
    ++failures;
  }
  std::cout << tally.ToString() << failures << " failed\n";
  return failures == 0 ? 0 : 1;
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
  std::cerr << "usage: random_programs test|mutate|print FIRST_SEED COUNT\n";
  return 2;
}
