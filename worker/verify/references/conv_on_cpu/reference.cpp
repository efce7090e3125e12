#include "worker/verify/references/reference.h"

#include <atomic>
#include <cstring>
#include <future>
#include <numeric>
#include <thread>

#include "worker/verify/definitions.h"
#include "worker/verify/elements.h"

namespace tunefarm::executor {
namespace {

// Has several threads call `task` with each number below `count`, and pulses meanwhile.
void in_parallel(std::int64_t count, const Pulse& pulse, const std::function<void(std::int64_t)>& task) {
  constexpr std::int64_t most_threads = 16;
  std::atomic<std::int64_t> next = 0;
  std::vector<std::future<void>> threads;
  while (std::ssize(threads) < std::min<std::int64_t>({count, most_threads, std::thread::hardware_concurrency()})) {
    threads.push_back(std::async(std::launch::async, [&] {
      for (std::int64_t each = next++; each < count; each = next++) task(each);
    }));
  }
  for (std::future<void>& thread : threads) {
    while (thread.wait_for(Millis{100}) != std::future_status::ready) pulse();
    thread.get();
  }
}

// A tensor with its channels last, so that the innermost loops run over adjacent elements.
template <class Number>
struct ChannelsLast {
  explicit ChannelsLast(const Shape& its_own)
      : given{its_own}, shape{given.extents, "NDHWC"}, values(shape.extents[0] * shape.strides[0]) {}

  [[nodiscard]] Number* at(const Point& point) { return &values[shape.offset(point)]; }

  // Calls `visit` with each element of one image, and its offset in the tensor's own layout.
  template <class Visit>
  void for_each_in(std::int64_t image, const Visit& visit) {
    const Point& size = shape.extents;
    Number* value = at({image});
    for (std::int64_t pixel = 0; pixel < size[2] * size[3] * size[4]; ++pixel) {
      const std::int64_t start =
          given.offset({image, 0, pixel / size[4] / size[3], pixel / size[4] % size[3], pixel % size[4]});
      for (std::int64_t channel = 0; channel < size[1]; ++channel) visit(*value++, start + channel * given.strides[1]);
    }
  }

  Shape given;
  Shape shape;
  std::vector<Number> values;
};

// Calls `visit` with each pixel of one image of y, each tap of the filter, and the pixel of x under that tap.
template <class Visit>
void for_each_term(const ConvGeometry& conv, std::int64_t image, const Visit& visit) {
  const auto advance = [](Point& point, const Point& extents) {
    std::size_t axis = point.size();
    while (axis > 2 && ++point[axis - 1] == extents[axis - 1]) point[--axis] = 0;
    return axis > 2;
  };
  Point out{image};
  for (bool has_pixel = true; has_pixel; has_pixel = advance(out, conv.y.extents)) {
    Point tap{};
    for (bool has_tap = true; has_tap; has_tap = advance(tap, conv.w.extents)) {
      Point in{image};
      for (std::size_t a = 2; a < in.size(); ++a)
        in[a] = out[a] * conv.stride[a] + tap[a] * conv.dilation[a] - conv.pad[a];
      if (conv.x.contains(in)) visit(out, tap, in);
    }
  }
}

// The built-in convolution, in double precision on the CPU, for a back end that cannot compile its reference kernel.
// It owes nothing to the device.
class ConvOnCpu final : public Reference {
 public:
  ConvOnCpu(std::map<std::string, std::string> fields, const ReferenceContext& context)
      : fields_{std::move(fields)}, tensors_{context.tensors}, pulse_{context.pulse} {}

  [[nodiscard]] bool takes_any_inputs() const override { return true; }

  Run run(const Inputs& inputs, Poison /*poison*/, const std::function<void()>& /*starting*/) override {
    const Clock::time_point start = Clock::now();
    const Operands operands{fields_, tensors_, inputs, pulse_};
    const ConvGeometry conv{operands};
    const auto input = [&](std::string_view name, const Shape& shape) {
      const std::size_t at = operands.position_of(name);
      return load(tensors_[at], *inputs[at], shape);
    };
    const std::string& direction = operands.text("direction");
    auto sums = direction == "F"   ? forward(conv, input("x", conv.x), input("w", conv.w))
                : direction == "B" ? backward_data(conv, input("w", conv.w), input("y", conv.y))
                                   : backward_weights(conv, input("x", conv.x), input("y", conv.y));
    std::optional<Rejection> overflow = store(sums);
    return {Clock::now() - start, std::move(overflow)};
  }

  void read(std::size_t /*tensor*/, Memory& copy) const override {
    std::memcpy(copy.bytes().data(), output_.bytes().data(), output_.bytes().size());
  }

 private:
  // Floats hold every value of the inputs' types.
  using Input = ChannelsLast<float>;
  using Sums = ChannelsLast<double>;

