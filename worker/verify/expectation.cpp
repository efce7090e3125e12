#include "worker/verify/expectation.h"

#include <cfloat>
#include <cmath>
#include <cstring>

#include "worker/verify/elements.h"
#include "worker/verify/poison.h"

namespace tunefarm::executor {
namespace {

// Visits the elements as numbers, in batches. `first` is the position of a batch's first.
void for_each_batch(DataType type, std::span<const std::byte> data, const Pulse& pulse,
                    const std::function<void(std::size_t first, std::vector<double>& values)>& visit) {
  std::vector<double> values;
  for_each_piece(data.size(), pulse, [&](std::size_t offset, std::size_t size) {
    values.resize(size / size_of(type));
    decode(type, data.subspan(offset, size), values);
    visit(offset / size_of(type), values);
  });
}

}  // namespace

Expectation::Expectation(const Tensor& tensor, Memory values, const Pulse& pulse)
    : tensor_{&tensor}, pulse_{&pulse}, values_{std::move(values)} {}

bool Expectation::is_in_doubt() const {
  bool found = false;
  find_doubtful(values(), [&](std::size_t /*index*/) { found = true; });
  return found;
}

void Expectation::settle_doubt(std::span<const std::byte> again) {
  const auto size = static_cast<std::size_t>(tensor_->size);
  std::vector<bool> changed(size);
  find_doubtful(values(), [&](std::size_t index) { changed[index] = true; });
  find_doubtful(again, [&](std::size_t index) { changed[index] = false; });
  if (std::find(changed.begin(), changed.end(), true) != changed.end()) unwritten_ = std::move(changed);
}

void Expectation::finish(double ordinary) {
  arrange(values_.bytes());
  MagnitudeSurvey survey;
  for_each_batch(tensor_->type, values(), *pulse_, [&](std::size_t first, std::vector<double>& batch) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (!is_unwritten(first + i)) batch[kept++] = batch[i];
    }
    survey.add(std::span{batch}.first(kept));
  });
  magnitudes_ = survey.result(ordinary);
}

std::optional<std::string> Expectation::flaw(bool may_be_empty) const {
  const std::int64_t missing = std::count(unwritten_.begin(), unwritten_.end(), true);
  if (missing == 0 || (tensor_->partial && (may_be_empty || missing < tensor_->size))) return std::nullopt;
  const auto first = std::find(unwritten_.begin(), unwritten_.end(), true) - unwritten_.begin();
  return fmt::format(
      "{} of {} elements of '{}' are unwritten, or were computed from memory outside the tensors; the first is at "
      "index "
      "{}. A tensor of indices needs a `range`{}",
      missing, tensor_->size, tensor_->name, first,
      missing < tensor_->size ? ", and an output that is meant to have gaps needs `partial = true`" : "");
}

void Expectation::arrange(std::span<std::byte> output) const {
  const auto length = static_cast<std::size_t>(tensor_->any_order);
  const std::size_t width = size_of(tensor_->type);
  // NaN comes last. The bits tell apart the integers that a double cannot.
  std::vector<std::tuple<bool, double, std::uint64_t>> run;
  for (std::size_t first = 0; length > 1 && first * width < output.size(); first += length) {
    run.clear();
    for (std::size_t at = first; at < first + length; ++at) {
      if (is_unwritten(at)) continue;
      const double value = element_of(tensor_->type, output, at);
      std::uint64_t bits = 0;
      std::memcpy(&bits, &output[at * width], width);
      run.emplace_back(std::isnan(value), std::isnan(value) ? 0 : value, bits);
    }
    std::ranges::sort(run);
    for (std::size_t at = first, taken = 0; taken < run.size(); ++at) {
      if (!is_unwritten(at)) std::memcpy(&output[at * width], &std::get<2>(run[taken++]), width);
    }
    (*pulse_)();
  }
}

std::uint64_t Expectation::digest(std::span<const std::byte> output) const {
  const std::size_t width = size_of(tensor_->type);
  std::uint64_t digest = 0;
  for_each_piece(output.size(), *pulse_, [&](std::size_t offset, std::size_t size) {
    std::string bytes{reinterpret_cast<const char*>(&output[offset]), size};
    for (std::size_t at = 0; !unwritten_.empty() && at < size; at += width) {
      if (unwritten_[(offset + at) / width]) bytes.replace(at, width, width, '\0');
    }
    digest = scramble(digest) ^ std::hash<std::string>{}(bytes);
  });
  return digest;
}

void Expectation::add_sensitivity(std::span<const std::byte> output, double change) {
  sensitivity_.resize(static_cast<std::size_t>(tensor_->size));
  std::vector<double> before;
  for_each_batch(tensor_->type, output, *pulse_, [&](std::size_t first, std::vector<double>& after) {
    before.resize(after.size());
    decode(tensor_->type, values().subspan(first * size_of(tensor_->type)), before);
    for (std::size_t i = 0; i < after.size(); ++i) {
      const double moved = std::abs(after[i] - before[i]) / change;
      if (moved <= FLT_MAX) sensitivity_[first + i] = std::max(sensitivity_[first + i], static_cast<float>(moved));
    }
  });
}

bool Expectation::is_chaotic(double change) const {
  std::int64_t moving_far = 0;
  for (std::size_t at = 0; at < sensitivity_.size(); ++at) {
    if (sensitivity_[at] * change > std::abs(element_of(tensor_->type, values(), at)) / 4) ++moving_far;
  }
  return 2 * moving_far > tensor_->size;
}

void Expectation::find_doubtful(std::span<const std::byte> output,
                                const std::function<void(std::size_t)>& visit) const {
  const std::size_t width = size_of(tensor_->type);
  const auto is_poison = [](std::byte part) { return part == byte_of(Poison::nan); };
  const bool floats = is_floating(tensor_->type);
  for_each_batch(tensor_->type, output, *pulse_, [&](std::size_t first, std::vector<double>& batch) {
    for (std::size_t at = first; const double value : batch) {
      if (floats ? std::isnan(value) : std::ranges::all_of(output.subspan(at * width, width), is_poison)) visit(at);
      ++at;
    }
  });
}

}  // namespace tunefarm::executor
