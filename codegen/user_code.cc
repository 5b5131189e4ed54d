#include "codegen/user_code.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "codegen/llvm_status.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/status_macros.h"
#include "core/support/system.h"
#include "core/support/temporary.h"
#include "core/target/trap_symbol.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/Path.h"

namespace sluice::codegen {
namespace {

constexpr char kPreludeFile[] = "prelude.cuh";

// For targets whose C library is not at hand: the functions that every library can carry.
constexpr std::string_view kStringHeader = R"(#pragma once
#include <stddef.h>
void* memcpy(void*, const void*, size_t);
void* memmove(void*, const void*, size_t);
void* memset(void*, int, size_t);
int memcmp(const void*, const void*, size_t);
)";

constexpr std::string_view kAssertHeader = R"(#undef assert
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(condition) ((condition) ? (void)0 : __builtin_trap())
#endif
)";

// A runner defines this one, and otherwise the application does.
constexpr std::string_view kStdioHeader = R"(#pragma once
__attribute__((format(printf, 1, 2))) int printf(const char*, ...);
)";

std::vector<std::string> TargetFlags(const Machine& machine) {
  const Target& target = machine.target();
  const llvm::Triple& triple = machine.triple();
  std::vector<std::string> flags = {"--target=" + triple.str(), "-fno-stack-protector",
                                    target.position_independent ? "-fPIC" : "-fno-pic"};
  if (!target.triple.empty()) flags.emplace_back("-nostdlibinc");
  if (!target.cpu.empty()) flags.push_back((triple.isX86() ? "-march=" : "-mcpu=") + target.cpu);
  flags.insert(flags.end(), machine.abi_flags().begin(), machine.abi_flags().end());
  for (const absl::string_view feature : absl::StrSplit(target.features, ',', absl::SkipEmpty())) {
    flags.insert(flags.end(), {"-Xclang", "-target-feature", "-Xclang", std::string(feature)});
  }
  return flags;
}

bool IsEmulated(const Target& target) {
  return target.HasDevice() && target.triple != target.device_triple;
}

// `folder` holds no CUDA toolkit, so an installed one cannot affect the compile.
std::vector<std::string> DeviceFlags(const Machine& machine, const std::string& folder) {
  const Target& target = machine.target();
  std::vector<std::string> flags;
  if (machine.triple().isNVPTX()) {
    flags = {"-x",
             "cuda",
             "--cuda-device-only",
             "-nocudainc",
             "-nocudalib",
             "--cuda-path=" + folder,
             "--cuda-gpu-arch=" + target.cpu};
    for (const absl::string_view feature :
         absl::StrSplit(target.features, ',', absl::SkipEmpty())) {
      flags.push_back(absl::StrCat("--cuda-feature=", feature));
    }
  } else {
    flags = TargetFlags(machine);
    flags.insert(flags.end(), {"-x", "c++"});
  }
  // A device faults on a misaligned access, so its emulation must too.
  if (IsEmulated(target))
    flags.insert(flags.end(), {"-fsanitize=alignment", "-fsanitize-trap=alignment"});
  flags.insert(flags.end(), {"-std=c++20", "-nostdlibinc", "-fno-exceptions",
                             "-fno-threadsafe-statics", "-fno-strict-aliasing", "-fno-math-errno",
                             "-include", folder + "/" + kPreludeFile});
  return flags;
}

