#include "backends/hexagon/sim/descriptor.h"

#include <cstring>

namespace sluice::hexagon::sim {
namespace {

constexpr uint32_t kOrderBit = 1U << 30;
constexpr uint32_t kWideType = 9;

uint32_t Field(uint32_t word, int high, int low) {
  return word >> low & ((1U << (high - low + 1)) - 1);
}

uint32_t StrideField(uint32_t word, int high, int low) {
  const uint32_t stride = Field(word, high, low);
  return stride != 0 ? stride : 1U << (high - low + 1);
}

std::string ReadWords(const Memory& memory, FetchedDescriptor& d) {
  if (memory.Find(d.address, 16, &Region::dma_writes) == nullptr) return "is not in DMA memory";
  const uint32_t dimensions = Field(memory.Load<uint32_t>(d.address + 4 * kControl), 25, 24) + 1;
  if (dimensions > 2) return "is neither 1D nor 2D";
  d.size = 16 * dimensions;
  if (d.address % d.size != 0) return "is not aligned to " + std::to_string(d.size);
  if (memory.Find(d.address, d.size, &Region::dma_writes) == nullptr) return "is not in DMA memory";
  std::memcpy(d.words.data(), memory.At(d.address), d.size);

  const uint32_t control = d.words[kControl];
  if (control & kDoneBit) return "already has its done bit set";
  if (!(control & kOrderBit)) return "lacks the order bit";
  if (Field(control, 29, 26) != 0) return "asks for compression or cache bypass";
  return {};
}

std::string ReadShape(bool allow_wide, FetchedDescriptor& d) {
  const auto& words = d.words;
  if (d.size == 16) {
    d.width = d.source_stride = d.destination_stride = Field(words[kControl], 23, 0);
  } else if (words[kType] == kWideType && words.back() == 0) {
    if (!allow_wide) return "is wide, which needs v75 or later";
    d.width = Field(words[kSize], 23, 0);
    d.rows = Field(words[kSize], 31, 24) | Field(words[kStrides], 7, 0) << 8;
    d.source_stride = StrideField(words[kStrides], 31, 8);
    d.destination_stride = StrideField(words[kControl], 23, 0);
  } else if (words[kType] == 0 && words.back() == 0 && Field(words[kControl], 23, 0) == 0) {
    d.width = Field(words[kSize], 15, 0);
    d.rows = Field(words[kSize], 31, 16);
    d.source_stride = StrideField(words[kStrides], 15, 0);
    d.destination_stride = StrideField(words[kStrides], 31, 16);
  } else {
    return "has a reserved field that is not 0";
  }
  if (d.width == 0 || d.rows == 0) return "is empty";
  if (d.width > d.source_stride || d.width > d.destination_stride) {
    return "has a width above one of its strides";
  }
  return {};
}

std::string Locate(const Memory& memory, FetchedDescriptor& d) {
  const auto span = [&](uint64_t stride) { return (d.rows - 1) * stride + d.width; };
  if (memory.Find(d.words[kSource], span(d.source_stride), &Region::dma_reads) == nullptr) {
    return memory.Refusal(d.words[kSource], span(d.source_stride), &Region::dma_reads);
  }
  d.destination_region =
      memory.Find(d.words[kDestination], span(d.destination_stride), &Region::dma_writes);
  if (d.destination_region == nullptr) {
    return memory.Refusal(d.words[kDestination], span(d.destination_stride), &Region::dma_writes);
  }
  return {};
}

}  // namespace

std::string FetchDescriptor(const Memory& memory, uint32_t address, bool allow_wide,
                            FetchedDescriptor& descriptor) {
  descriptor = {.address = address};
  std::string problem = ReadWords(memory, descriptor);
  if (problem.empty()) problem = ReadShape(allow_wide, descriptor);
  if (problem.empty()) problem = Locate(memory, descriptor);
  return problem;
}

}  // namespace sluice::hexagon::sim
