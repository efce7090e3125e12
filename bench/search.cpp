// How near to the optimum the model strategy comes on recorded spaces, beside Kernel Tuner's strategies, and what it
// costs. FOLDER holds KERNEL_GPU.csv.gz files and baselines.csv, and FOLDER/more may hold others, with no baselines.
// --longest lets searches run on, to see them converge.
// usage: bench-search FOLDER [--seeds N] [--plot FILE.svg] [--longest CONFIGS]

#include <cmath>
#include <ctime>
#include <map>
#include <set>

#include "bench/plot.h"
#include "common/base/text.h"
#include "search/outlook.h"
#include "search/replay.h"

namespace tunefarm {
namespace {

constexpr std::size_t usual_budget = 200;
constexpr std::size_t usual_batch = 4;
constexpr std::size_t large_batch = 32;
constexpr std::size_t budget_with_priors = 50;
constexpr std::array<std::size_t, 3> baseline_budgets{50, 100, 200};
constexpr auto random_baseline = "random_sample";

struct Settings {
  fs::path folder;
  std::size_t seeds = 20;
  std::size_t longest = usual_budget;
  fs::path plot;
};

Millis cpu_time() { return Millis{1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC}; }

template <class Range, class Figure>
double mean(const Range& range, const Figure& figure) {
  double sum = 0;
  for (const auto& each : range) sum += figure(each);
  return sum / static_cast<double>(range.size());
}

// One plan on one space, with every seed. Without any runs its figures are not numbers.
struct Runs {
  const Recording* space = nullptr;
  std::vector<Replayed> runs;
  Millis cpu{};

  Runs(const Recording& recording, ReplayPlan plan, std::size_t seeds) : space{&recording} {
    const Millis start = cpu_time();
    for (plan.seed = 0; plan.seed < seeds; ++plan.seed) runs.push_back(replay_search(recording, plan));
    cpu = cpu_time() - start;
  }

  [[nodiscard]] double score(std::size_t count) const {
    return mean(runs, [&](const Replayed& run) { return share_of_optimum(*space, run.best(count)); });
  }
  [[nodiscard]] double cpu_for_each_config() const {
    return runs.empty() ? NAN : cpu.count() / static_cast<double>(runs.size() * runs[0].tried.size());
  }
};

struct Study {
  const Recording* space = nullptr;
  Runs alone;
  Runs guided;
  Runs in_large_batches;
};

Study study(const Recording& space, const std::vector<Recording>& spaces, const Settings& settings) {
  fmt::print(stderr, "{}\n", space.name());
  const auto kernel = [](const Recording& each) { return each.name().substr(0, each.name().rfind('_')); };
  ReplayPlan guided{.budget = budget_with_priors, .batch = usual_batch};
  for (const Recording& other : spaces) {
    if (&other != &space && kernel(other) == kernel(space)) guided.priors.push_back(as_prior(other, space));
  }
  return {&space,
          {space, {.budget = settings.longest, .batch = usual_batch}, settings.seeds},
          {space, guided, guided.priors.empty() ? 0 : settings.seeds},
          {space, {.budget = usual_budget, .batch = large_batch}, settings.seeds}};
}

class Baselines {
 public:
  explicit Baselines(const fs::path& path) {
    for_each_line(path, [&](std::string_view line, long number) {
      constexpr std::string_view header = "space,strategy,seeds,f50,f100,f200";
      if (number == 1 && !line.starts_with(header)) throw InputError{"{}: it must start {}", path.string(), header};
      if (number == 1 || line.empty()) return;
      const std::vector<std::string_view> fields = split(line, ',');
      for (std::size_t column = 3; const std::size_t budget : baseline_budgets) {
        const auto score = column < fields.size() ? parse_number<double>(fields[column++]) : std::nullopt;
        if (!score) throw InputError{"{}:{}: it has no score after {} configs", path.string(), number, budget};
        scores_[std::string{fields[1]}][{std::string{fields[0]}, budget}] = *score;
      }
    });
  }

