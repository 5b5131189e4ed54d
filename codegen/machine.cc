#include "codegen/machine.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "codegen/riscv.h"
#include "core/ir/status_macros.h"
#include "core/target/common_options.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace sluice::codegen {
namespace {

void InitializeLlvm() {
  [[maybe_unused]] static const bool once = [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    llvm::InitializeAllAsmParsers();
    return true;
  }();
}

void CollectErrors(const llvm::DiagnosticInfo* diagnostic, void* errors) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  llvm::raw_string_ostream stream(*static_cast<std::string*>(errors));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  stream << "\n";
  diagnostic->print(printer);
}

void LeaveOnFatalError(void* saved_reason, const char* reason, bool) {
  *static_cast<std::string*>(saved_reason) = reason;
  llvm::CrashRecoveryContext::GetCurrent()->HandleExit(1);
}

// The pass builder and the four analysis managers that any pipeline needs.
struct Analyses {
  explicit Analyses(llvm::TargetMachine* machine, bool vectorize = true)
      : builder(machine, Tuning(vectorize)) {
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(call_graphs);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, call_graphs, modules);
  }

  static llvm::PipelineTuningOptions Tuning(bool vectorize) {
    llvm::PipelineTuningOptions tuning;
    tuning.LoopVectorization = tuning.SLPVectorization = vectorize;
    tuning.CallGraphProfile = false;
    return tuning;
  }

  llvm::PassBuilder builder;
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graphs;
  llvm::ModuleAnalysisManager modules;
};

struct ReportOptimized : llvm::PassInfoMixin<ReportOptimized> {
  FunctionDone done;

  llvm::PreservedAnalyses run(llvm::Function&, llvm::FunctionAnalysisManager&) const {
    done();
    return llvm::PreservedAnalyses::all();
  }
};

class ReportEmitted : public llvm::FunctionPass {
 public:
  explicit ReportEmitted(FunctionDone done) : FunctionPass(id_), done_(std::move(done)) {}

  void getAnalysisUsage(llvm::AnalysisUsage& usage) const override { usage.setPreservesAll(); }
  bool runOnFunction(llvm::Function&) override {
    done_();
    return false;
  }

 private:
  static inline char id_ = 0;
  FunctionDone done_;
};

// Tells GNU ld that the object fits hard-float and soft-float firmware and any size of enum, which
// holds as long as no floating-point value is passed into or out of it.
void MarkArmAbiNeutral(llvm::Module& module) {
  const auto is_float = [](const llvm::Type* type) { return type->isFPOrFPVectorTy(); };
  const bool passes_floats = std::ranges::any_of(module, [&](const llvm::Function& function) {
    return function.isDeclaration() && !function.isIntrinsic() &&
           std::ranges::any_of(function.getFunctionType()->subtypes(), is_float);
  });
  if (!passes_floats) module.appendModuleInlineAsm(".eabi_attribute Tag_ABI_VFP_args, 3");
  module.appendModuleInlineAsm(".eabi_attribute Tag_ABI_enum_size, 3");
  module.appendModuleInlineAsm(".eabi_attribute Tag_ABI_PCS_wchar_t, 0");
}

}  // namespace

Machine::Machine(const Target& target)
    : target_(target), context_(std::make_unique<llvm::LLVMContext>()) {
  context_->setDiagnosticHandlerCallBack(CollectErrors, &errors_, /*RespectFilters=*/true);
}

Machine::~Machine() {
  for (llvm::cl::Option* option : changed_options_) option->reset();
}

absl::Status Machine::With(const Target& target, absl::FunctionRef<absl::Status(Machine&)> body) {
  InitializeLlvm();
  absl::Status status;
  std::string reason;
  const llvm::ScopedFatalErrorHandler handler(LeaveOnFatalError, &reason);
  llvm::CrashRecoveryContext::Enable();
  const bool finished = llvm::CrashRecoveryContext().RunSafely([&] {
    Machine machine(target);
    status = machine.SetUp();
    if (status.ok()) status = body(machine);
  });
  llvm::CrashRecoveryContext::Disable();
  if (finished) return status;
  if (reason.empty()) return absl::InternalError("the code generator crashed");
  return absl::FailedPreconditionError(
      absl::StrCat("LLVM cannot compile the program for ", target.name, ": ", reason));
}

absl::Status Machine::TargetError(const std::string& text) const {
  return absl::InvalidArgumentError(absl::StrCat("target ", target_.name, ": ", text));
}

