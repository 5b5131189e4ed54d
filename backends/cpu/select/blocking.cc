#include "backends/cpu/select/blocking.h"

#include <algorithm>
#include <limits>

#include "core/ir/integers.h"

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

int32_t Narrow(int64_t value) { return static_cast<int32_t>(value); }

portable::SlideConstants ConstantsOf(const tensor::Slide& slide, int64_t size) {
  return {Narrow(size), Narrow(slide.stride), Narrow(size == 1 ? 1 : slide.dilation),
          Narrow(slide.pad_before)};
}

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
    c_.is_depthwise = is_depthwise;
    c_.rows = ConstantsOf(op.rows, op.weights.shape[1]);
    c_.columns = ConstantsOf(op.columns, op.weights.shape[2]);
    c_.channels = Narrow(op.input.shape[3]);
  }

  Blocking Choose(bool saves_memory) {
    ChooseBlock();
    ChoosePatch(saves_memory);
    const int64_t rows = op_.output.shape[0] * op_.output.shape[1];
    const int64_t staged_vectors =
        StagedRows(op_.output.shape[1]) * RowBytes(width_) / VectorBytes() * op_.output.shape[0];
    return {c_, block_.taps_are_innermost, StagedRows(c_.patch_rows) * c_.staged_row_bytes,
            static_cast<int64_t>(row_cycles_ * static_cast<double>(rows)) +
                staged_vectors * (stacks_rows_ ? 3 : 1)};
  }

 private:
  int64_t VectorBytes() const { return family_.lanes * kWordBytes; }
  int64_t PixelBytes() const { return c_.channels * element_bytes_; }
  int64_t Steps() const { return Blocking{c_}.Steps(); }

  int64_t StagedRows(int64_t rows) const {
    return stacks_rows_ ? rows * c_.steps[0].count
                        : (rows - 1) * c_.rows.stride + op_.rows.Span(c_.rows.size);
  }

  // With room for the vector that staging spoils, and for those that idle lanes read.
  int64_t RowBytes(int64_t columns) const {
    const int64_t inputs = (columns - 1) * c_.columns.stride + op_.columns.Span(c_.columns.size);
    return RoundUp(inputs * PixelBytes(), VectorBytes()) +
           VectorBytes() * (c_.is_depthwise != 0 ? c_.vectors : 1);
  }

  // The outermost stride waits for the patch.
  void SetSteps(const Block& block) {
    const int32_t in_word = ElementsInWord(c_.form);
    const int64_t depth = c_.is_depthwise != 0 ? 1 : c_.channels / groups_;
    const FilterConstants::Loop taps = {c_.columns.size,
                                        Narrow(c_.columns.dilation * PixelBytes())};
    const FilterConstants::Loop words = {Narrow(DivideUp(depth, in_word)), kWordBytes};
    auto& [outer, middle, inner] = c_.steps;
    outer.count = stacks_rows_ ? Narrow(DivideUp(c_.rows.size, in_word)) : c_.rows.size;
    if (block.taps_are_innermost) {
      middle = words;
      inner = taps;
    } else if (groups_ == 1 && c_.columns.dilation == 1) {
      middle = {1, 0};
      inner = {Narrow(DivideUp(depth * taps.count, in_word)), kWordBytes};
    } else {
      middle = taps;
      inner = words;
    }
    c_.unroll = block.unrolls ? inner.count : 1;
    c_.group_stride = Narrow(depth * element_bytes_);
  }

  // The words that a vector of channels loads, for the steps that are unrolled together.
  int64_t InputLoads(const Block& block) const {
    const int64_t apart = block.merged_pixels * c_.columns.stride;
    const bool overlap = block.taps_are_innermost && c_.columns.dilation == 1 && apart < c_.unroll;
    return overlap ? (block.pixels - 1) * apart + c_.unroll : block.pixels * c_.unroll;
  }

  bool IsLongStep() const { return c_.form == Form::kHalves && family_.half_step > 1; }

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
    const double operations = pixels * vectors * (IsLongStep() ? family_.half_step : 1) +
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
    c_.merged_pixels = Narrow(block_.merged_pixels);
    c_.pixels = Narrow(block_.pixels);
    c_.vectors = Narrow(block_.vectors);
    c_.group_outputs = Narrow(op_.output.shape[3] / groups_ * c_.merged_pixels);
    c_.pixel_stride = Narrow(c_.merged_pixels * c_.columns.stride * PixelBytes());
  }

  // Whole rows if they fit, and otherwise part of one.
  void ChoosePatch(bool saves_memory) {
    const int64_t unit = int64_t{c_.pixels} * c_.merged_pixels;
    const int64_t output_bytes = op_.output.shape[3] * ElementBytes(op_.output.element);
    int64_t rows = 1;
    int64_t columns = unit;
    const auto may_grow_to = [&](int64_t more_rows, int64_t more_columns) {
      const int64_t staged = StagedRows(more_rows) * RowBytes(more_columns);
      const bool is_mostly_halo = StagedRows(rows) * RowBytes(columns) >
                                  kMostRestaging * rows * (StagedRows(2) - StagedRows(1)) *
                                      columns * c_.columns.stride * PixelBytes();
      return !saves_memory &&
             (staged + more_rows * more_columns * output_bytes <= kPatchBytes ||
              (staged <= kLargestPatchBytes &&
               (is_mostly_halo || staged * kWeightsToPatch <= op_.weights.Bytes())));
    };
    while (columns < width_ && may_grow_to(1, columns + unit)) columns += unit;
    while (columns >= width_ && rows < op_.output.shape[1] && may_grow_to(rows + 1, columns))
      ++rows;
    c_.patch_rows = Narrow(rows);
    c_.patch_columns = Narrow(columns);
    c_.staged_row_bytes = Narrow(RowBytes(columns));
    c_.steps[0].stride = c_.staged_row_bytes * (stacks_rows_ ? 1 : c_.rows.dilation);
    c_.row_stride = c_.staged_row_bytes * (stacks_rows_ ? c_.steps[0].count : c_.rows.stride);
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

Blocking ChooseBlocking(const tensor::Filter& op, bool is_depthwise, Form form,
                        const Family& family, bool saves_memory) {
  return Chooser(op, is_depthwise, form, family).Choose(saves_memory);
}

}  // namespace sluice::cpu
