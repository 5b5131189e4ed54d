#include "backends/cpu/select/blocking.h"

#include <algorithm>
#include <limits>

#include "backends/portable/filter_shapes.h"
#include "core/ir/integers.h"
#include "core/ir/limits.h"

namespace sluice::cpu {
namespace {

// A core that does two vector operations and two loads a cycle, as most do.
constexpr double kPorts = 2;
constexpr double kIssueCycles = 0.1;  // What any other instruction takes from those.
constexpr double kLoopInstructions = 3;
constexpr double kProductLatency = 4.5;
constexpr double kFinishOperations = 9;  // For a vector of sums.
constexpr double kBlockCycles = 12;
constexpr double kShortCopyCycles = 8;
constexpr double kL2BytesPerCycle = 32;
// What a patch's inputs and outputs may take of a level 1 cache of 32 KiB.
constexpr int64_t kPatchBytes = 24 << 10;
// What its inputs may take of a level 2 cache, where a small patch is wasteful: each reads all the
// weights, and stages again the halo that it shares with its neighbours.
constexpr int64_t kLargestPatchBytes = 256 << 10;
constexpr int64_t kWeightsToPatch = 4;
constexpr int64_t kMostRestaging = 3;
constexpr int64_t kMaxPixels = 16;
// For a product in the portable kernels, where LLVM vectorises them well.
constexpr double kPortableFloatCycles = 0.3;
constexpr double kPortableByteCycles = 1;
constexpr double kNegligibleCycles = 10000;
constexpr int64_t kMaxRowReach = 1 << 20;
constexpr int32_t kUnsignedOffset = 128;

int32_t Int32(int64_t value) { return static_cast<int32_t>(value); }

Form FormOf(const tensor::Filter& op, const Family& family) {
  if (op.input.element == ElementType::kF32) {
    return op.weights.element == ElementType::kF32 ? Form::kFloats : Form::kFloatsByBytes;
  }
  return family.has_byte_products && op.weight_zero_point == 0 && op.weights.IsConstant()
             ? Form::kBytes
             : Form::kHalves;
}

// Whether the sizes that the Chooser multiplies cannot overflow.
bool IsWithinLimits(const tensor::Filter& op) {
  const auto reach = [](const tensor::Slide& slide, int64_t taps) {
    return slide.pad_before + slide.stride + slide.Span(taps);
  };
  return reach(op.rows, op.weights.shape[1]) <= kMaxRowReach &&
         reach(op.columns, op.weights.shape[2]) <= kMaxBufferBytes / kWordBytes / op.input.shape[3];
}

struct Patch {
  bool by_tap = false;
  int64_t rows = 1;
  int64_t columns = 0;
};

struct Block {
  int64_t merged_pixels = 1;
  int64_t pixels = 1;
  int64_t vectors = 1;
  bool taps_are_innermost = false;
  bool unrolls = false;
};

class Chooser {
 public:
  Chooser(const tensor::Filter& op, bool is_depthwise, Form form, const Family& family)
      : op_(op),
        family_(family),
        stacks_rows_(is_depthwise && ElementsInWord(form) > 1),
        element_bytes_(is_depthwise ? kWordBytes : kWordBytes / ElementsInWord(form)),
        groups_(is_depthwise ? 1 : op.input.shape[3] / op.weights.shape[3]),
        width_(op.output.shape[2]) {
    c_.form = form;
    c_.weight_zero_point = op.weight_zero_point;
    c_.is_depthwise = is_depthwise;
    c_.rows = portable::SlideConstantsOf(op.rows, op.weights.shape[1]);
    c_.columns = portable::SlideConstantsOf(op.columns, op.weights.shape[2]);
    c_.channels = Int32(op.input.shape[3]);
  }

  std::optional<Blocking> Choose(bool saves_memory) {
    ChooseBlock();
    Patch patch = Grown(/*by_tap=*/true, saves_memory);
    if (!stacks_rows_) {
      patch = std::ranges::min(Grown(/*by_tap=*/false, saves_memory), patch, {},
                               [&](const Patch& each) { return StagingCycles(each); });
    }
    const int64_t weight_bytes = groups_ * RoundUp(c_.group_outputs, c_.vectors * family_.lanes) *
                                 Steps() * WeightBytes(c_.form);
    const double staging = StagingCycles(patch);
    const double portable = static_cast<double>(op_.output.Elements()) *
                            static_cast<double>(op_.weights.Elements()) / op_.output.shape[3] *
                            (HasFloats(c_.form) ? kPortableFloatCycles : kPortableByteCycles);
    if (std::max(BytesOf(patch), weight_bytes) > kMaxBufferBytes ||
        staging > portable + kNegligibleCycles) {
      return std::nullopt;
    }
    SetStaging(patch);
    const double cycles = row_cycles_ * op_.output.shape[0] * op_.output.shape[1] + staging;
    return Blocking{c_, block_.taps_are_innermost, BytesOf(patch), weight_bytes,
                    static_cast<int64_t>(cycles)};
  }

