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
  enum class Sharing : uint8_t { kWorkspace, kConstants, kTie };
  std::map<std::pair<Sharing, std::string>, std::shared_ptr<Block>> blocks;
  auto place = [&](ValueId buffer, const Attributes& attributes, Sharing sharing) {
    const BufferType& type = module.function.TypeOf(buffer);
    const Expr bytes = BufferBytes(type);
    const bool planned = attributes.Has(attr::kOffset);
    if (!bytes.IsConstant() || (!planned && !attributes.Has(attr::kTie))) return;
    auto& block = planned ? blocks[{sharing, type.pool}]
                          : blocks[{Sharing::kTie, attributes.String(attr::kTie)}];
    if (block == nullptr) block = std::make_shared<Block>();
    shared_[buffer] = block;
    offsets_[buffer] = attributes.Int(planned ? attr::kOffset : attr::kTieOffset).value_or(0);
    block->bytes = std::max(block->bytes, offsets_[buffer] + bytes.constant());
    const PlacementNeeds& needs = needs_[buffer];
    block->needs = {std::max(block->needs.align, needs.align),
                    std::max(block->needs.underread, needs.underread - offsets_[buffer]),
                    std::max(block->needs.overread, needs.overread)};
  };
  for (const Param& param : module.function.params) {
    if (module.function.IsBuffer(param.value)) {
      place(param.value, param.attributes, Sharing::kWorkspace);
    }
  }
  Walk(module.function.body, [&](const Op& op) {
    if (op.kind == OpKind::kAlloc) place(op.results[0], op.attributes, Sharing::kWorkspace);
    if (op.kind == OpKind::kConstant) place(op.results[0], op.attributes, Sharing::kConstants);
  });
  for (const auto& [key, block] : blocks) shared_bytes_ += block->bytes;
}

Pointer Memory::Allocate(ValueId buffer, int64_t bytes) {
  if (!IsShared(buffer)) return NewBlock(bytes, needs_[buffer]);
  Block& block = *shared_[buffer];
  if (block.start == nullptr) block.start = NewBlock(block.bytes, block.needs);
  return Pointer(block.start, block.start.get() + offsets_[buffer]);
}

}  // namespace sluice::interp
