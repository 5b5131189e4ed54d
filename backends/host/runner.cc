#include "backends/host/runner.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <functional>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backends/host/guarded_memory.h"
#include "backends/host/stopwatch.h"
#include "backends/host/thread_pool.h"
#include "backends/sim/faults.h"
#include "backends/sim/message.h"
#include "backends/sim/program.h"
#include "backends/sim/work_files.h"
#include "core/ir/status_macros.h"
#include "core/support/fork.h"
#include "core/support/system.h"

namespace sluice::host {
namespace {

constexpr char kLibraryFile[] = "library.so";
constexpr char kTimesFile[] = "times";
constexpr int64_t kStackBytes = int64_t{4} << 20;
constexpr char kStackPaint = '\xa5';
constexpr unsigned kTimeoutSeconds = 600;

// What the child tells its parent.
struct Outcome {
  bool returned = false;
  int32_t status = 0;
  uintptr_t stack_top = 0;
  int fault_signal = 0;
  uintptr_t fault_address = 0;
  uintptr_t fault_pc = 0;
  uintptr_t library_address = 0;
  std::array<char, 1024> error = {};  // Why the child gave up, if it did.

  [[noreturn]] void GiveUp(const std::string& why) {
    why.copy(error.data(), error.size() - 1);
    _exit(1);
  }
};

using ParallelEntryPoint = int32_t (*)(intptr_t* inputs, intptr_t* outputs, intptr_t* pools,
                                       const ThreadPool::Loan* threads);

// Set only in the child, whose signal handler and contexts can take no arguments.
struct {
  Outcome* outcome;
  void* map;
  void* entry;
  Structs structs;
  const ThreadPool::Loan* threads;  // With these, the entry is a ParallelEntryPoint.
  std::function<void()> after_call;
  Device* device;
  void* library;
} child;

// On x86-64, __builtin_trap() is an illegal instruction too: ud2.
bool IsTrap(const void* instruction) { return std::memcmp(instruction, "\x0f\x0b", 2) == 0; }

uintptr_t ProgramCounter([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  return context.uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
  return context.uc_mcontext.pc;
#else
  return 0;
#endif
}

void OnFault(int signal, siginfo_t* info, void* context) {
  child.outcome->fault_pc = ProgramCounter(*static_cast<ucontext_t*>(context));
  child.outcome->fault_signal = signal;
  child.outcome->fault_address = reinterpret_cast<uintptr_t>(info->si_addr);
  if (signal == SIGILL && !IsTrap(info->si_addr)) {
    child.outcome->GiveUp("the library has an instruction that this machine lacks");
  }
  if (signal == SIGSEGV && child.device != nullptr) {
    child.outcome->GiveUp(child.device->DescribeStrayAccess(child.outcome->fault_address));
  }
  _exit(1);
}

// Inlined, its frame would count towards the stack that a run without a device measures.
[[gnu::noinline]] void CallThroughDevice() {
  const absl::StatusOr<int32_t> status =
      child.device->Call(child.library, reinterpret_cast<EntryPoint>(child.entry), child.structs);
  if (!status.ok()) child.outcome->GiveUp(std::string(status.status().message()));
  child.outcome->status = *status;
}

// What this calls counts as the library's stack, so AddressSanitizer must add no calls of its own.
[[gnu::no_sanitize_address]] void CallEntry() {
  child.outcome->stack_top = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  const auto [inputs, outputs, pools] = child.structs;
  if (child.device != nullptr) {
    CallThroughDevice();
  } else if (child.threads != nullptr) {
    child.outcome->status =
        reinterpret_cast<ParallelEntryPoint>(child.entry)(inputs, outputs, pools, child.threads);
  } else {
    child.outcome->status = reinterpret_cast<EntryPoint>(child.entry)(inputs, outputs, pools);
  }
  child.outcome->returned = true;
}

void Leave() {
  child.after_call();
  std::fflush(nullptr);
  _exit(0);
}

void DiscardOutput() {
  const int nowhere = open("/dev/null", O_WRONLY);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
}

// So that OnFault can run when this thread's stack overflows.
stack_t AddSignalStack() {
  thread_local std::vector<char> bytes(size_t{1} << 18);
  const stack_t stack = {.ss_sp = bytes.data(), .ss_size = bytes.size()};
  sigaltstack(&stack, nullptr);
  return stack;
}

// Calls the entry on `stack`, which nothing else touches, and ends the process.
[[noreturn]] void CallOnStack(const GuardedMemory& stack) {
  const stack_t other = AddSignalStack();
  struct sigaction action = {};
  action.sa_sigaction = OnFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGALRM}) {
    sigaction(signal, &action, nullptr);
  }
  alarm(kTimeoutSeconds);

