#include "worker/verify/stronger_sets.h"

#include "worker/verify/elements.h"
#include "worker/verify/wrapping.h"

namespace tunefarm::executor {
namespace {

// All the sets of a problem with up to so many elements cost less than compiling a config does.
constexpr double small_problem = 1 << 18;
constexpr Millis quick_reference{50};

// A large problem gets only the first sets, as many as have this many elements together.
constexpr double most_elements_in_sets = 1 << 29;
constexpr std::size_t fewest_sets = 8;

constexpr double most_kept_bytes = 1 << 30;

bool calls_for_stronger_inputs(const Checks& checks, double elements, Millis reference_time) {
  const bool is_small = elements <= small_problem;
  if (checks.builtin.empty()) return checks.other_inputs || (is_small && reference_time <= quick_reference);
  // Conv and gemm are sums of products, each of whose terms shows in the exact pass, and their references are slow.
  return checks.other_inputs && (is_small || !checks.exact_pass);
}

}  // namespace

StrongerSets::StrongerSets(ReferenceDriver& reference, Judge& judge, std::span<const Tensor> tensors,
                           const InputSet& plain, const Prepare& request, const Pulse& pulse)
    : reference_{reference},
      judge_{judge},
      tensors_{tensors},
      plain_{plain},
      pulse_{pulse},
      seed_{request.seed},
      most_sets_{request.checks.most_sets},
      fatal_{request.fatal_inputs} {
  for (const Tensor& tensor : tensors) elements_ += static_cast<double>(tensor.size);
  const Checks& checks = request.checks;
  if (!calls_for_stronger_inputs(checks, elements_, reference.plain_time())) return;
  // Spikes are for maxima and for sums that cannot cancel. A primitive with an exact pass has neither.
  choose_stronger_inputs(tensors, checks.other_inputs && !checks.exact_pass, *this);
}

std::shared_ptr<InputSet> StrongerSets::get(std::size_t position) {
  return sets_[position].kept ? sets_[position].kept : make(sets_[position].recipe);
}

bool StrongerSets::is_fit(const InputRecipe& recipe) {
  // A comparison with what lies beyond a table may come out alike for two of the poisons.
  return make_fit(recipe, std::array{Poison::high, Poison::low}) != nullptr;
}

bool StrongerSets::adopt(const InputRecipe& recipe) {
  const bool is_full =
      sets_.size() >= fewest_sets && static_cast<double>(sets_.size()) * elements_ >= most_elements_in_sets;
  if (is_full || sets_.size() >= most_sets_ || (recipe.is_optional && spent_on_optional_ > optional_sets_time))
    return false;
  std::shared_ptr<InputSet> set = make_fit(recipe, std::array{Poison::high});
  if (!set) return false;
  if (recipe.is_optional) spent_on_optional_ += 2 * reference_.last_time();
  kept_bytes_ += Fixture::footprint(tensors_);
  sets_.push_back({recipe, kept_bytes_ <= most_kept_bytes ? std::move(set) : nullptr});
  return true;
}

std::shared_ptr<InputSet> StrongerSets::make(const InputRecipe& recipe) {
  auto set = std::make_shared<InputSet>(
      InputSet{Pass::stronger, recipe, draw_inputs(tensors_, recipe, plain_.inputs, seed_, pulse_)});
  return reference_.answer(*set) ? nullptr : set;
}

std::shared_ptr<InputSet> StrongerSets::make_fit(const InputRecipe& recipe, std::span<const Poison> other_poisons) {
  if (std::ranges::count(fatal_, ReferenceDriver::number_of(recipe)) > 0) return nullptr;
  std::shared_ptr<InputSet> set = make(recipe);
  if (!set || has_overflowed(*set)) return nullptr;
  // The reference must pass its own test. It cannot if it reads poison, or if its threads race on these inputs.
  Millis quickest = reference_.last_time();
  for (const Poison poison : other_poisons) {
    if (reference_.repeat(*set, poison)) return nullptr;
    quickest = std::min(quickest, reference_.last_time());
    judge_.collect(*set, reference_.source());
    if (!std::holds_alternative<double>(judge_.compare(*set, {}))) return nullptr;
  }
  // An input that counts the turns of a loop would make sound configs time out.
  return quickest > 4 * reference_.plain_time() + Millis{20} || has_wrapped(*set) ? nullptr : set;
}

bool StrongerSets::has_wrapped(const InputSet& set) {
  std::vector<InputSet> smaller;
  for (const int bits : shrinking_bits) {
    const std::optional<Inputs> inputs = shrink_integers(tensors_, set, bits, pulse_);
    if (!inputs || reference_.answer(smaller.emplace_back(InputSet{Pass::stronger, set.recipe, *inputs}))) return false;
  }
  for (std::size_t at = 0; at < tensors_.size(); ++at) {
    if (!set.outputs[at]) continue;
    if (shows_wrapping(*set.outputs[at], *smaller[0].outputs[at], *smaller[1].outputs[at], pulse_)) return true;
  }
  return false;
}

// A value that is not finite is an answer only if the plain inputs have it too. Dividing by an overflow leaves zeros.
bool StrongerSets::has_overflowed(const InputSet& set) const {
  for (std::size_t at = 0; at < tensors_.size(); ++at) {
    if (!set.outputs[at]) continue;
    const Magnitudes& now = set.outputs[at]->magnitudes();
    const Magnitudes& plain = plain_.outputs[at]->magnitudes();
    if ((now.has_nan && !plain.has_nan) || (now.has_infinity && !plain.has_infinity) ||
        (now.has_negative_infinity && !plain.has_negative_infinity)) {
      return true;
    }
    const bool has_vanished = is_floating(tensors_[at].type) && now.largest == 0;
    if (set.recipe.is_magnified && has_vanished) return true;
  }
  return false;
}

}  // namespace tunefarm::executor
