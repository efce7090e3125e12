#include "miopen/logs/output_padding.h"

#include "common/base/text.h"
#include "miopen/logs/commands.h"
#include "spec/problem/conv_keys.h"

namespace tunefarm {
namespace {

// What no output padding changes. The layouts in a key are not among that, since they depend on which lengths are 1.
std::string unpadded_shape(ConvProblem conv) {
  for (ConvAxis& axis : conv.axes) axis.in = std::max<std::int64_t>(1, axis.shortest_in_for(axis.out()));
  conv.x = conv.y = conv.w = {conv.w.type};
  return find_key(conv);
}

// Nothing if the logged layouts cannot be those of such tensors.
std::optional<ConvProblem> with_axes(const ConvProblem& call, const std::array<ConvAxis, 3>& axes) {
  ConvProblem padded = call;
  padded.axes = axes;
  try {
    set_layouts(padded, {call.x.layout_in_keys(), call.w.layout_in_keys(), call.y.layout_in_keys()});
  } catch (const InputError&) {
    return std::nullopt;
  }
  return padded;
}

}  // namespace

void OutputPaddings::expect(const ConvProblem& call) {
  expected_.insert(std::hash<std::string>{}(unpadded_shape(call)));
}

void OutputPaddings::see(std::string_view line) {
  constexpr std::string_view lead = "] Looking for key ";
  const std::size_t at = expected_.empty() ? std::string_view::npos : line.find(lead);
  if (at == std::string_view::npos) return;
  line.remove_prefix(at + lead.size());
  const std::string_view key = take_field(line, ' ');
  if (!line.starts_with("in ") || !direction_of(key) || !perf_key_for(key)) return;
  const std::string shape = unpadded_shape(from_find_key(key));
  if (expected_.contains(std::hash<std::string>{}(shape))) keys_by_shape_[shape].emplace(key);
}

std::vector<ConvProblem> OutputPaddings::looked_up(const ConvProblem& call) const {
  std::vector<ConvProblem> found;
  const auto shape = keys_by_shape_.find(unpadded_shape(call));
  if (shape == keys_by_shape_.end()) return found;
  for (const std::string& key : shape->second) {
    const std::optional<ConvProblem> padded = with_axes(call, from_find_key(key).axes);
    if (padded && key_for_call(*padded, std::nullopt) == key) found.push_back(*padded);
  }
  return found;
}

std::vector<ConvProblem> OutputPaddings::likely(const ConvProblem& call) {
  std::array<ConvAxis, 3> axes = call.axes;
  for (ConvAxis& axis : axes) {
    const std::int64_t length = axis.out();
    axis.in = axis.shortest_in_for(length) + axis.stride - 1;
    if (axis.in != length * axis.stride) return {call};
  }
  const std::optional<ConvProblem> padded = axes == call.axes ? std::nullopt : with_axes(call, axes);
  return padded ? std::vector{call, *padded} : std::vector{call};
}

}  // namespace tunefarm
