// How a file encodes its tensors' values, apart from what any operator makes of them.

#ifndef FRONTENDS_TFLITE_ENCODING_H_
#define FRONTENDS_TFLITE_ENCODING_H_

#include <optional>

#include "absl/status/status.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "frontends/tflite/model_file.h"

namespace sluice::tflite {

// Refuses a tensor whose data is in another file, or whose scale is not the whole of its
// quantisation. Any later complaint would be about a symptom. `module` names the file.
absl::Status CheckEncodings(const ModelFile& file, const Module& module);

// One warning for all the scales that no real data could have given.
std::optional<Remark> FindFailedCalibration(const ModelFile& file);

}  // namespace sluice::tflite

#endif  // FRONTENDS_TFLITE_ENCODING_H_
