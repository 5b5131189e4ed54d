// Lends POSIX threads. Between forks they spin for a while, and then sleep.

#define _POSIX_C_SOURCE 200809L

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>

#include "thread_pool.h"

// For the C library, which keeps a thread's own variables on its stack, and for signal handlers.
enum { kSpareStackBytes = 256 * 1024 };
// Waking a thread can take longer than a layer does. These tries last about a millisecond.
enum { kTriesBeforeSleep = 2000 };

typedef struct {
  ThreadPool* pool;
  int32_t index;
  pthread_t thread;
  sem_t start;
} Worker;

struct ThreadPool {
  int32_t threads;
  sem_t done;
  Task task;  // Null tells the workers to end.
  void* argument;
  int32_t count;
  Worker workers[];  // The first is unused: it is the caller.
};

static void Await(sem_t* semaphore) {
  for (int i = 0; i < kTriesBeforeSleep; ++i) {
    if (sem_trywait(semaphore) == 0) return;
    sched_yield();
  }
  while (sem_wait(semaphore) != 0) continue;  // A signal interrupted it.
}

// Thread t of n runs the tasks t, t + n and so on.
static void RunShare(const ThreadPool* pool, int32_t thread) {
  for (int32_t i = thread; i < pool->count; i += pool->threads) pool->task(pool->argument, i);
}

static void* Serve(void* data) {
  Worker* worker = data;
  for (Await(&worker->start); worker->pool->task != NULL; Await(&worker->start)) {
    RunShare(worker->pool, worker->index);
    sem_post(&worker->pool->done);
  }
  return NULL;
}

static int StartWorker(Worker* worker, size_t stack_bytes) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  sem_init(&worker->start, 0, 0);
  const int error = pthread_create(&worker->thread, &attributes, Serve, worker);
  if (error != 0) sem_destroy(&worker->start);
  pthread_attr_destroy(&attributes);
  return error == 0;
}

ThreadPool* StartThreads(int32_t threads, size_t task_stack_bytes) {
  ThreadPool* pool = calloc(1, sizeof(ThreadPool) + threads * sizeof(Worker));
  if (pool == NULL) return NULL;
  sem_init(&pool->done, 0, 0);
  for (pool->threads = 1; pool->threads < threads; ++pool->threads) {
    Worker* worker = &pool->workers[pool->threads];
    *worker = (Worker){.pool = pool, .index = pool->threads};
    if (!StartWorker(worker, task_stack_bytes + kSpareStackBytes)) {
      StopThreads(pool);
      return NULL;
    }
  }
  return pool;
}

void StopThreads(ThreadPool* pool) {
  pool->task = NULL;
  for (int32_t i = 1; i < pool->threads; ++i) {
    sem_post(&pool->workers[i].start);
    pthread_join(pool->workers[i].thread, NULL);
    sem_destroy(&pool->workers[i].start);
  }
  sem_destroy(&pool->done);
  free(pool);
}

void RunTasks(void* context, Task task, void* argument, int32_t count) {
  ThreadPool* pool = context;
  pool->task = task;
  pool->argument = argument;
  pool->count = count;
  const int32_t busy = count < pool->threads ? count : pool->threads;
  for (int32_t i = 1; i < busy; ++i) sem_post(&pool->workers[i].start);
  RunShare(pool, 0);
  for (int32_t i = 1; i < busy; ++i) Await(&pool->done);
}
