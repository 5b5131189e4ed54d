// The kernels of matmul.sir. Four warps each sum a 64x64 quarter of the block's tile.

namespace {

// The two instructions, each with a portable twin for emulation. Both see a matrix as 8x8 pieces.
// A piece takes one register in each lane: lane l has row l / 4, columns l % 4 * 2 and the next.

// ldmatrix. Lanes 8q to 8q + 7 each name one row of piece q, which arrives in pieces[q].
__device__ __forceinline__ void load_pieces(const char* row, uint32_t (&pieces)[4]) {
#ifdef __CUDA_ARCH__
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(pieces[0]), "=r"(pieces[1]), "=r"(pieces[2]), "=r"(pieces[3])
               : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(row)))
               : "memory");
#else
  using Row = uint32_t __attribute__((vector_size(16), may_alias));
  Row rows[32];
  sluice::gather_warp(*reinterpret_cast<const Row*>(row), rows);
  const int lane = threadIdx.x % 32;
  for (int q = 0; q < 4; ++q) pieces[q] = rows[8 * q + lane / 4][lane % 4];
#endif
}

// mma: sum (16x8) += a (16x16) * transpose(b (8x16)). The pieces of a are top left, bottom left,
// top right and bottom right; those of b, left and right. A lane has two sums in each of two
// pieces.
__device__ __forceinline__ void multiply_pieces(const uint32_t* a, const uint32_t* b, float* sum) {
#ifdef __CUDA_ARCH__
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
  struct Registers {
    uint32_t a[4], b[2];
  } lanes[32];
  sluice::gather_warp(Registers{{a[0], a[1], a[2], a[3]}, {b[0], b[1]}}, lanes);
  const int lane = threadIdx.x % 32;
  for (int i = 0; i < 4; ++i) {
    const int row = lane / 4 + i / 2 * 8;
    const int column = lane % 4 * 2 + i % 2;
    for (int p = 0; p < 16; ++p) {
      const uint32_t x = lanes[row % 8 * 4 + p % 8 / 2].a[row / 8 + p / 8 * 2];
      const uint32_t y = lanes[column * 4 + p % 8 / 2].b[p / 8];
      sum[i] += sluice::from_bf16(x >> p % 2 * 16) * sluice::from_bf16(y >> p % 2 * 16);
    }
  }
#endif
}

constexpr int kTile = 128;  // The rows of a whole tile of A or B.
constexpr int kDepth = 64;  // Its columns.
constexpr int kRowBytes = 2 * kDepth;

// The first row and column of this warp's quarter.
__device__ int warp_row() { return threadIdx.x / 64 * 64; }
__device__ int warp_column() { return threadIdx.x / 32 % 2 * 64; }

// A tile of A or B in shared memory, as one warp sees it.
template <bool kIsA>
struct Operand {
  const char* tile;
  int rows;

  // 64 rows by 16 columns, as four 16x16 squares of four pieces.
  using Fragments = uint32_t[4][4];

  // Where piece q lies in its square. A square of B is two operands of mma, one above the other.
  __device__ static int piece_row(int q) { return 8 * (kIsA ? q % 2 : q / 2); }
  __device__ static int piece_column(int q) { return 8 * (kIsA ? q / 2 : q % 2); }
  __device__ static int first_row() { return kIsA ? warp_row() : warp_column(); }

  __device__ const char* at(int row, int column) const {
    return tile + sluice::swizzle<128>(row * kRowBytes + column * 2);
  }

  // The swizzle repeats every 8 rows, so one address and constant offsets serve all four squares.
  __device__ void load(int p, Fragments& squares) const {
    const int lane = threadIdx.x % 32;
    const char* row = at(first_row() + piece_row(lane / 8) + lane % 8, p + piece_column(lane / 8));
#pragma unroll
    for (int i = 0; i < 4; ++i) load_pieces(row + 16 * i * kRowBytes, squares[i]);
  }

