#include "bench/scale/swarm.h"

#include <sys/epoll.h>
#include <sys/resource.h>

#include <deque>
#include <map>
#include <random>
#include <set>

#include "common/base/random.h"
#include "common/base/text.h"
#include "common/protocol/sockets.h"
#include "worker/agent/policy.h"

namespace tunefarm::bench {
namespace {

using namespace message;

// The coordinator sizes a job to five seconds, and the anchor comes on top.
constexpr Millis spent_on_each{5000 / (trials_in_a_job - 0.5)};

// What `encode` gives for a report. Real workers encode on machines of their own; here that would take a fifth of the
// cores that the coordinator and the store are measured on.
constexpr std::string_view trial_form =
    R"({{"anchor":{},"build":"{}","config":"{}","device":"{}","outcome":{{"error":0.25,"repeatable":null,"rounds":[],)"
    R"("samples":[{},{},{}],"type":"timing","verification":"reference","workspace_bytes":null}},"search":{},"spent":{}}})";
constexpr std::string_view report_form =
    R"({{"body":{{"compiled":[],"end":"{}","lease":{{"attempt":{},"job":{}}},"probes":[],"reason":"",)"
    R"("survey":null,"trials":[{}],"type":"report"}},"serial":{},"version":{},"worker":"{}"}})";

struct Simulated {
  zmq::socket_t socket;
  std::string name;
  std::uint64_t serial = 0;
  std::optional<Job> job;
  std::int64_t unacknowledged = 0;
  Clock::time_point heartbeat_at;
  Millis idle_wait{};
  std::optional<Millis> working_for;  // On the first config that is left of its job.
  Clock::time_point free_at;  // As a real one's, its device goes on with a job while a report awaits its receipt.
};

// At least 1. Each search has its own best values, and configs are a tenth rougher than those explain.
double landscape(SearchId search, const std::string& config) {
  Random best{static_cast<std::uint64_t>(number_of(search))};
  double time = 1 + static_cast<double>(std::hash<std::string>{}(config) % 100) / 1000;
  // The ranges are inside those of the benchmark's solver, and of its constraints.
  constexpr std::array<std::pair<int, int>, 8> steps_and_counts{
      {{8, 16}, {1, 8}, {1, 6}, {1, 8}, {1, 8}, {1, 3}, {4, 2}, {4, 2}}};
  for (std::size_t axis = 0; const std::string_view value : split(config, ',')) {
    const auto [step, count] = steps_and_counts.at(axis++);
    const auto ideal = static_cast<double>(step * (1 + best.below(count)));
    time *= 1 + 0.3 * std::abs(std::log((1 + parse_number<double>(value).value()) / (1 + ideal)));
  }
  return time;
}

}  // namespace

struct Swarm::State {
  void send_text(Simulated& worker, std::string_view text) {
    ++in_flight;
    if (!send_frame(worker.socket, text)) throw Error{"{} cannot send", worker.name};
  }

  void send(Simulated& worker, Request::Body body) {
    send_text(worker, encode(Request{++worker.serial, worker.name, std::move(body)}));
  }

  std::string invent(const Simulated& worker, const Shard& shard, const std::string& config, bool is_anchor) {
    const double usual = config_time ? landscape(shard.search, config)
                                     : 1 + static_cast<double>(std::hash<std::string>{}(config) % 1000) / 100;
    // An anchor is already compiled, and its short run is not simulated.
    const Millis spent = !config_time ? spent_on_each : is_anchor ? Millis{} : *worker.working_for;
    return fmt::format(trial_form, is_anchor, build.hex, config, worker.name, usual * noise(random),
                       usual * noise(random), usual * noise(random), number_of(shard.search), spent.count());
  }

