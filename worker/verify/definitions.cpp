#include "worker/verify/definitions.h"

#include <cmath>

namespace tunefarm::executor {
namespace {

using Input = Operands::Input;

constexpr std::array<std::size_t, 3> spatial_axes{2, 3, 4};

// Over all points below `extents`, the last axis fastest.
double sum_over(const Point& extents, const Input& term) {
  double sum = 0;
  for (Point point{};;) {
    sum += term(point);
    std::size_t axis = point.size();
    while (axis > 0 && ++point[axis - 1] == extents[axis - 1]) point[--axis] = 0;
    if (axis == 0) return sum;
  }
}

// The fields PREFIXd, PREFIXh and PREFIXw, after an image and a channel.
Point spatial_fields(const Operands& operands, const std::string& prefix, std::int64_t n = 1, std::int64_t c = 1) {
  return {n, c, operands.integer(prefix + "d"), operands.integer(prefix + "h"), operands.integer(prefix + "w")};
}

Point placed(std::int64_t n, std::int64_t c, const Point& point) { return {n, c, point[2], point[3], point[4]}; }

// How a window slides over x to give y. Both calls keep the image and the channel.
struct Window {
  Point stride;
  Point pad;
  Point dilation{1, 1, 1, 1, 1};

  [[nodiscard]] Point in_x(Point y, const Point& tap) const {
    for (const std::size_t a : spatial_axes) y[a] = y[a] * stride[a] + tap[a] * dilation[a] - pad[a];
    return y;
  }
  // Outside y if no window has `tap` there.
  [[nodiscard]] Point in_y(Point x, const Point& tap) const {
    for (const std::size_t a : spatial_axes) {
      const std::int64_t start = x[a] + pad[a] - tap[a] * dilation[a];
      x[a] = start % stride[a] == 0 ? start / stride[a] : -1;
    }
    return x;
  }
};

Formula define_conv(Operands& o) {
  const ConvGeometry conv{o};
  const Shape& xs = conv.x;
  const Shape& ws = conv.w;
  const Shape& ys = conv.y;
  const std::int64_t n = o.integer("n");
  const std::int64_t group_c = ws.extents[1];
  const std::int64_t group_k = o.integer("k") / o.integer("groups");
  const Window window{conv.stride, conv.pad, conv.dilation};
  const Input x = o.input("x", xs);
  const Input w = o.input("w", ws);
  const Input y = o.input("y", ys);
  // The element of x that this one of w meets for a pixel of y.
  const auto x_under = [=](const Point& pixel, const Point& weight) {
    return x(placed(pixel[0], weight[0] / group_k * group_c + weight[1], window.in_x(pixel, weight)));
  };
  const auto forward = [=](const Point& at) {
    return sum_over(placed(1, group_c, ws.extents), [&](const Point& tap) {
      const Point weight = placed(at[1], tap[1], tap);
      return w(weight) * x_under(at, weight);
    });
  };
  const auto backward_data = [=](const Point& at) {
    return sum_over(placed(group_k, 1, ws.extents), [&](const Point& tap) {
      const std::int64_t k = at[1] / group_c * group_k + tap[0];
      return w(placed(k, at[1] % group_c, tap)) * y(placed(at[0], k, window.in_y(at, tap)));
    });
  };
  const auto backward_weights = [=](const Point& at) {
    return sum_over(placed(n, 1, ys.extents),
                    [&](const Point& pixel) { return y(placed(pixel[0], at[0], pixel)) * x_under(pixel, at); });
  };
  if (o.text("direction") == "F") return {"y", ys, forward};
  return o.text("direction") == "B" ? Formula{"x", xs, backward_data} : Formula{"w", ws, backward_weights};
}

Formula define_gemm(Operands& o) {
  const auto matrices = [&](const std::string& rows, const std::string& columns, bool transposed) {
    return Shape{{o.integer("batch"), 1, 1, o.integer(rows), o.integer(columns)}, transposed ? "NWH" : "NHW"};
  };
  const Shape cs = matrices("m", "n", false);
  const Input a = o.input("a", matrices("m", "k", o.integer("trans_a") != 0));
  const Input b = o.input("b", matrices("k", "n", o.integer("trans_b") != 0));
  const Input c = o.input("c", cs);
  const auto element = [=, k = o.integer("k"), alpha = o.factor("alpha"), beta = o.factor("beta")](const Point& at) {
    double sum = 0;
    for (std::int64_t i = 0; i < k; ++i) sum += a({at[0], 0, 0, at[3], i}) * b({at[0], 0, 0, i, at[4]});
    return alpha * sum + (beta == 0 ? 0 : beta * c(at));
  };
  return {"c", cs, element};
}

// Problems that are 3-D name their layouts as 2-D ones do.
std::string_view layout_in_3d(const Operands& o) { return o.text("layout") == "NHWC" ? "NDHWC" : "NCDHW"; }

Shape images_of(const Operands& o) {
  return Shape{spatial_fields(o, "", o.integer("batch"), o.integer("c")), layout_in_3d(o)};
}

Formula define_pool(Operands& o) {
  const Shape xs = images_of(o);
  const Point taps = spatial_fields(o, "win_");
  const Window window{spatial_fields(o, "stride_"), spatial_fields(o, "pad_")};
  Point outs = xs.extents;
  for (const std::size_t a : spatial_axes) outs[a] = (outs[a] + 2 * window.pad[a] - taps[a]) / window.stride[a] + 1;
  const Shape ys{outs, layout_in_3d(o)};
  const Input x = o.input("x", xs);
  const Input dy = o.input("dy", ys);
  // The share that each element of x has in `out`.
  const auto shares_in = [=, mode = o.text("mode")](const Point& out) -> Input {
    std::optional<Point> winner;
    const double counted = sum_over(taps, [&](const Point& tap) {
      const Point in = window.in_x(out, tap);
      if (mode == "max" && xs.contains(in) && (!winner || x(in) > x(*winner))) winner = in;
      return mode == "avg_in" || xs.contains(in) ? 1 : 0;
    });
    return [=](const Point& in) { return winner ? static_cast<double>(in == *winner) : 1 / counted; };
  };
  const auto forward = [=](const Point& out) {
    const Input share = shares_in(out);
    return sum_over(taps, [&](const Point& tap) { return share(window.in_x(out, tap)) * x(window.in_x(out, tap)); });
  };
  const auto backward = [=](const Point& in) {
    return sum_over(taps, [&](const Point& tap) {
      const Point out = window.in_y(in, tap);
      return ys.contains(out) ? shares_in(out)(in) * dy(out) : 0;
    });
  };
  return o.text("direction") == "forward" ? Formula{"out", ys, forward} : Formula{"out", xs, backward};
}

// Batch normalisation's view of x: each feature has its samples.
struct Features {
  explicit Features(const Operands& o)
      : images{images_of(o)},
        is_spatial{o.text("mode") == "spatial"},
        shape{is_spatial ? Point{1, images.extents[1], 1, 1, 1} : placed(1, images.extents[1], images.extents),
              layout_in_3d(o)},
        samples{is_spatial ? placed(images.extents[0], 1, images.extents) : Point{images.extents[0], 1, 1, 1, 1}},
        count{static_cast<double>(samples[0] * samples[2] * samples[3] * samples[4])} {}

