#include "spec/campaign/campaign.h"

#include "common/base/text.h"
#include "spec/solver/manifest.h"
#include "spec/solver/toml_reader.h"

namespace tunefarm {
namespace {

using Solvers = std::vector<std::shared_ptr<const Solver>>;

// As text that is safe in a table's cell and a log's line.
bool is_good_name(std::string_view name) {
  constexpr std::size_t longest = 255;
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7F; };
  return !trim(name).empty() && name.size() <= longest && std::ranges::none_of(name, is_control);
}

void refuse_manifest(const Toml& file, const fs::path& path) {
  if (file.find("kernels") == nullptr && file.find("primitive") == nullptr) return;
  std::string example = "conv -n 1 -c 64 -H 56 -W 56 -k 64 -y 3 -x 3 -F 1";
  const Toml* primitive = file.find("primitive");
  if (primitive != nullptr && primitive->is_table()) {
    example = primitive->at("name").string();
    for (const Toml& field : primitive->list_under("fields")) example += fmt::format(" {}=VALUE", field.string());
  }
  throw InputError{
      "{}: this is a solver's manifest, which names no problems to tune. Write a campaign beside it, and give that "
      "instead:\n  solvers = [{:?}]\n  problems = [{:?}]",
      path.string(), path.filename().string(), example};
}

std::shared_ptr<const Solver> find_solver(const Toml& entry, const fs::path& folder) {
  const std::string& name = entry.string();
  if (name.find_first_of("./") != std::string::npos) {
    if (!fs::is_regular_file(folder / name)) {
      entry.fail(fmt::format("there is no file {}; paths are relative to the campaign", (folder / name).string()));
    }
    auto solver = load_solver(folder / name);
    if (solver->kind->is_library()) entry.fail("name MIOpen's solvers in miopen_solvers");
    return solver;
  }
  if (auto solver = find_builtin_solver(name)) return solver;
  entry.fail(fmt::format("'{}' is neither a manifest's path, which ends in .toml, nor a built-in solver; {}", name,
                         suggest(name, strings_of(builtin_solvers(), &Solver::id))));
}

Solvers read_solvers(const Toml& file, const fs::path& folder) {
  Solvers solvers;
  for (const Toml& entry : file.list_under("solvers")) {
    std::shared_ptr<const Solver> solver = find_solver(entry, folder);
    for (const auto& earlier : solvers) {
      if (earlier->id == solver->id) {
        entry.fail(fmt::format("two solvers have the id '{}'; remove one, or change its id", solver->id));
      }
      if (earlier->primitive.name == solver->primitive.name && earlier->primitive.hash != solver->primitive.hash) {
        entry.fail(fmt::format(
            "{} and {} define the primitive '{}' differently, so their times cannot be compared; give them the same "
            "[primitive] table and reference, or rename one primitive",
            earlier->id, solver->id, solver->primitive.name));
      }
    }
    solvers.push_back(std::move(solver));
  }
  return solvers.empty() ? builtin_solvers() : solvers;
}

std::vector<std::string> read_targets(const Toml& file) {
  std::vector<std::string> targets;
  for (const Toml& entry : file.list_under("targets")) {
    entry.with_origin([&] { check_target_pattern(entry.string()); });
    if (std::ranges::find(targets, entry.string()) == targets.end()) targets.push_back(entry.string());
  }
  return targets;
}

template <NamedEnum E>
E read_enum(const Toml& value) {
  return value.with_origin([&] { return parse_enum<E>(value.string()); });
}

Millis read_duration(const Toml& value) {
  if (!value.is_string()) value.fail(R"(write a number and a unit in quotes, such as "30s" or "10m")");
  return value.with_origin([&] { return parse_duration(value.string()); });
}

std::int64_t read_bytes(const Toml& value) {
  return value.is_string() ? value.with_origin([&] { return parse_bytes(value.string()); }) : value.integer(0);
}

std::vector<std::string> strings_under(const Toml& table, std::string_view key) {
  return strings_of(table.list_under(key), &Toml::string);
}

Selection read_selection(const Toml& file) {
  const Toml* dynamic_only = file.find("dynamic_only");
  return {.miopen_solvers = strings_under(file, "miopen_solvers"),
          .algorithms = strings_under(file, "algorithms"),
          .skip_algorithms = strings_under(file, "skip_algorithms"),
          .dynamic_only = dynamic_only != nullptr && dynamic_only->boolean(),
          .tags = strings_under(file, "tags")};
}

CampaignSettings read_settings(const Toml& file) {
  CampaignSettings settings;
  if (const Toml* value = file.find("strategy")) settings.strategy = read_enum<Strategy>(*value);
  if (const Toml* value = file.find("seed")) settings.seed = value->integer(0);
  if (const Toml* value = file.find("max_configs")) settings.max_configs = value->integer(1);
  if (const Toml* value = file.find("max_time")) settings.max_time = read_duration(*value);
  if (const Toml* value = file.find("budget")) settings.budget = read_duration(*value);
  if (const Toml* value = file.find("deadline")) settings.deadline = read_duration(*value);
  if (const Toml* value = file.find("priority")) settings.priority = value->integer();
  if (const Toml* value = file.find("stop_early")) settings.stop_early = value->boolean();
  if (const Toml* value = file.find("run_timeout")) settings.run_timeout = read_duration(*value);
  if (const Toml* value = file.find("compile_timeout")) settings.compile_timeout = read_duration(*value);
  if (const Toml* value = file.find("timing")) settings.timing_mode = read_enum<TimingMode>(*value);
  if (const Toml* value = file.find("racing")) settings.racing = read_enum<Racing>(*value);
  if (const Toml* value = file.find("max_workspace")) settings.max_workspace = read_bytes(*value);
  if (const Toml* value = file.find("find_only")) settings.find_only = value->boolean();
  if (const Toml* value = file.find("revalidate")) settings.revalidate = value->boolean();
  return settings;
}

void read_problem_sources(const Toml& file, const fs::path& folder, CampaignFile& result) {
  const std::span<const Toml> lines = file.list_under("problems");
  const std::span<const Toml> files = file.list_under("problem_files");
  if (lines.empty() && files.empty()) {
    file.fail(R"(the campaign has no problems; add problems = ["..."] or problem_files = ["..."])");
  }
  for (const Toml& line : lines) result.lines.push_back({line.string(), line.origin()});
  for (const Toml& listed : files) {
    if (listed.is_table()) listed.allow_keys({"file", "tags"});
    const Toml& entry = listed.is_table() ? listed.at("file") : listed;
    const fs::path path = folder / entry.string();
    if (entry.string().empty() || !fs::exists(path)) {
      entry.fail(fmt::format("there is no file {}; paths are relative to the campaign", path.string()));
    }
    result.lists.push_back({path, listed.is_table() ? strings_under(listed, "tags") : std::vector<std::string>{}});
  }
}

}  // namespace

