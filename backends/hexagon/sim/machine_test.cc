// The engine's rules and the timing model, driven as the core would drive them.

#include "backends/hexagon/sim/machine.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <list>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "backends/hexagon/sim/access_joiner.h"
#include "backends/hexagon/sim/bus.h"
#include "backends/hexagon/sim/encoding.h"
#include "backends/hexagon/sim/l2_cache.h"
#include "backends/hexagon/sim/packet_reader.h"
#include "core/pass/run_counters.h"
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

Job MakeJob(Completion completion, uint64_t seed, bool wide, uint32_t threads) {
  return {.core = {.interlock_cycles = 1,
                   .unaligned_cycles = 1,
                   .slow_instruction_cycles = 32,
                   .reload_cycles = 15,
                   .l1 = {512, 32, 15},
                   .l1_ways = 4,
                   .l1_fills = 8,
                   .l2 = {4096, 128, 32},
                   .warm_lines = 20},
          .engine = {64, 2, 32, wide, completion, seed},
          .threads = {.count = threads, .fork_cycles = 500},
          .regions = {{.name = "the stack", .begin = kStack, .size = kRegionBytes, .warm = true},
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
  explicit Rig(Completion completion = Completion::kTimed, uint64_t seed = 0, bool wide = false,
               uint32_t threads = 1)
      : machine(MakeJob(completion, seed, wide, threads),
                reinterpret_cast<uintptr_t>(bytes.data())) {
    for (uint32_t i = 0; i < kRegionBytes; ++i) bytes[kInput + i] = i % 100 + 1;
  }

  void Write(uint32_t descriptor, const Words& words) {
    machine.memory().Store(descriptor, words);
    thread->RunDma(DmaOp::kRelease, descriptor);
  }
  void Start(const Words& words) {
    Write(kFirst, words);
    thread->RunDma(DmaOp::kStart, kFirst);
  }
  void Link(uint32_t tail, uint32_t descriptor, const Words& words) {
    Write(descriptor, words);
    machine.memory().Store(tail, descriptor);
    thread->RunDma(DmaOp::kLink, tail);
  }
  void Run(int packets) {
    while (packets-- > 0) thread->Issue({});
  }
  RunCounters Counters() { return machine.Finish().layers[0]; }
  EngineStatus WaitForAll() { return thread->RunDma(DmaOp::kWait, 0); }
  void WaitFor(uint32_t descriptor) {
    for (bool done = false; !done;) {
      Run(1);
      done = (machine.memory().Load<uint32_t>(descriptor + 4) & kDoneBit) != 0;
      thread->ScalarAccess(descriptor + 4, 4, false);
      if (!done) thread->RunDma(DmaOp::kPoll, 0);
    }
  }
  std::string Fault() { return machine.Finish().fault; }

  std::vector<uint8_t> bytes = std::vector<uint8_t>(kInput + kRegionBytes);
  Machine machine;
  Thread* thread = &machine.thread(0);
};

struct ThreadsRig : Rig {
  explicit ThreadsRig(uint32_t threads) : Rig(Completion::kTimed, 0, false, threads) {}

  // Task i runs on thread i.
  void Region(const std::vector<std::function<void()>>& tasks) {
    machine.Fork();
    for (uint32_t i = 0; i < tasks.size(); ++i) {
      thread = &machine.thread(i);
      tasks[i]();
      machine.EndTask(i);
    }
    machine.Join();
    thread = &machine.thread(0);
  }
  void Load(uint32_t address) { thread->ScalarAccess(address, 4, false); }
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
    rig.thread->RunDma(DmaOp::kPause, 0);
    EXPECT_EQ(rig.thread->RunDma(DmaOp::kPoll, 0), EngineStatus::kIdle);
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
         rig.thread->RunDma(DmaOp::kLink, kFirst);
       },
       "without a release"},
      {[](Rig& rig) {
         rig.machine.memory().Store(kFirst + 8, kDdr);
         rig.WaitForAll();
       },
       "rewritten before it ended"},
      {[](Rig& rig) { rig.Run(1000); }, "returns while a copy may still be"},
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
    EXPECT_EQ(outcome.layers[0].dma_stall_cycles, 64 + 2 * 258 + 17);
  }
}

