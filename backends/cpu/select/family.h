// What select knows of each instruction set.

#ifndef BACKENDS_CPU_SELECT_FAMILY_H_
#define BACKENDS_CPU_SELECT_FAMILY_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/target/target.h"

namespace sluice::cpu {

// The backend_option that names the target's family.
inline constexpr std::string_view kFamilyOption = "vectors";

struct Family {
  std::string_view name;          // Its kernels' names start with it.
  std::string_view target;        // The shipped one.
  std::string_view instructions;  // For messages.
  std::string_view architecture;  // As a triple starts.
  std::string_view features;      // That its kernels need of LLVM.
  int64_t lanes;                  // Of 32 bits.
  int64_t registers;
  bool has_byte_products;
  int32_t byte_offset;  // What makes an input the kind of byte that those take.
  int64_t instructions_for_half_products;
};

inline constexpr Family kVnni = {"vnni",
                                 "x86-64-vnni",
                                 "AVX-512 with VNNI",
                                 "x86_64",
                                 "avx512vnni,avx512bw,avx512vl",
                                 16,
                                 32,
                                 true,
                                 128,
                                 1};
inline constexpr Family kAvx2 = {"avx2", "x86-64-v3", "AVX2 with FMA", "x86_64", "avx2,fma",
                                 8,      16,          false,           0,        2};
inline constexpr Family kNeon = {
    "neon", "aarch64-dotprod", "NEON's dot products", "aarch64", "neon,dotprod", 4, 32, true, 0, 4};
// The faster first.
inline constexpr Family kFamilies[] = {kVnni, kAvx2, kNeon};

absl::StatusOr<Family> FamilyOf(const Target& target);

}  // namespace sluice::cpu

#endif  // BACKENDS_CPU_SELECT_FAMILY_H_
