// The least that a Cortex-M needs to reach main(), with semihosting for output.

#include "startup.h"

#include <stdint.h>

enum { kWriteText = 0x04, kExitWithStatus = 0x20, kApplicationExit = 0x20026 };

static void Semihost(uint32_t operation, const void* argument) {
  __asm__ volatile("mov r0, %0; mov r1, %1; bkpt 0xab"
                   :
                   : "r"(operation), "r"(argument)
                   : "r0", "r1", "memory");
}

void Print(const char* text) { Semihost(kWriteText, text); }

void Reset(void) {
  // Turns on the FPU and Helium, which the M55's library uses even in soft-float firmware.
  *(volatile uint32_t*)0xE000ED88 = 0xF << 20;
  __asm__ volatile("dsb; isb" ::: "memory");
  const uint32_t result[] = {kApplicationExit, main()};
  Semihost(kExitWithStatus, result);
}

extern char stack_top[];

__attribute__((section(".vectors"), used)) static const struct {
  char* stack_top;
  void (*reset)(void);
} kVectors = {stack_top, Reset};