 private:
  int64_t VectorBytes() const { return family_.lanes * kWordBytes; }
  int64_t PixelBytes() const { return c_.channels * element_bytes_; }
  int64_t Steps() const { return Blocking{c_}.Steps(); }

  // The staged rows from one row of outputs to the next.
  int64_t RowsApart(const Patch& patch) const {
    return patch.by_tap ? c_.steps[0].count : c_.rows.stride;
  }

  int64_t BytesOf(const Patch& patch) const {
    const int64_t first = patch.by_tap ? c_.steps[0].count : op_.rows.Span(c_.rows.size);
    return (first + (patch.rows - 1) * RowsApart(patch)) * RowBytes(patch.columns);
  }

  // For the whole layer.
  double StagingCycles(const Patch& patch) const {
    const double patches = static_cast<double>(op_.output.shape[0] * op_.output.shape[1]) /
                           patch.rows * std::max(1.0, static_cast<double>(width_) / patch.columns);
    const auto bytes = static_cast<double>(BytesOf(patch));
    return patches * std::max(bytes / VectorBytes() * (stacks_rows_ ? 3 : 1),
                              bytes > kPatchBytes ? 2 * bytes / kL2BytesPerCycle : 0);
  }

  // With room for the vector that staging spoils, and for those that idle lanes read.
  int64_t RowBytes(int64_t columns) const {
    const int64_t inputs = (columns - 1) * c_.columns.stride + op_.columns.Span(c_.columns.size);
    return RoundUp(inputs * PixelBytes(), VectorBytes()) +
           VectorBytes() * (c_.is_depthwise != 0 ? c_.vectors : 1);
  }

  // SetStaging adds the outermost stride, which depends on the patch.
  void SetSteps(const Block& block) {
    const int32_t in_word = ElementsInWord(c_.form);
    const int64_t depth = c_.is_depthwise != 0 ? 1 : c_.channels / groups_;
    const FilterConstants::Loop taps = {c_.columns.size, Int32(c_.columns.dilation * PixelBytes())};
    const FilterConstants::Loop words = {Int32(DivideUp(depth, in_word)), kWordBytes};
    auto& [outer, middle, inner] = c_.steps;
    outer.count = stacks_rows_ ? Int32(DivideUp(c_.rows.size, in_word)) : c_.rows.size;
    if (block.taps_are_innermost) {
      middle = words;
      inner = taps;
    } else if (groups_ == 1 && c_.columns.dilation == 1) {
      middle = {1, 0};
      inner = {Int32(DivideUp(depth * taps.count, in_word)), kWordBytes};
    } else {
      middle = taps;
      inner = words;
    }
    c_.unroll = block.unrolls ? inner.count : 1;
    c_.group_stride = Int32(depth * element_bytes_);
  }

  // The words that a vector of channels loads, for the steps that are unrolled together.
  int64_t InputLoads(const Block& block) const {
    const int64_t apart = block.merged_pixels * c_.columns.stride;
    const bool overlap = block.taps_are_innermost && c_.columns.dilation == 1 && apart < c_.unroll;
    return overlap ? (block.pixels - 1) * apart + c_.unroll : block.pixels * c_.unroll;
  }

  bool IsLongStep() const {
    return c_.form == Form::kHalves && family_.instructions_for_half_products > 1;
  }

  bool FitsRegisters(const Block& block) const {
    const int64_t sums = block.pixels * block.vectors;
    const int64_t weights = block.pixels == 1 ? 1 : block.vectors * c_.unroll;
    const int64_t shared = InputLoads(block) < block.pixels * c_.unroll ? c_.unroll - 1 : 0;
    const int64_t inputs = 1 + shared * (c_.is_depthwise != 0 ? block.vectors : 1);
    return sums <= kMaxSums && c_.unroll <= kMaxUnroll &&
           sums + weights + inputs + (IsLongStep() ? 1 : 0) <= family_.registers;
  }

  // Of a row of outputs.
  double CyclesOf(const Block& block) const {
    const auto [merged, pixels, vectors, taps_are_innermost, unrolls] = block;
    const double loads = vectors + static_cast<double>(InputLoads(block)) / c_.unroll *
                                       (c_.is_depthwise != 0 ? vectors : 1);
    const double operations =
        pixels * vectors * (IsLongStep() ? family_.instructions_for_half_products : 1) +
        (WeightBytes(c_.form) < kWordBytes ? vectors : 0);
    const int64_t step_bytes = vectors * family_.lanes * WeightBytes(c_.form);
    const double fetch = Steps() * step_bytes > kPatchBytes ? step_bytes / kL2BytesPerCycle : 0;
    const double step =
        std::max({operations / kPorts, loads / kPorts, fetch, IsLongStep() ? 1 : kProductLatency}) +
        (loads + kLoopInstructions / c_.unroll) * kIssueCycles;
    const int64_t outputs = op_.output.shape[3] / groups_ * merged;
    const int64_t channels = vectors * family_.lanes;
    const int64_t across = DivideUp(width_, pixels * merged);
    const int64_t along = DivideUp(outputs, channels);
    const int64_t short_copies = (along > 1 && outputs % channels != 0 ? across * pixels : 0) +
                                 (width_ % (pixels * merged) != 0 ? along * pixels : 0);
    const double finish = RoundUp(pixels * vectors, 4) * kFinishOperations / kPorts + pixels / 2.0;
    return groups_ * (across * along * (Steps() * step + finish + kBlockCycles) +
                      short_copies * kShortCopyCycles);
  }

