// The backend options that any machine description may set.

#ifndef CORE_TARGET_COMMON_OPTIONS_H_
#define CORE_TARGET_COMMON_OPTIONS_H_

namespace sluice {

// What the caller must set up, as a sentence for the generated header.
inline constexpr const char* kCallerOwes = "caller_owes";
// Flags for LLVM, separated by spaces.
inline constexpr const char* kLlvmOptions = "llvm_options";

}  // namespace sluice

#endif  // CORE_TARGET_COMMON_OPTIONS_H_
