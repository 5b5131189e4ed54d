// The engine's rules and the timing model, driven as the core would drive them.

#include "backends/hexagon/sim/machine.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <list>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "backends/hexagon/sim/access_joiner.h"
#include "backends/hexagon/sim/cache.h"
#include "backends/hexagon/sim/encoding.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sluice::hexagon::sim {
namespace {

using ::testing::HasSubstr;
using Words = std::array<uint32_t, 8>;

constexpr uint32_t kStack = 0x10000;
constexpr uint32_t kDdr = 0x20000;
constexpr uint32_t kVtcm = 0x30000;
constexpr uint32_t kInput = 0x40000;
constexpr uint32_t kRegionBytes = 0x1000;
constexpr uint32_t kFirst = kDdr;
constexpr uint32_t kSecond = kDdr + 32;
constexpr uint32_t kOrdered = 1U << 30;
constexpr uint32_t kTwoD = 1U << 24;
constexpr Words kFlat = {0, kOrdered | 320, kInput, kVtcm};

Job MakeJob(Completion completion, uint64_t seed, bool wide) {
  return {.cache = {1024, 128, 32},
          .engine = {64, 2, 32, wide, completion, seed},
          .regions = {{"the stack", kStack, kRegionBytes},
                      {"ddr", kDdr, kRegionBytes},
                      {.name = "vtcm",
                       .begin = kVtcm,
                       .size = kRegionBytes,
                       .cached = false,
                       .scalar_cycles = 50},
                      {.name = "input",
                       .begin = kInput,
                       .size = kRegionBytes,
                       .core_writes = false,
                       .dma_writes = false}},
          .marks = {{0, 1}},
          .trace = true};
}

struct Rig {
  explicit Rig(Completion completion = Completion::kTimed, uint64_t seed = 0, bool wide = false)
      : machine(MakeJob(completion, seed, wide), reinterpret_cast<uintptr_t>(bytes.data())) {
    for (uint32_t i = 0; i < kRegionBytes; ++i) bytes[kInput + i] = i % 100 + 1;
  }

  void Write(uint32_t descriptor, const Words& words) {
    machine.memory().Store(descriptor, words);
    machine.RunDma(DmaOp::kRelease, descriptor);
  }
  void Start(const Words& words) {
    Write(kFirst, words);
    machine.RunDma(DmaOp::kStart, kFirst);
  }
  void Link(uint32_t tail, uint32_t descriptor, const Words& words) {
    Write(descriptor, words);
    machine.memory().Store(tail, descriptor);
    machine.RunDma(DmaOp::kLink, tail);
  }
  EngineStatus WaitForAll() { return machine.RunDma(DmaOp::kWait, 0); }
  void WaitFor(uint32_t descriptor) {
    for (bool done = false; !done;) {
      machine.RunPackets(1, 0);
      done = (machine.memory().Load<uint32_t>(descriptor + 4) & kDoneBit) != 0;
      machine.ScalarAccess(descriptor + 4, 4, false);
      if (!done) machine.RunDma(DmaOp::kPoll, 0);
    }
  }
  std::string Fault() { return machine.Finish().fault; }

