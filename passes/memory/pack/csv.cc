#include "passes/memory/pack/csv.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/ir/status_macros.h"
#include "passes/memory/pack/problem.h"
#include "passes/memory/pack/records.h"

namespace sluice::pack {
namespace {

enum Column : uint8_t { kId, kLower, kUpper, kSize, kAlignment, kOffset, kGaps, kColumnCount };
constexpr int kRequiredColumns = kSize + 1;

// Each column's own name, in their order, and then the other names.
constexpr std::pair<const char*, Column> kColumnNames[] = {
    {"id", kId},          {"lower", kLower},         {"upper", kUpper},
    {"size", kSize},      {"alignment", kAlignment}, {"offset", kOffset},
    {"gaps", kGaps},      {"buffer", kId},           {"buffer_id", kId},
    {"begin", kLower},    {"start", kLower},         {"end", kUpper},
    {"align", kAlignment}};

constexpr int64_t kMaxTime = int64_t{1} << 62;
constexpr int kMaxTitleRows = 50;
constexpr size_t kMaxHeaderBytes = 1 << 16;

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

std::string Shown(const std::string& field) {
  constexpr size_t kMaxShown = 40;
  return absl::StrCat("'", absl::Utf8SafeCHexEscape(field.substr(0, kMaxShown)),
                      field.size() > kMaxShown ? "...'" : "'");
}

std::optional<Column> ColumnNamed(const std::string& field) {
  const std::string name = absl::AsciiStrToLower(field);
  for (const auto& [known, column] : kColumnNames) {
    if (name == known) return column;
  }
  return std::nullopt;
}

struct Header {
  char separator = ',';
  Record record;
  int known = 0;  // How many of its fields name columns.
};

// The first row that names the most columns, with any separator. Titles may stand above it.
Header FindHeader(std::string_view text) {
  Header best;
  for (const char separator : {',', ';', '\t', '|'}) {
    RecordReader reader(text.substr(0, kMaxHeaderBytes), separator);
    Record record;
    for (int row = 0; row < kMaxTitleRows && reader.Next(record); ++row) {
      const auto known = static_cast<int>(std::ranges::count_if(
          record.fields, [](const std::string& field) { return ColumnNamed(field).has_value(); }));
      if (known > best.known) best = {separator, record, known};
      if (known >= kRequiredColumns) break;
    }
  }
  return best;
}

// Decimal or 0x hexadecimal. "64.0" is how data frames write 64, but "64.000" may mean 64000.
absl::StatusOr<int64_t> ParseNumber(const std::string& field, const char* what) {
  if (field.empty()) return Invalid(what, " is missing");
  std::string_view digits = field;
  const bool hex = digits.starts_with("0x") || digits.starts_with("0X");
  if (hex || digits.starts_with('+')) digits.remove_prefix(hex ? 2 : 1);
  const bool signed_twice = digits.size() < field.size() && digits.starts_with('-');
  if (!hex && (digits.ends_with(".0") || digits.ends_with(".00"))) {
    digits = digits.substr(0, digits.rfind('.'));
  }
  int64_t value = 0;
  const auto [stop, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), value, hex ? 16 : 10);
  if (signed_twice || stop != digits.data() + digits.size() ||
      error == std::errc::invalid_argument) {
    return Invalid(what, " is ", Shown(field), ", not a whole number in plain digits");
  }
  if (error != std::errc() || value > kMaxTime || value < -kMaxTime) {
    return Invalid(what, " is ", Shown(field), ", which is out of range");
  }
  return value;
}

// Two numbers with `mark` between them. The first may be negative.
absl::StatusOr<std::pair<int64_t, int64_t>> ParseRange(const std::string& text, char mark) {
  const size_t middle = text.find(mark, 1);
  if (middle == std::string::npos) {
    return Invalid(Shown(text), " is not part of a gap such as 4-6, or 4-6@0:128");
  }
  SLUICE_ASSIGN_OR_RETURN(const int64_t first,
                          ParseNumber(text.substr(0, middle), "a gap's start"));
  SLUICE_ASSIGN_OR_RETURN(const int64_t last, ParseNumber(text.substr(middle + 1), "a gap's end"));
  return std::pair(first, last);
}

absl::StatusOr<std::vector<Gap>> ParseGaps(const std::string& field, bool inclusive) {
  std::vector<Gap> gaps;
  const std::vector<std::string> words = absl::StrSplit(field, ' ', absl::SkipEmpty());
  for (const std::string& word : words) {
    const size_t at = word.find('@');
    SLUICE_ASSIGN_OR_RETURN(const auto times, ParseRange(word.substr(0, at), '-'));
    std::pair<int64_t, int64_t> window;
    if (at != std::string::npos) {
      SLUICE_ASSIGN_OR_RETURN(window, ParseRange(word.substr(at + 1), ':'));
    }
    gaps.push_back({times.first, times.second + (inclusive ? 1 : 0), window.first, window.second});
  }
  std::ranges::sort(gaps, {}, [](const Gap& gap) { return std::pair(gap.lower, gap.upper); });
  return gaps;
}

// Where each column is in a row.
class Layout {
 public:
  static absl::StatusOr<Layout> Of(const Record& header) {
    Layout layout;
    layout.width_ = header.fields.size();
    for (size_t i = 0; i < header.fields.size(); ++i) {
      const std::string& name = header.fields[i];
      const std::optional<Column> column = ColumnNamed(name);
      if (!column) continue;
      if (const std::optional<size_t> earlier = layout.fields_[*column]) {
        return Invalid("the columns ", Shown(header.fields[*earlier]), " and ", Shown(name),
                       " mean the same; keep one");
      }
      layout.fields_[*column] = i;
      layout.inclusive_ |= absl::AsciiStrToLower(name) == "end";
    }
    for (int column = 0; column < kRequiredColumns; ++column) {
      if (layout.fields_[column]) continue;
      return Invalid("the header has no column '", kColumnNames[column].first,
                     "'; it needs id, lower, upper (or end) and size");
    }
    return layout;
  }

