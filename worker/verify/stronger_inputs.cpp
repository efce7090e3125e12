#include "worker/verify/stronger_inputs.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "worker/verify/elements.h"

namespace tunefarm::executor {
namespace {

// Magnitudes for floats with no stated range: past the usual clips, past where exp overflows, and past FP16's end.
// Squares of sums of squares of the last still fit in FP32.
constexpr double moderate = 0x1p4;
constexpr double large = 0x1p10;
constexpr double huge = 0x1p20;
// A variance of such values is below the usual epsilons.
constexpr double tiny = 0x1p-10;

// An index that outgrows its table by a step of this many bits mostly lands in a guard band, and does no harm.
constexpr int bits_in_a_step = 4;

struct Span {
  double low = 0;
  double high = 0;
};

// The values of one sign, without those near 0; the whole if it has none, or no others.
Span one_side(const Tensor& tensor, Span span, bool negative) {
  const auto nearest = [&](double end) { return is_floating(tensor.type) ? end / 8 : std::copysign(1, end); };
  if (negative) return span.low < 0 && span.high >= 0 ? Span{span.low, nearest(span.low)} : span;
  return span.high > 0 && span.low <= 0 ? Span{nearest(span.high), span.high} : span;
}

// Two values that every type holds exactly, and that cancel if the range allows.
Span exact_pair(Span span) {
  if (span.low >= 0 || span.high <= 0) return span;
  const double magnitude = std::ldexp(1, std::ilogb(std::min({-span.low, span.high, 1.0})));
  return {-magnitude, magnitude};
}

class InputChooser {
 public:
  InputChooser(std::span<const Tensor> tensors, InputTester& tester) : tensors_{tensors}, tester_{tester} {
    std::int64_t largest_input = 1;
    for (std::size_t at = 0; const Tensor& tensor : tensors) {
      spans_.push_back({tensor.low, tensor.high});
      if (is_random(tensor)) random_.push_back(at);
      if (tensor.role != Role::output) largest_input = std::max(largest_input, tensor.size);
      ++at;
    }
    for (const Tensor& tensor : tensors) {
      if (tensor.role != Role::input) terms_ = std::max(terms_, likely_reduction_length(tensor, largest_input));
    }
  }

  void choose(bool with_spikes) {
    if (random_.empty()) return;
    widen_integers();
    adopt(with_signs("all negative inputs", [](std::size_t /*at*/) { return true; }));
    adopt(with_signs("all positive inputs", [](std::size_t /*at*/) { return false; }));
    InputRecipe balanced = each("inputs of two exact values", Pattern::balanced,
                                [&](std::size_t at) { return exact_pair({tensors_[at].low, tensors_[at].high}); });
    balanced.is_exact = true;
    adopt(balanced);
    if (adopt(each("inputs over their whole range", Pattern::uniform, up_to(moderate)))) magnify_floats();
    raise_the_ends(moderate);
    adopt(each("inputs of wide magnitudes", Pattern::wide, within_reach(large)));
    adopt(each("rising ramps", Pattern::rising, up_to(1)));
    adopt(each("falling ramps", Pattern::falling, up_to(1)));
    adopt(each("inputs of a few values, with ties", Pattern::levels, up_to(1)));
    adopt(each("inputs that are all 0", Pattern::uniform, [&](std::size_t at) {
      const Span span = up_to(1)(at);
      return is_floating(tensors_[at].type) && span.low <= 0 && span.high >= 0 ? Span{} : span;
    }));
    if (random_.size() > 1) {
      adopt(with_signs("inputs of opposite signs", [&](std::size_t at) { return at == random_[0]; }));
    }
    if (std::ranges::any_of(random_, [&](std::size_t at) { return is_free_float(at); })) {
      InputRecipe small = each("tiny inputs", Pattern::uniform, up_to(tiny));
      small.is_extreme = true;
      adopt(small);
    }
    if (reaches(large)) raise_the_ends(large);
    // Beyond any number that stands in for an infinity at the start of a maximum or a minimum.
    for (const std::size_t at : random_) {
      if (!is_free_float(at) || spans_[at].high <= 1) continue;
      adopt(alone(at, {spans_[at].low, spans_[at].low / 4}));
      adopt(alone(at, {spans_[at].high / 4, spans_[at].high}));
    }
    if (with_spikes) scatter_spikes();
  }

 private:
  using SpanOf = std::function<Span(std::size_t)>;

