#pragma once

#include "client/export.h"
#include "client/python_input.h"

// The config files that vLLM and SGLang read.
namespace tunefarm::client {

// The server whose kernel a record of this problem tunes, if any.
std::optional<LlmServer> server_of(std::string_view problem);

struct ServerRecord {
  Problem problem;
  std::vector<NamedValue> config;
  Target target;
  std::string packages;     // Its toolchain's compiler, as in "torch==2.8.0 triton==3.4.0".
  std::string measured_at;  // ISO 8601.
  bool is_broken = false;   // Its config has failed since, so a file that has it loses it.
};

// Merges the records into the folder's files, under the names that `server` looks for, and says how to make it read
// them. `device_name` replaces the targets' products. Throws InputError, and then changes no file.
std::vector<fs::path> export_for_server(LlmServer server, std::vector<ServerRecord> records, const fs::path& folder,
                                        const std::optional<std::string>& device_name);

}  // namespace tunefarm::client
