#include "core/check/findings.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/check/effort.h"
#include "core/ir/diagnostic.h"
#include "core/ir/limits.h"
#include "core/ir/ops.h"
#include "core/ir/printer.h"

namespace sluice::check {

using absl::StrCat;

std::string When(const Function& function, std::span<const Binding> bindings) {
  std::string text;
  for (const auto& [id, value] : bindings) {
    absl::StrAppend(&text, text.empty() ? ", when " : ", ", NameOf(function, id), " = ", value);
  }
  return text;
}

absl::Status Findings::Race(const Site& access, const RunningCopy& copy) const {
  const ValueId buffer = access.view->buffer;
  const char* verb = access.op->kind == OpKind::kFree ? " is freed"
                     : Writes(access.view->mode)      ? " is written"
                                                      : " is read";
  return WithCopy(Error(access, StrCat(Name(buffer), verb, WhileRunning(copy, buffer))), copy);
}

absl::Status Findings::EndOfBlock(const RunningCopy& copy) const {
  const ValueId buffer = copy.start.view->buffer;
  return WithCopy(ErrorAt(module_, places_[buffer].location,
                          StrCat(Name(buffer), " ends with its block", WhileRunning(copy, buffer))),
                  copy);
}

absl::Status Findings::Return(const Site& exit, const RunningCopy& copy) const {
  return WithCopy(Error(exit, StrCat("the function ", exit.op == nullptr ? "returns" : "may return",
                                     WhileRunning(copy, -1))),
                  copy);
}

absl::Status Findings::StartOfLoop(const Site& loop, const RunningCopy& copy) const {
  return WithCopy(Error(loop, "a parallel loop starts" + WhileRunning(copy, -1)), copy);
}

absl::Status Findings::EndOfIteration(const Site& loop, const RunningCopy& copy) const {
  return WithCopy(Error(loop, "an iteration of a parallel loop ends" + WhileRunning(copy, -1)),
                  copy);
}

absl::Status Findings::Collision(const Op& loop, const Touch& earlier, const Touch& later) const {
  const ValueId index = loop.regions[0].args[0];
  const auto iteration = [&](const Site& site) {
    return StrCat(Name(index), " = ", std::ranges::find(site.when, index, &Binding::first)->second);
  };
  const ValueId buffer = later.site.view->buffer;
  const int64_t offset = places_[buffer].offset;
  Effort effort(kMaxBufferBytes);
  const ByteSet::Run run = later.bytes.FirstCommon(earlier.bytes, effort);
  const bool is_one = run.end - run.begin == 1;
  const std::string bytes =
      run.begin == ByteSet::kNone ? "bytes"
      : is_one ? StrCat("byte ", run.begin - offset)
               : StrCat("bytes ", run.begin - offset, " to ", run.end - 1 - offset);
  Site site = later.site;
  std::erase_if(site.when, [&](const Binding& binding) { return binding.first == index; });
  const absl::Status error =
      Error(site, StrCat("iterations ", iteration(earlier.site), " and ", iteration(later.site),
                         " of a parallel loop ", certain_ ? "" : "may ", "both touch ", bytes,
                         " of ", Name(buffer), ", and one writes ", is_one ? "it" : "them"));
  const View& other = *earlier.site.view;
  return WithNote(
      error, module_, earlier.site.op->location,
      StrCat(Text(earlier.site), other.buffer == buffer ? "" : ", which shares its bytes,", " is ",
             Writes(other.mode) ? "written" : "read", " here", When(earlier.site)));
}

absl::Status Findings::MissingBarrier(const Site& earlier, const Site& later) const {
  const ValueId buffer = later.view->buffer;
  const ValueId other = earlier.view->buffer;
  const bool was_written = Writes(earlier.view->mode);
  const absl::Status error = Error(
      later, StrCat(Name(buffer), Writes(later.view->mode) ? " is written" : " is read",
                    " while another thread may still be ", was_written ? "writing " : "reading ",
                    other == buffer ? "it" : Name(other) + ", which shares its bytes"));
  return WithNote(
      error, module_, earlier.op->location,
      earlier.op->kind == OpKind::kCopyAsync
          ? StrCat("the copy starts here", When(earlier),
                   "; each thread waits for its own part, and no barrier follows the wait")
          : StrCat(Text(earlier), " is ", was_written ? "written" : "read", " here", When(earlier),
                   "; no barrier comes between"));
}

absl::Status Findings::Unwritten(const Site& read) const {
  return Error(read, StrCat(Text(read), Is(), read.op == nullptr ? "returned" : "read",
                            " with bytes that nothing wrote"));
}

absl::Status Findings::Overwritten(const Site& read, const Site& write) const {
  const ValueId other = write.view->buffer;
  const bool scratch = other == read.view->buffer;
  const Pool* pool = places_[other].pool;
  const std::string cause = scratch ? "it was used as scratch"
                                    : StrCat(Name(other), " overwrote its bytes",
                                             pool == nullptr ? "" : " in " + pool->name);
  absl::Status error = WithNote(
      Error(read,
            StrCat(Text(read), Is(), read.op == nullptr ? "returned" : "read", " after ", cause)),
      module_, write.op->location, StrCat(Text(write), " is written here", When(write)));
  if (scratch) return error;
  auto span = [&](ValueId id) {
    return StrCat(Name(id), " has bytes ", places_[id].offset, " to ",
                  places_[id].offset + *places_[id].bytes - 1);
  };
  return WithNote(error, module_, places_[other].location,
                  StrCat(span(other), ", and ", span(read.view->buffer)));
}

absl::Status Findings::NegativeExtent(const Site& site, int64_t extent) const {
  return Error(site, StrCat(Text(site), certain_ ? " has" : " may have", " an extent of ", extent));
}

absl::Status Findings::OutOfBounds(const Site& site, int dimension, int64_t index,
                                   int64_t size) const {
  return Error(site, StrCat(Text(site), Is(), "out of bounds: it reaches index ", index,
                            " of dimension ", dimension, ", whose size is ", size));
}

absl::Status Findings::Misaligned(const Site& site, int64_t align) const {
  const Place& place = places_[site.view->buffer];
  absl::Status error = Error(site, StrCat(Text(site), Is(), "misaligned: @", site.op->name,
                                          " needs it to start on a multiple of ", align));
  if (place.space_align >= align) return error;
  if (place.frames >= 0) {
    return WithNote(error, module_, places_[place.frames].location,
                    StrCat("its task's frame is aligned only to ", place.space_align));
  }
  return WithNote(error, module_, place.location,
                  StrCat("the caller aligns ", Name(site.view->buffer), " only to ", place.align,
                         "; copy it into an `alloc` first"));
}

absl::Status Findings::SlackOutside(const Site& site, bool before, int64_t slack) const {
  const Place& place = places_[site.view->buffer];
  return Error(site, StrCat("@", site.op->name, " may read ", slack, " bytes ",
                            before ? "before " : "past ", Text(site), ", which is outside ",
                            place.callers                ? "the caller's buffer"
                            : place.task_loop != nullptr ? "its task's frame"
                                                         : place.pool->name));
}

absl::Status Findings::Overlap(const Site& site, const View& other) const {
  return Error(site, StrCat(Text(site), certain_ ? " overlaps " : " may overlap ",
                            Print(module_.function, other), ", and one of them is written"));
}

std::string Findings::Name(ValueId id) const { return NameOf(module_.function, id); }

std::string Findings::Text(const Site& site) const { return Print(module_.function, *site.view); }

absl::Status Findings::Error(const Site& site, const std::string& text) const {
  return ErrorAt(module_, site.op == nullptr ? module_.function.location : site.op->location,
                 text + When(site));
}

std::string Findings::WhileRunning(const RunningCopy& copy, ValueId subject) const {
  const View& view = *copy.start.view;
  return StrCat(" while a copy ", Writes(view.mode) ? "into " : "out of ",
                view.buffer == subject ? "it" : Name(view.buffer),
                view.buffer == subject || subject < 0 ? "" : ", which shares its bytes,",
                " may still be running");
}

absl::Status Findings::WithCopy(const absl::Status& error, const RunningCopy& copy) const {
  const Location start = copy.start.op->location;
  const std::string queue = StrCat("q", QueueOf(*copy.start.op));
  const std::string starts = StrCat("the copy starts here, on ", queue, When(copy.start));
  if (copy.wait.op == nullptr) {
    return WithNote(error, module_, start,
                    StrCat(starts, "; no wait on ", queue, " comes between"));
  }
  const int64_t count = WaitCount(*copy.wait.op);
  return WithNote(WithNote(error, module_, start, starts), module_, copy.wait.op->location,
                  copy.wait.newer_groups < 0
                      ? StrCat("this wait does not cover it: no `commit ", queue, "` came first")
                      : StrCat("this wait leaves ", count, count == 1 ? " group" : " groups",
                               " in flight; ", copy.wait.newer_groups, " would cover it"));
}

}  // namespace sluice::check