bool names_miopen(const std::vector<std::string>& targets) {
  return std::ranges::any_of(targets, [](const std::string& each) {
    return traits_of(backend_of(each).value_or(fallback_backend)).is_library();
  });
}

namespace {

CampaignFile read_campaign(const Toml& file, const fs::path& path, const Solvers& given) {
  refuse_manifest(file, path);
  // clang-format off
  file.allow_keys({"name", "solvers", "problems", "problem_files", "targets", "strategy", "seed", "max_configs",
                   "max_time", "budget", "deadline", "priority", "stop_early", "run_timeout", "compile_timeout", "timing", "racing",
                   "algorithms", "skip_algorithms", "dynamic_only", "tags", "max_workspace", "find_only", "revalidate",
                   "miopen_solvers"});
  // clang-format on
  Campaign campaign{.name = path.stem(),
                    .solvers = given.empty() ? read_solvers(file, path.parent_path()) : given,
                    .targets = read_targets(file),
                    .settings = read_settings(file)};
  if (given.empty() && file.list_under("solvers").empty()) campaign.miopen.emplace();
  if (const Toml* name = file.find("name")) {
    if (!is_good_name(name->string())) name->fail("write 1 to 255 characters, on one line");
    campaign.name = name->string();
  }
  CampaignFile result{.campaign = std::move(campaign), .selection = read_selection(file), .origin = file.origin()};
  read_problem_sources(file, path.parent_path(), result);
  return result;
}

}  // namespace

CampaignFile read_campaign_file(const fs::path& path) { return read_campaign(Toml::read(path), path, {}); }

CampaignFile read_campaign_text(std::string_view text, const fs::path& path, const Solvers& solvers) {
  return read_campaign(Toml::parse(text, path), path, solvers);
}

}  // namespace tunefarm
