// Drives one channel of Arm's PL081 DMA controller, by polling.
//
// The channel may have loaded the end of a running list already, so nothing is ever appended to
// one. New descriptors gather in a second list, which starts when the channel is next found idle.

#include "backends/cortex_m/runtime/pl081.h"

#include <stdint.h>

#include "plugins/api/sluice_plugin.h"

namespace sluice::cortex_m {
namespace {

// Offsets of registers. The first three have a bit for each channel.
constexpr uint32_t kErrorClear = 0x10;
constexpr uint32_t kRawErrorStatus = 0x18;
constexpr uint32_t kEnabledChannels = 0x1C;
constexpr uint32_t kConfiguration = 0x30;
constexpr uint32_t kFirstChannel = 0x100;
constexpr uint32_t kChannelStride = 0x20;

// In a configuration register. With all else 0, a channel copies memory and raises no interrupt.
constexpr uint32_t kEnable = 1;

// In an item's control word, above the count.
constexpr uint32_t kBurstsOfFour = 1 << 12 | 1 << 15;
constexpr uint32_t kWidthUnit = 1 << 18 | 1 << 21;  // Times the log of the bytes in a transfer.
constexpr uint32_t kIncrementBoth = 1 << 26 | 1 << 27;
constexpr uint32_t kPrivileged = 1 << 28;

struct ChannelRegisters {
  Item current;
  uint32_t configuration;
};

volatile uint32_t& Register(const Controller& controller, uint32_t offset) {
  return *reinterpret_cast<volatile uint32_t*>(controller.base_address + offset);
}

bool ChannelBit(const Controller& controller, uint32_t offset) {
  return (Register(controller, offset) >> controller.channel & 1) != 0;
}

// The first item of a descriptor.
Item* Slot(const Controller& controller, Progress* progress, uint32_t number) {
  const uint32_t slot = number & (controller.ring_descriptors - 1);
  return reinterpret_cast<Item*>(progress + 1) + slot * controller.items_per_descriptor;
}

// Of a descriptor that nothing follows yet.
Item* LastItem(const Controller& controller, Item* item) {
  while (controller.items_per_descriptor > 1 && item->next != 0) ++item;
  return item;
}

// Orders the core's accesses to memory against those to the controller.
void Barrier() { __asm__ volatile("dmb" ::: "memory"); }

// If the channel is idle, notes what it finished and gives it the list that has gathered.
void Advance(const Controller& controller, Progress* progress) {
  if (ChannelBit(controller, kEnabledChannels)) return;
  Barrier();
  progress->ended = progress->started;
  // An error stops the channel by itself.
  if (ChannelBit(controller, kRawErrorStatus)) progress->failed = 1;
  if (progress->failed != 0 || progress->started == progress->submitted) return;

  const Item& first = *Slot(controller, progress, progress->started);
  auto& channel = reinterpret_cast<volatile ChannelRegisters&>(
      Register(controller, kFirstChannel + kChannelStride * controller.channel));
  channel.current.source = first.source;
  channel.current.destination = first.destination;
  channel.current.next = first.next;
  channel.current.control = first.control;
  channel.configuration = kEnable;
  progress->started = progress->submitted;
}

}  // namespace

// passes/dma/lower.h describes the copy and the wait.
extern "C" {

void sluice_pl081_reset(const Controller* controller, Progress* progress) {
  *progress = {};
  Register(*controller, kErrorClear) = 1 << controller->channel;
  Register(*controller, kConfiguration) = Register(*controller, kConfiguration) | kEnable;
}

void sluice_pl081_copy(const Controller* controller, Progress* progress, intptr_t number,
                       const char* source, intptr_t source_offset, const char* destination,
                       intptr_t destination_offset, intptr_t bytes) {
  uint32_t from = reinterpret_cast<uintptr_t>(source) + source_offset;
  uint32_t to = reinterpret_cast<uintptr_t>(destination) + destination_offset;
  const uint32_t log_width = __builtin_ctz(from | to | bytes | kMaxTransferBytes);
  const uint32_t control = log_width * kWidthUnit | kBurstsOfFour | kIncrementBoth | kPrivileged;
  Item* const first = Slot(*controller, progress, number);
  Item* item = first;
  uint32_t count = static_cast<uint32_t>(bytes) >> log_width;
  for (; controller->items_per_descriptor > 1 && count > kMaxTransferCount; ++item) {
    *item = {from, to, reinterpret_cast<uintptr_t>(item + 1), control | kMaxTransferCount};
    from += kMaxTransferCount << log_width;
    to += kMaxTransferCount << log_width;
    count -= kMaxTransferCount;
  }
  *item = {from, to, /*next=*/0, control | count};
  if (progress->started != progress->submitted) {
    LastItem(*controller, Slot(*controller, progress, number - 1))->next =
        reinterpret_cast<uintptr_t>(first);
  }
  progress->submitted = number + 1;
}

void sluice_pl081_start(const Controller* controller, Progress* progress) {
  Advance(*controller, progress);
}

intptr_t sluice_pl081_wait(const Controller* controller, Progress* progress, intptr_t count,
                           intptr_t /*submitted*/) {
  do {
    Advance(*controller, progress);
    if (progress->failed != 0) return SLUICE_RUNTIME_DMA_ERROR;
  } while (static_cast<int32_t>(progress->ended - count) < 0);
  return 0;
}

}  // extern "C"

}  // namespace sluice::cortex_m
