#include <cmath>
#include <random>

#include "coordinator/dashboard/analysis.h"
#include "coordinator/dashboard/plots.h"
#include "coordinator/dashboard/widgets.h"
#include "tests/support/test.h"

namespace tunefarm::test {

using dashboard::Html;

TEST_CASE("no text becomes markup, and markup is escaped only once") {
  CHECK(Html::of("<a title=\"{}\">{}{}</a>", "\"'&", Html::of("<b>{}</b>", std::string{"<\x1b>"}), 7).str() ==
        "<a title=\"&quot;&#39;&amp;\"><b>&lt;&#9243;&gt;</b>7</a>");
  CHECK(("<" + Html{"{}"} + std::string{">"}).str() == "&lt;{}&gt;");
  CHECK(dashboard::percent_encoded("a&b= µ") == "a%26b%3D%20%C2%B5");
}

TEST_CASE("times keep three digits, also where they round up to the next unit") {
  for (const auto& [ms, text] : {std::pair{0.0415, "41.5 µs"},
                                 {0.99996, "1.00 ms"},
                                 {2.3, "2.30 ms"},
                                 {99.96, "100 ms"},
                                 {999.7, "1.00 s"},
                                 {18200.0, "18.2 s"}}) {
    CHECK(dashboard::kernel_time(Millis{ms}) == text);
  }
  CHECK(dashboard::grouped(1234567) == "1,234,567");
}

TEST_CASE("the parameter that decides the time ranks first, and one with many values gains nothing by chance") {
  std::mt19937 random{7};
  std::vector<store::reading::TriedConfig> tried{{.config = "1,1,1"}};
  for (int i = 0; i < 200; ++i) {
    const auto tile = 1 + random() % 2;
    const double noise = 1 + 0.2 * static_cast<double>(random() % 100) / 100;
    tried.push_back(
        {.config = fmt::format("{},{},same", random() % 60, tile), .time = Millis{tile == 1 ? 3 * noise : noise}});
  }
  const std::vector<std::string> params{"MANY", "TILE", "FIXED"};
  const auto found = dashboard::influences(params, tried);
  REQUIRE(found.size() == 2);
  CHECK(found[0].param == "TILE");
  CHECK(found[0].share > 0.95);
  CHECK(found[0].values.front().text == "2");
  // Uncorrected, it would be about 0.3.
  CHECK(found[1].share.value() < 0.12);

  // The logarithms are 0, 2 and 4, 6: a variance of 20/3, of which 2 is within the groups.
  const std::vector<store::reading::TriedConfig> few{{.config = "a", .time = Millis{1}},
                                                     {.config = "a", .time = Millis{std::exp(2)}},
                                                     {.config = "b", .time = Millis{std::exp(4)}},
                                                     {.config = "b", .time = Millis{std::exp(6)}}};
  CHECK(std::abs(dashboard::influences(std::span{params}.first(1), few).at(0).share.value() - 0.7) < 1e-9);
  CHECK_FALSE(dashboard::influences(std::span{params}.first(1), std::span{few}.subspan(1, 2)).at(0).share);
}

TEST_CASE("a plot has finite coordinates, a few ticks and a bounded size, whatever the times") {
  std::mt19937 random{3};
  for (int round = 0; round < 200; ++round) {
    const double least = std::pow(10, static_cast<double>(random() % 10) - 5);
    const double decades = std::array{0.0, 0.001, 0.3, 0.7, 1.0, 2.0, 3.0, 9.0}[round % 8];
    std::vector<Millis> times(round == 5 ? 50'000 : 1 + random() % 30);
    for (Millis& time : times)
      time = Millis{least * std::pow(10, decades * static_cast<double>(random() % 1000) / 1000)};
    const std::vector<std::optional<Millis>> trials{times.begin(), times.end()};
    for (const Html& plot : {dashboard::best_time_plot(trials, Millis{least}), dashboard::spread_plot(times, {})}) {
      const std::string& svg = plot.str();
      INFO(svg.substr(0, 3000));
      CHECK_FALSE((contains(svg, "nan") || contains(svg, "inf")));
      CHECK(svg.size() < 100'000);
      int labels = 0;
      for (auto at = svg.find("<text"); at != std::string::npos; at = svg.find("<text", at + 1)) ++labels;
      CHECK((labels >= 6 && labels <= 20));
    }
  }
}

TEST_CASE("the ETA is the configs left at the recent pace, and only while that is known") {
  store::Progress progress{.state = store::CampaignState::running, .passed = 30, .rejected = 10, .planned = 100};
  CHECK(dashboard::time_to_go(progress, Millis{500}) == Millis{30'000});
  CHECK_FALSE(dashboard::time_to_go(progress, std::nullopt));
  progress.state = store::CampaignState::paused;
  CHECK_FALSE(dashboard::time_to_go(progress, Millis{500}));
}

}  // namespace tunefarm::test
