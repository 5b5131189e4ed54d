#include "codegen/kernels.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "codegen/interface.h"
#include "core/ir/diagnostic.h"
#include "core/ir/status_macros.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/Linker/Linker.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace sluice::codegen {
namespace {

absl::Status UnreadableBitcode(llvm::Error error, const Machine& machine) {
  return absl::InvalidArgumentError(absl::StrCat(
      "the bitcode of the backend ", machine.target().backend, " cannot be read by LLVM ",
      LLVM_VERSION_MAJOR, ": ", llvm::toString(std::move(error))));
}

bool DefinesSomethingNeeded(const llvm::Module& library, const llvm::Module& code) {
  return std::ranges::any_of(library.global_values(), [&](const llvm::GlobalValue& definition) {
    const llvm::GlobalValue* use = code.getNamedValue(definition.getName());
    return use != nullptr && use->isDeclaration() && !definition.isDeclarationForLinker() &&
           !definition.hasLocalLinkage();
  });
}

// A backend's own bitcode may have them too, and its triple passes structs in another way.
void HideInlineFunctions(llvm::Module& library) {
  for (llvm::Function& function : library) {
    if (!function.hasLinkOnceODRLinkage()) continue;
    function.setComdat(nullptr);
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

// Defines what `code` declares, and what those definitions need, as far as `bitcode` can.
absl::Status LinkNeeded(std::span<const std::string_view> bitcode, Machine& machine,
                        llvm::Module& code) {
  for (size_t i = 0; i < bitcode.size();) {
    const llvm::MemoryBufferRef buffer(bitcode[i++], "backend");
    auto triple_name = llvm::getBitcodeTargetTriple(buffer);
    if (!triple_name) return UnreadableBitcode(triple_name.takeError(), machine);
    const llvm::Triple triple(*triple_name);
    const bool neutral =
        triple.isWasm() && triple.getArchPointerBitWidth() == machine.pointer_bits();
    if (!neutral && !machine.IsCompatible(triple)) continue;
    auto library = llvm::getLazyBitcodeModule(buffer, machine.context());
    if (!library) return UnreadableBitcode(library.takeError(), machine);
    if (!DefinesSomethingNeeded(**library, code)) continue;
    machine.Adopt(**library);
    if (neutral) HideInlineFunctions(**library);
    if (llvm::Linker::linkModules(code, std::move(*library), llvm::Linker::LinkOnlyNeeded)) {
      return machine.TakeErrors();
    }
    i = 0;  // What came in may need an earlier module.
  }

  // The machine description decides these, not the flags that the bitcode was built with.
  llvm::StripDebugInfo(code);
  while (!code.named_metadata_empty()) code.eraseNamedMetadata(&*code.named_metadata_begin());
  for (llvm::Function& function : code) {
    for (const char* name : {"target-cpu", "target-features", "tune-cpu", "frame-pointer"}) {
      function.removeFnAttr(name);
    }
    function.removeFnAttr(llvm::Attribute::UWTable);
  }
  return absl::OkStatus();
}

// A kernel may ask whether the target has a DMA engine, as one without may lack its instructions.
void DefineHasDma(const Machine& machine, llvm::Module& code) {
  llvm::GlobalVariable* flag = code.getGlobalVariable("sluice_has_dma");
  if (flag == nullptr || !flag->getValueType()->isIntegerTy()) return;
  flag->setInitializer(
      llvm::ConstantInt::get(flag->getValueType(), machine.target().dma_engines.empty() ? 0 : 1));
}

// The order that LLVM would choose depends on what it learns of a kernel's arguments, and results
// must be the same for any number of threads.
void KeepOrderOfFloats(llvm::Module& code) {
  for (llvm::Function& function : code) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (llvm::isa<llvm::FPMathOperator>(instruction)) instruction.setHasAllowReassoc(false);
    }
  }
}

class Specializer {
 public:
  explicit Specializer(const Machine& machine) : machine_(machine) {}

