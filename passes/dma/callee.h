// A C function for a lowering to call. One C++ type gives both its declaration and its calls:
//
//   const Callee<Expr(View, Expr)> poll("poll");       extern @poll(in address, index) -> index
//   const Expr status = poll.Call(site, state, 3);     %status = call @poll(%state, 3)

#ifndef PASSES_DMA_CALLEE_H_
#define PASSES_DMA_CALLEE_H_

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/ir/build.h"
#include "core/ir/ir.h"

namespace sluice::dma {

// The end of `ops`.
struct CallSite {
  Module& module;
  std::vector<Op>& ops;
  Location location;
};

template <typename Signature>
class Callee;

// A View passes its address, and an Expr an intptr_t.
template <typename Result, typename... Params>
class Callee<Result(Params...)> {
  static_assert(std::is_void_v<Result> || std::is_same_v<Result, Expr>);
  static_assert(((std::is_same_v<Params, View> || std::is_same_v<Params, Expr>) && ...));

 public:
  // `result_name` is what dumps call its results.
  explicit Callee(std::string name, Attributes attributes = {}, std::string result_name = "status")
      : result_name_(std::move(result_name)) {
    declaration_.name = std::move(name);
    declaration_.params = {{.kind = std::is_same_v<Params, View> ? ExternParam::Kind::kAddress
                                                                 : ExternParam::Kind::kScalar}...};
    declaration_.returns_scalar = !std::is_void_v<Result>;
    declaration_.attributes = std::move(attributes);
  }

  const Extern& declaration() const { return declaration_; }

  // Also declares the function, if the module has not yet.
  Result Call(CallSite site, const Params&... params) const {
    Extern callee = declaration_;
    callee.name = site.module.AddExtern(callee);
    Arguments arguments;
    (arguments.Add(params), ...);
    site.ops.push_back(
        MakeCall(callee, std::move(arguments.views), std::move(arguments.scalars), site.location));
    if constexpr (!std::is_void_v<Result>) {
      site.ops.back().results = {site.module.function.AddScalar(result_name_)};
      return Expr::Value(site.ops.back().results[0]);
    }
  }

 private:
  struct Arguments {
    std::vector<View> views;
    std::vector<Expr> scalars;

    void Add(const View& view) { views.push_back(view); }
    void Add(const Expr& scalar) { scalars.push_back(scalar); }
  };

  Extern declaration_;
  std::string result_name_;
};

// The attributes of a function in the backend's bitcode.
inline Attributes InBitcode(const std::string& kernel, const std::vector<int64_t>& constants = {}) {
  Attributes attributes;
  attributes.Set(attr::kKernel, kernel);
  if (!constants.empty()) attributes.Set(attr::kConstants, constants);
  return attributes;
}

}  // namespace sluice::dma

#endif  // PASSES_DMA_CALLEE_H_
