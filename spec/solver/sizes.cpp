#include "spec/solver/sizes.h"

#include <cmath>
#include <numbers>
#include <set>

#include "common/base/text.h"
#include "spec/problem/builtin.h"
#include "spec/problem/conv_keys.h"
#include "spec/problem/problem.h"
#include "spec/solver/instance.h"

namespace tunefarm {
namespace {

// Those that a tensor's size uses, directly or through derived names.
std::set<std::string> names_in_sizes(const Primitive& primitive) {
  std::set<std::string> used;
  for (const TensorSpec& tensor : primitive.tensors)
    used.insert(tensor.size.names().begin(), tensor.size.names().end());
  for (auto each = primitive.derived.rbegin(); each != primitive.derived.rend(); ++each) {
    if (used.contains(each->name)) used.insert(each->expression.names().begin(), each->expression.names().end());
  }
  return used;
}

// Nothing if one has no value that is a number.
std::optional<std::vector<Value>> tensor_sizes(const Primitive& primitive, Scope scope) {
  const std::set<std::string> used = names_in_sizes(primitive);
  std::vector<Value> sizes;
  try {
    for (const auto& [name, expression] : primitive.derived) {
      if (used.contains(name)) scope.insert_or_assign(name, expression.evaluate(scope));
    }
    for (const TensorSpec& tensor : primitive.tensors) sizes.push_back(tensor.size.evaluate(scope));
  } catch (const InputError&) {
    return std::nullopt;
  }
  return std::ranges::any_of(sizes, &Value::is_string) ? std::nullopt : std::optional{sizes};
}

// A manifest does not say which fields are counts, but its tensors do: `rows * cols` is an integer only if `cols` is,
// while `ceil(n * share)` is one for any share.
bool is_count(const Primitive& primitive, const std::string& name, Scope fields) {
  for (auto& [other, value] : fields) {
    if (value.kind() == Value::Kind::real && std::abs(value.real()) < 0x1p53)
      value = static_cast<std::int64_t>(std::ceil(value.real()));
  }
  const auto whole = tensor_sizes(primitive, fields);
  // Subtracts 1/pi, since a simple fraction could be made whole by another field, as in 64.5 * 512.
  fields.at(name) = fields.at(name).real() - std::numbers::inv_pi;
  const auto fractional = tensor_sizes(primitive, std::move(fields));
  if (!whole || !fractional) return whole.has_value();
  return !std::ranges::equal(*whole, *fractional, [](const Value& before, const Value& after) {
    return after.is_integer() || (!before.is_integer() && after.real() == std::floor(after.real()));
  });
}

using Sizes = std::map<std::string, std::int64_t>;

Sizes sizes_of(const Primitive& primitive, const Problem& problem) {
  const std::set<std::string> used =
      problem.primitive == conv_name ? std::set<std::string>{"n", "c", "k", "in_h", "in_w"} : names_in_sizes(primitive);
  Sizes sizes;
  for (const auto& [name, value] : problem.fields) {
    // What a Python `inputs` makes of a field cannot be seen, so any whole number may be a size.
    const bool is_used = used.contains(name) || !primitive.python_inputs.empty();
    if (is_used && value.is_integer() && value.integer() >= 1) sizes.emplace(name, value.integer());
  }
  return sizes;
}

// Throws InputError if the primitive has no such problem.
Problem resized(const Primitive& primitive, const Problem& problem, const Sizes& sizes) {
  if (problem.primitive == conv_name) {
    ConvProblem conv = from_find_key(problem.key);
    conv.n = sizes.at("n");
    conv.c = sizes.at("c");
    conv.k = sizes.at("k");
    conv.axes[1].in = sizes.at("in_h");
    conv.axes[2].in = sizes.at("in_w");
    check_conv(conv);
    return Problem::from_key(to_problem(conv).key);
  }
  Scope fields = problem.fields;
  for (const auto& [name, size] : sizes) fields.at(name) = size;
  return primitive.is_builtin ? make_builtin_problem(primitive.name, std::move(fields))
                              : make_problem(primitive.name, primitive.fields, std::move(fields));
}

std::int64_t prime_from(std::int64_t least) {
  for (std::int64_t number = least | 1;; number += 2) {
    std::int64_t divisor = 3;
    while (divisor * divisor <= number && number % divisor != 0) divisor += 2;
    if (divisor * divisor > number) return number;
  }
}

// No tile is longer, so a longer size shows nothing new.
constexpr std::int64_t longest_tile = 1 << 16;

// What to try for a size, the most awkward first. A multiple that the solver asks for divides the tuned size.
std::vector<std::int64_t> substitutes_for(std::int64_t wanted, std::int64_t tuned) {
  std::vector<std::int64_t> divisors;
  for (std::int64_t each = 2; each <= std::min(tuned, longest_tile); ++each) {
    if (tuned % each == 0) divisors.push_back(each);
  }
  std::vector<std::int64_t> sizes{wanted};
  for (const std::int64_t each : divisors) sizes.push_back(wanted * each + 1);
  if (wanted > tuned) sizes.push_back(tuned - 1);
  for (const std::int64_t each : divisors) {
    sizes.push_back(wanted > tuned ? (wanted / each + 1) * each : wanted * each);
    if (wanted > tuned) sizes.push_back(tuned - each);
  }
  std::erase(sizes, 0);
  return sizes;
}

std::vector<Sizes> awkward_sizes(const Sizes& tuned) {
  const auto in_turn = [&](std::initializer_list<std::int64_t> values) {
    Sizes sizes;
    for (const auto& [name, size] : tuned) sizes.emplace(name, values.begin()[sizes.size() % values.size()]);
    return sizes;
  };
  const Sizes small = in_turn({3, 7, 5});
  std::vector<Sizes> all{in_turn({1}), small, tuned.size() <= 3 ? in_turn({67, 33, 131}) : in_turn({17, 33, 19})};
  for (const auto& [name, size] : tuned) {
    const std::int64_t length = std::min(size, longest_tile);
    // The prime is larger than any block's number of threads.
    for (const std::int64_t awkward : {(length + 1) | 1, prime_from(std::max<std::int64_t>(2 * length, 1030))}) {
      all.emplace_back(small).at(name) = awkward;
    }
  }
  return all;
}

// It bounds the elements of tensors whose sizes are not known, unless one has a size on two of its axes.
double volume(const Sizes& sizes) {
  double product = 1;
  for (const auto& [name, size] : sizes) product *= static_cast<double>(size);
  return product;
}

// The problems near a tuned one for which one config is valid.
class NearbyProblems {
 public:
  NearbyProblems(std::shared_ptr<const Solver> solver, const Problem& tuned, const Target& target,
                 std::string_view config)
      : solver_{std::move(solver)}, tuned_{tuned}, target_{target}, config_{config} {
    for (const Tensor& tensor : Instance{solver_, tuned, target}.tensors())
      most_elements_ = std::max(most_elements_, tensor.size);
  }