  llvm::Function* Specialize(llvm::Function& kernel, std::span<const int64_t> constants) {
    std::vector<uint32_t> words(constants.begin(), constants.end());
    llvm::Function*& copy = copies_[{&kernel, words}];
    if (copy != nullptr) return copy;
    InlineHelpers(kernel);
    copy = CloneWithTable(kernel, words);
    // Pipelining repeats a call in the prologue and the epilogue.
    if (!copy->hasFnAttribute(llvm::Attribute::AlwaysInline)) {
      copy->addFnAttr(llvm::Attribute::NoInline);
    }
    return copy;
  }

 private:
  // Bottom up and once for each function, so that no copy repeats the work. Left to LLVM's inliner,
  // a helper's loops would be optimised before their trip counts were known.
  void InlineHelpers(llvm::Function& function) {
    if (!started_.insert(&function).second) return;
    std::vector<llvm::CallBase*> calls;
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) calls.push_back(call);
    }
    for (llvm::CallBase* call : calls) {
      llvm::Function* helper = call->getCalledFunction();
      if (helper == nullptr || helper->isDeclaration() || call->isNoInline()) continue;
      InlineHelpers(*helper);
      if (!finished_.contains(helper)) continue;  // It recurses.
      llvm::InlineFunctionInfo info;
      llvm::InlineFunction(*call, info, /*MergeAttributes=*/true);
    }
    machine_.Simplify(function);
    finished_.insert(&function);
  }

  // Cloning folds the loads from the table, and skips the branches that they rule out.
  llvm::Function* CloneWithTable(llvm::Function& kernel, const std::vector<uint32_t>& words) {
    llvm::Module& code = *kernel.getParent();
    const std::string name = absl::StrCat(kernel.getName().str(), ".", copies_.size());
    llvm::Constant* values = llvm::ConstantDataArray::get(code.getContext(), words);
    auto* table =
        new llvm::GlobalVariable(code, values->getType(), /*isConstant=*/true,
                                 llvm::GlobalValue::PrivateLinkage, values, name + ".table");
    table->setAlignment(llvm::Align(8));

    auto* type = llvm::FunctionType::get(kernel.getReturnType(),
                                         kernel.getFunctionType()->params().drop_front(), false);
    auto* copy = llvm::Function::Create(type, llvm::GlobalValue::InternalLinkage, name, code);
    llvm::ValueToValueMapTy map;
    map[kernel.getArg(0)] = table;
    const llvm::AttributeList attributes = kernel.getAttributes();
    std::vector<llvm::AttributeSet> param_attributes;
    for (llvm::Argument& argument : copy->args()) {
      map[kernel.getArg(argument.getArgNo() + 1)] = &argument;
      param_attributes.push_back(attributes.getParamAttrs(argument.getArgNo() + 1));
    }
    copy->setAttributes(llvm::AttributeList::get(code.getContext(), attributes.getFnAttrs(),
                                                 attributes.getRetAttrs(), param_attributes));
    llvm::SmallVector<llvm::ReturnInst*> returns;
    llvm::CloneAndPruneFunctionInto(copy, &kernel, map, /*ModuleLevelChanges=*/false, returns);
    return copy;
  }

  const Machine& machine_;
  std::map<std::pair<llvm::Function*, std::vector<uint32_t>>, llvm::Function*> copies_;
  std::set<llvm::Function*> started_;
  std::set<llvm::Function*> finished_;
};

}  // namespace

