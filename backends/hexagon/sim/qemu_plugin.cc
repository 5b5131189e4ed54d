// Runs inside qemu-hexagon, and tells the machine model what the program does.

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <fstream>
#include <iterator>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "backends/hexagon/sim/access_joiner.h"
#include "backends/hexagon/sim/encoding.h"
#include "backends/hexagon/sim/harness.h"
#include "backends/hexagon/sim/job.h"
#include "backends/hexagon/sim/machine.h"
#include "backends/hexagon/sim/qemu_api.h"

namespace sluice::hexagon::sim {
namespace {

// Packets that always run together, and are charged when the first starts. A
// DMA instruction is a stretch of its own, so that it sees the exact time.
struct Stretch {
  uint32_t address;
  uint32_t packets = 0;
  std::optional<int32_t> layer;
  std::optional<DmaOp> dma;
};

struct Session {
  Session(Job job_in, uintptr_t host_base)
      : job(std::move(job_in)), machine(job, host_base), joiner(machine) {
    for (const DmaSite& site : job.sites) sites[site.address] = site.op;
    for (const LayerMark& mark : job.marks) marks[mark.address] = mark.layer;
  }

  Job job;
  Machine machine;
  AccessJoiner joiner;
  std::unordered_map<uint32_t, DmaOp> sites;
  std::unordered_map<uint32_t, int32_t> marks;
  bool started = false;  // Whether the program has reached its entry.
  // Translated code points into these.
  std::deque<Stretch> stretches;
  std::deque<VectorUse> packets;
  // QEMU's last description of an access, decoded.
  uint32_t access = ~0U;
  uint32_t access_size = 0;
  bool access_stores = false;
};

Session* session = nullptr;

void WriteOutcome() {
  session->joiner.Flush();
  std::ofstream(kOutcomeFile, std::ios::binary) << Encode(session->machine.Finish());
}

void ExitIfStopped() {
  if (!session->machine.stopped()) return;
  WriteOutcome();
  _exit(0);
}

bool ReadsStatus(DmaOp op) {
  return op == DmaOp::kPoll || op == DmaOp::kWait || op == DmaOp::kPause;
}

void OnStretch(unsigned, void* data) {
  const Stretch& stretch = *static_cast<Stretch*>(data);
  Machine& machine = session->machine;
  session->started = session->started || stretch.address == session->job.entry;
  if (!session->started) return;
  session->joiner.Flush();
  ExitIfStopped();
  machine.memory().Store(kMemoryBase + offsetof(Mailbox, pc), stretch.address);
  if (stretch.layer) machine.EnterLayer(*stretch.layer);
  machine.RunPackets(stretch.packets, stretch.address);
  if (stretch.dma && ReadsStatus(*stretch.dma)) {
    const auto status = static_cast<uint32_t>(machine.RunDma(*stretch.dma, 0));
    machine.memory().Store(kMemoryBase + offsetof(Mailbox, status), status);
  }
}

void OnDmaStore(unsigned, uint32_t, uint64_t address, void* data) {
  const DmaOp op = *static_cast<Stretch*>(data)->dma;
  Machine& machine = session->machine;
  machine.RunDma(op, op == DmaOp::kLink ? address : machine.memory().Load<uint32_t>(address));
}

void OnAccess(unsigned, uint32_t access, uint64_t address, void* data) {
  Session& s = *session;
  if (!s.started) return;
  if (access != s.access) {
    s.access = access;
    s.access_size = 1U << qemu_plugin_mem_size_shift(access);
    s.access_stores = qemu_plugin_mem_is_store(access);
  }
  s.joiner.Add(*static_cast<VectorUse*>(data), address, s.access_size, s.access_stores);
}

// QEMU gives the accesses of a packet that nobody watches to the watcher of an earlier one.
void IgnoreAccess(unsigned, uint32_t, uint64_t, void*) {}

void WatchAccesses(QemuInstruction* packet, decltype(&OnAccess) callback, void* data) {
  qemu_plugin_register_vcpu_mem_cb(packet, callback, kQemuNoRegisters, kQemuLoadsAndStores, data);
}

template <typename T>
std::optional<T> Lookup(const std::unordered_map<uint32_t, T>& table, uint32_t address,
                        size_t words) {
  for (size_t i = 0; i < words; ++i) {
    const auto found = table.find(address + 4 * i);
    if (found != table.end()) return found->second;
  }
  return std::nullopt;
}

// Returns the stretch that the next packet may join, if any.
Stretch* Instrument(QemuInstruction* packet, Stretch* stretch) {
  const uint32_t address = qemu_plugin_insn_vaddr(packet);
  const size_t words = qemu_plugin_insn_size(packet) / 4;
  const std::optional<int32_t> layer = Lookup(session->marks, address, words);
  const std::optional<DmaOp> dma = Lookup(session->sites, address, words);
  if (stretch == nullptr || layer || dma) {
    stretch = &session->stretches.emplace_back(Stretch{address, 0, layer, dma});
    qemu_plugin_register_vcpu_insn_exec_cb(packet, OnStretch, kQemuNoRegisters, stretch);
  }
  ++stretch->packets;
  if (dma) {
    WatchAccesses(packet, ReadsStatus(*dma) ? IgnoreAccess : OnDmaStore, stretch);
    return nullptr;
  }
  const auto* code = static_cast<const uint32_t*>(qemu_plugin_insn_haddr(packet));
  WatchAccesses(packet, OnAccess, &session->packets.emplace_back(FindVectorUse({code, words})));
  return stretch;
}

void OpenSession(const QemuInstruction* first) {
  std::ifstream file(kJobFile, std::ios::binary);
  std::optional<Job> job = DecodeJob(std::string(std::istreambuf_iterator<char>(file), {}));
  if (!job) _exit(1);
  const auto host = reinterpret_cast<uintptr_t>(qemu_plugin_insn_haddr(first));
  session = new Session(*std::move(job), host - qemu_plugin_insn_vaddr(first));
}

void OnTranslate(uint64_t, QemuBlock* block) {
  const QemuInstruction* first = qemu_plugin_tb_get_insn(block, 0);
  if (session == nullptr) OpenSession(first);
  const bool harness = qemu_plugin_insn_vaddr(first) < session->job.harness_end;
  Stretch* stretch = nullptr;
  for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); ++i) {
    QemuInstruction* packet = qemu_plugin_tb_get_insn(block, i);
    if (harness) {
      WatchAccesses(packet, IgnoreAccess, nullptr);
    } else {
      stretch = Instrument(packet, stretch);
    }
  }
}

void OnExit(uint64_t, void*) {
  if (session != nullptr) WriteOutcome();
}

}  // namespace
}  // namespace sluice::hexagon::sim

extern "C" {

// QEMU refuses the plugin if it no longer speaks this version.
int qemu_plugin_version = kQemuPluginVersion;

int qemu_plugin_install(uint64_t id, const void*, int, char**) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, sluice::hexagon::sim::OnTranslate);
  qemu_plugin_register_atexit_cb(id, sluice::hexagon::sim::OnExit, nullptr);
  return 0;
}

}  // extern "C"
