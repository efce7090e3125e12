#include "spec/t1/t1.h"

#include <cstring>

#include "common/base/random.h"
#include "common/base/text.h"
#include "spec/solver/instance.h"
#include "spec/solver/manifest.h"
#include "tests/spec/t1/t1_file.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

// As a worker would have it: from the bundle and the key.
Instance instance_of(const Campaign& campaign) {
  return {load_solver(campaign.solvers.at(0)->bundle), Problem::from_key(campaign.problems.at(0).problem.key), {}};
}

Campaign load(const T1File& file) {
  const ScratchFolder folder;
  return load_t1_campaign(file.write(folder.path()));
}

std::uint64_t count(const Space& space) { return space.count(UINT64_MAX, UINT64_MAX).value(); }

float float_at(const std::optional<Bytes>& elements, std::size_t index) {
  float value = 0;
  std::memcpy(&value, &elements.value().data.at(index * sizeof value), sizeof value);
  return value;
}

constexpr std::string_view generated_x = R"("FillType": "Generator", "DataSource": "i / 4")";

}  // namespace

TEST_CASE("a T1 file in KTT's dialect becomes one solver and one problem") {
  const Campaign campaign = load({});
  CHECK(campaign.name == "axpy");
  CHECK(campaign.problems.at(0).problem.key == "t1_axpy a=2.0 x_size=100 y_size=100 n=100");
  const Instance instance = instance_of(campaign);
  const Program program = instance.program(instance.default_config().value());
  CHECK(program.launches.at(0).block == Extent{64, 1, 1});
  CHECK(program.launches[0].grid == Extent{2, 1, 1});
  CHECK(program.launches[0].shared_bytes == 256);
  CHECK(program.source.options.empty());
  CHECK_CONTAINS(program.source.text.data, "#define TIMES");

  const std::vector<Tensor> tensors = instance.tensors_with_data();
  CHECK(float_at(tensors.at(0).content, 10) == 2.5F);
  CHECK(tensors.at(1).role == Role::inout);
  CHECK((tensors[1].low == 3 && tensors[1].high == 3));
  CHECK(float_at(tensors[1].expected, 99) == 52.5F);
  CHECK(instance.tolerance().absolute == 0.01);
  CHECK(instance.tolerance().relative == 0);

  const Instance in_blocks = instance_of(load(T1File{}.with(R"("OpenCL")", R"("CUDA")")));
  CHECK(in_blocks.program({32, 0}).launches.at(0).grid == Extent{100, 1, 1});
}

TEST_CASE("with ProblemSize the launch is Kernel Tuner's, and a size may use all of a parameter's values") {
  T1File file;
  file.without_reference()
      .with(R"("LocalSize": {"X": "BLOCK"})", R"("LocalSize": {"X": "nonsense"}, "ProblemSize": [4096, "3"],
                                                 "GridDivX": ["BLOCK", 3])")
      .with(R"("Size": 100)", R"json("Size": "ProblemSize[1] * max(BLOCK) + min(BLOCK) + max(FLAW)")json")
      .with(generated_x, R"("FillType": "Random", "FillValue": 324)");
  const Campaign campaign = load(file);
  CHECK_CONTAINS(campaign.summary, "unverified");
  const Instance instance = instance_of(campaign);
  const Launch launch = instance.program({64, 0}).launches.at(0);
  CHECK(launch.block == Extent{256, 1, 1});
  CHECK(launch.grid == Extent{22, 3, 1});
  CHECK(!instance.solver().primitive.verify);
  const Tensor x = instance.tensors().at(0);
  CHECK(x.size == 3 * 64 + 32);
  CHECK((x.low == -x.high && x.high < 2));
}

