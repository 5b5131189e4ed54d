#include "tools/random_programs/grid_kernels.h"

#include <bit>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

namespace sluice::random_programs {
namespace one_thread {

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): the names are CUDA's.
struct Index {
  unsigned x;
};
constexpr Index threadIdx = {0};
constexpr Index blockDim = {1};
#define __device__
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
#include "tools/random_programs/grid_kernels.cu"

}  // namespace one_thread

namespace {

template <typename Result, typename... Parameters>
Kernel TakingWords(Result (*function)(Parameters...)) {
  return [function](std::span<const intptr_t> words) -> int64_t {
    const auto call = [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      return function(std::bit_cast<Parameters>(words[kIndex])...);
    };
    if constexpr (std::is_void_v<Result>) {
      call(std::index_sequence_for<Parameters...>());
      return 0;
    } else {
      return call(std::index_sequence_for<Parameters...>());
    }
  };
}

}  // namespace

Kernel GridKernel(const Extern& callee) {
  if (callee.name == "map") return TakingWords(one_thread::map);
  if (callee.name == "mix") return TakingWords(one_thread::mix);
  if (callee.name == "update") return TakingWords(one_thread::update);
  return callee.name == "reduce" ? TakingWords(one_thread::reduce) : TakingWords(one_thread::words);
}

}  // namespace sluice::random_programs
