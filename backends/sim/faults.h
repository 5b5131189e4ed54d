// What every runner says of the same fault.

#ifndef BACKENDS_SIM_FAULTS_H_
#define BACKENDS_SIM_FAULTS_H_

#include <cstdint>
#include <string>

#include "backends/sim/program.h"

namespace sluice::sim {

// The program stopped at a trap instruction.
std::string DescribeTrap(const Program& program, uint64_t pc);

// `fault`, and then where the instruction at `pc` is, if that is known.
std::string Locate(const std::string& fault, const Program& program, uint64_t pc);

// It touched an address that nothing is mapped at. The sentence starts with `subject`.
std::string DescribeWildAccess(uint64_t address, const char* subject = "the program");

// It "touched" or "wrote" a byte beside a block of `bytes` bytes, or in one that is read-only.
std::string DescribeStrayAccess(const char* verb, const std::string& block, int64_t bytes,
                                int64_t offset);

}  // namespace sluice::sim

#endif  // BACKENDS_SIM_FAULTS_H_
