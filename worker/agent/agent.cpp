#include "worker/agent/agent.h"

#include <fstream>
#include <map>
#include <thread>

#include "common/base/log.h"
#include "common/base/probe_file.h"
#include "common/base/text.h"
#include "worker/agent/connection.h"
#include "worker/agent/device_lock.h"
#include "worker/agent/job_threads.h"
#include "worker/agent/policy.h"
#include "worker/agent/room.h"

namespace tunefarm::worker {
namespace {

constexpr Millis longest_sleep{20};
constexpr Millis parting_patience{2000};
constexpr Millis leftover_interval{5000};

// When a worker should leave, other than for a signal.
class ExitLimits {
 public:
  explicit ExitLimits(const WorkerOptions& options) : idle_exit_{options.idle_exit} {
    if (!options.ends_at) return;
    const Millis margin = std::min(Millis{*options.ends_at - Clock::now()} / 4, Millis{5000});
    leaves_at_ = *options.ends_at - std::chrono::duration_cast<Clock::duration>(margin);
  }

  [[nodiscard]] std::optional<Millis> time_left() const {
    return leaves_at_ ? std::optional{std::max(Millis{*leaves_at_ - Clock::now()}, Millis{0})} : std::nullopt;
  }

  // Once true, always.
  bool is_over(bool is_busy) {
    if (is_busy || !busy_at_) busy_at_ = Clock::now();
    if (is_over_) return true;
    if (leaves_at_ && Clock::now() >= *leaves_at_) {
      log::info("leaving: its time is up");
      is_over_ = true;
    } else if (idle_exit_ && Clock::now() - *busy_at_ > *idle_exit_) {
      log::info("leaving: idle for {}", format_duration(*idle_exit_));
      is_over_ = true;
    }
    return is_over_;
  }

 private:
  std::optional<Millis> idle_exit_;
  std::optional<Clock::time_point> leaves_at_;
  std::optional<Clock::time_point> busy_at_;
  bool is_over_ = false;
};

// Workers can speak for each other if they have the same key, or none and the same coordinator.
Hash farm_of(const WorkerOptions& options) {
  if (options.key) return hash_of(options.key->own.public_key.data);
  std::vector<std::string> endpoints = options.endpoints;
  std::ranges::sort(endpoints);
  return hash_of(join(endpoints, " "));
}

// The main thread: claims jobs, keeps their leases and carries the other threads' requests to the coordinator.
class Agent {
 public:
  Agent(const WorkerOptions& options, const Site& site, const Capacity& capacity, Connection& connection,
        ExitLimits& limits, Spool* spool, WhenFull when_full)
      : site_{site},
        capacity_{capacity},
        connection_{connection},
        limits_{limits},
        spool_{spool},
        outbox_{spool},
        threads_{options, site, farm_of(options), capacity.compile_threads, when_full, outbox_},
        backoffs_(site.lanes.size()) {}

  ~Agent() { abandon_all(); }

  // Returns when it is to leave, or is out of room.
  void work(const Connection::GiveUp& should_stop) {
    give_up_ = [this, should_stop] { return should_stop() || limits_.is_over(is_busy()); };
    heartbeat_at_ = after(connection_.heartbeat());
    while (!give_up_() && !is_out_of_room()) {
      send_leftovers();
      // Only what is here now, so that a stream of reports cannot hold up the claims.
      for (std::size_t letters = outbox_.size(); letters > 0 && deliver(); --letters) renew_leases();
      renew_leases();
      outbox_.wait_until(claim_jobs());
    }
  }

  void leave() {
    abandon_all();
    threads_.stop();
    // One that only stands aside has time to deliver all that it has.
    give_up_ = [must_go = give_up_, deadline = Clock::time_point::max()]() mutable {
      if (must_go()) deadline = std::min(deadline, after(parting_patience));
      return Clock::now() >= deadline;
    };
    // A job whose last report is already in the outbox is released by that one, and this is then not sent.
    for (const auto& [lease, held] : held_) {
      outbox_.post(message::Report{.lease = lease, .end = message::JobEnd::handed_back});
    }
    while (deliver()) {
    }
    if (!connection_.call(message::Goodbye{}, give_up_) && !held_.empty()) {
      log::warn("the coordinator does not answer; {} will lapse", counted(std::ssize(held_), "lease"));
    }
    if (const std::string busy = threads_.describe_busy_times(); !busy.empty()) log::info("{}", busy);
  }

  [[nodiscard]] bool is_out_of_room() const { return threads_.is_out_of_room(); }
  [[nodiscard]] TimeUse time_use() const { return threads_.time_use(); }

