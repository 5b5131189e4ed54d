// Runs inside qemu-system-arm, and tells the meter what the program does.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <fstream>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "backends/cortex_m/qemu/decode.h"
#include "backends/cortex_m/qemu/meter.h"
#include "backends/cortex_m/qemu/timing.h"
#include "backends/sim/message.h"
#include "backends/sim/qemu_api.h"
#include "backends/sim/timeline.h"

namespace sluice::cortex_m {
namespace {

// An instruction whose accesses are watched.
struct Site {
  uint32_t pc;
  uint32_t lane_bytes;
};

struct Session {
  explicit Session(TimingJob job_in) : job(std::move(job_in)), meter(job) {
    for (const sim::LayerMark& mark : job.marks) layers[mark.address] = mark.layer;
  }

  TimingJob job;
  Meter meter;
  std::map<uint32_t, int32_t> layers;  // By the address at which each starts.
  bool running = false;
  std::optional<MisalignedVector> misaligned;
  std::optional<uint32_t> writer;
  // Translated code points at these.
  std::deque<Block> blocks;
  std::deque<Site> sites;
};

Session* session = nullptr;

void Stop() {
  session->running = false;
  Timing timing = session->meter.Finish();
  timing.misaligned = session->misaligned;
  timing.writer = session->writer;
  std::ofstream(kTimingFile, std::ios::binary) << sim::Encode(std::move(timing));
}

void OnBlock(unsigned, void* data) {
  const Block& block = *static_cast<Block*>(data);
  if (block.begin == session->job.start) session->running = true;
  if (!session->running) return;
  block.begin == session->job.stop ? Stop() : session->meter.Run(block);
}

void OnAccess(unsigned, uint32_t access, uint64_t address, void* data) {
  if (!session->running) return;
  // QEMU may also report here the single bytes of a later instruction, which nothing watches.
  const uint32_t bytes = 1U << qemu_plugin_mem_size_shift(access);
  session->meter.Access(address, bytes);
  const Site& site = *static_cast<Site*>(data);
  if ((address & (std::min(bytes, site.lane_bytes) - 1)) != 0 && !session->misaligned) {
    session->misaligned = {site.pc, static_cast<uint32_t>(address), site.lane_bytes};
  }
}

void OnWatchedAccess(unsigned, uint32_t access, uint64_t address, void* data) {
  if (!session->running || session->writer || !qemu_plugin_mem_is_store(access)) return;
  if (*session->job.watched - address < 1U << qemu_plugin_mem_size_shift(access))
    session->writer = static_cast<Site*>(data)->pc;
}

// Near the end of a page, QEMU's size for an instruction includes bytes of the next. So it is not
// asked.
uint32_t ReadCode(const QemuInstruction* instruction) {
  const auto* halves = static_cast<const uint16_t*>(qemu_plugin_insn_data(instruction));
  return StartsWide(halves[0]) ? uint32_t{halves[0]} << 16 | halves[1] : halves[0];
}

// QEMU's block is cut where a layer starts and where the clock stops.
void OnTranslate(uint64_t, QemuBlock* translated) {
  for (size_t i = 0; i < qemu_plugin_tb_n_insns(translated); ++i) {
    QemuInstruction* code = qemu_plugin_tb_get_insn(translated, i);
    const uint32_t pc = qemu_plugin_insn_vaddr(code);
    if (session->job.guest_printf.Holds(pc)) return;
    const auto mark = session->layers.find(pc);
    if (i == 0 || mark != session->layers.end() || pc == session->job.stop) {
      Block& block = session->blocks.emplace_back(Block{.begin = pc, .end = pc});
      if (mark != session->layers.end()) block.layer = mark->second;
      qemu_plugin_register_vcpu_insn_exec_cb(code, OnBlock, kQemuNoRegisters, &block);
    }
    const uint32_t bits = ReadCode(code);
    const Instruction instruction = DecodeThumb(bits);
    session->meter.Append(instruction, bits > UINT16_MAX ? 4 : 2, session->blocks.back());
    if (instruction.may_be_unaligned || session->job.watched) {
      Site& site = session->sites.emplace_back(Site{pc, instruction.lane_bytes});
      qemu_plugin_register_vcpu_mem_cb(code, session->job.watched ? OnWatchedAccess : OnAccess,
                                       kQemuNoRegisters, kQemuLoadsAndStores, &site);
    }
  }
}

bool Install(uint64_t id) {
  std::ifstream file(kTimingJobFile, std::ios::binary);
  std::optional<TimingJob> job =
      sim::Decode<TimingJob>(std::string(std::istreambuf_iterator<char>(file), {}));
  if (!job) return false;
  session = new Session(*std::move(job));
  qemu_plugin_register_vcpu_tb_trans_cb(id, OnTranslate);
  return true;
}

}  // namespace
}  // namespace sluice::cortex_m

extern "C" {

// QEMU refuses the plugin if it no longer speaks this version.
int qemu_plugin_version = kQemuPluginVersion;

int qemu_plugin_install(uint64_t id, const void*, int, char**) {
  return sluice::cortex_m::Install(id) ? 0 : 1;
}

}  // extern "C"
