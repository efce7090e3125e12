#pragma once

#include "coordinator/dashboard/analysis.h"
#include "coordinator/dashboard/html.h"
#include "coordinator/dashboard/widgets.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/progress.h"
#include "coordinator/store/reading/rejections.h"

// The parts that the dashboard and the report share.
namespace tunefarm::dashboard {

enum class Medium { served, file };

// The transaction that a page reads, and where the page goes.
class PageContext {
 public:
  PageContext(sql::Transaction& transaction, Medium medium)
      : tx{transaction}, target_name{transaction}, medium_{medium} {}

  // In a file, which stands alone, these are the words with no link.
  [[nodiscard]] Html link(const std::string& path, const Html& words) const;
  [[nodiscard]] Html link(CampaignId id, const Html& words) const { return link(path_to("campaign", id), words); }
  [[nodiscard]] Html link(FinalsId id, const Html& words) const { return link(path_to("problem", id), words); }
  [[nodiscard]] Html link(SearchId id, const Html& words) const { return link(path_to("search", id), words); }
  [[nodiscard]] Html link(TrialId id, const Html& words) const { return link(path_to("trial", id), words); }

  [[nodiscard]] Medium medium() const { return medium_; }

  sql::Transaction& tx;
  store::TargetNames target_name;

 private:
  static std::string path_to(std::string_view page, auto id) { return fmt::format("/{}?id={}", page, number_of(id)); }

  Medium medium_;
};

std::string document(std::string_view title, const Html& head, const Html& body);
Html state_badge(store::CampaignState state);
// Empty unless the campaign's trials were pruned.
Html pruning_note(const store::Progress& progress);

// Empty unless some of the times are from Triton's interpreter.
Html interpreter_warning(PageContext& context, std::span<const reading::Gain> gains);
Html interpreter_warning(PageContext& context, const reading::ProblemOutcome& problem);

// What the two times of a Gain are.
struct Sides {
  std::string before;
  std::string after;
  std::string no_before;  // Follows "3 problems with".
  std::string no_after;
  bool shows_both_configs = false;
};
Sides campaign_sides();
// "pending", "failed", "no record" and the like, for a problem of a campaign.
std::string_view state_of(const reading::Gain& gain);

// Weighted kernel time before and after, and what it leaves out.
Html gain_summary(PageContext& context, const TargetTotal& total, const Sides& sides);
// `shown` is a part of `all`, whose longest weighted time on each target fills a bar.
Html gain_table(PageContext& context, std::span<const reading::Gain> shown, std::span<const reading::Gain> all,
                const Sides& sides);

Html solver_ranking(const PageContext& context, const reading::ProblemOutcome& problem);
Html search_badge(const reading::SearchOutcome& search);
// Best time against trials, the spread of times, and which parameters matter.
Html search_plots(const reading::SearchOutcome& search, std::span<const reading::TriedConfig> tried);
// The search's first configs, up to the limit of the plots.
std::vector<reading::TriedConfig> plotted_configs(const PageContext& context, SearchId search);

// Whether it is worth going on: the search's space, why it stopped, and what more configs would bring.
Html search_outlook(const PageContext& context, const reading::ProblemOutcome& problem,
                    const reading::SearchOutcome& search);
// Where the next hour of workers' time is best spent. `weighted` is the kernel time of the campaign's records.
Html campaign_outlook(PageContext& context, const store::Progress& progress, Millis weighted);
// Its dates, and why it failed.
Html campaign_history(const store::Progress& progress);

// A card for each fault, with its first log and the command that reproduces it.
Html rejection_cards(const PageContext& context, const reading::RejectionScope& scope);
// With at most `longest` bytes of its log.
Html log_and_command(const reading::TrialDetails& trial, std::size_t longest);
std::string rejections_path(const reading::RejectionScope& scope);

std::string_view stylesheet();
// The same in a <style> element, for a page that stands alone.
Html inline_stylesheet();

// Keeps a page up to date for as long as its <main> has the class "live".
std::string_view live_script();

}  // namespace tunefarm::dashboard
