#include "tools/tensors/compare.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace sluice::tensors {
namespace {

constexpr double kAbsoluteTolerance = 1e-5;
constexpr int64_t kValuesPreviewed = 12;
constexpr size_t kDifferencesShown = 5;

// Wide enough for every element type.
using Number = long double;

struct Tolerance {
  double value;
  const char* text;
};

// A 16-bit float may differ in its last place.
Tolerance RelativeTolerance(ElementType element) {
  if (element == ElementType::kF16) return {1e-3, "1e-3"};
  return element == ElementType::kBf16 ? Tolerance{8e-3, "8e-3"} : Tolerance{1e-4, "1e-4"};
}

template <typename Element>
Number Load(const std::string& bytes, int64_t index) {
  Element element;
  std::memcpy(&element, &bytes[index * sizeof(Element)], sizeof(Element));
  return element;
}

Number At(const Spec& spec, const std::string& bytes, int64_t index) {
  switch (spec.element) {
    case ElementType::kI8:
      return Load<int8_t>(bytes, index);
    case ElementType::kU8:
      return Load<uint8_t>(bytes, index);
    case ElementType::kI16:
      return Load<int16_t>(bytes, index);
    case ElementType::kU16:
      return Load<uint16_t>(bytes, index);
    case ElementType::kI32:
      return Load<int32_t>(bytes, index);
    case ElementType::kI64:
      return Load<int64_t>(bytes, index);
    case ElementType::kF32:
      return Load<float>(bytes, index);
    case ElementType::kF16:
    case ElementType::kBf16:
      return FromHalf(spec.element, static_cast<uint16_t>(Load<uint16_t>(bytes, index)));
  }
  return 0;
}

std::string Text(const Spec& spec, Number number) {
  return IsFloat(spec.element) ? absl::StrFormat("%.7g", number) : absl::StrFormat("%.0f", number);
}

std::string Position(const Spec& spec, int64_t index) {
  std::vector<int64_t> position(spec.shape.size());
  for (size_t d = position.size(); d-- > 0; index /= spec.shape[d]) {
    position[d] = index % spec.shape[d];
  }
  return absl::StrCat("[", absl::StrJoin(position, ", "), "]");
}

// 0 if they match.
Number Distance(const Spec& spec, Number actual, Number expected) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return 0;
  const Number distance = std::abs(actual - expected);
  if (!std::isfinite(distance)) return std::numeric_limits<Number>::infinity();
  const bool near =
      distance <= kAbsoluteTolerance + RelativeTolerance(spec.element).value * std::abs(expected);
  return near && IsFloat(spec.element) ? 0 : distance;
}

}  // namespace

std::string Preview(const Spec& spec, const std::string& bytes) {
  std::string text = spec.Title() + ":";
  for (int64_t i = 0; i < std::min(spec.Elements(), kValuesPreviewed); ++i) {
    absl::StrAppend(&text, " ", Text(spec, At(spec, bytes, i)));
  }
  return spec.Elements() > kValuesPreviewed ? text + " ..." : text;
}

std::string Difference(const Spec& spec, const std::string& actual, const std::string& expected) {
  if (actual == expected) return "";
  std::vector<int64_t> shown;
  int64_t count = 0;
  int64_t worst = 0;
  Number worst_distance = 0;
  for (int64_t i = 0; i < spec.Elements(); ++i) {
    const Number distance = Distance(spec, At(spec, actual, i), At(spec, expected, i));
    if (distance == 0) continue;
    ++count;
    if (shown.size() < kDifferencesShown) shown.push_back(i);
    if (distance > worst_distance) {
      worst_distance = distance;
      worst = i;
    }
  }
  if (count == 0) return "";
  if (worst > shown.back()) shown.push_back(worst);
  std::string text = absl::StrCat("in ", count, " of ", spec.Elements(), " values, by at most ",
                                  Text(spec, worst_distance));
  if (IsFloat(spec.element)) absl::StrAppend(&text, ", not", ToleranceNote(spec));
  for (const int64_t i : shown) {
    absl::StrAppend(&text, "\n  at ", Position(spec, i), ": ", Text(spec, At(spec, actual, i)),
                    ", expected ", Text(spec, At(spec, expected, i)));
  }
  return text;
}

std::string ToleranceNote(const Spec& spec) {
  if (!IsFloat(spec.element)) return "";
  return absl::StrCat(" within 1e-5 + ", RelativeTolerance(spec.element).text, " * |expected|");
}

}  // namespace sluice::tensors
