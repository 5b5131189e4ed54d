#include "frontends/tflite/evaluate.h"

#include <span>
#include <variant>

namespace sluice::tflite {
namespace {

std::string Rearranged(const tensor::Rearrange& op) {
  const int64_t element_bytes = ElementBytes(op.input.element);
  const int64_t elements = op.output.Elements();
  std::vector<int64_t> strides;
  for (int64_t source : op.sources) {
    strides.push_back(element_bytes *
                      tensor::Product(std::span(op.input.shape).subspan(source + 1)));
  }
  std::string bytes;
  for (int64_t element = 0; element < elements; ++element) {
    int64_t offset = 0;
    for (int64_t d = std::ssize(strides) - 1, rest = element; d >= 0; --d) {
      offset += (op.starts[d] + rest % op.output.shape[d] * op.steps[d]) * strides[d];
      rest /= op.output.shape[d];
    }
    bytes += op.input.data.substr(offset, element_bytes);
  }
  return bytes;
}

std::string Joined(const tensor::Concat& op) {
  const int64_t rows = op.output.shape[0];
  std::string bytes;
  for (int64_t row = 0; row < rows; ++row) {
    for (std::string_view data : {op.a.data, op.b.data}) {
      bytes += data.substr(data.size() / rows * row, data.size() / rows);
    }
  }
  return bytes;
}

std::string LookedUp(const tensor::Lookup& op) {
  const int64_t element_bytes = ElementBytes(op.table.element);
  std::string bytes;
  for (unsigned char index : op.input.data) {
    bytes += op.table.data.substr(index * element_bytes, element_bytes);
  }
  return bytes;
}

}  // namespace

bool CanEvaluate(const tensor::Operator& op) {
  return std::holds_alternative<tensor::Rearrange>(op) ||
         std::holds_alternative<tensor::Concat>(op) || std::holds_alternative<tensor::Lookup>(op);
}

std::string Evaluate(const tensor::Operator& op) {
  if (const auto* rearrange = std::get_if<tensor::Rearrange>(&op)) {
    return Rearranged(tensor::Simplified(*rearrange));
  }
  if (const auto* concat = std::get_if<tensor::Concat>(&op)) return Joined(*concat);
  return LookedUp(std::get<tensor::Lookup>(op));
}

}  // namespace sluice::tflite
