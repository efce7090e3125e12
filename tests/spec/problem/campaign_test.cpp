
#include <set>

#include "client/input.h"
#include "spec/solver/manifest.h"
#include "tests/support/test.h"

using namespace tunefarm;
using namespace tunefarm::test;
using namespace std::chrono_literals;

namespace {

std::string manifest_for(std::string_view id, std::string_view output_size = "rows") {
  return fmt::format(R"toml(format = 1
id = "{}"
algorithm = "direct"
applicable = ["cols >= 32"]

[primitive]
name = "rowsum"
fields = ["rows", "cols"]
tensors.x = {{ type = "fp32", size = "rows * cols" }}
tensors.y = {{ type = "fp32", size = "{}", role = "output" }}
reference = {{ file = "rowsum.hip", name = "rowsum_plain", block = [64], grid = ["rows"], args = ["x", "y"] }}

[[params]]
name = "BLOCK"
values = [32, 64]

[[kernels]]
file = "rowsum.hip"
name = "rowsum"
block = ["BLOCK"]
grid = ["rows"]
args = ["x", "y"]
)toml",
                     id, output_size);
}

struct Project {
  Project() {
    add("rowsum.toml", manifest_for("RowSum"));
    add("rowsum.hip", "__global__ void rowsum(float*, float*) {}\n__global__ void rowsum_plain(float*, float*) {}\n");
  }

  void add(const std::string& name, std::string_view text) const { write_file(folder.path() / name, text); }

  Campaign load(std::string_view campaign) const {
    add("nightly.toml", campaign);
    return client::InputOptions{.input = folder.path() / "nightly.toml"}.load();
  }

  [[nodiscard]] std::string refusal_of(std::string_view campaign) const {
    return message_of<InputError>([&] { load(campaign); });
  }

  ScratchFolder folder;
};

}  // namespace

TEST_CASE("a campaign with every key is read") {
  const Campaign campaign = Project{}.load(R"(
name = "rowsum"
solvers = ["rowsum.toml"]      # manifests or registry ids
problems = ["rowsum rows=512 cols=1024"]
problem_files = []
targets = ["gfx942", "gfx90a:104"]
strategy = "exhaustive"
seed = 9223372036854775807
max_configs = 100
max_time = "10m"
run_timeout = "5s"
compile_timeout = "30s"
timing = "warm"
)");
  CHECK(campaign.name == "rowsum");
  CHECK(campaign.solvers.at(0)->id == "RowSum");
  CHECK(campaign.problems.at(0).problem.key == "rowsum rows=512 cols=1024");
  CHECK(campaign.targets == std::vector<std::string>{"gfx942", "gfx90a:104"});
  CHECK(campaign.settings.strategy == Strategy::exhaustive);
  CHECK(campaign.settings.seed == INT64_MAX);
  CHECK(campaign.settings.max_configs == 100);
  CHECK(campaign.settings.max_time == Millis{10min});
  CHECK(campaign.settings.run_timeout == Millis{5s});
  CHECK(campaign.settings.compile_timeout == 30s);
  CHECK(campaign.settings.timing_mode == TimingMode::warm);
}

TEST_CASE("only the problems are required, and paths are relative to the campaign") {
  const Project project;
  project.add("app.log", "MIOpenDriver conv -F 1\nother text\n");
  const Campaign campaign = project.load("problems = ['conv -F 3']\nproblem_files = ['app.log']");
  CHECK(campaign.name == "nightly");
  std::vector for_conv = builtin_solvers();
  std::erase_if(for_conv, [](const auto& solver) { return solver->primitive.name != "conv"; });
  CHECK(campaign.solvers == for_conv);
  CHECK(campaign.problems.at(0).weight == 2);
  CHECK(campaign.summary == "2 problems from 3 lines: 1 used, 1 repeated, 1 skipped (1 of other text)");
}

TEST_CASE("a built-in solver is named by its id") {
  const auto solver = find_builtin_solver("ConvImplicitGemm");
  CHECK(Project{}.load(fmt::format("problems = ['conv -F 1']\nsolvers = ['{}']", solver->id)).solvers ==
        std::vector{solver});
}

