#include "tools/cli/summary.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/grid.h"
#include "core/ir/ops.h"
#include "tools/cli/console.h"
#include "tools/cli/layer_table.h"

namespace sluice::cli {
namespace {

constexpr double kSlowShare = 0.05;
// Below this, much of a layer's measured time is the clock's.
constexpr int64_t kSlowNanoseconds = 2000;

std::string SummariseProof(const ValueProof::Result& proof) {
  if (proof.obstacle) {
    return Row("proved", absl::StrCat("no hazard; not the values, as ", proof.obstacle->text, " (",
                                      ToString(proof.obstacle->at), ")"));
  }
  const std::string calls = proof.calls == 0 ? "" : Counted(proof.calls, "call") + " and ";
  return Row("proved", absl::StrCat("no hazard, and the source's values in ", calls,
                                    Counted(proof.output_bytes, "output byte")));
}

std::string SummariseFootprint(const char* memory, const report::Footprint& footprint) {
  const std::string parts =
      absl::StrJoin(footprint.parts(), " + ", [](std::string* text, const auto& part) {
        absl::StrAppend(text, part.name(), " ", WithCommas(part.bytes()));
      });
  return absl::StrCat(Counted(footprint.bytes(), "byte"), " of ", memory, ": ", parts,
                      footprint.excludes().empty() ? "" : "; besides ", footprint.excludes());
}

std::string SummariseThreads(const report::Report& report) {
  if (report.parallel_loops().empty()) return absl::StrCat(report.threads(), "; no work is shared");
  return absl::StrCat(report.threads(), ", in ",
                      Counted(report.parallel_loops_size(), "parallel loop"), "; a task needs ",
                      Counted(report.task_stack_bytes(), "byte"), " of stack");
}

std::string SummariseGrids(const Function& planned, const Library& library) {
  std::string text;
  if (!library.device_image.empty())
    text = Row("device", Counted(library.device_image.size(), "byte") + " of code");
  Walk(planned.body, [&](const Op& grid) {
    if (!grid.attributes.Has(attr::kHasBarriers)) return;
    int64_t barriers = 0;
    Walk(grid.regions[0], [&](const Op& op) { barriers += op.kind == OpKind::kBarrier ? 1 : 0; });
    text += Row("grid",
                absl::StrCat("at line ", grid.location.line, ", over ",
                             Counted(GridLoops(grid).size(), "loop"), ": blocks of ",
                             BlockThreads(grid), " threads, with ", Counted(barriers, "barrier")));
  });
  return text;
}

// Only those that the timing model can have: it may lack DMA's time, or caches.
std::string SummariseDelays(const report::Run& run) {
  std::vector<std::string> delays;
  if (run.dma_busy_cycles() > 0 || run.dma_stall_cycles() > 0)
    delays.push_back("DMA stalls " + Percent(run.dma_stall_cycles(), run.cycles()));
  const int64_t misses = run.l1_miss_cycles() + run.cache_miss_cycles();
  if (misses > 0) delays.push_back("cache misses " + Percent(misses, run.cycles()));
  if (run.fork_cycles() > 0) delays.push_back("forks " + Percent(run.fork_cycles(), run.cycles()));
  return delays.empty() ? "" : "; " + absl::StrJoin(delays, ", ");
}

}  // namespace

std::string SummariseBuild(const Job& job, const Product& product, double seconds) {
  const report::Report& report = product.report;
  std::string text = absl::StrFormat("%s for %s, compiled in %.2f s\n", Printable(report.source()),
                                     Printable(report.target()), seconds);
  for (const report::Pool& pool : report.pools()) {
    const Pool& described = *job.target.FindPool(pool.name());
    const std::string capacity = ", of " + ShortSize(pool.size());
    std::vector<std::string> parts;
    if (described.HasWorkspace()) {
      parts.push_back(Counted(pool.used(), "byte") + (described.constants_apart ? capacity : ""));
    }
    if (pool.constant_bytes() > 0 || parts.empty()) {
      parts.push_back(Counted(pool.constant_bytes(), "byte") + " of constants");
    }
    text += Row(pool.name(), described.constants_apart ? absl::StrJoin(parts, ", and ")
                                                       : absl::StrJoin(parts, " and ") + capacity);
  }
  const Library& library = product.library;
  if (library.interface.has_state()) {
    const PoolBlock& state = library.interface.blocks.back();
    text += Row("state", absl::StrCat(Counted(state.bytes, "byte"), " more of ", state.pool));
  }
  text += Row("code", Counted(library.sections.code, "byte"));
  if (job.target.HasDevice()) {
    text += SummariseGrids(product.lowered.planned.function, library);
  } else {
    text += Row("stack", Counted(library.stack_bytes, "byte") +
                             (library.unmeasured.empty()
                                  ? ""
                                  : ", besides " + absl::StrJoin(library.unmeasured, ", ")));
  }
  if (report.has_flash()) {
    text += Row("in all", SummariseFootprint("flash", report.flash()));
    text += Row("", SummariseFootprint("RAM", report.ram()));
  }
  const int64_t pipelined = std::ranges::count_if(
      report.loops(), [](const report::Loop& loop) { return loop.stages() > 0; });
  text += Row("loops", absl::StrCat(pipelined, " of ", report.loops_size(), " pipelined"));
  if (report.threads() > 0) text += Row("threads", SummariseThreads(report));
  text += job.lowering.check ? SummariseProof(product.lowered.proof)
                             : Row("proved", "nothing: --no-check");
  for (const std::string& pass : product.lowered.proof.left_out)
    text += Row("", "apart from the work of the pass '" + pass + "'");
  if (product.lowered.goals.optimize_memory && !job.lowering.goals.optimize_memory) {
    text += Row("note", "the fastest plan did not fit, so --optimize=memory was turned on");
  }
  if (!product.lowered.threads_shortfall.empty()) {
    text += Row("note", "it fitted only with fewer threads; for all of them,");
    text += Row("", product.lowered.threads_shortfall);
  }
  if (!product.lowered.tuned_shortfall.empty()) {
    text += Row(
        "note",
        "it fitted only with the portable kernels, which are usually slower; for the tuned ones,");
    text += Row("", product.lowered.tuned_shortfall);
  }
  return text;
}

std::string SummariseRun(const report::Report& report) {
  const report::Run& run = report.run();
  std::string text;
  const auto per = [&](int64_t count, const char* unit) {
    if (report.macs() == 0) return std::string();
    const int decimals = report.macs() < 10 * count ? 2 : 1;
    return absl::StrCat(", ", Ratio(report.macs(), count, decimals), " MACs ", unit);
  };
  if (run.fork_cycles() > 0) {
    text += Row("packets", WithCommas(run.packets()) + ", counting each fork's slowest thread");
  } else if (run.packets() > 0) {
    text += run.has_packets()
                ? Row("packets", WithCommas(run.packets()) + per(run.packets(), "a packet"))
                : Row("ran",
                      Counted(run.packets(), "instruction") + per(run.packets(), "an instruction"));
  }
  if (run.cycles() > 0) {
    text += Row("cycles", absl::StrCat(WithCommas(run.cycles()), " modelled",
                                       per(run.cycles(), "a cycle"), SummariseDelays(run)));
  }
  if (run.nanoseconds() > 0) {
    text +=
        Row("time", absl::StrCat(Microseconds(run.nanoseconds()), " microseconds, measured here",
                                 per(run.nanoseconds(), "a nanosecond")));
  }
  if (run.measured_cycles() > 0) {
    std::string measured = WithCommas(run.measured_cycles()) + " measured";
    if (run.cycles() > 0)
      absl::StrAppend(&measured, ", ", Ratio(run.measured_cycles(), run.cycles(), 2),
                      " times the modelled");
    text += Row(run.cycles() > 0 ? "" : "cycles", measured);
  }
  if (run.dma_bytes() > 0) text += Row("DMA", Counted(run.dma_bytes(), "byte"));
  return text + LayerTable(report);
}

std::string SummariseSlowLayers(const report::Report& report) {
  const report::Run& run = report.run();
  using Cost = int64_t (report::Layer::*)() const;
  const auto [kind, cost] =
      run.cycles() > 0 ? std::pair<const char*, Cost>("modelled cycles", &report::Layer::cycles)
      : run.nanoseconds() > 0
          ? std::pair<const char*, Cost>("measured time", &report::Layer::nanoseconds)
          : std::pair<const char*, Cost>("estimated cycles", &report::Layer::estimated_cycles);
  double total = run.cycles();
  if (run.cycles() == 0) {
    for (const report::Layer& layer : report.layers()) total += (layer.*cost)();
  }
  std::string text;
  int64_t layers = 0;
  int64_t float_layers = 0;
  double float_cycles = 0;
  bool has_integer_products = false;
  for (const report::Layer& layer : report.layers()) {
    const double cycles = (layer.*cost)();
    if (layer.estimated_cycles() > 0) {
      ++layers;
      has_integer_products |= layer.macs() > 0 && !layer.computes_in_float();
      float_layers += layer.computes_in_float() ? 1 : 0;
      float_cycles += layer.computes_in_float() ? cycles : 0;
    }
    if (run.nanoseconds() > 0 && layer.nanoseconds() < kSlowNanoseconds) continue;
    if (!layer.fallback() || cycles <= kSlowShare * total) continue;
    text += Row(text.empty() ? "slow" : "",
                absl::StrFormat("%s has only a portable kernel: %.0f%% of the %s",
                                Printable(layer.name()), 100 * cycles / total, kind));
  }
  if (float_cycles == 0 || !has_integer_products) return text;
  return text +
         Row("float", absl::StrFormat("%d of %d layers compute in float: %.0f%% of the %s",
                                      float_layers, layers, 100 * float_cycles / total, kind));
}

}  // namespace sluice::cli
