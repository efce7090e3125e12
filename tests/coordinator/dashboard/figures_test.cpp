#include <cmath>
#include <random>

#include "coordinator/dashboard/analysis.h"
#include "coordinator/dashboard/plots.h"
#include "coordinator/dashboard/widgets.h"
#include "coordinator/store/progress.h"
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
  const auto [found, fixed] = dashboard::influences(params, tried);
  CHECK(fixed == std::vector<std::string>{"FIXED=same"});
  REQUIRE(found.size() == 2);
  CHECK(found[0].params == std::vector<std::string>{"TILE"});
  CHECK(found[0].share > 0.95);
  CHECK(found[0].values.front().text == "2");
  // Uncorrected, it would be about 0.3.
  CHECK(found[1].share.value() < 0.12);

  // The logarithms are 0, 2 and 4, 6, three times over: a variance of 60/11, of which 12/10 is within the groups.
  std::vector<store::reading::TriedConfig> few;
  for (int i = 0; i < 12; ++i)
    few.push_back({.config = i % 4 < 2 ? "a,1" : "b,2", .time = Millis{std::exp(2 * (i % 4))}});
  const dashboard::Influence both = dashboard::influences({}, few).varied.at(0);
  CHECK(std::abs(both.share.value() - 0.78) < 1e-9);
  CHECK(both.params == std::vector<std::string>{"field 1", "field 2"});
  CHECK(both.values.front().text == "a, 1");
  CHECK_FALSE(dashboard::influences({}, std::span{few}.first(11)).varied.at(0).share);
}

TEST_CASE("a filter's words match in any case, and its numbers only whole") {
  for (const auto filter : {"", "64", "M=64", "gem 640", "3x3", "fp16", "fp", " n=640  k "})
    CHECK(dashboard::has_words("gemm m=64 n=640 k=1164 3x3 FP16", filter));
  for (const auto filter : {"6", "40", "n=64", "164", "k=116", "fp1", "gemm conv"})
    CHECK_FALSE(dashboard::has_words("gemm m=64 n=640 k=1164 3x3 FP16", filter));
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

TEST_CASE("progress and the time left go by the configs, the budget or the deadline, whichever ends first") {
  store::Progress progress{.state = store::CampaignState::running,
                           .passed = 30,
                           .rejected = 10,
                           .planned = 100,
                           .spent = Millis{60'000},
                           .age = Millis{45'000}};
  const auto left = [&] { return progress.time_left(Millis{500}).value().time; };
  CHECK(progress.share_done() == 0.4);
  CHECK(left() == Millis{30'000});
  CHECK_FALSE(progress.time_left(std::nullopt));
  progress.budget = Millis{90'000};
  CHECK(progress.share_done() == 60.0 / 90);
  CHECK(left() == Millis{10'000});
  progress.deadline = Millis{50'000};
  CHECK(progress.share_done() == 0.9);
  CHECK(left() == Millis{5000});
  progress.spent = Millis{99'000};
  CHECK(progress.share_done() == 1);
  CHECK(left() == Millis{0});
  progress.state = store::CampaignState::paused;
  CHECK_FALSE(progress.time_left(Millis{500}));
}

}  // namespace tunefarm::test
