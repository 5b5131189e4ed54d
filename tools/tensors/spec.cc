#include "tools/tensors/spec.h"

#include <bit>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace sluice::tensors {

static_assert(std::endian::native == std::endian::little);

int64_t Spec::Elements() const {
  int64_t count = 1;
  for (const int64_t extent : shape) count *= extent;
  return count;
}

std::string Spec::Title() const {
  return absl::StrCat("'", name, "' (", std::string(ElementName(element)), "[",
                      absl::StrJoin(shape, ", "), "])");
}

std::string Noise(const Spec& spec, std::mt19937_64& random) {
  std::string bytes(spec.Bytes(), '\0');
  const size_t width = ElementBytes(spec.element);
  for (size_t at = 0; at < bytes.size(); at += width) {
    uint64_t bits = random();
    if (spec.element == ElementType::kF32) {
      bits = std::bit_cast<uint32_t>(static_cast<float>(bits >> 40) * 0x1p-23F - 1);
    }
    std::memcpy(&bytes[at], &bits, width);
  }
  return bytes;
}

}  // namespace sluice::tensors
