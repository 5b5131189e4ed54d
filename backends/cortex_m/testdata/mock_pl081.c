// Firmware for mps2-an505 that runs the library `program` against a PL081 which is slow and can
// fail.
//
// The controller's address has no memory, so each access to a register faults, and the handler
// plays the controller. Its time passes only then: a copy that nothing waits for does not happen.
//
// The test defines BASE, CHANNEL, and INPUTS, the initialiser of the inputs.

#include <stddef.h>
#include <stdint.h>

#include "program.h"

static const _Alignas(4) int8_t input[] = {
#embed "in"
};
static const int8_t expected[] = {
#embed "out"
};
static _Alignas(4) int8_t output[sizeof expected];
static _Alignas(16) char sram[PROGRAM_SRAM_SIZE];
static _Alignas(16) char dram[PROGRAM_DRAM_SIZE];

static void Semihost(uint32_t operation, const void* argument) {
  __asm__ volatile("mov r0, %0; mov r1, %1; bkpt 0xab"
                   :
                   : "r"(operation), "r"(argument)
                   : "r0", "r1", "memory");
}

static void Print(const char* text) { Semihost(0x04, text); }
static void Exit(uint32_t status) { Semihost(0x20, (uint32_t[]){0x20026, status}); }

static void PrintCount(const char* name, uint32_t count) {
  char digits[12];
  char* first = digits + sizeof digits;
  *--first = '\0';
  *--first = '\n';
  do *--first = (char)('0' + count % 10);
  while (count /= 10);
  Print(name);
  Print(first);
}

#define CHECK(condition) ((condition) ? (void)0 : (Print("failed: " #condition "\n"), Exit(1)))

// The controller.

enum { kSource, kDestination, kNext, kControl, kConfiguration };
enum { kNever = -1, kOtherChannel = 1 - CHANNEL };

static volatile struct {
  uint32_t configuration;
  uint32_t errors;  // A bit for each channel.
  uint32_t channel[5];

  uint32_t pace;  // An item takes this many accesses. With 0, a list ends as it starts.
  uint32_t waited;
  int32_t failing_item;

  int32_t items;
  uint32_t transfers;
  uint32_t busy_polls;
} dma;

static int IsBusy(void) { return dma.channel[kConfiguration] & 1; }

static void RunItem(void) {
  const uint32_t control = dma.channel[kControl];
  const uint32_t count = control & 0xFFF;
  const uint32_t width = 1 << (control >> 18 & 7);
  CHECK(count > 0 && width <= 4 && (control >> 21 & 7) == (control >> 18 & 7));
  CHECK((control >> 26 & 3) == 3 && control >> 31 == 0);  // Both increment, and no interrupt.
  CHECK((dma.channel[kSource] | dma.channel[kDestination]) % width == 0);
  const int fails = dma.items++ == dma.failing_item;
  const volatile char* from = (const char*)dma.channel[kSource];
  volatile char* to = (char*)dma.channel[kDestination];
  for (uint32_t i = 0; i < (fails ? count / 2 : count) * width; ++i) to[i] = from[i];
  dma.transfers += count;

  const volatile uint32_t* next = (const uint32_t*)dma.channel[kNext];
  if (fails) dma.errors |= 1 << CHANNEL;
  if (fails || next == NULL) {
    dma.channel[kConfiguration] = 0;
  } else {
    for (int i = kSource; i <= kControl; ++i) dma.channel[i] = next[i];
  }
}

static void Tick(void) {
  while (IsBusy() && dma.waited++ >= dma.pace) {
    dma.waited = 0;
    RunItem();
  }
}

static uint32_t Read(uint32_t offset) {
  if (offset == 0x18) return dma.errors;
  if (offset == 0x30) return dma.configuration;
  CHECK(offset == 0x1C);
  dma.busy_polls += IsBusy();
  return IsBusy() << CHANNEL | 1 << kOtherChannel;  // The other channel is always busy.
}

static void Write(uint32_t offset, uint32_t value) {
  if (offset == 0x10) {
    dma.errors &= ~value;
  } else if (offset == 0x30) {
    dma.configuration = value;
  } else {
    const uint32_t index = (offset - 0x100 - 0x20 * CHANNEL) / 4;
    CHECK(index <= kConfiguration);
    CHECK(!IsBusy());
    CHECK(dma.configuration == 1);
    CHECK((dma.errors >> CHANNEL & 1) == 0);
    dma.channel[index] = value;
  }
}

