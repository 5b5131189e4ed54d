#include "core/check/findings.h"

#include "absl/strings/str_cat.h"
#include "core/ir/diagnostic.h"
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
  if (!place.callers || place.align >= align) return error;
  return WithNote(error, module_, place.location,
                  StrCat("the caller aligns ", Name(site.view->buffer), " only to ", place.align,
                         "; copy it into an `alloc` first"));
}

absl::Status Findings::SlackOutside(const Site& site, bool before, int64_t slack) const {
  const Place& place = places_[site.view->buffer];
  return Error(site, StrCat("@", site.op->name, " may read ", slack, " bytes ",
                            before ? "before " : "past ", Text(site), ", which is outside ",
                            place.callers ? "the caller's buffer" : place.pool->name));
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