  void Consider(Block block) {
    SetSteps(block);
    for (block.vectors = 1; block.vectors <= kMaxVectors; ++block.vectors) {
      for (block.pixels = 1; block.pixels <= kMaxPixels && FitsRegisters(block); ++block.pixels) {
        const double cycles = CyclesOf(block);
        if (cycles >= row_cycles_) continue;
        row_cycles_ = cycles;
        block_ = block;
      }
    }
  }

  void ChooseBlock() {
    // Merged pixels repeat their weights, so they are only for those that leave many lanes idle.
    const bool may_merge = c_.is_depthwise != 0 && c_.columns.stride == 1 &&
                           c_.channels < 4 * family_.lanes && c_.channels % family_.lanes != 0;
    for (int64_t merged = 1; merged <= (may_merge ? family_.lanes : 1); ++merged) {
      for (const bool unrolls : {false, true}) {
        if (c_.is_depthwise == 0) Consider({.unrolls = unrolls});
        Consider({.merged_pixels = merged, .taps_are_innermost = true, .unrolls = unrolls});
      }
    }
    SetSteps(block_);
    c_.merged_pixels = Int32(block_.merged_pixels);
    c_.pixels = Int32(block_.pixels);
    c_.vectors = Int32(block_.vectors);
    c_.group_outputs = Int32(op_.output.shape[3] / groups_ * c_.merged_pixels);
    c_.pixel_stride = Int32(c_.merged_pixels * c_.columns.stride * PixelBytes());
  }

  // Whole rows if they fit, and otherwise part of one.
  Patch Grown(bool by_tap, bool saves_memory) const {
    const int64_t unit = int64_t{c_.pixels} * c_.merged_pixels;
    const int64_t output_bytes = op_.output.shape[3] * ElementBytes(op_.output.element);
    Patch patch = {by_tap, 1, unit};
    const auto grow_to = [&](int64_t rows, int64_t columns) {
      const Patch larger = {by_tap, rows, columns};
      const int64_t staged = BytesOf(larger);
      if (saves_memory || staged > kLargestPatchBytes) return false;
      const int64_t own_bytes =
          patch.rows * RowsApart(patch) * patch.columns * c_.columns.stride * PixelBytes();
      const bool pays = staged + rows * columns * output_bytes <= kPatchBytes ||
                        BytesOf(patch) > kMostRestaging * own_bytes ||
                        staged * kWeightsToPatch <= op_.weights.Bytes();
      if (pays) patch = larger;
      return pays;
    };
    while (patch.columns < width_ && grow_to(1, patch.columns + unit)) continue;
    while (patch.columns >= width_ && patch.rows < op_.output.shape[1] &&
           grow_to(patch.rows + 1, patch.columns))
      continue;
    return patch;
  }

  void SetStaging(const Patch& patch) {
    c_.stages_by_tap = patch.by_tap;
    c_.patch_rows = Int32(patch.rows);
    c_.patch_columns = Int32(patch.columns);
    c_.staged_row_bytes = Int32(RowBytes(patch.columns));
    c_.steps[0].stride = c_.staged_row_bytes * (patch.by_tap ? 1 : c_.rows.dilation);
    c_.row_stride = patch.rows == 1 ? 0 : Int32(c_.staged_row_bytes * RowsApart(patch));
    if (c_.form == Form::kBytes) {
      c_.input_offset = family_.byte_offset;
      c_.padding = Int32(((op_.input_zero_point + c_.input_offset) & 0xFF) * int64_t{0x01010101});
    } else if (c_.form == Form::kHalves) {
      c_.input_offset = c_.is_depthwise != 0 ? kUnsignedOffset : -op_.input_zero_point;
      c_.padding = (op_.input_zero_point + c_.input_offset) * 0x00010001;
    }
  }

  const tensor::Filter& op_;
  const Family& family_;
  const bool stacks_rows_;
  const int64_t element_bytes_;  // As staged.
  const int64_t groups_;
  const int64_t width_;
  FilterConstants c_ = {};
  Block block_;  // The best yet.
  double row_cycles_ = std::numeric_limits<double>::infinity();
};

}  // namespace

int64_t Blocking::Steps() const {
  return int64_t{constants.steps[0].count} * constants.steps[1].count * constants.steps[2].count;
}

std::optional<Blocking> ChooseBlocking(const tensor::Filter& op, bool is_depthwise,
                                       const Family& family, bool saves_memory) {
  if (op.input.element == ElementType::kI16 || !IsWithinLimits(op)) return std::nullopt;
  return Chooser(op, is_depthwise, FormOf(op, family), family).Choose(saves_memory);
}

}  // namespace sluice::cpu
