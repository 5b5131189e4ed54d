// Diagnostics as structs. A Status carries its own beside the text of its message, so that nothing
// has to take that text apart.

#ifndef CORE_IR_DIAGNOSTIC_LIST_H_
#define CORE_IR_DIAGNOSTIC_LIST_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/ir/ir.h"

namespace sluice {

struct FilePosition {
  std::string file;  // Empty where no file is to blame.
  Location location;
};

struct Diagnostic {
  enum class Severity : uint8_t { kError, kWarning, kNote, kRemark };
  Severity severity = Severity::kError;
  FilePosition at;
  std::string text;  // Lines after the first are details, such as a tool's output.
};

const char* SeverityName(Diagnostic::Severity severity);
// "file:3:5", "file:3", "file: operator 7" or "file".
std::string ToString(const FilePosition& at);
// "file:3:5: error: text". An error in no file is its text alone.
std::string ToString(const Diagnostic& diagnostic);

// Those of an error; at least one. A Status that carries none is one error in no file.
std::vector<Diagnostic> DiagnosticsOf(const absl::Status& error);
absl::Status ToStatus(absl::StatusCode code, std::span<const Diagnostic> diagnostics);
// `error` with other diagnostics, and all else that it carries.
absl::Status WithDiagnostics(const absl::Status& error, std::span<const Diagnostic> diagnostics);
absl::Status WithCode(const absl::Status& error, absl::StatusCode code);

absl::Status ErrorIn(FilePosition at, std::string text);
absl::Status WithNote(const absl::Status& error, FilePosition at, std::string text);
// Adds the diagnostics of `cause` as notes.
absl::Status WithNotes(const absl::Status& error, const absl::Status& cause);

// The pool that DoesNotFit named, or "".
std::string OverflowedPool(const absl::Status& error);

}  // namespace sluice

#endif  // CORE_IR_DIAGNOSTIC_LIST_H_