  ucontext_t leave;
  getcontext(&leave);
  leave.uc_stack = other;
  leave.uc_link = nullptr;
  makecontext(&leave, Leave, 0);
  ucontext_t call;
  getcontext(&call);
  call.uc_stack = {.ss_sp = stack.data(), .ss_size = static_cast<size_t>(stack.size())};
  call.uc_link = &leave;
  makecontext(&call, CallEntry, 0);
  setcontext(&call);
  _exit(1);
}

class Runner {
 public:
  Runner(const RunRequest& request, Device* device)
      : request_(request), files_(request), device_(device) {}

  absl::StatusOr<RunResult> Run() {
    SLUICE_RETURN_IF_ERROR(files_.Link(kLibraryFile, {"-shared", "-Bsymbolic"}));

    SLUICE_ASSIGN_OR_RETURN(structs_[0], Lay("the input ", request_.inputs, /*read_only=*/true));
    SLUICE_ASSIGN_OR_RETURN(structs_[1], Lay("the output ", request_.outputs, /*read_only=*/false));
    SLUICE_ASSIGN_OR_RETURN(structs_[2], Lay("the pool ", request_.pools, /*read_only=*/true));
    outputs_.assign(structs_[1], structs_[1] + request_.outputs.size());
    SLUICE_ASSIGN_OR_RETURN(stack_, Allocate("the stack", kStackBytes, 16));
    std::memset(stack_->data(), kStackPaint, kStackBytes);
    for (int64_t thread = 1; thread < request_.threads; ++thread) {
      SLUICE_ASSIGN_OR_RETURN(
          GuardedMemory * stack,
          Allocate(absl::StrCat("the stack of thread ", thread), kStackBytes, 16));
      thread_stacks_.emplace_back(stack->data(), kStackBytes);
    }
    SLUICE_ASSIGN_OR_RETURN(GuardedMemory * shared,
                            Allocate("the harness's memory", sizeof(Outcome), alignof(Outcome)));
    outcome_ = reinterpret_cast<Outcome*>(shared->data());

    SLUICE_RETURN_IF_ERROR(RunInChild([this] { StageMappedOutputs(); }));
    RunResult result = Result();
    if (!request_.timed || result.status != 0) return result;
    SLUICE_RETURN_IF_ERROR(AddTimes(result));
    return result;
  }

 private:
  struct Block {
    std::string name;
    std::unique_ptr<GuardedMemory> memory;
  };

  absl::StatusOr<GuardedMemory*> Allocate(const std::string& name, int64_t bytes, int64_t align) {
    SLUICE_ASSIGN_OR_RETURN(auto memory,
                            GuardedMemory::Create(bytes, align, request_.seed + blocks_.size()));
    return blocks_.emplace_back(Block{name, std::move(memory)}).memory.get();
  }

