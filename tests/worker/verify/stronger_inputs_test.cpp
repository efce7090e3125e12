#include <cmath>
#include <set>

#include "tests/support/test.h"
#include "worker/verify/elements.h"
#include "worker/verify/input_set.h"

namespace tunefarm::executor {
namespace {

// A test double for a reference that copes with any inputs. It keeps what the first tensor holds in each set.
class LenientExaminer final : public InputTester {
 public:
  explicit LenientExaminer(const Tensor& input) : tensors_{input, {"other"}, {"y", DataType::fp32, 4, Role::output}} {
    tensors_[1].size = 1;
    plain_ = plain_set(tensors_, 1, pulse_).inputs;
    choose_stronger_inputs(tensors_, true, *this);
  }

  bool is_fit(const InputRecipe& /*recipe*/) override { return true; }
  bool adopt(const InputRecipe& recipe) override {
    std::vector<double> values(static_cast<std::size_t>(tensors_[0].size));
    decode(tensors_[0].type, draw_inputs(tensors_, recipe, plain_, 1, pulse_)[0]->bytes(), values);
    sets.emplace(recipe.name, std::move(values));
    return true;
  }

  [[nodiscard]] const std::vector<double>& operator[](const std::string& name) const {
    REQUIRE(sets.contains(name));
    return sets.find(name)->second;
  }

  std::multimap<std::string, std::vector<double>> sets;

 private:
  Pulse pulse_ = [] {};
  std::vector<Tensor> tensors_;
  Inputs plain_;
};

Tensor unconstrained(DataType type) {
  return {.name = "x", .type = type, .size = 4000, .low = std::max(-1.0, range_of(type).first), .any_value = true};
}

}  // namespace

TEST_CASE("floats with no stated range get one sign, ramps, wide magnitudes and exact values") {
  for (const DataType type : {DataType::fp32, DataType::fp16, DataType::bf16, DataType::fp64}) {
    CAPTURE(name_of(type));
    const LenientExaminer sets{unconstrained(type)};
    const auto magnitude = [](double value) { return std::abs(value); };
    CHECK(std::ranges::max(sets["all negative inputs"]) < 0);
    CHECK(std::ranges::min(sets["all positive inputs"]) > 0);
    CHECK(std::ranges::is_sorted(sets["rising ramps"], std::less{}, magnitude));
    CHECK(std::ranges::is_sorted(sets["falling ramps"], std::greater{}, magnitude));
    const auto [least, most] = std::ranges::minmax(sets["inputs of wide magnitudes"], {}, magnitude);
    CHECK(std::abs(most) > 1000);
    CHECK(std::abs(least) < 0.02);
    const std::vector<double>& exact = sets["inputs of two exact values"];
    CHECK(std::set(exact.begin(), exact.end()) == std::set{-1.0, 1.0});
    CHECK(std::abs(2 * std::ranges::count(exact, 1.0) - 4000) < 16);
  }
}

TEST_CASE("integers with no stated range get the whole of their type") {
  using enum DataType;
  for (const DataType type : {i8, u8, i16, u16, i32, u32, i64, u64}) {
    CAPTURE(name_of(type));
    const auto [low, high] = range_of(type);
    const auto [least, most] =
        std::ranges::minmax(LenientExaminer{unconstrained(type)}["inputs over their whole range"]);
    CHECK(least <= low + (high - low) / 300);
    CHECK(most >= high - (high - low) / 300);
  }
}

TEST_CASE("no stronger input leaves a stated range, or replaces given elements") {
  for (const DataType type : {DataType::fp32, DataType::bf16, DataType::i32}) {
    for (const auto& [low, high] : {std::pair{3.0, 7.0}, {-100, -2}, {-3, 50}, {0, 1}, {5, 5}}) {
      const LenientExaminer tester{{.name = "x", .type = type, .size = 500, .low = low, .high = high}};
      CHECK(tester.sets.size() >= 10);
      for (const auto& [name, values] : tester.sets) {
        CAPTURE(name_of(type), low, high, name);
        CHECK((std::ranges::min(values) >= low && std::ranges::max(values) <= high));
      }
    }
  }
  const LenientExaminer given{{.name = "x", .type = DataType::u8, .size = 2, .content = Bytes{"\7\3"}}};
  CHECK(given.sets.size() >= 10);
  for (const auto& [name, values] : given.sets) CHECK(values == std::vector{7.0, 3.0});
}

}  // namespace tunefarm::executor
