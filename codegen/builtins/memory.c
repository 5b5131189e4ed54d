// The memory functions that compiled code may call, for any target. A backend may bring faster
// ones.

#include <stddef.h>
#include <stdint.h>

typedef uintptr_t __attribute__((may_alias)) Word;

// Some targets fault on a misaligned word.
static int IsAligned(const void* address) { return (uintptr_t)address % sizeof(Word) == 0; }

void* memcpy(void* restrict destination, const void* restrict source, size_t size) {
  uint8_t* to = destination;
  const uint8_t* from = source;
  for (; size > 0 && !IsAligned(to); --size) *to++ = *from++;
  for (; size >= sizeof(Word); size -= sizeof(Word), to += sizeof(Word), from += sizeof(Word)) {
    Word word;
    __builtin_memcpy_inline(&word, from, sizeof(Word));
    *(Word*)to = word;
  }
  for (; size > 0; --size) *to++ = *from++;
  return destination;
}

void* memmove(void* destination, const void* source, size_t size) {
  uint8_t* to = destination;
  const uint8_t* from = source;
  if ((uintptr_t)to < (uintptr_t)from) {
    for (size_t i = 0; i < size; ++i) to[i] = from[i];
  } else {
    for (size_t i = size; i > 0; --i) to[i - 1] = from[i - 1];
  }
  return destination;
}

void* memset(void* destination, int value, size_t size) {
  uint8_t* to = destination;
  const uint8_t byte = (uint8_t)value;
  for (; size > 0 && !IsAligned(to); --size) *to++ = byte;
  for (; size >= sizeof(Word); size -= sizeof(Word), to += sizeof(Word)) {
    *(Word*)to = byte * (UINTPTR_MAX / UINT8_MAX);
  }
  for (; size > 0; --size) *to++ = byte;
  return destination;
}

int memcmp(const void* left, const void* right, size_t size) {
  const uint8_t* a = left;
  const uint8_t* b = right;
  for (size_t i = 0; i < size; ++i) {
    if (a[i] != b[i]) return a[i] - b[i];
  }
  return 0;
}

// Code for Arm calls these instead. A library takes only those that it calls.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define ARM_MEMORY_FUNCTIONS(alignment)                                                         \
  void __aeabi_memcpy##alignment(void* to, const void* from, size_t size) {                     \
    memcpy(to, from, size);                                                                     \
  }                                                                                             \
  void __aeabi_memmove##alignment(void* to, const void* from, size_t size) {                    \
    memmove(to, from, size);                                                                    \
  }                                                                                             \
  void __aeabi_memset##alignment(void* to, size_t size, int value) { memset(to, value, size); } \
  void __aeabi_memclr##alignment(void* to, size_t size) { memset(to, 0, size); }
// NOLINTEND(bugprone-macro-parentheses)

ARM_MEMORY_FUNCTIONS()
ARM_MEMORY_FUNCTIONS(4)
ARM_MEMORY_FUNCTIONS(8)