absl::StatusOr<Callees> AddKernels(const Module& module, std::span<const std::string_view> bitcode,
                                   Machine& machine, llvm::Module& code) {
  const std::vector<const Extern*> externs = CalledExterns(module, Supplier::kBackend);
  for (const Extern* declaration : externs) {
    DeclareFunction(code, declaration->attributes.String(attr::kKernel));
  }
  SLUICE_RETURN_IF_ERROR(LinkNeeded(bitcode, machine, code));
  DefineHasDma(machine, code);
  if (machine.target().threads > 1) KeepOrderOfFloats(code);

  Callees callees;
  Specializer specializer(machine);
  for (const Extern* declaration : externs) {
    const std::string name = declaration->attributes.String(attr::kKernel);
    llvm::Function* kernel = code.getFunction(name);
    if (kernel == nullptr || kernel->isDeclaration()) {
      return WithNote(
          ErrorAt(module, declaration->location,
                  absl::StrCat("the backend ", machine.target().backend, " has no kernel '", name,
                               "' for ", machine.triple().str())),
          module, {},
          "a program printed after `select` holds the kernels and weight layouts of one release "
          "and one target; compile its model again");
    }
    if (declaration->attributes.Has(attr::kConstants)) {
      if (kernel->arg_empty() || !kernel->getArg(0)->getType()->isPointerTy()) {
        return ErrorAt(module, declaration->location,
                       absl::StrCat("the kernel '", name, "' takes no constants"));
      }
      kernel = specializer.Specialize(*kernel, declaration->attributes.Ints(attr::kConstants));
    }
    callees[declaration->name] = {declaration, kernel};
  }
  Internalize(code, {}, machine);
  return callees;
}

absl::Status AddUserCallees(const Module& module, llvm::Module& code, Callees& callees) {
  for (const Extern* declaration : CalledExterns(module, Supplier::kUser)) {
    llvm::Function* function = DeclareFunction(code, declaration->name);
    if (function == nullptr) {
      return ErrorAt(module, declaration->location,
                     absl::StrCat("the linked @", declaration->name, " is not a function"));
    }
    callees[declaration->name] = {declaration, function};
  }
  return absl::OkStatus();
}

absl::Status AddRuntimeFunction(const std::string& name, llvm::FunctionType* type,
                                std::span<const std::string_view> bitcode, Machine& machine,
                                llvm::Module& code) {
  DeclareFunction(code, name);
  SLUICE_RETURN_IF_ERROR(LinkNeeded(bitcode, machine, code));
  const llvm::Function* function = code.getFunction(name);
  if (function != nullptr && !function->isDeclaration() && function->getFunctionType() == type)
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the backend ", machine.target().backend, " does not define ", name, " for ",
                   machine.triple().str(), " as sluice_plugin.h describes"));
}

absl::StatusOr<std::unique_ptr<llvm::Module>> ExtractFunctions(
    const std::set<std::string>& names, std::span<const std::string_view> bitcode,
    Machine& machine) {
  std::unique_ptr<llvm::Module> code = machine.NewModule("builtins");
  for (const std::string& name : names) DeclareFunction(*code, name);
  SLUICE_RETURN_IF_ERROR(LinkNeeded(bitcode, machine, *code));
  Internalize(*code, names, machine);
  return code;
}

void Internalize(llvm::Module& code, const std::set<std::string>& exported,
                 const Machine& machine) {
  for (llvm::GlobalValue& value : code.global_values()) {
    const std::string name = value.getName().str();
    if (value.isDeclarationForLinker() || value.hasAppendingLinkage() || exported.contains(name)) {
      continue;
    }
    if (auto* object = llvm::dyn_cast<llvm::GlobalObject>(&value)) object->setComdat(nullptr);
    value.setLinkage(llvm::GlobalValue::InternalLinkage);
    // The optimiser may change a local function's arguments, so a call that the code generator
    // adds later must not find it by name.
    if (llvm::isa<llvm::Function>(value) && machine.IsBuiltinName(name)) {
      value.setName("local." + name);
    }
  }
}

llvm::Function* DeclareFunction(llvm::Module& code, const std::string& name) {
  llvm::GlobalValue* existing = code.getNamedValue(name);
  if (existing != nullptr) {
    if (!existing->hasLocalLinkage()) return llvm::dyn_cast<llvm::Function>(existing);
    existing->setName("local." + name);
  }
  // Linking a definition replaces the type, and each call states its own.
  auto* type = llvm::FunctionType::get(llvm::Type::getVoidTy(code.getContext()), false);
  return llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, name, code);
}

}  // namespace sluice::codegen
