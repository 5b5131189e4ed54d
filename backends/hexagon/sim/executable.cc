#include "backends/hexagon/sim/executable.h"

#include <elf.h>

#include <cstring>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "backends/hexagon/sim/encoding.h"

namespace sluice::hexagon::sim {
namespace {

// As many of the `count` records at `offset` as the file holds.
template <typename T>
std::vector<T> Table(const std::string& image, uint64_t offset, uint64_t count) {
  std::vector<T> table;
  for (; table.size() < count && offset + sizeof(T) <= image.size(); offset += sizeof(T)) {
    std::memcpy(&table.emplace_back(), image.data() + offset, sizeof(T));
  }
  return table;
}

void AddSegments(const std::string& image, const Elf32_Ehdr& header, Job& job) {
  for (const Elf32_Phdr& segment : Table<Elf32_Phdr>(image, header.e_phoff, header.e_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    const bool writable = (segment.p_flags & PF_W) != 0;
    job.regions.push_back({.name = writable ? "the library's data" : "the library's constants",
                           .begin = segment.p_vaddr,
                           .size = segment.p_memsz,
                           .core_writes = writable,
                           .dma_writes = writable});
  }
}

void ReplaceDma(std::string& image, const Elf32_Shdr& section, Job& job) {
  uint32_t offset = 0;
  for (const uint32_t word : Table<uint32_t>(image, section.sh_offset, section.sh_size / 4)) {
    if (const std::optional<DmaReplacement> replacement = ReplaceDmaInstruction(word)) {
      std::memcpy(image.data() + section.sh_offset + offset, &replacement->word, sizeof(word));
      job.sites.push_back({section.sh_addr + offset, replacement->op});
    }
    offset += sizeof(word);
  }
}

// The code generator puts the label "sluice.layer.N.ID" before each call of layer N.
std::optional<int32_t> MarkedLayer(absl::string_view symbol) {
  int32_t layer = 0;
  if (!absl::ConsumePrefix(&symbol, "sluice.layer.") ||
      !absl::SimpleAtoi(symbol.substr(0, symbol.find('.')), &layer) || layer < 0) {
    return std::nullopt;
  }
  return layer;
}

void ReadSymbols(const std::string& image, const Elf32_Shdr& table, const Elf32_Shdr& names,
                 Job& job, Functions& functions) {
  for (const Elf32_Sym& symbol :
       Table<Elf32_Sym>(image, table.sh_offset, table.sh_size / sizeof(Elf32_Sym))) {
    const uint64_t name_offset = uint64_t{names.sh_offset} + symbol.st_name;
    if (name_offset >= image.size()) continue;
    const absl::string_view name = image.c_str() + name_offset;
    if (ELF32_ST_TYPE(symbol.st_info) == STT_FUNC) functions[symbol.st_value] = std::string(name);
    if (name == "sluice_entry") job.entry = symbol.st_value;
    if (name == "sluice_harness_end") job.harness_end = symbol.st_value;
    if (const std::optional<int32_t> layer = MarkedLayer(name)) {
      job.marks.push_back({symbol.st_value, *layer});
    }
  }
}

}  // namespace

absl::StatusOr<Functions> PrepareExecutable(std::string& image, Job& job) {
  Functions functions;
  for (const Elf32_Ehdr& header : Table<Elf32_Ehdr>(image, 0, 1)) {
    AddSegments(image, header, job);
    const std::vector<Elf32_Shdr> sections =
        Table<Elf32_Shdr>(image, header.e_shoff, header.e_shnum);
    for (const Elf32_Shdr& section : sections) {
      if (section.sh_flags & SHF_EXECINSTR) ReplaceDma(image, section, job);
      if (section.sh_type == SHT_SYMTAB && section.sh_link < sections.size()) {
        ReadSymbols(image, section, sections[section.sh_link], job, functions);
      }
    }
  }
  if (job.harness_end == 0 || job.entry < job.harness_end) {
    return absl::InternalError("the linker did not put the harness before the library");
  }
  return functions;
}

}  // namespace sluice::hexagon::sim
