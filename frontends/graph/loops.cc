#include "frontends/graph/loops.h"

#include <algorithm>

#include "core/ir/status_macros.h"

namespace sluice::graph {
namespace {

using Sequence = Instruction::Copy::Sequence;

absl::Status Assign(Builder& builder, const Tensor& source, const Tensor& destination) {
  return builder.Append(Instruction::Copy{WithRank(source, 1), WithRank(destination, 1)});
}

Result CopyOf(Builder& builder, const Tensor& tensor) {
  SLUICE_ASSIGN_OR_RETURN(Tensor copy, builder.NewTensor(tensor.element, tensor.shape));
  SLUICE_RETURN_IF_ERROR(Assign(builder, tensor, copy));
  return copy;
}

}  // namespace

Result Trip::Read(const Tensor& sequence) {
  const Shape shape = {sequence.shape[0], sequence.shape[2]};
  if (trips_ == 1) return sequence.Reshaped(shape);
  SLUICE_ASSIGN_OR_RETURN(Tensor row, builder_.NewTensor(sequence.element, shape));
  SLUICE_RETURN_IF_ERROR(builder_.Append(Instruction::Copy{sequence, row, Sequence::kSource}));
  return row;
}

Result Trip::Write(const Tensor& row) {
  const Shape shape = {row.shape[0], trips_, row.shape[1]};
  if (trips_ == 1) return row.Reshaped(shape);
  SLUICE_ASSIGN_OR_RETURN(Tensor sequence, builder_.NewTensor(row.element, shape));
  SLUICE_RETURN_IF_ERROR(builder_.Append(Instruction::Copy{row, sequence, Sequence::kDestination}));
  return sequence;
}

absl::Status Repeat(Builder& builder, int64_t trips, std::vector<Tensor>& carried,
                    absl::FunctionRef<absl::Status(Trip&)> body) {
  Trip trip(builder, trips);
  if (trips == 1) return body(trip);
  for (Tensor& tensor : carried) {
    SLUICE_ASSIGN_OR_RETURN(tensor, CopyOf(builder, tensor));
  }
  const std::vector<Tensor> buffers = carried;
  SLUICE_RETURN_IF_ERROR(builder.Append(Instruction::BeginLoop{trips}));
  SLUICE_RETURN_IF_ERROR(body(trip));
  for (size_t i = 0; i < carried.size(); ++i) {
    if (carried[i].element != buffers[i].element || carried[i].shape != buffers[i].shape) {
      return Invalid("a tensor of shape ", ShapeText(buffers[i].shape),
                     " changes its shape or type from one trip to the next");
    }
    // The buffers that are assigned first would lose what this one is to get.
    if (std::ranges::count(std::span(buffers).first(i), carried[i].buffer, &Tensor::buffer) > 0) {
      SLUICE_ASSIGN_OR_RETURN(carried[i], CopyOf(builder, carried[i]));
    }
  }
  for (size_t i = 0; i < carried.size(); ++i) {
    if (carried[i].buffer == buffers[i].buffer) continue;
    SLUICE_RETURN_IF_ERROR(Assign(builder, carried[i], buffers[i]));
  }
  carried = buffers;
  return builder.Append(Instruction::EndLoop{});
}

Result ForLoop(Builder& builder, const Tensor& tensor) {
  return builder.IsParam(tensor) ? CopyOf(builder, tensor) : tensor;
}

}  // namespace sluice::graph
