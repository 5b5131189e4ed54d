#include "core/target/machine_text.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/ir/status_macros.h"
#include "core/support/suggest.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/text_format.h"
#include "re2/re2.h"

namespace sluice {
namespace {

namespace pb = google::protobuf;

constexpr size_t kMaxDescriptionBytes = 1 << 20;
constexpr int kMaxEntries = 64;

// Protobuf counts from 0, and gives -1 for no line.
FilePosition Place(const std::string& source, int line, int column) {
  return {source, {line + 1, column + 1}};
}

class FirstError : public pb::io::ErrorCollector {
 public:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int column, absl::string_view text) override {
#else
  void AddError(int line, int column, const std::string& text) override {
#endif
    if (!text_.empty()) return;
    line_ = line;
    column_ = column;
    text_ = std::string(text);
  }

  absl::Status ToStatus(const std::string& source) const {
    std::string text = text_;
    std::string type;
    std::string field;
    if (RE2::PartialMatch(text, R"re(type "([\w.]+)" has no field named "(\w+)")re", &type,
                          &field)) {
      const pb::Descriptor* message =
          pb::DescriptorPool::generated_pool()->FindMessageTypeByName(type);
      std::vector<std::string> fields;
      for (int i = 0; message != nullptr && i < message->field_count(); ++i) {
        fields.emplace_back(message->field(i)->name());
      }
      text = UnknownName("field", field, fields);
    } else if (absl::StartsWith(text, "Need space between number and identifier")) {
      text = "a number takes no unit: write 65536 or 0x10000 for 64K";
    } else if (absl::StartsWith(text, "Unknown enumeration value")) {
      text += " It is NONE, READ, WRITE or READ_WRITE.";
    } else if (text == "Expected identifier, got: /") {
      text = "a comment starts with #";
    }
    return ErrorIn(Place(source, line_, column_), text);
  }

 private:
  int line_ = -1;
  int column_ = 0;
  std::string text_;
};

// Finds what the parser would misread, or would refuse with a misleading message.
absl::Status CheckTokens(const std::string& text, const std::string& source) {
  pb::io::ArrayInputStream stream(text.data(), text.size());
  FirstError ignored;
  pb::io::Tokenizer tokens(&stream, &ignored);
  tokens.set_comment_style(pb::io::Tokenizer::SH_COMMENT_STYLE);
  std::string field;
  while (tokens.Next()) {
    const pb::io::Tokenizer::Token& token = tokens.current();
    if (token.type == pb::io::Tokenizer::TYPE_IDENTIFIER) field = token.text;
    if (token.type != pb::io::Tokenizer::TYPE_INTEGER) continue;
    if (RE2::FullMatch(token.text, "0[0-9]+")) {
      return ErrorIn(Place(source, token.line, token.column),
                     token.text + " would be read as octal; write it without the leading zero");
    }
    if (field == "version" && token.text != "1") {
      return ErrorIn({source}, absl::StrCat("this description is of version ", token.text,
                                            "; this Sluice reads version 1"));
    }
  }
  return absl::OkStatus();
}

absl::Status RecordPlaces(const pb::Message& message, const pb::TextFormat::ParseInfoTree& tree,
                          const std::string& prefix, LocatedMachine& located) {
  const pb::Reflection& reflection = *message.GetReflection();
  const auto place = [&](const pb::FieldDescriptor* field, int index) {
    const pb::TextFormat::ParseLocation at = tree.GetLocation(field, index);
    return Place(located.places[""].file, at.line, at.column);
  };
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    const std::string path = absl::StrCat(prefix, field->name());
    if (!field->is_repeated()) {
      located.places[path] = place(field, -1);
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      const pb::Message& entry = reflection.GetRepeatedMessage(message, field, i);
      const std::string name =
          entry.GetReflection()->GetString(entry, entry.GetDescriptor()->FindFieldByName("name"));
      if (name.empty())
        return ErrorIn(place(field, i), absl::StrCat("this ", path, " has no name"));
      if (i == kMaxEntries) {
        return ErrorIn(place(field, i), absl::StrCat("more than ", kMaxEntries, " of ", path));
      }
      const std::string entry_path = absl::StrCat(path, ".", name);
      if (!located.places.emplace(entry_path, place(field, i)).second) {
        return ErrorIn(place(field, i), absl::StrCat(path, " '", name, "' is described twice"));
      }
      SLUICE_RETURN_IF_ERROR(
          RecordPlaces(entry, *tree.GetTreeForNested(field, i), entry_path + ".", located));
    }
  }
  return absl::OkStatus();
}

// New entries go last, unless `extension` names every entry and so gives the order.
template <typename Entry>
pb::RepeatedPtrField<Entry> MergeByName(pb::RepeatedPtrField<Entry> entries,
                                        const pb::RepeatedPtrField<Entry>& extension) {
  pb::RepeatedPtrField<Entry> named;
  for (const Entry& change : extension) {
    const auto found = std::find_if(entries.begin(), entries.end(), [&](const Entry& entry) {
      return entry.name() == change.name();
    });
    Entry& entry = found == entries.end() ? *entries.Add() : *found;
    entry.MergeFrom(change);
    *named.Add() = entry;
  }
  return named.size() == entries.size() ? named : entries;
}

}  // namespace

absl::Status LocatedMachine::ErrorAt(std::string path, const std::string& text) const {
  while (!path.empty() && !places.contains(path)) {
    const size_t dot = path.rfind('.');
    path.resize(dot == std::string::npos ? 0 : dot);
  }
  return ErrorIn(places.at(path), text);
}

absl::StatusOr<LocatedMachine> ParseMachine(const Description& description) {
  if (description.text.size() > kMaxDescriptionBytes) {
    return ErrorIn({description.source}, "a machine description is at most 1 MiB");
  }
  if (description.text.find('\0') != std::string::npos) {
    return ErrorIn({description.source},
                   "a machine description is UTF-8 text, but this is binary or UTF-16");
  }
  std::string text(absl::StripPrefix(description.text, "\xEF\xBB\xBF"));
  // Protobuf counts a tab as up to eight columns, and runs a comment past a lone carriage return.
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\t') text[i] = ' ';
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  }

  SLUICE_RETURN_IF_ERROR(CheckTokens(text, description.source));
  LocatedMachine located = {.places = {{"", {description.source}}}};
  FirstError error;
  pb::TextFormat::ParseInfoTree tree;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.WriteLocationsTo(&tree);
  if (!parser.ParseFromString(text, &located.machine)) return error.ToStatus(description.source);
  SLUICE_RETURN_IF_ERROR(RecordPlaces(located.machine, tree, "", located));
  return located;
}

LocatedMachine Extend(LocatedMachine base, const LocatedMachine& extension) {
  machine::Machine old = base.machine;
  const machine::Machine& changes = extension.machine;
  base.machine.MergeFrom(changes);
  // Another backend would refuse them.
  if (!old.backend().empty() && old.backend() != base.machine.backend()) old.clear_backend_option();
  *base.machine.mutable_pool() = MergeByName(old.pool(), changes.pool());
  *base.machine.mutable_dma_engine() = MergeByName(old.dma_engine(), changes.dma_engine());
  *base.machine.mutable_backend_option() =
      MergeByName(old.backend_option(), changes.backend_option());
  for (const auto& [path, place] : extension.places) base.places[path] = place;
  return base;
}

}  // namespace sluice