  [[nodiscard]] double score(const std::string& strategy, const Study& study, std::size_t budget) const {
    const std::pair key{study.space->name(), budget};
    if (scores_.contains(strategy) && scores_.at(strategy).contains(key)) return scores_.at(strategy).at(key);
    throw InputError{"baselines.csv has no line for {} on {}", strategy, key.first};
  }

  [[nodiscard]] double score(const std::string& strategy, const std::vector<Study>& studies, std::size_t budget) const {
    return mean(studies, [&](const Study& each) { return score(strategy, each, budget); });
  }

  // The strategy with the highest mean over the spaces.
  [[nodiscard]] std::string best(const std::vector<Study>& studies, std::size_t budget) const {
    std::string winner = random_baseline;
    for (const auto& [strategy, scores] : scores_) {
      if (score(strategy, studies, budget) > score(winner, studies, budget)) winner = strategy;
    }
    return winner;
  }

 private:
  std::map<std::string, std::map<std::pair<std::string, std::size_t>, double>> scores_;
};

struct Column {
  std::string heading;
  std::function<double(const Study&)> figure;
  int decimals = 3;
};

void print_table(std::string_view title, const std::vector<Study>& studies, const std::vector<Column>& columns) {
  const auto print_row = [&](std::string_view first, const auto& field) {
    fmt::print("| {} |", first);
    for (const Column& column : columns) fmt::print(" {} |", field(column));
    fmt::print("\n");
  };
  const auto spell = [](double figure, const Column& column) {
    return std::isnan(figure) ? "-" : fmt::format("{:.{}f}", figure, column.decimals);
  };
  fmt::print("{}\n\n", title);
  print_row("Space", [](const Column& column) { return column.heading; });
  print_row("---", [](const Column& /*column*/) { return "---:"; });
  for (const Study& each : studies) {
    print_row(each.space->name(), [&](const Column& column) { return spell(column.figure(each), column); });
  }
  print_row("**Mean**",
            [&](const Column& column) { return "**" + spell(mean(studies, column.figure), column) + "**"; });
  fmt::print("\n");
}

void report_scores(const std::vector<Study>& studies, const Baselines& baselines) {
  std::vector<Column> columns;
  for (const std::size_t budget : {25, 50, 100, 200}) {
    columns.push_back({fmt::format("tunefarm {}", budget), [=](const Study& s) { return s.alone.score(budget); }});
  }
  std::vector<std::string> winners;
  for (const bool is_best : {true, false}) {
    for (const std::size_t budget : baseline_budgets) {
      const std::string strategy = is_best ? baselines.best(studies, budget) : random_baseline;
      if (is_best) winners.push_back(fmt::format("{} after {}", strategy, budget));
      columns.push_back({fmt::format("KT {} {}", is_best ? "best" : "random", budget),
                         [=, &baselines](const Study& s) { return baselines.score(strategy, s, budget); }});
    }
  }
  print_table(fmt::format("Optimum / best time after N configs, from nothing, in batches of 4.\n"
                          "Kernel Tuner's (KT) best single strategies: {}.",
                          join(winners, ", ")),
              studies, columns);
  print_table("In large batches.", studies,
              {{"Batches of 32, 200", [](const Study& s) { return s.in_large_batches.score(usual_budget); }}});
}

void report_first_configs(const std::vector<Study>& studies) {
  std::vector<Column> columns;
  for (const std::size_t budget : {25, 50})
    columns.push_back({fmt::format("Alone, {}", budget), [=](const Study& s) { return s.alone.score(budget); }});
  for (const std::size_t budget : {10, 25, 50})
    columns.push_back({fmt::format("Priors, {}", budget), [=](const Study& s) { return s.guided.score(budget); }});
  print_table(
      "From nothing (targets: 0.93 and 0.975), and with the same kernel's other GPUs as priors (0.98 after 10, and\n"
      "on no space over 0.02 less than from nothing).",
      studies, columns);
}

void report_outlook(const std::vector<Study>& studies) {
  std::vector<Column> columns;
  for (const std::size_t count : {10, 25, 50, 100}) {
    const auto expected = [=](const Replayed& run) {
      std::vector<Finding> findings;
      for (const Recording::Row* row : std::span{run.tried}.first(count)) findings.push_back(finding_of(*row));
      return gain_from_more(expected_gain(findings, false), static_cast<double>(count), static_cast<double>(count));
    };
    const auto found = [=](const Replayed& run) {
      return run.best(count) == nullptr ? 1 : 1 - run.best(2 * count)->time / run.best(count)->time;
    };
    columns.push_back(
        {fmt::format("Expected, {}", count), [=](const Study& s) { return mean(s.alone.runs, expected); }});
    columns.push_back({fmt::format("Found, {}", count), [=](const Study& s) { return mean(s.alone.runs, found); }});
  }
  print_table("The share of the best time that is saved by trying as many configs again.", studies, columns);
}

void report_convergence(const std::vector<Study>& studies, std::size_t longest) {
  const auto over_runs = [](auto figure) {
    return [figure](const Study& s) {
      return mean(s.alone.runs, [&](const Replayed& run) {
        return figure(*s.space, run, run.converged_at.value_or(run.tried.size()));
      });
    };
  };
  print_table(
      fmt::format("Where the model first says that it has converged, or else after {} configs.", longest), studies,
      {{"Runs that converged, %", over_runs([](auto&, auto& run, auto) { return run.converged_at ? 100.0 : 0.0; }), 0},
       {"Configs", over_runs([](auto&, auto&, auto count) { return static_cast<double>(count); }), 0},
       {"Score",
        over_runs([](auto& space, auto& run, auto count) { return share_of_optimum(space, run.best(count)); })}});
}

// A model that starts from many findings, as after a restart, and is then told of one batch after another.
void report_call_costs(const Recording& space) {
  constexpr std::size_t later_calls = 16;
  fmt::print("CPU ms for a call that asks for 4 configs, on {}.\n\n", space.name());
  fmt::print("| Findings | First call | Mean of the next {0} | Slowest of those |\n| ---: | ---: | ---: | ---: |\n",
             later_calls);
  for (const std::size_t count : {500, 1000, 5000}) {
    if (count + (later_calls + 1) * usual_batch > space.rows().size()) continue;
    std::vector<Finding> findings;
    const Replayed start = replay_search(space, {.strategy = Strategy::random, .budget = count});
    for (const Recording::Row* row : start.tried) findings.push_back(finding_of(*row));
    Model model{space.space(), 0};
    std::vector<double> costs;
    while (costs.size() <= later_calls) {
      const Millis before = cpu_time();
      const Advice advice = model.advise(findings, {}, usual_batch);
      costs.push_back((cpu_time() - before).count());
      for (const std::string& config : advice.configs) findings.push_back(finding_of(*space.find(config)));
    }
    const auto later = std::span{costs}.subspan(1);
    fmt::print("| {} | {:.1f} | {:.1f} | {:.1f} |\n", count, costs[0], mean(later, std::identity{}),
               std::ranges::max(later));
  }
}

Plot plot_scores(const std::vector<Study>& studies, const Baselines& baselines, std::size_t seeds) {
  Plot plot{.title = fmt::format("Mean of {} and {}", counted(std::ssize(studies), "recorded space"),
                                 counted(static_cast<long long>(seeds), "seed")),
            .x_label = "Configs tried",
            .y_label = "Optimum / best time so far",
            .low = {0, 0.6},
            .high = {usual_budget, 1},
            .tick = {25, 0.05}};
  const auto add_curve = [&](const char* name, const char* colour, Runs Study::* runs, std::size_t budget) {
    Plot::Series series{name, colour};
    for (std::size_t count = 1; count <= budget; ++count) {
      series.points.push_back(
          {static_cast<double>(count), mean(studies, [&](auto& s) { return (s.*runs).score(count); })});
    }
    if (!std::isnan(series.points[0].y)) plot.series.push_back(series);
  };
  add_curve("tunefarm, other GPUs as priors", "#009e73", &Study::guided, budget_with_priors);
  add_curve("tunefarm, from nothing", "#0072b2", &Study::alone, usual_budget);
  std::set<std::string> shown;
  const auto add_baseline = [&](const std::string& strategy, const char* colour) {
    if (!shown.insert(strategy).second) return;
    Plot::Series& series = plot.series.emplace_back(Plot::Series{"Kernel Tuner, " + strategy, colour, true});
    for (const std::size_t budget : baseline_budgets) {
      series.points.push_back({static_cast<double>(budget), baselines.score(strategy, studies, budget)});
    }
  };
  for (std::size_t i = 0; const char* colour : {"#d55e00", "#e69f00", "#cc79a7"}) {
    add_baseline(baselines.best(studies, baseline_budgets.at(i++)), colour);
  }
  add_baseline(random_baseline, "#777777");
  return plot;
}

Settings parse_settings(std::span<char*> arguments) {
  Settings settings;
  bool is_sound = arguments.size() % 2 == 1;
  for (std::size_t i = 1; is_sound && i < arguments.size(); i += 2) {
    const std::string_view option = arguments[i];
    const std::size_t number = parse_number<std::size_t>(arguments[i + 1]).value_or(0);
    if (option == "--seeds" && number > 0) {
      settings.seeds = number;
    } else if (option == "--longest" && number >= usual_budget) {
      settings.longest = number;
    } else {
      is_sound = option == "--plot";
      settings.plot = arguments[i + 1];
    }
  }
  if (!is_sound) throw InputError{"usage: bench-search FOLDER [--seeds N] [--plot FILE.svg] [--longest 200 or more]"};
  settings.folder = arguments[0];
  return settings;
}

std::vector<Recording> recordings_in(const fs::path& folder) {
  std::vector<Recording> spaces;
  std::error_code absent;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator{folder, absent}, {})) {
    if (path.string().ends_with(".csv.gz")) spaces.emplace_back(path);
  }
  return spaces;
}

