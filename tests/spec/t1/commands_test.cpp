#include <set>

#include "common/base/text.h"
#include "sysdb/native.h"
#include "tests/spec/t1/t1_file.h"
#include "tests/support/site.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

void run_on_host(Site& site, Arguments arguments) {
  arguments.insert(arguments.end(), {"--backend", "host"});
  const Result run = site.run(arguments);
  INFO(run.err);
  REQUIRE(run.status == 0);
}

void check_all_pass(Site& site, std::size_t trials) {
  const std::vector<Row> all = site.search_trials();
  CHECK(all.size() == trials);
  for (const Row& trial : all) {
    INFO(trial.at("config") << ": " << trial.at("log"));
    CHECK(trial.at("status") == "ok");
  }
}

// Each row is a block, so a few show all that many would. The manifest's limit keeps the awkward shapes as small.
void use_few_rows(const fs::path& manifest) {
  constexpr std::string_view list = "applicable = [";
  std::string text = read_file(manifest, 1 << 20);
  write_file(manifest, text.replace(text.find(list), list.size(), "applicable = ['rows <= 3', "));
  const fs::path campaign = manifest.parent_path() / "campaign.toml";
  text = read_file(campaign, 1 << 20);
  for (std::size_t at = 0; (at = text.find("rows=", at)) != std::string::npos; ++at) {
    text.replace(at, text.find(' ', at) - at, "rows=2");
  }
  write_file(campaign, text);
}

// Returns the campaign's path.
fs::path copy_rmsnorm(const Site& site) {
  const fs::path folder = site.folder() / "rmsnorm";
  fs::copy(source_path("examples/rmsnorm"), folder);
  use_few_rows(folder / "rmsnorm.toml");
  return folder / "campaign.toml";
}

}  // namespace

TEST_CASE("the command that init prints tunes its example into a system DB") {
  Site site;
  const fs::path folder = site.folder() / "new" / "example";
  const Result init = site.run({"init", folder});
  REQUIRE(init.status == 0);
  const std::string manifest = read_file(folder / "rowsum.toml", 1 << 20);
  CHECK(manifest == read_file(source_path("examples/rowsum/rowsum.toml"), 1 << 20));

  const std::vector<std::string_view> printed = words(init.out);
  REQUIRE(printed.at(0) == "tunefarm");
  use_few_rows(folder / "rowsum.toml");
  run_on_host(site, Arguments(printed.begin() + 1, printed.end()));
  check_all_pass(site, 15 + 3);
  CHECK(read_native(fs::directory_iterator{folder / "db"} -> path()).records.size() == 2);
}

TEST_CASE("init writes nothing where one of its files exists") {
  Site site;
  write_file(site.folder() / "rowsum.toml", "mine");
  const Result init = site.run({"init", site.folder()});
  CHECK(init.status == 2);
  CHECK_CONTAINS(init.err, "rowsum.toml exists");
  CHECK(read_file(site.folder() / "rowsum.toml", 100) == "mine");
  CHECK(!fs::exists(site.folder() / "campaign.toml"));
  CHECK(site.run({"init", site.folder() / "rowsum.toml"}).status == 2);
  CHECK_CONTAINS(site.run({"init", site.folder() / "it's new"}).out, R"(/it'\''s new/campaign.toml' --out)");
}

TEST_CASE("every config of RMSNorm is right on host") {
  Site site;
  run_on_host(site, {"run", copy_rmsnorm(site)});
  check_all_pass(site, 16 + 6);
}

TEST_CASE("RMSNorm is right with warps of 32") {
  Site site;
  site.environment.emplace_back("TUNEFARM_HOST_WARP_SIZE=32");
  run_on_host(site, {"run", copy_rmsnorm(site), "--max-configs", "2"});
  check_all_pass(site, 4);
}

TEST_CASE("RMSNorm compiles for gfx90a, each config by itself") {
  Site site;
  const Result run = site.run({"run", source_path("examples/rmsnorm/campaign.toml"), "--compile-only", "--target",
                               "gfx90a", "--max-configs", "3", "--out", site.folder() / "out"});
  INFO(run.err);
  REQUIRE(run.status == 0);
  const std::vector<Row> kernels = parse_csv(read_file(site.folder() / "out/code-objects.csv", 1 << 20));
  CHECK(kernels.size() == 6);
  std::set<std::string> files;
  std::set<std::string> configs;
  for (const Row& kernel : kernels) {
    files.insert(kernel.at("file"));
    configs.insert(kernel.at("config"));
  }
  CHECK(files.size() == configs.size());
}

