#pragma once

#include <set>

#include "spec/campaign/campaign.h"

// The inputs that the Python package makes a campaign of: a capture, a model's config.json, and a server's log.
namespace tunefarm::client {

enum class LlmServer { vllm, sglang };
constexpr auto enum_names(LlmServer /*tag*/) { return names("vllm", "sglang"); }

enum class ModelType { float16, bfloat16, fp8_w8a8, int8_w8a16 };
constexpr auto enum_names(ModelType /*tag*/) { return names("float16", "bfloat16", "fp8_w8a8", "int8_w8a16"); }

struct CaptureOptions {
  bool widen = false;
  std::vector<std::string> references;  // Each is KERNEL=FILE:NAME.
  std::optional<std::string> tolerance;
  bool operator==(const CaptureOptions&) const = default;
};

struct ModelOptions {
  std::optional<LlmServer> server;
  std::optional<std::int64_t> tp_size;
  std::optional<std::int64_t> ep_size;
  std::optional<ModelType> dtype;
  std::optional<std::string> tokens;  // Counts, with commas between them.
  std::optional<std::int64_t> hidden_size;
  std::optional<std::int64_t> top_k;
  bool operator==(const ModelOptions&) const = default;
};

// The config.json that the path is or holds. Nothing for anything else, such as a T1 file.
std::optional<fs::path> find_model_config(const fs::path& path);

// Whether an LLM server says in this line of its log that it lacks a config file.
bool asks_for_config_file(std::string_view line);

// These throw InputError.
Campaign plan_capture(const fs::path& folder, const CaptureOptions& options);
Campaign plan_model(const fs::path& config, const ModelOptions& options);
Campaign plan_server_log(const fs::path& log, const std::set<std::string>& lines, const ModelOptions& options);

}  // namespace tunefarm::client
