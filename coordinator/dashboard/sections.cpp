#include "coordinator/dashboard/sections.h"

#include <array>

namespace tunefarm::dashboard {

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
