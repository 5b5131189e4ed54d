// What the process is doing, so that a crash report names the plugin.

#ifndef CORE_PASS_ACTIVITY_H_
#define CORE_PASS_ACTIVITY_H_

#include <string>
#include <utility>

namespace sluice {

class Activity {
 public:
  Activity(std::string title, bool shipped)
      : title_(std::move(title)), shipped_(shipped), outer_(std::exchange(current_, this)) {}
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity() { current_ = outer_; }

  // The innermost, or null. It is safe in a signal handler.
  static const Activity* Current() { return current_; }
  const std::string& title() const { return title_; }
  bool shipped() const { return shipped_; }

 private:
  static inline const Activity* current_ = nullptr;
  std::string title_;
  bool shipped_;
  const Activity* outer_;
};

}  // namespace sluice

#endif  // CORE_PASS_ACTIVITY_H_
