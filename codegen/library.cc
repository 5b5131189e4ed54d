#include "codegen/library.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "codegen/builtins/memory_32.h"
#include "codegen/builtins/memory_64.h"
#include "codegen/device.h"
#include "codegen/dumps.h"
#include "codegen/entry.h"
#include "codegen/header.h"
#include "codegen/kernels.h"
#include "codegen/launches.h"
#include "codegen/line_tables.h"
#include "codegen/machine.h"
#include "codegen/no_alias.h"
#include "codegen/objects.h"
#include "codegen/user_code.h"
#include "core/ir/status_macros.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

namespace sluice {
namespace {

using codegen::Machine;
using codegen::Object;
using codegen::Symbols;

// What a frame may take beyond the size that LLVM records: the return address, where a call or the
// frame's header holds it, and padding where it aligns the stack for its vectors.
int64_t FrameOverhead(const llvm::Module& code, const llvm::Triple& triple) {
  const bool is_hexagon = triple.getArch() == llvm::Triple::hexagon;
  uint64_t align = is_hexagon ? 128 : triple.isX86() ? 64 : 8;
  for (const llvm::Function& function : code) {
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      const auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
      if (local != nullptr) align = std::max(align, local->getAlign().value());
    }
  }
  return align - 8 + (is_hexagon || triple.isX86() ? 8 : 0);
}

// A call to itself may leave no relocation for the call graph to show.
bool CallsItself(const llvm::Function& function) {
  return std::ranges::any_of(function.users(), [&](const llvm::User* user) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
    return call != nullptr && call->getFunction() == &function;
  });
}

class LibraryBuilder {
 public:
  LibraryBuilder(const Module& module, const LibraryOptions& options, Machine& machine,
                 Library& library)
      : module_(module),
        options_(options),
        machine_(machine),
        library_(library),
        interface_(library.interface),
        bitcode_(options.bitcode) {
    for (const absl::string_view bytes : {MemoryBuiltins32(), MemoryBuiltins64()}) {
      bitcode_.emplace_back(bytes.data(), bytes.size());
    }
  }

  absl::Status Build() {
    const std::unique_ptr<llvm::Module> code = machine_.NewModule(interface_.name);
    SLUICE_RETURN_IF_ERROR(Translate(*code));
    SLUICE_ASSIGN_OR_RETURN(Object main, Compile(*code, interface_.name, options_.progress));
    objects_.push_back(std::move(main));
    SLUICE_RETURN_IF_ERROR(codegen::TakeNeededObjects(std::move(user_objects_), objects_));
    const size_t before_builtins = objects_.size();
    SLUICE_RETURN_IF_ERROR(AddBuiltins());

    std::vector<Object> compiled(objects_.begin() + before_builtins, objects_.end());
    compiled.push_back(objects_[0]);
    SLUICE_ASSIGN_OR_RETURN(codegen::StackUse stack,
                            codegen::MeasureStack(compiled, codegen::ExportedNames(interface_),
                                                  tasks_, frame_overhead_));
    stack.unmeasured.merge(recursive_);
    if (!options_.profile) stack.unmeasured.erase(interface_.profile_function);
    library_.timed = options_.timed;
    library_.stack_bytes = stack.bytes;
    library_.task_stack_bytes = stack.task_bytes;
    library_.unmeasured.assign(stack.unmeasured.begin(), stack.unmeasured.end());
    return Package();
  }

 private:
  using Progress = decltype(LibraryOptions::progress);

  absl::Status Translate(llvm::Module& code) {
    codegen::Callees callees;
    if (interface_.has_device) {  // Its image has the kernels.
      SLUICE_RETURN_IF_ERROR(codegen::AddLaunchRuntime(bitcode_, machine_, code));
    } else {
      SLUICE_ASSIGN_OR_RETURN(callees, codegen::AddKernels(module_, bitcode_, machine_, code));
      SLUICE_ASSIGN_OR_RETURN(user_objects_,
                              codegen::LinkUserCode(options_, library_.header, machine_, code));
      SLUICE_RETURN_IF_ERROR(codegen::AddUserCallees(module_, code, callees));
    }
    if (interface_.is_profiled())
      SLUICE_RETURN_IF_ERROR(codegen::DeclareProfileFunction(interface_, code));
    SLUICE_ASSIGN_OR_RETURN(const Symbols of_user_objects, codegen::ReadSymbols(user_objects_));
    codegen::Internalize(code, of_user_objects.undefined, machine_);
    if (codegen::MarkDisjointViews(options_.checked_externs, machine_, callees))
      machine_.KeepLoadsInLoops();
    SLUICE_ASSIGN_OR_RETURN(tasks_, codegen::AddEntryPoints(module_, machine_.target(), interface_,
                                                            callees, library_.device_image, code));
    if (options_.line_tables) codegen::ExtendLineTables(code);
    return absl::OkStatus();
  }

  static codegen::FunctionDone Counter(const Progress& progress, std::string_view step,
                                       const llvm::Module& code) {
    if (!progress) return nullptr;
    const auto is_defined = [](const llvm::Function& function) {
      return !function.isDeclaration();
    };
    return [&progress, step, &code, is_defined, done = int64_t{0}, total = int64_t{0}]() mutable {
      if (done == 0) total = std::ranges::count_if(code, is_defined);
      progress(step, std::min(++done, total), total);
    };
  }