absl::Status Machine::SetOptions(const llvm::Triple& triple) {
  const auto own = target_.backend_options.find(kLlvmOptions);
  std::string flags;
  // Realigning HVX loads would read bytes outside the slack that kernels declare.
  if (triple.getArch() == llvm::Triple::hexagon) flags = "-hvc-va=false";
  // Two of LLVM 22's passes miscompile Helium loops. A tail-predicated one loses the inactive lanes
  // of a vector that it spills, and one with gathers can get the wrong number of trips.
  if (triple.isARM() || triple.isThumb()) {
    flags = "-arm-loloops-disable-tailpred=true -enable-arm-maskedgatscat=false";
  }
  if (own != target_.backend_options.end()) flags += " " + own->second;
  for (const absl::string_view word : absl::StrSplit(flags, ' ', absl::SkipEmpty())) {
    const std::string flag(word);
    const auto [name, value] = llvm::StringRef(flag).ltrim('-').split('=');
    llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup(name);
    // These print something and end the process.
    const bool exits = name == "h" || name == "version" || name.starts_with("help");
    if (option == nullptr || exits) return TargetError("LLVM has no option '" + flag + "'");
    changed_options_.push_back(option);
    if (option->addOccurrence(0, name, value)) {
      return TargetError("LLVM rejects the value in '" + flag + "'");
    }
  }
  return absl::OkStatus();
}

absl::Status Machine::SetUp() {
  const llvm::Triple triple(target_.triple.empty() ? llvm::sys::getProcessTriple()
                                                   : llvm::Triple::normalize(target_.triple));
  std::string ignored;
  const llvm::Target* backend = llvm::TargetRegistry::lookupTarget(triple, ignored);
  if (backend == nullptr || !triple.isOSBinFormatELF() || !triple.isLittleEndian() ||
      triple.isArch16Bit()) {
    return TargetError("the triple '" + target_.triple +
                       "' is not a little-endian ELF target of 32 or 64 bits that LLVM knows");
  }
  const std::unique_ptr<llvm::MCSubtargetInfo> known(
      backend->createMCSubtargetInfo(triple, "", ""));
  if (!target_.cpu.empty() && !known->isCPUStringValid(target_.cpu)) {
    return TargetError("LLVM knows no cpu '" + target_.cpu + "' for " + triple.str());
  }
  for (const absl::string_view word : absl::StrSplit(target_.features, ',', absl::SkipEmpty())) {
    const auto is_named = [&](const auto& feature) { return word.substr(1) == feature.Key; };
    if ((word[0] != '+' && word[0] != '-') ||
        std::ranges::none_of(known->getAllProcessorFeatures(), is_named)) {
      return TargetError(
          absl::StrCat("'", word, "' is not + or - and a feature of ", triple.str()));
    }
  }
  SLUICE_RETURN_IF_ERROR(SetOptions(triple));

  llvm::TargetOptions options;
  options.FunctionSections = true;
  options.DataSections = true;
  options.EmitStackSizeSection = !triple.isNVPTX();  // PTX has no such sections.
  options.UseInitArray = true;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  if (!target_.float_abi.empty()) {
    options.FloatABIType =
        target_.float_abi == "hard" ? llvm::FloatABI::Hard : llvm::FloatABI::Soft;
  }
  std::optional<llvm::CodeModel::Model> code_model;
  if (triple.isRISCV()) {
    const std::unique_ptr<llvm::MCSubtargetInfo> core(
        backend->createMCSubtargetInfo(triple, target_.cpu, target_.features));
    const absl::StatusOr<RiscvNames> names = NameRiscv(*core, target_.float_abi);
    if (!names.ok()) return TargetError(std::string(names.status().message()));
    if (!target_.float_abi.empty()) options.MCOptions.ABIName = names->abi;
    abi_flags_ = {"-march=" + names->isa, "-mabi=" + names->abi};
    // The default reaches only the lowest 2 GiB, and RAM often starts just above.
    if (triple.isRISCV64()) code_model = llvm::CodeModel::Medium;
  } else if (!target_.float_abi.empty() && (triple.isARM() || triple.isThumb())) {
    abi_flags_ = {"-mfloat-abi=" + target_.float_abi};
  }
  machine_.reset(backend->createTargetMachine(
      triple, target_.cpu, target_.features, options,
      target_.position_independent ? llvm::Reloc::PIC_ : llvm::Reloc::Static,
      // At lower levels, Hexagon saves registers through functions of a compiler runtime.
      code_model, llvm::CodeGenOptLevel::Aggressive));
  if (machine_ == nullptr) return TargetError("LLVM cannot generate code for " + triple.str());
  return absl::OkStatus();
}

const llvm::Triple& Machine::triple() const { return machine_->getTargetTriple(); }

int Machine::pointer_bits() const { return machine_->getPointerSizeInBits(0); }