TEST_CASE("each fill type and element type gives its data") {
  const ScratchFolder folder;
  std::string raw;
  for (int i = 0; i < 400; ++i) raw += static_cast<char>(i % 61);
  write_file(folder.path() / "x.bin", raw);
  const auto tensors = [&](const T1File& file) {
    return instance_of(load_t1_campaign(file.write(folder.path()))).tensors_with_data();
  };
  const std::string from_file = R"("FillType": "BinaryRaw", "DataSource": "x.bin")";
  constexpr std::string_view typed_x = R"("x", "Type": "float")";
  constexpr std::string_view generated_reference = R"("FillType": "Generator", "DataSource": "3 + i / 2")";

  CHECK(tensors(T1File{}.with(generated_x, from_file)).at(0).content == Bytes{raw});
  CHECK(tensors(T1File{}.with(generated_reference, from_file)).at(1).expected == Bytes{raw});
  for (const char* type : {R"("half2")", R"("uint32")", R"("custom", "TypeSize": 4)"}) {
    const T1File file = T1File{}.with(generated_x, from_file).with(typed_x, fmt::format(R"("x", "Type": {})", type));
    CHECK(tensors(file).at(0).content == Bytes{raw});
  }
  const T1File constant = T1File{}.with(generated_reference, R"("FillType": "Constant", "FillValue": 7)");
  CHECK(float_at(tensors(constant).at(1).expected, 99) == 7);
  CHECK(tensors(T1File{}.with(typed_x, R"("x", "Type": "int8")")).at(0).content.value().data.at(11) == 2);

  const Tensor random =
      tensors(T1File{}.without_reference().with(generated_x, R"("FillType": "Random", "FillValue": 9)")).at(0);
  CHECK((random.low == 0 && random.high == 9 && !random.content));
  CHECK(tensors(T1File{}.with(R"("FillType": "Constant", "FillValue": 3)", R"("Output": 1)")).at(1).role ==
        Role::output);
}

TEST_CASE("validation methods become tolerances") {
  const auto tolerance = [](std::string_view method) {
    const T1File file = T1File{}.with(R"("Name": "r")", fmt::format(R"("ValidationMethod": "{}")", method));
    const Tolerance bounds = instance_of(load(file)).tolerance();
    return std::pair{bounds.absolute.value(), bounds.relative.value()};
  };
  CHECK(tolerance("AbsoluteDifference") == std::pair{0.01 / 100, 0.0});
  CHECK(tolerance("SideBySideRelativeComparison") == std::pair{1e-4, 0.01});
}

TEST_CASE("Search and Budget become the campaign's settings") {
  const auto settings = [](std::string_view text) { return load(T1File{}.with(R"("Budget": [])", text)).settings; };
  CHECK(settings(R"("Search": {"Name": "Deterministic"})").strategy == Strategy::exhaustive);
  const CampaignSettings annealing =
      settings(R"("Search": {"Name": "dual_annealing", "Attributes": [{"Name": "max_fevals", "Value": "40"}]})");
  CHECK(annealing.strategy == Strategy::model);
  CHECK(annealing.max_configs == 40);
  const CampaignSettings limited = settings(R"("Budget": [{"Type": "ConfigurationFraction", "BudgetValue": 0.5},
      {"Type": "ConfigurationCount", "BudgetValue": "9"}, {"Type": "TuningDuration", "BudgetValue": 1.5}])");
  CHECK(limited.max_configs == 1);
  CHECK(limited.max_time == Millis{1500});
}