  absl::StatusOr<Object> Compile(llvm::Module& code, const std::string& name,
                                 const Progress& progress) {
    const codegen::Dumps dumps(name);
    SLUICE_RETURN_IF_ERROR(dumps.KeepInput(code));
    SLUICE_RETURN_IF_ERROR(
        machine_.Optimize(code, options_.sanitize_threads, Counter(progress, "optimise", code)));
    if (options_.line_tables) codegen::LocateTraps(code);
    for (llvm::Function& function : code) {
      if (function.isDeclaration()) continue;
      function.addFnAttr(llvm::Attribute::NoRedZone);  // It is no part of the recorded size.
      if (CallsItself(function)) recursive_.insert(function.getName().str());
    }
    frame_overhead_ = std::max(frame_overhead_, FrameOverhead(code, machine_.triple()));
    SLUICE_RETURN_IF_ERROR(dumps.KeepOptimized(code, machine_));
    SLUICE_ASSIGN_OR_RETURN(std::string bytes,
                            machine_.EmitObject(code, Counter(progress, "emit", code)));
    return Object{name + ".o", std::move(bytes)};
  }

  // Only the finished code shows which functions the code generator calls, such as memcpy or a
  // division. They go into further objects, and may call others in turn.
  absl::Status AddBuiltins() {
    for (int round = 1;; ++round) {
      SLUICE_ASSIGN_OR_RETURN(Symbols symbols, codegen::ReadSymbols(objects_));
      std::erase_if(symbols.undefined,
                    [&](const auto& name) { return !machine_.IsBuiltinName(name); });
      if (symbols.undefined.empty()) return absl::OkStatus();
      SLUICE_ASSIGN_OR_RETURN(const std::unique_ptr<llvm::Module> code,
                              codegen::ExtractFunctions(symbols.undefined, bitcode_, machine_));
      const size_t known = builtins_.size();
      for (const std::string& name : symbols.undefined) {
        const llvm::GlobalValue* found = code->getNamedValue(name);
        if (found == nullptr || found->isDeclaration()) continue;
        builtins_[name] = absl::StrCat(interface_.name, "_builtin_", name);
      }
      if (builtins_.size() == known) return absl::OkStatus();
      SLUICE_ASSIGN_OR_RETURN(
          Object object,
          Compile(*code, absl::StrCat(interface_.name, "_builtins", round), nullptr));
      objects_.push_back(std::move(object));
    }
  }

  absl::Status Package() {
    const bool bare_metal = machine_.triple().isOSUnknown();
    for (Object& object : objects_) {
      SLUICE_RETURN_IF_ERROR(codegen::FinishObject(object, builtins_, bare_metal));
    }
    SLUICE_ASSIGN_OR_RETURN(const Symbols symbols, codegen::ReadSymbols(objects_));
    library_.undefined.assign(symbols.undefined.begin(), symbols.undefined.end());
    SLUICE_ASSIGN_OR_RETURN(library_.sections, codegen::MeasureSections(objects_));
    library_.archive.name = absl::StrCat("lib", interface_.name, ".a");
    SLUICE_ASSIGN_OR_RETURN(library_.archive.bytes, codegen::WriteArchive(objects_));
    library_.header.bytes =
        codegen::HeaderText(module_, machine_.target(), interface_,
                            codegen::CodeFacts{library_.stack_bytes, library_.task_stack_bytes,
                                               library_.unmeasured, library_.undefined});
    for (const PoolBlock& block : interface_.blocks) {
      if (!block.constants || block.in_library) continue;
      library_.constants.push_back(
          {codegen::ConstantsFileName(interface_, block), ConstantImage(module_, block)});
      if (block.fingerprint || block.bytes == 0) continue;
      library_.warnings.push_back(
          {.text = absl::StrCat("the library cannot tell ", library_.constants.back().name,
                                " from another compile's: that takes 8 more bytes of ", block.pool,
                                ", which the core must be able to read"),
           .kind = Remark::Kind::kWarning});
    }
    return absl::OkStatus();
  }

  const Module& module_;
  const LibraryOptions& options_;
  Machine& machine_;
  Library& library_;
  const Interface& interface_;
  std::vector<std::string_view> bitcode_;

  std::vector<Object> user_objects_;
  std::vector<Object> objects_;  // The archive's members.
  std::map<std::string, std::string>
      builtins_;                 // Their names in the library, by their usual names.
  std::set<std::string> tasks_;  // The functions that run them.
  std::set<std::string> recursive_;
  int64_t frame_overhead_ = 0;
};

absl::Status AddDeviceCode(const Module& module, const Target& target,
                           const LibraryOptions& options, Library& library) {
  using codegen::DeviceForm;
  if (options.device_code != DeviceCode::kEmulated) {
    SLUICE_ASSIGN_OR_RETURN(
        library.device_image,
        codegen::CompileDeviceCode(module, target, options, library, DeviceForm::kImage));
  }
  if (options.device_code != DeviceCode::kImage) {
    SLUICE_ASSIGN_OR_RETURN(
        library.emulated_device,
        codegen::CompileDeviceCode(module, target, options, library, DeviceForm::kEmulated));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Library> CompileLibrary(const Module& module, const Target& target,
                                       const LibraryOptions& options) {
  Library library;
  SLUICE_ASSIGN_OR_RETURN(library.interface,
                          DescribeInterface(module, target, options.goals, options.name,
                                            options.profile || options.timed));
  library.interface.named_constants = options.named_constants;
  library.header = {options.name + ".h",
                    codegen::HeaderText(module, target, library.interface, std::nullopt)};
  if (target.HasDevice()) SLUICE_RETURN_IF_ERROR(AddDeviceCode(module, target, options, library));
  SLUICE_RETURN_IF_ERROR(Machine::With(target, [&](Machine& machine) {
    return LibraryBuilder(module, options, machine, library).Build();
  }));
  return library;
}

}  // namespace sluice