// The first byte of the destination: at submission, long after, and after a wait.
std::array<uint8_t, 3> History(Completion completion, uint64_t seed = 0) {
  Rig rig(completion, seed);
  rig.Start(kFlat);
  const uint8_t at_once = rig.bytes[kVtcm];
  rig.Run(1000);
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
  rig.Run(1000);
  rig.WaitFor(kFirst);
  EXPECT_EQ(rig.bytes[kVtcm + 1024], kPoison);
  rig.bytes[kInput] = 77;
  rig.WaitFor(kSecond);
  EXPECT_EQ(rig.bytes[kVtcm + 1024], 77);
  EXPECT_EQ(rig.Fault(), "");
}

TEST(Timing, ChargesEachCauseToItsLayer) {
  Rig rig;
  rig.thread->ledger().EnterLayer(0);
  rig.Start({0, kOrdered | 3200, kInput, kDdr + 512});
  rig.Run(10);
  rig.thread->ScalarAccess(kVtcm, 4, false);
  rig.thread->VectorAccess(kVtcm, 128, true);
  rig.thread->VectorAccess(kDdr + 576, 128, false);
  rig.thread->ScalarAccess(kDdr + 512, 4, false);
  rig.WaitForAll();
  rig.thread->ledger().EnterLayer(1);
  rig.thread->ScalarAccess(kDdr + 512, 4, false);  // The copy has dropped this line.
  rig.thread->ScalarAccess(kStack + kRegionBytes - 40, 8, true);

  const Outcome outcome = rig.machine.Finish();
  const RunCounters& first = outcome.layers[1];
  const RunCounters& second = outcome.layers[2];
  EXPECT_EQ(first.packets, 10);
  EXPECT_EQ(first.scalar_access_cycles, 50);
  EXPECT_EQ(first.cache_miss_cycles, 64);
  EXPECT_EQ(first.l1_miss_cycles, 15);
  EXPECT_EQ(first.cycles, 139);
  EXPECT_EQ(second.dma_busy_cycles, 166);
  EXPECT_EQ(second.dma_bytes, 3200);
  EXPECT_EQ(second.dma_stall_cycles, 166 - 139);
  EXPECT_EQ(second.cache_miss_cycles, 32);
  EXPECT_EQ(second.l1_miss_cycles, 15);
  EXPECT_EQ(outcome.stack_bytes, 40);
  EXPECT_EQ(outcome.timeline.back().end, 166 + 32 + 15);
}

TEST(Timing, ANudgeNeverWaits) {
  for (const DmaOp op : {DmaOp::kNudge, DmaOp::kPoll}) {
    Rig rig;
    rig.Start(kFlat);
    rig.thread->ScalarAccess(kFirst + 4, 4, false);
    rig.thread->RunDma(op, 0);
    EXPECT_EQ(rig.Counters().cycles, op == DmaOp::kNudge ? 32 + 15 : 76);
  }
}

TEST(Timing, AMissBeforeTheDescriptorEndsIsPartOfTheWait) {
  Rig rig;
  rig.Start(kFlat);
  rig.WaitFor(kFirst);
  const RunCounters counters = rig.Counters();
  EXPECT_EQ(counters.dma_stall_cycles, 76 - 1);
  EXPECT_EQ(counters.l1_miss_cycles, 15);  // The engine has written the done bit since.
  EXPECT_EQ(counters.cycles, 76 + 1 + 15);
}

TEST(Timing, OnlyThePacketBeforeInterlocks) {
  Rig rig;
  rig.thread->Issue({.results = 0b011});
  rig.thread->Issue({.results = 0b100, .early_operands = 0b011});
  rig.thread->Issue({.early_operands = 0b011, .unaligned = true});
  rig.thread->Issue({.early_operands = 0b100, .slow = true});
  const RunCounters counters = rig.Counters();
  EXPECT_EQ(counters.interlock_cycles, 1);
  EXPECT_EQ(counters.unaligned_cycles, 1);
  EXPECT_EQ(counters.slow_instruction_cycles, 32);
  EXPECT_EQ(counters.cycles, 4 + 1 + 1 + 32);
}

TEST(Timing, AVectorStoreDelaysLoadsOfItsLine) {
  Rig rig;
  rig.thread->ScalarAccess(kStack, 4, false);
  rig.thread->VectorAccess(kStack, 128, true);
  rig.Run(4);
  rig.thread->VectorAccess(kStack + 128, 128, false);
  rig.thread->VectorAccess(kStack + 64, 128, false);
  rig.thread->ScalarAccess(kStack, 4, false);
  rig.thread->VectorAccess(kVtcm, 128, true);
  rig.thread->VectorAccess(kVtcm, 128, false);
  const RunCounters counters = rig.Counters();
  EXPECT_EQ(counters.reload_cycles, 15 - 4);
  EXPECT_EQ(counters.l1_miss_cycles, 2 * 15);
}

