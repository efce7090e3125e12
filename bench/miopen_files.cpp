// Time and peak memory of `db check`, `import` and `export` on made-up find-dbs of 20,000 and 200,000 records, beside
// `sort` on the same file. `check` alone leaves out the two that need PostgreSQL.
// usage: bench-miopen-files [check]

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "common/base/process.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "spec/problem/conv_keys.h"

namespace tunefarm {
namespace {

constexpr std::string_view find_db_name = "gfx942130.HIP.fdb.txt";

// Distinct numbers give distinct problems.
ConvProblem problem_numbered(std::uint64_t number) {
  const auto digit = [&](std::uint64_t base) {
    return static_cast<std::int64_t>(std::exchange(number, number / base) % base);
  };
  ConvProblem conv{.n = std::int64_t{1} << digit(10), .c = 16 * (1 + digit(64)), .k = 16 * (1 + digit(64))};
  conv.direction = static_cast<Direction>(digit(3));
  conv.x = conv.w = conv.y = {static_cast<ConvType>(digit(3)), digit(2) == 0 ? Layout::nchw : Layout::nhwc};
  const std::int64_t pad = digit(3);
  conv.axes[1] = conv.axes[2] = {.in = 7 * (1 + digit(32)), .filter = 2 * pad + 1, .pad = pad, .stride = 1 + digit(2)};
  return conv;
}
constexpr std::uint64_t distinct_problems = 10ULL * 64 * 64 * 3 * 3 * 2 * 3 * 32 * 2;

// Unsorted, with two to six items a record. Returns the number of items.
std::int64_t generate(const fs::path& path, std::uint64_t records) {
  constexpr auto directions = names("Fwd", "BwdData", "BwdWeights");
  constexpr auto algorithms = names("GEMM", "Direct", "Winograd", "ImplicitGEMM");
  const Descriptor file{path, O_WRONLY | O_CREAT};
  const Permutation order{distinct_problems, 1};
  Random random{2};
  std::int64_t items = 0;
  for (std::uint64_t record = 0; record < records; ++record) {
    const ConvProblem conv = problem_numbered(order(record));
    const std::string_view direction = directions.at(static_cast<std::size_t>(conv.direction));
    std::string line = find_key(conv);
    for (std::uint64_t i = 0, count = 2 + random.below(5), solver = 0; i < count; ++i, ++items) {
      solver += 1 + random.below(3);
      line += fmt::format("{}ConvMadeUpSolverNumber{}{}:{:g},{},miopenConvolution{}Algo{}", i == 0 ? '=' : ';', solver,
                          direction, 0.005 + 5 * random.uniform(), random.below(2) * random.below(1 << 28), direction,
                          algorithms.at(solver % algorithms.size()));
    }
    write_all(file.get(), line + '\n');
  }
  return items;
}

// A child of this program runs the command, so that the peak is of that command alone.
void measure(std::string_view label, const std::vector<std::string>& arguments) {
  if (std::fflush(stdout) != 0) throw_errno("cannot write");
  const pid_t child = fork();
  if (child == 0) {
    const auto start = Clock::now();
    const Finished finished = run_to_end({.arguments = arguments});
    const std::chrono::duration<double> time = Clock::now() - start;
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    const auto seconds = [](timeval t) { return static_cast<double>(t.tv_sec) + static_cast<double>(t.tv_usec) / 1e6; };
    fmt::print("  {:8} {:6.2f} s, {:6.2f} s of CPU, peak {:4.0f} MB\n", label, time.count(),
               seconds(usage.ru_utime) + seconds(usage.ru_stime), static_cast<double>(usage.ru_maxrss) * 1024 / 1e6);
    if (!finished.status.ok()) fmt::print("{}", shorten(finished.output, 2000));
    _exit(std::fflush(stdout) == 0 && finished.status.ok() ? 0 : 1);
  }
  int status = 1;
  if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0) throw Error{"{} failed", label};
}

void measure_size(std::uint64_t records, bool with_store) {
  const ScratchFolder folder;
  const fs::path file = folder.path() / find_db_name;
  const std::int64_t items = generate(file, records);
  fmt::print("{} records, {} items, {} MB\n", records, items, fs::file_size(file) / 1'000'000);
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