  void report(Simulated& worker, const Job& job, JobEnd job_end = JobEnd::done) {
    std::vector<std::string> trials;
    for (const Shard& shard : job.shards) {
      if (shard.anchor && std::ranges::count(shard.configs, shard.anchor->config) == 0)
        trials.push_back(invent(worker, shard, shard.anchor->config, true));
      for (const std::string& config : shard.configs) trials.push_back(invent(worker, shard, config, false));
    }
    worker.unacknowledged = std::ssize(trials);
    send_text(worker, fmt::format(report_form, name_of(job_end), number_of(job.lease.attempt), number_of(job.lease.job),
                                  join(trials, ","), ++worker.serial, protocol_version, worker.name));
  }

  void note_handed_out(const Shard& shard) {
    Seen& seen = searches[shard.search];
    for (const std::string& config : shard.configs) {
      repeats += seen.configs.insert(config).second ? 0 : 1;
      for (const std::string& other : shard.configs) {
        if (&other == &config) break;
        const auto ours = split(config, ',');
        const auto theirs = split(other, ',');
        for (std::size_t i = 0; i < ours.size(); ++i) differences += ours[i] != theirs[i] ? 1 : 0;
        ++pairs;
      }
    }
  }

  void start_config(Simulated& worker) {
    worker.working_for = *config_time * std::uniform_real_distribution{0.5, 1.5}(random);
    // What falls after the end is not counted.
    busy += std::clamp<Millis>(end - worker.free_at, Millis{}, *worker.working_for);
    worker.free_at += std::chrono::duration_cast<Clock::duration>(*worker.working_for);
    resting.emplace(worker.free_at, &worker);
  }

  void end_config(Simulated& worker) {
    Shard& shard = worker.job->shards.front();
    Job part = *worker.job;
    part.shards.front().configs.resize(1);
    if (shard.anchor && std::ranges::count(shard.configs, shard.anchor->config) > 0) part.shards.front().anchor.reset();
    double& best = searches[shard.search].best;
    best = std::max(best, 1 / landscape(shard.search, shard.configs.front()));
    shard.configs.erase(shard.configs.begin());
    shard.anchor.reset();
    if (shard.configs.empty()) worker.job.reset();
    report(worker, part, worker.job ? JobEnd::not_yet : JobEnd::done);
    worker.working_for.reset();
  }

  void go_on(Simulated& worker) {
    if (Clock::now() >= worker.heartbeat_at) {
      worker.heartbeat_at = after(heartbeat);
      send(worker, Heartbeat{worker.job ? std::vector{worker.job->lease} : std::vector<Lease>{}});
    } else if (worker.job && config_time) {
      worker.working_for ? end_config(worker) : start_config(worker);
    } else if (worker.job) {
      report(worker, *std::exchange(worker.job, std::nullopt));
    } else {
      send(worker, Claim{.target = target});
    }
  }

  void greet(Simulated& worker) {
    send(worker, Hello{worker.name, worker.name, {"simulated", "simulated"}, {{target, worker.name}}});
  }

  void heed(Simulated& worker, Reply::Body reply) {
    --in_flight;
    if (auto* job = std::get_if<Job>(&reply)) {
      worker.job = std::move(*job);
      worker.idle_wait = {};
      worker.free_at = Clock::now();
      if (config_time) note_handed_out(worker.job->shards.front());
    } else if (const auto* receipt = std::get_if<Receipt>(&reply)) {
      if (receipt->verdict != Verdict::accepted) throw Error{"a report is {}", name_of(receipt->verdict)};
      acknowledged += worker.unacknowledged;
      ++jobs;
    } else if (const auto* welcome = std::get_if<Welcome>(&reply)) {
      heartbeat = welcome->heartbeat;
      worker.heartbeat_at = after(heartbeat * std::uniform_real_distribution{}(random));
    } else if (std::holds_alternative<Idle>(reply)) {
      worker.idle_wait = worker::next_idle_wait(worker.idle_wait);
      refused += worker.idle_wait;
      resting.emplace(after(worker.idle_wait), &worker);
      return;
    } else if (std::holds_alternative<Stranger>(reply)) {
      return greet(worker);
    } else if (!std::holds_alternative<Lost>(reply)) {
      throw Error{"unexpected: {}", encode(Reply{.body = reply})};
    }
    if (worker.job || Clock::now() < end) return go_on(worker);
    resting.emplace(Clock::now(), &worker);
  }