TEST_CASE("the defects of real T1 files are survived") {
  const auto default_of = [](const T1File& file) {
    const std::optional<Config> config = instance_of(load(file)).default_config();
    return config ? serialize(*config) : "none";
  };
  CHECK(default_of(T1File{}.with("{", "\xEF\xBB\xBF{")) == "64,0");
  CHECK(default_of(T1File{}.with(": 64}", ": [64]}")) == "64,0");
  CHECK(default_of(T1File{}.with(": 64}", R"(: "64"})")) == "64,0");
  CHECK(default_of(T1File{}.with(": 64}", ": 48}")) == "32,0");
  CHECK(default_of(T1File{}.with("BLOCK > 0", "BLOCK < 64")) == "none");
  CHECK(default_of(T1File{}.with(R"("[0]")", R"("[0.5, 1.0]")")) == "64,0.5");
  CHECK(count(instance_of(load(T1File{}.with("[32, 64]", "[32, 64] + [64, 128]"))).space()) == 3);
  CHECK(count(instance_of(load(T1File{}.with(R"({"X": "100"})", R"({"X": "40 // BLOCK"})"))).space()) == 1);
}

TEST_CASE("a T1 file's text stays text in the manifest") {
  T1File file;
  file.with(R"([""])", R"(["-DA=\"b\\c\"]\n[[params]]", "-DE=\u00e9"])")
      .with(R"("[0]")", R"("['a\"b', 'c # d']", "Default": "c # d")")
      .with(R"("Name": "x")", R"("Name": "x\" = 1")")
      .with(R"("Name": "n")", R"("Name": "BLOCK")");
  const Instance instance = instance_of(load(file));
  CHECK(instance.solver().program.options == std::vector<std::string>{"-DA=\"b\\c\"]\n[[params]]", "-DE=\xC3\xA9"});
  CHECK(instance.solver().params.at(1).values == std::vector<Value>{"a\"b", "c # d"});
  CHECK(serialize(instance.default_config().value()) == "64,c # d");
}

TEST_CASE("a fault in a T1 file names the file and its key, never the manifest") {
  const std::vector<std::array<std::string_view, 3>> cases{
      {R"("Budget": [],)", R"("Budget": [,)", "not valid JSON: parse error at line 6"},
      {"ConfigurationSpace", "cache", "the key 'ConfigurationSpace' is missing"},
      {R"("CUDA")", R"("Vulkan")", "KernelSpecification.Language: tunefarm runs CUDA, HIP and OpenCL"},
      {"[32, 64]", "__import__('os')", "TuningParameters[0].Values: in "},
      {R"("[0]")", R"("['a,b']")", "TuningParameters[1].Values: \"a,b\" cannot stand in a perf config"},
      {R"("FLAW")", R"("BLOCK")", "TuningParameters[1].Name: 'BLOCK' is listed twice"},
      {R"("FLAW")", R"("workspace")", "TuningParameters[1].Name: the name 'workspace'"},
      {R"("FLAW")", R"("nvml_gr_clock")", "TuningParameters[1]: 'nvml_gr_clock' asks"},
      {"BLOCK > 0", "BLOK > 0", "Conditions[0].Expression: in \"BLOK > 0\": 'BLOK' is not known here; did you mean"},
      {"BLOCK > 0", "BLOCK > 99", "Conditions[0].Expression: no config"},
      {R"({"X": "BLOCK"})", R"({"X": "block_size_x"})", "LocalSize.X: in \"block_size_x\""},
      {R"({"X": "100"})", R"({"X": "1 // BLOCK"})", "GlobalSize.X: in \"1 // BLOCK\": the result must be at least 1"},
      {"axpy.cu", "other.cu", "KernelFile: there is no file \"other.cu\""},
      {R"("Size": 100)", R"("Size": "2 * BLOCK")", "as in max(name)"},
      {R"("Size": 100)", R"("Size": 0)", "Arguments[1].Size: "},
      {R"("Size": 100)", R"("Size": 20000000)", "Arguments[1].DataSource: a Generator can fill at most"},
      {R"("Size": 100)", R"("Size": 100, "MemType": "Constant", "Name": "absent")", "Arguments[1].Name: no source"},
      {"i / 4", "1 / (i - 7)", "Arguments[1].DataSource: in \"1 / (i - 7)\": division by zero"},
      {generated_x, R"("FillType": "Script")", "Arguments[1].FillType: \"Script\" is not supported"},
      {generated_x, R"("FillType": "Random", "FillValue": 1)", "Arguments[1].FillType: a reference can only be"},
      {generated_x, R"("FillType": "BinaryRaw", "DataSource": "factor.h")", "call for 400"},
      {R"("ReadOnly")", R"("WriteOnly")", "Arguments[1]: another output has a reference"},
      {R"("FillValue": "100")", R"("FillValue": 1e10)", "Arguments[3].FillValue: "},
      {R"("int32")", R"("int")", "Arguments[3].Type: \"int\" is not supported"},
      {R"("TargetName": "y")", R"("TargetName": "n")", "ReferenceArguments[0].TargetName: no Vector argument"},
      {R"("Budget": [])", R"("Budget": [{"Type": "ConfigurationCount", "BudgetValue": 0}])",
       "Budget[0].BudgetValue: "}};
  for (const auto& change : cases) {
    CAPTURE(change[1]);
    const std::string message = message_of<InputError>([&] { load(T1File{}.with(change[0], change[1])); });
    CHECK_CONTAINS(message, "axpy.json: ");
    CHECK_CONTAINS(message, change[2]);
    CHECK(!contains(message, ".toml"));
  }
}

TEST_CASE("counts that are remembered agree with trying every point") {
  const std::vector<std::string> forms{"({} + {} + {} + {}) % 3 == 0",         "{} * {} + {} * {} <= 9",
                                       "({} // {} + {}) % 2 or {} > 1",        "min({}, {}) + max([{}, 1]) != {}",
                                       "{} + {} in [k * {} for k in (1, {})]", "({} / 2 if {} else {}) <= {}"};
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    std::vector<Axis> axes;
    for (const char* name : {"a", "b", "c", "d", "e"}) axes.push_back({name, {-1, 0, 2, 3.0}});
    const auto name = [&] { return axes[random.below(axes.size())].name; };
    std::vector<Expression> constraints;
    for (std::uint64_t left = 1 + random.below(3); left > 0; --left) {
      const std::array read{name(), name(), name(), name()};
      constraints.emplace_back(
          fmt::format(fmt::runtime(forms[random.below(forms.size())]), read[0], read[1], read[2], read[3]));
    }
    const Space space{axes, constraints, {}};
    std::uint64_t valid = 0;
    for (Space::Index index = 0; index < space.size(); ++index) {
      Scope scope;
      for (const Value& value : space.at(index)) scope.emplace(axes[scope.size()].name, value);
      try {
        valid += std::ranges::all_of(constraints, [&](const Expression& each) { return each.evaluate(scope).truth(); });
      } catch (const ArithmeticError&) {
        continue;
      }
    }
    CHECK(count(space) == valid);
    CHECK(space.count(50, UINT64_MAX) == std::min<std::uint64_t>(valid, 50));
    CHECK(space.count(UINT64_MAX, random.below(200)).value_or(valid) == valid);
  }
}

TEST_CASE("a sum that ties every axis of a huge space is counted in few steps") {
  std::vector<Axis> axes;
  for (const char* name : {"a", "b", "c", "d", "e", "f"})
    axes.push_back({name, Expression{"range(100)"}.evaluate_list({})});
  CHECK(Space{axes, {Expression{"(a + b + c + d + e + f) % 100 == 7"}}, {}}.count(UINT64_MAX, 200'000) ==
        10'000'000'000);
}

TEST_CASE("the grid is Kernel Tuner's for an empty list of divisors, and for divisors with a fraction") {
  const auto grid_with = [](const std::string& divisors) {
    const Instance instance = instance_of(
        load(T1File{}
                 .with(R"("Name": "FLAW", "Type": "int", "Values": "[0]"})",
                       R"("Name": "FLAW", "Values": "[0]"}, {"Name": "block_size_x", "Values": "[10]"})")
                 .with(R"("LocalSize")", R"("ProblemSize": [100], "GridDivX": )" + divisors + R"(, "LocalSize")")));
    return instance.program(instance.default_config().value()).launches.at(0).grid[0];
  };
  CHECK(grid_with("[]") == 10);
  CHECK(grid_with(R"(["block_size_x / 4", "2"])") == 25);
}

TEST_CASE("time steps count as work, and a T1 file with no valid config names the conditions at fault") {
  const Instance stencil = instance_of(load(T1File{}.with(
      R"({"Name": "FLAW")", R"({"Name": "temporal_tiling_factor", "Values": "[4, 1]"}, {"Name": "FLAW")")));
  CHECK(stencil.program(stencil.default_config().value()).work == 4);
  const Instance named = instance_of(load(T1File{}.with(R"("Stream")", R"("Work": "BLOCK", "Stream")")));
  CHECK(named.program(named.default_config().value()).work == 64);
  const auto refusal = [](const std::string& conditions) {
    return message_of<InputError>(
        [&] { load(T1File{}.with(R"("Parameters": []})", R"("Parameters": []}, )" + conditions)); });
  };
  CHECK_CONTAINS(refusal(R"({"Expression": "BLOCK > 64"})"),
                 R"(Conditions[1].Expression: no config meets "BLOCK > 64";)");
  CHECK_CONTAINS(refusal(R"({"Expression": "BLOCK > 32"}, {"Expression": "BLOCK < 64"})"),
                 R"(no config meets "BLOCK < 64" together with "BLOCK > 32";)");
}

}  // namespace tunefarm::test
