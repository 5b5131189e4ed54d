// What the ops of a block become. Every thread makes each call, with the same arguments.

#include "backends/cuda/runtime/instructions.h"
#include "backends/cuda/runtime/shapes.h"

namespace sluice::cuda {
namespace {

// A tile that gives each thread more vectors than this is moved in a loop.
constexpr uint32_t kMaxUnrolled = 16;

template <typename Word>
struct __attribute__((may_alias)) Aliasing {
  Word word;
};
using Vector = uint64_t __attribute__((vector_size(kVectorBytes)));

template <typename Word>
Word& At(char* address) {
  return reinterpret_cast<Aliasing<Word>*>(address)->word;
}

char* Locate(char* buffer, intptr_t offset, int32_t swizzle) {
  if (swizzle == 0) return buffer + offset;
  const auto low = static_cast<uint32_t>(offset);  // It is in shared memory.
  return buffer + (low ^ (low >> 3 & (swizzle - kVectorBytes)));
}

struct Position {
  intptr_t row;
  intptr_t column;  // In bytes.
};

struct Rows {
  char* buffer;
  intptr_t offset;
  intptr_t stride;
  BufferShape shape;

  // Its low bits are set where the start of some row's are.
  uint32_t Misalignment() const {
    const intptr_t start = shape.align < kVectorBytes ? reinterpret_cast<intptr_t>(buffer) : 0;
    return (start + offset) | stride;
  }
  char* Piece(Position at, Position further) const {
    const intptr_t start = offset + at.row * stride + at.column;
    const intptr_t distance = further.row * stride + further.column;
    // Whole periods of the swizzle then become an instruction's immediate.
    if (shape.swizzle != 0 && distance % (8 * shape.swizzle) != 0)
      return Locate(buffer, start + distance, shape.swizzle);
    return Locate(buffer, start, shape.swizzle) + distance;
  }
};

// In a full tile, a thread's vectors lie at constant distances from its first.
void ForEachVector(const TileShape& shape, auto move) {
  const uint32_t in_row = shape.full_width / kVectorBytes;
  const uint32_t count = shape.full_rows * in_row;
  const uint32_t thread = ThreadIndex();
  __builtin_assume(thread < static_cast<uint32_t>(shape.threads));
#pragma unroll
  for (uint32_t first = 0; first < count; first += shape.threads) {
    if (first + thread >= count) return;
    const uint32_t past_row = first % in_row + thread;
    move(Vector(), {past_row / in_row, past_row % in_row * kVectorBytes}, {first / in_row, 0});
  }
}

// Calls `move(word, at, further)` for this thread's pieces, each at the sum of two positions. They
// are as wide as the alignment of all rows allows, and neighbouring threads take neighbouring
// pieces.
void ForEachPiece(const TileShape& shape, uint32_t misalignment, intptr_t rows, intptr_t width,
                  auto move) {
  const uint32_t threads = shape.threads;
  const uint32_t bits = misalignment | static_cast<uint32_t>(width) | kVectorBytes;
  const uint32_t vectors = shape.full_rows * (shape.full_width / kVectorBytes);
  const bool is_full = rows == shape.full_rows && width == shape.full_width;
  if (vectors > 0 && vectors <= kMaxUnrolled * threads && is_full && bits % kVectorBytes == 0)
      [[likely]] {
    return ForEachVector(shape, move);
  }
  const uint32_t bytes = bits & -bits;
  __builtin_assume(bytes >= static_cast<uint32_t>(shape.element_align));
  const intptr_t pieces = width >> __builtin_ctz(bits);
  if (pieces == 0) return;
  // Dividing by a longer row gives the same, and 64 bits would cost far more.
  const uint32_t in_row = pieces <= threads ? pieces : threads + 1;
  const uint32_t row_step = threads / in_row;
  const uint32_t column_step = threads % in_row * bytes;
  intptr_t column = ThreadIndex() % in_row * bytes;
#pragma nounroll
  for (intptr_t row = ThreadIndex() / in_row; row < rows; row += row_step) {
    if (bytes == 16) move(Vector(), {row, column}, {});
    if (bytes == 8) move(uint64_t(), {row, column}, {});
    if (bytes == 4) move(uint32_t(), {row, column}, {});
    if (bytes == 2 && shape.element_align <= 2) move(uint16_t(), {row, column}, {});
    if (bytes == 1 && shape.element_align == 1) move(uint8_t(), {row, column}, {});
    column += column_step;
    if (column < width) continue;
    column -= width;
    ++row;
  }
}

}  // namespace

#define SLUICE_EXPORT extern "C" __attribute__((always_inline))

SLUICE_EXPORT intptr_t sluice_block_index() { return BlockIndex(); }
SLUICE_EXPORT void* sluice_block_memory() { return SharedMemory(); }
#ifndef __NVPTX__
SLUICE_EXPORT void* sluice_thread_memory(const char* name, intptr_t bytes, intptr_t align) {
  return sluice_emulated_thread_memory(name, bytes, align);
}
#endif

// It follows a call that has a result, and does something only in emulation.
SLUICE_EXPORT void sluice_cuda_agree(intptr_t result, intptr_t line) { Agree(result, line); }

SLUICE_EXPORT void sluice_cuda_barrier() { Barrier(); }
SLUICE_EXPORT void sluice_cuda_commit() { Commit(); }
SLUICE_EXPORT void sluice_cuda_wait(const int32_t* in_flight) { Wait(*in_flight); }

// Pieces too narrow for cp.async go by ordinary loads and stores, and so are only done early.
SLUICE_EXPORT void sluice_cuda_copy(const TileShape* shape, intptr_t rows, intptr_t width,
                                    char* __restrict source, intptr_t source_offset,
                                    intptr_t source_stride, char* __restrict destination,
                                    intptr_t destination_offset, intptr_t destination_stride) {
  const Rows from = {source, source_offset, source_stride, shape->source};
  const Rows to = {destination, destination_offset, destination_stride, shape->destination};
  const auto move = [&]<typename Word>(Word, Position at, Position further) {
    if constexpr (sizeof(Word) >= 4) {
      if (shape->is_async != 0)
        return CopyAsync<sizeof(Word)>(to.Piece(at, further), from.Piece(at, further));
    }
    At<Word>(to.Piece(at, further)) = At<Word>(from.Piece(at, further));
  };
  ForEachPiece(*shape, from.Misalignment() | to.Misalignment(), rows, width, move);
}

SLUICE_EXPORT void sluice_cuda_fill(const TileShape* shape, intptr_t rows, intptr_t width,
                                    char* destination, intptr_t offset, intptr_t stride,
                                    intptr_t value) {
  const uint64_t mask = ~uint64_t{0} >> (64 - 8 * shape->element_bytes);
  const uint64_t pattern = (value & mask) * (~uint64_t{0} / mask);
  const Rows to = {destination, offset, stride, shape->destination};
  const auto move = [&]<typename Word>(Word zero, Position at, Position further) {
    const uint32_t skipped = sizeof(Word) < shape->element_bytes + 0U ? at.column % 8 : 0;
    At<Word>(to.Piece(at, further)) = static_cast<Word>(zero + (pattern >> 8 * skipped));
  };
  ForEachPiece(*shape, to.Misalignment(), rows, width, move);
}

SLUICE_EXPORT intptr_t sluice_cuda_load(const LoadShape* shape, char* buffer, intptr_t offset) {
  char* element = Locate(buffer, offset, shape->swizzle);
  uint64_t bits = 0;
  if (shape->element_align < shape->element_bytes) {
    for (int32_t i = shape->element_bytes; i-- > 0;) bits = bits << 8 | At<uint8_t>(element + i);
  } else if (shape->element_bytes <= 2) {
    bits = shape->element_bytes == 1 ? At<uint8_t>(element) : At<uint16_t>(element);
  } else {
    bits = shape->element_bytes == 4 ? At<uint32_t>(element) : At<uint64_t>(element);
  }
  const int32_t unused = shape->is_unsigned != 0 ? 0 : 64 - 8 * shape->element_bytes;
  return static_cast<int64_t>(bits << unused) >> unused;
}

}  // namespace sluice::cuda
