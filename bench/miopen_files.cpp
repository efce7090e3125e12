// Time and peak memory of `db check`, `import` and `export` on made-up find-dbs of 20,000 and 200,000 records, beside
// `sort` on the same file. `check` alone leaves out the two that need PostgreSQL.
// usage: bench-miopen-files [check]

#include "bench/made_up_dbs.h"
#include "bench/usage.h"

namespace tunefarm {
namespace {

constexpr std::string_view find_db_name = "gfx942130.HIP.fdb.txt";

void measure_size(std::uint64_t records, bool with_store) {
  const ScratchFolder folder;
  const fs::path file = folder.path() / find_db_name;
  in_child([&] {
    const std::int64_t items = write_made_up_find_db({.records = records}, file);
    fmt::print("{} records, {} items, {} MB\n", records, items, fs::file_size(file) / 1'000'000);
  });
  const auto measure = [&](std::string_view label, const std::vector<std::string>& arguments) {
    measure_usage(label, arguments, folder.path() / "printed");
  };
  const fs::path tunefarm = program_folder() / "tunefarm";
  measure("sort", {"env", "LC_ALL=C", "sort", "--parallel=1", "-o", folder.path() / "sorted", file});
  measure("db check", {tunefarm, "db", "check", file});
  if (!with_store) return;
  // PostgreSQL may run under another account, which must be able to pass through.
  fs::permissions(folder.path(), fs::perms::others_exec, fs::perm_options::add);
  const fs::path state = folder.path() / "state";
  const fs::path out = folder.path() / "out";
  measure("import", {tunefarm, "import", file, "--state", state});
  measure("export", {tunefarm, "export", "--format", "miopen", "--state", state, "--out", out});
  // It fails unless the export has every item as it was.
  measure("db diff", {tunefarm, "db", "diff", file, out / find_db_name});
}

}  // namespace
}  // namespace tunefarm

int main(int argc, char** argv) {
  const bool check_only = argc == 2 && std::string_view{argv[1]} == "check";
  try {
    if (argc > 1 && !check_only) throw tunefarm::InputError{"usage: bench-miopen-files [check]"};
    for (const std::uint64_t records : {20'000, 200'000}) tunefarm::measure_size(records, !check_only);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
