#include "tools/report/json.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "google/protobuf/reflection.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/raw_ostream.h"

namespace sluice {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::string Quoted(const std::string& text) {
  std::string quoted;
  llvm::raw_string_ostream stream(quoted);
  stream << llvm::json::Value(ToUtf8(text));
  return quoted;
}

// Each nested message starts a line, so that the file can be read and compared.
void AppendMessage(const Message& message, const std::string& margin, std::string& json) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  const std::string inner = margin + "  ";
  json += "{";
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    const bool nested = field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE;
    if (nested && !field->is_repeated() && !reflection.HasField(message, field)) continue;
    if (i > 0) json += nested ? ",\n " + margin : ", ";
    absl::StrAppend(&json, "\"", field->name(), "\": ");
    if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
      json += Quoted(reflection.GetString(message, field));
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_BOOL) {
      json += reflection.GetBool(message, field) ? "true" : "false";
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE) {
      absl::StrAppendFormat(&json, "%.17g", reflection.GetDouble(message, field));
    } else if (!nested && field->is_repeated()) {
      const auto numbers = reflection.GetRepeatedFieldRef<int64_t>(message, field);
      absl::StrAppend(&json, "[", absl::StrJoin(numbers.begin(), numbers.end(), ", "), "]");
    } else if (!nested) {
      absl::StrAppend(&json, reflection.GetInt64(message, field));
    } else if (!field->is_repeated()) {
      AppendMessage(reflection.GetMessage(message, field), inner, json);
    } else {
      json += "[";
      for (int k = 0; k < reflection.FieldSize(message, field); ++k) {
        absl::StrAppend(&json, k > 0 ? ",\n" : "\n", inner);
        AppendMessage(reflection.GetRepeatedMessage(message, field, k), inner, json);
      }
      json += "]";
    }
  }
  json += "}";
}

}  // namespace

std::string ToUtf8(const std::string& text) {
  return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
}

std::string RenderJsonReport(const report::Report& report) {
  std::string json;
  AppendMessage(report, "", json);
  return json + "\n";
}

std::string RenderTrace(const report::Report& report) {
  std::string json = absl::StrFormat(
      R"({"traceEvents": [
{"ph": "M", "pid": 1, "name": "process_name", "args": {"name": %s}})",
      Quoted(report.target() + " (1 us is 1 modelled cycle)"));
  const auto track = [](int64_t thread, bool dma) { return 2 * thread + (dma ? 2 : 1); };
  for (int64_t thread = 0; thread < std::max<int64_t>(report.threads(), 1); ++thread) {
    for (const bool dma : {false, true}) {
      absl::StrAppendFormat(&json, R"(,
{"ph": "M", "pid": 1, "tid": %d, "name": "thread_name", "args": {"name": "%s%s"}})",
                            track(thread, dma), dma ? "DMA" : "core",
                            report.threads() > 1 ? absl::StrCat(" ", thread) : "");
    }
  }
  for (const report::Event& event : report.run().timeline()) {
    const bool has_layer = event.layer() >= 0 && event.layer() < report.layers_size();
    const std::string layer = has_layer ? report.layers(event.layer()).name() : "";
    absl::StrAppendFormat(&json,
                          R"(,
{"ph": "X", "pid": 1, "tid": %d, "cat": "%s", "name": %s, "ts": %d, "dur": %d, )"
                          R"("args": {"layer": %s, "bytes": %d}})",
                          track(event.thread(), event.kind() == "copy"), event.kind(),
                          Quoted(has_layer && event.kind() == "compute" ? layer : event.kind()),
                          event.start(), event.end() - event.start(), Quoted(layer), event.bytes());
  }
  return json + "\n]}\n";
}

}  // namespace sluice
