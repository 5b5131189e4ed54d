#include "backends/hexagon/sim/engine.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace sluice::hexagon::sim {

void Engine::Start(uint32_t descriptor, uint64_t now, std::vector<Span>& spans) {
  if (Running()) return Fail("dmstart was issued while a chain was running");
  Submit(descriptor, now, spans);
}

void Engine::Link(uint32_t tail, uint64_t now, std::vector<Span>& spans) {
  if (Running() && tail != tail_.address) return Fail("dmlink was not given the chain's tail");
  const auto descriptor = memory_.Load<uint32_t>(tail);
  if (descriptor == tail || (tail == tail_.address && !Untouched(tail_))) {
    return Fail("the chain's tail was reused while it was the tail");
  }
  Submit(descriptor, now, spans);
}

void Engine::Pause() {
  transfers_.clear();
  ended_ = moved_ = 0;
  awaited_end_ = 0;
  tail_ = {};
  failed_ = false;
}

EngineStatus Engine::Status() const {
  if (failed_) return EngineStatus::kError;
  return Running() ? EngineStatus::kRunning : EngineStatus::kIdle;
}

EngineStatus Engine::ReadStatus() {
  if (Status() == EngineStatus::kIdle) Retire(transfers_.size());
  return Status();
}

uint64_t Engine::TakeAwaitedEnd() { return std::exchange(awaited_end_, 0); }

void Engine::Submit(uint32_t address, uint64_t now, std::vector<Span>& spans) {
  if (failed_) return;
  do {
    FetchedDescriptor descriptor;
    const std::string problem = Fetch(address, descriptor);
    if (!problem.empty()) return Fail("a DMA descriptor " + problem);
    spans.push_back(Enqueue(descriptor, now));
    RunEvents(now);
    address = descriptor.words[kNext];
  } while (address != 0);
}

std::string Engine::Fetch(uint32_t address, FetchedDescriptor& descriptor) {
  for (const Transfer& transfer : transfers_) {
    if (transfer.descriptor.address == address) return "was reused before it was seen to end";
  }
  if (released_.erase(address) == 0) return "was submitted without a release";
  return FetchDescriptor(memory_, address, model_.wide_descriptors, descriptor);
}

Span Engine::Enqueue(const FetchedDescriptor& descriptor, uint64_t now) {
  const uint64_t bytes = uint64_t{descriptor.width} * descriptor.rows;
  const uint64_t begin = std::max(now, ChainEnd());
  const uint64_t own_cycles =
      model_.descriptor_cycles + uint64_t{model_.row_cycles} * descriptor.rows;
  const uint64_t end = bus_.Reserve(begin + own_cycles,
                                    (bytes + model_.bytes_per_cycle - 1) / model_.bytes_per_cycle);
  if (model_.completion != Completion::kEager) {
    for (uint32_t row = 0; row < descriptor.rows; ++row) {
      std::memset(memory_.At(descriptor.DestinationRow(row)), kPoison, descriptor.width);
    }
  }
  transfers_.push_back({descriptor, end, ChooseMoveTime(now, end)});
  tail_ = descriptor;
  descriptors_begin_ = std::min(descriptors_begin_, descriptor.address);
  descriptors_end_ = std::max(descriptors_end_, descriptor.address + descriptor.size);
  return {Span::Kind::kTransfer, kNoLayer, begin, end, bytes};
}

uint64_t Engine::ChooseMoveTime(uint64_t now, uint64_t end) {
  switch (model_.completion) {
    case Completion::kTimed:
      return end;
    case Completion::kLate:
      return kNever;
    case Completion::kEager:
      return now;
    case Completion::kRandom:
      break;
  }
  // Most faults show at one of the extremes, so each gets a quarter.
  const uint64_t draw = random_();
  if (draw % 4 == 0) return now;
  if (draw % 4 == 1) return kNever;
  return now + draw / 4 % (2 * (end - now) + 1);
}

void Engine::RunEvents(uint64_t now) {
  while (moved_ < transfers_.size() && transfers_[moved_].move_time <= now) {
    Move(transfers_[moved_++].descriptor);
  }
  while (Running() && transfers_[ended_].end <= now) {
    const FetchedDescriptor& descriptor = transfers_[ended_++].descriptor;
    if (!Untouched(descriptor)) return Fail("a DMA descriptor was rewritten before it ended");
    WriteBack(descriptor);
  }
  next_event_ = std::min(Running() ? transfers_[ended_].end : kNever,
                         moved_ < transfers_.size() ? transfers_[moved_].move_time : kNever);
}

void Engine::Move(const FetchedDescriptor& descriptor) {
  for (uint32_t row = 0; row < descriptor.rows; ++row) {
    std::memmove(memory_.At(descriptor.DestinationRow(row)), memory_.At(descriptor.SourceRow(row)),
                 descriptor.width);
  }
}

// Leaves the addresses past the end, so that a descriptor cannot be reused
// without being rewritten.
void Engine::WriteBack(const FetchedDescriptor& descriptor) {
  FetchedDescriptor ended = descriptor;
  ended.words[kControl] |= kDoneBit;
  ended.words[kSource] = descriptor.SourceRow(descriptor.rows);
  ended.words[kDestination] = descriptor.DestinationRow(descriptor.rows);
  std::memcpy(memory_.At(ended.address + 4 * kControl), &ended.words[kControl], ended.size - 4);
  if (ended.address == tail_.address) tail_ = ended;

  caches_.DropDescriptor(descriptor.address, descriptor.size);
  if (!descriptor.destination_region->cached) return;
  for (uint32_t row = 0; row < descriptor.rows; ++row) {
    caches_.DropData(descriptor.DestinationRow(row), descriptor.width);
  }
}

// Only the link to the next descriptor may change.
bool Engine::Untouched(const FetchedDescriptor& descriptor) const {
  return std::memcmp(memory_.At(descriptor.address + 4 * kControl), &descriptor.words[kControl],
                     descriptor.size - 4) == 0;
}

bool Engine::NoteDescriptorLoad(uint32_t address, uint32_t size) {
  for (size_t i = 0; i < transfers_.size(); ++i) {
    const uint32_t done_byte = transfers_[i].descriptor.address + 4 * kControl + 3;
    if (done_byte - address >= size) continue;
    if (i < ended_) {
      Retire(i + 1);
      return false;
    }
    awaited_end_ = transfers_[i].end;
    return true;
  }
  return false;
}

void Engine::Retire(size_t count) {
  while (moved_ < count) Move(transfers_[moved_++].descriptor);
  for (size_t i = 0; i < count; ++i) transfers_.pop_front();
  moved_ -= count;
  ended_ -= count;
  awaited_end_ = 0;
  next_event_ = 0;
}

void Engine::Fail(std::string violation) {
  if (violation_.empty()) violation_ = std::move(violation);
  Pause();
  failed_ = true;
}

}  // namespace sluice::hexagon::sim