TEST(Timing, APrefetchHidesAsMuchAsItIsEarly) {
  Rig rig;
  rig.thread->Prefetch(0);
  rig.thread->Prefetch(kInput);
  rig.Run(10);
  rig.thread->ScalarAccess(kInput + 28, 4, false);
  rig.thread->Prefetch(kInput + 32);
  rig.Run(10);
  rig.thread->ScalarAccess(kInput + 32, 4, false);
  const RunCounters counters = rig.Counters();
  EXPECT_EQ(counters.cache_miss_cycles, 32 - 10);
  EXPECT_EQ(counters.l1_miss_cycles, 15 + 5);
}

TEST(Timing, ANinthFillWaitsForTheFirst) {
  Rig rig;
  for (uint32_t line = 0; line < 9; ++line) {
    rig.Run(1);
    rig.thread->Prefetch(kStack + 32 * line);
  }
  EXPECT_EQ(rig.Counters().l1_miss_cycles, 15 - 8);
}

TEST(Timing, L1KeepsTheNewestLinesOfASetThatWereLoaded) {
  Rig rig;
  rig.thread->ScalarAccess(kStack, 4, true);
  for (const uint32_t way : {0, 1, 2, 3, 0, 4, 0, 1}) {
    rig.thread->ScalarAccess(kStack + 128 * way, 4, false);
  }
  EXPECT_EQ(rig.Counters().l1_miss_cycles, 6 * 15);
}

TEST(Timing, OnlySoManyLinesStartWarm) {
  Rig rig;
  for (uint32_t line = 0; line < 23; ++line)
    rig.thread->VectorAccess(kStack + 128 * line, 128, true);
  EXPECT_EQ(rig.Counters().cache_miss_cycles, 3 * 32);
}

TEST(Timing, TellsVectorsFromScalarsInOnePacket) {
  Rig rig;
  AccessJoiner joiner(*rig.thread);
  const Packet packet = {.loads = true, .stores = true};
  for (uint32_t i = 0; i < 136; i += 8) joiner.Add(packet, kVtcm + i, 8, false);
  joiner.Add(packet, kVtcm + 2000, 1, true);
  for (uint32_t i = 0; i < 128; i += 2) joiner.Add(packet, kVtcm + 512 + i, 1, true);
  joiner.Flush();
  EXPECT_EQ(rig.machine.Finish().layers[0].scalar_access_cycles, 2 * 50);
}

TEST(Timing, L2MatchesAList) {
  L2Cache cache({8 * 128, 128, 1}, 0);
  std::list<uint32_t> newest_first;
  std::mt19937 random(1);
  for (int i = 0; i < 20000; ++i) {
    const uint32_t line = random() % 14;
    const bool present = newest_first.remove(line) != 0;
    if (random() % 8 == 0) {
      cache.Drop(line * 128 + 5, 1);
      continue;
    }
    ASSERT_EQ(cache.Touch(line * 128, false, i) <= i, present) << i;
    newest_first.push_front(line);
    newest_first.resize(std::min<size_t>(newest_first.size(), 8));
  }
}

TEST(Threads, ARegionCostsAForkAndItsSlowestThread) {
  ThreadsRig rig(3);
  const auto task = [&](int packets) {
    return [&rig, packets] {
      rig.thread->ledger().EnterLayer(1);
      rig.Run(packets);
    };
  };
  rig.thread->ledger().EnterLayer(0);
  rig.Run(7);
  rig.Region({task(10), task(30), task(20)});
  rig.Region({task(5), task(4)});
  rig.Run(1);
  const Outcome outcome = rig.machine.Finish();
  EXPECT_EQ(outcome.layers[1].cycles, 7);
  EXPECT_EQ(outcome.layers[2].fork_cycles, 2 * 500);
  EXPECT_EQ(outcome.layers[2].packets, 30 + 5 + 1);
  EXPECT_EQ(outcome.layers[2].cycles, 1036);
  EXPECT_EQ(rig.thread->ledger().now(), 7 + 1036);
  const Span& last = outcome.timeline.back();
  EXPECT_EQ(std::tuple(last.thread, last.begin, last.end), std::tuple(2, 507, 527));
}

