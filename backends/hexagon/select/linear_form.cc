#include "backends/hexagon/select/linear_form.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "core/ir/integers.h"
#include "core/tensor/fixed_point.h"

namespace sluice::hexagon {
namespace {

using Case = LinearForm::Exception;
using tensor::Binary;

constexpr int32_t kMaxShift = 7;
// What another digit and an exception cost, in HVX operations.
constexpr int32_t kDigitCost = 2;
constexpr int32_t kExceptionCost = 1;

double Real(const tensor::Scale& scale) { return std::ldexp(scale.multiplier, scale.shift - 31); }

int32_t Apply(const tensor::Scale& scale, int32_t x) {
  return tensor::Rescale(x, scale.multiplier, scale.shift);
}

std::vector<Case> EveryCase(const Binary& op) {
  std::vector<int32_t> addends;
  for (int32_t b = INT8_MIN; b <= INT8_MAX; ++b) {
    const int32_t y = Apply(op.b_scale, (b - op.b_zero_point) << Binary::kAddShift);
    addends.push_back(op.kind == Binary::Kind::kSub ? -y : y);
  }
  std::vector<Case> cases;
  for (int32_t a = INT8_MIN; a <= INT8_MAX; ++a) {
    const int32_t x = Apply(op.a_scale, (a - op.a_zero_point) << Binary::kAddShift);
    for (int32_t b = INT8_MIN; b <= INT8_MAX; ++b) {
      const int64_t sum = Apply(op.scale, x + addends[b - INT8_MIN]);
      cases.push_back({a, b,
                       static_cast<int32_t>(std::clamp<int64_t>(sum + op.finish.zero_point,
                                                                op.finish.min, op.finish.max))});
    }
  }
  return cases;
}

// The result is near floor(At(a, b)).
struct Plane {
  double a;
  double b;
  double origin;

  double At(int32_t x, int32_t y) const { return a * x + b * y + origin; }
};

Plane PlaneOf(const Binary& op) {
  const double scale = std::ldexp(Real(op.scale), Binary::kAddShift);
  const double a = scale * Real(op.a_scale);
  const double b = scale * Real(op.b_scale) * (op.kind == Binary::Kind::kSub ? -1 : 1);
  return {a, b, op.finish.zero_point + 0.5 - a * op.a_zero_point - b * op.b_zero_point};
}

// The most bits below the point at which the top digit and its sums fit; negative if none.
int32_t TopShift(const Plane& plane) {
  const double sum = 128 * (std::abs(plane.a) + std::abs(plane.b)) + std::abs(plane.origin) + 1;
  const double room =
      std::min(INT16_MAX / sum, 126 / std::max(std::abs(plane.a), std::abs(plane.b)));
  return room >= 1 << kMaxShift ? kMaxShift : room >= 1 ? std::ilogb(room) : -1;
}

// Writes a * x + b * y + origin in digits. Each bias keeps its sum above 0.
LinearForm ToDigits(int64_t a, int64_t b, int64_t origin, int32_t digits, int32_t shift) {
  LinearForm form = {.digit_count = digits, .shift = shift};
  origin += INT8_MIN * (a + b);
  for (int32_t i = 0; i < digits; ++i) {
    LinearForm::Digit& digit = form.digits[i];
    digit.a = static_cast<int8_t>(a);
    digit.b = static_cast<int8_t>(b);
    const int32_t least = -UINT8_MAX * (std::min(digit.a, 0) + std::min(digit.b, 0));
    digit.bias =
        static_cast<uint16_t>(i + 1 < digits ? least + Modulo(origin - least, 256) : origin);
    a = (a - digit.a) / 256;
    b = (b - digit.b) / 256;
    origin = (origin - digit.bias) / 256;
  }
  return form;
}

// Lists the cases that `form` gets wrong, as the kernel computes it. False if they are too many.
bool FindExceptions(const std::vector<Case>& cases, const tensor::Output& finish,
                    LinearForm& form) {
  form.exception_count = 0;
  for (const Case& wanted : cases) {
    uint16_t sum = 0;
    for (int32_t i = 0; i < form.digit_count; ++i) {
      const LinearForm::Digit& digit = form.digits[i];
      sum = (sum >> 8) + digit.a * (wanted.a - INT8_MIN) + digit.b * (wanted.b - INT8_MIN) +
            digit.bias;
    }
    const int32_t result = static_cast<int16_t>(sum) >> form.shift;
    if (std::clamp(result, finish.min, finish.max) == wanted.result) continue;
    if (form.exception_count == kMaxExceptions) return false;
    form.exceptions[form.exception_count++] = wanted;
  }
  return true;
}

int32_t Cost(const LinearForm& form) {
  return kDigitCost * form.digit_count + kExceptionCost * form.exception_count;
}

}  // namespace

std::optional<LinearForm> FindLinearForm(const Binary& op) {
  const Plane plane = PlaneOf(op);
  const int32_t shift = TopShift(plane);
  if (shift < 0) return std::nullopt;
  const std::vector<Case> cases = EveryCase(op);
  // Only sums this near a boundary tell good candidates apart.
  std::vector<Case> close;
  for (const Case& each : cases) {
    if (std::abs(std::remainder(plane.At(each.a, each.b), 1)) < 1e-3) close.push_back(each);
  }

  std::optional<LinearForm> best;
  for (int32_t digits = 1; digits <= kMaxDigits; ++digits) {
    const int32_t bits = shift + 8 * (digits - 1);
    const auto fixed = [&](double value) { return std::llround(std::ldexp(value, bits)); };
    for (const int32_t a : {0, -1, 1}) {
      for (const int32_t b : {0, -1, 1}) {
        for (const int32_t origin : {0, -8, 8, -24, 24, -48, 48, -96, 96}) {
          LinearForm form = ToDigits(fixed(plane.a) + a, fixed(plane.b) + b,
                                     fixed(plane.origin) + origin, digits, shift);
          const auto improves = [&](const std::vector<Case>& tried) {
            return FindExceptions(tried, op.finish, form) && (!best || Cost(form) < Cost(*best));
          };
          if (improves(close) && improves(cases)) best = form;
        }
      }
    }
  }
  return best;
}

}  // namespace sluice::hexagon
