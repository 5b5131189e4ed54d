#ifndef BACKENDS_HEXAGON_SELECT_EMITTER_H_
#define BACKENDS_HEXAGON_SELECT_EMITTER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "backends/hexagon/select/estimate.h"
#include "backends/hexagon/select/streaming.h"
#include "core/ir/ir.h"
#include "core/pass/pass.h"
#include "core/tensor/emitter.h"

namespace sluice::hexagon {

// A constant that every tile gets whole, and aligned.
struct VectorConstant {
  ExternParam param;
  View view;
};

// Appends the ops that stand for one layer on HVX.
class Emitter : public tensor::Emitter {
 public:
  Emitter(const tensor::Emitter& layer, PassContext& context, const Memory& memory)
      : tensor::Emitter(layer), context_(context), memory_(memory) {}

  const PassContext& context() const { return context_; }
  const Memory& memory() const { return memory_; }

  VectorConstant Vectors(std::string hint, std::string bytes);

  // Gives the call and its extern their cycles.
  void Call(Extern callee, std::vector<View> views, std::vector<Expr> scalars,
            std::vector<int64_t> axes, const Cost& cost);

 private:
  PassContext& context_;
  const Memory& memory_;
};

}  // namespace sluice::hexagon

#endif  // BACKENDS_HEXAGON_SELECT_EMITTER_H_
