#include <cmath>
#include <set>

#include "spec/unit/arguments.h"
#include "tests/support/test.h"
#include "worker/measure/device_executor.h"
#include "worker/verify/comparison.h"
#include "worker/verify/elements.h"

namespace tunefarm::executor {
namespace {

using test::contains;

std::vector<double> drawn(DataType type, double low, double high, std::uint64_t seed, std::size_t count = 2000) {
  std::vector<std::byte> bytes(count * size_of(type));
  Random random{seed};
  fill_uniform(type, low, high, random, bytes);
  std::vector<double> values(count);
  decode(type, bytes, values);
  return values;
}

// What a ScriptedDevice does and has seen.
struct Script {
  std::vector<double> times;  // Of each run in milliseconds; the last one repeats.
  std::vector<TimingMode> runs;
  int allocations = 0;
  int modules = 0;
};

// A test double whose kernels do nothing but take the script's times.
class ScriptedDevice final : public Device {
 public:
  explicit ScriptedDevice(Script& script) : script_{script} {}
  [[nodiscard]] std::size_t free_bytes() const override { return 10'000'000; }
  std::unique_ptr<Buffer> allocate(std::size_t size) override {
    ++script_.allocations;
    return std::make_unique<Memory>(size);
  }
  std::unique_ptr<Module> load(const Bytes& /*object*/) override { return std::make_unique<Kernels>(script_); }

 private:
  struct Memory final : Buffer {
    explicit Memory(std::size_t size) : bytes(size) {}
    void write(std::size_t at, std::span<const std::byte> data) override { std::ranges::copy(data, &bytes[at]); }
    void read(std::size_t at, std::span<std::byte> data) const override {
      std::copy_n(&bytes[at], data.size(), data.data());
    }
    void fill(std::size_t at, std::size_t size, std::byte value) override { std::fill_n(&bytes[at], size, value); }
    std::vector<std::byte> bytes;
  };
  struct Kernels final : Module {
    explicit Kernels(Script& given) : script{given} { ++script.modules; }
    ~Kernels() override { --script.modules; }
    Millis run(std::span<const KernelCall> /*calls*/, TimingMode mode) override {
      script.runs.push_back(mode);
      return Millis{script.times[std::min(script.runs.size(), script.times.size()) - 1]};
    }
    void write_constant(const std::string& /*symbol*/, std::span<const std::byte> /*data*/) override {}
    Script& script;
  };

  Script& script_;
};

class ScriptedExecutor final : public DeviceExecutor {
 public:
  explicit ScriptedExecutor(Script& script) : script_{script} {}
  Description describe() override { return {}; }
  Reply compile(const Compile& /*request*/) override { return Trouble{}; }

