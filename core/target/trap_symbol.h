#ifndef CORE_TARGET_TRAP_SYMBOL_H_
#define CORE_TARGET_TRAP_SYMBOL_H_

namespace sluice {

// Inlining would hide where a kernel traps, so the code generator moves each trap of a function F
// into a function named this and then F, by which a runner or a debugger knows it.
inline constexpr char kTrapSymbolPrefix[] = "sluice.trap.";
// The same, for a misaligned access on an emulated device.
inline constexpr char kMisalignedSymbolPrefix[] = "sluice.misaligned.";

// The file at which line tables put the code that has no source.
inline constexpr char kGeneratedFile[] = "<sluice>";

}  // namespace sluice

#endif  // CORE_TARGET_TRAP_SYMBOL_H_
