#include "tests/support/onednn.h"

#include <cmath>

#include "spec/solver/manifest.h"
#include "tests/spec/solver/runner/solver_runner.h"
#include "tests/support/test.h"
#include "tests/system/solvers/primitives/shapes.h"
#include "worker/backends/host/device/host_device.h"

namespace tunefarm::test {
namespace {

using Floats = std::vector<float>;
using Tensors = std::map<std::string, Floats>;
using dnnl::algorithm;
using onednn::describe;
using onednn::Dims;
using onednn::Eltwise;

// Runs the built-in references on FP32 problems.
class Reference {
 public:
  // Within the tensors' ranges, on a grid coarse enough to give ties, and clear of the activations' kinks.
  Tensors inputs(const Problem& problem, std::uint64_t seed) {
    Random random{seed};
    Tensors tensors;
    for (const Tensor& tensor : instance(problem).tensors()) {
      for (std::int64_t i = 0; i < tensor.size; ++i) {
        const double share = (static_cast<double>(random.below(31)) + 0.37) / 31;
        tensors[tensor.name].push_back(static_cast<float>(tensor.low + (tensor.high - tensor.low) * share));
      }
    }
    return tensors;
  }

  Tensors run(const Problem& problem, Tensors tensors) {
    const Instance applied = instance(problem);
    const Program program = applied.reference(applied.default_config().value()).value();
    auto [built, is_new] = compiled_.try_emplace(build_key(program, runner_.target(), {}).hex);
    if (is_new) built->second = runner_.compile(program, runner_.target());
    const Launch& launch = program.launches.at(0);
    executor::KernelCall call{built->second.kernels.at(0).symbol, launch.grid, launch.block};
    for (const Argument& argument : launch.arguments) {
      // The host device's addresses are this process's.
      const float* data = argument.buffer.empty() ? nullptr : tensors.at(argument.buffer).data();
      const Bytes address{std::string{reinterpret_cast<const char*>(&data), sizeof data}};
      call.arguments.push_back(data == nullptr ? argument.scalar : address);
    }
    device_->load(built->second.object)->run({&call, 1}, TimingMode::warm);
    return tensors;
  }

 private:
  Instance instance(const Problem& problem) {
    for (const auto& solver : builtin_solvers()) {
      if (Instance applied{solver, problem, runner_.target()}; !applied.obstacle()) return applied;
    }
    throw Error{"no solver applies to {}", problem.key};
  }

