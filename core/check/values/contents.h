// Bytes known by where they come from, rather than by their values.

#ifndef CORE_CHECK_VALUES_CONTENTS_H_
#define CORE_CHECK_VALUES_CONTENTS_H_

#include <cstdint>
#include <map>
#include <vector>

#include "core/check/bytes.h"
#include "core/check/effort.h"

namespace sluice::check {

// Where one byte comes from. Copies pass it on unchanged. Offsets fit 32 bits, as buffers do.
struct Origin {
  enum class Kind : uint8_t { kUndefined, kParameter, kLiteral, kResult };
  Kind kind = Kind::kUndefined;
  int16_t operand = 0;  // Of a kResult: which of the node's.
  int32_t index = 0;    // Of the parameter, or in the trace's literals or nodes.
  int32_t offset = 0;   // The byte's, in that thing laid out densely.

  // That of a byte `bytes` further on.
  Origin Plus(int64_t bytes) const {
    return kind == Kind::kUndefined
               ? *this
               : Origin{kind, operand, index, static_cast<int32_t>(offset + bytes)};
  }
  bool operator==(const Origin&) const = default;
};

// Consecutive bytes of one thing.
struct Stretch {
  Origin first;
  int64_t bytes = 0;
};

// The origins of a sequence of bytes, such as a view's in row-major order.
class Contents {
 public:
  Contents() = default;
  explicit Contents(Stretch all) { Append(all); }

  void Append(Stretch stretch);
  int64_t size() const { return size_; }
  // From a byte below size() to the end of its stretch.
  Stretch From(int64_t offset) const;

 private:
  struct Piece {
    int32_t start;
    Origin first;
  };

  std::vector<Piece> pieces_;
  int64_t size_ = 0;
};

// The origins of a buffer's bytes, which start undefined.
class Memory {
 public:
  Contents Read(const ByteSet& bytes, Effort& effort) const;
  // `contents` has as many bytes as the set.
  void Write(const ByteSet& bytes, const Contents& contents, Effort& effort);

 private:
  void WriteStretch(int64_t begin, Stretch stretch);

  // Each entry holds up to the next.
  std::map<int32_t, Origin> from_ = {{0, {}}, {INT32_MAX, {}}};
};

}  // namespace sluice::check

#endif  // CORE_CHECK_VALUES_CONTENTS_H_
