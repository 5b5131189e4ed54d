// Carries a struct between a runner and its plugin inside QEMU. Both ends come from one build, so
// the encoding has no version.
//
// A value is trivially copyable, a string, a vector of values, or a struct of values that has
//   auto Fields() { return std::tie(...); }

#ifndef BACKENDS_SIM_MESSAGE_H_
#define BACKENDS_SIM_MESSAGE_H_

#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace sluice::sim {
namespace message {

class Writer {
 public:
  void Bytes(const void* data, size_t size) { bytes_.append(static_cast<const char*>(data), size); }
  bool CanHold(size_t) const { return true; }
  std::string Take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

class Reader {
 public:
  explicit Reader(const std::string& bytes) : bytes_(bytes) {}

  void Bytes(void* data, size_t size) {
    if (!CanHold(size)) return;
    std::memcpy(data, bytes_.data() + position_, size);
    position_ += size;
  }
  bool CanHold(size_t size) { return ok_ = ok_ && size <= bytes_.size() - position_; }
  bool Finished() const { return ok_ && position_ == bytes_.size(); }

 private:
  const std::string& bytes_;
  size_t position_ = 0;
  bool ok_ = true;
};

// Reads or writes `value`, depending on the stream.
template <typename Stream, typename T>
void Transfer(Stream& stream, T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    stream.Bytes(&value, sizeof(T));
  } else if constexpr (requires { value.Fields(); }) {
    std::apply([&](auto&... field) { (Transfer(stream, field), ...); }, value.Fields());
  } else {
    size_t size = value.size();
    Transfer(stream, size);
    if (!stream.CanHold(size)) return;
    value.resize(size);
    for (auto& element : value) Transfer(stream, element);
  }
}

}  // namespace message

template <typename T>
std::string Encode(T value) {
  message::Writer writer;
  message::Transfer(writer, value);
  return writer.Take();
}

template <typename T>
std::optional<T> Decode(const std::string& bytes) {
  message::Reader reader(bytes);
  T value;
  message::Transfer(reader, value);
  if (!reader.Finished()) return std::nullopt;
  return value;
}

}  // namespace sluice::sim

#endif  // BACKENDS_SIM_MESSAGE_H_
