// The functions of QuRT that threads/qurt_pool.c calls, made of POSIX threads.

#ifndef EXAMPLES_TESTDATA_QURT_H_
#define EXAMPLES_TESTDATA_QURT_H_

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#define QURT_EOK 0

typedef sem_t qurt_sem_t;
typedef pthread_t qurt_thread_t;

typedef struct {
  void* stack;
  unsigned stack_bytes;
  unsigned short priority;
} qurt_thread_attr_t;

typedef struct {
  void (*entry)(void*);
  void* argument;
} Start;

static void qurt_sem_init_val(qurt_sem_t* sem, unsigned short value) { sem_init(sem, 0, value); }
static void qurt_sem_destroy(qurt_sem_t* sem) { sem_destroy(sem); }
static int qurt_sem_up(qurt_sem_t* sem) { return sem_post(sem); }
static int qurt_sem_down(qurt_sem_t* sem) { return sem_wait(sem); }

static void qurt_thread_attr_init(qurt_thread_attr_t* a) { *a = (qurt_thread_attr_t){0}; }
static void qurt_thread_attr_set_stack_addr(qurt_thread_attr_t* a, void* at) { a->stack = at; }
static void qurt_thread_attr_set_stack_size(qurt_thread_attr_t* a, unsigned n) {
  a->stack_bytes = n;
}
static void qurt_thread_attr_set_priority(qurt_thread_attr_t* a, unsigned short p) {
  a->priority = p;
}

static qurt_thread_t qurt_thread_get_id(void) { return pthread_self(); }
static int qurt_thread_get_priority(qurt_thread_t thread) { return thread != 0 ? 192 : -1; }
static void qurt_thread_exit(int status) { pthread_exit((void*)(long)status); }

static int qurt_thread_join(qurt_thread_t thread, int* status) {
  *status = 0;
  return pthread_join(thread, NULL);
}

static void* Begin(void* data) {
  const Start start = *(Start*)data;
  free(data);
  start.entry(start.argument);
  abort();  // A thread must end with qurt_thread_exit.
}

static int qurt_thread_create(qurt_thread_t* thread, qurt_thread_attr_t* a, void (*entry)(void*),
                              void* argument) {
  if (a->stack == NULL || a->stack_bytes % 8 != 0 || a->priority == 0) return 1;
  Start* start = malloc(sizeof(Start));
  *start = (Start){entry, argument};
  return pthread_create(thread, NULL, Begin, start);
}

#endif  // EXAMPLES_TESTDATA_QURT_H_
