#pragma once
#include "cli/watchdog.h"
#include "client/follow.h"

namespace tunefarm {

// Shows a campaign's progress on standard error: a bar on a terminal, otherwise a line every 3 s. It cancels on Ctrl-C
// or SIGTERM, and after the timeout, which counts from its construction.
class ProgressDisplay final : public client::Observer {
 public:
  explicit ProgressDisplay(std::optional<Millis> timeout = std::nullopt)
      : deadline_{timeout ? after(*timeout) : Clock::time_point::max()} {}

  void wait_begins() override;
  void wait_ends() override;
  void show(const store::Progress& progress, const FindLead& find_lead) override;
  void account(const worker::TimeUse& use) override { time_use = use; }
  bool is_cancelled() override;

  std::optional<worker::TimeUse> time_use;

 private:
  [[nodiscard]] std::string counts_and_eta(const store::Progress& progress) const;
  void draw_bar(const store::Progress& progress, const std::optional<store::LatestBest>& lead) const;
  void print_line(const store::Progress& progress, const std::optional<store::LatestBest>& lead);

  Clock::time_point deadline_;
  std::optional<Watchdog> watchdog_;
  bool on_terminal_ = false;
  Clock::time_point next_line_;
  TrialId last_shown_{};
  // Where this process first saw work going on. The rate, and so the ETA, is measured from there.
  std::optional<std::pair<Clock::time_point, std::int64_t>> start_;
};

}  // namespace tunefarm