  // Returns the struct. `read_only` applies to the fields that come with data. A mapped field
  // points at a staging area for now.
  absl::StatusOr<intptr_t*> Lay(const std::string& kind, const std::vector<RunField>& fields,
                                bool read_only) {
    SLUICE_ASSIGN_OR_RETURN(
        GuardedMemory * table,
        Allocate("a struct", fields.size() * sizeof(intptr_t), sizeof(intptr_t)));
    auto* words = reinterpret_cast<intptr_t*>(table->data());
    for (size_t i = 0; i < fields.size(); ++i) {
      const RunField& field = fields[i];
      words[i] = field.value;
      if (field.kind == RunField::Kind::kScalar) continue;
      SLUICE_ASSIGN_OR_RETURN(GuardedMemory * memory,
                              Allocate(kind + field.name, field.bytes, field.align));
      field.data.copy(memory->data(), field.bytes);
      if (read_only && !field.data.empty()) memory->MakeReadOnly();
      words[i] = reinterpret_cast<intptr_t>(memory->data());
    }
    return words;
  }

  // The child calls the library once, and then `after_call`.
  absl::Status RunInChild(const std::function<void()>& after_call, bool is_quiet = false) {
    new (outcome_) Outcome;
    std::fflush(nullptr);
    const pid_t pid = os::ForkTiedChild();
    if (pid < 0) return absl::UnavailableError(absl::StrCat("cannot fork: ", std::strerror(errno)));
    if (pid == 0) {
      std::setvbuf(stdout, nullptr, _IONBF, 0);  // A fault must lose nothing that was printed.
      if (is_quiet) DiscardOutput();
      RunChild(after_call);
    }
    while (waitpid(pid, nullptr, 0) < 0 && errno == EINTR) {
    }
    return CheckOutcome();
  }

  // In a child of its own, so that the repeated calls leave no trace in the results.
  absl::Status AddTimes(RunResult& result) {
    const auto time = [this] {
      auto* hook = static_cast<LayerHook*>(dlsym(child.library, "sluice_on_layer"));
      const Times times = TimeCalls([this] { SetArguments(); }, CallEntry, hook);
      const absl::Status written = files_.Write(kTimesFile, sim::Encode(times));
      if (!written.ok()) outcome_->GiveUp(std::string(written.message()));
    };
    SLUICE_RETURN_IF_ERROR(RunInChild(time, /*is_quiet=*/true));
    SLUICE_ASSIGN_OR_RETURN(const std::string file, files_.Read(kTimesFile));
    const Times times = sim::Decode<Times>(file).value_or(Times());
    result.total.nanoseconds = times.call;
    for (const int64_t layer : times.layers) result.layers.push_back({.nanoseconds = layer});
    return absl::OkStatus();
  }

  // In the child, before each call. It maps the tensors, and restores those that a call may
  // overwrite.
  void SetArguments() const {
    const auto [inputs, outputs, pools] = structs_;
    reinterpret_cast<EntryPoint>(child.map)(inputs, outputs, pools);
    for (const int side : {0, 1}) {
      const std::vector<RunField>& fields = side == 0 ? request_.inputs : request_.outputs;
      for (size_t i = 0; i < fields.size(); ++i) {
        if (side == 0 && fields[i].kind != RunField::Kind::kMapped) continue;
        fields[i].data.copy(reinterpret_cast<char*>(structs_[side][i]), fields[i].bytes);
      }
    }
  }

