#include "core/support/temporary.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"

namespace sluice::os {
namespace {

// A child process may still be adding files.
constexpr int kAttempts = 3;

// Unlike std::filesystem::remove_all, this allocates nothing.
void RemoveTree(int parent, const char* name) {
  if (unlinkat(parent, name, 0) == 0) return;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0) return;
    alignas(dirent64) std::array<char, 1024> entries;
    for (ssize_t bytes = 0; (bytes = getdents64(folder, entries.data(), entries.size())) > 0;) {
      for (ssize_t at = 0; at < bytes;) {
        const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + at);
        const std::string_view child = entry->d_name;
        if (child != "." && child != "..") RemoveTree(folder, entry->d_name);
        at += entry->d_reclen;
      }
    }
    close(folder);
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0) return;
  }
}

}  // namespace

Temporary::Temporary(std::string path) : path_(std::move(path)), older_(newest_) {
  std::atomic_signal_fence(std::memory_order_release);
  newest_ = this;
}

Temporary::~Temporary() {
  RemoveTree(AT_FDCWD, path_.c_str());
  Temporary** link = &newest_;
  while (*link != this) link = &(*link)->older_;
  *link = older_;
}

absl::StatusOr<std::unique_ptr<Temporary>> Temporary::NewFolder() {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  std::string folder = fs::absolute(error ? "/tmp" : parent, error) / "sluice-XXXXXX";
  if (mkdtemp(folder.data()) != nullptr) return std::make_unique<Temporary>(std::move(folder));
  return absl::FailedPreconditionError(
      absl::StrCat("cannot make the folder ", folder, ": ", std::strerror(errno)));
}

void Temporary::RemoveAll() {
  for (const Temporary* each = newest_; each != nullptr; each = each->older_) {
    RemoveTree(AT_FDCWD, each->path_.c_str());
  }
}

}  // namespace sluice::os
