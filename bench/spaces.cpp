// How fast spaces are counted, and how soon and in how much memory a huge one hands out its first job.
// usage: bench-spaces [T1_FILE]...

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <thread>

#include "bench/programs.h"
#include "common/base/text.h"
#include "spec/t1/t1.h"
#include "worker/agent/connection.h"

namespace tunefarm {
namespace {

// Exactly one (E, F) fits each (A, B, C, D), and nothing is decided before all six are chosen.
constexpr std::string_view huge_solver = R"toml(format = 1
id = "Huge"
algorithm = "direct"
constraints = ["(3 * A * B + 7 * C * D + 100 * E + F + 1) % 10000 == 0"]
params = [{ name = "A", values = "range(100)" }, { name = "B", values = "range(100)" },
          { name = "C", values = "range(100)" }, { name = "D", values = "range(100)" },
          { name = "E", values = "range(100)" }, { name = "F", values = "range(100)" }]
kernels = [{ file = "k.hip", name = "k", block = [1], grid = [1], args = ["y"] }]
[primitive]
name = "huge"
fields = ["n"]
tensors.y = { type = "fp32", size = "n", role = "output" }
verify = false
)toml";

// Of this process and its finished children. Unlike the clock, it does not grow while others have the cores.
Millis processor_time() {
  Millis total{};
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
      total += std::chrono::seconds{time.tv_sec} + std::chrono::microseconds{time.tv_usec};
    }
  }
  return total;
}

template <class Action>
std::string median_time(const Action& action) {
  constexpr std::size_t runs = 21;
  std::array<Millis, runs> elapsed{};
  std::array<Millis, runs> used{};
  for (std::size_t run = 0; run < runs; ++run) {
    const Millis used_before = processor_time();
    const auto start = Clock::now();
    action();
    elapsed.at(run) = Clock::now() - start;
    used.at(run) = processor_time() - used_before;
  }
  std::ranges::sort(elapsed);
  std::ranges::sort(used);
  return fmt::format("{:.1f} ms ({:.1f} of processor time)", elapsed[runs / 2].count(), used[runs / 2].count());
}

void time_count(const fs::path& file) {
  std::uint64_t valid = 0;
  const std::string own = median_time([&] { valid = load_t1_space(file).count(INT64_MAX, UINT64_MAX).value(); });
  const std::string command = median_time([&] { run_tunefarm({"space", file, "--count"}); });
  fmt::print("{}, {} configs: reading and counting {}, the command {}\n", file.filename().string(), valid, own,
             command);
}

// This program plays an idle worker. The time runs from the start of `tunefarm submit` to the arrival of a lease.
void time_first_job(Strategy strategy) {
  const ScratchFolder scratch;
  const fs::path& folder = scratch.path();
  write_file(folder / "k.hip", "__global__ void k(float* y) { *y = 0; }");
  write_file(folder / "huge.toml", huge_solver);
  write_file(folder / "campaign.toml",
             fmt::format("solvers = ['huge.toml']\nproblems = ['huge n=1']\nstrategy = '{}'\n", name_of(strategy)));

  const std::string endpoint = "ipc://" + (folder / "farm").string();
  const Descriptor log{folder / "log", O_WRONLY | O_CREAT};
  Process coordinator{
      {.arguments = {program_folder() / "tunefarm", "coordinator", "--listen", endpoint, "--state", folder / "state"},
       .errors = log.get()}};
  const auto deadline = after(std::chrono::minutes{1});
  const auto give_up = [&] { return Clock::now() > deadline; };
  const Target target{.backend = Backend::host, .arch = "x86-64", .compute_units = 1, .product = "bench"};
  worker::Connection connection{std::vector{endpoint}};
  if (!connection.greet({.name = "bench", .host = "bench", .toolchain = {"none", "none"}, .devices = {{target, "0"}}},
                        give_up)) {
    throw Error{"the coordinator did not start: {}", read_file(folder / "log", 1 << 20)};
  }

  const auto start = Clock::now();
  run_tunefarm({"submit", folder / "campaign.toml", "--state", folder / "state"});
  while (!std::holds_alternative<message::Job>(connection.call(message::Claim{.target = target}, give_up).value())) {
    if (give_up()) throw Error{"no job came: {}", read_file(folder / "log", 1 << 20)};
    std::this_thread::sleep_for(Millis{5});
  }
  const Millis wait = Clock::now() - start;
  fmt::print("10^12 points, 1 in 10^4 valid, {}: first lease after {:.0f} ms (target: 1000), ", name_of(strategy),
             wait.count());
  fmt::print("coordinator's peak {:.0f} MB (target: 100)\n", peak_megabytes(coordinator.id()));
  coordinator.signal(SIGTERM);
  coordinator.wait();
}

}  // namespace
}  // namespace tunefarm

int main(int argc, char** argv) {
  using namespace tunefarm;
  fmt::print("starting the program: {}\n", median_time([] { run_tunefarm({"--version"}); }));
  for (int i = 1; i < argc; ++i) time_count(argv[i]);
  for (const Strategy strategy : {Strategy::random, Strategy::exhaustive}) time_first_job(strategy);
}
