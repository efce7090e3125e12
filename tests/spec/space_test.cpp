#include "spec/space/space.h"

#include <algorithm>
#include <set>

#include "common/base/random.h"
#include "tests/support/test.h"

namespace tunefarm {
namespace {

Axis counting(const std::string& name, std::uint64_t length) {
  Axis axis{.name = name};
  for (std::uint64_t i = 0; i < length; ++i) axis.values.emplace_back(i);
  return axis;
}

struct RandomSpace {
  std::vector<Axis> axes;
  std::vector<Expression> constraints;
  Scope fixed{{"limit", 3}};

  explicit RandomSpace(Random& random) {
    for (std::uint64_t i = 0, count = random.below(6); i < count; ++i) {
      axes.push_back(counting(fmt::format("p{}", i), 1 + random.below(5)));
    }
    const auto name = [&] {
      const std::uint64_t axis = random.below(axes.size() + 1);
      return axis < axes.size() ? axes[axis].name : "limit";
    };
    const std::vector<std::string> forms{"{} + {} >= {}", "{} * {} != {}", "{} % {} <= {}", "{} < {} or {} == 1"};
    for (std::uint64_t i = 0, count = random.below(5); i < count; ++i) {
      const std::array operands{name(), name(), name()};
      constraints.emplace_back(
          fmt::format(fmt::runtime(forms[random.below(forms.size())]), operands[0], operands[1], operands[2]));
    }
  }

  [[nodiscard]] std::vector<Config> product() const {
    std::vector<Config> points{{}};
    for (const Axis& axis : axes) {
      std::vector<Config> longer;
      for (const Config& point : points) {
        for (const Value& value : axis.values) longer.emplace_back(point).push_back(value);
      }
      points = longer;
    }
    return points;
  }

  [[nodiscard]] bool allows(const Config& point) const {
    Scope scope = fixed;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) scope[axes[axis].name] = point[axis];
    try {
      return std::ranges::all_of(constraints, [&](const Expression& each) { return each.evaluate(scope).truth(); });
    } catch (const ArithmeticError&) {
      return false;
    }
  }
};

TEST_CASE("random spaces agree with brute force") {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const RandomSpace model{random};
    const Space space{model.axes, model.constraints, model.fixed};
    const std::vector<Config> points = model.product();
    REQUIRE(space.size() == points.size());

    std::uint64_t valid = 0;
    Space::Index next_valid = space.size();
    for (Space::Index index = space.size(); index-- > 0;) {
      const bool allowed = model.allows(points[index]);
      valid += allowed ? 1 : 0;
      if (allowed) next_valid = index;
      REQUIRE(space.at(index) == points[index]);
      REQUIRE(space.find(serialize(points[index])) == index);
      REQUIRE(space.is_valid(index) == allowed);
      REQUIRE(space.skip_invalid(index) >= index + (allowed ? 0 : 1));
      REQUIRE(space.skip_invalid(index) <= next_valid);
    }
    CHECK(space.count(UINT64_MAX, UINT64_MAX) == valid);
    CHECK(space.count(3, UINT64_MAX) == std::min<std::uint64_t>(valid, 3));
    CHECK(space.count(UINT64_MAX, random.below(30)).value_or(valid) == valid);
  }
}

TEST_CASE("a huge space is counted without being listed") {
  std::vector<Axis> axes;
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) axes.push_back(counting(name, 100));
  const Space space{axes, {Expression{"a == b"}, Expression{"e == f"}}, {}};
  CHECK(space.size() == 1000000000000);
  CHECK(space.count(UINT64_MAX, 30000) == 100000000);
  CHECK(space.count(UINT64_MAX, 100) == std::nullopt);
  CHECK(space.count(1, 4) == 1);
}

TEST_CASE("a space has nothing past its end and finds only its own spellings") {
  const Space space{{{"a", {1, 2.5}}, {"b", {"x"}}}, {}, {}};
  CHECK(!space.is_valid(2));
  CHECK(space.skip_invalid(2) == 2);
  CHECK(space.find("2.5,x") == 1);
  for (const char* other : {"", "1", "1,x,", "1.0,x", " 1,x", "3,x"}) CHECK(!space.find(other));
}

TEST_CASE("a list of any texts is a space of exactly those") {
  const std::vector<std::string> fields{"1", "16", "-2", "01", "1.0", " 4", "", "Xdl<256", "8> Pad0"};
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    // Forty fields would make a product of more than 2^62.
    const std::size_t fewest = seed % 2 == 0 ? 1 + random.below(4) : 40;
    std::set<std::string> configs;
    for (std::size_t left = 1 + random.below(30); left > 0; --left) {
      std::string config = "7";
      for (std::size_t more = fewest - 1 + random.below(1 + seed % 3); more > 0; --more)
        config += "," + fields[random.below(fields.size())];
      configs.insert(config);
    }
    const Space space = space_of({configs.begin(), configs.end()});
    std::set<std::string> found;
    for (const Space::Index index : space.listed()) found.insert(serialize(space.at(index)));
    CHECK(found == configs);
    CHECK(space.count(UINT64_MAX, 1000) == configs.size());
  }
  const Space numbers = space_of({"16,a", "4,b", "128,a"});
  CHECK(numbers.axes().at(0).values == std::vector<Value>{4, 16, 128});
  CHECK(!numbers.is_valid(numbers.find("4,a").value()));
}

TEST_CASE("a space refuses too many points and unknown names") {
  CHECK_THROWS_AS((Space{std::vector(63, counting("a", 2)), {}, {}}), InputError);
  CHECK_THROWS_AS((Space{{counting("a", 2)}, {Expression{"a < b"}}, {}}), InputError);
}

}  // namespace
}  // namespace tunefarm
