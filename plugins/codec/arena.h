// Memory for the C structs of one call, and the helpers that every codec shares.

#ifndef PLUGINS_CODEC_ARENA_H_
#define PLUGINS_CODEC_ARENA_H_

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <iterator>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "sluice_plugin.h"

namespace sluice::codec {

// Hands out zeroed memory: the host's if it is given one, or else its own, which ends with it.
class Arena {
 public:
  explicit Arena(sluice_host* host = nullptr) : host_(host) {}

  void* Allocate(size_t bytes);

  // For a struct that starts with its size.
  template <typename Struct>
  Struct* New() {
    auto* made = static_cast<Struct*>(Allocate(sizeof(Struct)));
    made->struct_size = sizeof(Struct);
    return made;
  }

  // Makes a SLUICE_ARRAY hold `convert` of each item.
  template <typename Array, typename Items, typename Convert>
  void Fill(Array& array, const Items& items, Convert convert) {
    using Row = std::remove_const_t<std::remove_pointer_t<decltype(array.rows)>>;
    array.count = std::size(items);
    Row* row = static_cast<Row*>(Allocate(array.count * sizeof(Row)));
    array.rows = row;
    for (const auto& item : items) *row++ = convert(item);
  }
  template <typename Array, typename Items>
  void Fill(Array& array, const Items& items) {
    Fill(array, items, [](const auto& item) { return item; });
  }

  const char* Copy(std::string_view text) { return CopyBytes(text).data; }
  sluice_bytes CopyBytes(std::string_view bytes);

 private:
  sluice_host* host_;
  std::vector<std::unique_ptr<char[]>> blocks_;
};

inline std::string_view View(const char* text) { return text == nullptr ? "" : text; }
inline std::string_view View(sluice_bytes bytes) {
  return bytes.data == nullptr ? "" : std::string_view(bytes.data, bytes.size);
}
inline std::string Text(const char* text) { return std::string(View(text)); }
inline std::string Text(sluice_bytes bytes) { return std::string(View(bytes)); }
inline sluice_bytes Borrow(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

// The rows of a SLUICE_ARRAY.
template <typename Array>
auto Rows(const Array& array) {
  return std::span(array.rows, array.rows == nullptr ? 0 : array.count);
}

using Settings = std::map<std::string, std::string>;

inline sluice_setting BorrowSetting(const Settings::value_type& setting) {
  return {setting.first.c_str(), setting.second.c_str()};
}
Settings DecodeSettings(std::span<const sluice_setting> settings);

// A struct as this version knows it: fields that its maker did not know are zero.
template <typename Struct>
Struct Widen(const Struct* given) {
  Struct known = {};
  if (given != nullptr) std::memcpy(&known, given, std::min(given->struct_size, sizeof(Struct)));
  return known;
}

}  // namespace sluice::codec

#endif  // PLUGINS_CODEC_ARENA_H_
