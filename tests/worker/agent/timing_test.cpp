#include <numeric>

#include "common/base/random.h"
#include "search/racing.h"
#include "spec/problem/conv.h"
#include "tests/support/test.h"
#include "worker/measure/impossible_time.h"
#include "worker/measure/rounds.h"

namespace tunefarm::test {
namespace {

using executor::Scrutiny;

// A device double: each config takes its name in milliseconds, times `slowness`, give or take `scatter`.
struct DeviceDouble {
  worker::Measure measure(const std::string& config) {
    return [this, config](const Race& race, Scrutiny scrutiny) -> Outcome {
      calls.emplace_back(config, scrutiny);
      if (calls.size() > healthy_calls && config == failing) return Rejection{Fault::wrong_output};
      Timing timing;
      while (needs_another_sample(timing.samples, race)) {
        timing.samples.emplace_back(std::stod(config) * slowness * (1 + scatter * (2 * random.uniform() - 1)));
      }
      return timing;
    };
  }

  std::vector<std::size_t> finals(const std::vector<message::Shard>& shards) {
    std::vector<worker::Entrant> entrants;
    for (std::size_t shard = 0; shard < shards.size(); ++shard) {
      for (const std::string& config : shards[shard].configs) entrants.push_back({shard, config, measure(config)});
    }
    std::vector<std::size_t> samples;
    for (const Outcome& outcome : worker::hold_finals(shards, entrants)) {
      samples.push_back(std::holds_alternative<Timing>(outcome) ? std::get<Timing>(outcome).samples.size() : 0);
    }
    return samples;
  }

