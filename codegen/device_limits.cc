#include "codegen/device_limits.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/Support/NVPTXAddrSpace.h"

namespace sluice::codegen {
namespace {

// LLVM turns these into calls to the C library.
constexpr llvm::Intrinsic::ID kLibraryMaths[] = {
    llvm::Intrinsic::exp,   llvm::Intrinsic::exp10, llvm::Intrinsic::log,  llvm::Intrinsic::log2,
    llvm::Intrinsic::log10, llvm::Intrinsic::pow,   llvm::Intrinsic::sin,  llvm::Intrinsic::cos,
    llvm::Intrinsic::tan,   llvm::Intrinsic::asin,  llvm::Intrinsic::acos, llvm::Intrinsic::atan,
    llvm::Intrinsic::atan2, llvm::Intrinsic::sinh,  llvm::Intrinsic::cosh, llvm::Intrinsic::tanh,
    llvm::Intrinsic::ldexp, llvm::Intrinsic::frexp};

// The function, and every function, constant and inline assembly that it uses, however indirectly.
std::set<const llvm::Value*> ReachedFrom(const llvm::Function& start) {
  std::set<const llvm::Value*> reached = {&start};
  for (std::vector<const llvm::Value*> open = {&start}; !open.empty();) {
    const llvm::Value* value = open.back();
    open.pop_back();
    const auto follow = [&](const llvm::User& user) {
      for (const llvm::Value* operand : user.operand_values()) {
        const bool matters = llvm::isa_and_present<llvm::Constant, llvm::InlineAsm>(operand);
        if (matters && reached.insert(operand).second) open.push_back(operand);
      }
    };
    if (const auto* function = llvm::dyn_cast<llvm::Function>(value)) {
      std::ranges::for_each(llvm::instructions(*function), follow);
    } else if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) {
      follow(*constant);
    }
  }
  return reached;
}

// An emulator's barrier is an ordinary function.
bool MaySynchronise(const llvm::Value* value) {
  const auto* function = llvm::dyn_cast<llvm::Function>(value);
  if (function == nullptr) return llvm::isa<llvm::InlineAsm>(value);
  return function->isDeclaration() && (function->isConvergent() || !function->isIntrinsic());
}

}  // namespace

void DropNoAliasAcrossBarriers(llvm::Module& code) {
  for (llvm::Function& function : code) {
    if (std::ranges::none_of(function.args(), &llvm::Argument::hasNoAliasAttr) ||
        std::ranges::none_of(ReachedFrom(function), MaySynchronise)) {
      continue;
    }
    for (llvm::Argument& argument : function.args()) argument.removeAttr(llvm::Attribute::NoAlias);
  }
}

std::set<std::string> UndefinedVariables(const llvm::Module& code) {
  std::set<std::string> names;
  for (const llvm::GlobalVariable& variable : code.globals()) {
    if (variable.isDeclaration() && !variable.use_empty()) names.insert(variable.getName().str());
  }
  return names;
}

std::optional<std::string> FindUnsupported(const llvm::Module& code,
                                           const std::set<std::string>& provided) {
  const std::string no_library = "; the device has no C library";
  for (const llvm::Function& function : code) {
    if (function.isDeclaration() && !function.use_empty()) {
      // Clang turns printf into vprintf, which the driver supplies.
      if (!function.isIntrinsic() && function.getName() != "vprintf") {
        return absl::StrCat("calls ", llvm::demangle(function.getName()),
                            ", which no linked file defines", no_library);
      }
      if (std::ranges::count(kLibraryMaths, function.getIntrinsicID()) > 0) {
        const llvm::StringRef name = llvm::Intrinsic::getBaseName(function.getIntrinsicID());
        return absl::StrCat("uses the function ", name.split('.').second.str(), no_library);
      }
    }
    // LLVM would compute it by a division, which is wrong for large quotients.
    const auto is_remainder = [](const llvm::Instruction& each) {
      return each.getOpcode() == llvm::Instruction::FRem;
    };
    if (std::ranges::any_of(llvm::instructions(function), is_remainder))
      return "uses the function fmod" + no_library;
  }
  for (const std::string& name : UndefinedVariables(code)) {
    if (provided.contains(name)) continue;
    return absl::StrCat("uses the `extern` variable ", llvm::demangle(name),
                        ", which no linked file defines; for shared memory, pass it an `alloc`");
  }
  return std::nullopt;
}

int64_t StaticSharedBytes(const llvm::Function& entry) {
  const std::set<const llvm::Value*> reached = ReachedFrom(entry);
  uint64_t bytes = 0;
  llvm::Align pool_align;  // The pool's bytes follow the arrays.
  for (const llvm::GlobalVariable& variable : entry.getParent()->globals()) {
    if (variable.getAddressSpace() != llvm::NVPTXAS::ADDRESS_SPACE_SHARED ||
        !reached.contains(&variable))
      continue;
    if (variable.isDeclaration()) {
      pool_align = variable.getAlign().valueOrOne();
    } else {
      bytes = llvm::alignTo(bytes, variable.getAlign().valueOrOne()) +
              entry.getDataLayout().getTypeAllocSize(variable.getValueType());
    }
  }
  return llvm::alignTo(bytes, pool_align);
}

}  // namespace sluice::codegen
