#pragma once

#include "cli/launch/slurm.h"
#include "cli/options.h"

namespace tunefarm {

// Of `launch slurm`. The job gets the same, and --inside.
struct LaunchOptions {
  client::InputOptions input;
  client::BackendOptions backend;
  client::ExportOptions how;
  std::optional<std::string> out;
  std::optional<std::string> state;

  std::vector<std::string> connect;
  std::optional<std::string> key;
  bool insecure = false;
  std::optional<std::int64_t> jobs;

  std::optional<std::int64_t> compilers;
  bool allow_commands = false;
  std::string idle_exit = "10m";
  std::string margin = "5m";
  bool print = false;
  bool inside = false;
  slurm::Words sbatch;

  [[nodiscard]] fs::path state_folder() const {
    return state ? fs::path{*state} : fs::path{out.value_or("")} / "state";
  }
  // Throws InputError as `run` would.
  [[nodiscard]] Campaign load() const;
  // Whether only a GPU will do for these target patterns.
  [[nodiscard]] bool needs_gpu(const std::vector<std::string>& targets) const;
  // What a worker on this node is to be told, its coordinator aside. Throws InputError.
  [[nodiscard]] slurm::Words worker_arguments(const std::vector<std::string>& targets) const;
};

}  // namespace tunefarm
