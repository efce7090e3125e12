#pragma once

#include "spec/solver/toml_reader.h"
#include "worker/agent/runner.h"
#include "worker/agent/steps.h"
#include "worker/measure/impossible_time.h"

namespace tunefarm::test {

// As a worker runs one config of a command solver.
inline Outcome run_command(const CommandPlan& plan, Millis timeout) {
  worker::Runner runner{{}, kind_of(Toml::parse("[command]", "solver.toml")), 0};
  return worker::reject_impossible_time(
      worker::evaluate(runner.process, {.program = {.command = plan}}, timeout, false), 0);
}

}  // namespace tunefarm::test
