// The report as a web page.

#ifndef TOOLS_REPORT_HTML_H_
#define TOOLS_REPORT_HTML_H_

#include <string>
#include <string_view>

namespace sluice {

// One self-contained page that holds `json`, the JSON report, and draws it.
std::string RenderHtmlReport(std::string_view json);

}  // namespace sluice

#endif  // TOOLS_REPORT_HTML_H_
