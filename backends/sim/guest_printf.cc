// The printf of a guest with no C library. It is linked only into a program that calls it.

#include <stdarg.h>
#include <stdint.h>

#include "backends/sim/print_format.h"

// A Linux guest's harness defines it.
extern "C" uintptr_t sluice_system_call(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                                        uintptr_t number);

namespace sluice::sim {
namespace {

uintptr_t AddressOf(const void* object) { return reinterpret_cast<uintptr_t>(object); }

#ifdef __arm__

uintptr_t Semihost(uintptr_t operation, uintptr_t a, uintptr_t b, uintptr_t c) {
  const uintptr_t arguments[] = {a, b, c};
  register uintptr_t r0 __asm__("r0") = operation;
  register uintptr_t r1 __asm__("r1") = AddressOf(arguments);
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

void Append(const char* bytes, uintptr_t size) {
  constexpr uintptr_t kOpen = 0x01;
  constexpr uintptr_t kWrite = 0x05;
  constexpr uintptr_t kModeWriteBinary = 5;
  static uintptr_t file;
  if (file == 0)
    file = Semihost(kOpen, AddressOf(kPrintFile), kModeWriteBinary, sizeof kPrintFile - 1);
  Semihost(kWrite, file, AddressOf(bytes), size);
}

#else

// It keeps no state, so threads need no lock.
void Append(const char* bytes, uintptr_t size) {
  constexpr uintptr_t kOpenAt = 56;
  constexpr uintptr_t kClose = 57;
  constexpr uintptr_t kWrite = 64;
  constexpr uintptr_t kCurrentFolder = -100;
  constexpr uintptr_t kCreateAndAppend = 02101;
  const uintptr_t file =
      sluice_system_call(kCurrentFolder, AddressOf(kPrintFile), kCreateAndAppend, 0600, 0, kOpenAt);
  sluice_system_call(file, AddressOf(bytes), size, 0, 0, kWrite);
  sluice_system_call(file, 0, 0, 0, 0, kClose);
}

#endif

// A call that fits the buffer is one write, which no other thread's can split.
class Record {
 public:
  void AddNumber(uint64_t value) {
    for (int i = 0; i < 8; ++i, value >>= 8) AddByte(static_cast<char>(value));
  }

  // A negative limit is none.
  void AddString(const char* text, int32_t limit) {
    for (int32_t i = 0; i != limit && text[i] != '\0'; ++i) AddByte(text[i]);
    AddByte('\0');
  }

  void Flush() {
    Append(bytes_, size_);
    size_ = 0;
  }

 private:
  void AddByte(char byte) {
    if (size_ == sizeof bytes_) Flush();
    bytes_[size_++] = byte;
  }

  uintptr_t size_ = 0;
  char bytes_[1024];
};

uint64_t TakeInteger(const Conversion& conversion, va_list& arguments) {
  if (conversion.bytes == 8) return va_arg(arguments, uint64_t);
  const uint32_t spare = 32 - 8 * conversion.bytes;
  const uint32_t high = va_arg(arguments, uint32_t) << spare;
  if (conversion.type != Conversion::Type::kSigned) return high >> spare;
  return static_cast<int64_t>(static_cast<int32_t>(high) >> spare);
}

void AddArguments(Conversion conversion, va_list& arguments, Record& record) {
  using enum Conversion::Type;
  if (conversion.takes_width) record.AddNumber(va_arg(arguments, int));
  if (conversion.takes_precision) {
    conversion.precision = va_arg(arguments, int);
    record.AddNumber(conversion.precision);
  }
  if (conversion.type == kString) {
    const char* text = va_arg(arguments, const char*);
    record.AddString(text != nullptr ? text : "(null)", conversion.precision);
  } else if (conversion.type == kFloat) {
    record.AddNumber(__builtin_bit_cast(uint64_t, va_arg(arguments, double)));
  } else if (conversion.type == kPointer) {
    record.AddNumber(AddressOf(va_arg(arguments, void*)));
  } else if (conversion.type != kPercent) {
    record.AddNumber(TakeInteger(conversion, arguments));
  }
}

}  // namespace

extern "C" int sluice_printf(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Record record;
  record.AddString(format, -1);
  for (Conversion next = NextConversion(format); next.type != Conversion::Type::kNone;
       next = NextConversion(next.end)) {
    AddArguments(next, arguments, record);
  }
  record.Flush();
  va_end(arguments);
  return 0;
}

extern "C" [[gnu::weak, gnu::alias("sluice_printf")]] int printf(const char* format, ...);

}  // namespace sluice::sim
