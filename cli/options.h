#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.h"
#include "cli/table.h"
#include "spec/campaign/campaign.h"
#include "worker/agent/probe.h"

// Options that several subcommands share.
namespace tunefarm {

// What to tune: a file, and the flags that override it.
struct InputOptions {
  std::string input;
  std::optional<std::int64_t> problem_batch;
  std::optional<std::int64_t> max_configs;
  std::optional<Strategy> strategy;
  std::optional<std::string> budget;
  std::optional<std::int64_t> priority;
  std::vector<std::string> targets;
  Selection selection;
  std::optional<std::string> max_workspace;
  bool find_only = false;
  bool revalidate = false;
  bool compile_only = false;

  void declare(Subcommand& command);
  // With `for_miopen`, its target patterns match only MIOpen's targets.
  [[nodiscard]] Campaign load(bool for_miopen = false) const;
};

struct BackendOptions {
  std::optional<Backend> backend;
  std::optional<std::string> recording;
  executor::MiopenPrograms miopen;

  void declare(Subcommand& command);
  // By --backend, or with none by one of MIOpen's options.
  [[nodiscard]] bool asks_for_miopen() const;
  // With no --backend, the one that `targets` imply, else the best that has devices here.
  [[nodiscard]] worker::BackendChoice choose(const std::vector<std::string>& targets) const;
};

// The options that give a worker these programs.
std::vector<std::string> miopen_arguments(const executor::MiopenPrograms& programs);

// Throws InputError for a solver that is a program, unless those are allowed.
void check_trusted(const Solver& solver, bool allow_commands);

// When the value of --timeout has passed, counted from now. With none, never.
Clock::time_point deadline_of(const std::optional<std::string>& timeout);

struct FormatOptions {
  bool csv = false;
  bool json = false;

  void declare(Subcommand& command);
  [[nodiscard]] bool for_people() const { return !csv && !json; }
  void print(const Table& table) const;
};

}  // namespace tunefarm