std::unique_ptr<llvm::Module> Machine::NewModule(const std::string& name) const {
  auto module = std::make_unique<llvm::Module>(name, *context_);
  Adopt(*module);
  return module;
}

void Machine::Adopt(llvm::Module& module) const {
  module.setTargetTriple(triple());
  module.setDataLayout(machine_->createDataLayout());
}

bool Machine::IsCompatible(const llvm::Triple& other) const {
  const auto family = [](const llvm::Triple& of) {
    return of.getArch() == llvm::Triple::thumb ? llvm::Triple::arm : of.getArch();
  };
  return family(other) == family(triple());
}

bool Machine::IsBuiltinName(const std::string& name) const {
  llvm::LibFunc function;
  return name.starts_with("__") || llvm::TargetLibraryInfoImpl(triple()).getLibFunc(name, function);
}

void Machine::KeepLoadsInLoops() {
  llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup("enable-load-in-loop-pre");
  if (option == nullptr || option->getNumOccurrences() > 0) return;
  changed_options_.push_back(option);
  option->addOccurrence(0, option->ArgStr, "false");
}

void Machine::Simplify(llvm::Function& function) const {
  Analyses analyses(machine_.get());
  llvm::FunctionPassManager passes;
  llvm::cantFail(analyses.builder.parsePassPipeline(passes, "sroa,early-cse,simplifycfg"));
  passes.run(function, analyses.functions);
}

void Machine::InferMemoryEffects(llvm::Module& module) const {
  // LLVM's call graph leaves out a local function that nothing calls yet.
  for (llvm::Function& function : module)
    if (function.hasLocalLinkage()) function.setLinkage(llvm::GlobalValue::ExternalLinkage);
  Analyses analyses(machine_.get());
  llvm::ModulePassManager passes;
  llvm::cantFail(analyses.builder.parsePassPipeline(
      passes, "function(sroa,early-cse,simplifycfg),cgscc(function-attrs)"));
  passes.run(module, analyses.modules);
}

absl::Status Machine::Optimize(llvm::Module& module, bool sanitize_threads,
                               const FunctionDone& done) {
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (llvm::verifyModule(module, &stream)) return absl::InternalError("invalid LLVM IR: " + faults);
  if (sanitize_threads) {
    if (!triple().isOSLinux() || !triple().isArch64Bit()) {
      return TargetError("ThreadSanitizer needs a 64-bit Linux target, such as host");
    }
    for (llvm::Function& function : module) function.addFnAttr(llvm::Attribute::SanitizeThread);
  }
  // ThreadSanitizer skips wide accesses, and a vectorised loop may load bytes that it does not use.
  Analyses analyses(machine_.get(), /*vectorize=*/!sanitize_threads);
  if (done) {
    analyses.builder.registerVectorizerStartEPCallback(
        [&](llvm::FunctionPassManager& passes, llvm::OptimizationLevel) {
          passes.addPass(ReportOptimized{.done = done});
        });
  }
  llvm::ModulePassManager passes =
      analyses.builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O2);
  if (sanitize_threads) {
    llvm::cantFail(analyses.builder.parsePassPipeline(
        passes, "tsan-module,function(scalarizer<load-store>,tsan)"));
  }
  passes.run(module, analyses.modules);
  return TakeErrors();
}

absl::StatusOr<std::string> Machine::EmitObject(llvm::Module& module, const FunctionDone& done) {
  return Emit(module, /*assembly=*/false, done);
}

absl::StatusOr<std::string> Machine::EmitAssembly(const llvm::Module& module) {
  return Emit(*llvm::CloneModule(module), /*assembly=*/true, nullptr);
}

absl::StatusOr<std::string> Machine::Emit(llvm::Module& module, bool assembly,
                                          const FunctionDone& done) {
  if (triple().isARM() || triple().isThumb()) MarkArmAbiNeutral(module);
  if (triple().isRISCV64()) SignExtendWords(module);
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  passes.add(new llvm::TargetLibraryInfoWrapperPass(triple()));
  if (machine_->addPassesToEmitFile(
          passes, stream, nullptr,
          assembly ? llvm::CodeGenFileType::AssemblyFile : llvm::CodeGenFileType::ObjectFile)) {
    return TargetError("LLVM cannot write objects for " + triple().str());
  }
  if (done) passes.add(new ReportEmitted(done));
  passes.run(module);
  SLUICE_RETURN_IF_ERROR(TakeErrors());
  return std::string(bytes);
}

absl::Status Machine::TakeErrors() {
  if (errors_.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("LLVM cannot compile the program for ",
                                                 target_.name, ":", std::exchange(errors_, "")));
}

}  // namespace sluice::codegen
