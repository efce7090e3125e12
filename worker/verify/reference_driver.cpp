#include "worker/verify/reference_driver.h"

#include <bit>

#include "worker/verify/elements.h"

namespace tunefarm::executor {

ReferenceDriver::ReferenceDriver(std::unique_ptr<Reference> reference, const ReferenceContext& context,
                                 Announce announce)
    : fixture_{context.fixture},
      tensors_{context.tensors},
      pulse_{context.pulse},
      announce_{std::move(announce)},
      reference_{std::move(reference)} {}

std::optional<Rejection> ReferenceDriver::answer(InputSet& set) {
  const InputRecipe* announced = set.pass == Pass::stronger ? &set.recipe : nullptr;
  if (auto rejection = run(set.inputs, Poison::nan, announced)) return rejection;
  set.outputs.resize(tensors_.size());
  std::vector<std::size_t> answered;
  bool is_in_doubt = false;
  for (std::size_t at = 0; at < tensors_.size(); ++at) {
    if (tensors_[at].role == Role::input) continue;
    is_in_doubt |= set.outputs[at].emplace(tensors_[at], read(at), pulse_).is_in_doubt();
    answered.push_back(at);
  }
  if (auto rejection = is_in_doubt ? run(set.inputs, Poison::high, announced) : std::nullopt) return rejection;
  for (const std::size_t at : answered) {
    Expectation& expectation = *set.outputs[at];
    if (is_in_doubt) expectation.settle_doubt(read(at).bytes());
    expectation.finish(ordinary_magnitude(tensors_));
    if (auto flaw = expectation.flaw(set.pass == Pass::stronger)) return Rejection{Fault::wrong_output, *flaw};
  }
  return std::nullopt;
}

std::optional<Rejection> ReferenceDriver::repeat(const InputSet& set, Poison poison) {
  return run(set.inputs, poison, &set.recipe);
}

void ReferenceDriver::measure_sensitivity(InputSet& set, std::uint64_t seed) {
  // The changes to an element's terms may cancel by chance, but hardly three times. Each is also made the other way,
  // so that a value on the edge between two results is sure to cross it.
  constexpr std::uint64_t pairs = 3;
  // A large nudge may change which input is the greatest, and so push an integer the same way both times.
  constexpr double fine = 0x1p-18;
  const double coarse = nudge_size(tensors_);
  const bool has_integers = std::ranges::any_of(
      tensors_, [](const Tensor& tensor) { return tensor.role != Role::input && !is_floating(tensor.type); });
  set.knows_sensitivity = true;
  for (std::uint64_t turn = 0; coarse > 0 && turn < (has_integers ? 4 : 2) * pairs; ++turn) {
    const bool is_fine = turn >= 2 * pairs;
    const double size = is_fine ? fine : coarse;
    const Inputs nudged = nudge(tensors_, set.inputs, turn % 2 == 0 ? size : -size, scramble(seed) + turn / 2, pulse_);
    if (run(nudged, Poison::nan, &set.recipe)) continue;
    for (std::size_t at = 0; at < tensors_.size(); ++at) {
      if (!set.outputs[at] || (is_fine && is_floating(tensors_[at].type))) continue;
      Memory output = read(at);
      set.outputs[at]->arrange(output.bytes());
      set.outputs[at]->add_sensitivity(output.bytes(), coarse);
    }
  }
  fixture_.load(set.inputs);
}

int ReferenceDriver::number_of(const InputRecipe& recipe) {
  std::uint64_t hash = recipe.salt;
  for (const std::optional<Draw>& given : recipe.draws) {
    const Draw draw = given.value_or(Draw{});
    for (const double part : {static_cast<double>(draw.pattern), draw.low, draw.high}) {
      hash = scramble(hash + 1) ^ std::bit_cast<std::uint64_t>(part);
    }
  }
  return static_cast<int>(scramble(hash) >> 33);
}

std::optional<Rejection> ReferenceDriver::run(const Inputs& inputs, Poison poison, const InputRecipe* recipe) {
  fixture_.load(inputs);
  const Reference::Run done = reference_->run(inputs, poison, [&] {
    if (recipe != nullptr) announce_({number_of(*recipe), std::chrono::seconds{5} + 50 * plain_time()});
  });
  last_time_ = done.time;
  if (!plain_time_) plain_time_ = last_time_;
  return done.rejection;
}

Memory ReferenceDriver::read(std::size_t tensor) const {
  Memory copy{tensors_[tensor].bytes()};
  reference_->read(tensor, copy);
  return copy;
}

}  // namespace tunefarm::executor
