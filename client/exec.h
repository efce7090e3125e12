#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

// Running a user's program so that its autotuned Triton kernels are noted, served from a system DB, or both.
namespace tunefarm::client {

struct ExecRequest {
  std::vector<std::string> command;
  std::optional<std::string> capture;  // The folder to note calls in.
  std::optional<std::string> use;      // A system DB, or a folder of them.
};

struct ExecOutcome {
  int status = 0;  // As a shell reports it.
  // By "KERNEL/CALL": how often each distinct call was made.
  std::map<std::string, std::int64_t> captured;
  std::int64_t served = 0;
  std::int64_t predicted = 0;
  std::int64_t missed = 0;
};

// The program gets this process's streams, and the signals that are sent to it. Throws InputError before it starts.
ExecOutcome exec(const ExecRequest& request);

}  // namespace tunefarm::client
