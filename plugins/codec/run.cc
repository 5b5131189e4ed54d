#include "plugins/codec/run.h"

#include <cstddef>
#include <string>
#include <vector>

#include "plugins/codec/target.h"

namespace sluice::codec {
namespace {

static_assert(static_cast<int>(RunField::Kind::kMapped) == SLUICE_FIELD_MAPPED);
static_assert(sizeof(sluice_run_counters) - offsetof(sluice_run_counters, packets) ==
              sizeof(RunCounters));
static_assert(static_cast<int>(DmaMode::kRandom) == SLUICE_DMA_RANDOM);
static_assert(static_cast<int>(TraceEvent::Kind::kFork) == SLUICE_TRACE_FORK);

const sluice_run_field* EncodeField(const RunField& field, Arena& arena) {
  auto* row = arena.New<sluice_run_field>();
  row->kind = static_cast<int32_t>(field.kind);
  row->name = field.name.c_str();
  row->pool = field.pool.c_str();
  row->value = field.value;
  row->bytes = field.bytes;
  row->align = field.align;
  row->data = Borrow(field.data);
  return row;
}

std::vector<RunField> DecodeFields(std::span<const sluice_run_field* const> rows) {
  std::vector<RunField> fields;
  for (const sluice_run_field* given : rows) {
    const sluice_run_field row = Widen(given);
    fields.push_back({static_cast<RunField::Kind>(row.kind), Text(row.name), Text(row.pool),
                      row.value, row.bytes, row.align, Text(row.data)});
  }
  return fields;
}

template <typename To, typename From>
To ConvertCounters(const From& from) {
  return {.packets = from.packets,
          .cycles = from.cycles,
          .dma_stall_cycles = from.dma_stall_cycles,
          .cache_miss_cycles = from.cache_miss_cycles,
          .scalar_access_cycles = from.scalar_access_cycles,
          .dma_busy_cycles = from.dma_busy_cycles,
          .dma_bytes = from.dma_bytes,
          .interlock_cycles = from.interlock_cycles,
          .unaligned_cycles = from.unaligned_cycles,
          .slow_instruction_cycles = from.slow_instruction_cycles,
          .reload_cycles = from.reload_cycles,
          .l1_miss_cycles = from.l1_miss_cycles,
          .fork_cycles = from.fork_cycles,
          .nanoseconds = from.nanoseconds};
}

const sluice_run_counters* EncodeCounters(const RunCounters& counters, Arena& arena) {
  auto* row = arena.New<sluice_run_counters>();
  *row = ConvertCounters<sluice_run_counters>(counters);
  row->struct_size = sizeof(*row);
  return row;
}

template <typename To, typename From>
To ConvertEvent(const From& from) {
  return {static_cast<decltype(To::kind)>(from.kind), from.layer, from.start, from.cycles,
          from.bytes};
}

}  // namespace

void EncodeRunRequest(const RunRequest& request, Arena& arena, sluice_run_call& call) {
  call.target = EncodeTarget(request.target, arena);
  arena.Fill(call.objects, request.objects, [](const std::string& path) { return path.c_str(); });
  call.work_directory = request.work_directory.c_str();
  const auto encode = [&](const RunField& field) { return EncodeField(field, arena); };
  arena.Fill(call.inputs, request.inputs, encode);
  arena.Fill(call.outputs, request.outputs, encode);
  arena.Fill(call.pools, request.pools, encode);
  call.seed = request.seed;
  call.dma = static_cast<int32_t>(request.dma);
  call.wants_trace = request.trace;
  call.threads = request.threads;
  call.real_threads = request.real_threads;
  call.emulate_device = request.emulate_device;
  call.timed = request.timed;
}

RunRequest DecodeRunRequest(const sluice_run_call& call) {
  const auto objects = Rows(call.objects);
  return {.target = DecodeTarget(*call.target),
          .objects = {objects.begin(), objects.end()},
          .work_directory = Text(call.work_directory),
          .inputs = DecodeFields(Rows(call.inputs)),
          .outputs = DecodeFields(Rows(call.outputs)),
          .pools = DecodeFields(Rows(call.pools)),
          .dma = static_cast<DmaMode>(call.dma),
          .seed = call.seed,
          .trace = call.wants_trace != 0,
          .threads = call.threads,
          .real_threads = call.real_threads != 0,
          .emulate_device = call.emulate_device != 0,
          .timed = call.timed != 0};
}

void EncodeRunResult(const RunResult& result, Arena& arena, sluice_run_call& call) {
  call.returned = result.status;
  arena.Fill(call.results, result.outputs,
             [&](const std::string& bytes) { return arena.CopyBytes(bytes); });
  call.stack_bytes = result.stack_bytes;
  call.total = EncodeCounters(result.total, arena);
  arena.Fill(call.layers, result.layers,
             [&](const RunCounters& layer) { return EncodeCounters(layer, arena); });
  arena.Fill(call.trace, result.trace, ConvertEvent<sluice_trace_event, TraceEvent>);
  arena.Fill(call.trace_threads, result.trace, [](const TraceEvent& e) { return e.thread; });
}

RunResult DecodeRunResult(const sluice_run_call& call) {
  RunResult result = {.status = call.returned,
                      .stack_bytes = call.stack_bytes,
                      .total = ConvertCounters<RunCounters>(Widen(call.total))};
  for (const sluice_bytes& bytes : Rows(call.results)) result.outputs.push_back(Text(bytes));
  for (const sluice_run_counters* layer : Rows(call.layers)) {
    result.layers.push_back(ConvertCounters<RunCounters>(Widen(layer)));
  }
  const auto events = Rows(call.trace);
  const auto threads = Rows(call.trace_threads);
  for (size_t i = 0; i < events.size(); ++i) {
    if (events[i].kind < SLUICE_TRACE_COMPUTE || events[i].kind > SLUICE_TRACE_FORK) continue;
    result.trace.push_back(ConvertEvent<TraceEvent>(events[i]));
    if (i < threads.size() && threads[i] > 0 && threads[i] < call.threads) {
      result.trace.back().thread = threads[i];
    }
  }
  return result;
}

}  // namespace sluice::codec
