#include "worker/verify/prepared_problem.h"

#include "worker/verify/spot_check.h"

namespace tunefarm::executor {

PreparedProblem::PreparedProblem(Device& device, Checker* checker, std::vector<Tensor> tensors, std::uint64_t seed,
                                 Pulse pulse, Announce announce)
    : device_{device},
      pulse_{std::move(pulse)},
      announce_{std::move(announce)},
      seed_{seed},
      tensors_{std::move(tensors)},
      fixture_{device, checker, tensors_, pulse_},
      plain_{plain_set(tensors_, seed_, pulse_)},
      judge_{tensors_, plain_, pulse_} {
  use(plain_);
}

Reply PreparedProblem::find_expectations(const Prepare& request, Interpreter& python) {
  const ReferenceContext context{device_, fixture_, tensors_, pulse_, python, announce_};
  std::unique_ptr<Reference> reference = open_reference(request, context);
  if (!reference) return Prepared{};
  reference_.emplace(std::move(reference), context, announce_);
  if (auto rejection = answer(plain_, request.checks)) return Rejected{*rejection};
  if (!reference_->takes_any_inputs()) return Prepared{};
  // The config that stands for the majority speaks for it only on the inputs that were voted on.
  if (request.agreement) return Prepared{reference_->plain_time()};
  if (auto rejection = prepare_exact_pass(request.checks)) {
    return Rejected{{rejection->fault, "on inputs of +1 and -1: " + rejection->log}};
  }
  stronger_.emplace(*reference_, judge_, tensors_, plain_, request, pulse_);
  return Prepared{reference_->plain_time()};
}

std::variant<PreparedProblem::Passed, Rejection> PreparedProblem::check(InputSet& set, const Tolerance& tolerance,
                                                                        bool with_digest) {
  if (auto rejection = fixture_.check_memory()) return *rejection;
  const bool has_own_check = reference_ && reference_->source().has_own_check();
  const std::optional<Checker::Finding> screened =
      has_own_check ? std::nullopt : judge_.screen(set, tolerance, fixture_);
  if (screened && screened->error) return Passed{*screened->error, screened->digest};
  judge_.collect(set, fixture_);
  const std::uint64_t digest = screened ? screened->digest : with_digest ? judge_.digest(set) : 0;
  if (reference_ && has_own_check) {
    const std::optional<std::string> refusal = reference_->source().check(set, fixture_);
    if (refusal) return Rejection{Fault::wrong_output, *refusal};
    return Passed{.digest = digest};
  }
  const auto verdict = reference_ ? judge_.compare(set, tolerance, *reference_, seed_) : judge_.compare(set, tolerance);
  if (const auto* failure = std::get_if<Judge::Failure>(&verdict)) return Rejection{Fault::wrong_output, failure->log};
  return Passed{std::get<double>(verdict), digest};
}

Verification PreparedProblem::verification() const {
  bool checks_any = false;
  for (std::size_t at = 0; at < tensors_.size(); ++at) {
    if (tensors_[at].role != Role::input && !plain_.outputs[at]) return Verification::none;
    checks_any |= plain_.outputs[at].has_value();
  }
  return checks_any ? reference_->source().verification() : Verification::none;
}

bool PreparedProblem::shows_dropped_terms(double slack) const {
  return std::ranges::all_of(signs_->outputs, [&](const std::optional<Expectation>& output) {
    return !output || shows_one_term(output->magnitudes().least, slack, output->tensor().type);
  });
}

std::optional<Rejection> PreparedProblem::answer(InputSet& set, const Checks& checks) {
  if (auto rejection = reference_->answer(set)) return rejection;
  return spot_check(checks, tensors_, set, seed_, pulse_);
}

std::optional<Rejection> PreparedProblem::prepare_exact_pass(const Checks& checks) {
  constexpr std::uint64_t most_draws = 8;
  // The set is kept in main memory, of which the device's stands as a measure: on the host they are the same.
  const bool has_room = 2 * Fixture::footprint(tensors_) <= static_cast<double>(device_.free_bytes());
  if (!checks.exact_pass || !has_room) return std::nullopt;
  InputRecipe recipe;
  for (const Tensor& tensor : tensors_) {
    const Draw draw{is_floating(tensor.type) ? Pattern::signs : Pattern::plain, tensor.low, tensor.high};
    recipe.draws.push_back(is_random(tensor) ? std::optional{draw} : std::nullopt);
  }
  // The few sums of a small output may all be so large that rounding them hides a term.
  for (; recipe.salt < most_draws && !(signs_ && shows_dropped_terms(0)); ++recipe.salt) {
    signs_.reset();
    signs_ = InputSet{Pass::exact, recipe, draw_inputs(tensors_, recipe, plain_.inputs, seed_, pulse_)};
    if (auto rejection = answer(*signs_, checks)) return rejection;
  }
  return std::nullopt;
}

}  // namespace tunefarm::executor
