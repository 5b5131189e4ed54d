#include "core/ir/diagnostic_list.h"

#include <cstring>
#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace sluice {
namespace {

constexpr char kDiagnosticsPayload[] = "sluice/diagnostics";

// What stands before each diagnostic's file and text in the payload, which never leaves the
// process.
struct Record {
  Location location;
  int32_t severity;
  size_t file_bytes;
  size_t text_bytes;
};

absl::Status WithPayloadsOf(const absl::Status& original, absl::Status status) {
  original.ForEachPayload([&](absl::string_view name, const absl::Cord& payload) {
    if (!status.GetPayload(name)) status.SetPayload(name, payload);
  });
  return status;
}

}  // namespace

const char* SeverityName(Diagnostic::Severity severity) {
  constexpr const char* kNames[] = {"error", "warning", "note", "remark"};
  return kNames[static_cast<int>(severity)];
}

std::string ToString(const FilePosition& at) {
  const auto& [line, column, model_operator] = at.location;
  if (line > 0 && column > 0) return absl::StrCat(at.file, ":", line, ":", column);
  if (line > 0) return absl::StrCat(at.file, ":", line);
  return model_operator >= 0 ? absl::StrCat(at.file, ": operator ", model_operator) : at.file;
}

std::string ToString(const Diagnostic& diagnostic) {
  const std::string place = ToString(diagnostic.at);
  if (place.empty() && diagnostic.severity == Diagnostic::Severity::kError) return diagnostic.text;
  return absl::StrCat(place, place.empty() ? "" : ": ", SeverityName(diagnostic.severity), ": ",
                      diagnostic.text);
}

std::vector<Diagnostic> DiagnosticsOf(const absl::Status& error) {
  const std::string payload(error.GetPayload(kDiagnosticsPayload).value_or(absl::Cord()));
  if (payload.empty()) return {{.text = std::string(error.message())}};
  std::vector<Diagnostic> diagnostics;
  for (size_t at = 0; at < payload.size();) {
    Record record;
    std::memcpy(&record, payload.data() + at, sizeof(record));
    at += sizeof(record);
    diagnostics.push_back({static_cast<Diagnostic::Severity>(record.severity),
                           {payload.substr(at, record.file_bytes), record.location},
                           payload.substr(at + record.file_bytes, record.text_bytes)});
    at += record.file_bytes + record.text_bytes;
  }
  return diagnostics;
}

absl::Status ToStatus(absl::StatusCode code, std::span<const Diagnostic> diagnostics) {
  std::vector<std::string> lines;
  std::string payload;
  for (const Diagnostic& diagnostic : diagnostics) {
    lines.push_back(ToString(diagnostic));
    const Record record = {diagnostic.at.location, static_cast<int32_t>(diagnostic.severity),
                           diagnostic.at.file.size(), diagnostic.text.size()};
    payload.append(reinterpret_cast<const char*>(&record), sizeof(record));
    absl::StrAppend(&payload, diagnostic.at.file, diagnostic.text);
  }
  absl::Status status(code, absl::StrJoin(lines, "\n"));
  status.SetPayload(kDiagnosticsPayload, absl::Cord(payload));
  return status;
}

absl::Status WithDiagnostics(const absl::Status& error, std::span<const Diagnostic> diagnostics) {
  return WithPayloadsOf(error, ToStatus(error.code(), diagnostics));
}

absl::Status WithCode(const absl::Status& error, absl::StatusCode code) {
  return WithPayloadsOf(error, {code, error.message()});
}

absl::Status ErrorIn(FilePosition at, std::string text) {
  const Diagnostic error = {.at = std::move(at), .text = std::move(text)};
  return ToStatus(absl::StatusCode::kInvalidArgument, {&error, 1});
}

absl::Status WithNote(const absl::Status& error, FilePosition at, std::string text) {
  return WithNotes(error, ErrorIn(std::move(at), std::move(text)));
}

absl::Status WithNotes(const absl::Status& error, const absl::Status& cause) {
  std::vector<Diagnostic> diagnostics = DiagnosticsOf(error);
  for (Diagnostic& note : DiagnosticsOf(cause)) {
    note.severity = Diagnostic::Severity::kNote;
    diagnostics.push_back(std::move(note));
  }
  return WithDiagnostics(error, diagnostics);
}

}  // namespace sluice
