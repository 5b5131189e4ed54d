#include "backends/portable/bitcode.h"

#include "backends/portable/kernels_32.h"
#include "backends/portable/kernels_64.h"

namespace sluice::portable {

std::vector<std::string_view> Bitcode() {
  return {{PortableKernels32().data(), PortableKernels32().size()},
          {PortableKernels64().data(), PortableKernels64().size()}};
}

}  // namespace sluice::portable