 private:
  struct Backoff {
    Millis wait{};
    Clock::time_point until;
  };

  // A job that only waits for the coordinator keeps nobody busy.
  [[nodiscard]] bool is_busy() const {
    return std::ranges::any_of(held_, [&](const auto& entry) { return !outbox_.awaits_delivery(entry.first); });
  }

  // A dead worker's leases are left to lapse: handing them back would forgive a job that keeps killing workers.
  void send_leftovers() {
    if (spool_ == nullptr || Clock::now() < leftovers_at_) return;
    spool_->send_leftovers([&](const Identity& identity, const message::Request::Body& request) {
      renew_leases();
      return connection_.call_as(identity, request, give_up_).has_value();
    });
    leftovers_at_ = after(leftover_interval);
  }

  // False if there was none, or if it gave up.
  bool deliver() {
    std::optional<Outbox::Outgoing> outgoing = outbox_.take();
    if (!outgoing) return false;
    const auto* report = std::get_if<message::Report>(&outgoing->request);
    if (report != nullptr && !held_.contains(report->lease)) {
      outbox_.settle(*outgoing);
      return true;
    }
    auto reply = connection_.call(outgoing->request, give_up_);
    if (!reply) {
      outbox_.put_back(std::move(*outgoing));
      return false;
    }
    outbox_.settle(*outgoing);
    if (outgoing->reply) {
      outgoing->reply->set_value(std::move(*reply));
    } else if (report != nullptr) {
      heed_receipt(*report, *reply);
    }
    return true;
  }

  void heed_receipt(const message::Report& report, const message::Reply::Body& reply) {
    const auto* receipt = std::get_if<message::Receipt>(&reply);
    const auto* refusal = std::get_if<message::Refusal>(&reply);
    const message::Verdict verdict = receipt ? receipt->verdict : message::Verdict::invalid;
    if (verdict == message::Verdict::invalid) {
      const std::string reason = refusal ? refusal->reason : "it gave no receipt";
      log::warn("the coordinator did not take a report of job {}: {}", number_of(report.lease.job),
                receipt ? receipt->reason : reason);
    }
    if (verdict == message::Verdict::invalid || report.end == message::JobEnd::worker_fault) {
      paused_until_ = after(pause_after_fault);
    }
    if (verdict != message::Verdict::accepted || report.end != message::JobEnd::not_yet) release(report.lease);
  }

  void renew_leases() {
    if (Clock::now() < heartbeat_at_) return;
    message::Heartbeat heartbeat;
    for (const auto& [lease, held] : held_) heartbeat.leases.push_back(lease);
    const auto reply = connection_.call(heartbeat, give_up_);
    heartbeat_at_ = after(connection_.heartbeat());
    if (const auto* lost = reply ? std::get_if<message::Lost>(&*reply) : nullptr) {
      for (const message::Lease& lease : lost->leases) {
        log::info("dropping job {}: its lease is lost", number_of(lease.job));
        release(lease);
      }
    }
  }

  // Claims at most one job for each lane. Returns when there may be more to do.
  Clock::time_point claim_jobs() {
    auto next = after(longest_sleep);
    // Lanes take turns to go first, or the first would get every shared place.
    for (std::size_t turn = 0, first = next_lane_; turn < site_.lanes.size(); ++turn) {
      const std::size_t lane = (first + turn) % site_.lanes.size();
      if (!has_room(capacity_, loads(), lane)) continue;
      const auto due = [&] { return std::max(paused_until_, backoffs_[lane].until); };
      if (Clock::now() >= due()) claim(lane);
      next = std::min(next, due());
    }
    return next;
  }

  void claim(std::size_t lane) {
    const auto surveys = std::ranges::count_if(held_, [&](const auto& entry) {
      return entry.second->lane == lane && entry.second->job.kind == message::JobKind::survey;
    });
    const Lane& its = site_.lanes[lane];
    auto reply = connection_.call(
        message::Claim{capacity_.wish, its.target, limits_.time_left(), surveys < std::ssize(its.slots)}, give_up_);
    if (!reply) return;
    if (auto* job = std::get_if<message::Job>(&*reply)) {
      const auto held = std::make_shared<HeldJob>(std::move(*job), lane);
      if (held_.emplace(held->job.lease, held).second) threads_.start(held);
      backoffs_[lane] = {};
      next_lane_ = lane + 1;
    } else if (const auto* refusal = std::get_if<message::Refusal>(&*reply)) {
      log::warn("the coordinator refused a claim for {}: {}", site_.lanes[lane].target.describe(), refusal->reason);
      backoffs_[lane].until = after(10 * pause_after_fault);
    } else {
      const Millis wait = next_idle_wait(backoffs_[lane].wait);
      backoffs_[lane] = {wait, after(wait)};
    }
  }