  std::vector<uint8_t> bytes = std::vector<uint8_t>(kInput + kRegionBytes);
  Machine machine;
};

TEST(Engine, RefusesMalformedDescriptors) {
  const std::pair<Words, const char*> cases[] = {
      {{0, kOrdered, kInput, kVtcm}, "is empty"},
      {{0, 16, kInput, kVtcm}, "lacks the order bit"},
      {{0, kOrdered | kDoneBit | 16, kInput, kVtcm}, "done bit"},
      {{0, kOrdered | 1 << 28 | 16, kInput, kVtcm}, "cache bypass"},
      {{0, kOrdered | 2 << 24, kInput, kVtcm}, "neither 1D nor 2D"},
      {{0, kOrdered | kTwoD, kInput, kVtcm, 0, 8, 8 | 8 << 16}, "is empty"},
      {{0, kOrdered | kTwoD, kInput, kVtcm, 0, 9 | 2 << 16, 8 | 16 << 16}, "width above"},
      {{0, kOrdered | kTwoD, kInput, kVtcm, 0, 8 | 2 << 16, 8 << 16}, "reads 65544 bytes"},
      {{0, kOrdered | kTwoD | 8, kInput, kVtcm, 0, 8 | 2 << 16, 8 | 8 << 16}, "reserved field"},
      {{0, kOrdered | kTwoD | 8, kInput, kVtcm, 9, 8 | 2 << 24, 8 << 8}, "needs v75"},
      {{0, kOrdered | 16, kVtcm, kInput}, "of input, which it may not write"},
      {{0, kOrdered | 16, kInput, kVtcm + 4090}, "offset 4090 of vtcm, whose size is 4096"},
  };
  for (const auto& [words, fault] : cases) {
    Rig rig;
    rig.Start(words);
    EXPECT_EQ(rig.WaitForAll(), EngineStatus::kError) << fault;
    rig.machine.RunDma(DmaOp::kPause, 0);
    EXPECT_EQ(rig.machine.RunDma(DmaOp::kPoll, 0), EngineStatus::kIdle);
    EXPECT_THAT(rig.Fault(), HasSubstr(fault));
  }
}

TEST(Engine, RefusesMisuseOfTheChain) {
  const std::pair<void (*)(Rig&), const char*> cases[] = {
      {[](Rig& rig) { rig.Start(kFlat); }, "while a chain was running"},
      {[](Rig& rig) { rig.Link(kDdr + 64, kSecond, kFlat); }, "not given the chain's tail"},
      {[](Rig& rig) { rig.Link(kFirst, kFirst, kFlat); }, "tail was reused"},
      {[](Rig& rig) { rig.Link(kFirst, kSecond + 4, kFlat); }, "not aligned to 16"},
      {[](Rig& rig) {
         rig.Link(kFirst, kSecond, kFlat);
         rig.Link(kSecond, kFirst, kFlat);
       },
       "reused before it was seen to end"},
      {[](Rig& rig) {
         rig.machine.memory().Store(kSecond, kFlat);
         rig.machine.memory().Store(kFirst, kSecond);
         rig.machine.RunDma(DmaOp::kLink, kFirst);
       },
       "without a release"},
      {[](Rig& rig) {
         rig.machine.memory().Store(kFirst + 8, kDdr);
         rig.WaitForAll();
       },
       "rewritten before it ended"},
      {[](Rig& rig) { rig.machine.RunPackets(1000, 0); }, "returns while a copy may still be"},
  };
  for (const auto& [misuse, fault] : cases) {
    Rig rig;
    rig.Start(kFlat);
    misuse(rig);
    EXPECT_THAT(rig.Fault(), HasSubstr(fault));
  }
}

TEST(Engine, CopiesRowsInBothDescriptorForms) {
  for (const Words& words :
       {Words{0, kOrdered | kTwoD, kInput, kVtcm, 0, 2 | 258 << 16, 7 | 3 << 16},
        Words{0, kOrdered | kTwoD | 3, kInput, kVtcm, 9, 2 | 2 << 24, 1 | 7 << 8}}) {
    Rig rig(Completion::kTimed, 0, /*wide=*/true);
    rig.Start(words);
    rig.WaitForAll();
    for (uint32_t i = 0; i < 259 * 3; ++i) {
      const bool copied = i % 3 < 2 && i / 3 < 258;
      ASSERT_EQ(rig.bytes[kVtcm + i], copied ? rig.bytes[kInput + i / 3 * 7 + i % 3] : 0) << i;
    }
    const Outcome outcome = rig.machine.Finish();
    EXPECT_EQ(outcome.fault, "");
    EXPECT_EQ(outcome.layers[0].dma_stall, 64 + 2 * 258 + 17);
  }
}

// The first byte of the destination: at submission, long after, and after a wait.
std::array<uint8_t, 3> History(Completion completion, uint64_t seed = 0) {
  Rig rig(completion, seed);
  rig.Start(kFlat);
  const uint8_t at_once = rig.bytes[kVtcm];
  rig.machine.RunPackets(1000, 0);
  const uint8_t later = rig.bytes[kVtcm];
  rig.WaitFor(kFirst);
  return {at_once, later, rig.bytes[kVtcm]};
}

TEST(Engine, EachModeMovesBytesAtItsOwnTime) {
  using Bytes = std::array<uint8_t, 3>;
  const Bytes eager = {1, 1, 1};
  const Bytes timed = {kPoison, 1, 1};
  const Bytes late = {kPoison, kPoison, 1};
  EXPECT_EQ(History(Completion::kEager), eager);
  EXPECT_EQ(History(Completion::kTimed), timed);
  EXPECT_EQ(History(Completion::kLate), late);
  std::set<Bytes> random;
  for (int seed = 0; seed < 20; ++seed) random.insert(History(Completion::kRandom, seed));
  EXPECT_EQ(random, (std::set<Bytes>{eager, timed, late}));
}

TEST(Engine, ALateCopyReadsItsSourceAtItsOwnWait) {
  Rig rig(Completion::kLate);
  rig.Start(kFlat);
  rig.Link(kFirst, kSecond, {0, kOrdered | 32, kInput, kVtcm + 1024});
  rig.machine.RunPackets(1000, 0);
  rig.WaitFor(kFirst);
  EXPECT_EQ(rig.bytes[kVtcm + 1024], kPoison);
  rig.bytes[kInput] = 77;
  rig.WaitFor(kSecond);
  EXPECT_EQ(rig.bytes[kVtcm + 1024], 77);
  EXPECT_EQ(rig.Fault(), "");
}

TEST(Timing, ChargesEachCauseToItsLayer) {
  Rig rig;
  rig.machine.EnterLayer(0);
  rig.Start({0, kOrdered | 3200, kInput, kDdr + 512});
  rig.machine.RunPackets(10, 0);
  rig.machine.ScalarAccess(kVtcm, 4, false);
  rig.machine.VectorAccess(kVtcm, 128, true);
  rig.machine.VectorAccess(kDdr + 576, 128, false);
  rig.machine.ScalarAccess(kDdr + 512, 4, false);
  rig.WaitForAll();
  rig.machine.EnterLayer(1);
  rig.machine.ScalarAccess(kDdr + 512, 4, false);  // The copy has dropped this line.
  rig.machine.ScalarAccess(kStack + kRegionBytes - 40, 8, true);

  const Outcome outcome = rig.machine.Finish();
  const Counters& first = outcome.layers[1];
  const Counters& second = outcome.layers[2];
  EXPECT_EQ(first.packets, 10);
  EXPECT_EQ(first.scalar_access, 50);
  EXPECT_EQ(first.cache_miss, 64);
  EXPECT_EQ(second.dma_busy, 166);
  EXPECT_EQ(second.dma_bytes, 3200);
  EXPECT_EQ(second.dma_stall, 166 - 124);
  EXPECT_EQ(second.cache_miss, 64);
  EXPECT_EQ(outcome.stack_bytes, 40);
  EXPECT_EQ(outcome.timeline.back().end, 166 + 64);
}

TEST(Timing, TellsVectorsFromScalarsInOnePacket) {
  Rig rig;
  AccessJoiner joiner(rig.machine);
  const VectorUse packet = {.loads = true, .stores = true};
  for (uint32_t i = 0; i < 136; i += 8) joiner.Add(packet, kVtcm + i, 8, false);
  joiner.Add(packet, kVtcm + 2000, 1, true);
  for (uint32_t i = 0; i < 128; i += 2) joiner.Add(packet, kVtcm + 512 + i, 1, true);
  joiner.Flush();
  EXPECT_EQ(rig.machine.Finish().layers[0].scalar_access, 2 * 50);
}

TEST(Timing, TheCacheMatchesAList) {
  Cache cache({8 * 128, 128, 32});
  std::list<uint32_t> newest_first;
  std::mt19937 random(1);
  for (int i = 0; i < 20000; ++i) {
    const uint32_t line = random() % 14;
    const bool present = newest_first.remove(line) != 0;
    if (random() % 8 == 0) {
      cache.Drop(line * 128 + 5, 1);
      continue;
    }
    ASSERT_EQ(cache.Touch(line * 128, 128), present ? 0 : 1) << i;
    newest_first.push_front(line);
    newest_first.resize(std::min<size_t>(newest_first.size(), 8));
  }
}

TEST(Core, MayTouchOnlyItsOwnBytes) {
  const auto fault = [](uint32_t address, bool store) {
    Rig rig;
    rig.machine.ScalarAccess(address, 4, store);
    EXPECT_TRUE(rig.machine.stopped());
    return rig.Fault();
  };
  EXPECT_THAT(fault(kVtcm - 4, false), HasSubstr("reads 4 bytes at offset -4 of vtcm"));
  EXPECT_THAT(fault(kVtcm + kRegionBytes, true), HasSubstr("offset 4096 of vtcm"));
  EXPECT_THAT(fault(kInput, true), HasSubstr("may not write"));
  EXPECT_THAT(fault(kDdr + 2, false), HasSubstr("misaligned"));
}

// The words are LLVM's encodings.
TEST(Encoding, ReplacesDmaInstructionsAndFindsVectorAccesses) {
  EXPECT_EQ(ReplaceDmaInstruction(0xa603c020)->word, 0x4880c300);  // dmstart(r3)
  EXPECT_EQ(ReplaceDmaInstruction(0xa603c540)->word, 0xa183c500);  // dmlink(r3,r5)
  EXPECT_EQ(ReplaceDmaInstruction(0xa800c047)->word, 0x4980c027);  // r7 = dmpoll
  EXPECT_FALSE(ReplaceDmaInstruction(0xa183c500));
  EXPECT_TRUE(FindVectorUse(std::array{0x2880c001U}).stores);  // if (q0) vmem(r0+#0) = v1
  EXPECT_TRUE(FindVectorUse(std::array{0x2880c041U}).loads);   // if (p0) v1 = vmem(r0+#0)
  EXPECT_FALSE(FindVectorUse(std::array{0xa183c500U}).stores);
}

}  // namespace
}  // namespace sluice::hexagon::sim
