#pragma once

#include "common/base/text.h"
#include "sysdb/native.h"
#include "tests/support/site.h"
#include "tests/support/test.h"

namespace tunefarm::test {

// A user's solver for y = f(x), in a folder of its own.
struct Project {
  std::string folder = "one";
  std::string id = "Map";
  std::string primitive = "map";
  std::string kernel = "2 * x[i]";
  std::string reference = "2 * x[i]";
  std::string preamble;
  std::string blocks = "[16, 32]";
  std::string grid = "ceil_div(n, BLOCK)";
  std::string keys;  // More top-level keys of the manifest.
  std::string problems = R"(["map n=256"])";
  std::string settings;

  // Returns the manifest's path. The campaign stands beside it.
  fs::path write(const fs::path& root) const {
    const fs::path home = root / folder;
    fs::create_directories(home);
    const auto source = [](std::string_view name, std::string_view block, std::string_view value) {
      return fmt::format(
          "__global__ void {}(const float* x, float* y, long n) {{\n"
          "  const long i = blockIdx.x * {} + threadIdx.x;\n"
          "  if (i < n) y[i] = {};\n}}\n",
          name, block, value);
    };
    write_file(home / "map.hip", preamble + '\n' + source("map", "BLOCK", kernel));
    write_file(home / "plain.hip", source("plain", "8", reference));
    write_file(home / "map.toml", fmt::format(R"toml(
format = 1
id = "{}"
algorithm = "direct"
params = [{{ name = "BLOCK", values = {} }}]
{}
[primitive]
name = "{}"
fields = ["n"]
tensors.x = {{ type = "fp32", size = "n" }}
tensors.y = {{ type = "fp32", size = "n", role = "output" }}
reference = {{ file = "plain.hip", name = "plain", block = [8], grid = ["ceil_div(n, 8)"], args = ["x", "y", "n"] }}
[[kernels]]
file = "map.hip"
name = "map"
block = ["BLOCK"]
grid = ["{}"]
args = ["x", "y", "n"]
)toml",
                                              id, blocks, keys, primitive, grid));
    write_file(
        home / "campaign.toml",
        fmt::format("solvers = [\"map.toml\"]\nstrategy = \"exhaustive\"\nproblems = {}\n{}", problems, settings));
    return home / "map.toml";
  }
};

// A site with one output folder.
struct Desk : Site {
  Result tune(const fs::path& campaign, const Arguments& more = {}) {
    Arguments command{"run", campaign, "--backend", "host", "--workers", "1", "--dashboard", "off"};
    command.insert(command.end(), more.begin(), more.end());
    return run(command);
  }

  Result tune(const Project& project, const Arguments& more = {}) {
    return tune(project.write(folder()).replace_filename("campaign.toml"), more);
  }

  // Tunes into `db`, which must succeed.
  void ship(const Project& project, Arguments more = {}) {
    more.insert(more.end(), {"--out", db});
    const Result result = tune(project, more);
    INFO(result.err);
    REQUIRE(result.status == 0);
  }

  // "Map 16 system", or else the message.
  std::string answer(const std::string& problem, const Arguments& more = {}) {
    Arguments command{"db", "lookup", db, problem, "--csv"};
    command.insert(command.end(), more.begin(), more.end());
    const Result result = run(command);
    if (result.status != 0) return result.err;
    const Row row = parse_csv(result.out).at(0);
    return fmt::format("{} {} {}", row.at("solver"), row.at("config"), row.at("origin"));
  }

  // Of every file directly in `in`.
  static std::vector<Record> records_in(const fs::path& in) {
    std::vector<Record> records;
    for (const fs::directory_entry& entry : fs::directory_iterator{in}) {
      if (entry.path().extension() == ".tfdb")
        std::ranges::move(read_native(entry.path()).records, std::back_inserter(records));
    }
    return records;
  }

  // "map n=100, map n=256".
  static std::string problems_in(const fs::path& in) {
    std::vector<std::string> problems;
    for (const Record& record : records_in(in)) problems.push_back(record.problem);
    return join(problems, ", ");
  }

  fs::path db = folder() / "db";
};

// Dozens of times the kernel's own work, so that no load on the machine can hide it.
inline constexpr auto slowly =
    "__device__ float slowly(float x) { for (volatile int k = 0; k < 1000; k = k + 1) {} return x; }";

}  // namespace tunefarm::test
