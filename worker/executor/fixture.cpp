#include "worker/executor/fixture.h"

#include "common/random.h"

namespace tunefarm::executor {

Fixture::Fixture(Device& device, Workspace& workspace, const std::vector<Tensor>& tensors, Inputs inputs,
                 std::uint64_t seed, const Pulse& pulse)
    : workspace_{workspace} {
  require_memory(device, "the problem's tensors need", footprint(tensors));
  tensors_.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    tensors_.emplace_back(device, tensor, inputs, seed, tensors_.size(), pulse);
    if (tensor.role != Role::output) largest_input_ = std::max(largest_input_, tensor.size);
  }
}

double Fixture::footprint(const std::vector<Tensor>& tensors) {
  double bytes = 0;
  for (const Tensor& tensor : tensors) {
    bytes += static_cast<double>(tensor.size) * static_cast<double>(size_of(tensor.type)) +
             static_cast<double>(GuardedBuffer::footprint(0));
  }
  return bytes;
}

std::vector<KernelCall> Fixture::bind(const Runnable& program) {
  workspace_.resize(static_cast<std::size_t>(program.workspace_bytes));
  std::vector<KernelCall> calls;
  for (const Launch& launch : program.launches) {
    KernelCall call{program.symbols.at(calls.size()), launch.grid, launch.block, launch.shared_bytes};
    for (const Argument& argument : launch.arguments) {
      if (argument.buffer.empty()) {
        call.arguments.push_back(argument.scalar);
      } else {
        const std::uint64_t address = address_of(argument.buffer);
        call.arguments.push_back({std::string{reinterpret_cast<const char*>(&address), sizeof address}});
      }
    }
    calls.push_back(std::move(call));
  }
  return calls;
}

std::span<const std::byte> Fixture::content_of(const std::string& tensor) { return find(tensor).content(); }

void Fixture::reset(Poison poison) {
  for (DeviceTensor& tensor : tensors_) tensor.reset(poison);
  workspace_.fill(byte_of(poison));
}

std::optional<Rejection> Fixture::check_memory() {
  std::optional<Rejection> first;
  for (DeviceTensor& tensor : tensors_) {
    const std::optional<std::string> damage = tensor.buffer().take_damage(tensor.tensor().name);
    if (damage && !first) first = {Fault::out_of_bounds, *damage};
  }
  if (const auto damage = workspace_.take_damage(); damage && !first) first = {Fault::out_of_bounds, *damage};
  for (DeviceTensor& tensor : tensors_) {
    if (tensor.tensor().role != Role::input) continue;
    const std::optional<std::string> change = tensor.take_changes();
    if (change && !first) first = {Fault::input_changed, *change};
  }
  return first;
}

std::optional<Rejection> Fixture::adopt_outputs(const std::function<void()>& run_again) {
  bool open = false;
  for (DeviceTensor& tensor : tensors_) {
    if (tensor.tensor().role != Role::input && !tensor.has_expectation()) open |= tensor.adopt_as_expected();
  }
  if (open) {
    run_again();
    for (DeviceTensor& tensor : tensors_) tensor.confirm_unwritten();
  }
  return check_expectations();
}

std::optional<Rejection> Fixture::check_expectations() const {
  for (const DeviceTensor& tensor : tensors_) {
    if (const auto flaw = tensor.expectation_flaw()) return Rejection{Fault::wrong_output, *flaw};
  }
  return std::nullopt;
}

bool Fixture::checks_every_output() const {
  const auto is_covered = [](const DeviceTensor& tensor) {
    return tensor.tensor().role == Role::input || tensor.has_expectation();
  };
  return std::ranges::any_of(tensors_, &DeviceTensor::has_expectation) && std::ranges::all_of(tensors_, is_covered);
}

std::variant<double, Rejection> Fixture::check_outputs(const Tolerance& tolerance) const {
  double error = 0;
  for (const DeviceTensor& tensor : tensors_) {
    if (!tensor.has_expectation()) continue;
    const Comparison comparison = tensor.compare(tolerance, largest_input_);
    if (const auto failure = comparison.failure()) return Rejection{Fault::wrong_output, *failure};
    error = std::max(error, comparison.error());
  }
  return error;
}

std::uint64_t Fixture::digest_outputs() const {
  std::uint64_t digest = 0;
  for (const DeviceTensor& tensor : tensors_) {
    if (tensor.has_expectation()) digest = scramble(digest) ^ tensor.digest();
  }
  return digest;
}

bool Fixture::shows_dropped_terms(double slack) const {
  return std::ranges::all_of(tensors_, [&](const DeviceTensor& tensor) {
    return shows_one_term(tensor.least_magnitude(), slack, tensor.tensor().type);
  });
}

DeviceTensor& Fixture::find(const std::string& name) {
  for (DeviceTensor& tensor : tensors_) {
    if (tensor.tensor().name == name) return tensor;
  }
  throw Error{"a program names the tensor '{}', which the prepared problem does not have", name};
}

std::uint64_t Fixture::address_of(const std::string& buffer) {
  return buffer == workspace_name ? workspace_.address() : find(buffer).buffer().address();
}

}  // namespace tunefarm::executor
