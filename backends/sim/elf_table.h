#ifndef BACKENDS_SIM_ELF_TABLE_H_
#define BACKENDS_SIM_ELF_TABLE_H_

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace sluice::sim {

// As many of the `count` records at `offset` as the file holds.
template <typename T>
std::vector<T> ElfTable(const std::string& image, uint64_t offset, uint64_t count) {
  std::vector<T> table;
  for (; table.size() < count && offset + sizeof(T) <= image.size(); offset += sizeof(T)) {
    std::memcpy(&table.emplace_back(), image.data() + offset, sizeof(T));
  }
  return table;
}

}  // namespace sluice::sim

#endif  // BACKENDS_SIM_ELF_TABLE_H_
