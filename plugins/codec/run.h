// A backend's run, to and from the structs of the plugin ABI.

#ifndef PLUGINS_CODEC_RUN_H_
#define PLUGINS_CODEC_RUN_H_

#include "core/pass/backend.h"
#include "plugins/codec/arena.h"
#include "sluice_plugin.h"

namespace sluice::codec {

// `call` borrows from `request`.
void EncodeRunRequest(const RunRequest& request, Arena& arena, sluice_run_call& call);
RunRequest DecodeRunRequest(const sluice_run_call& call);

void EncodeRunResult(const RunResult& result, Arena& arena, sluice_run_call& call);
RunResult DecodeRunResult(const sluice_run_call& call);

}  // namespace sluice::codec

#endif  // PLUGINS_CODEC_RUN_H_
