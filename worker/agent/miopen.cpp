#include "worker/agent/miopen.h"

#include <list>

#include "common/base/text.h"
#include "search/racing.h"
#include "spec/problem/conv_keys.h"
#include "worker/agent/confinement.h"
#include "worker/measure/impossible_time.h"
#include "worker/measure/rounds.h"

namespace tunefarm::worker {
namespace {

using executor::DriveMiopen;

// MIOpen compiles in silence, and some of its kernels take many minutes.
constexpr Millis usual_silence = std::chrono::minutes{30};

// Each round is one run of the driver, whose time is already a mean of ten launches.
constexpr int miopen_rounds = 6;
// A finalist that is this many times slower than the fastest gets only the first two.
constexpr double far_behind = 2;

// In a process group and a folder that are gone when this returns.
template <class Result>
OrRejection<Result> drive(const DriveMiopen& request, const std::atomic<bool>& abandon) {
  const ScratchFolder scratch;
  Command command = executor_command({Backend::miopen}, scratch.path());
  command.orphan_signal = SIGTERM;
  // The prefix starts a container, and the executor looks up what --miopen-env names.
  std::vector<std::string> more = request.install.programs.variables;
  more.insert(more.end(), {"APPTAINER*", "SINGULARITY*", "DOCKER_*", "CONTAINER_*", "CONTAINERS_*", "ENROOT_*", "XDG_*",
                           "DBUS_SESSION_BUS_ADDRESS"});
  command.base_environment = executor_environment(more);
  ExecutorProcess process{std::move(command)};
  // The executor watches the programs itself, and says meanwhile that it is alive.
  Answer answer = process.ask(request, usual_silence, abandon);
  if (auto* result = reply_as<Result>(answer)) return std::move(*result);
  if (const auto* rejected = reply_as<executor::Rejected>(answer)) {
    return Rejection{rejected->rejection.fault, shorten(rejected->rejection.log, longest_log)};
  }
  const auto* death = std::get_if<Death>(&answer);
  throw Error{"the miopen executor failed: {}", death ? death->log : "its reply is of another kind"};
}

class MiopenJob {
 public:
  MiopenJob(const executor::MiopenInstall& install, const DeviceSlot& slot, const HeldJob& held, Outbox& outbox)
      : install_{install}, slot_{slot}, held_{held}, orders_{held.job.miopen.value()}, outbox_{outbox} {}

  message::Survey survey() {
    const auto start = Clock::now();
    auto result = ask<executor::MiopenSurveyed>(executor::MiopenSurvey{orders_.solvers, orders_.dynamic_only});
    if (const auto* rejection = std::get_if<Rejection>(&result)) {
      throw Impossible{"asking which solvers apply ended with {}", explain(*rejection)};
    }
    std::vector<MiopenOffer> offers = std::move(std::get<executor::MiopenSurveyed>(result).offers);
    // Such a time would put every other solver hopelessly behind.
    for (MiopenOffer& offer : offers) {
      if (offer.time && !is_possible(*offer.time, written_bytes())) offer.time.reset();
    }
    return {std::move(offers), Clock::now() - start};
  }

  std::vector<message::Trial> benchmark() {
    const std::vector<std::string>& configs = held_.job.shards.front().configs;
    for (const std::string& config : configs) {
      if (config != library_search) run(enter(0, config), true);
    }
    if (std::ranges::count(configs, library_search) > 0) search();
    return trials();
  }

  std::vector<message::Trial> finals() {
    for (std::size_t shard = 0; shard < held_.job.shards.size(); ++shard) {
      for (const std::string& config : held_.job.shards[shard].configs) enter(shard, config);
    }
    const int rounds = contestants_.size() > 1 ? miopen_rounds : 2;
    for (int round = 0; round < rounds; ++round) {
      const Millis limit = round < 2 ? Millis::max() : far_behind * fastest();
      for (Contestant& contestant : contestants_) {
        const auto* timing = std::get_if<Timing>(&contestant.trial.outcome);
        // The first round leaves just the contestant's own kernels in its cache, and the second verifies.
        if (timing == nullptr || (round > 0 && time_of(timing->samples) > limit)) continue;
        const std::optional<executor::MiopenKernels> kernels = run(contestant, round == 1, round);
        if (kernels && round == 0) contestant.trial.build = store(*kernels);
      }
      // There and back again, so that a steady drift cancels.
      contestants_.reverse();
    }
    return trials();
  }

 private:
  struct Contestant {
    std::string solver;
    message::Trial trial;
    ScratchFolder cache;
  };

  Contestant& enter(std::size_t shard, std::string_view config) {
    Contestant& contestant = contestants_.emplace_back();
    contestant.solver = orders_.solvers.at(shard);
    contestant.trial = {held_.job.shards[shard].search, std::string{config}, Timing{}, {}, slot_.device.uid};
    return contestant;
  }

