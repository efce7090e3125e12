#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/base/process.h"
#include "common/base/random.h"
#include "common/protocol/executor.h"
#include "spec/solver/instance.h"

namespace tunefarm::test {

// Drives one executor process with a solver's programs. Anything but a verdict on a config fails the test.
class SolverRunner {
 public:
  explicit SolverRunner(Backend backend = Backend::host);

  // Of the first device.
  [[nodiscard]] Target target();

  // Needs no device.
  executor::Compiled compile(const Program& program, const Target& target);

  // The answer to preparing the problem with `reference` in place of its own.
  executor::Reply prepare(const Instance& instance, const std::optional<Program>& reference);

  // Runs the reference, then each config against it. Returns "ok", or the fault and its log, for each.
  std::vector<std::string> verify(const Instance& instance, std::span<const Config> configs);

 private:
  executor::Reply ask(const executor::Request& request);
  template <class Expected>
  Expected expect(const executor::Request& request);
  executor::Runnable build(const Program& program);

  Pipe requests_;
  Pipe replies_;
  Process process_;
  std::string unread_;
  std::optional<Target> target_;
};

std::shared_ptr<const Solver> builtin_solver(std::string_view id);

// Up to `count` distinct valid configs, drawn evenly from the whole space.
std::vector<Config> random_configs(const Instance& instance, std::size_t count, Random& random);

}  // namespace tunefarm::test