absl::StatusOr<std::string> CompileSource(const std::string& path, const LibraryOptions& options,
                                          const OutputFile& header, const Machine& machine) {
  const std::string clang_name = absl::StrCat("clang-", LLVM_VERSION_MAJOR);
  SLUICE_ASSIGN_OR_RETURN(const std::string clang, os::FindTool({clang_name, "clang"}, clang_name));
  SLUICE_ASSIGN_OR_RETURN(const auto temporary, os::Temporary::NewFolder());
  const std::string& folder = temporary->path();
  SLUICE_RETURN_IF_ERROR(os::WriteFile(folder + "/string.h", kStringHeader));
  SLUICE_RETURN_IF_ERROR(os::WriteFile(folder + "/assert.h", kAssertHeader));
  // A device's prelude has its own printf.
  SLUICE_RETURN_IF_ERROR(
      os::WriteFile(folder + "/stdio.h", machine.target().HasDevice() ? "" : kStdioHeader));
  SLUICE_RETURN_IF_ERROR(os::WriteFile(folder + "/" + header.name, header.bytes));
  SLUICE_RETURN_IF_ERROR(os::WriteFile(folder + "/" + kPreludeFile, options.prelude));

  const Target& target = machine.target();
  std::vector<std::string> command =
      target.HasDevice() ? DeviceFlags(machine, folder) : TargetFlags(machine);
  command.insert(command.begin(), clang);
  command.insert(command.end(), {"-O2", "-ffreestanding", "-ffp-contract=off",
                                 "-fomit-frame-pointer", "-idirafter", folder});
  if (options.line_tables)
    command.insert(command.end(), {"-gline-tables-only", "-fdebug-compilation-dir=."});
  command.insert(command.end(), options.copts.begin(), options.copts.end());
  command.insert(command.end(), {"-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", "-o", "-",
                                 path.starts_with('-') ? "./" + path : path});
  SLUICE_ASSIGN_OR_RETURN(os::ProcessResult result, os::RunProcess(command));
  if (result.exit_code != 0) {
    const absl::Status error =
        ErrorIn({path}, absl::StrCat("clang cannot compile it for ", target.name, "\n",
                                     llvm::StringRef(result.errors).rtrim().str()));
    return IsEmulated(target) ? WithNote(error, {path}, kNeedsTwin) : error;
  }
  llvm::errs() << result.errors;  // Warnings.
  return std::move(result.output);
}

// With `keep_apart`, LLVM may not merge the calls, which would lose their lines.
void NameTraps(llvm::Module& module, llvm::Intrinsic::ID kind, const char* prefix,
               bool keep_apart) {
  llvm::Function* trap = llvm::Intrinsic::getDeclarationIfExists(&module, kind);
  if (trap == nullptr) return;
  std::map<llvm::Function*, llvm::Function*> named;
  for (llvm::User* user : std::vector<llvm::User*>(trap->user_begin(), trap->user_end())) {
    auto* call = llvm::cast<llvm::CallBase>(user);
    llvm::Function*& own = named[call->getFunction()];
    if (own == nullptr) {
      own = llvm::Function::Create(trap->getFunctionType(), llvm::GlobalValue::InternalLinkage,
                                   prefix + call->getFunction()->getName(), module);
      for (const auto attribute : {llvm::Attribute::NoInline, llvm::Attribute::NoReturn,
                                   llvm::Attribute::Cold, llvm::Attribute::NoUnwind})
        own->addFnAttr(attribute);
      llvm::IRBuilder<> builder(llvm::BasicBlock::Create(module.getContext(), "", own));
      builder.CreateIntrinsic(llvm::Intrinsic::trap, {});
      builder.CreateUnreachable();
    }
    call->setCalledFunction(own);
    if (keep_apart) call->addFnAttr(llvm::Attribute::NoMerge);
  }
}

class UserCodeLinker {
 public:
  UserCodeLinker(Machine& machine, llvm::Module& code, bool line_tables)
      : machine_(machine), code_(code), line_tables_(line_tables) {}

  absl::Status Add(const std::string& name, llvm::StringRef bytes, bool in_archive = false) {
    const llvm::MemoryBufferRef buffer(bytes, name);
    const llvm::file_magic magic = llvm::identify_magic(bytes);
    if (magic == llvm::file_magic::bitcode) return AddBitcode(name, buffer);
    if (magic == llvm::file_magic::elf_relocatable) return AddObject(name, buffer);
    if (magic == llvm::file_magic::archive && !in_archive) return AddArchive(name, buffer);
    return ErrorIn({name},
                   "--link takes C source (.c), LLVM bitcode (.bc), an ELF object (.o) or a "
                   "static library (.a), and this is none of them");
  }

  std::vector<Object> TakeObjects() { return std::move(objects_); }

 private:
  absl::Status CheckArchitecture(const std::string& name, const llvm::Triple& triple) const {
    if (machine_.IsCompatible(triple)) return absl::OkStatus();
    return ErrorIn(
        {name}, absl::StrCat("it was built for ", triple.getArchName().str(), ", but the target ",
                             machine_.target().name, " is ", machine_.triple().str()));
  }

