#include "coordinator/dashboard/sections.h"

#include "coordinator/store/catalog.h"

namespace tunefarm::dashboard {

const std::string& Source::target_name(TargetId target) {
  std::string& name = target_names_[target];
  if (name.empty()) name = store::get_target(tx, target).describe();
  return name;
}

Html Source::link(const std::string& path, const Html& words) const {
  return medium_ == Medium::file ? words : Html::of(R"(<a href="{}">{}</a>)", path, words);
}

Html Source::link(CampaignId campaign, const Html& words) const {
  return link(fmt::format("/campaign?id={}", number_of(campaign)), words);
}

Html Source::link(FinalsId finals, const Html& words) const {
  return link(fmt::format("/problem?id={}", number_of(finals)), words);
}

Html Source::link(SearchId search, const Html& words) const {
  return link(fmt::format("/search?id={}", number_of(search)), words);
}

Html Source::link(TrialId trial, const Html& words) const {
  return link(fmt::format("/trial?id={}", number_of(trial)), words);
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
  using enum store::CampaignState;
  switch (state) {
    case running: return badge(name_of(state), Tone::busy);
    case paused: return badge(name_of(state), Tone::warn);
    case done: return badge(name_of(state), Tone::good);
    case failed: return badge(name_of(state), Tone::bad);
    case cancelled: break;
  }
  return badge(name_of(state), Tone::quiet);
}

Html pruning_note(const store::Progress& progress) {
  if (!progress.is_pruned) return {};
  return warning(
      "This campaign's trials were pruned. Its records and counts are whole, but plots and rejections show only the "
      "trials that are left.");
}

}  // namespace tunefarm::dashboard
