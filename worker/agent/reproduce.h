#pragma once

#include <optional>

#include "common/protocol/messages.h"
#include "worker/agent/probe.h"

// Repeating one trial on this machine, with no coordinator.
namespace tunefarm::worker {

// Code that is run as it is, in place of compiling the config.
struct GivenCode {
  Bytes object;
  std::vector<CompiledKernel> kernels;
};

struct Repetition {
  BackendChoice backend;
  std::optional<int> device;  // Its position in the description. With none, the config is only compiled.
  std::shared_ptr<const Solver> solver;
  std::string config;
  Purpose purpose = Purpose::search;
  message::Job job;  // Gives the problem, target, seed, timing mode and limits.
  std::optional<GivenCode> code;
};

// What a debugger needs. Each part is there if the repetition got that far.
struct Evidence {
  std::optional<Program> program;
  std::optional<Bytes> object;
  std::vector<std::string> executor;  // Its command line.
  std::string requests;               // All that it was sent.
};

// Nothing if the config compiles and there is no device to run it on. Throws InputError if the config does not suit the
// target, and Error if the reference or the machine is at fault. `evidence` is filled even then.
std::optional<Outcome> repeat(const Repetition& repetition, Evidence& evidence);

}  // namespace tunefarm::worker