  absl::StatusOr<Buffer> Read(const Record& row) const {
    if (row.bad_quote) return Invalid("a quote is not closed, or text follows it");
    const bool spills = std::any_of(row.fields.begin() + std::min(width_, row.fields.size()),
                                    row.fields.end(), [](auto& field) { return !field.empty(); });
    if (spills || row.fields.size() < width_) {
      return Invalid("the header has ", width_, " fields, but this row has ", row.fields.size());
    }
    const auto text = [&](Column column) {
      return fields_[column] ? row.fields[*fields_[column]] : std::string();
    };
    const auto number = [&](Column column) {
      const bool is_end = column == kUpper && inclusive_;
      return ParseNumber(text(column), is_end ? "end" : kColumnNames[column].first);
    };
    Buffer buffer = {.id = text(kId)};
    if (buffer.id.empty()) return Invalid("id is missing");
    SLUICE_ASSIGN_OR_RETURN(buffer.lower, number(kLower));
    SLUICE_ASSIGN_OR_RETURN(buffer.upper, number(kUpper));
    if (inclusive_ && buffer.upper >= buffer.lower) ++buffer.upper;
    SLUICE_ASSIGN_OR_RETURN(buffer.size, number(kSize));
    if (!text(kAlignment).empty()) {
      SLUICE_ASSIGN_OR_RETURN(buffer.alignment, number(kAlignment));
    }
    if (!text(kOffset).empty()) {
      SLUICE_ASSIGN_OR_RETURN(buffer.pin, number(kOffset));
    }
    SLUICE_ASSIGN_OR_RETURN(buffer.gaps, ParseGaps(text(kGaps), inclusive_));
    SLUICE_RETURN_IF_ERROR(CheckBuffer(buffer));
    return buffer;
  }

 private:
  std::array<std::optional<size_t>, kColumnCount> fields_;
  size_t width_ = 0;
  bool inclusive_ = false;
};

// Why this is not text that can be read at all, if it is not.
const char* FileFault(std::string_view text) {
  if (std::ssize(text) > kMaxCsvBytes) return "the file is past the limit of 128 MiB";
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    return "the file is in UTF-16; save it as UTF-8";
  }
  if (text.starts_with("PK\x03\x04")) return "this is a workbook or an archive; save it as CSV";
  if (text.find('\0') != std::string_view::npos) return "this is not UTF-8 text: it has zero bytes";
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) return "the file is empty";
  return nullptr;
}

