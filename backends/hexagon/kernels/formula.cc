#include "backends/hexagon/kernels/formula.h"

#include "backends/hexagon/kernels/hvx.h"
#include "backends/hexagon/kernels/lane_reductions.h"
#include "backends/hexagon/kernels/terms.h"
#include "backends/portable/kernels/common.h"
#include "backends/portable/kernels/interpreter.h"

namespace sluice::hexagon {
namespace {

using portable::BytesOf;
using portable::Element;
using portable::FormulaConstants;
using portable::Image;
using portable::Pixel;
using tensor::Code;
using Operand = FormulaConstants::Operand;
using Pass = FormulaConstants::Pass;

// Each byte has its own number.
Vector ByteNumbers() {
  return Q6_Vb_vsub_VbVb(Q6_Vb_prefixsum_Q(FirstLanes(kVectorBytes)), Q6_Vb_vsplat_R(1));
}

// Each word has its own number, counted from `first` through all four vectors.
Words WordNumbers(int32_t first) {
  const Vector lanes = Q6_Vuw_vlsr_VuwR(ByteNumbers(), 26);
  const auto from = [&](int32_t j) {
    return Q6_Vw_vadd_VwVw(lanes, Q6_V_vsplat_R(first + j * kWordLanes));
  };
  return {{from(0), from(1), from(2), from(3)}};
}

Words Broadcast(Vector words, int32_t lane) {
  const Vector controls = Q6_V_vand_VV(ByteNumbers(), Q6_Vb_vsplat_R(kVectorBytes - 4));
  return Repeated(Q6_V_vdelta_VV(words, Q6_V_vxor_VV(controls, Q6_Vb_vsplat_R(4 * lane))));
}

Words LoadElements(Element element, const uint8_t* from) {
  const auto vector = [&](int32_t j) { return Load(from + j * kVectorBytes); };
  if (element == Element::kWord) return {{vector(0), vector(1), vector(2), vector(3)}};
  const VectorPair halves = element == Element::kI16  ? Q6_W_vcombine_VV(vector(1), vector(0))
                            : element == Element::kI8 ? Q6_Wh_vunpack_Vb(vector(0))
                                                      : Q6_Wuh_vunpack_Vub(vector(0));
  const VectorPair low = Q6_Ww_vunpack_Vh(Q6_V_lo_W(halves));
  const VectorPair high = Q6_Ww_vunpack_Vh(Q6_V_hi_W(halves));
  return {{Q6_V_lo_W(low), Q6_V_hi_W(low), Q6_V_lo_W(high), Q6_V_hi_W(high)}};
}

// Stores `count` elements, which are in the first `vectors`.
void StoreElements(Element element, uint8_t* to, const Words& values, int32_t vectors,
                   int32_t count) {
  const int32_t size = BytesOf(element);
  Words packed = FirstOf(values, vectors);
  Vector* const parts = packed.words;
  if (size < 4) {
    parts[0] = Q6_Vh_vpacke_VwVw(parts[1], parts[0]);
    parts[1] = vectors > 2 ? Q6_Vh_vpacke_VwVw(parts[3], parts[2]) : parts[0];
  }
  if (size < 2) parts[0] = Q6_Vb_vpacke_VhVh(parts[1], parts[0]);
  const int32_t block_bytes = vectors * kWordLanes * size;
  if (block_bytes % kVectorBytes == 0 && count == vectors * kWordLanes) [[likely]] {
    UNROLLED
    for (int32_t j = 0; j * kVectorBytes < block_bytes; ++j) Store(to + j * kVectorBytes, parts[j]);
    return;
  }
  UNROLLED
  for (int32_t j = 0; j * kVectorBytes < block_bytes; ++j) {
    const int32_t bytes = count * size - j * kVectorBytes;
    if (j == 0 || bytes > 0) StorePart(to + j * kVectorBytes, parts[j], Min(bytes, kVectorBytes));
  }
}

Vector Combine(Code reduction, Vector a, Vector b) {
  return reduction == Code::kSum ? Q6_Vw_vadd_VwVw(a, b) : Q6_Vw_vmax_VwVw(a, b);
}

const Pass& LastPass(const FormulaConstants& c) { return c.passes[c.pass_count - 1]; }
const FormulaBlock& BlockOf(const FormulaConstants& c) {
  return reinterpret_cast<const FormulaBlock&>(c.Step(LastPass(c).end));
}

// Computes step `index`, in so many vectors. Its constants are made with `zero`.
template <Code kCode>
[[gnu::always_inline, gnu::flatten]] void Step(const FormulaConstants& c, int32_t index,
                                               int32_t vectors, const Words* inputs,
                                               const Words& positions, const Vector* tables,
                                               int32_t zero, Words* values) {
  const tensor::Term& term = c.Step(index);
  constexpr int32_t kOperands = tensor::OperandCount(kCode);
  const auto operand = [&](int32_t step) {
    const tensor::Term& source = c.Step(step);
    return source.code == Code::kConstant ? Repeated(Q6_V_vsplat_R(source.a | zero)) : values[step];
  };
  if constexpr (kCode == Code::kConstant) {
    values[index] = Repeated(Q6_V_vsplat_R(term.a));
  } else if constexpr (kCode == Code::kInput) {
    values[index] = inputs[term.a];
  } else if constexpr (kCode == Code::kPosition) {
    values[index] = positions;
  } else if constexpr (kCode == Code::kLookup) {
    const auto& table = reinterpret_cast<const FormulaTable*>(&BlockOf(c) + 1)[term.b];
    values[index] = LookUp(FirstOf(values[term.a], vectors), table, tables, term.c);
  } else if (IsShift(kCode) && c.Step(term.b).code == Code::kConstant &&
             (c.Step(term.b).a & 31) != 0) {
    values[index] = ShiftAll<kCode>(values[term.a], c.Step(term.b).a & 31);
  } else {
    values[index] = Apply<kCode>(operand(term.a), operand(kOperands > 1 ? term.b : term.a),
                                 operand(kOperands > 2 ? term.c : term.a));
  }
}

// Steps are called through this table, and inlined once unrolling has shown which each is. With a
// switch, LLVM would first copy every case for every step, which takes it ten times as long.
template <Code... kCodes>
struct StepTable {
  constexpr StepTable() { ((of[static_cast<int32_t>(kCodes)] = &Step<kCodes>), ...); }

