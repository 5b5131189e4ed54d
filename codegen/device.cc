#include "codegen/device.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "codegen/device_limits.h"
#include "codegen/dumps.h"
#include "codegen/functions.h"
#include "codegen/grid_entries.h"
#include "codegen/header.h"
#include "codegen/kernels.h"
#include "codegen/line_tables.h"
#include "codegen/machine.h"
#include "codegen/op_emitter.h"
#include "codegen/storage.h"
#include "codegen/user_code.h"
#include "core/analysis/walk.h"
#include "core/ir/diagnostic.h"
#include "core/ir/grid.h"
#include "core/ir/ops.h"
#include "core/ir/printer.h"
#include "core/ir/status_macros.h"
#include "core/ir/views.h"
#include "llvm/TargetParser/Triple.h"

namespace sluice::codegen {
namespace {

constexpr char kBlockIndex[] = "sluice_block_index";
constexpr char kBlockMemory[] = "sluice_block_memory";
constexpr char kThreadMemory[] = "sluice_thread_memory";
constexpr int64_t kMaxStaticSharedBytes = 48 << 10;  // CUDA's.
constexpr size_t kMaxArguments = 512;                // CUDA gives them 4 KiB.
constexpr int64_t kThreadPartAlign = 16;

// Gives each buffer of scope THREAD the size of one thread's part. Calls take all of it or of a
// slot.
void CutToThreadParts(Module& module, const Target& target) {
  Function& function = module.function;
  const std::vector<PlacementNeeds> needs = PlacementNeedsOf(module);
  WalkOutermostParallelsMutable(function.body, [&](Op& grid) {
    WalkMutable(grid.regions[0], [&](Op& op) {
      if (op.kind == OpKind::kAlloc &&
          target.ScopeOf(function.TypeOf(op.results[0]).pool) == Pool::Scope::kThread) {
        BufferType& type = function.TypeOf(op.results[0]);
        const int64_t elements = ElementsToDivide(type) / BlockThreads(grid);
        type.array.shape.resize(type.slots ? 1 : 0);
        type.array.shape.emplace_back(elements);
        type.align = std::max(needs[op.results[0]].align, kThreadPartAlign);
      }
      for (View& view : op.views) {
        if (target.ScopeOf(function.TypeOf(view.buffer).pool) != Pool::Scope::kThread) continue;
        View part = WholeView(function, view.buffer, view.mode);
        if (function.TypeOf(view.buffer).slots) part.subscripts[0] = view.subscripts[0];
        view = std::move(part);
      }
    });
  });
}

// An array stays in registers only if no call takes its address.
void InlineEverything(llvm::Module& code) {
  for (llvm::Function& function : code) {
    for (const char* name : {"target-cpu", "target-features"}) function.removeFnAttr(name);
    if (function.isDeclaration() || !function.hasLocalLinkage() ||
        function.hasFnAttribute(llvm::Attribute::NoInline))
      continue;
    function.addFnAttr(llvm::Attribute::AlwaysInline);
  }
}

// Emulation gains less from inlining than it takes to compile.
void InlineNoCallee(const Callees& callees) {
  for (const auto& [name, callee] : callees) {
    callee.function->removeFnAttr(llvm::Attribute::AlwaysInline);
    callee.function->addFnAttr(llvm::Attribute::NoInline);
  }
}

class DeviceCompiler {
 public:
  DeviceCompiler(const Module& module, const LibraryOptions& options, const Library& library,
                 DeviceForm form, Machine& machine)
      : module_(module),
        function_(module.function),
        target_(machine.target()),
        options_(options),
        library_(library),
        is_emulated_(form == DeviceForm::kEmulated),
        machine_(machine),
        code_(machine.NewModule(library.interface.name)),
        builder_(machine.context()),
        index_type_(builder_.getIntPtrTy(code_->getDataLayout())) {}

  absl::StatusOr<std::string> Compile() {
    SLUICE_RETURN_IF_ERROR(LinkCallees());
    const Storage storage(module_, library_.interface, Side::kDevice, *code_);
    const std::vector<GridEntry> entries = GridEntriesOf(function_, library_.interface);
    for (const GridEntry& entry : entries) {
      SLUICE_RETURN_IF_ERROR(CheckGrid(entry));
      SLUICE_RETURN_IF_ERROR(EmitEntry(entry, storage));
    }
    is_emulated_ ? InlineNoCallee(callees_) : InlineEverything(*code_);
    if (options_.line_tables) ExtendLineTables(*code_);
    const Dumps dumps(library_.interface.name + (is_emulated_ ? ".emulated" : ".device"));
    SLUICE_RETURN_IF_ERROR(dumps.KeepInput(*code_));
    SLUICE_RETURN_IF_ERROR(machine_.Optimize(*code_, /*sanitize_threads=*/false));
    if (options_.line_tables) LocateTraps(*code_);
    if (!is_emulated_) SLUICE_RETURN_IF_ERROR(CheckDeviceCanRun(entries));
    SLUICE_RETURN_IF_ERROR(dumps.KeepOptimized(*code_, machine_));
    if (is_emulated_) {
      absl::StatusOr<std::string> object = machine_.EmitObject(*code_);
      return object.ok() ? object : WithNote(object.status(), module_, {}, kNeedsTwin);
    }
    return machine_.triple().isNVPTX() ? machine_.EmitAssembly(*code_)
                                       : machine_.EmitObject(*code_);
  }

