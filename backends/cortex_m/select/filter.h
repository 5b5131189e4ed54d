// What the declarations of convolutions and depthwise layers share.

#ifndef BACKENDS_CORTEX_M_SELECT_FILTER_H_
#define BACKENDS_CORTEX_M_SELECT_FILTER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "backends/cortex_m/kernels/constants.h"
#include "backends/cortex_m/select/family.h"
#include "core/tensor/tensor.h"

namespace sluice::cortex_m {

// In place of a channel, where a group of them is not full.
inline constexpr int64_t kNoChannel = -1;

// The output channels of the quads, four by four. With `by_octets`, each whole octet has its even
// channels first. The last quad may end in kNoChannel.
std::vector<int64_t> QuadOrder(int64_t channels, bool by_octets);

// What turns each channel's sum of products into its output.
class ChannelTable {
 public:
  // The kernels do not take the zero point from their inputs, so the biases do.
  ChannelTable(const tensor::Conv& op, Family family)
      : ChannelTable(op, op.weights.Elements() / op.output.shape[3], family) {}
  ChannelTable(const tensor::Depthwise& op, Family family) : ChannelTable(op, 1, family) {}

  const Requantisation& requantisation() const { return requantisation_; }
  // Appends the entry for a group of channels.
  void Append(std::span<const int64_t> channels, std::vector<int32_t>& words) const;

 private:
  // The channels take turns at the weights, `run` at a time.
  ChannelTable(const tensor::Filter& op, int64_t run, Family family);

  Requantisation requantisation_ = {};
  std::vector<int64_t> biases_;
  std::vector<ScaleConstants> scales_;
};

// Whether it is quantised, and the kernels' 32-bit arithmetic covers its
// strides, dilations and padding.
bool IsOrdinary(const tensor::Filter& op);

}  // namespace sluice::cortex_m

#endif  // BACKENDS_CORTEX_M_SELECT_FILTER_H_
