// Proves that a compile's passes changed no value, or names the pass that did.

#ifndef TOOLS_DRIVER_VALUE_PROOF_H_
#define TOOLS_DRIVER_VALUE_PROOF_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/check/values/against.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "core/pass/registry.h"

namespace sluice {

class ValueProof {
 public:
  struct Result : Agreement {
    std::vector<std::string> left_out;  // The passes whose work it says nothing of.
  };

  ValueProof() = default;
  explicit ValueProof(Module source) : source_(std::move(source)) {}

  // Takes `source` as the start instead, leaving out the passes so far.
  void StartFrom(Module source);
  // For each pass that is not Sluice's own, in order.
  void AddPass(const RegisteredPass& pass, Module before, Module after);
  // `planned` is free of hazards. A pass that did not say whether it changes values, and does, is
  // added to `warnings`.
  absl::StatusOr<Result> Prove(const Module& planned, std::vector<Remark>& warnings) const;

 private:
  struct ForeignPass {
    RegisteredPass pass;
    Module before;
    Module after;
  };

  Module source_;
  std::vector<std::string> earlier_passes_;
  std::vector<ForeignPass> passes_;
};

}  // namespace sluice

#endif  // TOOLS_DRIVER_VALUE_PROOF_H_
