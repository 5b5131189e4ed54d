#include "passes/memory/pack/records.h"

#include <algorithm>
#include <string>
#include <string_view>

namespace sluice::pack {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
constexpr std::string_view kPadding[] = {" ", "\t", kNoBreakSpace};

bool Consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view TrimEnd(std::string_view text) {
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view padding : kPadding) {
      if (text.ends_with(padding)) text.remove_suffix(padding.size());
    }
  }
  return text;
}

}  // namespace

RecordReader::RecordReader(std::string_view text, char separator)
    : rest_(text), separator_(separator) {
  Consume(rest_, kByteOrderMark);
}

bool RecordReader::Next(Record& record) {
  while (!rest_.empty()) {
    record.line = line_;
    record.fields.clear();
    record.bad_quote = false;
    do {
      record.fields.push_back(ReadField(record.bad_quote));
    } while (Consume(rest_, {&separator_, 1}));
    SkipLineEnd();
    if (record.bad_quote || !std::ranges::all_of(record.fields, &std::string::empty)) return true;
  }
  return false;
}

bool RecordReader::AtFieldEnd() const {
  return rest_.empty() || rest_[0] == separator_ || rest_[0] == '\n' || rest_[0] == '\r';
}

void RecordReader::SkipPadding() {
  const auto skip = [&](std::string_view padding) { return Consume(rest_, padding); };
  while (!AtFieldEnd() && std::ranges::any_of(kPadding, skip)) {
  }
}

bool RecordReader::SkipLineEnd() {
  if (!Consume(rest_, "\r\n") && !Consume(rest_, "\n") && !Consume(rest_, "\r")) return false;
  ++line_;
  return true;
}

std::string RecordReader::ReadField(bool& bad_quote) {
  SkipPadding();
  std::string field;
  if (Consume(rest_, "\"")) {
    while (!rest_.empty() && (rest_[0] != '"' || rest_.starts_with("\"\""))) {
      if (SkipLineEnd()) {
        field += '\n';
      } else {
        field += rest_[0];
        rest_.remove_prefix(rest_[0] == '"' ? 2 : 1);
      }
    }
    bad_quote |= !Consume(rest_, "\"");
    SkipPadding();
    bad_quote |= !AtFieldEnd();
  }
  const std::string_view start = rest_;
  while (!AtFieldEnd()) rest_.remove_prefix(1);
  return field.append(TrimEnd(start.substr(0, start.size() - rest_.size())));
}

std::string QuoteField(std::string_view field) {
  const auto is_padded = [&](std::string_view padding) {
    return field.starts_with(padding) || field.ends_with(padding);
  };
  if (field.find_first_of(",\"\n") == std::string_view::npos &&
      std::ranges::none_of(kPadding, is_padded)) {
    return std::string(field);
  }
  std::string quoted = "\"";
  for (const char c : field) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace sluice::pack
