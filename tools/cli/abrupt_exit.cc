#include "tools/cli/abrupt_exit.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <new>

#include "absl/base/config.h"
#include "core/pass/activity.h"
#include "core/support/temporary.h"
#include "llvm/Support/ErrorHandling.h"
#include "tools/cli/console.h"

namespace sluice::cli {
namespace {

// A child that runs a library on this machine inherits the handlers, and must leave all to the
// tool.
pid_t tool = 0;

// Safe in a signal handler, and with no memory left.
[[noreturn]] void Die(const char* cause, bool may_be_a_bug) {
  if (getpid() != tool) _exit(1);
  os::Temporary::RemoveAll();
  const Activity* activity = Activity::Current();
  PrintUnbuffered({"sluice: error: ", cause});
  if (activity != nullptr) PrintUnbuffered({" in ", activity->title()});
  const bool is_bug = may_be_a_bug && (activity == nullptr || activity->shipped());
  PrintUnbuffered({is_bug ? "\nsluice: note: this is a bug in Sluice\n" : "\n"});
  _exit(is_bug ? 3 : 1);
}

[[noreturn]] void OnOutOfMemory() { Die("out of memory", /*may_be_a_bug=*/false); }

[[maybe_unused]] void OnCrash(int signal) {
  // Code that finds malloc's result null aborts, or uses it.
  if (errno == ENOMEM) OnOutOfMemory();
  Die(signal == SIGABRT ? "aborted" : "crashed", /*may_be_a_bug=*/true);
}

// The tool itself ends by returning from main, when nothing is running.
void OnExit() {
  if (getpid() == tool && Activity::Current() != nullptr)
    Die("exit() was called", /*may_be_a_bug=*/true);
}

void OnStopRequest(int signal) {
  if (getpid() == tool) os::Temporary::RemoveAll();
  raise(signal);  // Its handler is the default again.
}

}  // namespace

void HandleAbruptExits() {
  tool = getpid();
  std::set_new_handler(OnOutOfMemory);
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { OnOutOfMemory(); });
  std::atexit(OnExit);
  std::at_quick_exit(OnExit);

  struct sigaction action = {};
  action.sa_flags = SA_ONSTACK | SA_RESETHAND;
  action.sa_handler = OnStopRequest;
  for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM}) {
    struct sigaction inherited = {};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);  // As under nohup.
  }
#ifndef ABSL_HAVE_ADDRESS_SANITIZER
  // A stack of its own, as the fault may be that the other is full.
  static std::array<char, 1 << 16> memory;
  const stack_t stack = {.ss_sp = memory.data(), .ss_size = memory.size()};
  sigaltstack(&stack, nullptr);
  action.sa_handler = OnCrash;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    sigaction(signal, &action, nullptr);
  }
#endif
}

}  // namespace sluice::cli