  double slowness = 1;
  double scatter = 0;
  std::string failing;
  std::size_t healthy_calls = 0;
  Random random{1};
  std::vector<std::pair<std::string, Scrutiny>> calls;
};

}  // namespace

TEST_CASE("a disturbed sample does not move a time, and a racing config stops when it cannot win") {
  const auto times = [](std::vector<double> values) { return std::vector<Millis>(values.begin(), values.end()); };
  CHECK(time_of(times({10, 20})) == Millis{10});
  CHECK(time_of(times({10, 0.001, 10, 21, 10})) == Millis{10});
  CHECK(time_of(times({10, 10, 10, 10, 20}), Racing::miopen) == Millis{12});
  const Race race{.best = Millis{10}};
  CHECK(needs_another_sample(times({10.3}), race));
  CHECK_FALSE(needs_another_sample(times({10.3, 10.3}), race));
  CHECK_FALSE(needs_another_sample(times({11}), race));
  CHECK(needs_another_sample(times({11}), {.best = Millis{10}, .noise = 0.1}));
  CHECK_FALSE(needs_another_sample(times({9, 9, 9, 9, 9}), race));
  const Race miopen{.best = Millis{10}, .rule = Racing::miopen};
  CHECK(needs_another_sample(times({10.4, 30, 30, 30}), miopen));
  CHECK_FALSE(needs_another_sample(times({10.5}), miopen));
}

TEST_CASE("a device that changes speed between rounds does not tilt a comparison") {
  std::vector<Millis> one;
  std::vector<Millis> other;
  for (int i = 0; i < 100; ++i) {
    one.emplace_back(i < 48 ? 1 : 1.6);
    other.emplace_back(i < 53 ? 1 : 1.6);
  }
  CHECK(paired_ratio(one, other, 10).value == 1);
  CHECK(time_of(one) / time_of(other) < 1.03);
  for (Millis& sample : one) sample *= 1.2;
  CHECK(std::abs(paired_ratio(one, other, 10).value - 1.2) < 1e-9);
}

TEST_CASE("a slow device races against the best at its own pace, and times a known anchor once") {
  DeviceDouble device{.slowness = 1.2};
  worker::Pacer pacer;
  const message::Shard shard{.best = Millis{10}, .anchor = {{"50", Millis{50}}}};
  const auto samples = [&](const std::string& config) {
    return std::get<Timing>(pacer.time(config, device.measure(config))).samples.size();
  };
  for (const std::size_t anchor_samples : {5U, 1U}) {
    pacer.start(shard, Racing::confidence);
    CHECK(samples("50") == anchor_samples);
    CHECK(samples("11") == 1);
    CHECK(samples("10") == 5);
  }
  device.slowness = 2;
  pacer.start(shard, Racing::confidence);
  CHECK(samples("50") == 5);
  CHECK(samples("10") == 5);
}

TEST_CASE("finals verify everyone thoroughly, then take turns among those who can still win") {
  DeviceDouble device{.scatter = 0.05};
  const auto samples = device.finals(
      {{.configs = {"10", "10.01", "15"}, .launches = 100}, {.configs = {"30", "30.01"}, .launches = 100}});
  CHECK(samples[0] == samples[1]);
  CHECK(samples[0] > 40);
  CHECK(samples[0] + samples[1] + samples[2] <= 100);
  CHECK(samples[2] == 3);
  CHECK(samples[3] == 6);
  for (std::size_t i = 0; i < device.calls.size(); ++i)
    CHECK((device.calls[i].second == Scrutiny::thorough) == (i < 5));
  CHECK(device.calls[5].first.starts_with("30"));
}

TEST_CASE("a beaten finalist comes back when its leader is rejected, and close solvers go on racing") {
  DeviceDouble device{.failing = "10", .healthy_calls = 3};
  const auto samples =
      device.finals({{.configs = {"10", "15"}, .launches = 60}, {.configs = {"15.01"}, .launches = 60}});
  CHECK(samples[0] == 0);
  CHECK(samples[1] > 30);
  CHECK(samples[2] > 30);
}

TEST_CASE("a beaten default takes turns with the leader until the gap is sure, and no longer") {
  const auto samples = [](const std::string& leader, const std::string& standard, int launches = 200) {
    return DeviceDouble{}.finals({{.configs = {leader, standard}, .launches = launches, .incumbents = {standard}}});
  };
  using Counts = std::vector<std::size_t>;
  CHECK(samples("10", "15") == Counts{6, 4});
  CHECK(samples("0.01", "0.05") == Counts{6, 6});
  // One slow spell could explain this gap for four rounds.
  CHECK(samples("0.01", "0.015") == Counts{15, 15});
  CHECK(samples("0.01", "0.015", 18) == Counts{9, 9});
}

TEST_CASE("a time is impossible if no device could write the output in it") {
  const auto is_rejected = [](std::vector<Millis> samples, Verification verification, double bytes) {
    const Outcome outcome = worker::reject_impossible_time(Timing{std::move(samples), verification}, bytes);
    return std::holds_alternative<Rejection>(outcome) && std::get<Rejection>(outcome).fault == Fault::impossible_time;
  };
  const std::vector<Tensor> tensors{{.size = 900'000'000},
                                    {.size = 100'000'000, .role = Role::output},
                                    {.size = 900'000'000, .role = Role::output, .partial = true}};
  const double bytes = worker::output_bytes(tensors);
  CHECK(is_rejected({Millis{0.003}}, Verification::reference, bytes));
  CHECK_FALSE(is_rejected({Millis{0.005}}, Verification::reference, bytes));
  CHECK_FALSE(is_rejected({Millis{0.003}}, Verification::none, bytes));
  CHECK(is_rejected({Millis{1}, Millis{0}, Millis{1}}, Verification::none, 0));

  ConvProblem conv{.n = 2, .c = 6, .k = 4, .groups = 2, .axes = {{{}, {.in = 7, .filter = 3}, {.in = 5, .filter = 3}}}};
  CHECK(worker::output_bytes(conv) == 2 * 4 * 5 * 3);
  conv.direction = Direction::backward_data;
  CHECK(worker::output_bytes(conv) == 2 * 6 * 7 * 5);
  conv.direction = Direction::backward_weights;
  CHECK(worker::output_bytes(conv) == 4 * 3 * 3 * 3);
}

TEST_CASE("a crowded field is thinned within its launches, but an incumbent stays") {
  DeviceDouble device;
  message::Shard shard{.launches = 400, .incumbents = {"10.029"}};
  for (int i = 0; i < 30; ++i) shard.configs.push_back(fmt::format("10.{:03}", i));
  device.scatter = 0.05;
  const auto samples = device.finals({shard});
  CHECK(std::accumulate(samples.begin(), samples.end(), std::size_t{0}) <= 400);
  CHECK(std::ranges::min(samples) == 3);
  CHECK(samples.back() >= 20);
}

}  // namespace tunefarm::test
