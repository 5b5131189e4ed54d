#include "tools/driver/build.h"

#include <chrono>
#include <cmath>
#include <filesystem>
#include <set>
#include <string>
#include <utility>

#include "core/ir/printer.h"
#include "core/ir/status_macros.h"
#include "core/pass/activity.h"
#include "tools/driver/kernel_layers.h"
#include "tools/report/describe.h"
#include "tools/report/footprint.h"
#include "tools/report/json.h"

namespace sluice {
namespace {

void DescribeTensors(const Function& function, const std::vector<ParamField>& fields,
                     auto& tensors) {
  for (const ParamField& field : fields) {
    const Param& param = function.params[field.param];
    if (!function.IsBuffer(param.value)) continue;
    const std::string name = param.attributes.String(attr::kName);
    report::Tensor& tensor = *tensors.Add();
    tensor.set_name(ToUtf8(name.empty() ? function.values[param.value].name : name));
    tensor.set_signature_name(ToUtf8(param.attributes.String(attr::kSignatureName)));
    tensor.set_field(field.name);
    const ArrayType& array = function.TypeOf(param.value).array;
    tensor.set_type(Print(function, array));
    tensor.set_element(std::string(ElementName(array.element)));
    for (const Expr& extent : array.shape)
      tensor.add_shape(extent.IsConstant() ? extent.constant() : -1);
    const double scale = param.attributes.Float(attr::kScale).value_or(0);
    tensor.set_scale(std::isfinite(scale) ? scale : 0);
    tensor.set_zero_point(param.attributes.Int(attr::kZeroPoint).value_or(0));
    tensor.set_is_inout(param.mode == Mode::kInOut);
  }
}

void DescribeCall(const Function& function, const Interface& interface, report::Report& report) {
  if (interface.has_state()) report.set_state_bytes(interface.blocks.back().bytes);
  DescribeTensors(function, interface.inputs, *report.mutable_inputs());
  DescribeTensors(function, interface.outputs, *report.mutable_outputs());
  report.set_scalar_inputs(std::ssize(interface.inputs) - report.inputs_size());
}

report::Report MakeReport(const Job& job, const Product& product,
                          const std::vector<PassRecord>& records) {
  report::Report report;
  report.set_name(job.library.name);
  report.set_source(ToUtf8(std::filesystem::path(job.input.path).filename()));
  report.set_target(ToUtf8(job.target.name));
  report.set_code_bytes(product.library.sections.code);
  report.set_stack_bytes(product.library.stack_bytes);
  report.set_threads(product.library.interface.threads);
  report.set_task_stack_bytes(product.library.task_stack_bytes);
  report.set_proved(!job.lowering.check              ? "nothing"
                    : product.lowered.proof.obstacle ? "hazards"
                                                     : "values");
  DescribeCall(product.lowered.module.function, product.library.interface, report);
  for (const std::string& name : product.library.undefined) {
    if (product.lowered.module.FindExtern(name) != nullptr)
      report.add_undefined_externs()->set_name(name);
  }
  DescribePlan(product.lowered.planned, job.target, report);
  DescribeSchedule(product.lowered.scheduled, records, job.lowering.goals.pipeline, report);
  DescribeKernels(product.lowered.scheduled, records, report);
  DescribeFloats(job.program.module, report);
  DescribeFootprint(product.lowered.module, job.target, product.library, report);
  DescribeWarnings(job.program.module, kImportStep, job.program.warnings, report);
  for (const PassRecord& record : records)
    DescribeWarnings(job.program.module, record.name, record.remarks, report);
  for (report::Pool& pool : *report.mutable_pools()) {
    const auto bytes = [&](bool constants) {
      const Interface& interface = product.library.interface;
      const int64_t block = interface.FindBlock(pool.name(), constants);
      return block < 0 ? 0 : interface.blocks[block].bytes;
    };
    pool.set_constant_bytes(bytes(true));
    pool.set_used(bytes(!job.target.FindPool(pool.name())->HasWorkspace()));
  }
  return report;
}

// Only users' own, and none that lower-dma adds. A plugin's pass after the check voids the proof.
std::set<std::string> CheckedExterns(const Job& job, const Lowered& lowered) {
  std::set<std::string> names;
  if (!job.lowering.check || !lowered.proof.left_out.empty()) return names;
  for (const Extern* declaration : CalledExterns(lowered.planned, Supplier::kUser))
    names.insert(declaration->name);
  return names;
}

absl::StatusOr<Library> Generate(const Job& job, const Lowered& lowered, const Registry& registry) {
  SLUICE_ASSIGN_OR_RETURN(const RegisteredBackend backend, registry.BackendOf(job.target));
  LibraryOptions options = job.library;
  options.goals = lowered.goals;
  options.bitcode = backend.bitcode;
  options.prelude = backend.prelude;
  options.named_constants = job.program.constants;
  options.checked_externs = CheckedExterns(job, lowered);
  const Activity activity("code generation", /*shipped=*/true);
  return CompileLibrary(lowered.module, job.target, options);
}

}  // namespace

absl::StatusOr<Product> Build(const Job& job, const Registry& registry,
                              std::vector<PassRecord>& records) {
  PassManager manager(registry, job.target, job.passes);
  absl::StatusOr<Lowered> lowered =
      Lower(job.program.module, registry, job.target, job.lowering, manager);
  records = manager.records();
  Product product;
  SLUICE_ASSIGN_OR_RETURN(product.lowered, std::move(lowered));
  if (!job.lowering.stop_after.empty()) return product;
  if (job.layers_by_kernel) AddKernelLayers(product.lowered);

  const auto start = std::chrono::steady_clock::now();
  SLUICE_ASSIGN_OR_RETURN(product.library, Generate(job, product.lowered, registry));
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  records.push_back({.name = "LLVM", .seconds = time.count(), .remarks = product.library.warnings});
  product.report = MakeReport(job, product, records);
  return product;
}

}  // namespace sluice