  SolverRunner runner_;
  std::unique_ptr<executor::Device> device_ = host::open_host_device();
  std::map<std::string, executor::Compiled> compiled_;
};

Dims integers(const Problem& problem, std::initializer_list<const char*> fields) {
  Dims values;
  for (const char* field : fields) values.push_back(problem.fields.at(field).integer());
  return values;
}

float real(const Problem& problem, const char* field) { return static_cast<float>(problem.fields.at(field).real()); }
bool is(const Problem& problem, const char* field, const char* word) { return problem.fields.at(field) == Value{word}; }

void check_close(const Floats& got, const Floats& expected, float allowed = 1e-4F) {
  REQUIRE(got.size() == expected.size());
  const auto [ours, theirs] = std::ranges::mismatch(
      got, expected, [&](float a, float b) { return std::abs(a - b) <= allowed * (1 + std::abs(b)); });
  if (ours != got.end())
    UNSCOPED_INFO(fmt::format("element {} is {}, and {} in oneDNN", ours - got.begin(), *ours, *theirs));
  CHECK((ours == got.end()));
}

TEST_CASE("the gemm reference agrees with oneDNN") {
  Reference reference;
  for (std::uint64_t seed = 0; seed < seeds(16); ++seed) {
    const Problem problem = Shapes{seed}.gemm("fp32");
    CAPTURE(problem.key);
    Tensors t = reference.inputs(problem, seed);
    const Floats c = reference.run(problem, t).at("c");
    const Dims dims = integers(problem, {"batch", "m", "n", "k", "trans_a", "trans_b"});
    const auto [batch, m, n, k, trans_a, trans_b] = std::tie(dims[0], dims[1], dims[2], dims[3], dims[4], dims[5]);
    for (dnnl_dim_t i = 0; i < batch; ++i) {
      REQUIRE(dnnl_sgemm("NT"[trans_a], "NT"[trans_b], m, n, k, real(problem, "alpha"), &t["a"][i * m * k],
                         trans_a != 0 ? m : k, &t["b"][i * k * n], trans_b != 0 ? k : n, real(problem, "beta"),
                         &t["c"][i * m * n], n) == dnnl_success);
    }
    check_close(c, t["c"]);
  }
}

void check_statistics(const Tensors& got, const Tensors& before, const Floats& mean, const Floats& variance) {
  const float samples = static_cast<float>(got.at("x").size()) / static_cast<float>(mean.size());
  Tensors expected;
  for (std::size_t f = 0; f < mean.size(); ++f) {
    expected["saved_mean"].push_back(mean[f]);
    expected["saved_inv_std"].push_back(1 / std::sqrt(variance[f] + 1e-5F));
    expected["running_mean"].push_back(0.9F * before.at("running_mean")[f] + 0.1F * mean[f]);
    expected["running_var"].push_back(0.9F * before.at("running_var")[f] +
                                      0.1F * variance[f] * samples / std::max(1.0F, samples - 1));
  }
  for (const auto& [name, values] : expected) check_close(got.at(name), values);
}

void check_bnorm(const Problem& problem, Tensors t, const Tensors& got) {
  constexpr float epsilon = 1e-5F;
  Dims dims = integers(problem, {"batch", "c", "d", "h", "w"});
  // Normalising each activation is normalising the channels of one pixel.
  if (is(problem, "mode", "per_activation")) dims = {dims[0], dims[1] * dims[2] * dims[3] * dims[4], 1, 1, 1};
  const bool inference = is(problem, "direction", "inference");
  using enum dnnl::normalization_flags;
  const onednn::BatchNorm bnorm{inference ? dnnl::prop_kind::forward_inference : dnnl::prop_kind::forward_training,
                                describe(dims, is(problem, "layout", "NHWC")), epsilon,
                                use_scale | use_shift | (inference ? use_global_stats : none)};
  Floats mean = inference ? t["running_mean"] : Floats{};
  Floats variance = inference ? t["running_var"] : Floats{};
  if (is(problem, "direction", "backward")) {
    for (const float inv_std : t["saved_inv_std"]) variance.push_back(1 / (inv_std * inv_std) - epsilon);
    onednn::run(backward(bnorm), {{DNNL_ARG_SRC, &t["x"]},
                                  {DNNL_ARG_DIFF_DST, &t["dy"]},
                                  {DNNL_ARG_SCALE, &t["scale"]},
                                  {DNNL_ARG_MEAN, &t["saved_mean"]},
                                  {DNNL_ARG_VARIANCE, &variance},
                                  {DNNL_ARG_SHIFT, &t["unread"]},
                                  {DNNL_ARG_DIFF_SRC, &t["out"]},
                                  {DNNL_ARG_DIFF_SCALE, &t["dscale"]},
                                  {DNNL_ARG_DIFF_SHIFT, &t["dbias"]}});
    check_close(got.at("dscale"), t["dscale"]);
    check_close(got.at("dbias"), t["dbias"]);
  } else {
    onednn::run(forward(bnorm), {{DNNL_ARG_SRC, &t["x"]},
                                 {DNNL_ARG_SCALE, &t["scale"]},
                                 {DNNL_ARG_SHIFT, &t["bias"]},
                                 {DNNL_ARG_MEAN, &mean},
                                 {DNNL_ARG_VARIANCE, &variance},
                                 {DNNL_ARG_DST, &t["out"]}});
    if (!inference) check_statistics(got, t, mean, variance);
  }
  // Where all samples are equal, the rounding of oneDNN's mean is divided by the root of epsilon.
  check_close(got.at("out"), t["out"], 5e-4F);
}

TEST_CASE("the bnorm reference agrees with oneDNN") {
  Reference reference;
  for (std::uint64_t seed = 0; seed < seeds(12); ++seed) {
    for (const char* direction : {"training", "inference", "backward"}) {
      const Problem problem = Shapes{seed}.bnorm(direction, "fp32");
      CAPTURE(problem.key);
      const Tensors inputs = reference.inputs(problem, seed);
      check_bnorm(problem, inputs, reference.run(problem, inputs));
    }
  }
}

Floats pool_in_onednn(const Problem& problem, Tensors t) {
  const Dims window = integers(problem, {"win_d", "win_h", "win_w"});
  const Dims pad = integers(problem, {"pad_d", "pad_h", "pad_w"});
  const Dims stride = integers(problem, {"stride_d", "stride_h", "stride_w"});
  Dims dims = integers(problem, {"batch", "c", "d", "h", "w"});
  const onednn::Shape x = describe(dims, is(problem, "layout", "NHWC"));
  for (std::size_t i = 0; i < 3; ++i) dims[i + 2] = (dims[i + 2] + 2 * pad[i] - window[i]) / stride[i] + 1;
  const onednn::Shape y = describe(dims, is(problem, "layout", "NHWC"));
  const algorithm mode = is(problem, "mode", "max")   ? algorithm::pooling_max
                         : is(problem, "mode", "avg") ? algorithm::pooling_avg_exclude_padding
                                                      : algorithm::pooling_avg_include_padding;
  const onednn::Pooling pooling{mode, x, y, stride, window, pad};
  t["x"].resize(x.get_size() / 4);  // An average's gradient has no x.
  onednn::run(forward(pooling),
              {{DNNL_ARG_SRC, &t["x"]}, {DNNL_ARG_DST, &t["y"]}, {DNNL_ARG_WORKSPACE, &t["winners"]}});
  if (is(problem, "direction", "forward")) return t["y"];
  onednn::run(backward(pooling),
              {{DNNL_ARG_DIFF_DST, &t["dy"]}, {DNNL_ARG_DIFF_SRC, &t["dx"]}, {DNNL_ARG_WORKSPACE, &t["winners"]}});
  return t["dx"];
}

TEST_CASE("the pool reference agrees with oneDNN, ties included") {
  Reference reference;
  for (std::uint64_t seed = 0; seed < seeds(30); ++seed) {
    for (const char* direction : {"forward", "backward"}) {
      const Problem problem = Shapes{seed}.pool(direction, "fp32");
      CAPTURE(problem.key);
      const Tensors inputs = reference.inputs(problem, seed);
      check_close(reference.run(problem, inputs).at("out"), pool_in_onednn(problem, inputs));
    }
  }
}

std::vector<Eltwise> chain_for(const Problem& problem) {
  const float alpha = real(problem, "alpha");
  const float beta = real(problem, "beta");
  const std::map<std::string, std::vector<Eltwise>> chains{
      {"passthru", {{algorithm::eltwise_linear, 1}}},
      {"logistic", {{algorithm::eltwise_logistic}}},
      {"tanh", {{algorithm::eltwise_linear, alpha}, {algorithm::eltwise_tanh}, {algorithm::eltwise_linear, beta}}},
      {"relu", {{algorithm::eltwise_relu}}},
      {"softplus", {{algorithm::eltwise_soft_relu, 1}}},
      {"abs", {{algorithm::eltwise_abs}}},
      {"power",
       {{algorithm::eltwise_linear, beta, alpha},
        {algorithm::eltwise_relu},
        {algorithm::eltwise_pow, 1, real(problem, "gamma")}}},
      {"clipped_relu", {{algorithm::eltwise_clip, 0, alpha}}},
      {"leaky_relu", {{algorithm::eltwise_relu, alpha}}},
      {"elu", {{algorithm::eltwise_elu, alpha}}},
      {"clamp", {{algorithm::eltwise_clip, alpha, beta}}}};
  return chains.at(problem.fields.at("mode").string());
}

// The chain's value at x; or, with `dy`, its gradient.
Floats through(std::span<const Eltwise> chain, Floats x, const Floats* dy) {
  if (chain.empty()) return dy != nullptr ? *dy : x;
  const onednn::Shape shape = describe({1, 1, 1, 1, std::ssize(x)});
  Floats y;
  onednn::run(forward(chain.front(), shape), {{DNNL_ARG_SRC, &x}, {DNNL_ARG_DST, &y}});
  Floats rest = through(chain.subspan(1), y, dy);
  if (dy == nullptr) return rest;
  Floats dx;
  onednn::run(backward(chain.front(), shape),
              {{DNNL_ARG_SRC, &x}, {DNNL_ARG_DIFF_DST, &rest}, {DNNL_ARG_DIFF_SRC, &dx}});
  return dx;
}

TEST_CASE("the activ reference agrees with oneDNN") {
  Reference reference;
  for (std::uint64_t seed = 0; seed < seeds(2 * activ_modes().size()); ++seed) {
    for (const bool backward : {false, true}) {
      const Problem problem = Shapes{seed}.activ(backward ? "backward" : "forward", "fp32");
      CAPTURE(problem.key);
      const Tensors t = reference.inputs(problem, seed);
      check_close(reference.run(problem, t).at("out"),
                  through(chain_for(problem), t.at("x"), backward ? &t.at("dy") : nullptr));
    }
  }
}

}  // namespace
}  // namespace tunefarm::test
