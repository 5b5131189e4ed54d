#ifndef TOOLS_CLI_ABRUPT_EXIT_H_
#define TOOLS_CLI_ABRUPT_EXIT_H_

namespace sluice::cli {

// From here on, a crash, a lack of memory or a plugin's call of exit() is reported with the pass or
// plugin that was running, and ends the tool with a status. These, and a signal to stop, leave no
// temporary file.
void HandleAbruptExits();

}  // namespace sluice::cli

#endif  // TOOLS_CLI_ABRUPT_EXIT_H_
