#ifndef BACKENDS_PORTABLE_BITCODE_H_
#define BACKENDS_PORTABLE_BITCODE_H_

#include <string_view>
#include <vector>

namespace sluice::portable {

// The portable kernels, for Backend::bitcode: one module for 32-bit pointers and one for 64-bit.
// Nothing else in them depends on the CPU, as long as it is little-endian.
std::vector<std::string_view> Bitcode();

}  // namespace sluice::portable

#endif  // BACKENDS_PORTABLE_BITCODE_H_
