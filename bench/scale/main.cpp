// How many trials a second one coordinator validates and stores for 1,000 workers, beside pgbench, in a new store and
// in one with many trials; its memory; and how long `status` takes.
// usage: bench-scale [STORED_TRIALS [SEARCHES [STRATEGY [ROUNDS]]]]
// With no rounds it only warms up, with no baseline, which suits a profiler.
//
// Or how much of their time the same workers wait for work, when a config takes them a second.
// usage: bench-scale waiting [SECONDS [STRATEGY]]

#include <fcntl.h>

#include <cmath>
#include <future>
#include <thread>

#include "bench/programs.h"
#include "bench/scale/stores.h"
#include "bench/scale/swarm.h"
#include "coordinator/store/private_server/private_server.h"

namespace tunefarm::bench {
namespace {

using namespace std::chrono_literals;

constexpr int workers = 1000;
constexpr auto round_time = 8s;

constexpr std::string_view solver = R"toml(format = 1
id = "Bench"
algorithm = "direct"
constraints = ["X * Y <= 1024", "A * B <= 48"]
params = [{ name = "X", values = "range(8, 257, 8)" }, { name = "Y", values = "range(1, 17)" },
          { name = "A", values = "range(1, 9)" }, { name = "B", values = "range(1, 9)" },
          { name = "C", values = "range(1, 9)" }, { name = "D", values = [0, 1, 2, 3] },
          { name = "E", values = [1, 2, 4, 8] }, { name = "F", values = [4, 8, 16, 32] }]
kernels = [{ file = "k.hip", name = "k", block = [1], grid = [1], args = ["y"] }]
[primitive]
name = "bench"
fields = ["n"]
tensors.y = { type = "fp32", size = "n", role = "output" }
verify = false
)toml";

struct Load {
  std::int64_t stored = 10'000'000;
  int searches = 100;
  std::string strategy = "random";
  int rounds = 3;
};

double middle(std::vector<double> values) {
  std::ranges::sort(values);
  return values.empty() ? NAN : values[values.size() / 2];
}

class Bench {
 public:
  explicit Bench(Load load) : load_{std::move(load)} {
    run_tunefarm({"keys", "create", "bench", "--out", file("key"), "--state", file("state")});
  }

  // From the submission on. All time between two jobs counts as waiting, though a real worker claims one ahead. No
  // search stops early, since the end of the work is no fault of the model's.
  void measure_waiting(Millis duration) {
    Process coordinator = start_coordinator();
    Swarm swarm{await_endpoint(), read_key_file(file("key")), workers, 1s};
    submit("stop_early = false");
    const std::int64_t trials = swarm.work_for(duration);
    const auto [busy, refused, repeats, differing, best] = swarm.summary();
    fmt::print("{}: workers waited {:.1f}% of {} (target: 5%), {:.1f}% after getting no job, and made {} trials\n",
               load_.strategy, 100 * (1 - busy / (workers * duration)), format_duration(duration),
               100 * (refused / (workers * duration)), trials);
    fmt::print(
        "{} configs came twice; two of one job differ in {:.1f} of 8 parameters; searches reached {:.3f} of their "
        "optimum\n",
        repeats, differing, best);
    coordinator.signal(SIGTERM);
    coordinator.wait();
  }

  void run() {
    const double fresh = measure("new store");
    if (load_.stored == 0) return;
    add_history(store_, load_.stored);
    const double full = measure("full store");
    fmt::print("Against pgbench, the full store has {:.0f}% of the new one's rate (target: over 80%)\n",
               100 * full / fresh);
  }

 private:
  [[nodiscard]] std::string file(std::string_view name) const { return scratch_.path() / name; }

  std::int64_t count_trials() { return sql::Transaction{store_}.one<std::int64_t>("SELECT count(*) FROM trial"); }

  // Each time with other problems, so that no trial is reused.
  void submit(std::string_view more_settings = "") {
    std::string problems;
    for (int i = 0; i < load_.searches; ++i) problems += fmt::format("'bench n={}', ", ++problems_);
    write_file(file("k.hip"), "__global__ void k(float* y) { *y = 0; }");
    write_file(file("bench.toml"), solver);
    write_file(file("campaign.toml"),
               fmt::format("name = 'bench'\nsolvers = ['bench.toml']\nproblems = [{}]\nstrategy = '{}'\n{}", problems,
                           load_.strategy, more_settings));
    run_tunefarm({"submit", file("campaign.toml"), "--state", file("state")});
  }

  Process start_coordinator() {
    const Descriptor log{file("log"), O_WRONLY | O_CREAT | O_TRUNC};
    return Process{{.arguments = {program_folder() / "tunefarm", "coordinator", "--listen", "tcp://127.0.0.1:*",
                                  "--lease", "5m", "--state", file("state")},
                    .errors = log.get()}};
  }

