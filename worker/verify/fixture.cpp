#include "worker/verify/fixture.h"

#include <cstring>

#include "worker/verify/elements.h"

namespace tunefarm::executor {

Fixture::Fixture(Device& device, Checker* checker, std::span<const Tensor> tensors, const Pulse& pulse)
    : checker_{checker}, tensors_{tensors}, pulse_{pulse}, workspace_{device, tensors.size()}, inputs_(tensors.size()) {
  require_memory(device, "the problem's tensors need", footprint(tensors));
  for (const Tensor& tensor : tensors)
    buffers_.emplace_back(device, tensor.bytes(), tensor.type, buffers_.size()).explain_faults(tensor.name);
  if (checker_ != nullptr) checker_->set_budget();
}

double Fixture::footprint(std::span<const Tensor> tensors) {
  double bytes = 0;
  for (const Tensor& tensor : tensors) {
    bytes += static_cast<double>(tensor.size) * static_cast<double>(size_of(tensor.type)) +
             static_cast<double>(GuardedBuffer::footprint(0));
  }
  return bytes;
}

void Fixture::load(const Inputs& inputs) {
  ++version_;
  for (std::size_t at = 0; at < tensors_.size(); ++at) {
    const bool is_new = std::exchange(inputs_[at], inputs[at]) != inputs[at];
    if (is_new && tensors_[at].role == Role::input) write(at);
  }
}

std::vector<KernelCall> Fixture::bind(const Runnable& program) {
  ++version_;
  workspace_.resize(static_cast<std::size_t>(program.workspace_bytes));
  std::vector<KernelCall> calls;
  for (const Launch& launch : program.launches) {
    KernelCall call{program.symbols.at(calls.size()),
                    launch.grid,
                    launch.block,
                    launch.shared_bytes,
                    {},
                    launch.cluster,
                    launch.is_cooperative};
    for (const Argument& argument : launch.arguments) {
      if (argument.place == Place::start)
        call.parameters.push_back({call.arguments.size(), argument.struct_bytes, argument.is_local});
      if (argument.buffer.empty()) {
        call.arguments.emplace_back(argument.scalar);
      } else if (argument.value_bytes > 0) {
        const std::span<const std::byte> value = content_of(argument.buffer);
        if (value.size() != argument.value_bytes) {
          throw LaunchError{"'{}' is passed as a value of {} bytes, so it must be an input of that size, and has {}",
                            argument.buffer, argument.value_bytes, value.size()};
        }
        call.arguments.emplace_back(Bytes{{reinterpret_cast<const char*>(value.data()), value.size()}});
      } else if (argument.buffer == workspace_name) {
        call.arguments.emplace_back(workspace_.buffer().argument());
      } else {
        call.arguments.emplace_back(buffers_[position_of(argument.buffer)].argument());
      }
    }
    calls.push_back(std::move(call));
  }
  return calls;
}

std::span<const std::byte> Fixture::content_of(const std::string& tensor) const {
  const std::shared_ptr<const Memory>& content = inputs_[position_of(tensor)];
  return content ? content->bytes() : std::span<const std::byte>{};
}

void Fixture::reset(Poison poison) {
  for (std::size_t at = 0; at < tensors_.size(); ++at) {
    buffers_[at].poison_bands(poison);
    if (tensors_[at].role == Role::inout) write(at);
    if (tensors_[at].role != Role::output) continue;
    buffers_[at].fill(byte_of(poison));
    pulse_();
  }
  workspace_.reset(poison);
}

std::optional<Rejection> Fixture::check_memory() {
  if (checker_ != nullptr && is_intact_on_device()) return std::nullopt;
  std::optional<Rejection> first;
  for (std::size_t at = 0; at < tensors_.size(); ++at) {
    const std::optional<std::string> damage = buffers_[at].take_damage(tensors_[at].name);
    if (damage && !first) first = {Fault::out_of_bounds, *damage};
  }
  if (const auto damage = workspace_.take_damage(); damage && !first) first = {Fault::out_of_bounds, *damage};
  for (std::size_t at = 0; at < tensors_.size(); ++at) {
    if (tensors_[at].role != Role::input) continue;
    const std::optional<std::string> change = take_changes(at);
    if (change && !first) first = {Fault::input_changed, *change};
  }
  return first;
}

void Fixture::read(std::size_t tensor, Memory& copy) const {
  for_each_piece(copy.bytes().size(), pulse_, [&](std::size_t offset, std::size_t size) {
    buffers_[tensor].read(offset, copy.bytes().subspan(offset, size));
  });
}

bool Fixture::is_intact_on_device() {
  std::vector<Checker::Question> questions;
  std::vector<std::uint64_t> digests;
  for (std::size_t at = 0; at <= tensors_.size(); ++at) {
    const GuardedBuffer& buffer = at < tensors_.size() ? buffers_[at] : workspace_.buffer();
    for (const Stretch& band : buffer.bands()) {
      questions.push_back({band});
      digests.push_back(Checker::digest_of(buffer.band(), band.begin));
    }
    if (at == tensors_.size() || tensors_[at].role != Role::input) continue;
    questions.push_back({buffer.content()});
    digests.push_back(Checker::digest_of(*inputs_[at], pulse_));
  }
  return std::ranges::equal(checker_->examine(questions), digests, {}, &Checker::Finding::digest);
}

std::size_t Fixture::position_of(const std::string& tensor) const {
  const auto found = std::ranges::find(tensors_, tensor, &Tensor::name);
  if (found != tensors_.end()) return static_cast<std::size_t>(found - tensors_.begin());
  throw Error{"a program names the tensor '{}', which the prepared problem does not have", tensor};
}

void Fixture::write(std::size_t tensor) {
  if (checker_ != nullptr && checker_->restore(stretch_of(tensor), *inputs_[tensor], pulse_)) return;
  for_each_piece(tensors_[tensor].bytes(), pulse_, [&](std::size_t offset, std::size_t size) {
    buffers_[tensor].write(offset, inputs_[tensor]->bytes().subspan(offset, size));
  });
}

std::optional<std::string> Fixture::take_changes(std::size_t tensor) {
  const DataType type = tensors_[tensor].type;
  std::optional<std::string> change;
  Memory copy;
  for_each_piece(tensors_[tensor].bytes(), pulse_, [&](std::size_t offset, std::size_t size) {
    // The first piece is the largest.
    if (offset == 0) copy = Memory{size};
    const std::span<std::byte> piece = copy.bytes().first(size);
    const std::span<const std::byte> original = inputs_[tensor]->bytes().subspan(offset, size);
    buffers_[tensor].read(offset, piece);
    if (std::memcmp(piece.data(), original.data(), size) == 0) return;
    buffers_[tensor].write(offset, original);
    if (change) return;
    const std::size_t width = size_of(type);
    const std::size_t at = (std::ranges::mismatch(piece, original).in1 - piece.begin()) / width * width;
    change = fmt::format("the input {}[{}] changed from {} to {}; a tensor that kernels may write needs the role inout",
                         tensors_[tensor].name, (offset + at) / width, format_element(type, original.subspan(at)),
                         format_element(type, piece.subspan(at)));
  });
  return change;
}

}  // namespace tunefarm::executor
