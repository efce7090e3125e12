#include "search/model/prior_model.h"
#include "search/outlook.h"
#include "tests/search/model/landscapes.h"

namespace tunefarm::test {
namespace {

FakeLandscape fake_noise(Space space) {
  return {std::move(space), [](const Config& config) -> std::optional<double> {
            Random random{std::hash<std::string>{}(serialize(config))};
            return random.below(4) == 0 ? std::nullopt : std::optional{1 + random.uniform()};
          }};
}

Space random_small_space(Random& random) {
  const std::vector<std::vector<Value>> lists{{5},        {0, 1},           {"a", "b", "c"},
                                              {8, 1, 24}, {-1.5, 0.0, 2.5}, {"auto", 2, 4}};
  std::vector<Axis> axes;
  std::vector<std::string> constraints;
  for (std::uint64_t i = 0, count = random.below(4); i < count; ++i) {
    axes.push_back({fmt::format("p{}", i), lists[random.below(lists.size())]});
    if (random.below(3) == 0) constraints.push_back(fmt::format("p{} != {}", i, random.below(6)));
  }
  return space_of(axes, constraints);
}

std::vector<Finding> search_of(const FakeLandscape& landscape, std::size_t total, std::uint64_t seed = 1) {
  Model model{landscape.space, seed};
  return follow(model, landscape, total);
}

std::vector<std::string> configs_of(const std::vector<Finding>& findings) {
  std::vector<std::string> configs;
  for (const Finding& finding : findings) configs.push_back(finding.config);
  return configs;
}

// Different configs of the bowl's space, with the times given.
std::vector<Finding> history_of(std::size_t length, const std::function<double(std::size_t)>& time) {
  const Space space = fake_bowl(1).space;
  const Permutation order{space.size(), 1};
  std::vector<Finding> findings;
  for (std::size_t i = 0; i < length; ++i) findings.push_back({serialize(space.at(order(i))), Millis{time(i)}});
  return findings;
}

Advice outlook_after(const std::vector<Finding>& findings) {
  return Model{fake_bowl(1).space, 1}.advise(findings, {}, 0);
}

TEST_CASE("the model proposes every valid config once, then says that the space is exhausted") {
  Random random{1};
  for (int round = 0; round < 60; ++round) {
    CAPTURE(round);
    const FakeLandscape landscape = fake_noise(random_small_space(random));
    const std::vector<Finding> all = landscape.measure_all();
    Model model{landscape.space, random.next()};
    if (round % 2 == 1) model.set_priors({{.findings = all}, {}});
    CHECK(follow(model, landscape, 1000, {}, 1 + random.below(9)).size() == all.size());
  }
}

TEST_CASE("the model keeps to a space's listed points, however few they are beside the product") {
  const Space product = space_of(std::vector(12, counting_axis("p", 10)));
  const FakeLandscape landscape = fake_noise(product.only({5, 77'777'777, 123'456'789'012, 999'999'999'999}));
  CHECK(search_of(landscape, 100).size() == 4);
}

TEST_CASE("pending configs are not proposed again, and a vanished finding is") {
  const FakeLandscape landscape = fake_noise(space_of({counting_axis("a", 6)}));
  Model model{landscape.space, 1};
  std::vector<Finding> findings{landscape.measure("1"), landscape.measure("2"), {"not in the space", Millis{1}}};
  const std::vector<std::string> pending{"3", "4", "6"};
  const Advice advice = model.advise(findings, pending, 4);
  CHECK(advice.configs == std::vector<std::string>{"5"});
  CHECK(advice.exhausted);
  findings.front() = landscape.measure("5");
  CHECK(model.advise(findings, pending, 4).configs == std::vector<std::string>{"1"});
}

TEST_CASE("a seed fixes the model's proposals, and the unit of time does not matter") {
  const FakeLandscape landscape = fake_bowl(5);
  const FakeLandscape slower{landscape.space, [&](const Config& config) { return *landscape.time(config) * 1024; }};
  const std::vector<std::string> configs = configs_of(search_of(landscape, 16));
  CHECK(configs_of(search_of(slower, 16)) == configs);
  CHECK(configs_of(search_of(landscape, 16, 2)) != configs);
}

// Of 48 random configs, the best takes about 1.8.
TEST_CASE("the model finds the bottom of a bowl with numbers, names and a flag") {
  CHECK(usual_best(fake_bowl(5), 48) < 1.2);
}

TEST_CASE("a new model carries on from the findings of another") {
  const FakeLandscape landscape = fake_bowl(5);
  Model restarted{landscape.space, 1};
  const std::vector<Finding> findings = follow(restarted, landscape, 36, search_of(landscape, 32));
  CHECK(best_time(std::span{findings}.last(4)) < 1.7);
}

TEST_CASE("the model learns to avoid configs that fail") {
  const FakeLandscape bowl = fake_bowl(5);
  const FakeLandscape landscape{
      bowl.space, [&](const Config& config) { return config[0].real() > 4 ? std::nullopt : bowl.time(config); }};
  const std::vector<Finding> findings = search_of(landscape, 56);
  // Two thirds of the space fail.
  CHECK(std::ranges::count(std::span{findings}.last(32), std::optional<Millis>{}, &Finding::time) < 11);
  CHECK(best_time(findings) < 1.4);
}

TEST_CASE("the model goes on when every config fails or all take the same time") {
  for (const std::optional<double> time : {std::optional<double>{}, std::optional{2.0}, std::optional{0.0}}) {
    CHECK(search_of({fake_bowl(1).space, [=](const Config&) { return time; }}, 24).size() == 24);
  }
}

TEST_CASE("the model searches a trillion points of which one in ten thousand is valid") {
  std::vector<Axis> axes;
  for (int i = 0; i < 12; ++i) axes.push_back(counting_axis(fmt::format("p{}", i), 10));
  const FakeLandscape landscape{
      space_of(axes, {"p0 == p11", "p1 == p10", "p2 == p9", "p3 == p8"}),
      [](const Config& config) { return config[0].real() + config[3].real() + config[5].real(); }};
  // Three in a thousand valid points take 4, and one takes 3.
  CHECK(best_time(search_of(landscape, 40)) <= 4);
}

TEST_CASE("the model learns from 5,000 findings") {
  const FakeLandscape landscape = fake_bowl(5);
  std::vector<Finding> findings = history_of(5000, [](std::size_t) { return 1; });
  for (Finding& finding : findings) finding = landscape.measure(finding.config);
  Model model{landscape.space, 1};
  findings = follow(model, landscape, 5004, findings);
  CHECK(best_time(std::span{findings}.last(4)) < 1.3);
}

TEST_CASE("a quantity that explains the time shortens the search") {
  const auto hidden = [](const Config& config) {
    return 1 + std::fmod(config[0].real() * 37 + config[1].real() * 61, 997);
  };
  const FakeLandscape landscape{space_of({counting_axis("a", 40), counting_axis("b", 40)}),
                                [&](const Config& config) { return 1 + std::abs(std::log(hidden(config) / 30)); }};
  const auto describe = [&](const Config& config) { return std::vector<double>{5, hidden(config), 0}; };
  CHECK(usual_best(landscape, 24, {}, describe) < 1.15);
}

TEST_CASE("the priors' best valid configs come first") {
  Model model{fake_bowl(5, {"w != 1"}).space, 1};
  model.set_priors({{.findings = {{"2,2,7,rows,1,2", Millis{3}},
                                  {"1,1,7,rows,1,1", Millis{1}},
                                  {"2,2,8,rows,1,2", Millis{1}},
                                  {"3,3,7,rows,1,3", Millis{2}},
                                  {"4,4,7,rows,1,4", std::nullopt}}},
                    {.findings = {{"6,6,7,tiles,0,6", Millis{90}}, {"5,5,7,tiles,0,5", Millis{80}}}}});
  CHECK(model.advise({}, {}, 2).configs == std::vector<std::string>{"3,3,7,rows,1,3", "5,5,7,tiles,0,5"});
}

TEST_CASE("a short search passes on its winner alone, and a long one its runners-up too") {
  const Space space = fake_bowl(1).space;
  const surrogate::AxisFeatures features{space};
  const auto passed_on = [&](std::size_t length) {
    const std::array priors{Prior{history_of(length, [](std::size_t at) { return 1 + static_cast<double>(at); })}};
    return surrogate::PriorModel{space, features, priors, {}}.best_points().size();
  };
  CHECK(passed_on(4) == 1);
  CHECK(passed_on(32) == 4);
}

TEST_CASE("priors shorten a search, and lead beyond their own best configs") {
  std::vector<Prior> priors;
  SECTION("a few noisy findings each") {
    Random random{1};
    for (const int x : {2, 8, 9}) {
      priors.push_back({.findings = search_of(fake_bowl(x), 28, random.next()), .closeness = 0.7});
      for (Finding& finding : priors.back().findings) *finding.time *= x * (0.9 + 0.2 * random.uniform());
    }
  }
  SECTION("whole spaces") { priors = {{fake_bowl(2).measure_all()}, {fake_bowl(8).measure_all()}}; }
  CHECK(usual_best(fake_bowl(5), 8, priors) < usual_best(fake_bowl(5), 8));
  // The priors' own best take 1.75 or more.
  CHECK(usual_best(fake_bowl(5), 24, priors) < 1.5);
}

TEST_CASE("findings outweigh a misleading prior") {
  const FakeLandscape landscape = fake_bowl(5);
  const FakeLandscape opposite{landscape.space, [&](const Config& config) { return 1 / *landscape.time(config); }};
  CHECK(usual_best(landscape, 56, {{search_of(opposite, 32)}}) < 1.4);
}

TEST_CASE("a prior is trusted as far as it has predicted the search") {
  const FakeLandscape landscape = fake_bowl(5);
  const FakeLandscape opposite{landscape.space, [&](const Config& config) { return 1 / *landscape.time(config); }};
  const surrogate::AxisFeatures features{landscape.space};
  std::vector<Space::Index> sample;
  std::vector<surrogate::Observation> observations;
  for (const Finding& finding : history_of(10, [](std::size_t) { return 1; })) {
    sample.push_back(landscape.space.find(finding.config).value());
    observations.push_back({sample.back(), surrogate::log_time_of(landscape.measure(finding.config))});
  }
  const auto trust = [&](const std::vector<Prior>& priors, std::size_t count) {
    return surrogate::PriorModel{landscape.space, features, priors, sample}.trust(std::span{observations}.first(count));
  };
  const Prior right{landscape.measure_all()};
  const Prior wrong{opposite.measure_all()};
  CHECK(trust({wrong, right}, 0) == std::vector{0.5F, 0.5F});
  CHECK(trust({wrong, right}, 10)[1] > 0.9F);
  CHECK(trust({wrong}, 10)[0] < 0.35F);
}

TEST_CASE("the model starts with powers of two, and still finds a best size that is none") {
  Axis sizes{"size"};
  for (int size = 16; size <= 256; size += 16) sizes.values.emplace_back(size);
  const FakeLandscape landscape{
      space_of({sizes, counting_axis("a", 8), counting_axis("b", 8)}),
      [](const Config& config) { return 1 + 3 * std::abs(std::log(config[0].real() / 96)) + config[1].real() / 20; }};
  for (const Finding& finding : search_of(landscape, 4)) CHECK(std::has_single_bit(std::stoul(finding.config)));
  CHECK(usual_best(landscape, 48) < 1.3);
}

TEST_CASE("the model follows a ridge on which the product of two sizes is right") {
  Axis sizes{"size"};
  for (int size = 1; size <= 1024; size *= 2) sizes.values.emplace_back(size);
  const FakeLandscape landscape{space_of({sizes, sizes, sizes}), [](const Config& config) {
                                  return 1 + std::abs(std::log2(config[0].real() * config[2].real() / 1024)) +
                                         std::log2(config[0].real()) / 20;
                                }};
  const std::vector<Finding> findings = search_of(landscape, 24);
  // One point in eleven lies on it.
  CHECK(std::ranges::count_if(std::span{findings}.last(12),
                              [](const Finding& each) { return each.time < Millis{2}; }) >= 8);
}

TEST_CASE("more configs gain more, but ever less for each") {
  CHECK(gain_from_more(0.01, 20, 0) == 0);
  CHECK(std::abs(gain_from_more(0.01, 20, 1) - 0.01) < 0.001);
  CHECK(gain_from_more(0.01, 20, 40) > gain_from_more(0.01, 20, 20));
  CHECK(gain_from_more(0.01, 20, 40) < 1.5 * gain_from_more(0.01, 20, 20));
  CHECK(gain_from_more(std::nullopt, 100, 100) < gain_from_more(std::nullopt, 10, 10) / 4);
  CHECK(gain_from_more(1, 0, 1e18) < 1);
}

TEST_CASE("time goes to the searches where it saves most, and never past its limit or their spaces") {
  const Prospect usual{{.tried = 20, .spent = Millis{20'000}, .best = Millis{1}}, 1e6, 1, Millis{1}};
  std::vector prospects(5, usual);
  prospects[1].weight = 10;
  prospects[2].stats.best = Millis{3};
  prospects[3].untried = 3;
  prospects[3].weight = 100;
  prospects[4].untried = 0;
  const std::vector<Extension> divided = divide_time(prospects, Millis{200'000});
  Millis cost{};
  for (const Extension& each : divided) cost += each.cost;
  CHECK((cost > Millis{195'000} && cost <= Millis{200'000}));
  CHECK(divided[0].configs > 0);
  CHECK(divided[1].configs > 3 * divided[0].configs);
  CHECK(divided[2].configs == 0);
  CHECK(divided[3].configs == 3);
  CHECK(divided[4].configs == 0);
  CHECK(divide_time(prospects, Millis{1e12})[0].configs < 300);
}

TEST_CASE("the expected gain falls as a search goes on, and is less where configs differ little") {
  const auto gain = [](std::size_t length, double spread) {
    Random random{1};
    return outlook_after(history_of(length, [&](std::size_t) { return 1 + spread * random.uniform(); })).expected_gain;
  };
  CHECK(std::abs(gain(0, 5) - 0.1) < 0.02);
  CHECK(gain(20, 5) < gain(0, 5) / 2);
  CHECK(gain(200, 5) < gain(20, 5) / 5);
  CHECK(gain(20, 0.02) < gain(20, 5) / 3);
  CHECK(gain(200, 0) > 0);
}

TEST_CASE("a search converges when its best has long stood, and never before 64 findings") {
  const auto flat = [](std::size_t) { return 1; };
  CHECK_FALSE(outlook_after(history_of(63, flat)).has_converged);
  CHECK(outlook_after(history_of(300, flat)).has_converged);
  CHECK_FALSE(outlook_after(history_of(300, [](std::size_t i) { return i == 290 ? 0.8 : 1; })).has_converged);
  std::vector<Finding> failures = history_of(1000, flat);
  for (Finding& finding : failures) finding.time.reset();
  CHECK(outlook_after(failures).has_converged);
  failures.resize(300);
  failures[0].time = Millis{1};
  CHECK_FALSE(outlook_after(failures).has_converged);
}

}  // namespace
}  // namespace tunefarm::test
