#pragma once

#include "coordinator/store/progress.h"

namespace tunefarm {

// Shows a campaign's progress on standard error: a bar on a terminal, otherwise a line every 3 s.
class ProgressDisplay {
 public:
  ProgressDisplay(sql::Connection& connection, CampaignId campaign);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  // Erases the bar.
  ~ProgressDisplay();

  // Call it a few times a second. Returns the campaign's state.
  store::CampaignState update();

 private:
  [[nodiscard]] std::string counts_and_eta(const store::Progress& progress) const;
  void draw_bar(const store::Progress& progress, const std::optional<store::Lead>& lead) const;
  void print_line(const store::Progress& progress, const std::optional<store::Lead>& lead);

  sql::Connection& connection_;
  CampaignId campaign_;
  bool on_terminal_;
  Clock::time_point next_line_;
  TrialId last_shown_{};
  // Where this process first saw work going on. The rate, and so the ETA, is measured from there.
  std::optional<std::pair<Clock::time_point, std::int64_t>> start_;
};

}  // namespace tunefarm
