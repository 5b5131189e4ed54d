// --option=select.kernels, by which a backend with tuned kernels offers the portable ones instead.
// The driver takes those if nothing else fits, as they need no scratch.

#ifndef BACKENDS_PORTABLE_KERNELS_OPTION_H_
#define BACKENDS_PORTABLE_KERNELS_OPTION_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/pass/pass.h"

namespace sluice::portable {

inline constexpr char kKernelsOption[] = "kernels";

// `tuned` is the backend's word for its own kernels.
inline std::string KernelsHelp(const std::string& tuned = "tuned") {
  return tuned + " (the default), or portable for the kernels that run on any CPU.";
}

inline absl::StatusOr<bool> WantsTunedKernels(const PassContext& context,
                                              const std::string& tuned = "tuned") {
  const auto option = context.options.find(kKernelsOption);
  const std::string kernels = option == context.options.end() ? tuned : option->second;
  if (kernels == tuned || kernels == "portable") return kernels == tuned;
  return absl::InvalidArgumentError("select.kernels is '" + tuned + "' or 'portable', not '" +
                                    kernels + "'");
}

}  // namespace sluice::portable

#endif  // BACKENDS_PORTABLE_KERNELS_OPTION_H_
