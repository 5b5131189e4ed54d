// Packing algorithms to and from C functions. Both the host and plugins call them.

#ifndef PLUGINS_CODEC_PACKER_H_
#define PLUGINS_CODEC_PACKER_H_

#include "core/pass/packing.h"
#include "plugins/codec/arena.h"
#include "sluice_plugin.h"

namespace sluice::codec {

// The result borrows all three.
const sluice_packer* ExportPacker(const char* name, const char* help,
                                  const pack::Algorithm& algorithm, Arena& arena);
pack::Algorithm ImportPacker(const sluice_packer& packer, sluice_host* host);

// Sets all but `host`.
sluice_pack_call& EncodePackCall(const pack::Problem& problem, const pack::Goal& goal,
                                 Arena& arena);
pack::Solution DecodeSolution(const sluice_pack_call& call);

}  // namespace sluice::codec

#endif  // PLUGINS_CODEC_PACKER_H_