  // The same where rows are missing. The last stands in for them, and spoils only unused sums.
  __device__ void load_short(int p, Fragments& squares) const {
    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int row = first_row() + 16 * i + piece_row(lane / 8) + lane % 8;
      load_pieces(at(row < rows ? row : rows - 1, p + piece_column(lane / 8)), squares[i]);
    }
  }

  // The same where columns are missing too. They must count as 0, which ldmatrix cannot arrange.
  __device__ void load_narrow(int p, int depth, Fragments& squares) const {
    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int q = 0; q < 4; ++q) {
      const int row = first_row() + piece_row(q) + lane / 4;
      const int column = p + piece_column(q) + lane % 4 * 2;
      // How many rows from here down have each half of the pair.
      const int low_rows = column < depth ? rows - row : 0;
      const int high_rows = column + 1 < depth ? rows - row : 0;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const auto* pair = reinterpret_cast<const uint16_t*>(at(row, column) + 16 * i * kRowBytes);
        const uint32_t low = 16 * i < low_rows ? pair[0] : 0;
        const uint32_t high = 16 * i < high_rows ? pair[1] : 0;
        squares[i][q] = low | high << 16;
      }
    }
  }
};

// A thread's 128 sums are 4 for each of the 4 by 8 results of mma that make up the quarter.
__device__ constexpr int sum_index(int i, int j) { return 4 * (8 * i + j); }

__device__ __forceinline__ void multiply_fragments(const uint32_t (&a)[4][4],
                                                   const uint32_t (&b)[4][4], float* sum) {
#pragma unroll
  for (int i = 0; i < 4; ++i) {
#pragma unroll
    for (int j = 0; j < 8; ++j) multiply_pieces(a[i], &b[j / 2][j % 2 * 2], sum + sum_index(i, j));
  }
}

}  // namespace

extern "C" __device__ void clear(float* sum) {
#pragma unroll
  for (int i = 0; i < 128; ++i) sum[i] = 0;
}

// Each tile arrives as a pointer, its two extents, and its stride, which here is always kRowBytes.
extern "C" __device__ void multiply_add(const uint16_t* left, intptr_t rows, intptr_t depth,
                                        intptr_t, const uint16_t* right, intptr_t columns, intptr_t,
                                        intptr_t, float* sum) {
  const Operand<true> a = {reinterpret_cast<const char*>(left), static_cast<int>(rows)};
  const Operand<false> b = {reinterpret_cast<const char*>(right), static_cast<int>(columns)};

  // Every thread takes the same branch.
  if (rows == kTile && columns == kTile && depth == kDepth) {
    // With two sets of fragments, the next step's loads run beside this step's arithmetic.
    uint32_t a_squares[2][4][4], b_squares[2][4][4];
    a.load(0, a_squares[0]);
    b.load(0, b_squares[0]);
#pragma unroll
    for (int step = 0; step < kDepth / 16; ++step) {
      if (step + 1 < kDepth / 16) {
        a.load(16 * (step + 1), a_squares[(step + 1) % 2]);
        b.load(16 * (step + 1), b_squares[(step + 1) % 2]);
      }
      multiply_fragments(a_squares[step % 2], b_squares[step % 2], sum);
    }
    return;
  }

#pragma unroll 1
  for (int p = 0; p < depth; p += 16) {
    uint32_t a_squares[4][4], b_squares[4][4];
    if (p + 16 <= depth) {
      a.load_short(p, a_squares);
      b.load_short(p, b_squares);
    } else {
      a.load_narrow(p, depth, a_squares);
      b.load_narrow(p, depth, b_squares);
    }
    multiply_fragments(a_squares, b_squares, sum);
  }
}

extern "C" __device__ void narrow(const float* sum, uint16_t* result, intptr_t stride) {
  using Pair = uint16_t __attribute__((vector_size(4), may_alias));
  const int lane = threadIdx.x % 32;
  char* corner = reinterpret_cast<char*>(result + warp_column() + lane % 4 * 2) +
                 (warp_row() + lane / 4) * stride;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      const float* four = sum + sum_index(i, j);
      char* top = corner + 16 * i * stride + 8 * j * sizeof(uint16_t);
      *reinterpret_cast<Pair*>(top) = Pair{sluice::to_bf16(four[0]), sluice::to_bf16(four[1])};
      *reinterpret_cast<Pair*>(top + 8 * stride) =
          Pair{sluice::to_bf16(four[2]), sluice::to_bf16(four[3])};
    }
  }
}