  // A socket's descriptor fires only once it has been read dry.
  void drain(Simulated& worker) {
    for (zmq::message_t frame; receive_frame(worker.socket, frame);)
      heed(worker, decode_reply(frame.to_string_view()).body);
  }

  void run_until(Clock::time_point until) {
    end = until;
    const auto hopeless = end + std::chrono::minutes{2};
    while (Clock::now() < end || in_flight > 0) {
      if (Clock::now() > hopeless) throw Error{"{} requests got no reply", in_flight};
      while (!resting.empty() && Clock::now() >= resting.begin()->first && Clock::now() < end) {
        Simulated& worker = *resting.extract(resting.begin()).mapped();
        go_on(worker);
        drain(worker);
      }
      std::array<epoll_event, 256> events{};
      const int ready = std::max(0, epoll_wait(poller.get(), events.data(), events.size(), 1));
      for (const epoll_event& event : std::span{events}.first(ready)) drain(*static_cast<Simulated*>(event.data.ptr));
    }
  }

  zmq::context_t context{1, 1 << 16};
  Descriptor poller{epoll_create1(EPOLL_CLOEXEC)};
  std::deque<Simulated> workers;
  std::multimap<Clock::time_point, Simulated*> resting;
  Target target{.backend = Backend::replay, .arch = "simulated", .compute_units = 1};
  Hash build = hash_of("build");
  std::mt19937_64 random{1};
  std::lognormal_distribution<double> noise{0, 0.01};
  Millis heartbeat{};
  Clock::time_point end;
  std::int64_t in_flight = 0;
  std::int64_t acknowledged = 0;
  std::int64_t jobs = 0;

  struct Seen {
    std::set<std::string> configs;
    double best = 0;
  };
  std::optional<Millis> config_time;
  std::map<SearchId, Seen> searches;
  Millis busy{};
  Millis refused{};
  std::int64_t repeats = 0;
  std::int64_t differences = 0;
  std::int64_t pairs = 0;
};

Swarm::Swarm(const std::string& endpoint, const WorkerKey& key, int workers, std::optional<Millis> config_time)
    : state_{std::make_unique<State>()} {
  state_->config_time = config_time;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  for (int i = 0; i < workers; ++i) {
    Simulated& worker = state_->workers.emplace_back(
        Simulated{zmq::socket_t{state_->context, zmq::socket_type::dealer}, fmt::format("node{}", i)});
    set_common_options(worker.socket);
    set_key(worker.socket, ZMQ_CURVE_SERVERKEY, key.coordinator);
    set_key(worker.socket, ZMQ_CURVE_PUBLICKEY, key.own.public_key);
    set_key(worker.socket, ZMQ_CURVE_SECRETKEY, key.own.secret_key);
    worker.socket.connect(endpoint);
    epoll_event event{.events = EPOLLIN, .data = {.ptr = &worker}};
    if (epoll_ctl(state_->poller.get(), EPOLL_CTL_ADD, worker.socket.get(zmq::sockopt::fd), &event) != 0)
      throw_errno("cannot watch a worker");
    state_->greet(worker);
    state_->drain(worker);
  }
  state_->run_until(Clock::now());
}

Swarm::~Swarm() = default;

std::int64_t Swarm::work_for(Millis duration) {
  state_->run_until(after(duration));
  return std::exchange(state_->acknowledged, 0);
}

std::int64_t Swarm::jobs() const { return state_->jobs; }

Swarm::Summary Swarm::summary() const {
  double best = 0;
  for (const auto& [id, seen] : state_->searches) best += seen.best / static_cast<double>(state_->searches.size());
  return {state_->busy, state_->refused, state_->repeats,
          static_cast<double>(state_->differences) / static_cast<double>(state_->pairs), best};
}

}  // namespace tunefarm::bench