  template <class Result>
  OrRejection<Result> ask(decltype(DriveMiopen::task) task, const fs::path& cache = {}) {
    const message::Job& job = held_.job;
    auto result = drive<Result>(
        {install_, slot_.position, job.problem, job.run_timeout.value_or(usual_silence), cache, std::move(task)},
        held_.abandoned);
    // If the device or the container is lost, this throws, and no config is blamed.
    const auto* rejection = std::get_if<Rejection>(&result);
    if (rejection != nullptr && rejection->fault != Fault::cannot_launch) {
      test_miopen(install_, slot_.position, held_.abandoned);
    }
    return result;
  }

  std::optional<executor::MiopenKernels> run(Contestant& contestant, bool verify, int round = 0) {
    message::Trial& trial = contestant.trial;
    const auto start = Clock::now();
    auto result = ask<executor::MiopenTimed>(executor::MiopenRun{contestant.solver, trial.config, verify},
                                             contestant.cache.path());
    trial.spent += Clock::now() - start;
    auto* timed = std::get_if<executor::MiopenTimed>(&result);
    if (timed == nullptr) {
      trial.outcome = std::get<Rejection>(std::move(result));
      return std::nullopt;
    }
    Outcome so_far = add_round(std::move(trial.outcome), timed->timing, round);
    if (verify) std::get<Timing>(so_far).verification = timed->timing.verification;
    trial.outcome = reject_impossible_time(std::move(so_far), written_bytes());
    if (std::holds_alternative<Rejection>(trial.outcome)) return std::nullopt;
    trial.workspace_bytes = timed->workspace_bytes;
    return std::move(timed->kernels);
  }

  void search() {
    const auto start = Clock::now();
    auto result = ask<executor::MiopenFound>(executor::MiopenSearch{orders_.solvers.at(0), orders_.limits});
    const Millis spent = Clock::now() - start;
    if (auto* rejection = std::get_if<Rejection>(&result)) {
      enter(0, library_search).trial.outcome = std::move(*rejection);
    } else if (const auto& config = std::get<executor::MiopenFound>(result).config;
               config && std::ranges::count(held_.job.shards.front().configs, *config) == 0) {
      run(enter(0, *config), true);
    }
    if (!contestants_.empty()) contestants_.back().trial.spent += spent;
  }

  [[nodiscard]] double written_bytes() const { return output_bytes(from_find_key(held_.job.problem)); }

  [[nodiscard]] Millis fastest() const {
    Millis best = executor::longest_time;
    for (const Contestant& contestant : contestants_) {
      if (const auto* timing = std::get_if<Timing>(&contestant.trial.outcome))
        best = std::min(best, time_of(timing->samples));
    }
    return best;
  }

  Hash store(const executor::MiopenKernels& kernels) {
    const Hash object = hash_of(kernels.db.data);
    Build build{Hasher{}.add("miopen").add(object.hex).finish(), object};
    for (const std::string& name : kernels.names) build.kernels.push_back({name});
    outbox_.post(message::StoreObject{compress(kernels.db), {build}});
    return build.key;
  }

  [[nodiscard]] std::vector<message::Trial> trials() const {
    std::vector<message::Trial> all;
    for (const Contestant& contestant : contestants_) all.push_back(contestant.trial);
    return all;
  }

  const executor::MiopenInstall& install_;
  const DeviceSlot& slot_;
  const HeldJob& held_;
  const message::MiopenOrders& orders_;
  Outbox& outbox_;
  std::list<Contestant> contestants_;
};

}  // namespace

executor::Description describe_miopen(const executor::MiopenPrograms& programs) {
  const std::atomic<bool> no_abandon{false};
  auto result = drive<executor::Description>({.install = {programs}, .patience = usual_silence}, no_abandon);
  return std::get<executor::Description>(std::move(result));
}

Millis test_miopen(const executor::MiopenInstall& install, int device, const std::atomic<bool>& abandon) {
  const auto result =
      drive<executor::MiopenTimed>({.install = install,
                                    .device = device,
                                    .problem = std::string{executor::miopen_test_problem},
                                    .patience = std::chrono::minutes{5},
                                    .task = executor::MiopenRun{std::string{executor::miopen_test_solver}}},
                                   abandon);
  const auto* timed = std::get_if<executor::MiopenTimed>(&result);
  const Outcome outcome = timed != nullptr ? reject_impossible_time(timed->timing, 0) : std::get<Rejection>(result);
  if (const auto* rejection = std::get_if<Rejection>(&outcome)) {
    throw Error{"MIOpen fails on a tiny convolution here, with {}", explain(*rejection)};
  }
  return timed->timing.samples.at(0);
}

void run_miopen_job(const executor::MiopenInstall& install, const DeviceSlot& slot, const HeldJob& held,
                    Outbox& outbox) {
  MiopenJob job{install, slot, held, outbox};
  message::Report report{.lease = held.job.lease, .end = message::JobEnd::done};
  if (held.job.kind == message::JobKind::survey) {
    report.survey = job.survey();
  } else {
    report.trials = held.job.kind == message::JobKind::finals ? job.finals() : job.benchmark();
  }
  outbox.post(std::move(report));
}

}  // namespace tunefarm::worker
