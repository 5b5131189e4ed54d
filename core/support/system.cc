#include "core/support/system.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/ir/diagnostic_list.h"
#include "core/ir/limits.h"
#include "core/ir/status_macros.h"
#include "core/support/fork.h"

namespace sluice::os {
namespace {

using Clock = std::chrono::steady_clock;

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { Reset(); }

  int get() const { return number_; }
  void Reset(int number = -1) {
    if (number_ >= 0) close(number_);
    number_ = number;
  }

 private:
  int number_;
};

struct Pipe {
  Descriptor from;
  Descriptor to;

  bool Open() {
    std::array<int, 2> ends;
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return false;
    from.Reset(ends[0]);
    to.Reset(ends[1]);
    return true;
  }
};

absl::Status SystemError(const std::string& path, const char* action, int number = errno) {
  return ErrorIn({path}, absl::StrCat("cannot ", action, " it: ", std::strerror(number)));
}

// Returns the bytes appended: 0 at the end, negative on an error.
ssize_t AppendSome(int descriptor, std::string& bytes) {
  std::array<char, 65536> chunk;
  ssize_t count = 0;
  do {
    count = read(descriptor, chunk.data(), chunk.size());
  } while (count < 0 && errno == EINTR);
  if (count > 0) bytes.append(chunk.data(), count);
  return count;
}

absl::StatusOr<pid_t> Spawn(std::vector<std::string> arguments, const std::string& directory,
                            int output, int errors) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  // The child sends why it could not start. A successful exec closes the pipe instead.
  Pipe failure;
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const pid_t child = failure.Open() ? ForkTiedChild() : -1;
  if (child < 0) return SystemError(arguments[0], "run");
  if (child == 0) {
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    dup2(nothing.get(), STDIN_FILENO);
    if (directory.empty() || chdir(directory.c_str()) == 0) execv(argv[0], argv.data());
    const auto error = static_cast<char>(errno);
    std::ignore = write(failure.to.get(), &error, 1);
    _exit(1);
  }
  failure.to.Reset();
  std::string error;
  if (AppendSome(failure.from.get(), error) <= 0) return child;
  waitpid(child, nullptr, 0);
  return SystemError(arguments[0], "run", static_cast<uint8_t>(error[0]));
}

// Reads both pipes to their ends. False if the deadline comes first.
bool Drain(int output, int errors, Clock::time_point deadline, ProcessResult& result) {
  std::array<pollfd, 2> pipes = {{{output, POLLIN, 0}, {errors, POLLIN, 0}}};
  const std::array<std::string*, 2> texts = {&result.output, &result.errors};
  while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
    if (Clock::now() > deadline) return false;
    if (poll(pipes.data(), pipes.size(), /*timeout=*/200) <= 0) continue;
    for (size_t i = 0; i < pipes.size(); ++i) {
      if (pipes[i].revents == 0) continue;
      if (AppendSome(pipes[i].fd, *texts[i]) <= 0) pipes[i].fd = -1;
      if (texts[i]->size() > kMaxFileBytes) texts[i]->resize(kMaxFileBytes);
    }
  }
  return true;
}

// A process may close its output and still run on.
bool AwaitExit(pid_t child, Clock::time_point deadline, int& status) {
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (Clock::now() > deadline) return false;
    usleep(500);
  }
  return true;
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat info = {};
  if (file.get() < 0 || fstat(file.get(), &info) != 0) {
    return SystemError(path, "read");
  }
  std::string bytes;
  while (info.st_size <= kMaxFileBytes && bytes.size() <= kMaxFileBytes) {
    if (bytes.empty()) bytes.reserve(info.st_size);
    const ssize_t count = AppendSome(file.get(), bytes);
    if (count < 0) return SystemError(path, "read");
    if (count == 0) return bytes;
  }
  return ErrorIn(
      {path}, absl::StrCat("the file is larger than the limit of ", kMaxFileBytes >> 30, " GiB"));
}

absl::Status WriteFile(const std::string& path, std::string_view bytes) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (file.get() < 0) return SystemError(path, "write");
  while (!bytes.empty()) {
    const ssize_t count = write(file.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return SystemError(path, "write");
    if (count > 0) bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> FindTool(const std::vector<std::string>& names,
                                     std::string_view package) {
  const char* search = std::getenv("PATH");
  std::vector<std::string> folders =
      absl::StrSplit(search != nullptr ? search : "/usr/bin:/bin", ':');
  std::error_code ignored;
  const std::filesystem::path tool = std::filesystem::canonical("/proc/self/exe", ignored);
  folders.insert(folders.begin(), tool.parent_path().parent_path() / "lib/sluice/tools");
  for (const std::string& name : names) {
    for (const std::string& folder : folders) {
      // A relative folder would mean another one where the tool runs.
      if (folder.empty() || folder[0] != '/') continue;
      std::string path = absl::StrCat(folder, "/", name);
      struct stat info = {};
      if (stat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode) &&
          access(path.c_str(), X_OK) == 0) {
        return path;
      }
    }
  }
  return absl::FailedPreconditionError(absl::StrCat(
      names.front(), " is not on the PATH; install the Debian package ", std::string(package)));
}

absl::StatusOr<ProcessResult> RunProcess(const std::vector<std::string>& arguments,
                                         const ProcessOptions& options) {
  Pipe output;
  Pipe errors;
  if (!output.Open() || !errors.Open()) return SystemError(arguments[0], "run");
  SLUICE_ASSIGN_OR_RETURN(const pid_t child,
                          Spawn(arguments, options.directory, output.to.get(), errors.to.get()));
  output.to.Reset();
  errors.to.Reset();

  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(options.timeout_seconds);
  ProcessResult result;
  int status = 0;
  if (!Drain(output.from.get(), errors.from.get(), deadline, result) ||
      !AwaitExit(child, deadline, status)) {
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
    return absl::DeadlineExceededError(absl::StrCat(arguments[0], " was stopped after running for ",
                                                    options.timeout_seconds, " s"));
  }
  result.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  result.exit_code = result.signal != 0 ? 128 + result.signal : WEXITSTATUS(status);
  return result;
}

absl::Status RunTool(const std::vector<std::string>& arguments, const ProcessOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const ProcessResult result, RunProcess(arguments, options));
  if (result.exit_code == 0) return absl::OkStatus();
  const std::string printed = result.output + result.errors;
  return absl::FailedPreconditionError(absl::StrCat(arguments[0], " failed with status ",
                                                    result.exit_code, printed.empty() ? "" : ":\n",
                                                    absl::StripTrailingAsciiWhitespace(printed)));
}

}  // namespace sluice::os