TEST_CASE("the example list has six layers, all three directions and a repeat") {
  const Campaign campaign =
      client::InputOptions{.input = source_path("examples/resnet50.txt"), .problem_batch = 2}.load();
  std::set<std::string> directions;
  for (const auto& [problem, weight, tags] : campaign.problems) {
    directions.insert(problem.fields.at("direction").string());
    CHECK(problem.fields.at("n").integer() == 2);
  }
  CHECK(directions.size() == 3);
  CHECK(campaign.name == "resnet50");
  CHECK(campaign.summary == "6 problems from 7 lines: 6 used, 1 repeated, 0 skipped");
}

TEST_CASE("a mistake in a campaign names its line and key") {
  const Project project;
  const auto refusal = [&](std::string_view line) {
    return project.refusal_of(fmt::format("problems = ['conv -F 1']\n{}\n", line));
  };
  CHECK_CONTAINS(refusal("max_config = 3"), "did you mean 'max_configs'?");
  CHECK_CONTAINS(refusal("max_configs = 0"), "nightly.toml:2: max_configs");
  CHECK_CONTAINS(refusal("seed = -1"), "nightly.toml:2: seed");
  CHECK_CONTAINS(refusal("max_time = 10"), "max_time: write a number and a unit");
  CHECK_CONTAINS(refusal("run_timeout = '5'"), "run_timeout: '5' is not a duration");
  CHECK_CONTAINS(refusal("strategy = 'best'"), "strategy: 'best' is not one of exhaustive, random, model");
  CHECK_CONTAINS(refusal("targets = ['MI300']"), "nightly.toml:2: targets: 'MI300' is not a target");
  CHECK_CONTAINS(refusal("name = ''"), "nightly.toml:2: name");
  CHECK_CONTAINS(refusal("solvers = ['Absent']"), "'Absent' is neither");
  CHECK_CONTAINS(refusal("solvers = ['absent.toml']"), "nightly.toml:2: solvers: there is no file");
  CHECK_CONTAINS(refusal("problem_files = ['absent.log']"), "nightly.toml:2: problem_files: there is no file");
  CHECK_CONTAINS(project.refusal_of("problems = [\n'conv -F 1',\n'conv -n x']"), "nightly.toml:3: problems: -n/");
  CHECK_CONTAINS(project.refusal_of("problems = ['rowsum rows=1 cols=1']"), "name its manifest under `solvers`");
  CHECK_CONTAINS(project.refusal_of("name = 'empty'"), "the campaign has no problems");
}

TEST_CASE("a manifest in place of a campaign gets the campaign to write") {
  const Project project;
  CHECK_CONTAINS(message_of<InputError>(
                     [&] { return client::InputOptions{.input = project.folder.path() / "rowsum.toml"}.load(); }),
                 "\n  solvers = [\"rowsum.toml\"]\n  problems = [\"rowsum rows=VALUE cols=VALUE\"]");
}

TEST_CASE("solvers must differ in id and agree on their primitive") {
  const Project project;
  const std::string campaign = "solvers = ['rowsum.toml', 'second.toml']\nproblems = ['rowsum rows=1 cols=32']";
  project.add("second.toml", manifest_for("Second"));
  CHECK(project.load(campaign).solvers.size() == 2);
  project.add("second.toml", manifest_for("RowSum"));
  CHECK_CONTAINS(project.refusal_of(campaign), "two solvers have the id 'RowSum'");
  project.add("second.toml", manifest_for("Second", "2 * rows"));
  CHECK_CONTAINS(project.refusal_of(campaign), "define the primitive 'rowsum' differently");
}

TEST_CASE("a size with no value is refused at once, but a problem that no solver takes is kept") {
  const Project project;
  const auto campaign = [](std::string_view fields) {
    return fmt::format("solvers = ['rowsum.toml']\nproblems = ['rowsum {}']", fields);
  };
  CHECK_CONTAINS(project.refusal_of(campaign("rows=-1 cols=32")), "solver RowSum, problem rowsum rows=-1 cols=32");
  CHECK_CONTAINS(project.refusal_of(campaign("rows=12x8 cols=32")), "solver RowSum, problem rowsum rows=12x8");
  CHECK(project.load(campaign("rows=1 cols=8")).problems.size() == 1);
}
