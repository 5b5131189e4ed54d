#include "backends/sim/symbols.h"

#include <elf.h>

#include "backends/sim/elf_table.h"

namespace sluice::sim {
namespace {

template <typename Header, typename Section, typename Entry>
std::vector<Symbol> Read(const std::string& image) {
  std::vector<Symbol> symbols;
  for (const Header& header : ElfTable<Header>(image, 0, 1)) {
    const auto sections = ElfTable<Section>(image, header.e_shoff, header.e_shnum);
    for (const Section& table : sections) {
      if (table.sh_type != SHT_SYMTAB || table.sh_link >= sections.size()) continue;
      for (const Entry& entry :
           ElfTable<Entry>(image, table.sh_offset, table.sh_size / sizeof(Entry))) {
        const uint64_t name = uint64_t{sections[table.sh_link].sh_offset} + entry.st_name;
        if (name >= image.size()) continue;
        symbols.push_back({image.c_str() + name, entry.st_value, entry.st_size,
                           ELF32_ST_TYPE(entry.st_info) == STT_FUNC});
      }
    }
  }
  return symbols;
}

}  // namespace

std::vector<Symbol> ReadSymbols(const std::string& image) {
  if (image.size() > EI_CLASS && image[EI_CLASS] == ELFCLASS64)
    return Read<Elf64_Ehdr, Elf64_Shdr, Elf64_Sym>(image);
  return Read<Elf32_Ehdr, Elf32_Shdr, Elf32_Sym>(image);
}

std::string FunctionAt(const std::vector<Symbol>& symbols, uint64_t pc) {
  const Symbol* nearest = nullptr;
  for (const Symbol& symbol : symbols) {
    if (!symbol.is_function || symbol.address > pc) continue;
    if (symbol.bytes > 0 && pc - symbol.address >= symbol.bytes) continue;
    if (nearest == nullptr || symbol.address >= nearest->address) nearest = &symbol;
  }
  return nearest == nullptr ? "" : nearest->name;
}

}  // namespace sluice::sim
