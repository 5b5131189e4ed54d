// What a Builder has collected, and the ops that it stands for.

#ifndef FRONTENDS_GRAPH_INSTRUCTIONS_H_
#define FRONTENDS_GRAPH_INSTRUCTIONS_H_

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "core/ir/ir.h"
#include "core/tensor/tensor.h"
#include "frontends/graph/value.h"

namespace sluice::graph {

struct Instruction {
  // Of a whole tensor. Or one side is [outer, trips, inner], and the other is its part for the
  // current trip of the innermost loop.
  struct Copy {
    enum class Sequence : uint8_t { kNeither, kSource, kDestination };
    Tensor source;
    Tensor destination;
    Sequence sequence = Sequence::kNeither;
  };
  // Of a user's function. A result other than 0 ends the run.
  struct Call {
    Extern callee;
    std::vector<Tensor> arrays;
    std::vector<int64_t> axes;
    int64_t cycles = 0;
  };
  struct BeginLoop {
    int64_t trips = 0;
  };
  struct EndLoop {};
  using Action = std::variant<tensor::AnyOperator, Copy, Call, BeginLoop, EndLoop>;

  Action action;
  int32_t layer = -1;

  // All that it reads or writes.
  std::vector<Tensor*> Tensors();
};

// Constants that are the same bytes in memory share a buffer.
using ConstantKey = std::tuple<const char*, size_t, ElementType>;
inline ConstantKey KeyOf(const Tensor& constant) {
  return {constant.data.data(), constant.data.size(), constant.element};
}

// Writes each state's next value into it, as soon as nothing needs the old one. `next` maps the one
// buffer to the other. Where it can, the operator that computes the value writes it there.
void StoreStates(const Function& function, const std::map<ValueId, ValueId>& next,
                 std::vector<Instruction>& instructions);

// Gives the function its body. A buffer is defined at its first use, and named as `names` says.
void EmitInstructions(std::vector<Instruction>& instructions,
                      const std::map<ValueId, std::string>& names, Module& module);

}  // namespace sluice::graph

#endif  // FRONTENDS_GRAPH_INSTRUCTIONS_H_
