// The bytes that an interpreted program works on.

#ifndef CORE_INTERP_MEMORY_H_
#define CORE_INTERP_MEMORY_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "core/ir/ir.h"
#include "core/ir/ops.h"

namespace sluice::interp {

// SplitMix64, so that a seed means the same with every standard library.
class Noise {
 public:
  explicit Noise(uint64_t seed) : state_(seed) {}

  uint64_t Next();
  void Absorb(std::string_view bytes);
  void Absorb(int64_t number);
  std::string Bytes(int64_t count);

 private:
  uint64_t state_;
};

// Keeps the block that it points into alive, so a late copy may outlast its buffer.
using Pointer = std::shared_ptr<char>;

// A view whose subscripts have been evaluated.
struct Slice {
  Pointer start;
  ElementType element = ElementType::kI8;
  absl::InlinedVector<int64_t, 4> extents;
  absl::InlinedVector<int64_t, 4> strides;

  int64_t Size() const;
  // The selected bytes, in row-major order.
  std::string Read() const;
  void Write(std::string_view bytes) const;
  void ForEachRun(absl::FunctionRef<void(char*, int64_t)> visit) const;
};

inline Slice RunOfBytes(Pointer start, int64_t bytes) {
  return {std::move(start), ElementType::kU8, {bytes}, {1}};
}

// Buffers with an offset in one pool, or with one tie, share a block; any other has its own. Those
// inside a parallel loop have blocks apart from the rest.
class Memory {
 public:
  explicit Memory(const Module& module);

  bool IsShared(ValueId buffer) const { return shared_[buffer] != nullptr; }
  // Null if the buffer does not fit its frame.
  Pointer Allocate(ValueId buffer, int64_t bytes);
  // From now on, the loop's private buffers with an offset in this pool lie in `frame`.
  void SetFrame(const Op& loop, const std::string& pool, const Slice& frame);
  // The shared blocks in which only the loop's private buffers lie.
  std::vector<Slice> PrivateBlocks(const Op& loop);
  // The bytes of all the shared blocks, which Allocate makes on first use.
  int64_t shared_bytes() const { return shared_bytes_; }

 private:
  struct Block {
    PlacementNeeds needs;
    int64_t bytes = 0;
    Pointer start;

    const Pointer& Start();
  };
  enum class Sharing : uint8_t { kWorkspace, kConstants, kTie };
  // By the name of their pool or tie.
  using Blocks = std::map<std::pair<Sharing, std::string>, Block>;

  // `outermost` and `innermost` are the parallel loops around it, or null.
  void PlaceAll(const Function& function, const Region& region, const Op* outermost,
                const Op* innermost);
  void Place(const Function& function, ValueId buffer, const Attributes& attributes,
             Sharing sharing, const Op* loop);

  std::map<const Op*, Blocks> blocks_;  // By the loop that they are private to, or null.
  std::vector<PlacementNeeds> needs_;
  std::vector<Block*> shared_;
  std::vector<int64_t> offsets_;
  int64_t shared_bytes_ = 0;
};

}  // namespace sluice::interp

#endif  // CORE_INTERP_MEMORY_H_
