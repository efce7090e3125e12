#include "worker/verify/judge.h"

namespace tunefarm::executor {

Judge::Judge(std::span<const Tensor> tensors, const InputSet& plain, const Pulse& pulse)
    : tensors_{tensors}, plain_{plain}, pulse_{pulse} {
  for (const Tensor& tensor : tensors) {
    if (tensor.role != Role::output) largest_input_ = std::max(largest_input_, tensor.size);
    outputs_.emplace_back(tensor.role == Role::input ? 0 : tensor.bytes());
  }
}

std::optional<Checker::Finding> Judge::screen(const InputSet& set, const Tolerance& tolerance,
                                              const Fixture& fixture) const {
  Checker* checker = fixture.checker();
  if (checker == nullptr) return std::nullopt;
  std::vector<Checker::Question> questions;
  std::vector<std::uint64_t> sound_digests;
  for (std::size_t at = 0; at < tensors_.size(); ++at) {
    if (!set.outputs[at]) continue;
    const Memory* values = set.outputs[at]->plain_values();
    const Buffer* expected = values != nullptr ? checker->resident(*values, pulse_) : nullptr;
    if (expected == nullptr) return std::nullopt;
    questions.push_back({fixture.stretch_of(at), expected, tensors_[at].type, bounds(set, at, tolerance)});
    // A stray write may have reached the expected values too.
    questions.push_back({{expected, 0, values->bytes().size()}});
    sound_digests.push_back(Checker::digest_of(*values, pulse_));
  }
  Checker::Finding all{.error = 0};
  const std::vector<Checker::Finding> found = checker->examine(questions);
  for (std::size_t at = 0; at < sound_digests.size(); ++at) {
    const auto& [error, digest] = found[2 * at];
    const bool passes = all.error && error && found[2 * at + 1].digest == sound_digests[at];
    all = {passes ? std::max(error, all.error) : std::nullopt, scramble(all.digest) ^ digest};
  }
  return all;
}

void Judge::collect(const InputSet& set, const Outputs& outputs) {
  for (std::size_t at = 0; at < tensors_.size(); ++at) {
    if (set.outputs[at]) outputs.read(at, outputs_[at]);
  }
}

std::uint64_t Judge::digest(const InputSet& set) const {
  std::uint64_t digest = 0;
  for (std::size_t at = 0; at < tensors_.size(); ++at) {
    if (set.outputs[at]) digest = scramble(digest) ^ set.outputs[at]->digest(outputs_[at].bytes());
  }
  return digest;
}

std::variant<double, Judge::Failure> Judge::compare(const InputSet& set, const Tolerance& tolerance) {
  double error = 0;
  for (std::size_t at = 0; at < tensors_.size(); ++at) {
    if (!set.outputs[at]) continue;
    const std::span<std::byte> output = outputs_[at].bytes();
    set.outputs[at]->arrange(output);
    // Stronger inputs put floats on the very edge between two integers. Random ones do so rarely, which is forgiven
    // only where each output is one rounded input: in a count, it could not be told from a skipped term.
    const bool integers_round =
        nudge_size(tensors_) > 0 && (set.pass == Pass::stronger || tensors_[at].size >= largest_input_);
    Comparison comparison{*set.outputs[at], bounds(set, at, tolerance), integers_round};
    for_each_piece(output.size(), pulse_,
                   [&](std::size_t offset, std::size_t size) { comparison.add(offset, output.subspan(offset, size)); });
    if (auto log = comparison.failure()) {
      const bool may_be_rounding = comparison.may_be_rounding();
      if (may_be_rounding && set.recipe.is_extreme && set.outputs[at]->is_chaotic(nudge_size(tensors_))) continue;
      return Failure{std::move(*log), may_be_rounding};
    }
    error = std::max(error, comparison.error());
  }
  return error;
}

std::variant<double, Judge::Failure> Judge::compare(InputSet& set, const Tolerance& tolerance,
                                                    ReferenceDriver& reference, std::uint64_t seed) {
  std::variant<double, Failure> verdict = compare(set, tolerance);
  // Few sound configs need the benefit of this doubt, so it is not worked out in advance.
  const auto* failure = std::get_if<Failure>(&verdict);
  if (failure == nullptr || !failure->may_be_rounding || !reference.takes_any_inputs() || set.knows_sensitivity)
    return verdict;
  reference.measure_sensitivity(set, seed);
  return compare(set, tolerance);
}

bool Judge::admits_narrow_types(const Tolerance& tolerance) const {
  return std::ranges::any_of(plain_.outputs, [&](const std::optional<Expectation>& output) {
    return output && executor::admits_narrow_types(tolerance, output->tensor(), output->magnitudes().usual);
  });
}

Bounds Judge::bounds(const InputSet& set, std::size_t tensor, const Tolerance& tolerance) const {
  const Tensor& output = tensors_[tensor];
  // Nothing but zeros, as in the variance of one value, may be what is left of terms of the inputs' size.
  const Magnitudes& plain = plain_.outputs[tensor]->magnitudes();
  const Magnitudes& now = set.outputs[tensor]->magnitudes();
  const Scales scales{.plain = plain.usual > 0 ? plain.usual : ordinary_magnitude(tensors_),
                      .stronger = now.usual,
                      .peak = now.largest > 2 * plain.largest ? now.largest : 0};
  if (set.pass == Pass::plain) return bounds_for(tolerance, output, largest_input_, scales.plain);
  if (set.pass == Pass::exact) return exact_bounds(tolerance.exact.value_or(0), output.type);
  return stronger_bounds(tolerance, output, largest_input_, scales, set.recipe.is_exact);
}

}  // namespace tunefarm::executor
