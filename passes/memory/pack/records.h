// Splits comma-separated text into fields, as spreadsheets and people write it: with a byte-order
// mark, any line ending, quotes, padding and blank rows.

#ifndef PASSES_MEMORY_PACK_RECORDS_H_
#define PASSES_MEMORY_PACK_RECORDS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::pack {

struct Record {
  int64_t line = 0;  // Where it starts, from 1.
  std::vector<std::string> fields;
  bool bad_quote = false;  // One is not closed, or text follows it.
};

class RecordReader {
 public:
  RecordReader(std::string_view text, char separator);

  // Reads the next record that is not blank. False at the end.
  bool Next(Record& record);

 private:
  bool AtFieldEnd() const;
  void SkipPadding();
  bool SkipLineEnd();
  std::string ReadField(bool& bad_quote);

  std::string_view rest_;
  char separator_;
  int64_t line_ = 1;
};

// With quotes, if it would not read back without them.
std::string QuoteField(std::string_view field);

}  // namespace sluice::pack

#endif  // PASSES_MEMORY_PACK_RECORDS_H_
