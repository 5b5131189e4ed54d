// The decoder agrees with what LLVM's disassembler prints.

#include "backends/cortex_m/qemu/decode.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/support/system.h"
#include "gtest/gtest.h"
#include "re2/re2.h"

namespace sluice::cortex_m {
namespace {

using enum Instruction::Kind;

struct Line {
  uint32_t code = 0;
  std::string name;
  std::string operands;
};

// Leaves out undefined encodings.
std::vector<Line> Disassemble(const std::vector<uint32_t>& codes) {
  std::string source = ".thumb\n";
  for (const uint32_t code : codes) {
    absl::StrAppend(&source, code <= UINT16_MAX ? ".inst.n " : ".inst.w ", code, "\n");
  }
  const os::ProcessOptions here = {.directory = testing::TempDir()};
  EXPECT_TRUE(os::WriteFile(here.directory + "/codes.s", source).ok());
  EXPECT_TRUE(os::RunTool({os::FindTool({"llvm-mc-22"}, "llvm-22").value(),
                           "-triple=thumbv8.1m.main", "-filetype=obj", "codes.s", "-o", "codes.o"},
                          here)
                  .ok());
  const std::string listing = os::RunProcess({os::FindTool({"llvm-objdump-22"}, "llvm-22").value(),
                                              "-d", "--mcpu=cortex-m55", "codes.o"},
                                             here)
                                  .value()
                                  .output;
  std::vector<Line> lines;
  for (const absl::string_view text : absl::StrSplit(listing, '\n')) {
    const std::vector<std::string> columns = absl::StrSplit(text, '\t');
    if (columns.size() < 2 || !absl::StrContains(columns[0], ": ") || columns[1][0] == '<')
      continue;
    Line line = {.name = columns[1], .operands = columns.size() > 2 ? columns[2] : ""};
    line.operands = line.operands.substr(0, line.operands.find('@'));
    const std::string halves = columns[0].substr(columns[0].find(':') + 1);
    for (const absl::string_view half : absl::StrSplit(halves, ' ', absl::SkipEmpty())) {
      line.code = line.code << 16 | std::stoul(std::string(half), nullptr, 16);
    }
    lines.push_back(line);
  }
  return lines;
}

const RE2& Compiled(const std::string& pattern) {
  static auto& patterns = *new std::map<std::string, RE2>;
  return patterns.try_emplace(pattern, pattern).first->second;
}

bool Has(const std::string& text, const char* pattern) {
  return RE2::PartialMatch(text, Compiled(pattern));
}

uint16_t CoreRegisters(const std::string& text) {
  const std::map<std::string, int> named = {{"sp", 13}, {"lr", 14}, {"pc", 15}};
  uint16_t set = 0;
  re2::StringPiece rest = text;
  for (std::string name; RE2::FindAndConsume(&rest, Compiled(R"(\b(r\d+|sp|lr|pc)\b)"), &name);) {
    set |= 1 << (name[0] == 'r' ? std::stoi(name.substr(1)) : named.at(name));
  }
  return set;
}

Instruction ExpectedVectorAccess(const Line& line) {
  int bits = 0;
  EXPECT_TRUE(RE2::PartialMatch(line.name, Compiled(R"(\.\D?(\d+))"), &bits)) << line.name;
  const bool interleaves = line.name[3] != 'r';
  const int lane_bytes = interleaves ? bits / 8 : 1 << std::string("bhwd").find(line.name[4]);
  const bool gathers = Has(line.operands, R"(\[.*q)");
  return {.kind = gathers ? kGather : kVectorMemory,
          .count = static_cast<uint8_t>(gathers ? 128 / bits : 0),
          .may_be_unaligned = interleaves || lane_bytes > 1,
          .lane_bytes = static_cast<uint8_t>(lane_bytes)};
}

Instruction Expected(const Line& line) {
  const auto& [code, name, operands] = line;
  if (Has(operands, R"(q\d($|[^\[]))")) {
    if (Has(name, "^v(ld|st)")) return ExpectedVectorAccess(line);
    const bool multiplies = Has(name, R"(mul|ml[as]|\.f|^v(add|addl|aba|max|maxa|min|mina)v)");
    return {.kind = multiplies ? kVectorMultiply : kVectorInteger};
  }
  if (Has(name, "^v?(push|pop|ldm|stm)|^f(ld|st)m")) {
    const std::string list = operands.substr(operands.find('{'));
    const int registers = 1 + std::ranges::count(list, ',');
    return {.kind = kList, .count = static_cast<uint8_t>(registers * (list[1] == 'd' ? 2 : 1))};
  }
  if (Has(name, "^(ld|st)rd")) return {.kind = kPair};
  if (Has(name, "^[su]div")) return {.kind = kDivide};
  if (Has(name, "^le(tp)?$")) return {.kind = kLoopEnd};
  // The narrow forms that use sp or pc can only name a whole word.
  const bool may_be_unaligned = Has(name, R"(^(ld|st)r(s?h)?t?(\.w)?$)") &&
                                (code > UINT16_MAX || !Has(operands, R"(\[(sp|pc))"));
  if (!Has(name, "^(ldr|lda)") && !(Has(name, "^vldr") && Has(operands, R"(^[sd]\d)"))) {
    return {.may_be_unaligned = may_be_unaligned};
  }
  const size_t address = operands.find('[');
  return {.kind = kLoad,
          .loaded = CoreRegisters(operands.substr(0, address)),
          .address_registers = CoreRegisters(operands.substr(address)),
          .may_be_unaligned = may_be_unaligned};
}

std::string Describe(const Instruction& i) {
  return absl::StrFormat("kind %d, count %d, loads %#x by %#x, unaligned %d, lanes of %d",
                         static_cast<int>(i.kind), i.count, i.loaded, i.address_registers,
                         i.may_be_unaligned, i.lane_bytes);
}

// LLVM prints some encodings that the architecture forbids, or leaves to other coprocessors.
bool IsForbidden(const Line& line) {
  constexpr char kForbidden[] =
      R"(^(ldc|stc|cdp|mcr|mrc|mrrc)|^(ldm|wlstp)\S* (lr, )?pc|^ldrs?[bh]t? pc|^v(cmp|pt).* sp$)";
  if (Has(line.name + " " + line.operands, kForbidden)) return true;
  // A list of floats must be within the registers.
  if (!Has(line.name, "^v(push|pop|ldm|stm)|^f(ld|st)m")) return false;
  const uint32_t words = line.code & 0xFF;
  const bool doubles = (line.code & 0x100) != 0;
  const uint32_t high = line.code >> 12 & 0xF;
  const uint32_t odd = line.code >> 22 & 1;
  const uint32_t first_word = doubles ? 2 * (odd << 4 | high) : high << 1 | odd;
  return words == 0 || first_word + words > 32 || (doubles && words % 2 != 0);
}

// Returns how many instructions of each kind were compared.
std::map<Instruction::Kind, int> Compare(const std::vector<uint32_t>& codes) {
  std::map<Instruction::Kind, int> seen;
  std::map<std::string, int> failures;  // One of each name is enough to read.
  for (const Line& line : Disassemble(codes)) {
    if (IsForbidden(line)) continue;
    const Instruction expected = Expected(line);
    ++seen[expected.kind];
    const std::string decoded = Describe(DecodeThumb(line.code));
    if (decoded == Describe(expected) || failures[line.name]++ > 0) continue;
    ADD_FAILURE() << absl::StrFormat("%08x %s %s: %s, not %s", line.code, line.name, line.operands,
                                     decoded, Describe(expected));
  }
  return seen;
}

// `count` codes with the bits of `fixed`, and random ones where `free` has ones.
void AddRandom(uint32_t fixed, uint32_t free, int count, std::vector<uint32_t>& codes) {
  std::mt19937 random(fixed);
  for (int i = 0; i < count; ++i) codes.push_back(fixed | (random() & free));
}

TEST(DecodeTest, EveryNarrowInstruction) {
  std::vector<uint32_t> codes;
  for (uint32_t code = 0; !StartsWide(code); ++code) {
    // `it` would add a condition to the names after it.
    if (code >> 8 == 0xBF) {
      EXPECT_EQ(Describe(DecodeThumb(code)), Describe({}));
    } else {
      codes.push_back(code);
    }
  }
  auto seen = Compare(codes);
  EXPECT_EQ(seen[kLoad], 5 * 2048 + 5 * 512);
  EXPECT_GT(seen[kList], 5000);
}

TEST(DecodeTest, WideScalarInstructions) {
  std::vector<uint32_t> codes;
  AddRandom(0xE8000000, 0x03FFFFFF, 30'000, codes);
  AddRandom(0xF0000000, 0x0BFFFFFF, 60'000, codes);
  AddRandom(0xE8C00F0F, 0x001FF0F0, 1'000, codes);   // Exclusive and ordered accesses.
  AddRandom(0xE8D0F000, 0x000F001F, 100, codes);     // Table branches.
  AddRandom(0xF8000000, 0x01FFF03F, 5'000, codes);   // An index register.
  AddRandom(0xFB80F0F0, 0x007F0F0F, 1'000, codes);   // Divisions.
  AddRandom(0xF000C001, 0x007F2FFE, 20'000, codes);  // Loops, and vctp.
  AddRandom(0xEC000A00, 0x01FFF11F, 10'000, codes);  // Lists of floats.
  auto seen = Compare(codes);
  for (const Instruction::Kind kind : {kOther, kLoad, kPair, kList, kDivide, kLoopEnd}) {
    EXPECT_GT(seen[kind], 100) << static_cast<int>(kind);
  }
}

// Most of these leave at 0 the bits that would name a register above q7.
TEST(DecodeTest, VectorInstructions) {
  std::vector<uint32_t> codes;
  AddRandom(0xEC000000, 0x13FFFFFF, 50'000, codes);
  AddRandom(0xEC000E00, 0x11BFF1FF, 30'000, codes);
  AddRandom(0xEE000E00, 0x10FFF1FF, 150'000, codes);
  AddRandom(0xEF000040, 0x10BFEF9E, 100'000, codes);
  AddRandom(0xFFB00040, 0x000FE78E, 5'000, codes);  // Of one operand.
  AddRandom(0xFC000840, 0x01BEE00E, 1'000, codes);  // Complex numbers.
  AddRandom(0xEE000B10, 0x00FFF0E0, 1'000, codes);  // Moves to and from lanes.
  AddRandom(0xFE310F4D, 0x0040E000, 100, codes);    // vpst
  auto seen = Compare(codes);
  for (const Instruction::Kind kind : {kVectorMemory, kGather, kVectorMultiply, kVectorInteger}) {
    EXPECT_GT(seen[kind], 1000) << static_cast<int>(kind);
  }
}

}  // namespace
}  // namespace sluice::cortex_m
