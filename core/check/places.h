// Where each buffer lies, and the rules that hold whatever the program does at run time.

#ifndef CORE_CHECK_PLACES_H_
#define CORE_CHECK_PLACES_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/ir/ir.h"
#include "core/target/target.h"

namespace sluice::check {

struct Place {
  // Buffers can share bytes only within a space: a pool's workspace, a task's frame in a pool, or a
  // tie that is not planned yet. Any other buffer is a space of its own. A space is numbered after
  // its first buffer.
  ValueId space = -1;
  int64_t offset = 0;
  std::optional<int64_t> bytes;  // Unknown for a parameter of run-time shape.
  const Pool* pool = nullptr;    // Null until a pass chooses one.
  int64_t pool_end = 0;          // What its offset and its slack must stay below.
  bool planned = false;          // `offset` counts from the start of the pool, or of its frame.
  bool callers = false;          // It lies in the caller's own memory.
  int64_t align = 1;             // What its type promises.
  // How aligned the start of its space is known to be.
  int64_t space_align = INT64_MAX;
  const Op* task_loop = nullptr;  // The outermost parallel loop around its `alloc`.
  ValueId frames = -1;            // The buffer that holds its frame, once it lies in one.
  bool starts_written = false;
  bool is_alone = true;    // It shares no byte with another buffer.
  const Op* op = nullptr;  // Null for a parameter.
  Location location;
};

// A kernel's pointers are aligned to their elements at least.
inline int64_t AlignOf(const ExternParam& param) {
  return std::max(param.align, ElementBytes(param.element));
}

class Places {
 public:
  // Rejects unknown pools, accesses that a pool forbids, and offsets that cannot be right.
  static absl::StatusOr<Places> Of(const Module& module, const Target& target);
  // Each buffer by itself, wherever the program puts it.
  static Places Apart(const Module& module);

  const Module& module() const { return *module_; }
  const Place& operator[](ValueId buffer) const { return places_[buffer]; }
  bool ShareBytes(ValueId a, ValueId b) const;
  // Whether they are two buffers that share bytes, of which one is swizzled. Any part of one is
  // then taken to meet any part of the other.
  bool AliasThroughSwizzle(ValueId a, ValueId b) const;
  // The innermost loop of this grid, if the checker is to look for missing barriers there; or null.
  const Op* BlockLoopOf(const Op& grid) const;
  // Whether the threads of a block can see each other's work on it.
  bool IsSharedByThreads(ValueId buffer) const;
  // Outputs that share bytes with other buffers. The caller reads all of each on return.
  std::span<const View> shared_outputs() const { return shared_outputs_; }
  // What a call's views are passed as. Empty for other ops.
  std::span<const ExternParam* const> ParamsOf(const Op& op) const;
  // Whether the op's views `a` and `b` must not overlap, and whether they may be the same instead.
  static bool MustBeDisjoint(const Op& op, int a, int b);
  bool MayBeInPlace(const Op& op, int a, int b) const;

 private:
  explicit Places(const Module& module)
      : module_(&module), places_(module.function.values.size()) {}

  void FindSharers(std::vector<ValueId> buffers);
  absl::Status CheckReservedBytes(std::span<const ValueId> buffers) const;
  absl::Status CheckSwizzled(const Region& region, std::vector<ValueId> live) const;
  absl::Status CheckDmaState(const Op& op, const Target& target) const;
  absl::Status CheckAccess(const Op& op, const Target& target) const;

  const Module* module_;
  bool has_device_ = false;
  std::vector<Place> places_;
  std::vector<View> shared_outputs_;
  absl::flat_hash_map<const Op*, std::vector<const ExternParam*>> params_;
  absl::flat_hash_map<const Op*, const Extern*> callees_;
};

}  // namespace sluice::check

#endif  // CORE_CHECK_PLACES_H_
