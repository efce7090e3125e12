#pragma once

#include "common/base/text.h"
#include "spec/solver/manifest.h"
#include "sysdb/native.h"
#include "tests/miopen/files/samples.h"
#include "tests/support/site.h"

namespace tunefarm::test {

inline Result db(Site& site, Arguments arguments, int status) {
  arguments.insert(arguments.begin(), "db");
  Result result = site.run(arguments);
  INFO(join(arguments, " ") << "\n" << result.out << result.err);
  CHECK(result.status == status);
  return result;
}

// The named columns of each row, joined by spaces.
inline Strings db_rows(Site& site, Arguments arguments, int status, const Strings& columns) {
  arguments.emplace_back("--csv");
  Strings rows;
  for (const Row& row : parse_csv(db(site, arguments, status).out)) {
    Strings cells;
    for (const std::string& column : columns) cells.push_back(row.at(column));
    rows.push_back(join(cells, " "));
  }
  return rows;
}

// The conv solver Mine, whose parameter TILE has `values` and must be at most the problem's k.
inline fs::path own_manifest(const fs::path& folder, std::string_view values) {
  saved(folder / "kernel.hip", "__global__ void kernel(float*) {}\n");
  return saved(folder / "mine.toml", fmt::format(R"(format = 1
id = "Mine"
algorithm = "direct"
primitive = "conv"
constraints = ["TILE <= k"]
params = [{{ name = "TILE", values = {} }}]
kernels = [{{ file = "kernel.hip", name = "kernel", block = [1], grid = [1], args = ["y"] }}]
)",
                                                 values));
}

// With one record, which has a code object of its own.
inline SystemDb native_sample(const fs::path& manifest, const std::string& config, double time, const char* date) {
  const auto solver = load_solver(manifest);
  Record record{forward_key, solver->id, config, solver->bundle.hash(), Millis{time}};
  record.measured_at = date;
  record.build = hash_of("build " + config);
  SystemDb sample{.target = named_target("gfx90a:104"), .records = {record}, .solvers = {solver}};
  sample.builds = {{*record.build, hash_of(config), {}}};
  sample.objects[hash_of(config)] = compress({config});
  return sample;
}

inline fs::path saved_native(const SystemDb& sample, const fs::path& path) {
  write_native(sample, path);
  return path;
}

}  // namespace tunefarm::test
