// Lends a pool of threads to a library. A model is called in the same way.

#include <stdio.h>

#include "reverse.h"
#include "thread_pool.h"

static _Alignas(REVERSE_RAM_ALIGN) char ram[REVERSE_RAM_SIZE];

int main(void) {
  ThreadPool* pool = StartThreads(REVERSE_THREAD_COUNT, REVERSE_TASK_STACK_SIZE);
  if (pool == NULL) return 1;

  const uint8_t text[] = "  spools  reward  drawer   lever    stop   smart";
  uint8_t reversed[sizeof(text)] = {0};
  const reverse_inputs inputs = {.rows = sizeof(text) / 8, .text = text};
  const reverse_outputs outputs = {.reversed = reversed};
  const reverse_pools pools = {.ram = ram};
  const reverse_threads threads = {.run = RunTasks, .context = pool};
  const int32_t status = reverse_run_parallel(&inputs, &outputs, &pools, &threads);
  StopThreads(pool);

  printf("on %d threads: %s\n", REVERSE_THREAD_COUNT, (const char*)reversed);
  return status != REVERSE_OK;
}