  std::string await_endpoint() {
    for (const auto deadline = after(1min); Clock::now() < deadline; std::this_thread::sleep_for(50ms)) {
      const std::string log = read_file(file("log"), 1 << 20);
      const std::size_t at = log.find("tcp://");
      if (at != std::string::npos) return std::string{words(std::string_view{log}.substr(at)).front()};
    }
    throw Error{"the coordinator did not start: {}", read_file(file("log"), 1 << 20)};
  }

  double time_status() {
    std::vector<double> times;
    for (int i = 0; i < 5; ++i) {
      const auto start = Clock::now();
      run_tunefarm({"status", "--state", file("state")});
      times.push_back(Millis{Clock::now() - start}.count());
    }
    return middle(times);
  }

  // The baseline gets the number of clients that suits it best.
  void prepare_baseline() {
    baseline_.emplace(url_, store_, scratch_.path());
    double best = 0;
    for (const int clients : {2, 4, 8, 16}) {
      const double rate = baseline_->trials_a_second(clients, 3s);
      fmt::print("pgbench with {} clients: {:.0f} trials/s\n", clients, rate);
      if (std::exchange(best, std::max(best, rate)) < rate) clients_ = clients;
    }
  }

  // The two take turns, since the machine's speed drifts. Returns the median ratio.
  double measure(std::string_view name) {
    tidy(url_);
    const std::int64_t before = count_trials();
    Process coordinator = start_coordinator();
    Swarm swarm{await_endpoint(), read_key_file(file("key")), workers};
    submit();
    if (!baseline_ && load_.rounds > 0) prepare_baseline();
    std::int64_t acknowledged = 0;
    const auto work = [&] {
      const auto start = Clock::now();
      const std::int64_t trials = swarm.work_for(round_time);
      acknowledged += trials;
      return 1000 * static_cast<double>(trials) / Millis{Clock::now() - start}.count();
    };
    for (int i = 0; i < 2; ++i) fmt::print("{}, warming up: {:.0f} trials/s\n", name, work());
    std::vector<double> ratios;
    for (int round = 0; round < load_.rounds; ++round) {
      const double plain = baseline_->trials_a_second(clients_, round_time);
      tidy(url_ + " dbname=baseline");
      const double rate = work();
      ratios.push_back(rate / plain);
      fmt::print("{}: {:.0f} trials/s, pgbench {:.0f}, ratio {:.2f}\n", name, rate, plain, ratios.back());
    }
    const double quiet_status = time_status();
    auto busy_status = std::async(std::launch::async, [this] { return time_status(); });
    while (busy_status.wait_for(0s) != std::future_status::ready) acknowledged += swarm.work_for(2s);
    if (count_trials() != before + acknowledged) throw Error{"the store does not hold the acknowledged trials"};
    fmt::print("{} of {} trials: ratio {:.2f} (target: 0.7), {:.1f} trials a job, coordinator's peak {:.0f} MB (300), ",
               name, before, middle(ratios), static_cast<double>(acknowledged) / static_cast<double>(swarm.jobs()),
               peak_megabytes(coordinator.id()));
    fmt::print("status {:.0f} ms (200), and {:.0f} ms under the full load\n", quiet_status, busy_status.get());
    run_tunefarm({"cancel", "bench", "--state", file("state")});
    coordinator.signal(SIGTERM);
    coordinator.wait();
    return middle(ratios);
  }

  Load load_;
  ScratchFolder scratch_;
  PrivateServer server_{file("state")};
  // One that other processes can use too.
  std::string url_ = fmt::format("{} host='{}'", server_.url(), file("state/store/server"));
  sql::Connection store_{url_};
  std::optional<Baseline> baseline_;
  int clients_ = 0;
  int problems_ = 0;
};

}  // namespace
}  // namespace tunefarm::bench

int main(int argc, char** argv) {
  using namespace tunefarm;
  std::ignore = std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    if (argc > 1 && std::string_view{argv[1]} == "waiting") {
      const std::chrono::seconds duration{argc > 2 ? parse_number<int>(argv[2]).value() : 60};
      bench::Bench{{.strategy = argc > 3 ? argv[3] : "model"}}.measure_waiting(duration);
      return 0;
    }
    bench::Load load;
    if (argc > 1) load.stored = parse_number<std::int64_t>(argv[1]).value();
    if (argc > 2) load.searches = parse_number<int>(argv[2]).value();
    if (argc > 3) load.strategy = argv[3];
    if (argc > 4) load.rounds = parse_number<int>(argv[4]).value();
    bench::Bench{load}.run();
  } catch (const Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
