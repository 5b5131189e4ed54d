// MiniMalloc's CSV form of a packing problem. docs/memory.md describes it.

#ifndef PASSES_MEMORY_PACK_CSV_H_
#define PASSES_MEMORY_PACK_CSV_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/ir/diagnostic_list.h"
#include "core/pass/packing.h"

namespace sluice::pack {

inline constexpr int64_t kMaxCsvBytes = int64_t{1} << 27;
inline constexpr int64_t kMaxCsvRows = 1'000'000;

struct CsvProblem {
  Problem problem;
  std::vector<Diagnostic> warnings;
};

// `source` is the file's name, for located errors.
absl::StatusOr<CsvProblem> ReadCsv(std::string_view text, std::string_view source);

std::string WriteCsv(const Problem& problem, const std::vector<int64_t>& offsets);

}  // namespace sluice::pack

#endif  // PASSES_MEMORY_PACK_CSV_H_
