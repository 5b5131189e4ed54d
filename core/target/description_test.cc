#include "core/target/description.h"

#include <string>
#include <vector>

#include "core/support/suggest.h"
#include "core/support/system.h"
#include "gtest/gtest.h"

namespace sluice {
namespace {

constexpr char kBase[] = R"(backend: "b" cpu: "old"
pool { name: "fast" size: 100 align: 8 dma: READ_WRITE }
pool { name: "rom" size: 200 core: READ }
dma_engine { name: "e" max_length: 9 channel: 1 }
backend_option { name: "k" value: "v" })";

absl::StatusOr<DescribedTarget> Load(const std::string& text) {
  return LoadTarget("t", {{"base", {"base", kBase}}, {"t", {"t", text}}});
}

std::string ErrorOf(const std::string& text) { return std::string(Load(text).status().message()); }
std::string ErrorInExtension(const std::string& text) {
  return ErrorOf("extends: 'base'\n" + text);
}

TEST(Description, AnExtensionChangesOnlyWhatItNames) {
  const Target target = Load(R"(extends: "base" cpu: "new"
                                pool { name: "fast" size: 0x40 }
                                dma_engine { name: "e" channel: 0 })")
                            .value()
                            .target;
  EXPECT_EQ(target.backend + target.cpu + target.backend_options.at("k"), "bnewv");
  EXPECT_EQ(target.pools[0].size, 64);
  EXPECT_EQ(target.pools[0].align, 8);
  EXPECT_FALSE(target.pools[1].HasWorkspace());
  EXPECT_EQ(target.dma_engines[0].max_length, 9);
  EXPECT_EQ(target.dma_engines[0].channel, 0);
}

TEST(Description, ANewPoolGoesLastUnlessAllAreListed) {
  const std::string text = "extends: 'base' pool { name: 'new' size: 1 }";
  EXPECT_EQ(NamesOf(Load(text).value().target.pools),
            (std::vector<std::string>{"fast", "rom", "new"}));
  EXPECT_EQ(NamesOf(Load(text + "pool { name: 'fast' } pool { name: 'rom' }").value().target.pools),
            (std::vector<std::string>{"new", "fast", "rom"}));
}

TEST(Description, AFileExtendsOneBesideIt) {
  const std::string folder = testing::TempDir();
  ASSERT_TRUE(os::WriteFile(folder + "/base.txtpb", kBase).ok());
  ASSERT_TRUE(
      os::WriteFile(folder + "/chip.txtpb", "\xEF\xBB\xBF# c\rextends: 'base.txtpb'\r\n").ok());
  const Target target = LoadTarget(folder + "/chip.txtpb", {}).value().target;
  EXPECT_EQ(target.name, "chip");
  EXPECT_EQ(target.cpu, "old");
}

TEST(Description, SyntaxErrorsSayWhatToWrite) {
  EXPECT_EQ(ErrorOf("pools {}"), "t:1:7: error: unknown field 'pools'; did you mean 'pool'?");
  EXPECT_EQ(ErrorOf("pool { size: 64K }"),
            "t:1:16: error: a number takes no unit: write 65536 or 0x10000 for 64K");
  EXPECT_EQ(ErrorOf("// c"), "t:1:1: error: a comment starts with #");
  EXPECT_EQ(ErrorOf("pool { name: 'a' size: 0100 }"),
            "t:1:24: error: 0100 would be read as octal; write it without the leading zero");
}

TEST(Description, ErrorsPointAtTheField) {
  EXPECT_EQ(ErrorInExtension("pool { name: 'fast' align: 3 }"),
            "t:2:21: error: align is 3, but must be a power of two up to 1048576");
  EXPECT_EQ(ErrorInExtension("pool { name: 'fats' align: 4 }"), "t:2:1: error: `size` is missing");
  EXPECT_EQ(ErrorInExtension("pool { name: 'rom' } pool { name: 'rom' }"),
            "t:2:22: error: pool 'rom' is described twice");
  EXPECT_EQ(ErrorInExtension("dma_engine { name: 'e' state_pool: 'fats' }"),
            "t:2:24: error: unknown pool 'fats'; did you mean 'fast'?");
  EXPECT_NE(ErrorInExtension("dma_engine { name: 'f' max_length: 1 }").find("one DMA engine"),
            std::string::npos);
  EXPECT_EQ(ErrorInExtension("dma_engine { name: 'e' bytes_per_cycle: 0 }"),
            "t:2:24: error: bytes_per_cycle is 0, but must be from 1 to 1048576");
  EXPECT_EQ(ErrorInExtension("pool { name: 'fast' core: READ }"),
            "t: error: a machine needs a pool that the core can read and write");
  EXPECT_EQ(ErrorOf("extends: 'bose'"),
            "t:1:1: error: unknown target 'bose'; did you mean 'base'?");
}

TEST(Description, RefusesCirclesAndLaterVersions) {
  EXPECT_TRUE(ErrorOf("extends: 't'").starts_with("t:1:1: error: descriptions extend each other"));
  const std::string later =
      "t: error: this description is of version 2; this Sluice reads version 1";
  EXPECT_EQ(ErrorOf("version: 2\nnew_field: 1"), later);
}

}  // namespace
}  // namespace sluice