  decltype(&Step<Code::kInput>) of[static_cast<int32_t>(Code::kSelect) + 1] = {};
};

using enum Code;
constexpr StepTable<kInput, kConstant, kPosition, kLookup, kLeadingZeros, kAdd, kSubtract,
                    kMultiply, kDivide, kMin, kMax, kAnd, kXor, kShiftLeft, kShiftRight,
                    kRoundingShiftRight, kMultiplyQ31, kLess, kEqual, kSelect>
    kSteps;

// An element of the work.
struct Place {
  Pixel pixel;
  int32_t channel;
};

// Separate from Interpreter: LLVM can keep these arrays in registers only after it has turned
// Interpreter's own fields into constants. `fixed` has the steps that do not change along the axis.
struct Values {
  Words fixed[portable::kMaxSteps];
  Words varying[portable::kMaxSteps];
};

class Interpreter {
 public:
  Interpreter(const FormulaConstants& c, const Image* inputs, int32_t input_count,
              const Vector* tables, const Image& output, Values& values)
      : c_(c),
        inputs_(inputs),
        input_count_(input_count),
        tables_(tables),
        output_(output),
        fixed_(values.fixed),
        varying_(values.varying) {}

  // With the axis along the lanes.
  void RunRows() const {
    const bool is_by_row = IsByRow(c_.output);
    const int32_t batches = is_by_row ? output_.rows : output_.batches;
    const int32_t rows = is_by_row ? output_.columns : output_.rows;
    const int32_t columns = is_by_row ? output_.channels : output_.columns;
    const int32_t length = c_.length != 0 ? c_.length : is_by_row ? 1 : output_.channels;
    AS_WRITTEN
    for (int32_t batch = 0; batch < batches; ++batch) {
      AS_WRITTEN
      for (int32_t row = 0; row < rows; ++row) {
        AS_WRITTEN
        for (int32_t column = 0; column < columns; column += kWordLanes) {
          const Pixel first = {batch, row, column};
          const int32_t count = Min(columns - column, kWordLanes);
          ForEachReduction([&](const Pass& pass) { ReduceRows(pass, first, count); });
          WriteRows(first, count, length);
        }
      }
    }
  }

