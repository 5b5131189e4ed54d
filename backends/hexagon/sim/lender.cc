// The part of the harness that lends threads to the library. It is linked only where there are
// several, and takes over the harness's call of sluice_entry. Thread t of n runs the tasks t, t + n
// and so on: on a thread of QEMU's if they are real, or else in its turn, on a stack of its own.

#include "backends/hexagon/sim/lender.h"

#include <stdint.h>

#include "backends/hexagon/sim/harness.h"

extern "C" {
int32_t sluice_entry_parallel(uint32_t inputs, uint32_t outputs, uint32_t pools, uint32_t threads);
uint32_t sluice_system_call(uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t number);
// These call function(thread) on a stack. The second starts a thread to do so, and returns its id.
void sluice_take_turn(uint32_t thread, uint32_t stack, void (*function)(uint32_t));
int32_t sluice_clone(uint32_t thread, uint32_t stack, void (*function)(uint32_t));
}

// The flags of clone are those of pthread_create, without its thread-local storage and ids.
asm(R"(
  .text
  .p2align 4
sluice_take_turn:
  allocframe(#0)
  r29 = r1
  callr r2
  dealloc_return
sluice_clone:
  r7 = r0
  r8 = r2
  r0 = ##0x50f00
  r6 = #220
  trap0(#1)
  p0 = cmp.eq(r0, #0)
  if (!p0) jumpr r31
  r0 = r7
  callr r8
)");

namespace sluice::hexagon::sim {
namespace {

constexpr uint32_t kExit = 94;
constexpr uint32_t kFutex = 98;
constexpr uint32_t kFutexWait = 128;
constexpr uint32_t kFutexWake = 129;

using Task = void (*)(uint32_t argument, uint32_t index);

volatile Lender& TheLender() {
  const auto* control = reinterpret_cast<const Control*>(kMemoryBase);
  asm("" : "+r"(control));  // QEMU adds the global pointer to an absolute address.
  return *reinterpret_cast<Lender*>(control->lender);
}

void Set(volatile uint32_t& futex, uint32_t value) {
  futex = value;
  sluice_system_call(reinterpret_cast<uintptr_t>(&futex), kFutexWake, 1, 0, 0, kFutex);
}

void AwaitChange(volatile uint32_t& futex, uint32_t from) {
  do {
    sluice_system_call(reinterpret_cast<uintptr_t>(&futex), kFutexWait, from, 0, 0, kFutex);
  } while (futex == from);
}

void RunTasks(uint32_t thread) {
  volatile Lender& lender = TheLender();
  for (uint32_t index = thread; index < lender.count; index += lender.threads) {
    lender.workers[thread].event = ThreadEvent::kBeginTask;
    reinterpret_cast<Task>(lender.task)(lender.argument, index);
    lender.workers[thread].event = ThreadEvent::kEndTask;
  }
}

void Serve(uint32_t thread) {
  volatile Worker& worker = TheLender().workers[thread];
  asm volatile("gp = %0" : : "r"(&worker.mailbox));
  for (;;) {
    AwaitChange(worker.busy, 0);
    RunTasks(thread);
    Set(worker.busy, 0);
  }
}

void RunAtOnce(volatile Lender& lender) {
  for (uint32_t thread = 1; thread < lender.threads; ++thread) Set(lender.workers[thread].busy, 1);
  RunTasks(0);
  for (uint32_t thread = 1; thread < lender.threads; ++thread) {
    AwaitChange(lender.workers[thread].busy, 1);
  }
}

// A Fisher-Yates shuffle, by a multiplicative generator whose state stays odd.
void OrderTurns(volatile Lender& lender) {
  for (uint32_t thread = 0; thread < lender.threads; ++thread) {
    lender.shuffle = lender.shuffle * 0x93D765DD;
    const uint32_t place =
        lender.shuffle == 0 ? thread : uint64_t{lender.shuffle} * (thread + 1) >> 32;
    lender.turns[thread] = lender.turns[place];
    lender.turns[place] = thread;
  }
}

void RunInTurn(volatile Lender& lender) {
  OrderTurns(lender);
  for (uint32_t turn = 0; turn < lender.threads; ++turn) {
    const uint32_t thread = lender.turns[turn];
    if (thread == 0) {
      RunTasks(0);
    } else {
      sluice_take_turn(thread, lender.workers[thread].stack_top, RunTasks);
    }
  }
}

// NAME_threads::run.
void Run(uint32_t, uint32_t task, uint32_t argument, uint32_t count) {
  volatile Lender& lender = TheLender();
  lender.task = task;
  lender.argument = argument;
  lender.count = count;
  lender.workers[0].event = ThreadEvent::kFork;
  lender.real ? RunAtOnce(lender) : RunInTurn(lender);
  lender.workers[0].event = ThreadEvent::kJoin;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's --wrap gives this name.
extern "C" int32_t __wrap_sluice_entry(uint32_t inputs, uint32_t outputs, uint32_t pools) {
  volatile Lender& lender = TheLender();
  for (uint32_t thread = 1; lender.real && thread < lender.threads; ++thread) {
    if (sluice_clone(thread, lender.workers[thread].stack_top, Serve) < 0) {
      sluice_system_call(1, 0, 0, 0, 0, kExit);
    }
  }
  *reinterpret_cast<volatile uint32_t*>(lender.loan) = reinterpret_cast<uintptr_t>(Run);
  return sluice_entry_parallel(inputs, outputs, pools, lender.loan);
}

}  // namespace sluice::hexagon::sim
