// A model of the User DMA engine. It keeps two things apart: when a descriptor
// ends, which follows the timing model, and when its bytes move, which can be
// any moment from submission until the core sees that it has ended.

#ifndef BACKENDS_HEXAGON_SIM_ENGINE_H_
#define BACKENDS_HEXAGON_SIM_ENGINE_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <random>
#include <string>
#include <unordered_set>
#include <vector>

#include "backends/hexagon/sim/bus.h"
#include "backends/hexagon/sim/caches.h"
#include "backends/hexagon/sim/descriptor.h"
#include "backends/hexagon/sim/job.h"
#include "backends/hexagon/sim/memory.h"

namespace sluice::hexagon::sim {

enum class EngineStatus : uint8_t { kIdle, kRunning, kError };

// What a destination holds between submission and the move.
inline constexpr uint8_t kPoison = 0xA5;

class Engine {
 public:
  Engine(const EngineModel& model, Memory& memory, Caches& caches, Bus& bus)
      : model_(model), memory_(memory), caches_(caches), bus_(bus), random_(model.seed) {}

  // Does everything that is due by `now`. The calls below expect it done.
  void AdvanceTo(uint64_t now) {
    if (now >= next_event_) RunEvents(now);
  }

  // Start and Link append a span for each descriptor that they accept.
  void Release(uint32_t descriptor) { released_.insert(descriptor); }
  void Start(uint32_t descriptor, uint64_t now, std::vector<Span>& spans);
  // The core has already stored the new descriptor's address in `tail`.
  void Link(uint32_t tail, uint64_t now, std::vector<Span>& spans);
  void Pause();
  EngineStatus Status() const;
  // The core reads the status. Seeing it idle proves that every copy has ended.
  EngineStatus ReadStatus();

  // The core has loaded these bytes, which may hold a done bit. Returns whether it was still clear.
  bool NoteLoad(uint32_t address, uint32_t size) {
    return address < descriptors_end_ && address + size > descriptors_begin_ &&
           NoteDescriptorLoad(address, size);
  }

  // When the descriptor ends that the core last found unfinished, or 0.
  uint64_t TakeAwaitedEnd();
  uint64_t ChainEnd() const { return Running() ? transfers_.back().end : 0; }

  // The descriptors that the core has not seen end.
  size_t InFlight() const { return transfers_.size(); }

  // The first rule that was broken, or nothing.
  const std::string& violation() const { return violation_; }

 private:
  static constexpr uint64_t kNever = std::numeric_limits<uint64_t>::max();

  struct Transfer {
    FetchedDescriptor descriptor;
    uint64_t end;
    uint64_t move_time;
  };

  bool Running() const { return ended_ < transfers_.size(); }
  void Submit(uint32_t address, uint64_t now, std::vector<Span>& spans);
  std::string Fetch(uint32_t address, FetchedDescriptor& descriptor);
  Span Enqueue(const FetchedDescriptor& descriptor, uint64_t now);
  uint64_t ChooseMoveTime(uint64_t now, uint64_t end);
  void RunEvents(uint64_t now);
  void Move(const FetchedDescriptor& descriptor);
  void WriteBack(const FetchedDescriptor& descriptor);
  bool Untouched(const FetchedDescriptor& descriptor) const;
  bool NoteDescriptorLoad(uint32_t address, uint32_t size);
  void Retire(size_t count);
  void Fail(std::string violation);

  EngineModel model_;
  Memory& memory_;
  Caches& caches_;
  Bus& bus_;
  std::mt19937_64 random_;

  // Oldest first. Both counts are of a prefix.
  std::deque<Transfer> transfers_;
  size_t ended_ = 0;
  size_t moved_ = 0;
  uint64_t next_event_ = kNever;
  uint64_t awaited_end_ = 0;

  FetchedDescriptor tail_;  // As the engine last left it.
  std::unordered_set<uint32_t> released_;
  uint32_t descriptors_begin_ = std::numeric_limits<uint32_t>::max();
  uint32_t descriptors_end_ = 0;
  bool failed_ = false;
  std::string violation_;
};

}  // namespace sluice::hexagon::sim

#endif  // BACKENDS_HEXAGON_SIM_ENGINE_H_
