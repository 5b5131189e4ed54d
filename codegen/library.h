// Compiles a planned module, with its copies lowered, to a static library and a C header.

#ifndef CODEGEN_LIBRARY_H_
#define CODEGEN_LIBRARY_H_

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "codegen/interface.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "core/target/target.h"

namespace sluice {

// What is made of the grids, on a target with a device.
enum class DeviceCode : uint8_t { kImage, kEmulated, kBoth };

struct LibraryOptions {
  std::string name;
  Goals goals;
  std::vector<std::string_view> bitcode;  // Backend::bitcode.
  std::vector<std::string>
      link;  // Paths of sources, bitcode, objects and archives that define externs.
  std::vector<std::string> copts;  // For clang, on the sources.
  bool profile = false;            // The library calls NAME_profile between layers.
  bool timed = false;              // It does so for a runner that times it, even without `profile`.
  bool sanitize_threads = false;   // It tells ThreadSanitizer of its accesses.
  std::string prelude;             // Backend::prelude.
  DeviceCode device_code = DeviceCode::kImage;
  bool line_tables = false;  // Of linked sources, by which a runner says where a fault is.
  std::map<std::string, int64_t> named_constants;  // For the header.
  // The externs of which the checker has proved that no call's views overlap, but as declared.
  std::set<std::string> checked_externs;
  // If set, it hears of each step of a compile: ("optimise" or "emit", done, total).
  std::function<void(std::string_view, int64_t, int64_t)> progress;
};

struct OutputFile {
  std::string name;  // Without a folder.
  std::string bytes;
};

// The bytes that an archive takes in memory, by the kind of section.
struct SectionSizes {
  int64_t code = 0;
  int64_t read_only = 0;
  int64_t initialised = 0;
  int64_t zeroed = 0;
};

struct Library {
  Interface interface;
  OutputFile archive;                 // libNAME.a
  OutputFile header;                  // NAME.h, with the prototypes of the user's externs.
  std::vector<OutputFile> constants;  // NAME_POOL_constants.bin, if they are external.
  SectionSizes sections;
  // The deepest chain of frames, without those of `unmeasured` functions: externs that are
  // undefined or came as machine code, and functions that recurse or size their frame at run time.
  int64_t stack_bytes = 0;
  int64_t task_stack_bytes = 0;  // The same, from the start of a task.
  std::vector<std::string> unmeasured;
  std::vector<std::string> undefined;  // Symbols that the application must define.
  bool timed = false;                  // As in the options.
  std::vector<Remark> warnings;
  std::string device_image;     // The archive holds it too.
  std::string emulated_device;  // An object, for a run.
};

// Writes no file, unless the environment variable SLUICE_KEEP_LLVM names a folder for NAME.in.ll,
// NAME.opt.ll and NAME.s, and the same for NAME.device. Call it from one thread at a time: LLVM's
// options are global.
absl::StatusOr<Library> CompileLibrary(const Module& module, const Target& target,
                                       const LibraryOptions& options);

}  // namespace sluice

#endif  // CODEGEN_LIBRARY_H_
