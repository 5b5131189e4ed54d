// Compiles each grid to an entry: a function that every thread of every block runs.

#ifndef CODEGEN_DEVICE_H_
#define CODEGEN_DEVICE_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "codegen/library.h"
#include "core/ir/ir.h"
#include "core/target/target.h"

namespace sluice::codegen {

enum class DeviceForm : uint8_t {
  kImage,     // What the device's driver loads.
  kEmulated,  // An object for the host, as RunRequest::emulate_device describes.
};

// `library` has its interface and its header.
absl::StatusOr<std::string> CompileDeviceCode(const Module& module, const Target& target,
                                              const LibraryOptions& options, const Library& library,
                                              DeviceForm form);

}  // namespace sluice::codegen

#endif  // CODEGEN_DEVICE_H_