 private:
  absl::Status AddRuntime(const char* name, llvm::Type* result,
                          llvm::ArrayRef<llvm::Type*> params = {}) {
    return AddRuntimeFunction(name, llvm::FunctionType::get(result, params, false),
                              options_.bitcode, machine_, *code_);
  }

  absl::Status LinkCallees() {
    SLUICE_ASSIGN_OR_RETURN(callees_, AddKernels(module_, options_.bitcode, machine_, *code_));
    llvm::Type* pointer = builder_.getPtrTy();
    SLUICE_RETURN_IF_ERROR(AddRuntime(kBlockIndex, index_type_));
    SLUICE_RETURN_IF_ERROR(AddRuntime(kBlockMemory, pointer));
    if (is_emulated_)
      SLUICE_RETURN_IF_ERROR(
          AddRuntime(kThreadMemory, pointer, {pointer, index_type_, index_type_}));
    runtime_variables_ = UndefinedVariables(*code_);
    SLUICE_RETURN_IF_ERROR(LinkUserCode(options_, library_.header, machine_, *code_).status());
    SLUICE_RETURN_IF_ERROR(AddUserCallees(module_, *code_, callees_));
    for (const auto& [name, callee] : callees_) {
      if (!callee.function->isDeclaration()) continue;
      return ErrorAt(module_, callee.declaration->location,
                     absl::StrCat("nothing defines @", name,
                                  "; give --link a .cu file with: extern \"C\" __device__ ",
                                  Prototype(*callee.declaration)));
    }
    DropNoAliasAcrossBarriers(*code_);
    Internalize(*code_, {}, machine_);
    return absl::OkStatus();
  }

  absl::Status CheckDeviceCanRun(const std::vector<GridEntry>& entries) const {
    if (const std::optional<std::string> use = FindUnsupported(*code_, runtime_variables_)) {
      return ErrorAt(module_, {}, "a linked kernel " + *use);
    }
    const Pool& pool = target_.FastPool();
    for (const GridEntry& entry : entries) {
      const int64_t own = StaticSharedBytes(*code_->getFunction(entry.name));
      const int64_t room = std::min(kMaxStaticSharedBytes,
                                    pool.size - FrameBytes(function_, *entry.grid, pool.name));
      if (own <= room) continue;
      return ErrorAt(
          module_, entry.grid->location,
          absl::StrCat("the `__shared__` arrays of this grid's kernels take ", own,
                       " bytes, and only ", room,
                       " are left for them; pass each as a `scratch` buffer in ", pool.name));
    }
    return absl::OkStatus();
  }

  absl::Status CheckGrid(const GridEntry& entry) const {
    if (!entry.grid->attributes.Has(attr::kHasBarriers)) {
      return ErrorAt(module_, entry.grid->location, "no pass gave this grid its barriers");
    }
    if (entry.arguments.size() > kMaxArguments) {
      return ErrorAt(module_, entry.grid->location,
                     absl::StrCat("a grid may use at most ", kMaxArguments,
                                  " scalars and buffers from outside it"));
    }
    absl::Status status;
    Walk(entry.grid->regions[0], [&](const Op& op) {
      const bool is_shared_work =
          UsesQueue(op) || op.kind == OpKind::kBarrier ||
          (!op.views.empty() && op.kind != OpKind::kCall && op.kind != OpKind::kFree);
      if (!is_shared_work) return;
      status.Update(ErrorAt(module_, op.location,
                            absl::StrCat("no pass turned this ", std::string(OpName(op)),
                                         " into code for ", target_.name)));
    });
    return status;
  }

  // Returns the arguments, with the builder in the new function.
  std::map<ValueId, llvm::Value*> StartEntry(const GridEntry& entry) {
    std::vector<llvm::Type*> types;
    for (const ValueId id : entry.arguments) {
      types.push_back(function_.IsBuffer(id) ? builder_.getPtrTy()
                                             : static_cast<llvm::Type*>(index_type_));
    }
    const std::vector<llvm::Type*> params =
        is_emulated_ ? std::vector<llvm::Type*>{builder_.getPtrTy()} : types;
    llvm::Function* function = StartFunction(
        *code_, entry.name, llvm::FunctionType::get(builder_.getVoidTy(), params, false), builder_);
    function->setConvergent();
    if (machine_.triple().isNVPTX()) {
      function->setCallingConv(llvm::CallingConv::PTX_Kernel);
      function->addFnAttr("nvvm.reqntid", absl::StrCat(BlockThreads(*entry.grid)));
      // Otherwise the assembler may spill registers to make room for more blocks.
      function->addFnAttr("nvvm.minctasm", "1");
    }
    std::map<ValueId, llvm::Value*> values;
    for (size_t i = 0; i < types.size(); ++i) {
      values[entry.arguments[i]] =
          is_emulated_ ? builder_.CreateLoad(
                             types[i], builder_.CreateLoad(builder_.getPtrTy(),
                                                           Field(builder_, function->getArg(0), i)))
                       : static_cast<llvm::Value*>(function->getArg(i));
    }
    return values;
  }