TEST_CASE("a T1 file in Kernel Tuner's dialect runs, with constant memory and unroll factors") {
  Site site;
  run_on_host(site, {"run", source_path("examples/t1/smooth.json")});
  check_all_pass(site, 9);
  CHECK(site.table({"best"}).at(0).at("verification") != "none");
}

TEST_CASE("a T1 file in KTT's dialect runs, and neither an error past its threshold nor a NaN passes") {
  Site site;
  run_on_host(site, {"run", T1File{}.with("[32, 64]", "[64]").with(R"("[0]")", R"("[0, 1, 2]")").write(site.folder())});
  std::map<std::string, std::string> statuses;
  for (const Row& trial : site.search_trials()) statuses[trial.at("config")] = trial.at("status");
  CHECK(statuses == decltype(statuses){{"64,0", "ok"}, {"64,1", "wrong_output"}, {"64,2", "wrong_output"}});
}

TEST_CASE("a T1 file with no reference gives unverified records") {
  Site site;
  run_on_host(site, {"run", T1File{}.without_reference().write(site.folder())});
  check_all_pass(site, 2);
  CHECK(site.table({"best"}).at(0).at("verification") == "none");
}

TEST_CASE("space gives the exact counts of the published T1 files") {
  const fs::path folder = shared_data("spaces/t1");
  if (skipped_without(folder)) return;
  Site site;
  for (const auto& [name, count] :
       {std::pair{"convolution", 4362}, {"dedispersion", 11130}, {"gemm", 116928}, {"hotspot", 82984}}) {
    const fs::path file = folder / fmt::format("{}_milo.json", name);
    CHECK(site.run({"space", file, "--count"}).out == fmt::format("{}\n", count));
    CHECK(std::ranges::count(site.run({"space", file}).out, '\n') == count);
  }
}

TEST_CASE("space needs only a T1 file's ConfigurationSpace, and gives up aloud on a hopeless count") {
  Site site;
  const fs::path file = T1File{}.with("KernelSpecification", "Other").write(site.folder());
  CHECK(site.run({"space", file}).out == "32,0\n64,0\n");

  T1File{}
      .with("[32, 64]", "range(1000)")
      .with(R"("[0]")", R"json("range(1000)")json")
      .with("BLOCK > 0", "BLOCK < FLAW")
      .write(site.folder());
  const Result hopeless = site.run({"space", file, "--count", "--max-steps", "5000"});
  CHECK(hopeless.status == 2);
  CHECK(hopeless.out.empty());
  CHECK_CONTAINS(hopeless.err, "about 5e+05 of the 1000000");
  CHECK_CONTAINS(hopeless.err, "raise --max-steps");
  CHECK(site.run({"space", file, "--count"}).out == "499500\n");
}

TEST_CASE("space suggests a built-in solver for an unknown id") {
  const Result result = Site{}.run({"space", "ConvImplicitGem", "--count"});
  CHECK(result.status == 2);
  CHECK_CONTAINS(result.err, "did you mean 'ConvImplicitGemm'?");
}

TEST_CASE("init turns a T1 file into a manifest that tunes the same problem") {
  Site site;
  const fs::path file = T1File{}
                            .with(R"("Budget": [])", R"("Budget": [{"Type": "TuningDuration", "BudgetValue": 90.5}])")
                            .write(site.folder());
  REQUIRE(site.run({"init", file}).status == 0);
  run_on_host(site, {"run", site.folder() / "axpy-campaign.toml"});
  check_all_pass(site, 2);
  CHECK(site.table({"best"}).at(0).at("problem") + '\n' == site.run({"problems", file}).out);
}

TEST_CASE("MemType Constant fills the variable, whether or not the kernel takes the argument too") {
  for (const std::string_view parameters : {"float given, const float* also, ", ""}) {
    Site site;
    const fs::path file = T1File{}
                              .with(R"("Name": "a",)", R"("Name": "a", "MemType": "Constant",)")
                              .with(R"("Name": "x",)", R"("Name": "x", "MemType": "Constant",)")
                              .write(site.folder());
    write_file(site.folder() / "axpy.cu", fmt::format(R"(static __constant__ float a;
__constant__ const float x[200] = {{}};
__global__ void axpy({}float* y, int n) {{
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}})",
                                                      parameters));
    run_on_host(site, {"run", file});
    check_all_pass(site, 2);
  }
}

}  // namespace tunefarm::test
