#include "tools/cli/layer_table.h"

#include <algorithm>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "tools/cli/console.h"

namespace sluice::cli {
namespace {

using report::Layer;

constexpr size_t kMaxRows = 8;

struct Column {
  std::string title;
  std::function<std::string(const Layer&)> cell;
};

std::vector<Column> ColumnsOf(const report::Report& report) {
  const report::Run& run = report.run();
  std::vector<Column> columns;
  const auto add_cycles = [&](const char* title, int64_t (Layer::*cycles)() const, int64_t total) {
    if (total == 0) return;
    columns.push_back({title, [=](const Layer& layer) { return WithCommas((layer.*cycles)()); }});
    columns.push_back(
        {"share", [=](const Layer& layer) { return Percent((layer.*cycles)(), total); }});
  };
  add_cycles("modelled", &Layer::cycles, run.cycles());
  if (run.nanoseconds() > 0) {
    int64_t total = 0;
    for (const Layer& layer : report.layers()) total += layer.nanoseconds();
    columns.push_back(
        {"microseconds", [](const Layer& layer) { return Microseconds(layer.nanoseconds()); }});
    columns.push_back(
        {"share", [=](const Layer& layer) { return Percent(layer.nanoseconds(), total); }});
  }
  add_cycles("measured", &Layer::measured_cycles, run.measured_cycles());
  if (run.cycles() > 0 && run.measured_cycles() > 0) {
    columns.push_back({"ratio", [](const Layer& layer) {
                         return Ratio(layer.measured_cycles(), layer.cycles(), 2);
                       }});
  } else if (run.cycles() > 0 && report.macs() > 0) {
    columns.push_back({"MACs a cycle", [](const Layer& layer) {
                         return layer.macs() == 0 ? "" : Ratio(layer.macs(), layer.cycles(), 2);
                       }});
  } else if (run.nanoseconds() > 0 && report.macs() > 0) {
    columns.push_back({"MACs a ns", [](const Layer& layer) {
                         return layer.macs() == 0 ? ""
                                                  : Ratio(layer.macs(), layer.nanoseconds(), 1);
                       }});
  }
  return columns;
}

void KeepSlowest(std::vector<Layer>& layers) {
  std::ranges::stable_sort(layers, std::greater(), [](const Layer& layer) {
    return std::pair(layer.cycles(), layer.nanoseconds());
  });
  if (layers.size() <= kMaxRows) return;
  const std::span<const Layer> others = std::span(layers).subspan(kMaxRows - 1);
  Layer sum;
  sum.set_name(Counted(others.size(), "other layer"));
  for (const Layer& layer : others) {
    sum.set_cycles(sum.cycles() + layer.cycles());
    sum.set_nanoseconds(sum.nanoseconds() + layer.nanoseconds());
    sum.set_macs(sum.macs() + layer.macs());
  }
  layers.resize(kMaxRows);
  layers.back() = sum;
}

}  // namespace

std::string LayerTable(const report::Report& report) {
  std::vector<Layer> layers;
  for (const Layer& layer : report.layers()) {
    if (layer.cycles() > 0 || layer.nanoseconds() > 0 || layer.measured_cycles() > 0)
      layers.push_back(layer);
  }
  if (layers.size() < 2) return "";
  if (report.run().measured_cycles() == 0) KeepSlowest(layers);

  std::string heading;
  std::vector<std::string> rows(layers.size());
  for (const Column& column : ColumnsOf(report)) {
    size_t width = column.title.size();
    for (const Layer& layer : layers) width = std::max(width, column.cell(layer).size());
    absl::StrAppendFormat(&heading, "%*s  ", width, column.title);
    for (size_t i = 0; i < layers.size(); ++i)
      absl::StrAppendFormat(&rows[i], "%*s  ", width, column.cell(layers[i]));
  }
  // Names come last, as they may be of any width.
  std::string text = Row("layers", heading + "layer");
  for (size_t i = 0; i < layers.size(); ++i) text += Row("", rows[i] + layers[i].name());
  return text;
}

}  // namespace sluice::cli
