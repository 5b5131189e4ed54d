// Which of a model's inner tensors --expose makes outputs.

#ifndef FRONTENDS_FILES_EXPOSED_H_
#define FRONTENDS_FILES_EXPOSED_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace sluice::files {

// The result of one of the first graph's operators.
struct InnerTensor {
  std::string name;
  int64_t layer = 0;
  int64_t index = 0;  // The importer's own.
  bool is_output = false;
  bool is_activation = true;
};

struct Exposed {
  InnerTensor tensor;
  bool is_optional = false;  // Only "*" asked for it, so one that cannot be an output is left out.
};

// A request is a name, "layer:3", or "*" for every activation. The result is in the
// order of the requests, and has no tensor twice, nor one that is an output already.
absl::StatusOr<std::vector<Exposed>> ChooseExposed(std::span<const std::string> requests,
                                                   std::span<const InnerTensor> tensors);

}  // namespace sluice::files

#endif  // FRONTENDS_FILES_EXPOSED_H_
