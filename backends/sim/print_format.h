// What a guest's printf and its runner agree on. The guest formats nothing. For each call it
// appends to kPrintFile the format with its null, and then the arguments: each number as 8 bytes,
// and each string with a null. Both read the format with NextConversion.

#ifndef BACKENDS_SIM_PRINT_FORMAT_H_
#define BACKENDS_SIM_PRINT_FORMAT_H_

#include <stdint.h>

namespace sluice::sim {

inline constexpr char kPrintFile[] = "printed";
// The one function that holds the guest's side. Timing models leave it out.
inline constexpr char kPrintSymbol[] = "sluice_printf";

// One such as "%-8.*lld".
struct Conversion {
  enum class Type : uint8_t {
    kNone,
    kPercent,
    kSigned,
    kUnsigned,
    kCharacter,
    kFloat,
    kPointer,
    kString
  };

  Type type = Type::kNone;
  const char* begin = nullptr;
  const char* end = nullptr;
  bool takes_width = false;  // These are `*`, and so come as arguments.
  bool takes_precision = false;
  int32_t precision = -1;
  uint32_t bytes = sizeof(int);  // Of an integer, in the guest.
};

constexpr bool IsAmong(char c, const char* set) {
  while (*set != '\0' && *set != c) ++set;
  return *set != '\0';
}

constexpr Conversion::Type TypeOfLetter(char letter) {
  using enum Conversion::Type;
  if (IsAmong(letter, "di")) return kSigned;
  if (IsAmong(letter, "ouxX")) return kUnsigned;
  if (IsAmong(letter, "aAeEfFgG")) return kFloat;
  if (letter == 'c') return kCharacter;
  if (letter == 'p') return kPointer;
  if (letter == 's') return kString;
  return letter == '%' ? kPercent : kNone;
}

// Its type is kNone at the format's end, and at one that is not supported, such as %n or %Lf.
constexpr Conversion NextConversion(const char* at) {
  const auto accept = [&](const char* set) {
    const bool found = IsAmong(*at, set);
    if (found) ++at;
    return found;
  };
  const auto number = [&] {
    int32_t value = 0;
    while (value < 100'000'000 && accept("0123456789")) value = 10 * value + at[-1] - '0';
    return value;
  };
  while (*at != '\0' && *at != '%') ++at;
  Conversion conversion = {.begin = at};
  if (!accept("%")) return conversion;
  while (accept("-+ #0")) {
  }
  conversion.takes_width = accept("*");
  if (!conversion.takes_width) number();
  if (accept(".")) {
    conversion.takes_precision = accept("*");
    if (!conversion.takes_precision) conversion.precision = number();
  }
  const char* length = at;
  if (accept("h")) {
    conversion.bytes = accept("h") ? 1 : 2;
  } else if (accept("l")) {
    conversion.bytes = accept("l") ? 8 : sizeof(long);
  } else if (accept("jzt")) {
    conversion.bytes = at[-1] == 'j' ? 8 : sizeof(intptr_t);
  }
  const bool is_wide = at != length && IsAmong(*at, "cs");
  if (!is_wide) conversion.type = TypeOfLetter(*at);
  conversion.end = at + 1;
  return conversion;
}

}  // namespace sluice::sim

#endif  // BACKENDS_SIM_PRINT_FORMAT_H_
