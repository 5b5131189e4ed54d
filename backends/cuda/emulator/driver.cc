// The functions that the emulator exports. Device memory is the host's own, and a launch runs to
// its end.

#include <dlfcn.h>
#include <sys/mman.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backends/cuda/emulator/block.h"
#include "backends/cuda/emulator/settings.h"
#include "backends/cuda/runtime/driver_api.h"
#include "backends/cuda/runtime/emulated.h"
#include "backends/cuda/runtime/shapes.h"
#include "backends/host/guarded_memory.h"

namespace sluice::cuda {
namespace {

constexpr int kLaunchFailed = 719;
// The most local memory that a GPU gives a thread.
constexpr size_t kStackBytes = size_t{512} << 10;
constexpr size_t kGuardBytes = size_t{64} << 10;

struct Driver {
  EmulatorSettings settings;
  std::vector<std::span<char>> stacks;
  void* last_asker = nullptr;  // The function that last asked for more shared memory,
  unsigned granted_bytes = 0;  // and how much.
  std::string error;
};

Driver& TheDriver() {
  static auto* const driver = new Driver;
  return *driver;
}

int Fail(std::string text) {
  TheDriver().error = std::move(text);
  return kLaunchFailed;
}

bool HaveStacks(size_t count) {
  std::vector<std::span<char>>& stacks = TheDriver().stacks;
  while (stacks.size() < count) {
    void* start = mmap(nullptr, kGuardBytes + kStackBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED || mprotect(start, kGuardBytes, PROT_NONE) != 0) return false;
    stacks.emplace_back(static_cast<char*>(start) + kGuardBytes, kStackBytes);
  }
  return true;
}

int Launch(void* function, unsigned blocks, unsigned threads, unsigned shared_bytes,
           void** arguments) {
  Driver& driver = TheDriver();
  if (shared_bytes > (function == driver.last_asker ? driver.granted_bytes : 0)) {
    return Fail("a launch takes more shared memory than it asked for");
  }
  const auto shared = host::GuardedMemory::Create(shared_bytes, kSharedAlign, driver.settings.seed);
  if (!shared.ok() || !HaveStacks(threads)) return Fail("there is no memory for a block");
  Block block(driver.settings, std::span(driver.stacks).first(threads), **shared);
  for (unsigned index = 0; index < blocks; ++index) {
    std::string fault = block.Run(reinterpret_cast<Block::Entry>(function), arguments, index);
    if (!fault.empty()) return Fail(std::move(fault));
  }
  const std::optional<int64_t> stray = (*shared)->FindStrayWrite();
  if (!stray) return 0;
  return Fail(absl::StrCat("a block wrote byte ", *stray, " of its shared memory, which has ",
                           shared_bytes, " bytes"));
}

}  // namespace

extern "C" {

void sluice_emulator_set_up(const EmulatorSettings* settings) { TheDriver().settings = *settings; }
const char* sluice_emulator_describe(uintptr_t address) {
  TheDriver().error = Block::IsRunning() ? Block::Current().DescribeStrayAccess(address) : "";
  return TheDriver().error.c_str();
}

int cuLibraryLoadData(void** library, const void*, void*, void**, unsigned, void*, void**,
                      unsigned) {
  *library = TheDriver().settings.library;
  return 0;
}
int cuLibraryUnload(void*) { return 0; }
int cuLibraryGetKernel(void** kernel, void* library, const char* name) {
  *kernel = dlsym(library, name);
  return *kernel != nullptr ? 0 : Fail(absl::StrCat("there is no entry ", name));
}
int cuKernelGetFunction(void** function, void* kernel) {
  *function = kernel;
  return 0;
}
int cuFuncSetAttribute(void* function, int attribute, int value) {
  if (attribute != kMaxDynamicSharedBytes) return Fail("the attribute is unknown");
  TheDriver().last_asker = function;
  TheDriver().granted_bytes = value;
  return 0;
}
int cuLaunchKernel(void* function, unsigned blocks_x, unsigned, unsigned, unsigned threads_x,
                   unsigned, unsigned, unsigned shared_bytes, void*, void** arguments, void**) {
  return Launch(function, blocks_x, threads_x, shared_bytes, arguments);
}
int cuStreamSynchronize(void*) { return 0; }
int cuGetErrorString(int, const char** text) {
  *text = TheDriver().error.c_str();
  return 0;
}

uint32_t sluice_emulated_thread_index() { return Block::Current().thread_index(); }
uint32_t sluice_emulated_thread_count() { return Block::Current().thread_count(); }
uint32_t sluice_emulated_block_index() { return Block::Current().index(); }
void* sluice_emulated_shared_memory() { return Block::Current().shared(); }
void* sluice_emulated_thread_memory(const char* name, intptr_t bytes, intptr_t align) {
  return Block::Current().ThreadMemory(name, bytes, align);
}
void sluice_emulated_agree(intptr_t value, intptr_t line) { Block::Current().Agree(value, line); }
void sluice_emulated_barrier() { Block::Current().Barrier(); }
void sluice_emulated_gather(uint32_t lanes, const void* mine, size_t bytes, void* all) {
  Block::Current().Gather(lanes, mine, bytes, all);
}
void sluice_emulated_copy_async(void* to, const void* from, uint32_t bytes) {
  Block::Current().CopyAsync(to, from, bytes);
}
void sluice_emulated_commit() { Block::Current().Commit(); }
void sluice_emulated_wait(uint32_t in_flight) { Block::Current().Wait(in_flight); }
}

}  // namespace sluice::cuda