 private:
  std::unique_ptr<Device> open_device(int /*position*/) override { return std::make_unique<ScriptedDevice>(script_); }
  Script& script_;
};

std::vector<Millis> samples_of(Script& script, const Evaluate& request) {
  ScriptedExecutor executor{script};
  executor.prepare({.tensors = {{"x", DataType::fp32, 10}}}, [] {});
  return std::get<Measured>(executor.evaluate(request, [] {})).timing.samples;
}

}  // namespace

TEST_CASE("inputs of every type stay in their range, spread over it and follow the seed") {
  Random random{11};
  for (int round = 0; round < 160; ++round) {
    const auto type = static_cast<DataType>(round % 16);
    const bool is_float8 = is_floating(type) && size_of(type) == 1;
    const double scale = is_floating(type) && !is_float8 ? std::ldexp(1, static_cast<int>(random.below(24)) - 16) : 1;
    const bool is_unsigned = name_of(type).starts_with('u');
    const double low = scale * (random.uniform() * 40 - (is_unsigned ? 0 : 60));
    const double high = low + scale * (20 + random.uniform() * 50);
    CAPTURE(name_of(type), low, high);
    const std::vector<double> values = drawn(type, low, high, round);
    const auto [least, most] = std::ranges::minmax(values);
    CHECK(least >= low);
    CHECK(most <= high);
    CHECK(most - least > 0.85 * (high - low) - (is_float8 ? 2 * epsilon_of(type) * std::max(-low, high) : 0));
    CHECK(values == drawn(type, low, high, round));
    CHECK(values != drawn(type, low, high, round + 1));
  }
}

TEST_CASE("a range is cut to what its type holds, and includes both ends") {
  const auto distinct = [](const std::vector<double>& values) { return std::set(values.begin(), values.end()); };
  CHECK(distinct(drawn(DataType::i8, -1, 1, 1)) == std::set<double>{-1, 0, 1});
  CHECK(distinct(drawn(DataType::u8, -1, 1, 1)) == std::set<double>{0, 1});
  CHECK(distinct(drawn(DataType::u8, 254, 1000, 1)) == std::set<double>{254, 255});
  CHECK(distinct(drawn(DataType::i64, -1e30, 1e30, 1)).size() == 2000);
  CHECK(std::ranges::max(drawn(DataType::fp16, 0, 1e9, 1)) <= 65504);
}

TEST_CASE("every finite 16-bit float survives decoding and encoding") {
  for (const DataType type : {DataType::fp16, DataType::bf16}) {
    int finite = 0;
    int changed = 0;
    for (unsigned bits = 1; bits < 65536; ++bits) {
      const auto element = static_cast<std::uint16_t>(bits);
      double value = 0;
      decode(type, std::as_bytes(std::span{&element, 1}), {&value, 1});
      if (!std::isfinite(value) || value == 0) continue;
      ++finite;
      changed += static_cast<int>(drawn(type, value, value, 1, 1)[0] != value);
    }
    CHECK(finite == (type == DataType::fp16 ? 63486 : 65278));
    CHECK(changed == 0);
  }
  const std::array<std::uint16_t, 3> known{0xC000, 0x0001, 0x7BFF};
  std::array<double, 3> values{};
  decode(DataType::fp16, std::as_bytes(std::span{known}), values);
  CHECK(values == std::array{-2.0, 0x1p-24, 65504.0});
}

TEST_CASE("the default tolerance follows the type and the reduction length") {
  const Tensor y{"y", DataType::fp32, 100, Role::output};
  CHECK(bounds_for({}, y, 1, 1).relative == 18 * 0x1p-23);
  CHECK(bounds_for({.reduction_length = 64}, y, 1, 2).absolute == 160 * 0x1p-23);
  CHECK(bounds_for({}, y, 256, 1).absolute == bounds_for({.reduction_length = 16}, y, 0, 1).absolute);
  CHECK(bounds_for({}, y, 1'000'000, 1).absolute == bounds_for({.reduction_length = 10'000}, y, 0, 1).absolute);
  CHECK(bounds_for({}, {"y", DataType::fp16, 1}, 1, 0).absolute == 0x1p-24);
  CHECK(bounds_for({}, {"y", DataType::fp64, 1}, 1, 0).relative == 18 * 0x1p-52);
  CHECK(bounds_for({.absolute = 3}, y, 1, 1).absolute == 3);
  CHECK(bounds_for({.absolute = 3}, {"y", DataType::i32, 1}, 1, 1).absolute == 0);
  CHECK(smallest_subnormal(DataType::i32) == 0);
}

TEST_CASE("one wrong element is found wherever it is, and NaN passes no tolerance") {
  const Tensor y{"y", DataType::fp32, 5000, Role::output};
  std::vector<float> expected(5000, 1);
  expected.back() = INFINITY;
  Memory values{y.bytes()};
  std::ranges::copy(std::as_bytes(std::span{expected}), values.bytes().begin());
  const Pulse pulse = [] {};
  const Expectation expectation{y, std::move(values), pulse};
  const auto compare = [&](std::size_t index, float value, Bounds bounds) {
    std::vector<float> got = expected;
    got[index] = value;
    Comparison comparison{expectation, bounds};
    comparison.add(0, std::as_bytes(std::span{got}).first(6000));
    comparison.add(6000, std::as_bytes(std::span{got}).subspan(6000));
    return comparison;
  };
  Random random{5};
  for (int round = 0; round < 50; ++round) {
    const std::size_t index = random.below(4999);
    CHECK_CONTAINS(compare(index, 2, {0.25, 0.25}).failure().value_or(""),
                   fmt::format("y[{}]: got 2, expected 1", index));
    CHECK(!compare(index, 1.25, {0.25, 0.25}).failure());
    CHECK(compare(index, 1.25, {0.25, 0.25}).error() == 0.5);
    CHECK(compare(index, NAN, {INFINITY, 1}).failure());
  }
  CHECK(compare(4999, 3e38F, {1, 1}).failure());
}

TEST_CASE("warm-up ends when times settle, and is bounded in count and time") {
  const auto warm_up_runs = [](std::vector<double> times) {
    Script script{std::move(times)};
    CHECK(samples_of(script, {.race = {3}}).size() == 3);
    CHECK(std::ranges::count(script.runs, TimingMode::cold) == 3);
    CHECK(script.modules == 0);
    return script.runs.size() - 4;
  };
  CHECK(warm_up_runs({3, 2, 1, 1}) == 3);
  CHECK(warm_up_runs({25}) == 0);
  CHECK(warm_up_runs({12, 9, 5, 1}) == 1);
  CHECK(warm_up_runs({1.3, 1.2, 1.1, 1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1}) == 9);
}

TEST_CASE("light scrutiny still warms up, and thorough scrutiny gives no config up") {
  Script light{{3, 2, 1, 1}};
  CHECK(samples_of(light, {.race = {1}, .scrutiny = Scrutiny::light}).size() == 1);
  CHECK(light.runs.size() == 5);
  Script thorough{{30}};
  samples_of(thorough, {.race = {1, Millis{1}}, .scrutiny = Scrutiny::thorough});
  CHECK(thorough.runs.size() >= 4);
}

TEST_CASE("a config whose first sample is too slow gets no other") {
  Script slow{{15, 14, 13}};
  CHECK(samples_of(slow, {.race = {5, Millis{12}}}) == std::vector{Millis{13}});
  Script fast{{15, 14, 11, 12}};
  CHECK(samples_of(fast, {.race = {5, Millis{12}}}).size() == 5);
}

TEST_CASE("a long verifying run that is too slow is the only run") {
  Script slow{{30, 1}};
  CHECK(samples_of(slow, {.race = {5, Millis{19}}}) == std::vector{Millis{30}});
  CHECK(slow.runs.size() == 1);
  Script close{{30, 1}};
  CHECK(samples_of(close, {.race = {5, Millis{21}}}) == std::vector(5, Millis{1}));
}

TEST_CASE("a race ends once three samples or more add up to 500 ms") {
  for (const auto& [time, samples] : {std::pair{124.0, 5U}, {125, 4}, {300, 3}, {5000, 3}}) {
    Script script{{time}};
    CHECK(samples_of(script, {.race = {5, Millis{time}}}).size() == samples);
    CHECK(script.runs.size() == samples + 1);
  }
}

TEST_CASE("a trial is verified only if every output has an expectation") {
  const Bytes one{std::string{"\1\0\0\0", 4}};
  const auto verification = [&](std::optional<Bytes> second) {
    Script script{{1}};
    ScriptedExecutor executor{script};
    const Tensor a{.name = "a", .type = DataType::i32, .size = 1, .role = Role::inout, .content = one, .expected = one};
    Tensor b = a;
    b.expected = std::move(second);
    executor.prepare({.tensors = {a, b}}, [] {});
    return std::get<Measured>(executor.evaluate({}, [] {})).timing.verification;
  };
  CHECK(verification(one) == Verification::reference);
  CHECK(verification(std::nullopt) == Verification::none);
}

TEST_CASE("memory need is checked before anything is allocated, and large tensors pulse") {
  Script script{{1}};
  ScriptedExecutor executor{script};
  const auto prepare = [&](std::int64_t size, const Pulse& pulse) {
    executor.prepare({.tensors = {{"a", DataType::fp32, 10}, {"x", DataType::fp64, size}}}, pulse);
  };
  CHECK_CONTAINS(test::message_of([&] { prepare(2'000'000, [] {}); }),
                 "need 16065576 bytes of device memory, and only 10000000 are free");
  CHECK_CONTAINS(test::message_of([&] { prepare(1LL << 61, [] {}); }), "are free");
  CHECK(script.allocations == 0);
  int pulses = 0;
  prepare(1'000'000, [&] { ++pulses; });
  CHECK(pulses >= 8);
  CHECK_CONTAINS(test::message_of([&] { executor.evaluate({.program = {.workspace_bytes = 1 << 30}}, [] {}); }),
                 "the workspace needs");
}

TEST_CASE("a check that a compiler only quotes is not taken for a failed one") {
  const Rejection quoted = explain_compile_failure("error: no such type\nstatic_assert(x, \"[tunefarm: k: wrong]\");");
  CHECK(quoted.fault == Fault::compile_failed);
  const Rejection failed = explain_compile_failure("a(3): error: static assertion failed with \"[tunefarm: k: a[0]]\"");
  CHECK(failed.fault == Fault::bad_arguments);
  CHECK(failed.log == "k: a[0]");
  CHECK(explain_compile_failure(std::string(100'000, 'x')).log.size() <= longest_log);
}

}  // namespace tunefarm::executor
