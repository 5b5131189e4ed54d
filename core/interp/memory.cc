#include "core/interp/memory.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "core/ir/integers.h"
#include "core/ir/views.h"

namespace sluice::interp {
namespace {

// Vector kernels may round their loads out to a whole register.
constexpr int64_t kLeastAlign = 128;
constexpr char kUnwritten = 0x5a;

Pointer NewBlock(int64_t bytes, const PlacementNeeds& needs) {
  const int64_t align = std::max(needs.align, kLeastAlign);
  auto owner =
      std::make_shared<std::string>(needs.underread + align + bytes + needs.overread, kUnwritten);
  const auto base = reinterpret_cast<intptr_t>(owner->data());
  return Pointer(owner, owner->data() + (RoundUp(base + needs.underread, align) - base));
}

}  // namespace

uint64_t Noise::Next() {
  uint64_t z = state_ += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

void Noise::Absorb(int64_t number) { state_ = Next() ^ static_cast<uint64_t>(number); }

void Noise::Absorb(std::string_view bytes) {
  for (size_t at = 0; at < bytes.size(); at += sizeof(int64_t)) {
    int64_t word = 0;
    std::memcpy(&word, bytes.data() + at, std::min(sizeof(word), bytes.size() - at));
    Absorb(word);
  }
}

std::string Noise::Bytes(int64_t count) {
  std::string bytes(RoundUp(count, sizeof(uint64_t)), 0);
  for (size_t at = 0; at < bytes.size(); at += sizeof(uint64_t)) {
    const uint64_t word = Next();
    std::memcpy(bytes.data() + at, &word, sizeof(word));
  }
  bytes.resize(count);
  return bytes;
}

int64_t Slice::Size() const {
  if (std::ranges::count(extents, 0) > 0) return 0;
  int64_t bytes = ElementBytes(element);
  for (int64_t extent : extents) bytes *= extent;
  return bytes;
}

void Slice::ForEachRun(absl::FunctionRef<void(char*, int64_t)> visit) const {
  const int64_t size = Size();
  int64_t run = ElementBytes(element);
  int outer = extents.size();
  while (size > 0 && outer > 0 && strides[outer - 1] == run) run *= extents[--outer];
  for (int64_t number = 0; number < size / run; ++number) {
    char* at = start.get();
    int64_t rest = number;
    for (int d = outer - 1; d >= 0; --d) {
      at += rest % extents[d] * strides[d];
      rest /= extents[d];
    }
    visit(at, run);
  }
}

std::string Slice::Read() const {
  std::string bytes;
  bytes.reserve(Size());
  ForEachRun([&](char* at, int64_t count) { bytes.append(at, count); });
  return bytes;
}

void Slice::Write(std::string_view bytes) const {
  ForEachRun([&](char* at, int64_t count) { bytes.remove_prefix(bytes.copy(at, count)); });
}

Memory::Memory(const Module& module)
    : needs_(PlacementNeedsOf(module)),
      shared_(module.function.values.size()),
      offsets_(module.function.values.size()) {
  const Function& function = module.function;
  for (const Param& param : function.params) {
    if (function.IsBuffer(param.value)) {
      Place(function, param.value, param.attributes, Sharing::kWorkspace, nullptr);
    }
  }
  PlaceAll(function, function.body, nullptr, nullptr);
  for (const auto& [loop, blocks] : blocks_) {
    for (const auto& [key, block] : blocks) shared_bytes_ += block.bytes;
  }
}

void Memory::PlaceAll(const Function& function, const Region& region, const Op* outermost,
                      const Op* innermost) {
  for (const Op& op : region.ops) {
    if (op.kind == OpKind::kAlloc) {
      Place(function, op.results[0], op.attributes, Sharing::kWorkspace,
            op.attributes.Has(attr::kOffset) ? outermost : innermost);
    } else if (op.kind == OpKind::kConstant) {
      Place(function, op.results[0], op.attributes, Sharing::kConstants, nullptr);
    }
    const Op* loop = op.kind == OpKind::kParallel ? &op : innermost;
    for (const Region& inner : op.regions) {
      PlaceAll(function, inner, outermost != nullptr ? outermost : loop, loop);
    }
  }
}

void Memory::Place(const Function& function, ValueId buffer, const Attributes& attributes,
                   Sharing sharing, const Op* loop) {
  const BufferType& type = function.TypeOf(buffer);
  const Expr bytes = BufferBytes(type);
  const bool planned = attributes.Has(attr::kOffset);
  if (!bytes.IsConstant() || (!planned && !attributes.Has(attr::kTie))) return;
  Block& block = planned ? blocks_[loop][{sharing, type.pool}]
                         : blocks_[loop][{Sharing::kTie, attributes.String(attr::kTie)}];
  shared_[buffer] = &block;
  offsets_[buffer] = attributes.Int(planned ? attr::kOffset : attr::kTieOffset).value_or(0);
  block.bytes = std::max(block.bytes, offsets_[buffer] + bytes.constant());
  const PlacementNeeds& needs = needs_[buffer];
  block.needs = {std::max(block.needs.align, needs.align),
                 std::max(block.needs.underread, needs.underread - offsets_[buffer]),
                 std::max(block.needs.overread, needs.overread)};
}

const Pointer& Memory::Block::Start() {
  if (start == nullptr) start = NewBlock(bytes, needs);
  return start;
}

Pointer Memory::Allocate(ValueId buffer, int64_t bytes) {
  if (!IsShared(buffer)) return NewBlock(bytes, needs_[buffer]);
  Block& block = *shared_[buffer];
  if (offsets_[buffer] + bytes > block.bytes) return nullptr;
  return Pointer(block.Start(), block.Start().get() + offsets_[buffer]);
}

void Memory::SetFrame(const Op& loop, const std::string& pool, const Slice& frame) {
  blocks_[&loop][{Sharing::kWorkspace, pool}] = {.bytes = frame.Size(), .start = frame.start};
}

std::vector<Slice> Memory::PrivateBlocks(const Op& loop) {
  std::vector<Slice> slices;
  for (auto& [key, block] : blocks_[&loop])
    slices.push_back(RunOfBytes(block.Start(), block.bytes));
  return slices;
}

}  // namespace sluice::interp
