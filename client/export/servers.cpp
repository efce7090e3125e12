#include "client/export/servers.h"

#include "common/base/file_batch.h"
#include "common/base/json.h"
#include "common/base/log.h"
#include "common/base/text.h"

namespace tunefarm::client {
namespace {

// By token count.
using ConfigFile = std::map<std::int64_t, nlohmann::ordered_json>;

bool is_moe(const ServerRecord& record) { return record.problem.primitive.ends_with("_fused_moe"); }

std::string device_in_name(LlmServer server, std::string product) {
  std::ranges::replace(product, '/', ' ');
  const std::vector<std::string> parts = strings_of(words(product));
  if (server == LlmServer::vllm && std::ranges::count(parts, "H200") > 0) return "NVIDIA_H200";
  return join(parts, "_");
}

// "triton_3_6_0".
std::string triton_folder(std::string_view packages) {
  for (std::string_view package : words(packages)) {
    if (!mentions(take_field(package, '='), "triton")) continue;
    return "triton_" + underscored(package.substr(0, package.find_first_not_of("=0123456789.")));
  }
  throw InputError{"SGLang's files go by Triton's version, and a record was made with none: {}", packages};
}

fs::path file_of(LlmServer server, const ServerRecord& record, const std::optional<std::string>& device_name) {
  const auto field = [&](const std::string& name) { return record.problem.fields.at(name).text(); };
  std::string name = is_moe(record) ? fmt::format("E={},N={}", field("E"), field("N"))
                                    : fmt::format("N={},K={}", field("N"), field("K"));
  name += ",device_name=" + (device_name ? *device_name : device_in_name(server, record.target.product));
  if (field("weights") != "plain") name += ",dtype=" + field("weights");
  if (field("block_n") != "0") {
    name += fmt::format(",block_shape=[{},{}{}]", field("block_n"), server == LlmServer::sglang ? " " : "",
                        field("block_k"));
  }
  const bool is_versioned = server == LlmServer::sglang && is_moe(record);
  return (is_versioned ? fs::path{"configs"} / triton_folder(record.packages) : "") / (name + ".json");
}

// Every key becomes an argument of the launch. A 0 stands for an option that the GPU does not have, or for its default.
nlohmann::ordered_json entry_of(const ServerRecord& record) {
  nlohmann::ordered_json entry;
  for (const NamedValue& each : record.config) {
    if (each.value.integer() != 0) entry[each.name] = each.value.integer();
  }
  return entry;
}

// Without `triton_version`, which breaks SGLang and older versions of vLLM.
ConfigFile read_config_file(const fs::path& path) {
  ConfigFile file;
  if (!has_contents(path)) return file;
  const std::string text = read_file(path, 16 << 20);
  if (!in_context(path.string(), [&] { return parse_json(text); }).is_object())
    throw InputError{"{} is not a JSON object of token counts", path.string()};
  const auto found = nlohmann::ordered_json::parse(text);
  for (const auto& [key, entry] : found.items()) {
    if (key == "triton_version") continue;
    const auto tokens = parse_number<std::int64_t>(key);
    if (!tokens || !entry.is_object())
      throw InputError{"{}: {:?} is not a token count with a config", path.string(), key};
    file[*tokens] = entry;
  }
  return file;
}

// In ascending order, since a server gives a tie between two counts to the earlier.
std::string text_of(const ConfigFile& file) {
  nlohmann::ordered_json json;
  for (const auto& [tokens, entry] : file) json[std::to_string(tokens)] = entry;
  return json.dump(4) + '\n';
}

// What tells a record's layer from another's that has the same file.
std::string layer_of(const ServerRecord& record) {
  std::string layer = record.problem.primitive;
  for (const auto& [name, value] : record.problem.fields) {
    if (name != "tokens") layer += fmt::format(" {}={}", name, value.text());
  }
  return layer;
}

// `records` are in the order in which they were measured.
void draft_file(FileBatch& batch, const fs::path& folder, const fs::path& name, std::span<const ServerRecord> records) {
  const fs::path path = folder / name;
  if (const fs::path down = path.parent_path() / (path.stem().string() + "_down.json"); fs::exists(down))
    throw InputError{"SGLang needs {} to have the same BLOCK_SIZE_M as the new configs; move it away", down.string()};
  const ConfigFile old = reading_existing_output([&] { return read_config_file(path); });
  ConfigFile merged = old;
  for (const ServerRecord& each : records) {
    const std::int64_t tokens = each.problem.fields.at("tokens").integer();
    if (!each.is_broken) {
      merged[tokens] = entry_of(each);
    } else if (merged.contains(tokens) && Json(merged[tokens]) == Json(entry_of(each))) {
      merged.erase(tokens);
    }
    if (each.target.processor() != records[0].target.processor()) {
      throw InputError{"records for {} and for {} would share {}; export them apart, into two folders",
                       records[0].target.describe(), each.target.describe(), name.string()};
    }
  }
  if (std::ranges::count(records, layer_of(records.back()), layer_of) < std::ssize(records)) {
    log::warn("several layers share {}; for a token count that they both have, it holds the latest, as of {}",
              name.string(), layer_of(records.back()));
  }
  if (std::ranges::any_of(old, [&](const auto& entry) {
        return !merged.contains(entry.first) || Json(merged.at(entry.first)) != Json(entry.second);
      }))
    log::info("{} had other configs for these token counts; it is kept as {}", path.string(),
              keep_aside(path).string());
  // A server fails on a file with no configs.
  if (merged.empty()) return batch.remove(name);
  write_file(batch.draft_of(name), text_of(merged));
}

void say_how_to_use(LlmServer server, std::span<const ServerRecord> records, const fs::path& folder) {
  const std::string place = shell_quoted(fs::weakly_canonical(fs::absolute(folder)).string());
  const bool is_vllm = server == LlmServer::vllm;
  if (std::ranges::any_of(records, is_moe)) {
    log::info("start the server with {}={}", is_vllm ? "VLLM_TUNED_CONFIG_FOLDER" : "SGLANG_MOE_CONFIG_DIR", place);
  }
  if (!std::ranges::all_of(records, is_moe)) {
    log::info(
        "no variable finds the block-FP8 files; copy {}/N=*.json into the server's package, under {}", place,
        is_vllm ? "vllm/model_executor/layers/quantization/utils/configs" : "sglang/srt/layers/quantization/configs");
  }
  if (std::ranges::any_of(records, [&](const ServerRecord& each) { return server_of(each.problem.key) != server; }))
    log::warn("these configs were timed and checked with the other server's kernels, not with those of {}",
              name_of(server));
}

}  // namespace

std::optional<LlmServer> server_of(std::string_view problem) {
  const std::string_view primitive = take_field(problem, ' ');
  for (const LlmServer server : {LlmServer::vllm, LlmServer::sglang}) {
    for (const std::string_view kernel : {"fused_moe", "block_fp8"}) {
      if (primitive == fmt::format("{}_{}", name_of(server), kernel)) return server;
    }
  }
  return std::nullopt;
}

std::vector<fs::path> export_for_server(LlmServer server, std::vector<ServerRecord> records, const fs::path& folder,
                                        const std::optional<std::string>& device_name) {
  if (device_name && !is_word_with(*device_name, "-.()"))
    throw InputError{"--device-name: write it as the server's log does, such as NVIDIA_H200_NVL"};
  if (std::ranges::any_of(records,
                          [](const ServerRecord& each) { return is_interpreted(triton_algorithm, each.target); })) {
    if (device_name) throw InputError{"records from Triton's interpreter are never written under a GPU's name"};
    log::warn("records from Triton's interpreter go into files that are named for the CPU, which no GPU server reads");
  }
  std::ranges::stable_sort(records, {}, &ServerRecord::measured_at);
  std::map<fs::path, std::vector<ServerRecord>> by_file;
  for (const ServerRecord& each : records) by_file[file_of(server, each, device_name)].push_back(each);
  FileBatch batch{folder};
  std::vector<fs::path> files;
  for (const auto& [name, its_records] : by_file) {
    draft_file(batch, folder, name, its_records);
    files.push_back(folder / name);
  }
  batch.commit();
  std::erase_if(files, [](const fs::path& file) { return !fs::exists(file); });
  say_how_to_use(server, records, folder);
  return files;
}

}  // namespace tunefarm::client
