#include "plugins/codec/target.h"

#include <string>

namespace sluice::codec {
namespace {

// Both forms name their fields alike, so one list of fields serves both directions.
void Assign(int64_t from, int64_t& to) { to = from; }
void Assign(bool from, int32_t& to) { to = from; }
void Assign(int32_t from, bool& to) { to = from != 0; }
void Assign(const std::string& from, const char*& to) { to = from.c_str(); }
void Assign(const char* from, std::string& to) { to = Text(from); }
void Assign(Access from, int32_t& to) {
  to = (from.read ? SLUICE_READ : 0) | (from.write ? SLUICE_WRITE : 0);
}
void Assign(int32_t from, Access& to) {
  to = {.read = (from & SLUICE_READ) != 0, .write = (from & SLUICE_WRITE) != 0};
}
static_assert(static_cast<int>(Pool::Scope::kThread) == SLUICE_SCOPE_THREAD);
void Assign(Pool::Scope from, int64_t& to) { to = static_cast<int64_t>(from); }
void Assign(int64_t from, Pool::Scope& to) { to = static_cast<Pool::Scope>(from); }

void AssignPool(const auto& from, auto& to) {
  Assign(from.name, to.name);
  Assign(from.section, to.section);
  Assign(from.size, to.size);
  Assign(from.align, to.align);
  Assign(from.core, to.core);
  Assign(from.dma, to.dma);
  Assign(from.holds_constants, to.holds_constants);
  Assign(from.constants_apart, to.constants_apart);
  Assign(from.application_only, to.application_only);
  Assign(from.cycles_per_kib, to.cycles_per_kib);
  Assign(from.scalar_access_cycles, to.scalar_access_cycles);
  Assign(from.scope, to.scope);
}

void AssignEngine(const auto& from, auto& to) {
  Assign(from.name, to.name);
  Assign(from.state_pool, to.state_pool);
  Assign(from.state_bytes, to.state_bytes);
  Assign(from.state_align, to.state_align);
  Assign(from.ring_descriptors, to.ring_descriptors);
  Assign(from.max_length, to.max_length);
  Assign(from.max_width, to.max_width);
  Assign(from.max_rows, to.max_rows);
  Assign(from.max_stride, to.max_stride);
  Assign(from.descriptor_cycles, to.descriptor_cycles);
  Assign(from.row_cycles, to.row_cycles);
  Assign(from.bytes_per_cycle, to.bytes_per_cycle);
  Assign(from.issue_cycles, to.issue_cycles);
  Assign(from.base_address, to.base_address);
  Assign(from.channel, to.channel);
  Assign(from.queues, to.queues);
}

void AssignMachine(const auto& from, auto& to) {
  Assign(from.name, to.name);
  Assign(from.backend, to.backend);
  Assign(from.triple, to.triple);
  Assign(from.cpu, to.cpu);
  Assign(from.features, to.features);
  Assign(from.float_abi, to.float_abi);
  Assign(from.position_independent, to.position_independent);
  Assign(from.macs_per_cycle, to.macs_per_cycle);
  Assign(from.threads, to.threads);
  Assign(from.fork_cycles, to.fork_cycles);
  Assign(from.device_triple, to.device_triple);
  Assign(from.device_cpu, to.device_cpu);
  Assign(from.device_features, to.device_features);
}

}  // namespace

const sluice_target* EncodeTarget(const Target& target, Arena& arena) {
  auto* encoded = arena.New<sluice_target>();
  AssignMachine(target, *encoded);
  arena.Fill(encoded->pools, target.pools, [&](const Pool& pool) {
    auto* row = arena.New<sluice_pool>();
    AssignPool(pool, *row);
    return row;
  });
  arena.Fill(encoded->dma_engines, target.dma_engines, [&](const DmaEngine& engine) {
    auto* row = arena.New<sluice_dma_engine>();
    AssignEngine(engine, *row);
    return row;
  });
  arena.Fill(encoded->backend_options, target.backend_options, BorrowSetting);
  return encoded;
}

Target DecodeTarget(const sluice_target& encoded) {
  Target target;
  AssignMachine(encoded, target);
  for (const sluice_pool* pool : Rows(encoded.pools)) {
    AssignPool(*pool, target.pools.emplace_back());
  }
  for (const sluice_dma_engine* engine : Rows(encoded.dma_engines)) {
    AssignEngine(*engine, target.dma_engines.emplace_back());
  }
  target.backend_options = DecodeSettings(Rows(encoded.backend_options));
  return target;
}

}  // namespace sluice::codec