  [[nodiscard]] bool is_free_float(std::size_t at) const {
    return tensors_[at].any_value && is_floating(tensors_[at].type);
  }

  // Floats with no stated range get this magnitude, and the other tensors all that they may hold.
  [[nodiscard]] SpanOf up_to(double magnitude) const {
    return [this, magnitude](std::size_t at) { return is_free_float(at) ? Span{-magnitude, magnitude} : spans_[at]; };
  }

  // The same, but no more than the reference has been seen to cope with.
  [[nodiscard]] SpanOf within_reach(double magnitude) const {
    return [this, magnitude](std::size_t at) { return up_to(std::min(magnitude, spans_[at].high))(at); };
  }

  [[nodiscard]] bool reaches(double magnitude) const {
    return std::ranges::any_of(random_,
                               [&](std::size_t at) { return is_free_float(at) && spans_[at].high >= magnitude; });
  }

  [[nodiscard]] InputRecipe each(std::string name, Pattern pattern, const SpanOf& span_of) const {
    InputRecipe recipe{std::move(name), std::vector<std::optional<Draw>>(tensors_.size())};
    for (const std::size_t at : random_) {
      const Span span = span_of(at);
      recipe.draws[at] = {pattern, span.low, span.high};
      recipe.is_magnified |= is_free_float(at) && span.high > 1;
      recipe.is_extreme |= is_free_float(at) && span.high > moderate;
    }
    return recipe;
  }

  [[nodiscard]] InputRecipe with_signs(std::string name, const std::function<bool(std::size_t)>& is_negative) const {
    return each(std::move(name), Pattern::uniform,
                [&](std::size_t at) { return one_side(tensors_[at], up_to(1)(at), is_negative(at)); });
  }

  // Only one tensor is large at a time, so that products stay clear of the values that kernels use for masks.
  [[nodiscard]] InputRecipe alone(std::size_t at, Span span) const {
    InputRecipe recipe{.name = fmt::format("inputs with '{}' from {} to {}", tensors_[at].name, span.low, span.high),
                       .draws = std::vector<std::optional<Draw>>(tensors_.size()),
                       .is_extreme = std::max(-span.low, span.high) > moderate,
                       .is_magnified = true};
    recipe.draws[at] = {Pattern::uniform, span.low, span.high};
    return recipe;
  }

  bool adopt(InputRecipe recipe) {
    recipe.salt = ++salt_;
    if (tester_.adopt(recipe)) return true;
    // A pattern may make the reference's integers overflow where uniform values did not.
    bool has_shrunk = false;
    for (const std::size_t at : random_) {
      std::optional<Draw>& draw = recipe.draws[at];
      if (!draw || !is_wide_integer(tensors_[at], *draw)) continue;
      draw->low = std::trunc(std::ldexp(draw->low, -bits_in_a_step));
      draw->high = std::trunc(std::ldexp(draw->high, -bits_in_a_step));
      has_shrunk = true;
    }
    return has_shrunk && tester_.adopt(recipe);
  }

  // A softmax whose maximum skips an element is right until that element is far above the rest. One tensor has such
  // elements at a time: in a transform, the product of two would swamp outputs that it is no part of.
  void raise_the_ends(double magnitude) {
    for (const std::size_t at : random_) {
      const Span span = within_reach(magnitude)(at);
      for (const auto& [end, pattern] : {std::pair{"last", Pattern::last_high}, {"first", Pattern::first_high}}) {
        InputRecipe recipe = alone(at, span);
        recipe.name = fmt::format("inputs where the {} element of '{}' is the highest", end, tensors_[at].name);
        recipe.draws[at]->pattern = pattern;
        recipe.is_extreme &= is_free_float(at);
        recipe.is_magnified = is_free_float(at) && span.high > 1;
        adopt(recipe);
      }
    }
  }

  void magnify_floats() {
    for (const std::size_t at : random_) {
      if (!is_free_float(at)) continue;
      spans_[at] = {-moderate, moderate};
      for (const double magnitude : {std::min(huge, range_of(tensors_[at].type).second), large}) {
        if (!adopt(alone(at, {-magnitude, magnitude}))) continue;
        spans_[at] = {-magnitude, magnitude};
        break;
      }
    }
  }

