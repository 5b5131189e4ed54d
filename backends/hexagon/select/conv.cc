#include "backends/hexagon/select/conv.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/hexagon/select/conv_blocking.h"
#include "backends/hexagon/select/declare.h"
#include "backends/hexagon/select/filter.h"
#include "backends/hexagon/select/pack.h"
#include "backends/hexagon/select/planar.h"
#include "backends/hexagon/select/planar_layout.h"
#include "backends/hexagon/select/rates.h"
#include "backends/hexagon/select/signals.h"
#include "backends/hexagon/select/wide.h"
#include "core/ir/integers.h"
#include "core/ir/limits.h"

namespace sluice::hexagon {
namespace {

using tensor::Conv;

// Past this many groups, a dense filter's zeros cost more than the portable kernel's scalar code.
constexpr int64_t kMaxWidenedGroups = 512;
// Parts take more code, and memory for their sums, so they must save this much.
constexpr double kPartsMargin = 1.05;
// Of output. Its sums take up to a vector for each byte.
constexpr int64_t kMaxSplitBytes = kMaxBufferBytes / 2 / kVectorBytes;
// The sum over a plane of a 16-bit input must fit a word. Unsigned weights leave half of this.
constexpr int64_t kMaxWideWindow = 65000;

// `weight(output, tap, i)` is for the i-th input channel of that output's group.
template <typename Weight>
std::string Widen(const tensor::Filter& filter, int64_t groups, Weight weight) {
  const int64_t outputs = filter.output.shape[3];
  const int64_t channels = filter.input.shape[3];
  const int64_t taps = filter.weights.shape[1] * filter.weights.shape[2];
  if (groups > kMaxWidenedGroups || outputs * taps > kMaxBufferBytes / 16 / channels) return "";
  std::string dense(outputs * taps * channels, static_cast<char>(filter.weight_zero_point));
  for (int64_t o = 0; o < outputs; ++o) {
    const int64_t first = o / (outputs / groups) * (channels / groups);
    for (int64_t tap = 0; tap < taps; ++tap) {
      for (int64_t i = 0; i < channels / groups; ++i) {
        dense[(o * taps + tap) * channels + first + i] = weight(o, tap, i);
      }
    }
  }
  return dense;
}

Conv WithDenseWeights(const tensor::Filter& filter, const std::string& weights) {
  Conv conv{filter};
  conv.weights.shape[0] = filter.output.shape[3];
  conv.weights.shape[3] = filter.input.shape[3];
  conv.weights.data = weights;
  return conv;
}

// Writes one lane's bias, scale and weights. `lane` is its first word in its chunk.
void PackLane(const Conv& conv, const ConvConstants& k, int64_t output, int64_t pixel,
              uint32_t bias, char* lane) {
  const int64_t step = int64_t{k.vectors} * kVectorBytes;
  const int64_t width = conv.weights.shape[k.flat != 0 ? 1 : 2];
  const tensor::Slide& along = k.flat != 0 ? conv.rows : conv.columns;
  char* words = lane + int64_t{HeadVectors(k)} * kVectorBytes;
  const char* weight = conv.weights.data.data() + output * k.filter_rows * width * k.channels;
  for (int64_t y = 0; y < k.filter_rows; ++y) {
    for (int64_t x = 0; x < width; ++x) {
      const bool apart = k.row_runs > 1;
      const int64_t column = apart ? 0 : pixel * along.stride + x * along.dilation;
      const int64_t run = y * k.row_runs + (apart ? x : 0);
      const int64_t first = column * k.pixel_pitch;
      for (int64_t at = first; at < first + k.channels; ++at, ++weight) {
        const int64_t word =
            (run * k.run_words + at / 4 % k.run_words) * k.overlap + at / 4 / k.run_words;
        words[word * step + at % 4] = static_cast<char>(*weight ^ 0x80);
      }
    }
  }
  std::memcpy(lane, &bias, 4);
  if (k.wide != WideScaling::kNone) {
    for (const int32_t word : WideScaleOf(conv, k.wide, output))
      std::memcpy(lane += step, &word, 4);
    return;
  }
  if (k.requantisation.per_channel == 0) return;
  const int32_t shift = StoredShift(conv.scales[output]);
  std::memcpy(lane + step, &conv.scales[output].multiplier, 4);
  std::memcpy(lane + 2 * step, &shift, 4);
}

std::string PackChunks(const Conv& conv, const ConvBlocking& blocking,
                       const std::vector<uint32_t>& biases) {
  const ConvConstants& k = blocking.constants;
  const int64_t outputs = conv.output.shape[3];
  std::string packed(blocking.chunks * k.chunk_bytes, static_cast<char>(k.weight_offset));
  const int64_t lanes = k.group_bytes / ActivationBytes(k.wide);
  for (int64_t i = 0; i < k.group_pixels * outputs; ++i) {
    PackLane(conv, k, i % outputs, i / outputs, biases[i % outputs],
             &packed[i / lanes * k.chunk_bytes + i % lanes * 4]);
  }
  if (k.spare_lane != 0) {
    std::fill_n(&packed[k.vectors * kVectorBytes - 4], 4, 0);
    // Each stage of vdelta takes from the upper lane of a pair, but keeps a word's bytes in order.
    for (int64_t i = 0; i < kVectorBytes; ++i) {
      packed[(HeadVectors(k) - 1) * kVectorBytes + i] = static_cast<char>(~i & (kVectorBytes - 4));
    }
  }
  return packed;
}

// Removes the head of each chunk, and returns them.
std::string CutHeads(std::string& chunks, const ConvConstants& k) {
  const size_t head_bytes = size_t{kVectorBytes} * HeadVectors(k);
  std::string heads;
  std::string weights;
  for (size_t at = 0; at < chunks.size(); at += k.chunk_bytes) {
    heads.append(chunks, at, head_bytes);
    weights.append(chunks, at + head_bytes, k.chunk_bytes - head_bytes);
  }
  chunks = std::move(weights);
  return heads;
}

// The weights of `count` input channels from `first` on. Those before `fresh` count for nothing.
std::string SliceWeights(const Conv& conv, int64_t first, int64_t fresh, int64_t count) {
  std::string weights;
  for (int64_t o = 0; o < conv.output.shape[3]; ++o) {
    weights.append(fresh - first, static_cast<char>(conv.weight_zero_point));
    weights += conv.weights.data.substr(o * conv.input.shape[3] + fresh, first + count - fresh);
  }
  return weights;
}

ExternParam ScratchParam(const std::string& pool) {
  ExternParam param = BytesParam(Mode::kScratch, {kDynamic}, {});
  param.align = kVectorBytes;
  param.pools = {pool};
  return param;
}

ExternParam ChunksParam(int64_t bytes_each, int64_t axis = 2) {
  ExternParam param = BytesParam(Mode::kIn, {0, bytes_each}, {{.dimension = 0, .axis = axis}});
  param.align = kVectorBytes;
  return param;
}

ExternParam InputParam(const Conv& conv, const ConvConstants& k) {
  ExternParam input = InputRowsParam(conv);
  input.overread = int64_t{kVectorBytes} * ActivationBytes(k.wide);
  if (k.aligned_input != 0) input.align = kVectorBytes;
  return input;
}

ExternParam OutputParam(const ConvConstants& k) {
  std::vector<Window> windows = {
      {.dimension = 0, .axis = 0},
      {.dimension = 1, .axis = 1, .step = k.output_width, .span = k.output_width}};
  if (k.one_chunk == 0) {
    windows.push_back({.dimension = 2, .axis = 2, .step = k.group_bytes, .span = k.group_bytes});
  }
  ExternParam output = BytesParam(Mode::kOut, {kDynamic, kDynamic, kDynamic}, windows);
  output.strided = true;
  if (k.aligned_output != 0) output.align = kVectorBytes;
  return output;
}

// The axes are images, rows and chunks.
Extern DeclareBlocks(std::string_view kernel, const ConvConstants& k,
                     std::vector<ExternParam> params) {
  Extern callee = DeclareKernel(kernel, FieldsOf(k), std::move(params));
  const int64_t block_rows = k.flat != 0 ? k.groups * k.group_pixels : 1;
  callee.attributes.Set(attr::kGranules, std::vector<int64_t>{1, block_rows, 1});
  return callee;
}

Extern Declare(const Conv& conv, const ConvConstants& k, bool shares,
               const std::string& scratch_pool) {
  std::vector<ExternParam> params = {InputParam(conv, k), ChunksParam(k.chunk_bytes)};
  if (shares) params.push_back(ChunksParam(int64_t{HeadVectors(k)} * kVectorBytes));
  params.insert(params.end(), {OutputParam(k), ScratchParam(scratch_pool),
                               TileParam(attr::kTileStart, 1), TileParam(attr::kTileCount, 1)});
  return DeclareBlocks(shares ? "hvx_shared_conv_v2" : "hvx_conv_v3", k, std::move(params));
}

// The axes are blocks and chunks.
Extern DeclarePart(const ConvConstants& k, Mode sums_mode, const std::string& scratch_pool) {
  const Window pixels = {.dimension = 0, .axis = 0, .step = k.groups, .span = k.groups};
  ExternParam input = BytesParam(Mode::kIn, {kDynamic, k.channels}, {pixels});
  input.strided = true;
  input.overread = kVectorBytes;
  ExternParam sums = BytesParam(sums_mode, {kDynamic, kDynamic, SumBytes(k)},
                                {{.dimension = 0, .axis = 0}, {.dimension = 1, .axis = 1}});
  sums.strided = true;
  sums.align = kVectorBytes;
  std::vector<ExternParam> params = {input, ChunksParam(k.chunk_bytes, 1), sums};
  if (sums_mode == Mode::kIn) {
    ExternParam& output = params.emplace_back(BytesParam(
        Mode::kOut, {kDynamic, kDynamic},
        {pixels, {.dimension = 1, .axis = 1, .step = k.group_bytes, .span = k.group_bytes}}));
    output.strided = true;
    if (k.aligned_output != 0) output.align = kVectorBytes;
  }
  params.push_back(ScratchParam(scratch_pool));
  return DeclareKernel(sums_mode == Mode::kOut     ? "hvx_conv_first_v2"
                       : sums_mode == Mode::kInOut ? "hvx_conv_next_v2"
                                                   : "hvx_conv_last_v2",
                       FieldsOf(k), std::move(params));
}

// Whether every block of every tile and image starts on a vector.
bool StoresAligned(const Conv& conv, const ConvConstants& k) {
  const int64_t bytes = conv.output.shape[3] * ActivationBytes(k.wide);
  if (k.one_chunk == 0) return k.group_bytes % kVectorBytes == 0 && bytes % kVectorBytes == 0;
  const bool lines_align = (k.flat != 0 && conv.output.shape[0] == 1) ||
                           conv.output.shape[k.flat != 0 ? 1 : 2] * bytes % kVectorBytes == 0;
  return IsContiguous(k) && k.groups * k.group_bytes % kVectorBytes == 0 && lines_align;
}

bool Fits(const ConvBlocking& blocking, int64_t sets_of_weights = 1) {
  return blocking.chunks != 0 && blocking.scratch_bytes <= kMaxBufferBytes &&
         blocking.chunks * blocking.constants.chunk_bytes <= kMaxBufferBytes / sets_of_weights;
}

}  // namespace

bool ConvSelector::Emit(const Conv& conv, Emitter& emitter) {
  if (conv.output.element == ElementType::kF32) return false;
  if (conv.Groups() == 1) return EmitDense(conv, emitter);
  const tensor::Shape& shape = conv.weights.shape;
  const std::string dense = Widen(conv, conv.Groups(), [&](int64_t o, int64_t tap, int64_t i) {
    return conv.weights.data[(o * shape[1] * shape[2] + tap) * shape[3] + i];
  });
  return !dense.empty() && EmitDense(WithDenseWeights(conv, dense), emitter);
}

bool ConvSelector::Emit(const tensor::Depthwise& depthwise, Emitter& emitter) {
  if (depthwise.output.element == ElementType::kF32) return false;
  const std::string dense =
      Widen(depthwise, depthwise.input.shape[3], [&](int64_t o, int64_t tap, int64_t) {
        return depthwise.weights.data[tap * depthwise.output.shape[3] + o];
      });
  return !dense.empty() && EmitDense(WithDenseWeights(depthwise, dense), emitter);
}

bool ConvSelector::Emit(const tensor::MatMul& product, Emitter& emitter) {
  const tensor::Shape& shape = product.output.shape;
  const int64_t depth = product.a.shape[2];
  const ElementType element = product.output.element;
  if (element == ElementType::kF32 || (element == ElementType::kI16 && depth > kMaxWideWindow / 2))
    return false;
  const Conv conv = {{.input = product.a.Reshaped({shape[0], shape[1], 1, depth}),
                      .weights = {.element = element, .shape = {shape[2], 1, 1, depth}},
                      .output = product.output.Reshaped({shape[0], shape[1], 1, shape[2]}),
                      .input_zero_point = product.a_zero_point,
                      .weight_zero_point = product.b_zero_point,
                      .scales = {product.scale},
                      .finish = product.finish}};
  ConvBlocking blocking = ChooseBlocking(conv, context_, emitter.memory());
  if (!Fits(blocking, shape[0])) return false;
  ConvConstants& k = blocking.constants;
  k.aligned_output = StoresAligned(conv, k);
  const tensor::Tensor packed = EmitPack(product.b, k, blocking.chunks, emitter);
  emitter.Call(
      DeclareBlocks("hvx_matmul", k,
                    {InputParam(conv, k), PackedParam(Mode::kIn, k, 2), OutputParam(k),
                     ScratchParam(context_.target.MainPool().name)}),
      {emitter.In(WithByteChannels(product.a)), emitter.In(packed),
       emitter.Out(WithByteChannels(product.output)), Scratch(blocking.scratch_bytes, emitter)},
      {}, {shape[0], shape[1], blocking.chunks}, {kConvCall, blocking.work});
  return true;
}

bool ConvSelector::EmitDense(Conv conv, Emitter& emitter) {
  const bool pointwise = IsPointwise(conv);
  if (pointwise) {
    for (tensor::Tensor* image : {&conv.input, &conv.output}) {
      *image = image->Reshaped({1, image->Elements() / image->shape[3], 1, image->shape[3]});
    }
    conv.rows = conv.columns = {};
  } else if (!HasModestGeometry(conv)) {
    return false;
  }
  if (conv.output.element == ElementType::kI32) return pointwise && EmitDotSums(conv, emitter);
  const bool is_wide = conv.output.element == ElementType::kI16;
  if (is_wide && conv.weights.Elements() / conv.weights.shape[0] > kMaxWideWindow) return false;
  std::string row_weights;
  const std::optional<Conv> as_column =
      pointwise ? std::nullopt : TransposedToColumn(conv, row_weights);
  const ConvBlocking blocking =
      ChooseBlocking(as_column.value_or(conv), context_, emitter.memory());
  if (is_wide) return EmitCall(as_column.value_or(conv), blocking, emitter);
  if (const auto planar =
          ChoosePlanarLayout(conv, pointwise, blocking.cycles, context_, emitter.memory())) {
    EmitPlanar(conv, *planar, context_.target, emitter);
    return true;
  }
  // Parts share no constants with other layers, so weights that come again are not split again.
  ConvParts parts;
  if (pointwise && !context_.goals.optimize_memory && conv.output.Bytes() <= kMaxSplitBytes &&
      3 * conv.weights.Bytes() > emitter.memory().room && emitter.memory().engine != nullptr &&
      !split_.contains(std::string(conv.weights.data))) {
    parts = ChooseParts(conv, context_, emitter.memory());
  }
  const double parts_cost = parts.blocking.cost * kPartsMargin;
  if (pointwise && dots_.Emit(conv, std::min(blocking.cost, parts_cost), emitter)) return true;
  if (parts_cost < blocking.cost) {
    EmitParts(conv, parts, emitter);
    return true;
  }
  return EmitCall(as_column.value_or(conv), blocking, emitter);
}

bool ConvSelector::EmitCall(const Conv& conv, ConvBlocking blocking, Emitter& emitter) {
  if (!Fits(blocking)) return false;
  ConvConstants& k = blocking.constants;
  k.aligned_output = StoresAligned(conv, k);
  const auto constant = [&](const char* hint, const std::string& bytes) {
    return emitter.In(emitter.Constant(
        hint, ElementType::kI8, {blocking.chunks, std::ssize(bytes) / blocking.chunks}, bytes));
  };
  const std::string own = PackChunks(conv, blocking, FoldedBiases(conv, k.pad_value));
  std::string weights = own;
  const std::string heads = CutHeads(weights, k);
  const std::string& first =
      packed_.try_emplace({blocking.chunks, k.chunk_bytes, std::move(weights)}, own).first->second;
  const bool shares = first != own;

  const tensor::Shape& shape = conv.output.shape;
  std::vector<View> views = {emitter.In(AsRows(conv.input)), constant("weights", first)};
  if (shares) views.push_back(constant("heads", heads));
  views.push_back(emitter.Out(
      WithByteChannels(conv.output.Reshaped({shape[0], shape[1] * shape[2], shape[3]}))));
  views.push_back(Scratch(blocking.scratch_bytes, emitter));
  emitter.Call(Declare(conv, k, shares, context_.target.MainPool().name), std::move(views),
               {0, shape[1]}, {shape[0], shape[1], blocking.chunks}, {kConvCall, blocking.work});
  return true;
}

void ConvSelector::EmitParts(const Conv& conv, const ConvParts& parts, Emitter& emitter) {
  split_.emplace(conv.weights.data);
  const int64_t pixels = conv.output.shape[1];
  const int64_t channels = conv.input.shape[3];
  const int64_t outputs = conv.output.shape[3];
  const ConvConstants& shared = parts.blocking.constants;
  const tensor::Shape axes = {DivideUp(pixels, shared.groups), parts.blocking.chunks};
  const tensor::Tensor sums =
      emitter.Alloc("sums", ElementType::kI8, {axes[0], axes[1], SumBytes(shared)});
  for (int64_t index = 0; index < parts.count; ++index) {
    const bool is_last = index + 1 == parts.count;
    ConvBlocking blocking = parts.blocking;
    ConvConstants& k = blocking.constants;
    if (is_last) {
      k.aligned_output = StoresAligned(conv, k);
    } else {
      k.chunk_bytes -= HeadVectors(k) * kVectorBytes;
      k.requantisation = {};
      k.chunk_bytes += HeadVectors(k) * kVectorBytes;
    }
    const int64_t first = std::min(index * k.channels, channels - k.channels);
    const std::string weights = SliceWeights(conv, first, index * k.channels, k.channels);
    Conv part = conv;
    part.weights.data = weights;
    const std::vector<uint32_t> biases =
        index == 0 ? FoldedBiases(conv, k.pad_value) : std::vector<uint32_t>(outputs);

    std::vector<View> views = {
        emitter.In(conv.input.Reshaped({pixels, channels})),
        emitter.In(emitter.Constant("weights", ElementType::kI8, {blocking.chunks, k.chunk_bytes},
                                    PackChunks(part, blocking, biases))),
        emitter.Out(sums)};
    views[0].subscripts[1] = {.start = first, .extent = k.channels};
    const Mode mode = index == 0 ? Mode::kOut : is_last ? Mode::kIn : Mode::kInOut;
    views[2].mode = mode;
    if (is_last) views.push_back(emitter.Out(conv.output.Reshaped({pixels, outputs})));
    views.push_back(Scratch(blocking.scratch_bytes, emitter));
    emitter.Call(DeclarePart(k, mode, context_.target.MainPool().name), std::move(views), {}, axes,
                 {kConvCall, blocking.work});
  }
}

View ConvSelector::Scratch(int64_t bytes, Emitter& emitter) {
  if (!scratch_) scratch_ = emitter.Alloc("staging", ElementType::kI8, {bytes}).buffer;
  Expr& size = emitter.module().function.TypeOf(*scratch_).array.shape[0];
  size = Max(size, bytes);
  return {.buffer = *scratch_, .subscripts = {{.extent = bytes}}, .mode = Mode::kScratch};
}

}  // namespace sluice::hexagon
