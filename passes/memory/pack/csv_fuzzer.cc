// Whatever reads as a problem is packed validly by every algorithm, and reads back as written.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "passes/memory/pack/algorithms.h"
#include "passes/memory/pack/csv.h"
#include "passes/memory/pack/problem.h"
#include "passes/memory/pack/solve.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace pack = sluice::pack;
  const auto read = pack::ReadCsv({reinterpret_cast<const char*>(data), size}, "fuzz.csv");
  if (!read.ok()) return 0;
  const pack::Problem& problem = read->problem;
  if (!pack::CheckProblem(problem).ok() || !pack::CheckPins(problem).ok()) return 0;
  for (const pack::NamedAlgorithm& algorithm : pack::kAlgorithms) {
    const auto packing = pack::Solve(problem, algorithm.name, algorithm.run, {.steps = 50'000});
    if (!packing.ok() || packing->lower_bound > packing->height) std::abort();
    const std::string text = pack::WriteCsv(problem, packing->offsets);
    const auto again = pack::ReadCsv(text, "again.csv");
    if (!again.ok() || pack::WriteCsv(again->problem, packing->offsets) != text) std::abort();
  }
  return 0;
}
