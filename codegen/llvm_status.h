// Turns LLVM's errors about a file into ours.

#ifndef CODEGEN_LLVM_STATUS_H_
#define CODEGEN_LLVM_STATUS_H_

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/ir/diagnostic_list.h"
#include "llvm/Support/Error.h"

namespace sluice::codegen {

inline absl::Status ToStatus(const std::string& file, llvm::Error error) {
  return error ? ErrorIn({file}, llvm::toString(std::move(error))) : absl::OkStatus();
}

template <typename T>
absl::StatusOr<T> ToStatus(const std::string& file, llvm::Expected<T> value) {
  if (!value) return ToStatus(file, value.takeError());
  return std::move(*value);
}

}  // namespace sluice::codegen

#endif  // CODEGEN_LLVM_STATUS_H_
