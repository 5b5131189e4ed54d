#include "core/ir/attributes.h"

namespace sluice {
namespace {

template <typename T>
std::span<const T> ListOf(const Attribute* value) {
  const auto* list = std::get_if<std::vector<T>>(value);
  return list != nullptr ? std::span<const T>(*list) : std::span<const T>();
}

}  // namespace

void Attributes::Set(std::string_view name, Attribute value) {
  for (Entry& entry : entries_) {
    if (entry.first == name) {
      entry.second = std::move(value);
      return;
    }
  }
  entries_.emplace_back(name, std::move(value));
}

void Attributes::Erase(std::string_view name) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.first == name; });
}

const Attribute* Attributes::Find(std::string_view name) const {
  for (const Entry& entry : entries_) {
    if (entry.first == name) return &entry.second;
  }
  return nullptr;
}

std::optional<int64_t> Attributes::Int(std::string_view name) const {
  const auto* value = std::get_if<int64_t>(Find(name));
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

std::optional<double> Attributes::Float(std::string_view name) const {
  if (const auto* value = std::get_if<double>(Find(name))) return *value;
  return Int(name);
}

std::string Attributes::String(std::string_view name) const {
  const auto* value = std::get_if<std::string>(Find(name));
  return value != nullptr ? *value : std::string();
}

std::span<const int64_t> Attributes::Ints(std::string_view name) const {
  return ListOf<int64_t>(Find(name));
}
std::span<const double> Attributes::Floats(std::string_view name) const {
  return ListOf<double>(Find(name));
}
std::span<const std::string> Attributes::Strings(std::string_view name) const {
  return ListOf<std::string>(Find(name));
}

}  // namespace sluice
