#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/enums.h"
#include "common/base/files.h"
#include "common/domain/miopen.h"
#include "common/domain/race.h"
#include "common/domain/trial.h"
#include "spec/campaign/selection.h"
#include "spec/solver/solver.h"

namespace tunefarm {

enum class Strategy { exhaustive, random, model };
constexpr auto enum_names(Strategy /*tag*/) { return names("exhaustive", "random", "model"); }

struct CampaignSettings {
  Strategy strategy = Strategy::model;
  std::uint64_t seed = 0;                   // Below 2^63.
  std::optional<std::int64_t> max_configs;  // For each search.
  std::optional<Millis> max_time;           // For each search.
  std::optional<Millis> budget;             // Of workers' time, for the whole campaign.
  std::optional<Millis> deadline;           // In wall time, from its submission.
  std::int64_t priority = 0;                // A higher one is served first.
  bool stop_early = true;             // A model's search ends when it has converged, or is far behind another solver.
  std::optional<Millis> run_timeout;  // For one run of a config; otherwise scaled from the reference's time.
  Millis compile_timeout = std::chrono::minutes{2};
  TimingMode timing_mode = TimingMode::cold;
  Racing racing = Racing::confidence;
  std::optional<std::int64_t> max_workspace;  // In bytes. Solvers that need more are skipped.
  bool find_only = false;                     // Rank the stored and default configs, with no search.
  bool revalidate = false;                    // Report what became of the old records.
  bool compares = false;                      // Made by `compare` or `model`: it proposes nothing and makes no record.
  bool compile_only = false;                  // A campaign file cannot set it.

  [[nodiscard]] bool is_limited() const { return budget || deadline; }
};

// For a shell, to submit a campaign again with other limits.
struct Repetition {
  std::string command;          // Empty if there is none that could be pasted.
  std::string problem_options;  // Those that narrowed its problems, each after a space. The command lacks them.
};

struct Campaign {
  std::string name;
  std::vector<std::shared_ptr<const Solver>> solvers;
  std::vector<WeightedProblem> problems;  // At least one. There may be some that no solver can run.
  std::vector<std::string> targets;       // Patterns; none for whatever the workers offer.
  CampaignSettings settings;
  std::string summary;  // Of the lines that the problems came from.
  Repetition repetition;
  // What `miopen` targets run in place of `solvers`. Nothing if the campaign names solvers, and so is not for them.
  std::optional<MiopenChoice> miopen;
  // These two are for a run on this machine, and are not stored. The first says that the solvers were made from the
  // user's own program, so that they need no leave to run. The second has NAME=value settings for the workers.
  bool is_users_own = false;
  std::vector<std::string> environment;
};

// Whether one of the patterns asks for MIOpen by name.
bool names_miopen(const std::vector<std::string>& targets);

// A campaign file whose problems are still text.
struct CampaignFile {
  struct Line {
    std::string text;
    std::string origin;  // For messages: "campaign.toml:3: problems[0]".
  };
  struct List {
    fs::path path;
    std::vector<std::string> tags;
  };

  Campaign campaign;
  Selection selection;
  std::vector<Line> lines;
  std::vector<List> lists;
  std::string origin;
};

// Throws InputError, with the file, the line and the key.
CampaignFile read_campaign_file(const fs::path& path);
// The same, as if the text were in `path`. `solvers` stand in place of those that the text names.
CampaignFile read_campaign_text(std::string_view text, const fs::path& path,
                                const std::vector<std::shared_ptr<const Solver>>& solvers);

}  // namespace tunefarm
