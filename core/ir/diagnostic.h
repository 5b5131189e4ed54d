// Located errors. The message of such a Status has a line for each, in the form
// "file:line:column: error: text"; the command line adds the source line and a caret.

#ifndef CORE_IR_DIAGNOSTIC_H_
#define CORE_IR_DIAGNOSTIC_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/ir/ir.h"

namespace sluice {

// "file:3:5", "file: operator 7" or "file".
std::string Describe(const Module& module, Location location);

// The input is wrong. A fault of Sluice's own is an absl::InternalError instead.
absl::Status ErrorAt(const Module& module, Location location, absl::string_view text);
absl::Status WithNote(const absl::Status& error, const Module& module, Location location,
                      absl::string_view text);

// `error` as an absl::ResourceExhaustedError that tells the driver which pool is too small.
absl::Status DoesNotFit(const absl::Status& error, absl::string_view pool);

}  // namespace sluice

#endif  // CORE_IR_DIAGNOSTIC_H_
