#include "cli/progress_display.h"

#include <cstdio>

#include "cli/terminal.h"
#include "common/base/log.h"
#include "common/domain/config_text.h"

namespace tunefarm {
namespace {

constexpr std::chrono::seconds line_interval{3};

std::int64_t tried(const store::Progress& progress) { return progress.passed + progress.rejected; }

void overwrite_line(std::string_view text) {
  // A line that reaches the last column would wrap, and could not be drawn over.
  const std::size_t room = terminal_of(stderr).value_or(Terminal{}).columns - 1;
  const std::string_view shown = clip(text, room);
  const std::string line = "\r" + std::string{shown} + std::string(room - width_of(shown), ' ') + "\r";
  std::ignore = std::fputs(line.c_str(), stderr);
}

}  // namespace

void ProgressDisplay::wait_begins() {
  catch_stop_signals();
  watchdog_.emplace(deadline_);
  on_terminal_ = terminal_of(stderr).has_value();
  next_line_ = after(line_interval);
  start_.reset();
}

void ProgressDisplay::wait_ends() {
  watchdog_.reset();
  if (on_terminal_) overwrite_line("");
}

void ProgressDisplay::show(const store::Progress& progress, const FindLead& find_lead) {
  if (progress.state == store::CampaignState::paused) start_.reset();
  if (!start_ && progress.searches > 0) start_.emplace(Clock::now(), tried(progress));
  if (on_terminal_) {
    draw_bar(progress, find_lead(last_shown_));
  } else if (Clock::now() >= next_line_) {
    print_line(progress, find_lead(last_shown_));
  }
}

bool ProgressDisplay::is_cancelled() {
  watchdog_->reassure();
  return stop_requested() || Clock::now() >= deadline_;
}

std::string ProgressDisplay::counts_and_eta(const store::Progress& progress) const {
  if (progress.state == store::CampaignState::paused) return "paused, until `tunefarm resume`";
  const std::string awaited = progress.awaited();
  if (progress.searches == 0 && !awaited.empty()) return "waiting for " + awaited;
  const std::string counts = fmt::format("done/failed/total {}/{}/{}", tried(progress), progress.rejected,
                                         progress.planned ? std::to_string(*progress.planned) : "?");
  if (!awaited.empty()) return counts + ", waiting for " + awaited;
  if (progress.planned == tried(progress)) return counts + ", finals";
  std::optional<Millis> pace;
  if (start_ && tried(progress) > start_->second)
    pace = Millis{Clock::now() - start_->first} / (tried(progress) - start_->second);
  const auto left = progress.time_left(pace);
  if (!left) return counts + ", ETA ?";
  return fmt::format("{}, ETA {}{}", counts, progress.may_stop_early ? "at most " : "", format_duration(left->time));
}

void ProgressDisplay::draw_bar(const store::Progress& progress, const std::optional<store::LatestBest>& lead) const {
  constexpr int width = 16;
  const auto filled = static_cast<std::size_t>(width * progress.share_done());
  std::string line = fmt::format("[{:-<{}}] {}", std::string(filled, '#'), width, counts_and_eta(progress));
  if (lead) line += fmt::format(", best {:.4g} ms for {}", lead->best.count(), lead->problem);
  overwrite_line(printable(line));
}

void ProgressDisplay::print_line(const store::Progress& progress, const std::optional<store::LatestBest>& lead) {
  std::string line = counts_and_eta(progress);
  if (lead) {
    line += fmt::format("; {}: best {:.4g} ms ({})", lead->problem, lead->best.count(),
                        with_names(lead->params, lead->config));
    if (lead->recent_best) line += fmt::format(", best of the new configs {:.4g} ms", lead->recent_best->count());
    last_shown_ = lead->last_trial;
  }
  log::info("{}", line);
  next_line_ = after(line_interval);
}

}  // namespace tunefarm
