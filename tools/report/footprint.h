// Flash and RAM, as a firmware engineer counts them.

#ifndef TOOLS_REPORT_FOOTPRINT_H_
#define TOOLS_REPORT_FOOTPRINT_H_

#include "codegen/library.h"
#include "core/ir/ir.h"
#include "core/target/target.h"
#include "tools/report/report.pb.h"

namespace sluice {

// Sets `flash` and `ram`, if the target has a read-only pool and no operating system.
void DescribeFootprint(const Module& module, const Target& target, const Library& library,
                       report::Report& report);

}  // namespace sluice

#endif  // TOOLS_REPORT_FOOTPRINT_H_