// The fault handler.

typedef struct {
  uint32_t r4_to_r11[8], padding, exception_return;
  uint32_t r0_to_r3[4], r12, lr, pc, status;  // The core pushes these.
} Frame;

static uint32_t* Register(Frame* frame, uint32_t number) {
  if (number < 4) return &frame->r0_to_r3[number];
  if (number < 12) return &frame->r4_to_r11[number - 4];
  return number == 12 ? &frame->r12 : &frame->lr;
}

// The state of an `it` block after one more instruction.
static uint32_t AdvanceIt(uint32_t status) {
  uint32_t it = (status >> 8 & 0xFC) | (status >> 25 & 3);
  it = (it & 7) == 0 ? 0 : (it & 0xE0) | (it << 1 & 0x1F);
  return (status & ~0x0600FC00) | (it & 0xFC) << 8 | (it & 3) << 25;
}

[[gnu::used]] static void Emulate(Frame* frame) {
  volatile uint32_t* fault_status = (uint32_t*)0xE000ED28;
  const uint32_t offset = *(volatile uint32_t*)0xE000ED38 - BASE;
  CHECK(*fault_status == 0x8200 && offset < 0x1000);  // A precise bus fault.
  *fault_status = *fault_status;

  // A load or store of a word, which leaves its base register as it is.
  const uint16_t* code = (const uint16_t*)frame->pc;
  const int is_wide = code[0] >= 0xE800;
  if (is_wide) {
    CHECK((code[0] & 0xFF60) == 0xF840 && (code[0] & 0x80 || (code[1] & 0x900) != 0x900));
  } else {
    CHECK(code[0] >> 12 == 6 || (code[0] & 0xF600) == 0x5000);
  }
  uint32_t* data = Register(frame, is_wide ? code[1] >> 12 : code[0] & 7);
  if (code[0] & (is_wide ? 0x10 : 0x800)) {
    *data = Read(offset);
  } else {
    Write(offset, *data);
  }
  Tick();
  frame->pc += is_wide ? 4 : 2;
  frame->status = AdvanceIt(frame->status);
}

[[gnu::naked]] static void Fault(void) {
  __asm__("push {r4-r12, lr}; mov r0, sp; bl Emulate; pop {r4-r12, pc}");
}

// The test.

static void Spoil(volatile void* memory, size_t bytes) {
  for (size_t i = 0; i < bytes; ++i) ((volatile char*)memory)[i] = (char)0xA5;
}

static int32_t Run(uint32_t pace, int32_t failing_item) {
  Spoil(output, sizeof output);
  Spoil(sram, sizeof sram);
  Spoil(dram, sizeof dram);
  dma.pace = pace;
  dma.failing_item = failing_item;
  dma.items = dma.transfers = dma.busy_polls = dma.waited = 0;
  static const program_inputs inputs = {INPUTS};
  static const program_outputs outputs = {output};
  static const program_pools pools = {.sram = sram, .dram = dram};
  const int32_t status = program_run(&inputs, &outputs, &pools);
  CHECK(!IsBusy());
  CHECK(dma.errors >> kOtherChannel & 1);
  return status;
}

static void RunWell(uint32_t pace) {
  CHECK(Run(pace, kNever) == PROGRAM_OK);
  for (size_t i = 0; i < sizeof output; ++i) CHECK(output[i] == expected[i]);
}

void Reset(void) {
  dma.errors = 1 << kOtherChannel;  // It is not the library's to heed or to clear.
  static const uint32_t paces[] = {0, 1, 7};
  for (size_t i = 0; i < sizeof paces / sizeof paces[0]; ++i) {
    RunWell(paces[i]);
    // Each item fails in turn, or a sample of them with the last. Nothing runs after it.
    const int32_t items = dma.items;
    for (int32_t item = items - 1; item >= 0; item -= 1 + items / 40) {
      CHECK(Run(paces[i], item) == PROGRAM_ERROR_DMA);
      CHECK(dma.items == item + 1);
    }
    RunWell(paces[i]);  // The error does not outlast its call.
  }
  PrintCount("items ", dma.items);
  PrintCount("transfers ", dma.transfers);
  PrintCount("busy_polls ", dma.busy_polls);
  Exit(0);
}

extern char stack_top[];

[[gnu::section(".vectors"), gnu::used]] static const struct {
  char* stack_top;
  void (*handlers[3])(void);
} kVectors = {stack_top, {Reset, Fault, Fault}};