  [[nodiscard]] std::vector<Load> loads() const {
    std::vector<Load> all;
    for (const Lane& lane : site_.lanes) all.push_back({.devices = static_cast<int>(lane.slots.size())});
    for (const auto& [lease, held] : held_) ++all[held->lane].jobs;
    return all;
  }

  void release(const message::Lease& lease) {
    if (const auto node = held_.extract(lease)) node.mapped()->abandoned = true;
    // The end of a job is what makes the coordinator plan new ones.
    std::ranges::fill(backoffs_, Backoff{});
  }

  void abandon_all() {
    for (const auto& [lease, held] : held_) held->abandoned = true;
  }

  const Site& site_;
  Capacity capacity_;
  Connection& connection_;
  ExitLimits& limits_;
  Spool* spool_;
  Connection::GiveUp give_up_;
  Outbox outbox_;
  JobThreads threads_;
  std::map<message::Lease, std::shared_ptr<HeldJob>> held_;  // Until the receipt for a job's last report.
  std::vector<Backoff> backoffs_;                            // One for each lane.
  std::size_t next_lane_ = 0;
  Clock::time_point paused_until_;
  Clock::time_point heartbeat_at_;
  Clock::time_point leftovers_at_;
};

std::string describe_work(const Site& site) {
  std::vector<std::string> parts;
  for (const Lane& lane : site.lanes) {
    parts.push_back(lane.slots.empty()
                        ? "compiling for " + lane.target.describe()
                        : fmt::format("measuring on {} x {}", lane.slots.size(), lane.target.describe()));
  }
  return join(parts, ", ");
}

// False if it gave up.
bool wait_for_room(const Connection::GiveUp& give_up) {
  for (; why_no_room(); std::this_thread::sleep_for(Millis{250})) {
    if (give_up()) return false;
  }
  log::warn("the temporary folder has room again");
  return true;
}

}  // namespace

void run_worker(const WorkerOptions& options) { run_worker(options, stop_requested); }

void run_worker(const WorkerOptions& options, const std::function<bool()>& should_stop) {
  Connection connection{options.endpoints, options.key};
  ExitLimits limits{options};
  ProbeFile probe{options.probe_file};
  // Every wait of the main thread asks this many times a second.
  const auto is_stopped = [&] {
    probe.touch();
    return should_stop();
  };
  // Programs and Python functions need no compiler.
  const executor::Description description = describe(options.backend, !options.allow_commands);
  Site site = occupy_site(options, description, lock_folder());
  const std::vector<DeviceInfo> devices = site.devices();
  const Capacity capacity = plan_capacity(options, devices, usable_cores());
  for (const Lane& lane : site.lanes) {
    const BackendTraits& traits = lane.target.traits();
    try {
      if (!should_stop() && !traits.is_library() && !traits.compiles_in_driver && site.why_no_kernels.empty())
        check_compiles_for(options.backend, lane.target);
    } catch (const InputError& error) {
      if (!options.allow_commands) throw;
      site.why_no_kernels = error.what();
    }
  }
  if (!site.why_no_kernels.empty()) log::info("this worker cannot run kernels: {}", site.why_no_kernels);

  if (!description.why_searched_whole.empty())
    log::warn("MIOpen will search each solver whole, as the runner cannot be used: {}", description.why_searched_whole);

  const std::string name = options.name.empty() ? host_name() : options.name;
  const message::Hello hello{name, host_name(), site.toolchain, devices, options.allow_commands};
  std::optional<Spool> spool;
  if (options.spool) spool.emplace(*options.spool, farm_of(options), Identity{connection.identity().token, hello});
  const auto must_go = [&] { return is_stopped() || limits.is_over(false); };
  // With no room it leaves the farm, so that nothing waits for it, and joins again when there is some.
  for (WhenFull when_full = WhenFull::keep_job; connection.greet(hello, must_go);) {
    log::info("{} is {}, with {}", name, describe_work(site), site.toolchain.compiler);
    {
      Agent agent{options, site, capacity, connection, limits, spool ? &*spool : nullptr, when_full};
      agent.work(is_stopped);
      agent.leave();
      if (options.time_sheet) std::ofstream{*options.time_sheet, std::ios::app} << agent.time_use().text();
      if (!agent.is_out_of_room()) return;
    }
    // The agent's files have gone with it. If they were what filled the folder, a job may do so for ever.
    when_full = why_no_room() ? WhenFull::keep_job : WhenFull::charge_job;
    if (!wait_for_room(must_go)) return;
  }
}

}  // namespace tunefarm::worker