  // With the axis across them.
  void RunColumns() const {
    const auto extent = [&](int32_t d, int32_t all) { return d == c_.axis ? 1 : all; };
    const Image lines = {nullptr,
                         extent(0, output_.batches),
                         extent(1, output_.rows),
                         extent(2, output_.columns),
                         0,
                         0,
                         0,
                         0};
    FOR_EACH_PIXEL(pixel, lines) {
      AS_WRITTEN
      for (int32_t channel = 0; channel < output_.channels; channel += BlockElements()) {
        KeepDmaGoing();
        ForEachReduction([&](const Pass& pass) { ReduceColumns(pass, {pixel, channel}); });
        WriteColumns({pixel, channel}, Min(output_.channels - channel, BlockElements()));
      }
    }
  }

 private:
  int32_t BlockElements() const { return BlockOf(c_).vectors * kWordLanes; }

  bool IsByRow(const Operand& operand) const {
    return c_.axis == kLaneDimension && operand.varies[kLaneDimension] == 0;
  }

  // Not a loop, so that the passes that are not there go before anything is unrolled.
  template <typename Reduce>
  void ForEachReduction(const Reduce& reduce) const {
    static_assert(portable::kMaxPasses == 4);
    if (c_.pass_count > 1) reduce(c_.passes[0]);
    if (c_.pass_count > 2) reduce(c_.passes[1]);
    if (c_.pass_count > 3) reduce(c_.passes[2]);
  }

  uint8_t* AddressOf(const Operand& operand, const Image& image, const Place& place) const {
    const int32_t* varies = operand.varies;
    const Pixel pixel = {place.pixel.batch * varies[0], place.pixel.row * varies[1],
                         place.pixel.column * varies[2]};
    const int32_t size = BytesOf(operand.element);
    if (IsByRow(operand))
      return image.At<uint8_t>({0, pixel.batch, pixel.row}) + pixel.column * size;
    return image.At<uint8_t>(pixel) + place.channel * varies[kLaneDimension] * size;
  }

  Words Input(int32_t index, const Place& place) const {
    const Operand& operand = c_.inputs[index];
    const Words words = LoadElements(operand.element, AddressOf(operand, inputs_[index], place));
    const bool fills_lanes = operand.varies[kLaneDimension - (IsByRow(operand) ? 1 : 0)] != 0;
    return fills_lanes ? words : Broadcast(words.words[0], 0);
  }

  // Computes the steps from `first` to `end`, in so many vectors.
  void Run(int32_t first, int32_t end, int32_t vectors, const Place& place, const Words& positions,
           Words* values) const {
    Words inputs[portable::kMaxFormulaInputs];
    UNROLLED
    for (int32_t i = 0; i < input_count_; ++i) inputs[i] = Input(i, place);
    // What comes of these is not hoisted out of the loops around, and so not spilled.
    const Vector* tables = tables_;
    asm volatile("" : "+r"(tables));
    int32_t zero = 0;
    if (BlockOf(c_).remakes_constants != 0) asm volatile("" : "+r"(zero));
    UNROLLED
    for (int32_t i = first; i < end; ++i) {
      kSteps.of[static_cast<int32_t>(c_.Step(i).code)](c_, i, vectors, inputs, positions, tables,
                                                       zero, values);
    }
  }

  void RunFixed(const Pass& pass, int32_t vectors, const Place& place) const {
    Run(pass.first, pass.first_varying, vectors, place, Repeated(Q6_V_vzero()), fixed_);
  }

  // Gives the varying steps what they need of the fixed ones. With rows in the lanes, that is
  // one's.
  void Share(const Pass& pass, int32_t row = 0) const {
    UNROLLED
    for (int32_t i = 0; i < pass.first_varying; ++i) {
      const bool is_by_row = c_.axis == kLaneDimension && c_.Step(i).code != Code::kConstant;
      varying_[i] = is_by_row ? Broadcast(fixed_[i].words[0], row) : fixed_[i];
    }
  }

