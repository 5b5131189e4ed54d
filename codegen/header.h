// Writes NAME.h.

#ifndef CODEGEN_HEADER_H_
#define CODEGEN_HEADER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codegen/interface.h"
#include "core/ir/ir.h"
#include "core/target/target.h"

namespace sluice::codegen {

// What is known only once the code is compiled.
struct CodeFacts {
  int64_t stack_bytes = 0;
  int64_t task_stack_bytes = 0;
  std::vector<std::string> unmeasured;
  std::vector<std::string> undefined;
};

// Without `facts`, it is the header that the user's kernels may include while they are compiled.
std::string HeaderText(const Module& module, const Target& target, const Interface& interface,
                       const std::optional<CodeFacts>& facts);

// "void inc(const int8_t*, int8_t*)"
std::string Prototype(const Extern& declaration);

// NAME_POOL_constants.bin
std::string ConstantsFileName(const Interface& interface, const PoolBlock& block);

}  // namespace sluice::codegen

#endif  // CODEGEN_HEADER_H_
