#include "backends/hexagon/sim/executable.h"

#include <elf.h>

#include <cstring>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "backends/hexagon/sim/encoding.h"
#include "backends/sim/elf_table.h"
#include "backends/sim/layers.h"
#include "backends/sim/printed.h"

namespace sluice::hexagon::sim {
namespace {

using sluice::sim::ElfTable;
using sluice::sim::Symbol;

void AddSegments(const std::string& image, const Elf32_Ehdr& header, Job& job) {
  for (const Elf32_Phdr& segment : ElfTable<Elf32_Phdr>(image, header.e_phoff, header.e_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    const bool writable = (segment.p_flags & PF_W) != 0;
    job.regions.push_back({.name = writable ? "the library's data" : "the library's constants",
                           .begin = segment.p_vaddr,
                           .size = segment.p_memsz,
                           .core_writes = writable,
                           .dma_writes = writable,
                           .warm = writable});
  }
}

void AddPackets(std::string& image, const Elf32_Shdr& section, Job& job) {
  std::vector<uint32_t> words = ElfTable<uint32_t>(image, section.sh_offset, section.sh_size / 4);
  for (size_t first = 0, last = 0; last < words.size(); ++last) {
    if (!EndsPacket(words[last])) continue;
    const std::span<uint32_t> code(&words[first], last + 1 - first);
    Packet& packet = job.packets.emplace_back();
    packet.address = section.sh_addr + 4 * first;
    for (uint32_t& word : code) word = StandIn(word, packet);
    first = last + 1;
  }
  std::memcpy(image.data() + section.sh_offset, words.data(), 4 * words.size());
}

void AddMarks(const std::vector<Symbol>& symbols, Job& job) {
  const char* entry = job.threads.count > 1 ? "sluice_entry_parallel" : "sluice_entry";
  for (const Symbol& symbol : symbols) {
    const auto address = static_cast<uint32_t>(symbol.address);
    if (symbol.name == entry) job.entry = address;
    if (symbol.name == "sluice_harness_end") job.harness_end = address;
  }
  job.marks = sluice::sim::FindLayerMarks(symbols);
  job.guest_printf = sluice::sim::FindPrintf(symbols);
}

}  // namespace

absl::StatusOr<std::vector<Symbol>> PrepareExecutable(std::string& image, Job& job) {
  for (const Elf32_Ehdr& header : ElfTable<Elf32_Ehdr>(image, 0, 1)) {
    AddSegments(image, header, job);
    for (const Elf32_Shdr& section : ElfTable<Elf32_Shdr>(image, header.e_shoff, header.e_shnum)) {
      if (section.sh_flags & SHF_EXECINSTR) AddPackets(image, section, job);
    }
  }
  std::vector<Symbol> symbols = sluice::sim::ReadSymbols(image);
  AddMarks(symbols, job);
  if (job.harness_end == 0 || job.entry < job.harness_end) {
    return absl::InternalError("the linker did not put the harness before the library");
  }
  return symbols;
}

}  // namespace sluice::hexagon::sim
