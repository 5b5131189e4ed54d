#include "backends/cuda/emulator/block.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/cuda/runtime/shapes.h"

namespace sluice::cuda {
namespace {

// As any type of float, bytes of this are not a number.
constexpr char kSpoilt = '\xff';

// Unlike std::shuffle's, the order is the same with every standard library.
std::vector<uint32_t> RandomOrder(uint32_t count, std::mt19937_64& random) {
  std::vector<uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (uint32_t i = count; i > 1; --i) std::swap(order[i - 1], order[random() % i]);
  return order;
}

}  // namespace

Block::Block(const EmulatorSettings& settings, std::span<const std::span<char>> stacks,
             const host::GuardedMemory& shared)
    : dma_(settings.dma), shared_(shared), random_(settings.seed), threads_(stacks.size()) {
  for (size_t i = 0; i < stacks.size(); ++i) {
    threads_[i].stack = stacks[i];
    getcontext(&threads_[i].context);
  }
}

std::string Block::Run(Entry entry, void** arguments, uint32_t index) {
  current_ = this;
  entry_ = entry;
  arguments_ = arguments;
  index_ = index;
  agreed_.clear();
  std::fill_n(shared_.data(), shared_.size(), kSpoilt);
  for (Thread& thread : threads_) {
    thread.state = State::kReady;
    thread.copies.clear();
    thread.agreements = 0;
    thread.context.uc_stack = {.ss_sp = thread.stack.data(), .ss_size = thread.stack.size()};
    makecontext(&thread.context, StartThread, 0);
  }
  while (true) {
    for (const uint32_t warp : RandomOrder(thread_count() / kWarpThreads, random_)) RunWarp(warp);
    if (!fault_.empty()) return fault_;
    const auto in_state = [&](State state) {
      return std::ranges::find(threads_, state, &Thread::state);
    };
    const auto stuck = [&](auto thread, const char* what) {
      return absl::StrCat("thread ", thread - threads_.begin(), " of block ", index_, " waits ",
                          what);
    };
    if (const auto thread = in_state(State::kGathering); thread != threads_.end()) {
      return stuck(thread, "for lanes of its warp that never come");
    }
    const auto waiting = in_state(State::kAtBarrier);
    if (waiting == threads_.end()) return "";
    if (in_state(State::kDone) != threads_.end())
      return stuck(waiting, "at a barrier that others never reach");
    for (Thread& thread : threads_) thread.state = State::kReady;
  }
}

void Block::StartThread() {
  Block& block = Current();
  block.entry_(block.arguments_);
  block.Suspend(State::kDone);
}

void Block::RunWarp(uint32_t warp) {
  const std::vector<uint32_t> lanes = RandomOrder(kWarpThreads, random_);
  for (bool any_ran = true; std::exchange(any_ran, false);) {
    for (const uint32_t lane : lanes) {
      running_ = &threads_[warp * kWarpThreads + lane];
      if (running_->state != State::kReady || !fault_.empty()) continue;
      any_ran = true;
      swapcontext(&scheduler_, &running_->context);
    }
  }
}

void Block::Suspend(State state) {
  running_->state = state;
  swapcontext(&running_->context, &scheduler_);
}

void Block::Fail(const std::string& text) {
  fault_ = absl::StrCat("thread ", thread_index(), " of block ", index_, " ", text);
  Suspend(State::kDone);
}

std::string Block::DescribeStrayAccess(uintptr_t address) const {
  const auto describe = [&](const host::GuardedMemory& memory, const std::string& name) {
    return absl::StrCat("thread ", thread_index(), " of block ", index_, " touched byte ",
                        *memory.OffsetOf(address), " of ", name, ", which has ", memory.size(),
                        " bytes");
  };
  if (shared_.OffsetOf(address)) return describe(shared_, "shared memory");
  for (const auto& [name, part] : running_->parts) {
    if (part->OffsetOf(address)) return describe(*part, absl::StrCat("its own part of ", name));
  }
  return "";
}

void* Block::ThreadMemory(const char* name, int64_t bytes, int64_t align) {
  std::unique_ptr<host::GuardedMemory>& part = running_->parts[name];
  if (part == nullptr) {
    absl::StatusOr<std::unique_ptr<host::GuardedMemory>> made =
        host::GuardedMemory::Create(bytes, align, 0);
    if (!made.ok()) Fail(absl::StrCat("gets no memory for ", name));
    part = *std::move(made);
  }
  return std::memset(part->data(), kSpoilt, bytes);
}

void Block::Agree(intptr_t value, intptr_t line) {
  const size_t turn = running_->agreements++;
  if (turn == agreed_.size()) agreed_.push_back(value);
  if (agreed_[turn] == value) return;
  Fail(absl::StrCat("gets ", value, " from the call at line ", line, ", and another got ",
                    agreed_[turn], "; a kernel must return the same to every thread"));
}

void Block::Barrier() { Suspend(State::kAtBarrier); }

void Block::Gather(uint32_t lanes, const void* mine, size_t bytes, void* all) {
  const uint32_t own_lane = thread_index() % kWarpThreads;
  if ((lanes >> own_lane & 1) == 0) return Fail("leaves its own lane out of a warp's mask");
  running_->gathering = {lanes, mine, bytes, all};
  running_->state = State::kGathering;
  const std::span<Thread> warp(running_ - own_lane, kWarpThreads);
  const auto takes_part = [&](const Thread& thread) {
    return (lanes >> (&thread - warp.data()) & 1) != 0;
  };
  const bool all_came = std::ranges::all_of(warp, [&](const Thread& thread) {
    return !takes_part(thread) ||
           (thread.state == State::kGathering && thread.gathering.lanes == lanes &&
            thread.gathering.bytes == bytes);
  });
  if (!all_came) return Suspend(State::kGathering);
  for (const Thread& thread : warp) {
    if (takes_part(thread))
      std::memcpy(static_cast<char*>(all) + (&thread - warp.data()) * bytes, thread.gathering.mine,
                  bytes);
  }
  for (Thread& thread : warp) {
    if (!takes_part(thread)) continue;
    thread.state = State::kReady;
    if (&thread != running_) std::memcpy(thread.gathering.all, all, kWarpThreads * bytes);
  }
}

bool Block::IsShared(const void* address, uint32_t bytes) const {
  const uintptr_t offset =
      reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(shared_.data());
  const auto size = static_cast<uintptr_t>(shared_.size());
  return offset < size && offset + bytes <= size;
}

void Block::CopyAsync(void* to, const void* from, uint32_t bytes) {
  if (!IsShared(to, bytes) || IsShared(from, 1))
    return Fail("starts a copy that is not from global to shared memory");
  if ((reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from)) % bytes != 0) {
    return Fail("starts a misaligned copy");
  }
  if (dma_ == SLUICE_DMA_EAGER || (dma_ == SLUICE_DMA_RANDOM && random_() % 2 == 0)) {
    std::memcpy(to, from, bytes);
    return;
  }
  std::memset(to, kSpoilt, bytes);
  running_->copies.push_back({to, from, bytes, running_->commits});
}

void Block::Wait(uint32_t in_flight) {
  std::deque<Copy>& copies = running_->copies;
  for (; !copies.empty() && copies.front().group < running_->commits - in_flight;
       copies.pop_front()) {
    std::memcpy(copies.front().to, copies.front().from, copies.front().bytes);
  }
}

}  // namespace sluice::cuda
