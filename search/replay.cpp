#include "search/replay.h"

#include <algorithm>
#include <unordered_set>

#include "common/base/text.h"
#include "search/proposer.h"

namespace tunefarm {
namespace {

std::vector<std::string> parameters_of(const Recording& recording) {
  std::vector<std::string> parameters;
  for (const Axis& axis : recording.axes()) parameters.push_back(axis.name);
  return parameters;
}

// For each parameter of `recording`, its place among those of `other`.
std::vector<std::size_t> match_parameters(const Recording& other, const Recording& recording) {
  const std::vector<std::string> ours = parameters_of(recording);
  const std::vector<std::string> theirs = parameters_of(other);
  if (!std::ranges::is_permutation(ours, theirs)) {
    throw InputError{"a prior needs the same parameters as the space; it has {}, and the space has {}",
                     join(theirs, ", "), join(ours, ", ")};
  }
  std::vector<std::size_t> places;
  for (const std::string& name : ours) places.push_back(std::ranges::find(theirs, name) - theirs.begin());
  return places;
}

}  // namespace

const Recording::Row* Replayed::best(std::size_t count) const {
  const Recording::Row* fastest = nullptr;
  for (const Recording::Row* row : std::span{tried}.first(std::min(count, tried.size()))) {
    if (row->status == Recording::Status::ok && (fastest == nullptr || row->time < fastest->time)) fastest = row;
  }
  return fastest;
}

Replayed replay_search(const Recording& recording, const ReplayPlan& plan) {
  const std::size_t total = std::min(plan.budget, recording.rows().size());
  std::optional<Model> model;
  if (plan.strategy == Strategy::model) model.emplace(recording.space(), plan.seed).set_priors(plan.priors);
  Proposer proposer{recording.space(), {.strategy = plan.strategy, .seed = plan.seed}, {}};
  Replayed replayed;
  std::vector<Finding> findings;
  std::unordered_set<const Recording::Row*> seen;
  while (findings.size() < total) {
    const std::size_t size = std::min(plan.batch, total - findings.size());
    std::vector<std::string> batch;
    do {
      const std::size_t count = size - batch.size();
      const Advice advice = model ? model->advise(findings, batch, count) : Advice{.configs = proposer.propose(count)};
      if (advice.configs.empty()) throw Error{"the search ran out of configs after {}", findings.size() + batch.size()};
      if (advice.has_converged && !replayed.converged_at) replayed.converged_at = findings.size();
      batch.insert(batch.end(), advice.configs.begin(), advice.configs.end());
    } while (batch.size() < size);
    for (const std::string& config : batch) {
      const Recording::Row* row = recording.find(config);
      if (row == nullptr || !seen.insert(row).second) throw Error{"the search proposed {} wrongly", config};
      replayed.tried.push_back(row);
      findings.push_back(finding_of(*row));
    }
  }
  return replayed;
}

double share_of_optimum(const Recording& recording, const Recording::Row* found) {
  return found == nullptr ? 0 : recording.optimum()->time / found->time;
}

Finding finding_of(const Recording::Row& row) {
  return {row.config, row.status == Recording::Status::ok ? std::optional{row.time} : std::nullopt};
}

Prior as_prior(const Recording& other, const Recording& recording) {
  const std::vector<std::size_t> places = match_parameters(other, recording);
  Prior prior;
  bool is_the_same = other.rows().size() == recording.rows().size();
  for (const Recording::Row& row : other.rows()) {
    const std::vector<std::string_view> values = split(row.config, ',');
    std::vector<std::string> reordered;
    for (const std::size_t place : places) reordered.emplace_back(values[place]);
    Finding& finding = prior.findings.emplace_back(Finding{join(reordered, ","), finding_of(row).time});
    const Recording::Row* own = recording.find(finding.config);
    if (own != nullptr) finding.config = own->config;
    is_the_same = is_the_same && own != nullptr && finding_of(*own).time == finding.time;
  }
  if (is_the_same) throw InputError{"it holds the space's own times, which would give the answer away; leave it out"};
  return prior;
}

}  // namespace tunefarm
