#include <string>

#include "absl/strings/match.h"
#include "core/ir/parser.h"
#include "core/ir/printer.h"
#include "gtest/gtest.h"
#include "plugins/codec/every_form.h"
#include "plugins/codec/module.h"
#include "plugins/codec/packer.h"
#include "plugins/codec/run.h"
#include "plugins/codec/target.h"

namespace sluice::codec {
namespace {

class ModuleCodec : public testing::Test {
 protected:
  void SetUp() override {
    const absl::StatusOr<Module> parsed = ParseModule(std::string(EveryForm()), "every_form.sir");
    ASSERT_TRUE(parsed.ok()) << parsed.status();
    module_ = *parsed;
    EncodeModule(module_, module_.blobs, arena_, tables_);
  }

  sluice_op& Find(std::string_view kind) {
    return *std::ranges::find(Rows(tables_.ops), kind, &sluice_op::kind);
  }

  void ExpectRefusal(const char* text) {
    const absl::Status status = DecodeModule(tables_, {}).status();
    EXPECT_TRUE(absl::StrContains(status.message(), text)) << status;
  }

  Module module_;
  Arena arena_;
  sluice_module tables_ = {};
};

TEST_F(ModuleCodec, KeepsEverything) {
  const absl::StatusOr<Module> decoded = DecodeModule(tables_, {});
  ASSERT_TRUE(decoded.ok()) << decoded.status();
  EXPECT_EQ(Print(*decoded), Print(module_));
  EXPECT_EQ(decoded->source, "every_form.sir");
  EXPECT_EQ(decoded->function.body.ops[1].location.line, 11);
  EXPECT_EQ(decoded->function.body.ops[1].location.column, 3);
}

TEST_F(ModuleCodec, OpKindsAreTheKeywordsOfTheText) {
  for (size_t kind = 0; kind < kOpKinds.size(); ++kind) {
    EXPECT_EQ(kOpKinds[kind], OpName({.kind = static_cast<OpKind>(kind)}));
  }
}

TEST_F(ModuleCodec, SharesLastingBlobsAndCopiesOthers) {
  const char* original = module_.blobs[0].bytes.data();
  EXPECT_EQ(DecodeModule(tables_, module_.blobs)->blobs[0].bytes.data(), original);
  EXPECT_NE(DecodeModule(tables_, {})->blobs[0].bytes.data(), original);
  EncodeModule(module_, {}, arena_, tables_);
  EXPECT_NE(tables_.blobs.rows[0].data, original);
}

TEST_F(ModuleCodec, AnOpOfALaterVersionPassesThrough) {
  Find("commit").kind = "fence";
  EncodeModule(*DecodeModule(tables_, {}), {}, arena_, tables_);
  EXPECT_EQ(Find("fence").scalars.count, 1);
}

TEST_F(ModuleCodec, RefusesARangePastItsTable) {
  Find("copy").views.first = UINT32_MAX;
  ExpectRefusal("passes the end of `views`");
}

TEST_F(ModuleCodec, RefusesARegionThatHoldsItself) {
  Find("for").regions.first = tables_.body;
  ExpectRefusal("nest deeper");
}

TEST_F(ModuleCodec, RefusesAnExpressionThatHoldsItself) {
  const uint32_t row = Find("let").scalars.first;
  tables_.exprs.rows[row].operands = {row, 2};
  ExpectRefusal("an expression has more than");
}

TEST_F(ModuleCodec, RefusesAnUnknownValue) {
  tables_.views.rows[0].buffer = 1000;
  ExpectRefusal("there is no value 1000");
}

TEST_F(ModuleCodec, RefusesDivisionByZero) {
  const sluice_expr& division =
      *std::ranges::find(Rows(tables_.exprs), SLUICE_EXPR_DIV, &sluice_expr::kind);
  tables_.exprs.rows[division.operands.first + 1].number = 0;
  ExpectRefusal("divisor");
}

TEST(TargetCodec, KeepsPoolsEnginesAndOptions) {
  const Target target = {
      .name = "chip",
      .position_independent = true,
      .pools = {{.name = "rom", .size = 5, .core = {.read = true}, .dma = {.write = true}}},
      .dma_engines = {{.max_stride = 7, .channel = 3}},
      .backend_options = {{"key", "value"}}};
  Arena arena;
  const sluice_target* encoded = EncodeTarget(target, arena);
  EXPECT_EQ(encoded->pools.rows[0]->core, SLUICE_READ);
  EXPECT_EQ(encoded->pools.rows[0]->dma, SLUICE_WRITE);
  const Target decoded = DecodeTarget(*encoded);
  EXPECT_EQ(decoded.name, "chip");
  EXPECT_TRUE(decoded.position_independent);
  EXPECT_EQ(decoded.pools[0].size, 5);
  EXPECT_TRUE(decoded.pools[0].core.read && !decoded.pools[0].core.write);
  EXPECT_EQ(decoded.dma_engines[0].max_stride, 7);
  EXPECT_EQ(decoded.dma_engines[0].channel, 3);
  EXPECT_EQ(decoded.backend_options, target.backend_options);
}

TEST(PackerCodec, CarriesTheProblemAndTheAnswer) {
  const pack::Algorithm echo = [](const pack::Problem& problem, const pack::Goal& goal) {
    if (goal.steps == 0) return pack::Solution();
    return pack::Solution{{problem[0].slack + problem[0].lowest + problem[0].gaps[0].window_upper,
                           problem[0].pin.value_or(100) + *problem[1].pin},
                          goal.capacity};
  };
  Arena arena;
  const pack::Algorithm imported = ImportPacker(*ExportPacker("echo", "", echo, arena), nullptr);
  const pack::Problem problem = {{.slack = 1, .lowest = 20, .gaps = {{0, 1, 0, 300}}}, {.pin = 0}};
  const pack::Solution solution = imported(problem, {.capacity = 9, .steps = 1});
  EXPECT_EQ(solution.offsets, (std::vector<int64_t>{321, 100}));
  EXPECT_EQ(solution.lower_bound, 9);
  EXPECT_TRUE(imported(problem, {}).offsets.empty());
}

TEST(RunCodec, CarriesTheRequestAndTheResult) {
  const std::string bytes("a\0b", 3);
  const RunRequest request = {.objects = {"a.o"},
                              .inputs = {{.kind = RunField::Kind::kMapped, .data = bytes}},
                              .dma = DmaMode::kLate,
                              .threads = 3,
                              .real_threads = true};
  Arena arena;
  sluice_run_call call = {};
  EncodeRunRequest(request, arena, call);
  const RunRequest asked = DecodeRunRequest(call);
  EXPECT_EQ(asked.objects, request.objects);
  EXPECT_EQ(asked.inputs[0].kind, RunField::Kind::kMapped);
  EXPECT_EQ(asked.inputs[0].data, bytes);
  EXPECT_EQ(asked.dma, DmaMode::kLate);
  EXPECT_EQ(asked.threads, 3);
  EXPECT_TRUE(asked.real_threads);

  EncodeRunResult({.status = -1,
                   .outputs = {bytes},
                   .layers = {{.dma_bytes = 6, .fork_cycles = 7}},
                   .trace = {{.kind = TraceEvent::Kind::kStall, .start = 4, .thread = 2}}},
                  arena, call);
  const RunResult result = DecodeRunResult(call);
  EXPECT_EQ(result.status, -1);
  EXPECT_EQ(result.outputs[0], bytes);
  EXPECT_EQ(result.layers[0].dma_bytes, 6);
  EXPECT_EQ(result.trace[0].kind, TraceEvent::Kind::kStall);
  EXPECT_EQ(result.trace[0].start, 4);
  EXPECT_EQ(result.layers[0].fork_cycles, 7);
  EXPECT_EQ(result.trace[0].thread, 2);

  call.trace_threads = {};  // As a runner of ABI 1.0 leaves it.
  EXPECT_EQ(DecodeRunResult(call).trace[0].thread, 0);
}

}  // namespace
}  // namespace sluice::codec
