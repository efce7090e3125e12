// Time and peak memory of `db diff` and `db merge` on made-up databases of 200,000 records each, of every kind. Given
// another tunefarm program, it measures that too, and fails unless both print and write the same bytes.
// usage: bench-db-commands [OTHER_TUNEFARM]

#include "bench/made_up_dbs.h"
#include "bench/usage.h"
#include "miopen/files/files.h"
#include "miopen/files/storage.h"

namespace tunefarm {
namespace {

constexpr std::uint64_t records = 200'000;
constexpr std::string_view find_db = "gfx942130.HIP.fdb.txt";
constexpr std::string_view perf_db = "gfx942130.db.txt";
constexpr std::string_view sqlite_db = "gfx942130.db";
constexpr std::string_view native_db = "gfx942.tfdb";

// NAME/ gets a find-db and a perf-db, and NAME-more/ the other formats.
void write_inputs(const std::string& name, const MadeUpDb& db) {
  const fs::path text = name;
  const fs::path more = name + "-more";
  for (const fs::path& folder : {text, more}) fs::create_directory(folder);
  in_child([&] {
    write_made_up_find_db(db, text / find_db);
    write_made_up_perf_db(db, text / perf_db);
    miopen::write_perf_db(miopen::read_perf_db(text / perf_db, miopen::ignore_flaw), more / sqlite_db);
    write_made_up_native_db(db, more / native_db);
  });
}

std::map<fs::path, Hash> hashes_in(const fs::path& folder) {
  std::map<fs::path, Hash> hashes;
  for (const fs::path& file : fs::directory_iterator{folder}) {
    const miopen::ReadChunk read = miopen::chunks_of_file(file);
    Hasher hasher;
    for (std::string_view chunk = read(); !chunk.empty(); chunk = read()) hasher.add(chunk);
    hashes[file] = hasher.finish();
  }
  return hashes;
}

void compare_programs(std::span<const fs::path> programs, const std::string& command, int expected_status) {
  fmt::print("db {}\n", command);
  std::optional<std::map<fs::path, Hash>> first;
  for (const fs::path& program : programs) {
    std::vector<std::string> arguments{program, "db"};
    for (const std::string_view word : words(command)) arguments.emplace_back(word);
    fs::create_directory("out");
    measure_usage(first ? "other" : "this", arguments, "out/printed", expected_status);
    const std::map<fs::path, Hash> results = hashes_in("out");
    if (results != first.value_or(results)) throw Error{"the programs' results differ"};
    first = results;
    fs::remove_all("out");
  }
}

void measure_commands(std::span<const fs::path> programs) {
  const ScratchFolder folder;
  fs::current_path(folder.path());
  // Every item of `retuned` differs from that of `old`, and `apart` has other problems.
  write_inputs("old", {records, 0, 1});
  write_inputs("retuned", {records, 0, 2});
  write_inputs("apart", {records, records, 3});
  const auto diff = [&](const std::string& inputs) { compare_programs(programs, "diff " + inputs, 1); };
  const auto merge = [&](const std::string& inputs) { compare_programs(programs, "merge " + inputs, 0); };
  for (const auto& [more, file] : {std::pair{"", find_db}, {"", perf_db}, {"-more", sqlite_db}, {"-more", native_db}}) {
    compare_programs(programs, fmt::format("diff old{0}/{1} old{0}/{1}", more, file), 0);
    diff(fmt::format("old{0}/{1} retuned{0}/{1}", more, file));
    for (const char* const second : {"retuned", "apart"})
      merge(fmt::format("old{0}/{1} {2}{0}/{1} --out out/{1}", more, file, second));
  }
  diff("old retuned --json");
  diff(fmt::format("old-more/{} retuned", native_db));
  merge("old retuned apart --out out --csv");
}

}  // namespace
}  // namespace tunefarm

int main(int argc, char** argv) {
  try {
    if (argc > 2) throw tunefarm::InputError{"usage: bench-db-commands [OTHER_TUNEFARM]"};
    std::vector programs{tunefarm::program_folder() / "tunefarm"};
    if (argc == 2) programs.push_back(std::filesystem::canonical(argv[1]));
    tunefarm::measure_commands(programs);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
