#include "core/ir/ir.h"

#include <algorithm>
#include <functional>
#include <random>
#include <string>

#include "core/ir/integers.h"
#include "core/ir/ops.h"
#include "core/ir/parser.h"
#include "core/ir/printer.h"
#include "core/ir/tiling.h"
#include "core/ir/verifier.h"
#include "core/ir/views.h"
#include "gtest/gtest.h"

namespace sluice {
namespace {

Module Sample() {
  return *ParseModule(R"(extern @f(inout i16[?] align 8 overread 6)
                         func @g(%n: index) {
                           %x = alloc i8[3, 5, 2] align 16 slots
                           %unused = alloc i8[1]
                           %sum = for %i = 0 to %n carry(%s = 0) {
                             call @f((%x as i16[3, 5])[%i, 0 +: %s])
                             fill 0 -> %x[1 +: 2, 1 +: 2 by 3, 1]
                             yield %s + %i
                           }
                           free %unused
                         })",
                      "t.sir");
}

Op& LoopOf(Module& module) { return module.function.body.ops[2]; }
Op& CallOf(Module& module) { return LoopOf(module).regions[0].ops[0]; }

TEST(ViewsTest, SlotsArePaddedToTheirAlignment) {
  Module module = Sample();
  const View& view = LoopOf(module).regions[0].ops[1].views[0];
  EXPECT_TRUE(BufferBytes(module.function.TypeOf(view.buffer)).Is(48));
  const ViewLayout layout = LayoutOf(module.function, view);
  EXPECT_TRUE(layout.offset.Is(16 + 2 + 1));
  EXPECT_EQ(layout.strides, (std::vector<Expr>{16, 6}));
  EXPECT_TRUE(ViewBytes(layout).Is(4));
  EXPECT_FALSE(IsDense(layout));
  const Subscript second[] = {{.start = 1}, {.start = 1}};
  EXPECT_EQ(Print(module.function, SubView(view, second)), "%x[2, 4, 1]");
}

TEST(OpsTest, ACloneDefinesFreshValuesAndUsesTheMap) {
  Module module = Sample();
  ValueMap map = {{module.function.params[0].value, 7}};
  Op clone = Clone(LoopOf(module), module.function, map);
  EXPECT_TRUE(TripCount(clone).Is(7));
  EXPECT_EQ(map[LoopOf(module).results[0]], Expr::Value(clone.results[0]));
  module.function.body.ops.push_back(std::move(clone));
  EXPECT_TRUE(Verify(module).ok()) << Verify(module);
}

TEST(OpsTest, KernelsAddToWhatABufferNeeds) {
  Module module = Sample();
  const PlacementNeeds needs = PlacementNeedsOf(module)[CallOf(module).views[0].buffer];
  EXPECT_EQ(needs.align, 16);
  EXPECT_EQ(needs.overread, 6);
  RemoveUnused(module);
  EXPECT_EQ(module.function.body.ops.size(), 2);
}

TEST(ModuleTest, EqualKernelsShareADeclaration) {
  Module module;
  Extern kernel{.name = "k"};
  kernel.attributes.Set(attr::kKernel, std::string("k"));
  const std::string first = module.AddExtern(kernel);
  EXPECT_EQ(module.AddExtern(kernel), first);
  kernel.returns_scalar = true;
  EXPECT_NE(module.AddExtern(kernel), first);
  EXPECT_EQ(module.externs.size(), 2);
}

// These cannot be written as text, but a plugin can return them.
TEST(VerifierTest, RejectsMalformedModules) {
  const std::function<void(Module&)> faults[] = {
      [](Module& m) { CallOf(m).views[0].buffer = 1000; },
      [](Module& m) { CallOf(m).views[0].buffer = m.function.params[0].value; },
      [](Module& m) { CallOf(m).views[0].subscripts.pop_back(); },
      [](Module& m) { CallOf(m).views[0].mode = Mode::kIn; },
      [](Module& m) { CallOf(m).views[0].subscripts[0].start = Expr::Value(-1); },
      [](Module& m) { CallOf(m).views[0].subscripts[0].start = Expr::Value(LoopOf(m).results[0]); },
      [](Module& m) { CallOf(m).name = "missing"; },
      [](Module& m) { CallOf(m).kind = static_cast<OpKind>(99); },
      [](Module& m) { CallOf(m).regions.emplace_back(); },
      [](Module& m) { LoopOf(m).regions.clear(); },
      [](Module& m) { LoopOf(m).regions[0].args.clear(); },
      [](Module& m) { LoopOf(m).scalars.pop_back(); },
      [](Module& m) { m.function.body.ops.push_back(Op(LoopOf(m))); },
      [](Module& m) { m.function.body.ops[0].results = {m.function.params[0].value}; },
      [](Module& m) { m.function.params[0].value = 1000; },
      [](Module& m) { m.function.name = "a b"; },
  };
  for (const auto& fault : faults) {
    Module module = Sample();
    fault(module);
    EXPECT_TRUE(absl::IsInvalidArgument(Verify(module))) << "fault " << &fault - faults;
  }
}

TEST(TilingTest, AWindowIsExactlyWhatItsPointsNeed) {
  std::mt19937_64 random(1);
  auto between = [&](int64_t low, int64_t high) -> int64_t {
    return low + random() % (high - low + 1);
  };
  for (int round = 0; round < 2000; ++round) {
    const Window window{.step = between(1, 3),
                        .span = between(1, 5),
                        .pad = between(-2, 4),
                        .divisor = between(1, 3)};
    const int64_t extent = between(1, 12);
    const int64_t points = between(1, 8);
    const int64_t start = between(0, points - 1);
    const int64_t count = between(1, points - start);
    const int64_t low = start * window.step - window.pad;
    const int64_t high = low + (count - 1) * window.step + window.span - 1;
    const int64_t first = std::max<int64_t>(DivideDown(low, window.divisor), 0);
    const int64_t last = std::min(DivideDown(high, window.divisor), extent - 1);
    const int64_t needed = std::max<int64_t>(last - first + 1, 0);
    const Subscript subscript = WindowSubscript(window, {start, count}, extent, points);
    ASSERT_TRUE(subscript.extent->Is(needed)) << "round " << round;
    ASSERT_TRUE(needed == 0 || subscript.start.Is(first)) << "round " << round;
    ASSERT_GE(MaxWindowExtent(window, count, extent), needed) << "round " << round;
  }
}

}  // namespace
}  // namespace sluice
