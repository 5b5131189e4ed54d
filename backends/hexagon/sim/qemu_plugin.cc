// Runs inside qemu-hexagon, and tells the machine model what the program does.

#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <iterator>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "backends/hexagon/sim/access_joiner.h"
#include "backends/hexagon/sim/harness.h"
#include "backends/hexagon/sim/job.h"
#include "backends/hexagon/sim/lender.h"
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
  bool translated = false;       // From then on it is only read, by any thread.
};

// What is followed for each of the machine's threads.
struct Follower {
  Thread& thread;
  uint32_t mailbox;
  AccessJoiner joiner{thread};
  // QEMU's last description of an access, decoded.
  uint32_t access = ~0U;
  uint32_t access_size = 0;
  bool access_stores = false;
};

struct Session {
  Session(Job job_in, uintptr_t host_base) : job(std::move(job_in)), machine(job, host_base) {
    for (const Packet& packet : job.packets) sites[packet.address].packet = packet;
    for (const LayerMark& mark : job.marks) {
      std::prev(sites.upper_bound(mark.address))->second.layer = mark.layer;
    }
    for (uint32_t i = 0; i < job.threads.count; ++i) {
      followers.push_back({machine.thread(i), job.threads.MailboxOf(i)});
    }
    running[0] = &followers[0];
  }

  Job job;
  Machine machine;
  std::deque<Follower> followers;
  std::array<Follower*, kMaxWorkers> running = {};  // On each of QEMU's CPUs.
  std::map<uint32_t, Site> sites;
  bool started = false;  // Whether the program has reached its entry.
  std::mutex ending;
};

Session* session = nullptr;

void WriteOutcome(Outcome outcome) {
  std::ofstream(kOutcomeFile, std::ios::binary) << sluice::sim::Encode(std::move(outcome));
}

// Real threads may be running still, so it looks at no other.
void ExitIfStopped(const Thread& thread) {
  if (!thread.stopped()) return;
  session->ending.lock();
  WriteOutcome({.fault = thread.fault(), .fault_pc = thread.fault_pc()});
  _exit(0);
}

bool ReadsStatus(DmaOp op) {
  return op == DmaOp::kPoll || op == DmaOp::kNudge || op == DmaOp::kWait || op == DmaOp::kPause;
}

void OnPacket(unsigned cpu, void* data) {
  const Site& site = *static_cast<Site*>(data);
  const Packet& packet = site.packet;
  if (packet.address == session->job.entry) session->started = true;
  if (!session->started) return;
  Follower& f = *session->running[cpu];
  Memory& memory = session->machine.memory();
  f.joiner.Flush();
  ExitIfStopped(f.thread);
  memory.Store(f.mailbox + offsetof(Mailbox, pc), packet.address);
  if (site.layer) f.thread.ledger().EnterLayer(*site.layer);
  f.thread.Issue(packet);
  if (packet.dma && ReadsStatus(*packet.dma)) {
    const auto status = static_cast<uint32_t>(f.thread.RunDma(*packet.dma, 0));
    memory.Store(f.mailbox + offsetof(Mailbox, status), status);
  }
}

void OnAccess(unsigned cpu, uint32_t access, uint64_t address, void* data) {
  if (!session->started) return;
  Follower& f = *session->running[cpu];
  const Memory& memory = session->machine.memory();
  const Packet& packet = static_cast<Site*>(data)->packet;
  if (packet.dma == DmaOp::kLink) {
    f.thread.RunDma(DmaOp::kLink, address);
  } else if (address == f.mailbox + offsetof(Mailbox, operand) && packet.dma) {
    f.thread.RunDma(*packet.dma, memory.Load<uint32_t>(address));
  } else if (address == f.mailbox + offsetof(Mailbox, operand) && packet.prefetch_offset) {
    f.thread.Prefetch(memory.Load<uint32_t>(address) + *packet.prefetch_offset);
  } else if (address != f.mailbox + offsetof(Mailbox, status) || !packet.dma) {
    if (access != f.access) {
      f.access = access;
      f.access_size = 1U << qemu_plugin_mem_size_shift(access);
      f.access_stores = qemu_plugin_mem_is_store(access);
    }
    f.joiner.Add(packet, address, f.access_size, f.access_stores);
  }
}

void OnThreadEvent(unsigned cpu, uint32_t thread, ThreadEvent event) {
  Follower& f = session->followers[thread];
  f.joiner.Flush();
  switch (event) {
    case ThreadEvent::kFork:
      session->machine.Fork();
      break;
    case ThreadEvent::kBeginTask:
      session->running[cpu] = &f;
      break;
    case ThreadEvent::kEndTask:
      session->machine.EndTask(thread);
      break;
    case ThreadEvent::kJoin:
      session->machine.Join();
      session->running[cpu] = &f;
      break;
  }
  ExitIfStopped(f.thread);
}

// Every packet needs a watcher, or QEMU gives its accesses to that of an earlier one.
void OnHarnessAccess(unsigned cpu, uint32_t, uint64_t address, void*) {
  const ThreadModel& threads = session->job.threads;
  const uint64_t offset = address - threads.workers - offsetof(Worker, event);
  const uint64_t thread = offset / sizeof(Worker);
  if (threads.count == 1 || offset % sizeof(Worker) != 0 || thread >= threads.count) return;
  OnThreadEvent(cpu, thread, session->machine.memory().Load<ThreadEvent>(address));
}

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
    if (address < session->job.harness_end || session->job.guest_printf.Holds(address)) {
      WatchAccesses(packet, OnHarnessAccess, nullptr);
      continue;
    }
    Site& site = session->sites[address];
    if (!std::exchange(site.translated, true)) {
      site.packet.address = address;
      char* disassembly = qemu_plugin_insn_disas(packet);
      ReadVectorUse(disassembly, site.packet);
      std::free(disassembly);
    }
    qemu_plugin_register_vcpu_insn_exec_cb(packet, OnPacket, kQemuNoRegisters, &site);
    WatchAccesses(packet, OnAccess, &site);
  }
}

void OnExit(uint64_t, void*) {
  if (session == nullptr) return;
  session->followers[0].joiner.Flush();
  WriteOutcome(session->machine.Finish());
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
