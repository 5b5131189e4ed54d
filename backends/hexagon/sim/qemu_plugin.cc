// Runs inside qemu-hexagon, and tells the machine model what the program does.

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "backends/hexagon/sim/access_joiner.h"
#include "backends/hexagon/sim/harness.h"
#include "backends/hexagon/sim/job.h"
#include "backends/hexagon/sim/machine.h"
#include "backends/hexagon/sim/packet_reader.h"
#include "backends/sim/message.h"
#include "backends/sim/qemu_api.h"

namespace sluice::hexagon::sim {
namespace {

// Translated code points at these.
struct Site {
  Packet packet;
  std::optional<int32_t> layer;  // That starts here.
};

struct Session {
  Session(Job job_in, uintptr_t host_base)
      : job(std::move(job_in)), machine(job, host_base), joiner(machine) {
    for (const Packet& packet : job.packets) sites[packet.address].packet = packet;
    for (const LayerMark& mark : job.marks) {
      std::prev(sites.upper_bound(mark.address))->second.layer = mark.layer;
    }
  }

  Job job;
  Machine machine;
  AccessJoiner joiner;
  std::map<uint32_t, Site> sites;
  bool started = false;  // Whether the program has reached its entry.
  // QEMU's last description of an access, decoded.
  uint32_t access = ~0U;
  uint32_t access_size = 0;
  bool access_stores = false;
};

Session* session = nullptr;

void WriteOutcome() {
  session->joiner.Flush();
  std::ofstream(kOutcomeFile, std::ios::binary) << sluice::sim::Encode(session->machine.Finish());
}

void ExitIfStopped() {
  if (!session->machine.stopped()) return;
  WriteOutcome();
  _exit(0);
}

bool ReadsStatus(DmaOp op) {
  return op == DmaOp::kPoll || op == DmaOp::kNudge || op == DmaOp::kWait || op == DmaOp::kPause;
}

void OnPacket(unsigned, void* data) {
  const auto& [packet, layer] = *static_cast<Site*>(data);
  Machine& machine = session->machine;
  session->started = session->started || packet.address == session->job.entry;
  if (!session->started) return;
  session->joiner.Flush();
  ExitIfStopped();
  machine.memory().Store(kMemoryBase + offsetof(Mailbox, pc), packet.address);
  if (layer) machine.EnterLayer(*layer);
  machine.Issue(packet);
  if (packet.dma && ReadsStatus(*packet.dma)) {
    const auto status = static_cast<uint32_t>(machine.RunDma(*packet.dma, 0));
    machine.memory().Store(kMemoryBase + offsetof(Mailbox, status), status);
  }
}

void OnAccess(unsigned, uint32_t access, uint64_t address, void* data) {
  Session& s = *session;
  if (!s.started) return;
  const Packet& packet = static_cast<Site*>(data)->packet;
  if (packet.dma == DmaOp::kLink) {
    s.machine.RunDma(DmaOp::kLink, address);
  } else if (address == kMemoryBase + offsetof(Mailbox, operand) && packet.dma) {
    s.machine.RunDma(*packet.dma, s.machine.memory().Load<uint32_t>(address));
  } else if (address == kMemoryBase + offsetof(Mailbox, operand) && packet.prefetch_offset) {
    s.machine.Prefetch(s.machine.memory().Load<uint32_t>(address) + *packet.prefetch_offset);
  } else if (address != kMemoryBase + offsetof(Mailbox, status) || !packet.dma) {
    if (access != s.access) {
      s.access = access;
      s.access_size = 1U << qemu_plugin_mem_size_shift(access);
      s.access_stores = qemu_plugin_mem_is_store(access);
    }
    s.joiner.Add(packet, address, s.access_size, s.access_stores);
  }
}

// QEMU gives the accesses of a packet that nobody watches to the watcher of an earlier one.
void IgnoreAccess(unsigned, uint32_t, uint64_t, void*) {}

void WatchAccesses(QemuInstruction* packet, decltype(&OnAccess) callback, void* data) {
  qemu_plugin_register_vcpu_mem_cb(packet, callback, kQemuNoRegisters, kQemuLoadsAndStores, data);
}

void OpenSession(const QemuInstruction* first) {
  std::ifstream file(kJobFile, std::ios::binary);
  std::optional<Job> job =
      sluice::sim::Decode<Job>(std::string(std::istreambuf_iterator<char>(file), {}));
  if (!job) _exit(1);
  const auto host = reinterpret_cast<uintptr_t>(qemu_plugin_insn_haddr(first));
  session = new Session(*std::move(job), host - qemu_plugin_insn_vaddr(first));
}

void OnTranslate(uint64_t, QemuBlock* block) {
  const QemuInstruction* first = qemu_plugin_tb_get_insn(block, 0);
  if (session == nullptr) OpenSession(first);
  for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); ++i) {
    QemuInstruction* packet = qemu_plugin_tb_get_insn(block, i);
    const uint32_t address = qemu_plugin_insn_vaddr(packet);
    if (address < session->job.harness_end) {
      WatchAccesses(packet, IgnoreAccess, nullptr);
      continue;
    }
    Site& site = session->sites[address];
    site.packet.address = address;
    char* disassembly = qemu_plugin_insn_disas(packet);
    ReadVectorUse(disassembly, site.packet);
    std::free(disassembly);
    qemu_plugin_register_vcpu_insn_exec_cb(packet, OnPacket, kQemuNoRegisters, &site);
    WatchAccesses(packet, OnAccess, &site);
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
