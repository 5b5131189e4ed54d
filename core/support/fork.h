#ifndef CORE_SUPPORT_FORK_H_
#define CORE_SUPPORT_FORK_H_

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

namespace sluice::os {

// As fork(), but the child is killed when the calling thread ends, by whatever cause.
inline pid_t ForkTiedChild() {
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);  // It ended before the request.
  return 0;
}

}  // namespace sluice::os

#endif  // CORE_SUPPORT_FORK_H_
