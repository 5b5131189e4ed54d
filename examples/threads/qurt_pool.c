// Lends QuRT threads, on a Hexagon DSP. They sleep between forks.
//
// UNTESTED ON SILICON. It has not been built against the Hexagon SDK either: the tests compile it
// with their own declarations of these functions, and run it on POSIX threads.

#include <qurt.h>
#include <stdlib.h>

#include "thread_pool.h"

// For Serve, and for QuRT's own calls.
enum { kSpareStackBytes = 4096 };

typedef struct {
  ThreadPool* pool;
  int32_t index;
  void* stack;
  qurt_thread_t thread;
  qurt_sem_t start;
} Worker;

struct ThreadPool {
  int32_t threads;
  qurt_sem_t done;
  Task task;  // Null tells the workers to end.
  void* argument;
  int32_t count;
  Worker workers[];  // The first is unused: it is the caller.
};

// Thread t of n runs the tasks t, t + n and so on.
static void RunShare(const ThreadPool* pool, int32_t thread) {
  for (int32_t i = thread; i < pool->count; i += pool->threads) pool->task(pool->argument, i);
}

// It takes no HVX lock: from v65, QuRT gives a thread a context when it first uses HVX.
static void Serve(void* data) {
  Worker* worker = data;
  for (qurt_sem_down(&worker->start); worker->pool->task != NULL; qurt_sem_down(&worker->start)) {
    RunShare(worker->pool, worker->index);
    qurt_sem_up(&worker->pool->done);
  }
  qurt_thread_exit(0);
}

static int StartWorker(Worker* worker, size_t stack_bytes) {
  worker->stack = malloc(stack_bytes);
  if (worker->stack == NULL) return 0;
  qurt_thread_attr_t attributes;
  qurt_thread_attr_init(&attributes);
  qurt_thread_attr_set_stack_addr(&attributes, worker->stack);
  qurt_thread_attr_set_stack_size(&attributes, stack_bytes);
  qurt_thread_attr_set_priority(&attributes, qurt_thread_get_priority(qurt_thread_get_id()));
  qurt_sem_init_val(&worker->start, 0);
  if (qurt_thread_create(&worker->thread, &attributes, Serve, worker) == QURT_EOK) return 1;
  qurt_sem_destroy(&worker->start);
  free(worker->stack);
  return 0;
}

ThreadPool* StartThreads(int32_t threads, size_t task_stack_bytes) {
  ThreadPool* pool = calloc(1, sizeof(ThreadPool) + threads * sizeof(Worker));
  if (pool == NULL) return NULL;
  qurt_sem_init_val(&pool->done, 0);
  const size_t stack_bytes = (task_stack_bytes + 7) / 8 * 8 + kSpareStackBytes;
  for (pool->threads = 1; pool->threads < threads; ++pool->threads) {
    Worker* worker = &pool->workers[pool->threads];
    *worker = (Worker){.pool = pool, .index = pool->threads};
    if (!StartWorker(worker, stack_bytes)) {
      StopThreads(pool);
      return NULL;
    }
  }
  return pool;
}

void StopThreads(ThreadPool* pool) {
  pool->task = NULL;
  for (int32_t i = 1; i < pool->threads; ++i) {
    Worker* worker = &pool->workers[i];
    int status;
    qurt_sem_up(&worker->start);
    qurt_thread_join(worker->thread, &status);
    qurt_sem_destroy(&worker->start);
    free(worker->stack);
  }
  qurt_sem_destroy(&pool->done);
  free(pool);
}

void RunTasks(void* context, Task task, void* argument, int32_t count) {
  ThreadPool* pool = context;
  pool->task = task;
  pool->argument = argument;
  pool->count = count;
  const int32_t busy = count < pool->threads ? count : pool->threads;
  for (int32_t i = 1; i < busy; ++i) qurt_sem_up(&pool->workers[i].start);
  RunShare(pool, 0);
  for (int32_t i = 1; i < busy; ++i) qurt_sem_down(&pool->done);
}
