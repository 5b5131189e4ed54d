// A pool of threads to lend to a library that was compiled with --threads. pthread_pool.c and
// qurt_pool.c each implement it.

#ifndef EXAMPLES_THREADS_THREAD_POOL_H_
#define EXAMPLES_THREADS_THREAD_POOL_H_

#include <stddef.h>
#include <stdint.h>

typedef struct ThreadPool ThreadPool;
typedef void (*Task)(void* argument, int32_t index);

// Takes NAME_THREAD_COUNT and NAME_TASK_STACK_SIZE. The caller is one of the threads, so this
// starts one fewer. Returns null on failure.
ThreadPool* StartThreads(int32_t threads, size_t task_stack_bytes);
void StopThreads(ThreadPool* pool);

// For NAME_threads.run, with the pool as its context. A pool serves one run at a time.
void RunTasks(void* pool, Task task, void* argument, int32_t count);

#endif  // EXAMPLES_THREADS_THREAD_POOL_H_
