// The accesses that a replay of one block has made since its last barrier.

#ifndef CORE_CHECK_UNSYNCHRONISED_H_
#define CORE_CHECK_UNSYNCHRONISED_H_

#include <map>
#include <vector>

#include "core/check/bytes.h"
#include "core/check/effort.h"
#include "core/check/findings.h"
#include "core/check/places.h"

namespace sluice::check {

class Unsynchronised {
 public:
  Unsynchronised(const Places& places, Effort& effort) : places_(places), effort_(effort) {}

  void Add(Touch touch);
  void Clear() { buffers_.clear(); }
  // One that an access to these bytes of `view` conflicts with, or null.
  const Site* Against(const View& view, const ByteSet& bytes);

 private:
  struct Accesses {
    std::vector<Touch> touches;
    Owners all;  // Of their bytes.
  };

  const Places& places_;
  Effort& effort_;
  std::map<std::pair<ValueId, bool>, Accesses> buffers_;  // The reads of each, and its writes.
};

}  // namespace sluice::check

#endif  // CORE_CHECK_UNSYNCHRONISED_H_
