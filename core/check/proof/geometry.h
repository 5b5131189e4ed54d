// Views as boxes of indices, and single bytes within them.

#ifndef CORE_CHECK_PROOF_GEOMETRY_H_
#define CORE_CHECK_PROOF_GEOMETRY_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "core/check/places.h"
#include "core/check/proof/environments.h"
#include "core/check/solver/algebra.h"

namespace sluice::check {

struct Box {
  struct Side {
    Term start;
    Term extent;  // 1 for a single index.
    Term last;
  };
  const View* view = nullptr;
  std::vector<Side> sides;
  Formula nonempty = Formula::True();
};

// An arbitrary byte of a view that is in bounds. It exists wherever `inside` holds.
struct Point {
  const View* view = nullptr;
  std::vector<Term> indices;
  Term byte;  // Within its element.
  Formula inside = Formula::True();
};

class Geometry {
 public:
  Geometry(const Places& places, Environments& envs, Algebra& algebra)
      : places_(places), function_(places.module().function), envs_(envs), algebra_(algebra) {}

  const Box& BoxOf(const View& view, Environment* env);
  Point AnyByteOf(const Box& box);
  // The point's indices in the array that `view` selects from, which must share its space. Unless
  // that is the point's own array, one more follows, which is 0 if the byte lies in an element.
  std::vector<Term> IndicesIn(const View& view, const Point& point);
  Formula Contains(const Box& box, const Point& point);

 private:
  // Of an array of static shape, in bytes.
  const std::vector<int64_t>& StridesOf(const View& view);

  const Places& places_;
  const Function& function_;
  Environments& envs_;
  Algebra& algebra_;
  absl::node_hash_map<std::pair<const View*, Environment*>, Box> boxes_;
  absl::node_hash_map<const View*, std::vector<int64_t>> strides_;
};

}  // namespace sluice::check

#endif  // CORE_CHECK_PROOF_GEOMETRY_H_
