#include "coordinator/dashboard/sections.h"

#include <array>
#include <set>

namespace tunefarm::dashboard {
namespace {

Html warning_if_interpreted(PageContext& context, const std::set<std::pair<TargetId, std::string>>& solvers) {
  const std::vector<std::string> tritons = reading::solvers_of(context.tx, triton_algorithm);
  const bool is_any = std::ranges::any_of(solvers, [&](const auto& each) {
    return std::ranges::count(tritons, each.second) > 0 &&
           is_interpreted(triton_algorithm, context.target_name.target(each.first));
  });
  if (!is_any) return {};
  return warning("Triton's kernels ran in its interpreter. Those times and gains say nothing of their speed on a GPU.");
}

}  // namespace

Html interpreter_warning(PageContext& context, std::span<const reading::Gain> gains) {
  std::set<std::pair<TargetId, std::string>> solvers;
  for (const reading::Gain& gain : gains) {
    if (gain.after) solvers.emplace(gain.target, gain.after->solver);
  }
  return warning_if_interpreted(context, solvers);
}

Html interpreter_warning(PageContext& context, const reading::ProblemOutcome& problem) {
  std::set<std::pair<TargetId, std::string>> solvers;
  for (const reading::SearchOutcome& search : problem.searches) solvers.emplace(problem.target, search.solver);
  return warning_if_interpreted(context, solvers);
}

Html PageContext::link(const std::string& path, const Html& words) const {
  return medium_ == Medium::file ? words : Html::of(R"(<a href="{}">{}</a>)", path, words);
}

std::string document(std::string_view title, const Html& head, const Html& body) {
  return Html::of(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
{}<link rel="icon" href="data:,"><title>{} · tunefarm</title></head>
<body>{}</body></html>
)",
                  head, title, body)
      .str();
}

Html state_badge(store::CampaignState state) {
  constexpr std::array tone_of_state{Tone::busy, Tone::warn, Tone::good, Tone::bad, Tone::quiet};
  return badge(name_of(state), tone_of_state.at(static_cast<std::size_t>(state)));
}

Html campaign_history(const store::Progress& p) {
  const Html dates = note(
      fmt::format("Submitted {}{}.", date_of(p.submitted_at), p.ended_at ? ", ended " + date_of(*p.ended_at) : ""));
  return p.failure ? dates + warning(fmt::format("It failed because {}", *p.failure)) : dates;
}

Html pruning_note(const store::Progress& progress) {
  if (!progress.is_pruned) return {};
  return warning(
      "This campaign's trials were pruned. Its records and counts are whole, but plots and rejections show only the "
      "trials that are left.");
}

}  // namespace tunefarm::dashboard