  llvm::Value* EmitThreadPart(ValueId buffer) {
    const BufferType& type = function_.TypeOf(buffer);
    const int64_t bytes = BufferBytes(type).constant();
    if (is_emulated_) {
      llvm::GlobalVariable* name = builder_.CreateGlobalString(NameOf(function_, buffer));
      // Its address identifies the buffer, as others may have the same name.
      name->setUnnamedAddr(llvm::GlobalValue::UnnamedAddr::None);
      return builder_.CreateCall(code_->getFunction(kThreadMemory),
                                 {name, llvm::ConstantInt::get(index_type_, bytes),
                                  llvm::ConstantInt::get(index_type_, type.align)});
    }
    llvm::AllocaInst* part =
        builder_.CreateAlloca(llvm::ArrayType::get(builder_.getInt8Ty(), bytes));
    part->setAlignment(llvm::Align(type.align));
    return part;
  }

  // Of constants, and of the block's own buffers.
  void AddAddresses(const Op& grid, const Storage& storage,
                    std::map<ValueId, llvm::Value*>& values) {
    llvm::Value* memory = builder_.CreateCall(code_->getFunction(kBlockMemory));
    Walk(grid.regions[0], [&](const Op& op) {
      if (op.kind == OpKind::kAlloc) {
        const ValueId buffer = op.results[0];
        values[buffer] = target_.ScopeOf(function_.TypeOf(buffer).pool) == Pool::Scope::kBlock
                             ? AddressIn(builder_, memory, *op.attributes.Int(attr::kOffset))
                             : EmitThreadPart(buffer);
      }
      for (const View& view : op.views) {
        if (values.contains(view.buffer)) continue;
        const Place& place = storage.places.at(view.buffer);
        values[view.buffer] = AddressIn(builder_, storage.own_blocks[place.block], place.offset);
      }
    });
  }

  absl::Status EmitEntry(const GridEntry& entry, const Storage& storage) {
    std::map<ValueId, llvm::Value*> values = StartEntry(entry);
    AddAddresses(*entry.grid, storage, values);
    OpEmitter emitter(module_, target_, callees_, storage.aligns, builder_,
                      [&](ValueId id) { return values.at(id); });

    // The innermost loop's iterations are neighbouring blocks. There are fewer than 2^31 in all.
    std::map<const Op*, llvm::Value*> iterations;
    llvm::Value* rest = builder_.CreateTrunc(builder_.CreateCall(code_->getFunction(kBlockIndex)),
                                             builder_.getInt32Ty());
    const std::vector<const Op*> loops = GridLoops(*entry.grid);
    for (size_t depth = loops.size(); depth-- > 1;) {
      llvm::Value* trips =
          builder_.CreateTrunc(emitter.EmitTripCount(*loops[depth]), builder_.getInt32Ty());
      iterations[loops[depth]] = builder_.CreateZExt(builder_.CreateURem(rest, trips), index_type_);
      rest = builder_.CreateUDiv(rest, trips);
    }
    emitter.OnFork([&](const Op& loop) {
      if (iterations.contains(&loop)) {
        emitter.EmitIteration(loop, iterations[&loop]);
      } else {
        emitter.EmitFor(loop);
      }
      return absl::OkStatus();
    });
    emitter.EmitIteration(*entry.grid, builder_.CreateZExt(rest, index_type_));
    builder_.CreateRetVoid();
    return emitter.status();
  }

  const Module& module_;
  const Function& function_;
  const Target& target_;
  const LibraryOptions& options_;
  const Library& library_;
  const bool is_emulated_;
  Machine& machine_;
  const std::unique_ptr<llvm::Module> code_;
  Builder builder_;
  llvm::IntegerType* const index_type_;
  Callees callees_;
  std::set<std::string> runtime_variables_;
};

}  // namespace

absl::StatusOr<std::string> CompileDeviceCode(const Module& module, const Target& target,
                                              const LibraryOptions& options, const Library& library,
                                              DeviceForm form) {
  Target processor = target;
  if (form == DeviceForm::kImage) {
    processor.triple = target.device_triple;
    processor.cpu = target.device_cpu;
    processor.features = target.device_features;
    processor.position_independent = false;
  }
  LibraryOptions for_form = options;
  for_form.line_tables &= form == DeviceForm::kEmulated;
  Module for_one_thread = module;
  CutToThreadParts(for_one_thread, target);
  std::string code;
  SLUICE_RETURN_IF_ERROR(Machine::With(processor, [&](Machine& machine) -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(
        code, DeviceCompiler(for_one_thread, for_form, library, form, machine).Compile());
    return absl::OkStatus();
  }));
  return code;
}

}  // namespace sluice::codegen
