#include "backends/cortex_m/qemu/meter.h"

#include <algorithm>
#include <utility>

namespace sluice::cortex_m {
namespace {

using enum Instruction::Kind;

constexpr int64_t kDivisionCycles = 7;
constexpr int64_t kTakenBranchCycles = 2;  // Added to the branch's own.

struct Cost {
  int64_t cycles = 1;
  RunCounter cause = &RunCounters::slow_instruction_cycles;  // Of those after the first.
};

Cost M4Cost(const Instruction& before, const Instruction& instruction) {
  switch (instruction.kind) {
    case kLoad: {
      const bool overlaps =
          before.kind == kLoad && (before.loaded & instruction.address_registers) == 0;
      return {overlaps ? 1 : 2, &RunCounters::scalar_access_cycles};
    }
    case kPair:
      return {3, &RunCounters::scalar_access_cycles};
    case kList:
      return {1 + instruction.count, &RunCounters::scalar_access_cycles};
    case kDivide:
      return {kDivisionCycles};
    default:
      return {};
  }
}

Cost M55Cost(const Instruction& before, const Instruction& instruction) {
  switch (instruction.kind) {
    case kVectorMemory:
    case kVectorMultiply:
    case kVectorInteger: {
      const Instruction::Kind busy_unit = before.kind == kGather ? kVectorMemory : before.kind;
      return {busy_unit == instruction.kind ? 2 : 1, &RunCounters::interlock_cycles};
    }
    case kGather:
      return {instruction.count};
    case kList:
      return {(instruction.count + 1) / 2, &RunCounters::scalar_access_cycles};
    case kLoopEnd:
      return {0};
    case kDivide:
      return {kDivisionCycles};
    default:
      return {};
  }
}

}  // namespace

Meter::Meter(const TimingJob& job)
    : core_(job.core),
      displaced_(job.displaced),
      trace_(job.trace),
      timing_{.layers = sim::CountersFor(job.marks)} {}

void Meter::Charge(const Instruction& before, const Instruction& instruction,
                   RunCounters& to) const {
  const Cost cost =
      core_ == CoreModel::kM4 ? M4Cost(before, instruction) : M55Cost(before, instruction);
  ++to.packets;
  to.cycles += cost.cycles;
  if (cost.cycles > 1) to.*cost.cause += cost.cycles - 1;
}

void Meter::Append(const Instruction& instruction, uint32_t bytes, Block& block) const {
  if (block.begin == block.end) {
    block.first = instruction;
  } else {
    Charge(block.last.value_or(Instruction()), instruction, block.rest);
  }
  block.end += bytes;
  block.ends_loop = instruction.kind == kLoopEnd;
  if (!block.ends_loop) block.last = instruction;
}

void Meter::Run(const Block& block) {
  if (previous_ != nullptr && previous_->end != block.begin && !previous_->ends_loop) {
    span_.cycles += kTakenBranchCycles;
    span_.slow_instruction_cycles += kTakenBranchCycles;
  }
  if (block.layer && *block.layer != layer_) {
    EndSpan();
    layer_ = *block.layer;
  }
  Charge(before_, block.first, span_);
  span_ += block.rest;
  if (block.last) before_ = *block.last;
  previous_ = &block;
}

void Meter::Access(uint32_t address, uint32_t bytes) {
  for (const Extent& extent : displaced_) {
    if (address - extent.begin >= extent.bytes) continue;
    address -= extent.begin;
    break;
  }
  if ((address & (std::min<uint32_t>(bytes, sizeof(uint32_t)) - 1)) == 0) return;
  ++span_.cycles;
  ++span_.unaligned_cycles;
}

void Meter::EndSpan() {
  const uint64_t end = span_begin_ + span_.cycles;
  if (trace_) AddSpan({sim::Span::Kind::kCompute, layer_, span_begin_, end}, timing_.timeline);
  timing_.layers[layer_ + 1] += std::exchange(span_, {});
  span_begin_ = end;
}

Timing Meter::Finish() {
  EndSpan();
  return std::move(timing_);
}

}  // namespace sluice::cortex_m
