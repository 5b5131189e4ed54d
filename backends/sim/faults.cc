#include "backends/sim/faults.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/target/trap_symbol.h"

namespace sluice::sim {

std::string DescribeTrap(const Program& program, uint64_t pc) {
  if (FunctionAt(program.symbols, pc).starts_with(kMisalignedSymbolPrefix)) {
    return absl::StrCat("a kernel made a misaligned access", Where(program, pc),
                        ", on which the device would fault");
  }
  return absl::StrCat("a kernel trapped", Where(program, pc),
                      ", as __builtin_trap() and a failed assertion do");
}

std::string Locate(const std::string& fault, const Program& program, uint64_t pc) {
  const std::string where = Where(program, pc);
  return where.empty() ? fault : absl::StrCat(fault, ",", where);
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
