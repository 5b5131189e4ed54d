#include "passes/memory/pack/csv.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gtest/gtest.h"

namespace sluice::pack {
namespace {

// The problem as it would be written with its pins or -1 for offsets, or else the error.
std::string Reread(std::string_view text) {
  const auto read = ReadCsv(text, "p.csv");
  if (!read.ok()) return std::string(read.status().message());
  std::vector<int64_t> pins;
  for (const Buffer& buffer : read->problem) pins.push_back(buffer.pin.value_or(-1));
  return WriteCsv(read->problem, pins);
}

TEST(ReadCsv, ReadsFilesAsPeopleSaveThem) {
  for (const char* text : {
           "id,lower,upper,size\na,0,3,16\nb,2,5,4",
           "\xEF\xBB\xBFid,lower,upper,size\r\na,0,3,16\r\n\r\n,,,\r\nb,2,5,4\r\n",
           "id,lower,upper,size\ra,0,3,16\rb,2,5,4\r",
           "sep=;\nID;Lower;UPPER;Size;\na;0;3;16;\nb;2;5;4;\n",
           "Buffers, by size\n\nsize\tupper\tid\tlower\n16\t3\ta\t0\n4\t5\tb\t2\n",
           "\"id\", \"lower\", upper , size\n\"a\", \"0\", 3.0 , 0x10\n b ,+2,5,4\xC2\xA0\n",
           "buffer_id,start,end,size\na,0,2,16\nb,2,4,4\n",
           ",id,lower,upper,size,alignment,offset,gaps\n0,a,0,3,16,,,\n1,b,2,5,4,1,,\n",
       }) {
    EXPECT_EQ(Reread(text), "id,lower,upper,size,offset\na,0,3,16,-1\nb,2,5,4,-1\n") << text;
  }
}

TEST(ReadCsv, ReadsTheOptionalColumns) {
  EXPECT_EQ(Reread("gaps,offset,id,lower,end,size,alignment\n"
                   "7-8@2:6 -1-2,32,\"x, \"\"y\"\"\",-4,9,8,16\n"),
            "id,lower,upper,size,alignment,gaps,offset\n"
            "\"x, \"\"y\"\"\",-4,10,8,16,-1-3 7-9@2:6,32\n");
}

TEST(ReadCsv, WarnsOfAColumnThatItIgnores) {
  const auto read = ReadCsv("id,lower,upper,size,alinment\na,0,1,1,8\n", "p.csv");
  ASSERT_TRUE(read.ok());
  ASSERT_EQ(read->warnings.size(), 1);
  EXPECT_TRUE(ToString(read->warnings[0])
                  .starts_with("p.csv:1: warning: the column 'alinment' is ignored"));
}

TEST(ReadCsv, NamesTheLineOfABadRow) {
  const std::pair<const char*, const char*> cases[] = {
      {"b,0,1", "the header has 7 fields, but this row has 3"},
      {"b,0,1,1,024,1,0,x", "the header has 7 fields, but this row has 8"},
      {"b,0,1,,,,", "size is missing"},
      {"b,0,1,1.000,,,", "size is '1.000', not a whole number"},
      {"b,0,1,\"1,024\",,,", "size is '1,024', not a whole number"},
      {"b,0,1,1e3,,,", "size is '1e3', not a whole number"},
      {"b,0,99999999999999999999,1,,,", "upper is '99999999999999999999', which is out of range"},
      {"b,2,1,1,,,", "the buffer's life ends before it starts"},
      {"b,0,1,-1,,,", "the size is negative"},
      {"b,0,1,1,0,,", "the alignment must be at least 1"},
      {"b,0,1,1,4,2,", "the offset 2 is not a multiple of the alignment 4"},
      {"b,0,4,1,,,3-5", "a gap lies outside"},
      {"b,0,4,1,,,0-2 1-3", "two gaps overlap"},
      {"b,0,4,1,,,1-2@0:2", "the window 0:2 is not a part"},
      {"b,0,4,1,,,2", "'2' is not part of a gap"},
      {"a,0,1,1,,,", "the id 'a' is also on line 2"},
      {"\"b,0,1,1,,,", "a quote is not closed"},
  };
  for (const auto& [row, message] : cases) {
    const std::string error =
        Reread(std::string("id,lower,upper,size,alignment,offset,gaps\na,0,1,1,,,\n\n") + row);
    EXPECT_TRUE(error.starts_with(std::string("p.csv:4: error: ") + message)) << error;
  }
}

TEST(ReadCsv, SaysWhatIsWrongWithAFile) {
  const std::pair<const char*, const char*> cases[] = {
      {"\n", "p.csv: error: the file is empty"},
      {"\xFF\xFEi", "p.csv: error: the file is in UTF-16"},
      {"a,0,1,1\n", "p.csv:1: error: there is no header"},
      {"id,lower,size\n", "p.csv:1: error: the header has no column 'upper'"},
      {"id,lower,upper,end,size\n", "p.csv:1: error: the columns 'upper' and 'end' mean the same"},
      {"id,lower,upper,size\na,0,1,2\nb,1,2,3\nTotal,1,3,5",
       "p.csv:4: error: this row is the total"},
      {"a,0,1,1\nid,lower,upper,size\n", "p.csv:1: error: this row stands above the header"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_TRUE(Reread(text).starts_with(message)) << Reread(text);
  }
}

}  // namespace
}  // namespace sluice::pack