  [[noreturn]] void RunChild(const std::function<void()>& after_call) {
    const std::string path = files_.Path(kLibraryFile);
    if (const absl::Status opened = device_ != nullptr ? device_->Open() : absl::OkStatus();
        !opened.ok()) {
      outcome_->GiveUp(std::string(opened.message()));
    }
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
      std::string_view error = dlerror();
      if (error.starts_with(path + ": ")) error.remove_prefix(path.size() + 2);
      outcome_->GiveUp("the library does not load on this machine: " + std::string(error));
    }
    const link_map* loaded = nullptr;
    dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&loaded));
    outcome_->library_address = loaded->l_addr;
    const bool lends = !thread_stacks_.empty();
    ThreadPool threads;
    if (const int error = threads.Start(thread_stacks_, [] { AddSignalStack(); }); error != 0) {
      outcome_->GiveUp(absl::StrCat("cannot start a thread: ", std::strerror(error)));
    }
    child = {outcome_,
             dlsym(library, "sluice_map"),
             dlsym(library, lends ? "sluice_entry_parallel" : "sluice_entry"),
             structs_,
             lends ? &threads.loan() : nullptr,
             after_call,
             device_,
             library};
    SetArguments();
    CallOnStack(*stack_);
  }

  // They may be in the library's own pools, which the parent cannot see.
  void StageMappedOutputs() const {
    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (request_.outputs[i].kind != RunField::Kind::kMapped) continue;
      std::memcpy(reinterpret_cast<char*>(outputs_[i]), reinterpret_cast<char*>(structs_[1][i]),
                  request_.outputs[i].bytes);
    }
  }

  static std::string Stray(const char* verb, const Block& block, int64_t offset) {
    return sim::DescribeStrayAccess(verb, block.name, block.memory->size(), offset);
  }

  std::string DescribeSignal() const {
    const int signal = outcome_->fault_signal;
    const sim::Program program = sim::ReadProgram(files_.Path(kLibraryFile));
    const uintptr_t pc = outcome_->fault_pc - outcome_->library_address;
    const auto locate = [&](const std::string& fault) { return sim::Locate(fault, program, pc); };
    if (outcome_->error[0] != '\0') return locate(outcome_->error.data());
    if (signal == SIGALRM)
      return locate(absl::StrCat("the program was stopped after ", kTimeoutSeconds, " s"));
    if (signal == SIGILL || signal == SIGTRAP) return sim::DescribeTrap(program, pc);
    if (signal != SIGSEGV) return locate(absl::StrCat("the program crashed: ", strsignal(signal)));
    for (const Block& block : blocks_) {
      const std::optional<int64_t> offset = block.memory->OffsetOf(outcome_->fault_address);
      if (offset) return locate(Stray("touched", block, *offset));
    }
    return locate(sim::DescribeWildAccess(outcome_->fault_address));
  }

  absl::Status CheckOutcome() const {
    const auto failure = absl::FailedPreconditionError;
    if (outcome_->fault_signal != 0) return failure(DescribeSignal());
    if (outcome_->error[0] != '\0') return failure(outcome_->error.data());
    if (!outcome_->returned) return failure("the program ended without returning");
    for (const Block& block : blocks_) {
      if (const auto offset = block.memory->FindStrayWrite())
        return failure(Stray("wrote", block, *offset));
    }
    return absl::OkStatus();
  }

  RunResult Result() const {
    RunResult result = {.status = outcome_->status};
    for (size_t i = 0; i < request_.outputs.size(); ++i) {
      result.outputs.emplace_back(reinterpret_cast<const char*>(outputs_[i]),
                                  request_.outputs[i].bytes);
    }
    if (device_ != nullptr) return result;  // Its driver has used the stack too.
    const char* deepest = std::find_if(stack_->data(), stack_->data() + kStackBytes,
                                       [](char byte) { return byte != kStackPaint; });
    result.stack_bytes = outcome_->stack_top - reinterpret_cast<uintptr_t>(deepest);
    return result;
  }

  const RunRequest& request_;
  const sim::WorkFiles files_;
  Device* const device_;
  std::vector<Block> blocks_;
  Structs structs_ = {};
  std::vector<intptr_t> outputs_;  // Where the parent finds each.
  GuardedMemory* stack_ = nullptr;
  std::vector<std::span<char>> thread_stacks_;
  Outcome* outcome_ = nullptr;
};

}  // namespace

absl::StatusOr<RunResult> RunWith(const RunRequest& request, Device* device) {
  return Runner(request, device).Run();
}

}  // namespace sluice::host
