#include "tools/random_programs/trial.h"

#include <iostream>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/check/check.h"
#include "core/check/values/against.h"
#include "core/interp/interpreter.h"
#include "core/ir/ops.h"
#include "core/ir/parser.h"
#include "core/ir/printer.h"
#include "core/ir/status_macros.h"
#include "tools/random_programs/compile.h"
#include "tools/random_programs/generator.h"
#include "tools/random_programs/reduce.h"

namespace sluice::random_programs {
namespace {

using absl::StrCat;
using Runs = std::vector<std::vector<int64_t>>;

// A reduced program must fail in the same `kind` of way.
struct Failure {
  std::string kind;
  std::string detail;
};
using Verdict = std::optional<Failure>;

Failure Failed(std::string kind, const absl::Status& status) {
  return {std::move(kind), std::string(status.message())};
}

bool Contains(const Module& module, absl::FunctionRef<bool(const Op&)> matches) {
  bool found = false;
  Walk(module.function.body, [&](const Op& op) { found |= matches(op); });
  return found;
}

bool IsParallel(const Op& op) { return op.kind == OpKind::kParallel; }

// The inputs depend on the run alone; `seed` varies the garbage, the moments of completion and the
// order of iterations. With eager copies, a collision is an absl::AbortedError.
absl::StatusOr<std::vector<Outcome>> Outcomes(const Module& module, const Runs& runs,
                                              Completion completion, uint64_t seed) {
  std::vector<Outcome> outcomes;
  for (const std::vector<int64_t>& scalars : runs) {
    SLUICE_ASSIGN_OR_RETURN(auto arguments, NoiseArguments(module, scalars, outcomes.size()));
    SLUICE_ASSIGN_OR_RETURN(outcomes.emplace_back(),
                            Interpret(module, std::move(arguments),
                                      {.completion = completion,
                                       .seed = seed,
                                       .finds_collisions = completion == Completion::kEager}));
    // Which other iterations ran is left open.
    if (outcomes.back().status != 0 && Contains(module, IsParallel)) {
      outcomes.back().arguments.clear();
    }
  }
  return outcomes;
}

Verdict Compare(const Module& module, const Runs& runs, const std::vector<Outcome>& expected) {
  constexpr std::pair<Completion, const char*> kCompletions[] = {
      {Completion::kEager, "eager"}, {Completion::kLate, "late"}, {Completion::kRandom, "random"}};
  for (const auto& [completion, name] : kCompletions) {
    const auto outcomes = Outcomes(module, runs, completion, 1);
    if (!outcomes.ok()) {
      return Failed(StrCat("it does not run with ", name, " copies"), outcomes.status());
    }
    if (*outcomes != expected) return Failure{StrCat("the result is wrong with ", name, " copies")};
  }
  return std::nullopt;
}

Module Unplanned(Module module) {
  WalkMutable(module.function.body, [](Op& op) { op.attributes.Erase(attr::kOffset); });
  return module;
}

struct Compiled {
  Module module;
  std::vector<Outcome> expected;
  bool pipelined = false;
  bool proved = false;
};

// Whether the two are proved to compute the same, for the sizes of every run.
absl::StatusOr<bool> ProveValues(const Module& program, const Module& source, const Runs& runs) {
  bool proved = true;
  for (const std::vector<int64_t>& scalars : runs) {
    SLUICE_ASSIGN_OR_RETURN(const Agreement agreement, CheckAgainst(Specialized(program, scalars),
                                                                    Specialized(source, scalars)));
    proved &= !agreement.obstacle;
  }
  return proved;
}

Verdict TryProgram(const Module& source, const Runs& runs, int64_t threads, Compiled& compiled) {
  if (const auto status = Check(source, TestTarget()); !status.ok()) {
    return Failed("the checker rejects the sequential program", status);
  }
  auto expected = Outcomes(source, runs, Completion::kEager, 0);
  if (!expected.ok()) return Failed("the sequential program does not run", expected.status());
  compiled = {source, *std::move(expected)};
  Module& module = compiled.module;
  for (const NamedPass& pass : Passes()) {
    const bool staged =
        pass.name == std::string_view("pipeline") &&
        Contains(module, [](const Op& op) { return op.attributes.Int(attr::kStage) > 0; });
    if (const auto status = RunPass(pass, module, threads); !status.ok()) {
      return Failed(StrCat(pass.name, absl::IsInternal(status) ? " is at fault" : " refuses it"),
                    status);
    }
    compiled.pipelined |=
        staged && Contains(module, [](const Op& op) { return op.kind == OpKind::kCopyAsync; });
  }
  // From here on, locations refer to the compiled program's text.
  const std::string text = Print(module);
  auto parsed = ParseModule(text, "compiled.sir");
  if (!parsed.ok()) return Failed(StrCat("it does not parse back"), parsed.status());
  module = *std::move(parsed);
  Verdict verdict = Compare(module, runs, compiled.expected);
  if (const auto status = Check(module, TestTarget()); !status.ok()) {
    verdict = Failed(
        StrCat(verdict ? verdict->kind : "it runs well", ", and the checker rejects it"), status);
  }
  const absl::StatusOr<bool> proved = ProveValues(module, source, runs);
  if (!verdict && !proved.ok())
    verdict = Failed("it runs well, and fails the proof against its source", proved.status());
  compiled.proved = proved.value_or(false);
  if (verdict) absl::StrAppend(&verdict->detail, "\n\ncompiled.sir:\n", text);
  return verdict;
}

// What the checker accepts must give one result, wherever its buffers lie, whatever they start with
// and whenever its copies finish.
Verdict TryAccepted(const Module& mutant, const Runs& runs, std::vector<Outcome>& meaning) {
  auto outcomes = Outcomes(Unplanned(mutant), runs, Completion::kEager, 0);
  if (!outcomes.ok()) return Failed("it does not run", outcomes.status());
  meaning = *std::move(outcomes);
  for (size_t run = 0; run < runs.size() && !runs[run].empty(); ++run) {
    const absl::Status status = Check(Specialized(mutant, runs[run]), TestTarget());
    if (!status.ok()) return Failed("with constant sizes the checker rejects it", status);
  }
  return Compare(mutant, runs, meaning);
}

absl::Status Report(uint64_t seed, const Runs& runs, const Module& module,
                    absl::FunctionRef<Verdict(const Module&)> attempt, const std::string& subject) {
  const Failure first = *attempt(module);
  const std::string& kind = first.kind;
  // Reducing can take minutes.
  std::cerr << "seed " << seed << ": " << subject << kind << "\n" << first.detail << "\nreducing\n";
  const Module reduced = Reduce(module, [&](const Module& smaller) {
    const Verdict verdict = attempt(smaller);
    return verdict && verdict->kind == kind;
  });
  const std::string text = Print(reduced);
  const Verdict located = attempt(ParseModule(text, "reduced.sir").value_or(reduced));
  auto format_run = [](std::string* out, const auto& run) { out->append(absl::StrJoin(run, ",")); };
  return absl::InternalError(StrCat(
      "seed ", seed, ": ", subject, kind, "\nscalars: ", absl::StrJoin(runs, " ", format_run),
      "\n\nreduced.sir:\n", text, "\n", located.value_or(Failure()).detail));
}

absl::Status TryMutants(uint64_t seed, const Module& source, const Compiled& compiled,
                        const Runs& runs, Dice& dice, Tally& tally) {
  for (size_t kind = 0; kind < kMutationNames.size(); ++kind) {
    const auto mutation = static_cast<Mutation>(kind);
    // A pipelined loop would be rejected at once, for the copies that it leaves in flight.
    const std::optional<Module> mutant =
        Mutate(mutation == Mutation::kMakeParallel ? source : compiled.module, mutation, dice);
    if (!mutant) continue;
    bool accepted = false;
    absl::StatusOr<bool> proved;
    std::vector<Outcome> meaning;
    auto attempt = [&](const Module& module) -> Verdict {
      accepted = Check(module, TestTarget()).ok();
      if (!accepted) return std::nullopt;
      if (Verdict verdict = TryAccepted(module, runs, meaning)) return verdict;
      proved = ProveValues(module, source, runs);
      if (!proved.value_or(false) || meaning == compiled.expected) return std::nullopt;
      return Failure{"it gives other results, though its values are proved"};
    };
    if (attempt(*mutant)) {
      return Report(seed, runs, *mutant, attempt,
                    StrCat("the checker accepts a mutant (", kMutationNames[kind], "), but "));
    }
    Tally::Mutants& count = tally.mutants[kind];
    if (!accepted && Contains(*mutant, IsParallel) &&
        absl::IsAborted(Outcomes(*mutant, runs, Completion::kEager, 0).status())) {
      ++count.colliding;
    }
    ++(!accepted                      ? count.rejected
       : !proved.ok()                 ? count.unlike_source
       : meaning == compiled.expected ? count.harmless
                                      : count.different);
  }
  return absl::OkStatus();
}

}  // namespace

std::string Tally::ToString() const {
  std::string text =
      StrCat(programs, " programs passed: ", pipelined, " pipelined, ", parallel, " parallel, ",
             sized_at_run_time, " sized at run time, ", randomly_scheduled,
             " scheduled at random, ", proved, " proved against their source\n");
  for (size_t kind = 0; kind < mutants.size(); ++kind) {
    const auto& [rejected, colliding, unlike_source, harmless, different] = mutants[kind];
    if (rejected + unlike_source + harmless + different == 0) continue;
    absl::StrAppendFormat(&text,
                          "%-20s %5d with hazards (%4d collide), %4d unlike the source, %4d "
                          "harmless, %4d different and unproved\n",
                          kMutationNames[kind], rejected, colliding, unlike_source, harmless,
                          different);
  }
  return text;
}

absl::Status TrySeed(uint64_t seed, bool mutate, Tally& tally) {
  const Program program = Generate(seed);
  auto source = ParseModule(program.text, StrCat("seed ", seed));
  if (!source.ok()) {
    return absl::InternalError(StrCat(source.status().message(), "\n", program.text));
  }
  Dice dice(~seed);
  const bool randomly_scheduled =
      dice.Percent(35) && ScheduleAtRandom(*source, program.threads, dice);
  Compiled compiled;
  auto attempt = [&](const Module& module) {
    return TryProgram(module, program.runs, program.threads, compiled);
  };
  if (attempt(*source))
    return Report(seed, program.runs, *source, attempt,
                  StrCat("for ", program.threads, " threads, "));
  if (mutate)
    SLUICE_RETURN_IF_ERROR(TryMutants(seed, *source, compiled, program.runs, dice, tally));
  ++tally.programs;
  tally.sized_at_run_time += program.runs[0].empty() ? 0 : 1;
  tally.randomly_scheduled += randomly_scheduled ? 1 : 0;
  tally.parallel += Contains(*source, IsParallel) ? 1 : 0;
  tally.proved += compiled.proved ? 1 : 0;
  tally.pipelined += compiled.pipelined ? 1 : 0;
  return absl::OkStatus();
}

}  // namespace sluice::random_programs