  [[nodiscard]] Point of(const Point& at) const { return placed(0, at[1], is_spatial ? Point{} : at); }
  [[nodiscard]] double mean(const Point& feature, const Input& term) const {
    return sum_over(samples, [&](const Point& s) { return term(placed(s[0], feature[1], is_spatial ? s : feature)); }) /
           count;
  }

  Shape images;
  bool is_spatial;
  Shape shape;
  Point samples;
  double count;
};

std::vector<Formula> define_bnorm_forward(Operands& o, const Features& features) {
  constexpr double epsilon = 1e-5F;
  constexpr double momentum = 0.1F;
  const Input x = o.input("x", features.images);
  const Input scale = o.input("scale", features.shape);
  const Input bias = o.input("bias", features.shape);
  const Input old_mean = o.input("running_mean", features.shape);
  const Input old_variance = o.input("running_var", features.shape);
  const bool trains = o.text("direction") == "training";
  const Input mean = [=](const Point& f) { return trains ? features.mean(f, x) : old_mean(f); };
  const Input variance = [=](const Point& f) {
    if (!trains) return old_variance(f);
    return features.mean(f, [&, centre = mean(f)](const Point& at) { return std::pow(x(at) - centre, 2); });
  };
  const Input inv_std = [=](const Point& f) { return 1 / std::sqrt(variance(f) + epsilon); };
  const Formula out{"out", features.images, [=](const Point& at) {
                      const Point f = features.of(at);
                      return scale(f) * (x(at) - mean(f)) * inv_std(f) + bias(f);
                    }};
  if (!trains) return {out};
  const auto running = [](const Input& old, const Input& now, double factor) {
    return [=](const Point& f) { return (1 - momentum) * old(f) + momentum * factor * now(f); };
  };
  const double unbias = features.count / std::max(features.count - 1, 1.0);
  return {out,
          {"saved_mean", features.shape, mean},
          {"saved_inv_std", features.shape, inv_std},
          {"running_mean", features.shape, running(old_mean, mean, 1)},
          {"running_var", features.shape, running(old_variance, variance, unbias)}};
}

std::vector<Formula> define_bnorm_backward(Operands& o, const Features& features) {
  const Input x = o.input("x", features.images);
  const Input dy = o.input("dy", features.images);
  const Input scale = o.input("scale", features.shape);
  const Input mean = o.input("saved_mean", features.shape);
  const Input inv_std = o.input("saved_inv_std", features.shape);
  const Input normal = [=](const Point& at) { return (x(at) - mean(features.of(at))) * inv_std(features.of(at)); };
  const Input weighted = [=](const Point& at) { return dy(at) * normal(at); };
  const Input dx = [=](const Point& at) {
    const Point f = features.of(at);
    return scale(f) * inv_std(f) * (dy(at) - features.mean(f, dy) - normal(at) * features.mean(f, weighted));
  };
  return {{"out", features.images, dx},
          {"dscale", features.shape, [=](const Point& f) { return features.count * features.mean(f, weighted); }},
          {"dbias", features.shape, [=](const Point& f) { return features.count * features.mean(f, dy); }}};
}

// The value and the slope, which at a kink is that on its left.
std::pair<double, double> activation(std::string_view mode, double x, double alpha, double beta, double gamma) {
  const auto clamped = [x](double low, double high) {
    return std::pair{std::max(low, std::min(high, x)), x > low && x <= high ? 1.0 : 0.0};
  };
  const double logistic = (1 + std::tanh(x / 2)) / 2;
  if (mode == "logistic") return {logistic, logistic * (1 - logistic)};
  if (mode == "softplus") return {std::log1p(std::exp(x)), logistic};
  if (mode == "tanh") return {beta * std::tanh(alpha * x), alpha * beta * 2 / (1 + std::cosh(2 * alpha * x))};
  if (mode == "clamp") return clamped(alpha, beta);
  if (mode == "clipped_relu") return clamped(std::min(alpha, 0.0), alpha);
  if (mode == "power") {
    const double base = alpha + beta * x;
    if (base <= 0) return {0, 0};
    return {std::pow(base, gamma), beta * gamma * std::pow(base, gamma) / base};
  }
  if (mode == "passthru" || x > 0) return {x, 1};
  if (mode == "elu") return {alpha * std::expm1(x), alpha * std::exp(x)};
  if (mode == "abs") return {-x, -1};
  const double leak = mode == "leaky_relu" ? alpha : 0;
  return {leak * x, leak};
}

Formula define_activ(Operands& o) {
  const Shape shape{{o.integer("batch"), o.integer("c"), 1, o.integer("h"), o.integer("w")}};
  const auto element = [&o, x = o.input("x", shape), dy = o.input("dy", shape)](const Point& at) {
    const auto [value, slope] =
        activation(o.text("mode"), x(at), o.factor("alpha"), o.factor("beta"), o.factor("gamma"));
    return o.text("direction") == "backward" ? dy(at) * slope : value;
  };
  return {"out", shape, element};
}

}  // namespace

ConvGeometry::ConvGeometry(const Operands& o)
    : x{spatial_fields(o, "in_", o.integer("n"), o.integer("c")), o.text("x_layout")},
      w{spatial_fields(o, "fil_", o.integer("k"), o.integer("c") / o.integer("groups")), o.text("w_layout")},
      y{spatial_fields(o, "out_", o.integer("n"), o.integer("k")), o.text("y_layout")},
      stride{spatial_fields(o, "stride_")},
      pad{spatial_fields(o, "pad_")},
      dilation{spatial_fields(o, "dilation_")} {}

std::vector<Formula> define(std::string_view primitive, Operands& operands) {
  if (primitive == "conv") return {define_conv(operands)};
  if (primitive == "gemm") return {define_gemm(operands)};
  if (primitive == "pool") return {define_pool(operands)};
  if (primitive == "activ") return {define_activ(operands)};
  if (primitive != "bnorm") throw Error{"the built-in primitive '{}' has no definition", primitive};
  const bool is_backward = operands.text("direction") == "backward";
  return (is_backward ? define_bnorm_backward : define_bnorm_forward)(operands, Features{operands});
}

}  // namespace tunefarm::executor