  absl::Status AddBitcode(const std::string& name, llvm::MemoryBufferRef buffer) {
    SLUICE_ASSIGN_OR_RETURN(std::unique_ptr<llvm::Module> module,
                            ToStatus(name, llvm::parseBitcodeFile(buffer, machine_.context())));
    SLUICE_RETURN_IF_ERROR(CheckArchitecture(name, module->getTargetTriple()));
    if (llvm::verifyModule(*module)) return ErrorIn({name}, "it is not valid LLVM IR");
    if (!machine_.triple().isNVPTX())
      NameTraps(*module, llvm::Intrinsic::trap, kTrapSymbolPrefix, line_tables_);
    if (machine_.target().HasDevice())
      NameTraps(*module, llvm::Intrinsic::ubsantrap, kMisalignedSymbolPrefix, line_tables_);
    machine_.Adopt(*module);
    if (!llvm::Linker::linkModules(code_, std::move(module))) return absl::OkStatus();
    return ErrorIn({name}, std::string(machine_.TakeErrors().message()));
  }

  absl::Status AddObject(const std::string& name, llvm::MemoryBufferRef buffer) {
    SLUICE_ASSIGN_OR_RETURN(const auto file,
                            ToStatus(name, llvm::object::ObjectFile::createObjectFile(buffer)));
    SLUICE_RETURN_IF_ERROR(
        CheckArchitecture(name, llvm::Triple(llvm::Triple::getArchTypeName(file->getArch()))));
    objects_.push_back({llvm::sys::path::filename(name).str(), buffer.getBuffer().str()});
    return absl::OkStatus();
  }

  absl::Status AddArchive(const std::string& name, llvm::MemoryBufferRef buffer) {
    SLUICE_ASSIGN_OR_RETURN(const auto archive,
                            ToStatus(name, llvm::object::Archive::create(buffer)));
    llvm::Error error = llvm::Error::success();
    const auto range = archive->children(error);
    std::vector<llvm::object::Archive::Child> children;
    for (const llvm::object::Archive::Child& child : range) children.push_back(child);
    SLUICE_RETURN_IF_ERROR(ToStatus(name, std::move(error)));
    for (const llvm::object::Archive::Child& child : children) {
      SLUICE_ASSIGN_OR_RETURN(const auto member, ToStatus(name, child.getMemoryBufferRef()));
      SLUICE_RETURN_IF_ERROR(Add(name + "/" + member.getBufferIdentifier().str(),
                                 member.getBuffer(),
                                 /*in_archive=*/true));
    }
    return absl::OkStatus();
  }

  Machine& machine_;
  llvm::Module& code_;
  const bool line_tables_;
  std::vector<Object> objects_;
};

}  // namespace

absl::StatusOr<std::vector<Object>> LinkUserCode(const LibraryOptions& options,
                                                 const OutputFile& header, Machine& machine,
                                                 llvm::Module& code) {
  UserCodeLinker linker(machine, code, options.line_tables);
  for (const std::string& path : options.link) {
    SLUICE_ASSIGN_OR_RETURN(std::string bytes, os::ReadFile(path));
    const Target& target = machine.target();
    if (absl::EndsWithIgnoreCase(path, ".cu") != target.HasDevice()) {
      return ErrorIn(
          {path}, target.HasDevice()
                      ? absl::StrCat("for ", target.name, ", --link takes only CUDA source (.cu)")
                      : absl::StrCat("this is CUDA source, and ", target.name, " has no GPU"));
    }
    if (target.HasDevice() || path.ends_with(".c")) {
      SLUICE_ASSIGN_OR_RETURN(bytes, CompileSource(path, options, header, machine));
    }
    SLUICE_RETURN_IF_ERROR(linker.Add(path, bytes));
  }
  return linker.TakeObjects();
}

absl::Status TakeNeededObjects(std::vector<Object> candidates, std::vector<Object>& objects) {
  SLUICE_ASSIGN_OR_RETURN(Symbols taken, ReadSymbols(objects));
  for (size_t i = 0; i < candidates.size();) {
    SLUICE_ASSIGN_OR_RETURN(const Symbols offered, ReadSymbols({&candidates[i], 1}));
    const auto is_needed = [&](const std::string& name) { return taken.undefined.contains(name); };
    if (std::ranges::none_of(offered.defined, is_needed)) {
      ++i;
      continue;
    }
    objects.push_back(std::move(candidates[i]));
    candidates.erase(candidates.begin() + i);
    SLUICE_ASSIGN_OR_RETURN(taken, ReadSymbols(objects));
    i = 0;
  }
  return absl::OkStatus();
}

}  // namespace sluice::codegen