  static std::int64_t group_k(const ConvGeometry& conv) {
    return conv.y.extents[1] / (conv.x.extents[1] / conv.w.extents[1]);
  }
  static Point of_filter(std::int64_t k, const Point& tap) { return {k, 0, tap[2], tap[3], tap[4]}; }
  static void add_multiple(double* to, double factor, const float* from, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) to[i] += factor * from[i];
  }

  [[nodiscard]] Input load(const Tensor& tensor, const Memory& content, const Shape& shape) const {
    Input input{shape};
    in_parallel(shape.extents[0], pulse_, [&](std::int64_t image) {
      input.for_each_in(image, [&](float& value, std::int64_t offset) {
        value = static_cast<float>(element_of(tensor.type, content.bytes(), offset));
      });
    });
    return input;
  }

  [[nodiscard]] Sums forward(const ConvGeometry& conv, Input x, Input w) const {
    Sums y{conv.y};
    const std::int64_t channels = conv.w.extents[1];
    in_parallel(conv.y.extents[0], pulse_, [&, filters = group_k(conv)](std::int64_t image) {
      for_each_term(conv, image, [&](const Point& out, const Point& tap, const Point& in) {
        const float* weights = w.at(of_filter(0, tap));
        double* const sums = y.at(out);
        const float* const pixel = x.at(in);
        for (std::int64_t k = 0; k < conv.y.extents[1]; ++k, weights += w.shape.strides[0]) {
          sums[k] += std::transform_reduce(weights, weights + channels, pixel + k / filters * channels, 0.0,
                                           std::plus{}, std::multiplies<double>{});
        }
      });
    });
    return y;
  }

  [[nodiscard]] Sums backward_data(const ConvGeometry& conv, Input w, Input y) const {
    Sums x{conv.x};
    const std::int64_t channels = conv.w.extents[1];
    in_parallel(conv.y.extents[0], pulse_, [&, filters = group_k(conv)](std::int64_t image) {
      for_each_term(conv, image, [&](const Point& out, const Point& tap, const Point& in) {
        const float* weights = w.at(of_filter(0, tap));
        const float* const factors = y.at(out);
        double* const sums = x.at(in);
        for (std::int64_t k = 0; k < conv.y.extents[1]; ++k, weights += w.shape.strides[0])
          add_multiple(sums + k / filters * channels, factors[k], weights, channels);
      });
    });
    return x;
  }

  [[nodiscard]] Sums backward_weights(const ConvGeometry& conv, Input x, Input y) const {
    constexpr std::int64_t in_one_task = 16;  // Filters.
    Sums w{conv.w};
    const std::int64_t channels = conv.w.extents[1];
    const std::int64_t all = conv.w.extents[0];
    in_parallel((all + in_one_task - 1) / in_one_task, pulse_, [&, filters = group_k(conv)](std::int64_t task) {
      const std::int64_t first = task * in_one_task;
      for (std::int64_t image = 0; image < conv.y.extents[0]; ++image) {
        for_each_term(conv, image, [&](const Point& out, const Point& tap, const Point& in) {
          double* sums = w.at(of_filter(first, tap));
          const float* const factors = y.at(out);
          const float* const pixel = x.at(in);
          for (std::int64_t k = first; k < std::min(all, first + in_one_task); ++k, sums += w.shape.strides[0])
            add_multiple(sums, factors[k], pixel + k / filters * channels, channels);
        });
      }
    });
    return w;
  }

  std::optional<Rejection> store(Sums& sums) {
    const Tensor& tensor = *std::ranges::find(tensors_, Role::output, &Tensor::role);
    const auto [low, high] = range_of(tensor.type);
    const auto [least, greatest] = std::ranges::minmax(sums.values);
    if (least < low || greatest > high) return Rejection{Fault::wrong_output, "the output's type cannot hold the sums"};
    std::vector<double> in_order(sums.values.size());
    in_parallel(sums.shape.extents[0], pulse_, [&](std::int64_t image) {
      sums.for_each_in(image, [&](double value, std::int64_t offset) { in_order[offset] = value; });
    });
    output_ = Memory{tensor.bytes()};
    Random unused{0};
    encode_within(tensor.type, low, high, in_order, unused, output_.bytes());
    return std::nullopt;
  }

  std::map<std::string, std::string> fields_;
  std::span<const Tensor> tensors_;
  const Pulse& pulse_;
  Memory output_;
};

}  // namespace

std::unique_ptr<Reference> open_conv_on_cpu(const Prepare& request, const ReferenceContext& context) {
  return request.checks.builtin == "conv" ? std::make_unique<ConvOnCpu>(request.checks.fields, context) : nullptr;
}

}  // namespace tunefarm::executor
