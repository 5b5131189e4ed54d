#include "tools/report/html.h"

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tools/report/script.h"
#include "tools/report/style.h"

namespace sluice {
namespace {

constexpr char kHead[] = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Sluice report</title>
)";

}  // namespace

std::string RenderHtmlReport(std::string_view json) {
  // JSON has '<' only inside strings. Without it, no name can end the script element.
  const std::string data =
      absl::StrReplaceAll(absl::string_view(json.data(), json.size()), {{"<", "\\u003c"}});
  return absl::StrCat(kHead, "<style>\n", ReportStyle(), "</style>\n<body>\n",
                      "<noscript>This report needs JavaScript.</noscript>\n",
                      R"(<script type="application/json" id="report">)", data, "</script>\n",
                      "<script>\n", ReportScript(), "</script>\n</body>\n</html>\n");
}

}  // namespace sluice