  void ReduceRows(const Pass& pass, Pixel pixel, int32_t rows) const {
    const tensor::Term& reduction = c_.Step(pass.end - 1);
    const auto combine = [&](Vector a, Vector b) { return Combine(reduction.code, a, b); };
    const Vector identity = Q6_V_vsplat_R(tensor::IdentityOf(reduction.code));
    RunFixed(pass, 1, {pixel, 0});
    // Each row's lanes are combined while the next row is computed, and shifted in from the top.
    Vector totals = identity;
    Vector total = identity;
    const auto finish_row = [&] {
      totals = Q6_V_valign_VVI(ReduceRuns(total, 4, kVectorBytes, combine), totals, 4);
    };
    AS_WRITTEN
    for (int32_t row = 0; row < rows; ++row, ++pixel.column) {
      KeepDmaGoing();
      finish_row();
      Share(pass, row);
      total = identity;
      AS_WRITTEN
      for (int32_t channel = 0; channel < c_.length; channel += BlockElements()) {
        const Words positions = WordNumbers(channel);
        Run(pass.first_varying, pass.end - 1, BlockOf(c_).vectors, {pixel, channel}, positions,
            varying_);
        UNROLLED
        for (int32_t j = 0; j < BlockOf(c_).vectors; ++j) {
          const bool is_full = (c_.length - 1) % BlockElements() + 1 >= (j + 1) * kWordLanes;
          const Mask inside = Q6_Q_vcmp_gt_VwVw(Q6_V_vsplat_R(c_.length), positions.words[j]);
          const Vector value = varying_[reduction.a].words[j];
          total = combine(total, is_full ? value : Q6_V_vmux_QVV(inside, value, identity));
        }
      }
    }
    finish_row();
    fixed_[pass.end - 1] = Repeated(Q6_V_vror_VR(totals, -4 * rows));
  }

  void WriteRows(Pixel pixel, int32_t rows, int32_t length) const {
    const Pass& pass = LastPass(c_);
    RunFixed(pass, 1, {pixel, 0});
    if (IsByRow(c_.output)) return Write({pixel, 0}, fixed_, 1, rows);
    AS_WRITTEN
    for (int32_t row = 0; row < rows; ++row, ++pixel.column) {
      KeepDmaGoing();
      Share(pass, row);
      AS_WRITTEN
      for (int32_t channel = 0; channel < length; channel += BlockElements()) {
        Run(pass.first_varying, pass.end, BlockOf(c_).vectors, {pixel, channel},
            WordNumbers(channel), varying_);
        Write({pixel, channel}, varying_, BlockOf(c_).vectors,
              Min(length - channel, BlockElements()));
      }
    }
  }

  // Calls visit(place) at each position, once the pass's steps before `end` are computed there.
  template <typename Visit>
  void RunAlong(const Pass& pass, int32_t end, Place place, int32_t length,
                const Visit& visit) const {
    RunFixed(pass, BlockOf(c_).vectors, place);
    Share(pass);
    AS_WRITTEN
    for (int32_t position = 0; position < length; ++position) {
      Run(pass.first_varying, end, BlockOf(c_).vectors, place, Repeated(Q6_V_vsplat_R(position)),
          varying_);
      visit(place);
      place.pixel.batch += c_.axis == 0 ? 1 : 0;
      place.pixel.row += c_.axis == 1 ? 1 : 0;
      place.pixel.column += c_.axis == 2 ? 1 : 0;
    }
  }

  void ReduceColumns(const Pass& pass, const Place& first) const {
    const tensor::Term& reduction = c_.Step(pass.end - 1);
    Words totals = Repeated(Q6_V_vsplat_R(tensor::IdentityOf(reduction.code)));
    RunAlong(pass, pass.end - 1, first, c_.length, [&](const Place&) {
      totals = Each([&](Vector a, Vector b) { return Combine(reduction.code, a, b); }, totals,
                    varying_[reduction.a]);
    });
    fixed_[pass.end - 1] = totals;
  }

  void WriteColumns(const Place& first, int32_t count) const {
    RunAlong(LastPass(c_), LastPass(c_).end, first, c_.output.varies[c_.axis] != 0 ? c_.length : 1,
             [&](const Place& place) { Write(place, varying_, BlockOf(c_).vectors, count); });
  }

  void Write(const Place& place, const Words* values, int32_t vectors, int32_t count) const {
    StoreElements(c_.output.element, AddressOf(c_.output, output_, place), values[c_.result],
                  vectors, count);
  }

  const FormulaConstants& c_;
  const Image* inputs_;
  int32_t input_count_;
  const Vector* tables_;
  const Image& output_;
  Words* fixed_;
  Words* varying_;
};

template <int kInputs>
void Formula(const FormulaConstants& c, const Image (&inputs)[kInputs], const char* tables,
             const Image& output) {
  Values values;
  const Interpreter interpreter(c, inputs, kInputs, reinterpret_cast<const Vector*>(tables), output,
                                values);
  c.axis == kLaneDimension ? interpreter.RunRows() : interpreter.RunColumns();
}

}  // namespace

// hvx_formula_N takes N inputs and the output, and hvx_table_formula_N the tables too.
FORMULA_KERNELS(hvx, Formula)

}  // namespace sluice::hexagon
