// Runs the threads of a block one at a time, each until it must wait for others. That is the order
// in which a missing barrier does the most harm. A late copy spoils its destination, and is made
// only when its own thread waits for it.

#ifndef BACKENDS_CUDA_EMULATOR_BLOCK_H_
#define BACKENDS_CUDA_EMULATOR_BLOCK_H_

#include <ucontext.h>

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "backends/cuda/emulator/settings.h"
#include "backends/host/guarded_memory.h"

namespace sluice::cuda {

class Block {
 public:
  using Entry = void (*)(void** arguments);

  // There is a thread for each of the stacks, and they are whole warps.
  Block(const EmulatorSettings& settings, std::span<const std::span<char>> stacks,
        const host::GuardedMemory& shared);
  ~Block() { current_ = nullptr; }

  // Returns what a GPU would have faulted or hung on, or "".
  std::string Run(Entry entry, void** arguments, uint32_t index);

  // What the running thread did if it touched this address, or "" if that is near none of its
  // memory.
  std::string DescribeStrayAccess(uintptr_t address) const;

  // The one that is running. Its threads call the rest, as runtime/emulated.h describes.
  static Block& Current() { return *current_; }
  static bool IsRunning() { return current_ != nullptr; }
  uint32_t thread_index() const { return running_ - threads_.data(); }
  uint32_t thread_count() const { return threads_.size(); }
  uint32_t index() const { return index_; }
  void* shared() const { return shared_.data(); }

  void* ThreadMemory(const char* name, int64_t bytes, int64_t align);
  void Agree(intptr_t value, intptr_t line);
  void Barrier();
  void Gather(uint32_t lanes, const void* mine, size_t bytes, void* all);
  void CopyAsync(void* to, const void* from, uint32_t bytes);
  void Commit() { ++running_->commits; }
  void Wait(uint32_t in_flight);

 private:
  enum class State : uint8_t { kReady, kAtBarrier, kGathering, kDone };

  struct Copy {
    void* to;
    const void* from;
    uint32_t bytes;
    int64_t group;
  };

  struct Gathering {
    uint32_t lanes = 0;
    const void* mine = nullptr;
    size_t bytes = 0;
    void* all = nullptr;
  };

  struct Thread {
    std::span<char> stack;
    ucontext_t context = {};
    State state = State::kReady;
    Gathering gathering;
    std::deque<Copy> copies;
    int64_t commits = 0;
    size_t agreements = 0;
    std::map<const char*, std::unique_ptr<host::GuardedMemory>> parts;  // By the buffer's name.
  };

  static void StartThread();
  // Until none of its threads can go on.
  void RunWarp(uint32_t warp);
  void Suspend(State state);
  void Fail(const std::string& text);
  bool IsShared(const void* address, uint32_t bytes) const;

  static inline Block* current_ = nullptr;

  const int32_t dma_;
  const host::GuardedMemory& shared_;
  std::mt19937_64 random_;
  std::vector<Thread> threads_;
  ucontext_t scheduler_ = {};
  Thread* running_ = nullptr;
  Entry entry_ = nullptr;
  void** arguments_ = nullptr;
  uint32_t index_ = 0;
  std::vector<intptr_t> agreed_;  // What the first thread to come gave, each time.
  std::string fault_;
};

}  // namespace sluice::cuda

#endif  // BACKENDS_CUDA_EMULATOR_BLOCK_H_
