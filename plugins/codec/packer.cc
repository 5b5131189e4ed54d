#include "plugins/codec/packer.h"

#include <algorithm>
#include <utility>

namespace sluice::codec {
namespace {

constexpr int64_t kNoPin = -1;

sluice_status ServePacker(void* user, sluice_pack_call* call) {
  pack::Problem problem;
  for (const sluice_pack_buffer* given : Rows(call->buffers)) {
    const sluice_pack_buffer row = Widen(given);
    pack::Buffer buffer = {.lower = row.lower,
                           .upper = row.upper,
                           .size = row.size,
                           .alignment = row.alignment,
                           .slack = row.slack,
                           .lowest = row.lowest};
    if (row.pin != kNoPin) buffer.pin = row.pin;
    for (const sluice_pack_gap& gap : Rows(row.gaps)) {
      buffer.gaps.push_back({gap.lower, gap.upper, gap.window_lower, gap.window_upper});
    }
    problem.push_back(std::move(buffer));
  }
  const pack::Solution solution = (*static_cast<const pack::Algorithm*>(user))(
      problem, {call->good_enough, call->capacity, call->steps});
  if (solution.offsets.size() != problem.size()) return SLUICE_FAILED;
  std::ranges::copy(solution.offsets, call->offsets);
  call->lower_bound = solution.lower_bound;
  return SLUICE_OK;
}

}  // namespace

const sluice_packer* ExportPacker(const char* name, const char* help,
                                  const pack::Algorithm& algorithm, Arena& arena) {
  auto* packer = arena.New<sluice_packer>();
  packer->name = name;
  packer->help = help;
  packer->run = ServePacker;
  packer->user = const_cast<pack::Algorithm*>(&algorithm);
  return packer;
}

sluice_pack_call& EncodePackCall(const pack::Problem& problem, const pack::Goal& goal,
                                 Arena& arena) {
  auto* call = arena.New<sluice_pack_call>();
  arena.Fill(call->buffers, problem, [&](const pack::Buffer& buffer) {
    auto* row = arena.New<sluice_pack_buffer>();
    row->lower = buffer.lower;
    row->upper = buffer.upper;
    row->size = buffer.size;
    row->alignment = buffer.alignment;
    row->slack = buffer.slack;
    row->lowest = buffer.lowest;
    row->pin = buffer.pin.value_or(kNoPin);
    arena.Fill(row->gaps, buffer.gaps, [](const pack::Gap& gap) {
      return sluice_pack_gap{gap.lower, gap.upper, gap.window_lower, gap.window_upper};
    });
    return row;
  });
  call->good_enough = goal.good_enough;
  call->capacity = goal.capacity;
  call->steps = goal.steps;
  call->offsets = static_cast<int64_t*>(arena.Allocate(problem.size() * sizeof(int64_t)));
  return *call;
}

pack::Solution DecodeSolution(const sluice_pack_call& call) {
  return {{call.offsets, call.offsets + call.buffers.count}, call.lower_bound};
}

pack::Algorithm ImportPacker(const sluice_packer& packer, sluice_host* host) {
  return [run = packer.run, user = packer.user, host](const pack::Problem& problem,
                                                      const pack::Goal& goal) {
    Arena arena;
    sluice_pack_call& call = EncodePackCall(problem, goal, arena);
    call.host = host;
    return run(user, &call) == SLUICE_OK ? DecodeSolution(call) : pack::Solution();
  };
}

}  // namespace sluice::codec
