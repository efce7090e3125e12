#include "worker/measure/compiling.h"

#include "common/base/text.h"
#include "spec/unit/unit.h"

namespace tunefarm::executor {
namespace {

// Configs commonly fail in these ways, and an offline compiler takes seconds to say the same.
bool is_final(const Rejection& rejection) {
  constexpr auto signs = names("static assertion failed", "static_assert failed", "exceeds limit", "uses too much",
                               "error: #error", "is not a __global__ function");
  // The vendors' headers use the same means to turn a run-time compiler away.
  const auto is_sign = [&](std::string_view line) {
    return line.find("/include/") == std::string_view::npos &&
           std::ranges::any_of(signs, [&](std::string_view sign) { return line.find(sign) != std::string_view::npos; });
  };
  return rejection.fault == Fault::bad_arguments || rejection.log.starts_with(host_cannot_run) ||
         std::ranges::any_of(split(rejection.log, '\n'), is_sign);
}

}  // namespace

Reply compile_with(const Compilers& compilers, const Compile& request) {
  const auto recipe = [&](Approach approach) {
    return dialect_of(request.target.backend).recipe(request.source, request.variant, request.target, approach);
  };
  const auto is_settled = [](const Reply& reply) {
    const auto* rejected = std::get_if<Rejected>(&reply);
    return rejected == nullptr || is_final(rejected->rejection);
  };
  Reply reply = compilers.quick(recipe({}));
  if (is_settled(reply)) return reply;

  std::string log = std::get<Rejected>(reply).rejection.log;
  if (compilers.offline) {
    reply = compilers.offline(recipe({Compiler::offline}));
    if (is_settled(reply)) return reply;
    log = fmt::format("{}\nWith no standard headers, it failed so:\n{}",
                      shorten(std::get<Rejected>(reply).rejection.log, longest_log / 2), log);
  }
  const Compiler last = compilers.offline ? Compiler::offline : Compiler::quick;
  if (const Recipe whole = recipe({last, true}); whole.text != recipe({last}).text) {
    reply = (compilers.offline ? compilers.offline : compilers.quick)(whole);
    if (std::holds_alternative<Compiled>(reply)) return reply;
  }
  return Rejected{{Fault::compile_failed, shorten(compilers.offline ? log : log + compilers.advice, longest_log)}};
}

}  // namespace tunefarm::executor