TEST(Threads, EnginesShareTheirBytesButNotTheirDescriptorCycles) {
  ThreadsRig rig(3);
  const auto copy = [&] {
    rig.Start({0, kOrdered | 3200, kInput, kVtcm});
    rig.WaitForAll();
  };
  rig.Region({copy, copy, copy});
  const RunCounters counters = rig.Counters();
  EXPECT_EQ(counters.dma_stall_cycles, 66 + 3 * 100);
  EXPECT_EQ(counters.dma_busy_cycles, 166 + 266 + 366);
  EXPECT_EQ(counters.dma_bytes, 3 * 3200);
}

TEST(Threads, TheBusMatchesATableOfCycles) {
  std::mt19937 random(1);
  Bus bus;
  for (int region = 0; region < 200; ++region) {
    bus.SetShared(true);
    std::set<uint64_t> taken;
    for (int transfer = 0; transfer < 20; ++transfer) {
      const uint64_t start = random() % 100;
      const uint64_t cycles = random() % 8 + 1;
      uint64_t end = start;
      for (uint64_t left = cycles; left > 0; ++end) left -= taken.insert(end).second ? 1 : 0;
      ASSERT_EQ(bus.Reserve(start, cycles), end) << region;
    }
  }
}

TEST(Threads, EachKeepsItsShareOfL1) {
  // L1 has 16 lines, so each of two threads has 8.
  for (const auto& [lines, misses] : {std::pair(8, 8), std::pair(16, 32)}) {
    ThreadsRig rig(2);
    const auto sweep = [&, count = lines] {
      for (int line = 0; line < count; ++line) rig.Load(kStack + 32 * line);
    };
    rig.Region({sweep, [] {}});
    sweep();
    EXPECT_EQ(rig.Counters().l1_miss_cycles, misses * 15);
  }
}

TEST(Threads, AnotherThreadsLoadFillsNoShareButItsVectorStoreEmptiesAll) {
  ThreadsRig rig(2);
  rig.Region({[] {}, [&] { rig.Load(kStack); }});
  rig.Load(kStack);
  rig.Load(kStack);
  rig.Region({[] {}, [&] { rig.thread->VectorAccess(kStack, 128, true); }});
  rig.Load(kStack);
  EXPECT_EQ(rig.Counters().l1_miss_cycles, 3 * 15);
}

TEST(Threads, ShareL2ButWaitNoLongerThanAMiss) {
  const auto misses = [](int first_at, int second_at) {
    ThreadsRig rig(2);
    const auto load_at = [&](int time, int then) {
      return [&rig, time, then] {
        rig.Run(time);
        rig.thread->VectorAccess(kInput, 128, false);
        rig.Run(then);
      };
    };
    rig.Region({load_at(first_at, 0), load_at(second_at, 1000)});
    return rig.Counters().cache_miss_cycles;
  };
  EXPECT_EQ(misses(0, 100), 0);
  EXPECT_EQ(misses(0, 10), 32 - 10);
  EXPECT_EQ(misses(100, 0), 32);
}

TEST(Threads, EachReusesOnlyItsPartOfL2) {
  // L2 has 32 lines. Only the slower task's misses count, and then the caller's.
  for (const auto& [lines, misses] : {std::pair(16, 16), std::pair(17, 2 * 17 + 1)}) {
    ThreadsRig rig(2);
    const auto sweep = [&, count = lines](uint32_t start) {
      for (int line = 0; line < count; ++line)
        rig.thread->VectorAccess(start + 128 * line, 128, false);
    };
    const auto twice = [&](uint32_t start) {
      return [&, start] {
        sweep(start);
        sweep(start);
      };
    };
    rig.Region({twice(kInput), [] {}});
    sweep(kInput);
    EXPECT_EQ(rig.Counters().cache_miss_cycles, misses * 32);
  }
}

TEST(Threads, NoCopyMayCrossAForkOrOutliveATask) {
  ThreadsRig forks(2);
  forks.Start(kFlat);
  forks.machine.Fork();
  EXPECT_THAT(forks.Fault(), HasSubstr("forks while a copy"));
  ThreadsRig ends(2);
  ends.Region({[] {}, [&] { ends.Start(kFlat); }});
  EXPECT_THAT(ends.Fault(), HasSubstr("a task ends while a copy"));
}

