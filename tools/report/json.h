#ifndef TOOLS_REPORT_JSON_H_
#define TOOLS_REPORT_JSON_H_

#include <string>

#include "tools/report/report.pb.h"

namespace sluice {

// A protobuf string must be UTF-8, and a name in a user's file need not be.
std::string ToUtf8(const std::string& text);

// Unlike protobuf's own printer, it writes 64-bit integers as numbers.
std::string RenderJsonReport(const report::Report& report);

// The run's timeline in Chrome's trace format, with one cycle shown as a microsecond.
std::string RenderTrace(const report::Report& report);

}  // namespace sluice

#endif  // TOOLS_REPORT_JSON_H_
