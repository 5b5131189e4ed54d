#include "backends/sim/faults.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/target/trap_symbol.h"

namespace sluice::sim {

std::string DescribeTrap(const std::vector<Symbol>& symbols, uint64_t pc) {
  if (FunctionAt(symbols, pc).starts_with(kMisalignedSymbolPrefix)) {
    return absl::StrCat("a kernel made a misaligned access", InFunction(symbols, pc),
                        ", on which the device would fault");
  }
  return absl::StrCat("a kernel trapped", InFunction(symbols, pc),
                      ", as __builtin_trap() and a failed assertion do");
}

std::string DescribeWildAccess(uint64_t address, const char* subject) {
  return absl::StrFormat("%s touched the address 0x%x, where it has no memory", subject, address);
}

std::string DescribeStrayAccess(const char* verb, const std::string& block, int64_t bytes,
                                int64_t offset) {
  const bool is_inside = offset >= 0 && offset < bytes;
  return absl::StrCat("the program ", verb, " byte ", offset, " of ", block, ", which ",
                      is_inside ? "is read-only" : absl::StrCat("has ", bytes, " bytes"));
}

}  // namespace sluice::sim
