#include "backends/sim/work_files.h"

#include "absl/strings/str_cat.h"
#include "core/ir/status_macros.h"
#include "core/support/system.h"

namespace sluice::sim {

std::string WorkFiles::Path(const std::string& name) const {
  return request_.work_directory + "/" + name;
}

absl::StatusOr<std::string> WorkFiles::Read(const std::string& name) const {
  return os::ReadFile(Path(name));
}

absl::Status WorkFiles::Write(const std::string& name, absl::string_view bytes) const {
  return os::WriteFile(Path(name), {bytes.data(), bytes.size()});
}

absl::Status WorkFiles::Link(const std::string& name, const std::vector<std::string>& flags,
                             const std::vector<absl::string_view>& harness,
                             absl::string_view guest_printf) const {
  SLUICE_ASSIGN_OR_RETURN(const std::string linker,
                          os::FindTool({"ld.lld-22", "ld.lld"}, "lld-22"));
  std::vector<std::string> command = {linker, "--threads=1", "-o", Path(name)};
  command.insert(command.end(), flags.begin(), flags.end());
  for (size_t i = 0; i < harness.size(); ++i) {
    const std::string object = absl::StrCat("harness", i, ".o");
    SLUICE_RETURN_IF_ERROR(Write(object, harness[i]));
    command.push_back(Path(object));
  }
  command.insert(command.end(), request_.objects.begin(), request_.objects.end());
  if (!guest_printf.empty()) {
    SLUICE_RETURN_IF_ERROR(Write("printf.o", guest_printf));
    command.insert(command.end(), {"--start-lib", Path("printf.o"), "--end-lib"});
  }
  return os::RunTool(command);
}

}  // namespace sluice::sim
