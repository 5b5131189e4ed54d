#include "core/target/target.h"

#include <algorithm>

namespace sluice {
namespace {

bool CoreComputesIn(const Pool& pool) {
  return pool.core.read && pool.core.write && pool.scope != Pool::Scope::kThread;
}

}  // namespace

const Pool* Target::FindPool(std::string_view pool_name) const {
  const auto found = std::ranges::find(pools, pool_name, &Pool::name);
  return found == pools.end() ? nullptr : &*found;
}

Pool::Scope Target::ScopeOf(std::string_view pool_name) const {
  const Pool* pool = FindPool(pool_name);
  return pool == nullptr ? Pool::Scope::kProgram : pool->scope;
}

const Pool& Target::FastPool() const { return *std::ranges::find_if(pools, CoreComputesIn); }

const Pool& Target::MainPool() const {
  return *std::find_if(pools.rbegin(), pools.rend(), CoreComputesIn);
}

}  // namespace sluice