TEST(Core, MayTouchOnlyItsOwnBytes) {
  const auto fault = [](uint32_t address, bool store) {
    Rig rig;
    rig.thread->ScalarAccess(address, 4, store);
    EXPECT_TRUE(rig.thread->stopped());
    return rig.Fault();
  };
  EXPECT_THAT(fault(kVtcm - 4, false), HasSubstr("reads 4 bytes at offset -4 of vtcm"));
  EXPECT_THAT(fault(kVtcm + kRegionBytes, true), HasSubstr("offset 4096 of vtcm"));
  EXPECT_THAT(fault(kInput, true), HasSubstr("may not write"));
  EXPECT_THAT(fault(kDdr + 2, false), HasSubstr("misaligned"));
}

// The words are LLVM's encodings.
TEST(Encoding, StandsInForWhatQemuWouldNotShow) {
  Packet packet;
  EXPECT_EQ(StandIn(0xa183c500, packet), 0xa183c500);
  EXPECT_FALSE(packet.dma);
  EXPECT_EQ(StandIn(0xa603c020, packet), 0x4880c300);  // dmstart(r3)
  EXPECT_EQ(StandIn(0xa603c540, packet), 0xa183c500);  // dmlink(r3,r5)
  EXPECT_EQ(StandIn(0xa800c047, packet), 0x4980c027);  // r7 = dmpoll
  EXPECT_EQ(packet.dma, DmaOp::kPoll);
  EXPECT_EQ(StandIn(0xa800c05c, packet), 0x4980c03c);  // r28 = dmpoll
  EXPECT_EQ(packet.dma, DmaOp::kNudge);
  EXPECT_EQ(StandIn(0x9403c00c, packet), 0x4880c300);  // dcfetch(r3+#96)
  EXPECT_EQ(packet.prefetch_offset, 96);
}

TEST(PacketReader, FindsWhatAPacketDoesWithVectors) {
  const auto read = [](const std::string& text) {
    Packet packet;
    ReadVectorUse("0x00000000\t{\t" + text + " }", packet);
    return packet;
  };
  EXPECT_TRUE(read("if (Q0) vmem(R0+#0x0) = V1").stores);
  EXPECT_TRUE(read("vmem(R0+#0x0) = O1.new").stores);
  EXPECT_TRUE(read("if (P0) V1 = vmem(R0+#0x0)").loads);
  EXPECT_FALSE(read("memw(R3+#0x0) = R5").stores);
  EXPECT_TRUE(read("V0 = vmemu(R0+#0x0)").unaligned);
  EXPECT_TRUE(read("R0 = vextract(V0,R1)").slow);
  struct Case {
    std::string text;
    uint32_t results;
    uint32_t early_operands;
  };
  const std::string multiply = "V0.uw += vrmpy(V1.ub,R0.ub)";
  const std::string next = "\n0x00000004:  0x00000000\t\t";
  const Case cases[] = {
      {multiply, 0b0001, 0b0010},
      {multiply + next + "V1.cur = vmem(R1+#0x0)", 0b0011, 0b0000},
      {multiply + next + "V1.tmp = vmem(R1+#0x0)", 0b0001, 0b0000},
      {"V0.w = vadd(V1.w,V2.w)", 0b0001, 0b0000},
      {"V0.w = vasr(V1.w,V2.w)", 0b0001, 0b0010},
      {"V0.b = vasr(V1.h,V2.h,R0):sat", 0b0001, 0b0110},
      {"V1:0 = vshuff(V2,V3,R0)", 0b0011, 0b1100},
      {"V0.b = vshuffe(V1.b,V2.b)", 0b0001, 0b0000},
      {"vdeal(V0,V1,R0)", 0b0011, 0b0011},
      {"vmemu(R0+#0x0) = V2", 0b0000, 0b0100},
      {"vmem(R0+#0x0) = V2", 0b0000, 0b0000},
      {"R1:0 += vraddub(R3:2,R5:4)", 0b0000, 0b0000},
  };
  for (const auto& [text, results, early_operands] : cases) {
    EXPECT_EQ(read(text).results, results) << text;
    EXPECT_EQ(read(text).early_operands, early_operands) << text;
  }
}

}  // namespace
}  // namespace sluice::hexagon::sim
