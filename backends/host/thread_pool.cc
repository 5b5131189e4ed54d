#include "backends/host/thread_pool.h"

namespace sluice::host {

int ThreadPool::Start(std::span<const std::span<char>> stacks, void (*set_up)()) {
  set_up_ = set_up;
  if (const int error = pthread_barrier_init(&barrier_, nullptr, stacks.size() + 1)) return error;
  for (const std::span<char> stack : stacks) {
    workers_.push_back({this, static_cast<int32_t>(workers_.size() + 1)});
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
  const auto [pool, index] = *static_cast<Worker*>(worker);
  pool->set_up_();
  for (;;) pool->TakePart(index);
}

void ThreadPool::Run(void* context, Task task, void* argument, int32_t count) {
  ThreadPool& pool = *static_cast<ThreadPool*>(context);
  pool.task_ = task;
  pool.argument_ = argument;
  pool.count_ = count;
  pool.TakePart(0);
}

void ThreadPool::TakePart(int32_t thread) {
  pthread_barrier_wait(&barrier_);
  const auto threads = static_cast<int32_t>(workers_.size() + 1);
  for (int32_t index = thread; index < count_; index += threads) task_(argument_, index);
  pthread_barrier_wait(&barrier_);
}

}  // namespace sluice::host
