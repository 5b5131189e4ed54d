// Firmware that calls the library once, and hands the board's memory back through semihosting.

#include <stdint.h>

#include "backends/cortex_m/qemu/job.h"
#include "backends/sim/mapped_tensor.h"

namespace sluice::cortex_m {

extern "C" {
void sluice_map(uint32_t inputs, uint32_t outputs, uint32_t pools);
int32_t sluice_entry(uint32_t inputs, uint32_t outputs, uint32_t pools);

// The linker script places these.
extern volatile Job sluice_job;
extern char sluice_stack_top[];
}

namespace {

constexpr uint32_t kOpen = 0x01;
constexpr uint32_t kWrite = 0x05;
constexpr uint32_t kExit = 0x18;
constexpr uint32_t kModeWriteBinary = 5;
constexpr uint32_t kApplicationExit = 0x20026;

constexpr uint32_t kFaultStatusRegister = 0xE000ED28;
constexpr uint32_t kMemoryFaultAddressRegister = 0xE000ED34;
constexpr uint32_t kBusFaultAddressRegister = 0xE000ED38;
constexpr uint32_t kCoprocessorAccessRegister = 0xE000ED88;
constexpr uint32_t kFullAccessToFpu = 0xF << 20;
constexpr uint32_t kUseProcessStack = 1 << 1;

// The fault handler has its own, as the fault may be that the other is full.
uint64_t handler_stack[64];

template <typename T>
volatile T& At(uint32_t address) {
  return *reinterpret_cast<volatile T*>(address);
}

uint32_t AddressOf(const volatile void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

uint32_t Semihost(uint32_t operation, uint32_t argument) {
  register uint32_t r0 __asm__("r0") = operation;
  register uint32_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

// It leaves the stack alone, so that the library's use of it can be measured.
[[gnu::always_inline]] inline void SaveAndExit() {
  static volatile uint32_t arguments[3];
  for (int i = 0; i < 2; ++i) {
    arguments[0] = AddressOf(i == 0 ? "0" : "1");
    arguments[1] = kModeWriteBinary;
    arguments[2] = 1;
    arguments[0] = Semihost(kOpen, AddressOf(arguments));
    arguments[1] = sluice_job.saved[i].address;
    arguments[2] = sluice_job.saved[i].bytes;
    Semihost(kWrite, AddressOf(arguments));
  }
  Semihost(kExit, kApplicationExit);
}

void Reset() {
  At<uint32_t>(kCoprocessorAccessRegister) = kFullAccessToFpu;
  volatile Job& job = sluice_job;
  for (uint32_t i = 0; i < job.set_up_count; ++i) {
    const volatile auto& write = At<RegisterWrite>(job.set_up + i * sizeof(RegisterWrite));
    At<uint32_t>(write.address) = write.value;
  }
  __asm__ volatile("mov r0, sp\nmsr psp, r0\nmsr control, %0\ndsb\nisb\nmsr msp, %1"
                   :
                   : "r"(kUseProcessStack), "r"(AddressOf(handler_stack) + sizeof(handler_stack))
                   : "r0", "memory");
  sluice_map(job.inputs, job.outputs, job.pools);
  sim::CopyMapped(job.mapped, job.mapped_count, /*inwards=*/true);
  uint32_t stack_top = 0;
  __asm__ volatile("mov %0, sp" : "=r"(stack_top));
  job.stack_top = stack_top;
  job.status = sluice_entry(job.inputs, job.outputs, job.pools);
  __asm__ volatile("sluice_returned:" ::: "memory");  // The clock stops here.
  sim::CopyMapped(job.mapped, job.mapped_count, /*inwards=*/false);
  job.returned = 1;
  SaveAndExit();
}

void Fault() {
  const uint32_t status = At<uint32_t>(kFaultStatusRegister);
  uint32_t sp = 0;
  __asm__ volatile("mrs %0, psp" : "=r"(sp));
  sluice_job.fault_status = status;
  sluice_job.fault_address =
      At<uint32_t>((status & kMemoryFaultHasAddress) != 0 ? kMemoryFaultAddressRegister
                                                          : kBusFaultAddressRegister);
  sluice_job.fault_sp = sp;
  SaveAndExit();
}

// The other faults are off, and escalate to the hard fault.
struct Vectors {
  char* stack_top;
  void (*reset)();
  void (*non_maskable)();
  void (*hard_fault)();
};

[[gnu::used, gnu::section(".vectors")]] const Vectors kVectors = {sluice_stack_top, Reset, Fault,
                                                                  Fault};

}  // namespace
}  // namespace sluice::cortex_m
