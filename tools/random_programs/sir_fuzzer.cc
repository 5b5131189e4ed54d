// Any text is refused, or prints and parses back. What the checker then accepts must run to one
// result, and keep it through the passes.

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "core/check/check.h"
#include "core/interp/interpreter.h"
#include "core/ir/ops.h"
#include "core/ir/parser.h"
#include "core/ir/printer.h"
#include "core/ir/views.h"
#include "tools/random_programs/compile.h"

namespace sluice::random_programs {
namespace {

constexpr int64_t kCheckSteps = 1'000'000;
constexpr int64_t kInterpreterSteps = 2000;
constexpr int64_t kLargestBuffer = 1 << 14;
constexpr int64_t kScalar = 5;
constexpr int64_t kThreads = 3;

void Require(bool holds, const char* what, const absl::Status& status = absl::OkStatus()) {
  if (holds) return;
  std::cerr << what << "\n" << status.message() << "\n";
  std::abort();
}

// Whether the program is quick to run, and leaves nothing undefined in its parameters.
bool SuitsInterpreter(const Module& module) {
  const Function& function = module.function;
  bool suits = true;
  for (const Value& value : function.values) {
    if (!value.buffer) continue;
    const auto bytes = Evaluate(BufferBytes(*value.buffer), [](ValueId) { return kScalar; });
    suits &= bytes && *bytes <= kLargestBuffer;
  }
  auto lies_low = [](const Attributes& attributes) {
    return attributes.Int(attr::kTieOffset) < kLargestBuffer;
  };
  for (const Param& param : function.params) suits &= lies_low(param.attributes);
  Walk(function.body, [&](const Op& op) {
    suits &= lies_low(op.attributes);
    for (const View& view : op.views) {
      suits &= view.mode != Mode::kScratch || view.buffer >= function.params.size();
    }
  });
  return suits;
}

// Nothing if the run is too long, overflows or aborts.
std::optional<Outcome> Run(const Module& module, Completion completion) {
  std::vector<int64_t> scalars;
  for (const Param& param : module.function.params) {
    if (!module.function.IsBuffer(param.value)) scalars.push_back(kScalar);
  }
  auto arguments = NoiseArguments(module, scalars, 0);
  if (!arguments.ok()) return std::nullopt;
  auto outcome = Interpret(module, *std::move(arguments),
                           {.completion = completion,
                            .seed = static_cast<uint64_t>(completion),
                            .max_steps = kInterpreterSteps,
                            .finds_collisions = completion == Completion::kEager});
  if (outcome.ok()) return outcome->status == 0 ? std::optional(*std::move(outcome)) : std::nullopt;
  const absl::string_view message = outcome.status().message();
  Require(absl::StrContains(message, "gives up") || absl::StrContains(message, "overflows"),
          "a checked program does not run", outcome.status());
  return std::nullopt;
}

void RequireResult(const Module& module, const Outcome& expected, const char* what) {
  for (const Completion completion : {Completion::kLate, Completion::kRandom}) {
    Require(Run(module, completion).value_or(expected) == expected, what);
  }
}

void Fuzz(std::string_view text) {
  auto module = ParseModule(text, "fuzz.sir");
  if (!module.ok()) return;
  const std::string printed = Print(*module);
  const auto again = ParseModule(printed, "printed.sir");
  Require(again.ok(), "the printed program does not parse", again.status());
  Require(Print(*again) == printed, "the printed program parses as another");

  std::optional<Outcome> expected;
  if (Check(*module, TestTarget(), kCheckSteps).ok() && SuitsInterpreter(*module)) {
    expected = Run(*module, Completion::kEager);
  }
  if (expected) RequireResult(*module, *expected, "the checker missed a hazard");
  for (const NamedPass& pass : Passes()) {
    const absl::Status status = RunPass(pass, *module, kThreads);
    Require(!absl::IsInternal(status), pass.name, status);
    if (!status.ok()) return;
  }
  if (Check(*module, TestTarget(), kCheckSteps).ok() && expected) {
    RequireResult(*module, *expected, "the passes changed the result");
  }
}

}  // namespace
}  // namespace sluice::random_programs

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sluice::random_programs::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