bool EndsWithTotals(const Problem& problem) {
  if (problem.empty()) return false;
  const std::string id = absl::AsciiStrToLower(problem.back().id);
  if (!absl::StrContains(id, "total") && id != "sum") return false;
  int64_t rest = problem.back().size;
  for (size_t i = 0; i + 1 < problem.size() && rest >= 0; ++i) rest -= problem[i].size;
  return problem.size() > 2 && rest == 0;
}

std::string GapsField(const Buffer& buffer) {
  return absl::StrJoin(buffer.gaps, " ", [](std::string* out, const Gap& gap) {
    absl::StrAppend(out, gap.lower, "-", gap.upper);
    if (gap.window_upper > 0) absl::StrAppend(out, "@", gap.window_lower, ":", gap.window_upper);
  });
}

}  // namespace

absl::StatusOr<CsvProblem> ReadCsv(std::string_view text, std::string_view source) {
  const std::string file(source);
  const auto at = [&](int64_t line) { return FilePosition{file, {static_cast<int32_t>(line)}}; };
  const auto error_at = [&](int64_t line, const auto&... parts) {
    return ErrorIn(at(line), absl::StrCat(parts...));
  };
  if (const char* fault = FileFault(text)) return ErrorIn({file}, fault);
  const Header header = FindHeader(text);
  if (header.known == 0) {
    return error_at(1,
                    "there is no header such as id,lower,upper,size, with commas, semicolons "
                    "or tabs between the names");
  }
  const absl::StatusOr<Layout> layout = Layout::Of(header.record);
  if (!layout.ok()) return error_at(header.record.line, layout.status().message());

  CsvProblem result;
  for (const std::string& name : header.record.fields) {
    if (name.empty() || ColumnNamed(name)) continue;
    result.warnings.push_back(
        {Diagnostic::Severity::kWarning, at(header.record.line),
         absl::StrCat("the column ", Shown(name),
                      " is ignored; the optional ones are alignment, offset and gaps")});
  }
  absl::flat_hash_map<std::string, int64_t> lines;
  RecordReader reader(text, header.separator);
  for (Record row; reader.Next(row);) {
    if (row.line == header.record.line) continue;
    absl::StatusOr<Buffer> buffer = layout->Read(row);
    if (row.line < header.record.line) {
      if (buffer.ok()) return error_at(row.line, "this row stands above the header");
      continue;
    }
    if (!buffer.ok()) return error_at(row.line, buffer.status().message());
    if (const auto [first, is_new] = lines.emplace(buffer->id, row.line); !is_new) {
      return error_at(row.line, "the id ", Shown(buffer->id), " is also on line ", first->second);
    }
    if (std::ssize(lines) > kMaxCsvRows) {
      return error_at(row.line, "the file is past the limit of ", kMaxCsvRows, " buffers");
    }
    result.problem.push_back(*std::move(buffer));
  }
  if (EndsWithTotals(result.problem)) {
    return error_at(lines[result.problem.back().id],
                    "this row is the total of the others; delete it, or rename the buffer");
  }
  return result;
}

std::string WriteCsv(const Problem& problem, const std::vector<int64_t>& offsets) {
  const bool alignment = std::ranges::any_of(problem, [](auto& b) { return b.alignment != 1; });
  const bool gaps = std::ranges::any_of(problem, [](auto& b) { return !b.gaps.empty(); });
  std::string text = absl::StrCat("id,lower,upper,size", alignment ? ",alignment" : "",
                                  gaps ? ",gaps" : "", ",offset\n");
  for (size_t i = 0; i < problem.size(); ++i) {
    const Buffer& buffer = problem[i];
    absl::StrAppend(&text, QuoteField(buffer.id), ",", buffer.lower, ",", buffer.upper, ",",
                    buffer.size);
    if (alignment) absl::StrAppend(&text, ",", buffer.alignment);
    if (gaps) absl::StrAppend(&text, ",", GapsField(buffer));
    absl::StrAppend(&text, ",", offsets[i], "\n");
  }
  return text;
}

}  // namespace sluice::pack
