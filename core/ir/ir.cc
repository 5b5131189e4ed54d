#include "core/ir/ir.h"

#include <set>
#include <utility>

namespace sluice {

ValueId Function::AddScalar(std::string hint) {
  values.push_back({.name = std::move(hint)});
  return static_cast<ValueId>(values.size() - 1);
}

ValueId Function::AddBuffer(std::string hint, BufferType type) {
  values.push_back({.name = std::move(hint), .buffer = std::move(type)});
  return static_cast<ValueId>(values.size() - 1);
}

const BufferType& Function::TypeOf(ValueId buffer) const { return *values[buffer].buffer; }
BufferType& Function::TypeOf(ValueId buffer) { return *values[buffer].buffer; }

const Extern* Module::FindExtern(std::string_view name) const {
  for (const Extern& declaration : externs) {
    if (declaration.name == name) return &declaration;
  }
  return nullptr;
}

std::string Module::AddExtern(Extern declaration) {
  const std::string stem = declaration.name;
  // A backend's kernel is known by its attributes; any other extern by its name.
  const bool renamable = declaration.attributes.Has(attr::kKernel);
  std::set<std::string_view> taken;
  for (const Extern& other : externs) {
    if (!other.name.starts_with(stem)) continue;
    if ((renamable || other.name == stem) && other.attributes == declaration.attributes &&
        other.params == declaration.params && other.returns_scalar == declaration.returns_scalar) {
      return other.name;
    }
    taken.insert(other.name);
  }
  for (size_t suffix = taken.size(); taken.contains(declaration.name); ++suffix) {
    declaration.name = stem + "_" + std::to_string(suffix);
  }
  externs.push_back(std::move(declaration));
  return externs.back().name;
}

int64_t Module::AddBlob(std::string bytes) {
  auto owner = std::make_shared<const std::string>(std::move(bytes));
  blobs.push_back({.bytes = *owner, .owner = owner});
  return static_cast<int64_t>(blobs.size() - 1);
}

int64_t ElementBytes(ElementType type) {
  constexpr int64_t kBytes[] = {1, 1, 2, 4, 8, 4, 2, 2, 2};
  return kBytes[static_cast<int>(type)];
}

std::string_view ElementName(ElementType type) {
  constexpr std::string_view kNames[] = {"i8",  "u8",  "i16", "i32", "i64",
                                         "f32", "u16", "f16", "bf16"};
  return kNames[static_cast<int>(type)];
}

std::string_view ModeName(Mode mode) {
  constexpr std::string_view kNames[] = {"in", "out", "inout", "scratch"};
  return kNames[static_cast<int>(mode)];
}

std::string_view OpName(const Op& op) {
  constexpr std::string_view kNames[] = {
      "let",    "load", "store", "fill", "alloc", "free",     "constant", "copy",   "copy.async",
      "commit", "wait", "call",  "for",  "if",    "abort_if", "parallel", "barrier"};
  return op.kind == OpKind::kOther ? op.name : kNames[static_cast<int>(op.kind)];
}

}  // namespace sluice
