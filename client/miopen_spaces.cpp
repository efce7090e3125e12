#include "client/miopen_spaces.h"

#include "common/base/log.h"
#include "coordinator/scheduling/miopen.h"
#include "search/allocation.h"
#include "worker/agent/device_lock.h"
#include "worker/agent/survey.h"

namespace tunefarm::client {
namespace {

// A survey compiles each solver's default, which may take a minute.
constexpr std::size_t most_surveys = 6;

std::pair<int, Descriptor> take_gpu(const worker::BackendChoice& backend, const Target& target) {
  const std::vector<DeviceInfo> devices = worker::describe(backend).devices;
  for (int position = 0; position < std::ssize(devices); ++position) {
    if (devices[position].target != target) continue;
    if (auto lock = worker::try_lock_device(worker::lock_folder(), devices[position].uid))
      return {position, std::move(*lock)};
  }
  throw Error{"a worker is measuring on every GPU, and MIOpen needs one to list its configs; stop it first"};
}

}  // namespace

MiopenSpaces::MiopenSpaces(std::vector<store::KnownSpace> from_store) {
  for (store::KnownSpace& space : from_store) entry_for(space.problem).spaces.push_back(std::move(space));
}

MiopenSpaces::Known& MiopenSpaces::entry_for(const std::string& key) {
  const auto found = known_.find(key);
  return (found != known_.end() ? found : known_.emplace(key, Known{Problem::from_key(key)}).first)->second;
}

void MiopenSpaces::survey_some(const Campaign& campaign, const worker::BackendChoice& backend, const Target& target) {
  std::vector<std::string> unknown;
  for (const WeightedProblem& each : campaign.problems) {
    if (!knows(each.problem) && !miopen_obstacle(each.problem.key)) unknown.push_back(each.problem.key);
  }
  if (unknown.empty()) return;
  const auto [device, lock] = take_gpu(backend, target);
  const std::size_t count = std::min(unknown.size(), most_surveys);
  log::info("asking MIOpen about {} of the problems", count);
  const std::atomic<bool> never{false};
  for (std::size_t i = 0; i < count; ++i) {
    // A log has each layer's directions in turn, so even steps might meet only one of them.
    const std::string& key =
        unknown[std::min(i * unknown.size() / count + (unknown.size() > 3 * count ? i % 3 : 0), unknown.size() - 1)];
    const message::Job job{.problem = key,
                           .run_timeout = campaign.settings.run_timeout,
                           .question = MiopenSurvey{campaign.miopen->solvers, campaign.miopen->dynamic_only, true}};
    Known& known = entry_for(key);
    for (const MiopenOffer& offer : worker::survey(backend, device, job, never).answer.offers) {
      known.spaces.push_back({key, offer.solver, offer.algorithm,
                              offer.configs ? std::optional{std::ssize(*offer.configs)} : std::nullopt});
    }
  }
}

const std::vector<store::KnownSpace>& MiopenSpaces::of(const Problem& problem) const {
  if (knows(problem)) return known_.at(problem.key).spaces;
  if (known_.empty()) {
    throw InputError{
        "only MIOpen knows its solvers' configs, and the store has none of its lists yet; use `tunefarm run --dry-run` "
        "on a machine that has MIOpen"};
  }
  return std::ranges::max_element(known_, {},
                                  [&](const auto& each) { return closeness(problem, each.second.problem, true, true); })
      ->second.spaces;
}

}  // namespace tunefarm::client
