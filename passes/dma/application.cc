#include "passes/dma/application.h"

#include <algorithm>
#include <cstdint>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "core/ir/status_macros.h"
#include "passes/dma/address_32.h"
#include "passes/dma/address_64.h"
#include "passes/dma/callee.h"
#include "passes/dma/in_order.h"
#include "passes/dma/split.h"
#include "sluice_plugin.h"

namespace sluice::dma {
namespace {

using StartFunction = void(Expr source, Expr destination, Expr width, Expr rows, Expr source_stride,
                           Expr destination_stride);
using WaitFunction = Expr(Expr in_flight);

class ApplicationCalls : public EngineCalls {
 public:
  // Declares both functions first, so that no kernel takes their names.
  ApplicationCalls(const Target& target, Module& module)
      : start_(target.backend_options.at(kStartOption)),
        wait_(target.backend_options.at(kWaitOption), {}, "failed"),
        address_("address", InBitcode("sluice_address"), "address") {
    module.AddExtern(start_.declaration());
    module.AddExtern(wait_.declaration());
  }

  bool NeedsState() const override { return false; }

  void Submit(CallSite site, const View& /*state*/, const Expr& /*number*/, const Op& copy,
              const Transfer& transfer) const override {
    const Expr source = address_.Call(site, copy.views[0]) + transfer.offset.source;
    const Expr destination = address_.Call(site, copy.views[1]) + transfer.offset.destination;
    const Sides stride = transfer.rows.Is(1) ? Sides{0, 0} : transfer.stride;
    start_.Call(site, source, destination, transfer.width, transfer.rows, stride.source,
                stride.destination);
  }

  Expr Wait(CallSite site, const View& /*state*/, const Expr& count,
            const Expr& submitted) const override {
    return Select(wait_.Call(site, submitted - count), int64_t{SLUICE_RUNTIME_DMA_ERROR}, 0);
  }

 private:
  Callee<StartFunction> start_;
  Callee<WaitFunction> wait_;
  Callee<Expr(View)> address_;
};

template <typename... Text>
absl::Status TargetError(const Target& target, const Text&... text) {
  return absl::InvalidArgumentError(absl::StrCat("target ", target.name, ": ", text...));
}

bool IsCName(const std::string& name) {
  return !name.empty() && !absl::ascii_isdigit(name[0]) &&
         std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

absl::Status CheckDescription(const Module& module, const Target& target) {
  const auto& options = target.backend_options;
  if (!options.contains(kStartOption) || !options.contains(kWaitOption)) {
    return TargetError(target, "set both ", kStartOption, " and ", kWaitOption, ", or neither");
  }
  for (const char* option : {kStartOption, kWaitOption}) {
    const std::string& name = options.at(option);
    if (!IsCName(name)) {
      return TargetError(target, option, " is '", name, "', which is not a name in C");
    }
    if (module.FindExtern(name) != nullptr) {
      return TargetError(target, option, " is '", name,
                         "', the name of another function that the program calls");
    }
  }
  if (options.at(kStartOption) == options.at(kWaitOption)) {
    return TargetError(target, kStartOption, " and ", kWaitOption, " must be two functions");
  }
  if (target.dma_engines[0].ring_descriptors < 1) {
    return TargetError(target, "DMA engine ", target.dma_engines[0].name,
                       ": ring_descriptors, the most transfers in flight, must be at least 1");
  }
  return absl::OkStatus();
}

}  // namespace

void AcceptApplicationFunctions(Backend& backend) {
  backend.backend_options[kStartOption] = "The application's, to start a transfer.";
  backend.backend_options[kWaitOption] = "The application's, to wait for one.";
  for (const absl::string_view bitcode : {AddressBitcode32(), AddressBitcode64()}) {
    backend.bitcode.emplace_back(bitcode.data(), bitcode.size());
  }
}

bool NamesApplicationFunctions(const Target& target) {
  return target.backend_options.contains(kStartOption) ||
         target.backend_options.contains(kWaitOption);
}

absl::Status LowerToApplicationFunctions(Module& module, PassContext& context) {
  const Target& target = context.target;
  if (!NamesApplicationFunctions(target)) return absl::OkStatus();
  if (target.dma_engines.empty()) {
    context.remarks.push_back({.text = absl::StrCat("target ", target.name,
                                                    " names DMA functions but has no dma_engine, "
                                                    "so the core does every copy"),
                               .kind = Remark::Kind::kWarning});
    return absl::OkStatus();
  }
  SLUICE_RETURN_IF_ERROR(CheckDescription(module, target));
  return LowerInOrder(module, target, ApplicationCalls(target, module));
}

}  // namespace sluice::dma
