// Replaces tensor ops by calls to HVX kernels, with their constants repacked. An operator that has
// none gets the portable kernel, outside VTCM, where scalar accesses are slow.
//
//   tensor.conv(in %x, in %w, in %b, out %y)
//   =>  call @hvx_conv_v3(%x, %weights, %y, ...) {axes = ...}

#ifndef BACKENDS_HEXAGON_SELECT_SELECT_H_
#define BACKENDS_HEXAGON_SELECT_SELECT_H_

#include <string_view>

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"

namespace sluice::hexagon {

// If it is set, each call leaves the remark that `./dev refit` reads:
//   hvx_lookup should take 25 cycles a call (1 lookup.call) and 72 in all (8 lookup.vector)
inline constexpr std::string_view kEstimatesOption = "estimates";

absl::Status Select(Module& module, PassContext& context);

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_SELECT_SELECT_H_
