#include "worker/verify/input_set.h"

#include <cmath>
#include <cstring>

#include "worker/verify/elements.h"

namespace tunefarm::executor {
namespace {

bool is_random_float(const Tensor& tensor) { return is_random(tensor) && is_floating(tensor.type); }

std::shared_ptr<const Memory> draw_tensor(const Tensor& tensor, std::size_t number, const Draw& draw,
                                          std::uint64_t seed, const Pulse& pulse) {
  auto memory = std::make_shared<Memory>(tensor.bytes());
  Filler filler{tensor, number, draw, seed};
  for_each_piece(tensor.bytes(), pulse,
                 [&](std::size_t offset, std::size_t size) { filler.fill(memory->bytes().subspan(offset, size)); });
  return memory;
}

}  // namespace

Memory copy_data(const Tensor& tensor, const Bytes& given) {
  if (given.data.size() != tensor.bytes()) {
    throw Error{"the data for '{}' has {} bytes, not {}", tensor.name, given.data.size(), tensor.bytes()};
  }
  Memory memory{tensor.bytes()};
  std::memcpy(memory.bytes().data(), given.data.data(), tensor.bytes());
  return memory;
}

InputSet plain_set(std::span<Tensor> tensors, std::uint64_t seed, const Pulse& pulse) {
  InputSet set{.inputs = Inputs(tensors.size())};
  set.outputs.resize(tensors.size());
  for (std::size_t at = 0; at < tensors.size(); ++at) {
    Tensor& tensor = tensors[at];
    if (tensor.role == Role::output) continue;
    set.inputs[at] = tensor.content ? std::make_shared<const Memory>(copy_data(tensor, *tensor.content))
                                    : draw_tensor(tensor, at, {Pattern::plain, tensor.low, tensor.high}, seed, pulse);
    if (tensor.content) std::string{}.swap(tensor.content->data);
    if (tensor.is_drawn) tensor.content.reset();
  }
  return set;
}

Inputs draw_inputs(std::span<const Tensor> tensors, const InputRecipe& recipe, const Inputs& plain, std::uint64_t seed,
                   const Pulse& pulse) {
  Inputs inputs = plain;
  for (std::size_t at = 0; at < tensors.size(); ++at) {
    if (const std::optional<Draw>& draw = recipe.draws.at(at)) {
      inputs[at] = draw_tensor(tensors[at], at, *draw, scramble(seed + 1) + recipe.salt, pulse);
    }
  }
  return inputs;
}

double nudge_size(std::span<const Tensor> tensors) {
  double size = 0;
  for (const Tensor& tensor : tensors) {
    // Even an output of 16 bits shows a change of this size.
    if (is_random_float(tensor)) size = std::max({size, 0x1p-8, 4 * epsilon_of(tensor.type)});
  }
  return size;
}

Inputs nudge(std::span<const Tensor> tensors, const Inputs& inputs, double size, std::uint64_t seed,
             const Pulse& pulse) {
  Inputs nudged = inputs;
  Random random{seed};
  std::vector<double> values;
  for (std::size_t at = 0; at < tensors.size(); ++at) {
    const Tensor& tensor = tensors[at];
    if (!is_random_float(tensor)) continue;
    const auto [low, high] = tensor.any_value ? range_of(tensor.type) : std::pair{tensor.low, tensor.high};
    auto memory = std::make_shared<Memory>(tensor.bytes());
    for_each_piece(tensor.bytes(), pulse, [&, low = low, high = high](std::size_t offset, std::size_t bytes) {
      values.resize(bytes / size_of(tensor.type));
      decode(tensor.type, inputs[at]->bytes().subspan(offset), values);
      for (double& value : values) value *= 1 + size * (2 * random.uniform() - 1);
      encode_within(tensor.type, low, high, values, random, memory->bytes().subspan(offset, bytes));
    });
    nudged[at] = std::move(memory);
  }
  return nudged;
}

double ordinary_magnitude(std::span<const Tensor> tensors) {
  double least = HUGE_VAL;
  for (const Tensor& tensor : tensors) {
    if (is_random_float(tensor)) least = std::min(least, std::max(-tensor.low, tensor.high));
  }
  return std::isfinite(least) ? least : 1;
}

}  // namespace tunefarm::executor