  [[nodiscard]] std::optional<Problem> nearest_to(const Sizes& wanted, Sizes sizes) const {
    if (auto exact = problem_if_valid(wanted)) return exact;
    std::optional<Problem> nearest;
    const Sizes tuned = sizes;
    // Those that shrink go first, which makes room for the one that grows.
    for (const bool grows : {false, true}) {
      for (const auto& [name, size] : wanted) {
        if ((size > tuned.at(name)) != grows) continue;
        for (const std::int64_t substitute : substitutes_for(size, tuned.at(name))) {
          Sizes tried = sizes;
          tried.at(name) = substitute;
          std::optional<Problem> problem = problem_if_valid(tried);
          if (!problem) continue;
          nearest = std::move(problem);
          sizes = std::move(tried);
          break;
        }
      }
    }
    return nearest;
  }

 private:
  [[nodiscard]] std::optional<Problem> problem_if_valid(const Sizes& sizes) const {
    try {
      if (!solver_->primitive.python_inputs.empty() && volume(sizes) > most_volume_) return std::nullopt;
      Problem problem = resized(solver_->primitive, tuned_, sizes);
      // A length of 1 can turn one layout into another.
      const auto is_kept = [&](const auto& field) {
        return !field.second.is_string() || problem.fields.at(field.first) == field.second;
      };
      const Instance instance{solver_, problem, target_};
      if (instance.obstacle() || !std::ranges::all_of(tuned_.fields, is_kept)) return std::nullopt;
      const std::optional<Config> config = instance.parse_config(config_);
      const auto fits = [&](const Tensor& tensor) { return tensor.size <= most_elements_; };
      if (!config || !std::ranges::all_of(instance.tensors(), fits)) return std::nullopt;
      // Nor would the library hand out a launch that the target cannot start.
      const auto starts = [&](const Launch& launch) { return !launch_obstacle(launch, {}, target_); };
      if (!std::ranges::all_of(instance.program(*config).launches, starts)) return std::nullopt;
      return problem;
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  std::shared_ptr<const Solver> solver_;
  const Problem& tuned_;
  const Target& target_;
  std::string_view config_;
  std::int64_t most_elements_ = 1 << 22;
  double most_volume_ = std::max(0x1p22, volume(sizes_of(solver_->primitive, tuned_)));
};

}  // namespace

Problem make_problem(const Primitive& primitive, Scope fields) {
  check_fields(primitive.name, primitive.fields, fields);
  for (auto& [name, value] : fields) {
    if (value.kind() != Value::Kind::real || !is_count(primitive, name, fields)) continue;
    if (value.real() != std::floor(value.real()))
      throw InputError{"{} is {}, but it counts a tensor's elements; write a whole number", name, value.text()};
    value = value.integer();
  }
  return make_problem(primitive.name, primitive.fields, std::move(fields));
}

std::vector<Problem> awkward_problems(const std::shared_ptr<const Solver>& solver, const Problem& tuned,
                                      const Target& target, std::string_view config) {
  const NearbyProblems nearby{solver, tuned, target, config};
  const Sizes sizes = sizes_of(solver->primitive, tuned);
  std::vector<Sizes> wishes = awkward_sizes(sizes);
  // For a solver whose sizes must be equal.
  if (sizes.size() > 1) {
    for (auto& [name, size] : wishes.emplace_back(sizes)) size = 37;
  }
  std::vector<Problem> problems;
  for (const Sizes& wanted : wishes) {
    std::optional<Problem> problem = nearby.nearest_to(wanted, sizes);
    if (problem && problem->key != tuned.key && std::ranges::count(problems, problem->key, &Problem::key) == 0)
      problems.push_back(std::move(*problem));
  }
  return problems;
}

std::string fixed_fields(const Problem& tuned, std::span<const Problem> others) {
  std::vector<std::string> fixed;
  for (const auto& field : tuned.fields) {
    const auto is_same = [&](const Problem& other) { return other.fields.at(field.first) == field.second; };
    if (std::ranges::all_of(others, is_same)) fixed.push_back(fmt::format("{}={}", field.first, field.second.text()));
  }
  return join(fixed, " ");
}

bool has_fixed_fields(const Problem& problem, std::string_view fixed) {
  return std::ranges::all_of(words(fixed), [&](std::string_view word) {
    const std::size_t sign = word.find('=');
    const auto found = problem.fields.find(word.substr(0, sign));
    return found != problem.fields.end() && found->second.text() == word.substr(sign + 1);
  });
}

}  // namespace tunefarm
