#pragma once

#include "worker/verify/input_set.h"

// The built-in primitives, an element at a time. These share no code and no derived name with the references under
// solvers/, which they check.
namespace tunefarm::executor {

// Image, channel, depth, row and column.
using Point = std::array<std::int64_t, 5>;

// A packed tensor.
struct Shape {
  // `layout` names the axes from the slowest: "NHWC", "NCDHW". One that it leaves out has an extent of 1.
  explicit Shape(const Point& sizes, std::string_view layout = "NCDHW");

  [[nodiscard]] std::int64_t offset(const Point& point) const;
  [[nodiscard]] bool contains(const Point& point) const;

  Point extents;
  Point strides{};
};

// One problem's fields and inputs. Calls throw Error for a name that it lacks.
class Operands {
 public:
  using Input = std::function<double(const Point&)>;

  Operands(const std::map<std::string, std::string>& fields, std::span<const Tensor> tensors, const Inputs& inputs,
           const Pulse& pulse)
      : fields_{fields}, tensors_{tensors}, inputs_{inputs}, pulse_{pulse} {}

  [[nodiscard]] const std::string& text(const std::string& field) const;
  [[nodiscard]] std::int64_t integer(const std::string& field) const;
  // Rounded to FP32, as kernels get it.
  [[nodiscard]] double factor(const std::string& field) const;

  [[nodiscard]] std::size_t position_of(std::string_view tensor) const;
  // Reads what the tensor starts as, and 0 outside its shape.
  Input input(std::string_view name, const Shape& shape);
  [[nodiscard]] std::int64_t reads() const { return reads_; }

 private:
  const std::map<std::string, std::string>& fields_;
  std::span<const Tensor> tensors_;
  const Inputs& inputs_;
  const Pulse& pulse_;
  std::int64_t reads_ = 0;
};

// A convolution's tensors, and how its filter slides. The last three have values for the spatial axes alone.
struct ConvGeometry {
  explicit ConvGeometry(const Operands& operands);

  Shape x;
  Shape w;
  Shape y;
  Point stride;
  Point pad;
  Point dilation;
};

struct Formula {
  std::string output;
  Shape shape;
  std::function<double(const Point&)> element;
};

// One for each output, valid while `operands` is. Throws Error if the primitive is not built in.
std::vector<Formula> define(std::string_view primitive, Operands& operands);

}  // namespace tunefarm::executor
