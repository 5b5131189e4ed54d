#include "plugins/codec/arena.h"

namespace sluice::codec {

void* Arena::Allocate(size_t bytes) {
  if (host_ != nullptr) return host_->allocate(host_, bytes);
  return blocks_.emplace_back(std::make_unique<char[]>(bytes)).get();
}

sluice_bytes Arena::CopyBytes(std::string_view bytes) {
  if (bytes.empty()) return {"", 0};
  auto* copy = static_cast<char*>(Allocate(bytes.size() + 1));
  bytes.copy(copy, bytes.size());
  return {copy, bytes.size()};
}

Settings DecodeSettings(std::span<const sluice_setting> settings) {
  Settings decoded;
  for (const sluice_setting& setting : settings) decoded[Text(setting.key)] = Text(setting.value);
  return decoded;
}

}  // namespace sluice::codec
