#include "coordinator/dashboard/sections.h"

namespace tunefarm::dashboard {
namespace {

constexpr std::size_t longest_excerpt = 2000;

struct FaultTally {
  Fault fault{};
  std::int64_t trials = 0;
  std::vector<std::string> solvers;  // Each with its count.
  TrialId example{};                 // Of the solver that has the most.
};

std::vector<FaultTally> tally_faults(const std::vector<reading::RejectionGroup>& groups) {
  std::vector<FaultTally> tallies;
  for (const reading::RejectionGroup& group : groups) {
    auto tally = std::ranges::find(tallies, group.fault, &FaultTally::fault);
    if (tally == tallies.end()) tally = tallies.insert(tally, {.fault = group.fault, .example = group.first});
    tally->trials += group.trials;
    tally->solvers.push_back(fmt::format("{} ({})", group.solver, grouped(group.trials)));
  }
  std::ranges::stable_sort(tallies, std::greater{}, &FaultTally::trials);
  return tallies;
}

}  // namespace

std::string rejections_path(const reading::RejectionScope& scope) {
  return fmt::format("/rejections?id={}{}", number_of(scope.campaign),
                     scope.search ? fmt::format("&search={}", number_of(*scope.search)) : "");
}

Html log_and_command(const reading::TrialDetails& trial, std::size_t longest) {
  const Html log = trial.log.empty() ? Html{} : Html::of("<pre>{}</pre>", shorten(trim(trial.log), longest));
  return log + command_block(fmt::format("tunefarm reproduce {}{}", number_of(trial.id),
                                         trial.runs_commands ? " --allow-commands" : ""));
}

Html rejection_cards(const PageContext& context, const reading::RejectionScope& scope) {
  Html cards;
  for (const auto& [fault, trials, solvers, example] : tally_faults(reading::rejection_groups(context.tx, scope))) {
    const reading::TrialDetails trial = reading::trial_details(context.tx, {example}).at(0);
    const Html all = context.link(fmt::format("{}&status={}", rejections_path(scope), name_of(fault)),
                                  grouped(trials) + (trials == 1 ? " trial" : " trials"));
    cards += Html::of("<div class=\"card\"><h3>{} {} <small>{}</small></h3>{}{}</div>\n",
                      badge(name_of(fault), Tone::bad), all, join(solvers, ", "),
                      note(Html::of("For example {}: config {} of {} for {}",
                                    context.link(trial.id, fmt::format("trial {}", number_of(trial.id))),
                                    config_code(trial.params, trial.config), trial.solver, problem_key(trial.problem))),
                      log_and_command(trial, longest_excerpt));
  }
  return cards;
}

}  // namespace tunefarm::dashboard
