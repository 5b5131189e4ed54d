// Files and folders that must not outlive the tool, however it ends.

#ifndef CORE_SUPPORT_TEMPORARY_H_
#define CORE_SUPPORT_TEMPORARY_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace sluice::os {

// Removes its path, with all below it, when it ends. Use it from one thread.
class Temporary {
 public:
  explicit Temporary(std::string path);
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary();

  // An empty one among the system's temporary files. Its path is absolute.
  static absl::StatusOr<std::unique_ptr<Temporary>> NewFolder();
  // For a process that ends without running destructors. It is safe in a signal handler.
  static void RemoveAll();

  const std::string& path() const { return path_; }

 private:
  static inline Temporary* newest_ = nullptr;
  const std::string path_;
  Temporary* older_;
};

}  // namespace sluice::os

#endif  // CORE_SUPPORT_TEMPORARY_H_
