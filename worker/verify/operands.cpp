#include <numeric>

#include "worker/verify/definitions.h"
#include "worker/verify/elements.h"

namespace tunefarm::executor {

Shape::Shape(const Point& sizes, std::string_view layout) : extents{sizes} {
  std::int64_t stride = 1;
  for (auto letter = layout.rbegin(); letter != layout.rend(); ++letter) {
    const std::size_t axis = std::string_view{"NCDHW"}.find(*letter);
    strides.at(axis) = stride;
    stride *= extents.at(axis);
  }
}

std::int64_t Shape::offset(const Point& point) const {
  return std::inner_product(point.begin(), point.end(), strides.begin(), std::int64_t{0});
}

bool Shape::contains(const Point& point) const {
  return std::equal(point.begin(), point.end(), extents.begin(),
                    [](std::int64_t at, std::int64_t extent) { return at >= 0 && at < extent; });
}

const std::string& Operands::text(const std::string& field) const {
  const auto found = fields_.find(field);
  if (found == fields_.end()) throw Error{"the problem has no field '{}'", field};
  return found->second;
}

std::int64_t Operands::integer(const std::string& field) const { return std::stoll(text(field)); }

double Operands::factor(const std::string& field) const { return static_cast<float>(std::stod(text(field))); }

std::size_t Operands::position_of(std::string_view tensor) const {
  const auto found = std::ranges::find_if(tensors_, [&](const Tensor& each) { return each.name == tensor; });
  if (found == tensors_.end()) throw Error{"the problem has no tensor '{}'", tensor};
  return static_cast<std::size_t>(found - tensors_.begin());
}

Operands::Input Operands::input(std::string_view name, const Shape& shape) {
  const std::size_t at = position_of(name);
  const std::span<const std::byte> content = inputs_[at] ? inputs_[at]->bytes() : std::span<const std::byte>{};
  return [this, shape, type = tensors_[at].type, content](const Point& point) {
    if (++reads_ % (1 << 16) == 0) pulse_();
    return shape.contains(point) ? element_of(type, content, shape.offset(point)) : 0;
  };
}

}  // namespace tunefarm::executor
