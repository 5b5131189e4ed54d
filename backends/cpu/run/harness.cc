// The program that QEMU starts: a Linux process with no C library.

#include <stdint.h>

#include "backends/cpu/run/job.h"
#include "backends/sim/mapped_tensor.h"

extern "C" {
void sluice_map(uintptr_t inputs, uintptr_t outputs, uintptr_t pools);
int32_t sluice_entry(uintptr_t inputs, uintptr_t outputs, uintptr_t pools);
uintptr_t sluice_system_call(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                             uintptr_t number);
}

asm(R"(
  .text
  .globl sluice_system_call
sluice_system_call:
  mov x8, x5
  mov x5, #0
  svc #0
  ret
)");

namespace sluice::cpu {
namespace {

constexpr uintptr_t kOpenAt = 56;
constexpr uintptr_t kExit = 94;
constexpr uintptr_t kSetSignalStack = 132;
constexpr uintptr_t kSetSignalAction = 134;
constexpr uintptr_t kMap = 222;
constexpr uintptr_t kCurrentFolder = -100;
constexpr uintptr_t kOpenReadWrite = 2;
constexpr uintptr_t kMapReadWrite = 3;
constexpr uintptr_t kMapSharedFixed = 0x11;
constexpr uintptr_t kWithInfoOnOwnStack = 0x08000004;
// SIGILL, SIGTRAP, SIGBUS and SIGSEGV.
constexpr uintptr_t kFaults[] = {4, 5, 7, 11};

struct SignalInfo {
  int32_t signal;
  int32_t unused[3];
  uintptr_t address;
};

// The start of Linux's ucontext_t.
struct SignalContext {
  uintptr_t unused[55];
  uintptr_t pc;
};

char signal_stack[1 << 16];

Job& TheJob() { return *reinterpret_cast<Job*>(kMemoryBase); }
uintptr_t AddressOf(const void* object) { return reinterpret_cast<uintptr_t>(object); }
void Exit(uintptr_t status) { sluice_system_call(status, 0, 0, 0, 0, kExit); }

void OnFault(int, const SignalInfo* info, const SignalContext* context) {
  TheJob().fault_signal = info->signal;
  TheJob().fault_address = info->address;
  TheJob().fault_pc = context->pc;
  Exit(0);
}

void CatchFaults() {
  const uintptr_t stack[] = {AddressOf(signal_stack), 0, sizeof signal_stack};
  sluice_system_call(AddressOf(stack), 0, 0, 0, 0, kSetSignalStack);
  const uintptr_t action[] = {reinterpret_cast<uintptr_t>(OnFault), kWithInfoOnOwnStack, 0, 0};
  for (const uintptr_t signal : kFaults) {
    sluice_system_call(signal, AddressOf(action), 0, sizeof(uint64_t), 0, kSetSignalAction);
  }
}

bool Map(uintptr_t file, uintptr_t bytes) {
  return sluice_system_call(kMemoryBase, bytes, kMapReadWrite, kMapSharedFixed, file, kMap) ==
         kMemoryBase;
}

}  // namespace

extern "C" void sluice_harness() {
  const uintptr_t file =
      sluice_system_call(kCurrentFolder, AddressOf(kMemoryFile), kOpenReadWrite, 0, 0, kOpenAt);
  Job& job = TheJob();
  if (!Map(file, sizeof job) || !Map(file, job.memory_bytes)) Exit(1);
  CatchFaults();
  const auto [inputs, outputs, pools] = job.structs;
  sluice_map(inputs, outputs, pools);
  sim::CopyMapped(job.mapped, job.mapped_count, /*inwards=*/true);
  job.status = sluice_entry(inputs, outputs, pools);
  sim::CopyMapped(job.mapped, job.mapped_count, /*inwards=*/false);
  job.returned = 1;
  Exit(0);
}

}  // namespace sluice::cpu