  // An integer with no stated range may be data, an index or a count, and only the reference knows which. They all
  // grow in turn, each for as long as the reference copes. Positive values come first, as their sums grow fastest.
  void widen_integers() {
    std::vector<std::size_t> integers = random_;
    std::erase_if(integers, [&](std::size_t at) { return !tensors_[at].any_value || is_free_float(at); });
    std::vector<Span> tried = spans_;
    // An index that leaves its row stays in the tensor, except from the last row. So the end is tried everywhere too.
    const auto copes = [&](std::size_t changed, double end) {
      InputRecipe recipe{"wider integers", std::vector<std::optional<Draw>>(tensors_.size())};
      for (const std::size_t at : integers) recipe.draws[at] = {Pattern::uniform, tried[at].low, tried[at].high};
      if (!tester_.is_fit(recipe)) return false;
      recipe.draws[changed] = {Pattern::uniform, end, end};
      return tester_.is_fit(recipe);
    };
    struct Growth {
      std::size_t at = 0;
      int bits = 0;
      int step = bits_in_a_step;  // After a step too far, it goes on bit by bit.
    };
    std::vector<Growth> growing;
    for (const std::size_t at : integers) growing.push_back({at});
    while (!growing.empty()) {
      for (const auto& [at, bits, step] : std::exchange(growing, {})) {
        const auto [least, most] = range_of(tensors_[at].type);
        const Span before = std::exchange(tried[at], {0, std::ldexp(1, bits + step - (least < 0 ? 1 : 0)) - 1});
        if (!copes(at, tried[at].high)) {
          tried[at] = before;
          if (step > 1 && bits > 0) growing.push_back({at, bits, 1});
        } else if (tried[at].high < most) {
          growing.push_back({at, bits + step, step});
        }
      }
    }
    for (const std::size_t at : integers) {
      const DataType type = tensors_[at].type;
      if (range_of(type).first == 0 || tried[at].high <= 1) continue;
      // The least value of 32 or 64 bits has no negation, so that C++ leaves `abs` of it undefined.
      tried[at].low = size_of(type) < 4 ? -tried[at].high - 1 : -std::min(tried[at].high, 0x1.FFFFFFFFFFFFFp62);
      if (!copes(at, tried[at].low)) tried[at].low = 0;
    }
    spans_ = tried;
  }

  // An element that a maximum skips shows only where it is the greatest of its row, and in a softmax only where it is
  // that by far. So there are as many sets as a bound on the work allows. The length of a row is a guess, and high
  // spikes are sparse enough to stand alone in a longer one.
  void scatter_spikes() {
    constexpr double most_sets = 512;
    constexpr double most_elements = 1 << 23;
    constexpr int most_failures = 3;
    constexpr std::array spikes_in_a_row{4.0, 0.25, 16.0, 1.0, 64.0, 4.0};
    double elements = 0;
    for (const Tensor& tensor : tensors_) elements += static_cast<double>(tensor.size);
    const double sets = std::min(most_sets, most_elements / elements);
    for (int set = 0, failures = 0; set < sets && failures < most_failures; ++set) {
      const double height = set % 2 == 1 && failures == 0 ? large : moderate;
      const double density = std::min(spikes_in_a_row.at(set % spikes_in_a_row.size()) / terms_, 0.25);
      InputRecipe recipe = each("inputs with a few spikes", Pattern::spikes, within_reach(height));
      recipe.is_optional = true;
      for (const std::size_t at : random_) recipe.draws[at]->density = density;
      if (!adopt(recipe)) ++failures;
    }
  }

  std::span<const Tensor> tensors_;
  InputTester& tester_;
  std::vector<std::size_t> random_;  // The tensors that are left to chance.
  std::vector<Span> spans_;          // By tensor: the most that it is known to be able to hold.
  double terms_ = 1;
  std::uint64_t salt_ = 0;
};

}  // namespace

bool is_random(const Tensor& tensor) {
  return tensor.role != Role::output && !tensor.content && tensor.low < tensor.high;
}

bool is_wide_integer(const Tensor& tensor, const Draw& draw) {
  return tensor.any_value && !is_floating(tensor.type) && std::max(-draw.low, draw.high) > 1000;
}

double likely_reduction_length(const Tensor& output, std::int64_t largest_input) {
  const auto inputs = static_cast<double>(largest_input);
  return std::max(inputs / static_cast<double>(std::max<std::int64_t>(output.size, 1)), std::sqrt(inputs));
}

void choose_stronger_inputs(std::span<const Tensor> tensors, bool with_spikes, InputTester& tester) {
  InputChooser{tensors, tester}.choose(with_spikes);
}

}  // namespace tunefarm::executor
