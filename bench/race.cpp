// A live race against the first stage of clblast_tuner_xgemm, on its own kernel, space, sizes and OpenCL device, with
// cold compiler caches. Then every config that ever led is timed again, in turns. It needs Debian's clblast-utils.
// usage: bench-race PLOT.svg [CONFIGS [SEEDS]]   (CONFIGS is the most that one of our campaigns tries)

#include <fcntl.h>
#include <fmt/ranges.h>

#include <regex>
#include <set>

#include "bench/plot.h"
#include "bench/programs.h"
#include "client/store.h"
#include "common/base/statistics.h"
#include "coordinator/store/results.h"
#include "spec/solver/instance.h"
#include "spec/solver/manifest.h"
#include "worker/agent/steps.h"

namespace tunefarm {
namespace {

constexpr auto side = "256";
constexpr std::size_t largest_text = 1 << 24;

struct Lead {
  Millis at{};  // Since the command's start.
  std::string config;
};

struct Runner {
  std::vector<Lead> leads;  // The last is the winner.
  Millis whole{};
  Millis best = Millis::max();

  void note(Millis at, const std::string& config, Millis time) {
    if (time >= best) return;
    best = time;
    leads.push_back({at, config});
  }
};

struct Peer : Runner {
  std::vector<std::string> names;
  std::vector<std::set<int>> values;
  std::size_t configs = 0;
};

// Follows the tuner's table as it is printed, to the end of the first stage or for `most` configs.
Peer run_peer(const fs::path& folder, std::vector<std::string> environment, std::size_t most = SIZE_MAX) {
  fs::create_directory(folder);
  const Descriptor log{folder / "log", O_WRONLY | O_CREAT};
  environment.push_back("POCL_CACHE_DIR=" + folder.string());
  const auto start = Clock::now();
  Process tuner{
      {.arguments = {"env", "-C", folder, "stdbuf", "-oL", "clblast_tuner_xgemm", "-m", side, "-n", side, "-k", side},
       .environment = environment,
       .output = log.get(),
       .errors = log.get()}};
  const std::regex colour{"\x1b\\[[0-9]*m"};
  Peer peer;
  for (std::size_t read = 0; peer.configs < most;) {
    const std::string text = read_file(folder / "log", largest_text);
    const std::size_t end = text.find('\n', read);
    if (end == std::string::npos) {
      if (tuner.wait_for(Millis{50})) throw Error{"the tuner ended early: {}", shorten(text, 2000)};
      continue;
    }
    const std::string line = std::regex_replace(text.substr(read, end - read), colour, "");
    read = end + 1;
    if (line.starts_with("* Parameters explored:")) {
      for (const std::string_view name : words(split(line, ':').back())) peer.names.emplace_back(name);
      peer.values.resize(peer.names.size());
    }
    const std::vector<std::string_view> cells = split(line, '|');
    if (cells.size() < 10 || !parse_number<int>(trim(cells[1]))) continue;
    most = std::min(most, parse_number<std::size_t>(trim(cells[2])).value());
    const std::vector<std::string_view> values = words(cells[3]);
    for (std::size_t at = 0; at < values.size(); ++at) peer.values.at(at).insert(parse_number<int>(values[at]).value());
    ++peer.configs;
    peer.whole = Clock::now() - start;
    if (trim(cells[9]) != "results match") continue;
    peer.note(peer.whole, fmt::to_string(fmt::join(values, ",")),
              Millis{parse_number<double>(words(cells[7]).at(0)).value()});
  }
  return peer;
}

std::string source_of_peer(const fs::path& folder) {
  run_peer(folder, {"POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES=1"}, 1);
  for (const fs::path& file : fs::directory_iterator{folder}) {
    std::string text = file.extension() == ".cl" ? read_file(file, largest_text) : "";
    if (mentions(text, "Xgemm")) return text;
  }
  throw Error{"PoCL did not leave the tuner's source in {}", folder.string()};
}

std::shared_ptr<const Solver> write_solver(const fs::path& folder, const Peer& peer) {
  write_file(folder / "plain.cl", R"(
    __kernel void plain(int n, __global const float* a, __global const float* b, __global float* c) {
      const int row = get_global_id(0), col = get_global_id(1);
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += a[k * n + row] * b[k * n + col];
      c[col * n + row] = 2 * sum + 2 * c[col * n + row];
    })");
  std::string manifest = R"~(format = 1
    id = "Xgemm"
    algorithm = "direct"
    constraints = ["MDIMA == MDIMC and NDIMB == NDIMC and SA == SB", "MWG % (MDIMC * VWM) == 0", "NWG % (NDIMC * VWN) == 0"]
    [primitive]
    name = "xgemm"
    fields = ["n"]
    tensors.a = { type = "fp32", size = "n * n" }
    tensors.b = { type = "fp32", size = "n * n" }
    tensors.c = { type = "fp32", size = "n * n", role = "inout" }
    reference = { file = "plain.cl", name = "plain", block = [8, 8], grid = ["n // 8", "n // 8"], args = ["i32(n)", "a", "b", "c"] }
    [[kernels]]
    file = "xgemm.cl"
    name = "Xgemm"
    block = ["MDIMC", "NDIMC"]
    grid = ["n // MWG", "n // NWG"]
    args = ["i32(n)", "i32(n)", "i32(n)", "f32(2)", "f32(2)", "a", "b", "c", "i32(0)", "i32(0)"]
)~";
  for (std::size_t at = 0; at < peer.names.size(); ++at)
    manifest +=
        fmt::format("[[params]]\nname = '{}'\nvalues = [{}]\n", peer.names[at], fmt::join(peer.values[at], ", "));
  write_file(folder / "xgemm.toml", manifest);
  return load_solver(folder / "xgemm.toml");
}

Runner run_ours(const fs::path& folder, int seed, const std::string& configs) {
  const std::string state = folder / fmt::format("state-{}", seed);
  write_file(
      folder / "campaign.toml",
      fmt::format("solvers = ['xgemm.toml']\nproblems = ['xgemm n={}']\ntiming = 'warm'\nseed = {}\n", side, seed));
  const auto start = std::chrono::system_clock::now();
  const std::string printed = run_tunefarm(
      {"run", folder / "campaign.toml", "--max-configs", configs, "--state", state, "--out", state + "-db"});
  Runner ours{.whole = std::chrono::system_clock::now() - start};
  client::OpenStore store{{.state = state}, client::IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  int passed = 0;
  store::for_each_trial(tx, CampaignId{1}, [&](const store::StoredTrial& trial) {
    if (trial.fault) throw Error{"{} was rejected: {}", trial.config, trial.log.value_or("")};
    if (trial.purpose != Purpose::search) return;
    ++passed;
    ours.note(std::chrono::duration<double>{trial.stored_at} - start.time_since_epoch(), trial.config,
              trial.time.value());
  });
  ours.leads.push_back({ours.whole, store::get_records(tx, CampaignId{1}).at(0).record.config});
  fmt::print("seed {}: {} configs passed; {}", seed, passed, printed.substr(printed.rfind("took ")));
  return ours;
}

using Times = std::map<std::string, SamplesByRound>;

void time_in_turns(const Instance& instance, const Target& target, Times& times) {
  constexpr int rounds = 20;
  constexpr Millis patience = std::chrono::minutes{2};
  const std::atomic<bool> never{false};
  const ScratchFolder scratch;
  worker::ExecutorProcess process{worker::executor_command({target.backend}, scratch.path())};
  const auto build = [&](const Program& program) {
    const auto code = std::get<executor::Compiled>(
        worker::compile(process, {target, program.source, program.variant}, patience, never));
    return worker::make_runnable(program, code.object, code.kernels);
  };
  std::map<std::string, executor::Runnable> programs;
  for (const auto& [config, samples] : times)
    programs[config] = build(instance.program(instance.parse_config(config).value()));
  executor::Prepare problem{.tensors = instance.tensors(), .reference = build(instance.reference({}).value())};
  std::ignore = std::get<executor::Prepared>(worker::prepare(process, problem, patience, never));
  for (int round = 0; round < rounds; ++round) {
    for (auto& [config, samples] : times) {
      const executor::Evaluate request{
          programs[config], instance.tolerance(), TimingMode::warm, {10}, executor::Scrutiny::light};
      samples.push_back(std::get<Timing>(worker::evaluate(process, request, patience, never)).samples);
    }
  }
}

void report(const Peer& peer, std::span<const Runner> seeds, const Times& times, const fs::path& svg) {
  const std::string& winner = peer.leads.back().config;
  const auto speed_of = [&](const Lead& lead) { return paired_ratio(times.at(winner), times.at(lead.config)); };
  const double minutes = std::ceil(peer.whole / std::chrono::minutes{1});
  Plot plot{"The leader's speed, timed again",
            "Minutes since the command's start",
            "Speed over that of CLBlast's winner",
            {0, 0},
            {minutes, 1.4},
            {1, 0.2}};
  const auto draw = [&](const Runner& runner, const std::string& name, const std::string& colour) {
    std::vector<Plot::Point>& points = plot.series.emplace_back(Plot::Series{name, colour}).points;
    const auto hold_until = [&](Millis at) {
      points.push_back({at / std::chrono::minutes{1}, points.empty() ? 0 : points.back().y});
    };
    for (const Lead& lead : runner.leads) {
      hold_until(lead.at);
      points.push_back({points.back().x, speed_of(lead).value});
    }
    hold_until(runner.whole);
  };
  draw(peer, "clblast_tuner_xgemm", "#c0392b");
  std::vector<double> shares;
  for (const Runner& ours : seeds) {
    draw(ours, fmt::format("tunefarm, seed {}", shares.size() + 1), "#1f6fb2");
    const auto level = std::ranges::find_if(ours.leads, [&](const Lead& lead) {
      const Ratio speed = speed_of(lead);
      return std::log(speed.value) >= -speed.margin;
    });
    shares.push_back(level == ours.leads.end() ? INFINITY : level->at / peer.whole);
    const Ratio last = speed_of(ours.leads.back());
    fmt::print(
        "seed {}: level after {:.3f} of CLBlast's time, at {:.3f} of its speed; done after {:.3f}, with {} at {:.3f} "
        "+- {:.3f}\n",
        shares.size(), shares.back(), level == ours.leads.end() ? 0 : speed_of(*level).value, ours.whole / peer.whole,
        ours.leads.back().config, last.value, last.margin);
  }
  std::ranges::sort(shares);
  fmt::print("the median seed is level after {:.3f} of CLBlast's time (target: 0.2)\n", shares[shares.size() / 2]);
  write_file(svg, plot.svg());
}

void race(const fs::path& svg, const std::string& configs, int seeds) {
  const ScratchFolder scratch;
  const fs::path& folder = scratch.path();
  const Target target = worker::describe({Backend::opencl}).devices.at(0).target;
  write_file(folder / "xgemm.cl", source_of_peer(folder / "first"));
  const Peer peer = run_peer(folder / "peer", {});
  fmt::print("on {}, CLBlast tried {} configs in {:.0f} s, and found {} after {:.0f} s\n", target.describe(),
             peer.configs, peer.whole.count() / 1e3, peer.leads.back().config, peer.leads.back().at.count() / 1e3);
  const Instance instance{write_solver(folder, peer), Problem::from_key(fmt::format("xgemm n={}", side)), target};
  if (instance.space().count(SIZE_MAX, SIZE_MAX) != peer.configs) throw Error{"our space is not the tuner's"};

  std::vector<Runner> ours;
  Times times;
  for (const Lead& lead : peer.leads) times[lead.config];
  for (int seed = 1; seed <= seeds; ++seed) {
    for (const Lead& lead : ours.emplace_back(run_ours(folder, seed, configs)).leads) times[lead.config];
  }
  time_in_turns(instance, target, times);
  report(peer, ours, times, svg);
}

}  // namespace
}  // namespace tunefarm

int main(int argc, char** argv) try {
  if (argc < 2) throw tunefarm::Error{"usage: bench-race PLOT.svg [CONFIGS [SEEDS]]"};
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  tunefarm::race(argv[1], argc > 2 ? argv[2] : "60", argc > 3 ? std::stoi(argv[3]) : 5);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
