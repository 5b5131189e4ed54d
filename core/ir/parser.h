#ifndef CORE_IR_PARSER_H_
#define CORE_IR_PARSER_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/ir/ir.h"

namespace sluice {

// The `const` lines of a file. The parser puts their values in, so a Module has no trace of them.
struct NamedConstants {
  using Values = std::map<std::string, int64_t>;
  Values overrides;  // These replace the file's values. It need not have them all.
  Values declared;   // The parser adds the file's. One that is here already must have that value.
};

// Reads the text form and verifies it. `source` is the file name for diagnostics.
absl::StatusOr<Module> ParseModule(std::string_view text, std::string_view source,
                                   NamedConstants* constants = nullptr);
// The same for a file that need have no function, of which only the externs are kept.
absl::StatusOr<std::vector<Extern>> ParseExterns(std::string_view text, std::string_view source,
                                                 NamedConstants* constants = nullptr);

}  // namespace sluice

#endif  // CORE_IR_PARSER_H_
