#ifndef CORE_IR_PRINTER_H_
#define CORE_IR_PRINTER_H_

#include <string>

#include "core/ir/ir.h"

namespace sluice {

struct PrintOptions {
  // Without their bytes the text is short enough to read, but does not parse back.
  bool blobs = true;
};

std::string Print(const Module& module, PrintOptions options = {});

// For messages. These use the values' names as they are, which may repeat.
std::string NameOf(const Function& function, ValueId value);
std::string Print(const Function& function, const Expr& expr);
std::string Print(const Function& function, const View& view);
std::string Print(const Function& function, const ArrayType& type);

}  // namespace sluice

#endif  // CORE_IR_PRINTER_H_
