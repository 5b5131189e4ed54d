// The threads that a run lends to a library. They last until the process ends.

#ifndef BACKENDS_HOST_THREAD_POOL_H_
#define BACKENDS_HOST_THREAD_POOL_H_

#include <pthread.h>
#include <semaphore.h>

#include <cstdint>
#include <deque>
#include <span>

namespace sluice::host {

class ThreadPool {
 public:
  using Task = void (*)(void* argument, int32_t index);

  // As a generated NAME_threads.
  struct Loan {
    void (*run)(void* context, Task task, void* argument, int32_t count);
    void* context;
  };

  // Starts a thread on each stack, beside the caller's. Each first calls `set_up`. Returns an
  // errno.
  int Start(std::span<const std::span<char>> stacks, void (*set_up)());
  const Loan& loan() const { return loan_; }

 private:
  struct Worker {
    ThreadPool* pool;
    int32_t index;
    sem_t start;
  };

  static void* Serve(void* worker);
  static void Run(void* context, Task task, void* argument, int32_t count);
  // Thread t of n takes the tasks t, t + n and so on.
  void RunShare(int32_t thread) const;

  Loan loan_ = {Run, this};
  std::deque<Worker> workers_;
  void (*set_up_)() = nullptr;
  sem_t done_ = {};
  Task task_ = nullptr;
  void* argument_ = nullptr;
  int32_t count_ = 0;
};

}  // namespace sluice::host

#endif  // BACKENDS_HOST_THREAD_POOL_H_
