// Packing algorithms to and from C functions. Both ends of the border call them.

#ifndef PLUGINS_CODEC_PACKER_H_
#define PLUGINS_CODEC_PACKER_H_

#include "core/pass/packing.h"
#include "plugins/codec/arena.h"
#include "sluice_plugin.h"

namespace sluice::codec {

// The result borrows all three.
const sluice_packer* ExportPacker(const char* name, const char* help,
                                  const pack::Algorithm& algorithm, Arena& arena);
pack::Algorithm ImportPacker(const sluice_packer& packer);

}  // namespace sluice::codec

#endif  // PLUGINS_CODEC_PACKER_H_
