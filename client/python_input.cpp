#include "client/python_input.h"

#include "client/capture_folder.h"
#include "common/base/log.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "common/protocol/domain_json.h"
#include "spec/solver/manifest.h"
#include "spec/solver/sizes.h"
#include "worker/python/package.h"

namespace tunefarm::client {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CaptureOptions, widen, references, tolerance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelOptions, server, tp_size, ep_size, dtype, tokens, hidden_size, top_k)

namespace {

// These two are as in python/tunefarm/_plan.py.
struct PlannedSolver {
  Bundle bundle;
  std::string home;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlannedSolver, bundle, home)

struct PythonsPlan {
  std::vector<PlannedSolver> solvers;
  std::string campaign;               // TOML, whose problems are keys.
  std::vector<std::int64_t> weights;  // One for each of those.
  std::string summary;
  std::vector<std::string> warnings;
  std::vector<std::string> roots;  // Folders with packages, which a new interpreter would not search.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PythonsPlan, solvers, campaign, weights, summary, warnings, roots)

PythonsPlan ask_python(const std::string& python, const Json& request) {
  const ScratchFolder scratch;
  unpack_python_package(scratch.path());
  write_file(scratch.path() / "__main__.py", "from tunefarm._plan import main\n\nmain()\n");
  const fs::path exchange = scratch.path() / "exchange.json";
  write_file(exchange, dump(request));
  std::optional<Finished> finished;
  try {
    finished = run_to_end({.arguments = {python, scratch.path(), exchange}});
  } catch (const Error& error) {
    throw InputError{"{}; put Python 3.10 or later on PATH, or name it in TUNEFARM_PYTHON", error.what()};
  }
  if (!finished->status.ok())
    throw Error{"{} {}: {}", python, finished->status.describe(), shorten(trim(finished->output), 4000)};
  const Json reply = parse_json(read_file(exchange, SIZE_MAX));
  if (reply.contains("refusal")) throw InputError{"{}", reply.at("refusal").get<std::string>()};
  return reply.get<PythonsPlan>();
}

Campaign plan_in_python(const std::string& python, const fs::path& input, Json request) {
  request["path"] = input;
  const PythonsPlan plan = ask_python(python, request);
  for (const std::string& warning : plan.warnings) log::warn("{}", warning);
  std::vector<std::shared_ptr<const Solver>> solvers;
  for (const auto& [bundle, home] : plan.solvers) solvers.push_back(load_solver(bundle, home));
  CampaignFile file = read_campaign_text(plan.campaign, input, solvers);
  Campaign& campaign = file.campaign;
  for (const CampaignFile::Line& line : file.lines) {
    const Problem written = Problem::from_key(line.text);
    const auto solver =
        std::ranges::find(solvers, written.primitive, [](const auto& each) { return each->primitive.name; });
    campaign.problems.push_back(
        {make_problem((*solver)->primitive, written.fields), plan.weights.at(campaign.problems.size())});
  }
  campaign.summary = plan.summary;
  campaign.is_users_own = true;
  campaign.environment = {"TUNEFARM_PYTHON=" + python};
  // As if its environment were active, since Triton may look for its assembler there.
  if (const fs::path folder = fs::path{python}.parent_path(); !folder.empty())
    campaign.environment.push_back(fmt::format("PATH={}:{}", environment("PATH"), folder.string()));
  std::vector<std::string> roots = plan.roots;
  if (const std::string given = environment("PYTHONPATH"); !given.empty()) roots.insert(roots.begin(), given);
  if (!roots.empty()) campaign.environment.push_back("PYTHONPATH=" + join(roots, ":"));
  return std::move(campaign);
}

}  // namespace

std::optional<fs::path> find_model_config(const fs::path& path) {
  constexpr std::uintmax_t largest = 16 << 20;
  std::error_code absent;
  const fs::path file = fs::is_directory(path, absent) ? path / "config.json" : path;
  if (to_lower(file.extension().string()) != ".json" || fs::file_size(file, absent) > largest) return std::nullopt;
  const std::string text = read_file(file, largest);
  const auto has = [&](std::string_view key) { return text.find(fmt::format("{:?}", key)) != std::string::npos; };
  const bool is_model = has("model_type") || has("architectures") || file.filename() == "config.json";
  return is_model && !has("ConfigurationSpace") ? std::optional{file} : std::nullopt;
}

bool asks_for_config_file(std::string_view line) {
  return line.find("Using default ") != std::string_view::npos && line.find("device_name=") != std::string_view::npos;
}

Campaign plan_capture(const fs::path& folder, const CaptureOptions& options) {
  const std::string python = python_program(python_of_capture(folder).value_or("python3"));
  Campaign campaign = plan_in_python(python, folder, {{"capture", options}});
  campaign.is_users_own = is_own_capture(folder);
  return campaign;
}

Campaign plan_model(const fs::path& config, const ModelOptions& options) {
  return plan_in_python(python_program(), config, {{"model", options}, {"lines", nullptr}});
}

Campaign plan_server_log(const fs::path& log, const std::set<std::string>& lines, const ModelOptions& options) {
  return plan_in_python(python_program(), log, {{"model", options}, {"lines", lines}});
}

}  // namespace tunefarm::client
