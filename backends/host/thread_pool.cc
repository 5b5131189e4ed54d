#include "backends/host/thread_pool.h"

#include <sched.h>

#include <algorithm>

namespace sluice::host {
namespace {

// Waking a thread can take longer than a layer does. These tries last about a millisecond.
constexpr int kTriesBeforeSleep = 2000;

void Await(sem_t& semaphore) {
  for (int i = 0; i < kTriesBeforeSleep; ++i) {
    if (sem_trywait(&semaphore) == 0) return;
    sched_yield();
  }
  while (sem_wait(&semaphore) != 0) continue;  // A signal interrupted it.
}

}  // namespace

int ThreadPool::Start(std::span<const std::span<char>> stacks, void (*set_up)()) {
  set_up_ = set_up;
  sem_init(&done_, 0, 0);
  for (const std::span<char> stack : stacks) {
    workers_.push_back({this, static_cast<int32_t>(workers_.size() + 1)});
    sem_init(&workers_.back().start, 0, 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack.data(), stack.size());
    pthread_t thread;
    const int error = pthread_create(&thread, &attributes, Serve, &workers_.back());
    pthread_attr_destroy(&attributes);
    if (error != 0) return error;
  }
  return 0;
}

void* ThreadPool::Serve(void* worker) {
  auto& [pool, index, start] = *static_cast<Worker*>(worker);
  pool->set_up_();
  for (;;) {
    Await(start);
    pool->RunShare(index);
    sem_post(&pool->done_);
  }
}

void ThreadPool::Run(void* context, Task task, void* argument, int32_t count) {
  ThreadPool& pool = *static_cast<ThreadPool*>(context);
  pool.task_ = task;
  pool.argument_ = argument;
  pool.count_ = count;
  const int64_t helpers = std::min<int64_t>(std::ssize(pool.workers_), count - 1);
  for (int64_t i = 0; i < helpers; ++i) sem_post(&pool.workers_[i].start);
  pool.RunShare(0);
  for (int64_t i = 0; i < helpers; ++i) Await(pool.done_);
}

void ThreadPool::RunShare(int32_t thread) const {
  const auto threads = static_cast<int32_t>(workers_.size() + 1);
  for (int32_t index = thread; index < count_; index += threads) task_(argument_, index);
}

}  // namespace sluice::host