void measure_search(const Settings& settings) {
  const Baselines baselines{settings.folder / "baselines.csv"};
  const std::vector<Recording> spaces = recordings_in(settings.folder);
  const std::vector<Recording> more = recordings_in(settings.folder / "more");
  if (spaces.empty()) throw InputError{"{} has no .csv.gz file", settings.folder.string()};
  std::vector<Study> studies;
  for (const Recording& space : spaces) studies.push_back(study(space, spaces, settings));
  fmt::print("Means over {}.\n\n", counted(static_cast<long long>(settings.seeds), "seed"));
  std::vector<Study> all = studies;
  for (const Recording& space : more) all.push_back(study(space, more, settings));
  report_first_configs(all);
  report_outlook(all);
  report_scores(studies, baselines);
  report_convergence(studies, settings.longest);
  print_table("CPU ms for each proposed config.", all,
              {{"From nothing", [](const Study& s) { return s.alone.cpu_for_each_config(); }, 2},
               {"With priors", [](const Study& s) { return s.guided.cpu_for_each_config(); }, 2},
               {"Batches of 32", [](const Study& s) { return s.in_large_batches.cpu_for_each_config(); }, 2}});
  report_call_costs(*std::ranges::max_element(spaces, {}, [](const Recording& each) { return each.rows().size(); }));
  if (!settings.plot.empty()) write_file(settings.plot, plot_scores(studies, baselines, settings.seeds).svg());
}

}  // namespace
}  // namespace tunefarm

int main(int argc, char** argv) try {
  tunefarm::measure_search(tunefarm::parse_settings({argv + 1, argv + argc}));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
