// The symbols of a linked program.

#ifndef BACKENDS_SIM_SYMBOLS_H_
#define BACKENDS_SIM_SYMBOLS_H_

#include <cstdint>
#include <string>
#include <vector>

namespace sluice::sim {

struct Symbol {
  std::string name;
  uint64_t address = 0;
  uint64_t bytes = 0;
  bool is_function = false;
};

// Of a little-endian ELF file, of 32 or 64 bits.
std::vector<Symbol> ReadSymbols(const std::string& image);

// The symbol of the function that holds `pc`, or "".
std::string FunctionAt(const std::vector<Symbol>& symbols, uint64_t pc);

}  // namespace sluice::sim

#endif  // BACKENDS_SIM_SYMBOLS_H_
