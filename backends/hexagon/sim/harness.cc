// The program that QEMU starts. It maps the run's memory, and calls the library on a stack in it.

#include "backends/hexagon/sim/harness.h"

#include <stdint.h>

#include "backends/sim/mapped_tensor.h"

extern "C" {
void sluice_map(uint32_t inputs, uint32_t outputs, uint32_t pools);
// Calls sluice_entry with the first three arguments.
int32_t sluice_call_on_stack(uint32_t inputs, uint32_t outputs, uint32_t pools, uint32_t stack);
uint32_t sluice_system_call(uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t number);
}

asm(R"(
  .text
  .p2align 4
sluice_call_on_stack:
  allocframe(#0)
  r29 = r3
  call sluice_entry
  dealloc_return
  .globl sluice_system_call
sluice_system_call:
  r6 = r5
  r5 = #0
  trap0(#1)
  jumpr r31
)");

namespace sluice::hexagon::sim {
namespace {

constexpr uint32_t kOpenAt = 56;
constexpr uint32_t kExit = 94;
constexpr uint32_t kMap = 222;
constexpr uint32_t kCurrentFolder = -100;
constexpr uint32_t kOpenReadWrite = 2;
constexpr uint32_t kMapReadWrite = 3;
constexpr uint32_t kMapSharedFixed = 0x11;

template <typename T>
T* At(uint32_t address) {
  return reinterpret_cast<T*>(address);
}

bool Map(uint32_t file, uint32_t bytes) {
  return sluice_system_call(kMemoryBase, bytes, kMapReadWrite, kMapSharedFixed, file, kMap) ==
         kMemoryBase;
}

bool Run() {
  const uint32_t file = sluice_system_call(kCurrentFolder, reinterpret_cast<uintptr_t>(kMemoryFile),
                                           kOpenReadWrite, 0, 0, kOpenAt);
  Control& control = *At<Control>(kMemoryBase);
  if (!Map(file, sizeof(Control)) || !Map(file, control.memory_bytes)) return false;
  asm volatile("gp = %0" : : "r"(&control.mailbox));

  const auto& [inputs, outputs, pools] = control.arguments;
  const uint32_t mapped = kMemoryBase + sizeof(Control);
  sluice_map(inputs, outputs, pools);
  sluice::sim::CopyMapped(mapped, control.mapped_tensors, /*inwards=*/true);
  control.result = sluice_call_on_stack(inputs, outputs, pools, control.stack_top);
  sluice::sim::CopyMapped(mapped, control.mapped_tensors, /*inwards=*/false);
  control.returned = 1;
  return true;
}

}  // namespace

extern "C" void sluice_harness() { sluice_system_call(Run() ? 0 : 1, 0, 0, 0, 0, kExit); }

}  // namespace sluice::hexagon::sim

// The linker puts this section after the code above, and before that of the next object.
asm(R"(
  .section .text.harness_end, "ax"
sluice_harness_end:
  .text
)");
