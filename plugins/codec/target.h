// A Target to and from the structs of the plugin ABI.

#ifndef PLUGINS_CODEC_TARGET_H_
#define PLUGINS_CODEC_TARGET_H_

#include "core/target/target.h"
#include "plugins/codec/arena.h"
#include "sluice_plugin.h"

namespace sluice::codec {

// The result borrows the strings of `target`.
const sluice_target* EncodeTarget(const Target& target, Arena& arena);
Target DecodeTarget(const sluice_target& encoded);

}  // namespace sluice::codec

#endif  // PLUGINS_CODEC_TARGET_H_
