#include "tests/support/onednn.h"

#include <dlfcn.h>

#include <cmath>

#include "common/base/text.h"
#include "miopen/logs/commands.h"
#include "spec/prelude/host_abi.h"
#include "tests/spec/solver/runner/solver_runner.h"
#include "tests/support/test.h"
#include "tests/system/solvers/conv/shapes.h"
#include "worker/backends/device.h"
#include "worker/verify/elements.h"

namespace tunefarm {
namespace {

namespace onednn = test::onednn;
using Lengths = onednn::Dims;

// x, w and y.
template <class T>
using Three = std::array<T, 3>;

// Executors never hand out a tensor, so this calls the reference's host code itself. It has no barrier to serve.
void run_reference(test::SolverRunner& runner, const Program& program, Three<std::vector<std::byte>>& tensors) {
  const executor::Compiled compiled = runner.compile(program, runner.target());
  const ScratchFolder folder;
  write_file(folder.path() / "reference.so", compiled.object.data);
  const std::unique_ptr<void, int (*)(void*)> library{dlopen((folder.path() / "reference.so").c_str(), RTLD_NOW),
                                                      dlclose};
  REQUIRE(library);
  const auto* kernel = static_cast<const TunefarmKernel*>(dlsym(library.get(), compiled.kernels.at(0).symbol.c_str()));
  REQUIRE(kernel != nullptr);

  const Three<std::byte*> pointers{tensors[0].data(), tensors[1].data(), tensors[2].data()};
  executor::PackedArguments packed;
  for (const Argument& argument : program.launches.at(0).arguments) {
    const auto* pointer =
        argument.buffer.empty() ? nullptr : &pointers.at(std::string_view{"xwy"}.find(argument.buffer));
    packed.add(pointer == nullptr ? argument.scalar.data
                                  : std::string{reinterpret_cast<const char*>(pointer), sizeof *pointer});
  }
  const std::array<const void*, 1> arguments{packed.bytes.data()};
  // The kernel strides over the grid, so one thread does it all.
  const std::array<TunefarmIndex, 1> threads{};
  TunefarmBlock block{.extent = {1, 1, 1}, .grid = {1, 1, 1}, .arguments = arguments.data()};
  block.next = threads.begin();
  block.end = threads.end();
  kernel->run_threads(&block);
}

std::vector<float> floats_of(const Tensor& tensor, std::span<const std::byte> data) {
  std::vector<double> values(tensor.size);
  executor::decode(tensor.type, data, values);
  return {values.begin(), values.end()};
}

// `lengths` are in the order N, C, D, H, W. The strides follow from the letters of the layout's name.
Lengths strides_of(const Lengths& lengths, Layout layout) {
  const std::string_view letters = lengths.size() == 4 ? "NCHW" : "NCDHW";
  const std::string_view order = name_of(layout);
  Lengths strides(lengths.size());
  dnnl_dim_t stride = 1;
  for (std::size_t i = order.size(); i-- > 0;) {
    strides.at(letters.find(order[i])) = stride;
    stride *= lengths.at(letters.find(order[i]));
  }
  return strides;
}

onednn::Shape describe(const Lengths& lengths, const Lengths& strides) {
  return {lengths, dnnl::memory::data_type::f32, strides};
}

// A layer as oneDNN takes it. A transposed one goes from the problem's y to its x.
struct Layer {
  Three<onednn::Shape> memory{};  // Source, weights and destination.
  Lengths strides, gaps, pads, end_pads;
  bool transposed = false;
};

Layer layer_of(const ConvProblem& conv, bool transposed) {
  Layer layer{.transposed = transposed};
  Lengths x{conv.n, conv.c}, w{conv.k, conv.c / conv.groups}, y{conv.n, conv.k};
  for (const ConvAxis& axis : std::span{conv.axes}.last(conv.spatial_dim)) {
    x.push_back(axis.in);
    w.push_back(axis.filter);
    y.push_back(axis.out());
    layer.strides.push_back(axis.stride);
    layer.gaps.push_back(axis.dilation - 1);
    layer.pads.push_back(axis.pad);
    // More only where the filter is longer than the padded image.
    layer.end_pads.push_back(std::max(axis.pad, (axis.filter - 1) * axis.dilation + 1 - axis.in - axis.pad));
  }
  Lengths w_strides = strides_of(w, conv.w.layout);
  w[0] /= conv.groups;
  w_strides.insert(w_strides.begin(), w[0] * w_strides[0]);
  w.insert(w.begin(), conv.groups);
  if (transposed) {
    std::swap(w[1], w[2]);
    std::swap(w_strides[1], w_strides[2]);
  }
  layer.memory = {describe(x, strides_of(x, conv.x.layout)), describe(w, w_strides),
                  describe(y, strides_of(y, conv.y.layout))};
  if (transposed) std::swap(layer.memory[0], layer.memory[2]);
  return layer;
}

template <class Forward, class BackwardData, class BackwardWeights>
dnnl::primitive_desc plan_of(const Layer& l, Direction direction, dnnl::algorithm kind) {
  const auto& [source, weights, destination] = l.memory;
  auto forward = onednn::forward_of<Forward>(dnnl::prop_kind::forward_training, kind, source, weights, destination,
                                             l.strides, l.gaps, l.pads, l.end_pads);
  if (direction == Direction::forward) return forward;
  if (direction == Direction::backward_data) {
    return onednn::backward_of<BackwardData>(forward, kind, source, weights, destination, l.strides, l.gaps, l.pads,
                                             l.end_pads);
  }
  return onednn::backward_of<BackwardWeights>(forward, kind, source, weights, destination, l.strides, l.gaps, l.pads,
                                              l.end_pads);
}

// `data` holds the source, the weights and the destination, and the direction says which is overwritten.
void run_onednn(const Layer& layer, Direction direction, Three<std::vector<float>>& data) {
  const dnnl::primitive_desc plan =
      layer.transposed
          ? plan_of<dnnl::deconvolution_forward, dnnl::deconvolution_backward_data,
                    dnnl::deconvolution_backward_weights>(layer, direction, dnnl::algorithm::deconvolution_direct)
          : plan_of<dnnl::convolution_forward, dnnl::convolution_backward_data, dnnl::convolution_backward_weights>(
                layer, direction, dnnl::algorithm::convolution_direct);
  auto& [source, weights, destination] = data;
  onednn::run(plan, {{direction == Direction::backward_data ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC, &source},
                     {direction == Direction::backward_weights ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS, &weights},
                     {direction == Direction::forward ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST, &destination}});
}

// oneDNN works in FP32 on the same inputs. `direction` is the layer's, which for a transposed one is not the problem's.
void check_reference(test::SolverRunner& runner, const ConvProblem& conv, const Layer& layer, Direction direction) {
  CAPTURE(to_problem(conv).key);
  const Instance instance{test::builtin_solver("ConvNaive"), to_problem(conv), runner.target()};
  const std::vector<Tensor> tensors = instance.tensors();
  Random random{1};
  Three<std::vector<std::byte>> ours;
  Three<std::vector<float>> theirs;
  for (std::size_t i = 0; i < 3; ++i) {
    const auto tensor = std::ranges::find(tensors, std::string(1, "xwy"[i]), &Tensor::name);
    ours.at(i).resize(tensor->bytes());
    executor::fill_uniform(tensor->type, -1, 1, random, ours.at(i));
    theirs.at(i) = floats_of(*tensor, ours.at(i));
  }
  run_reference(runner, instance.reference({}).value(), ours);
  if (layer.transposed) std::swap(theirs[0], theirs[2]);
  run_onednn(layer, direction, theirs);
  if (layer.transposed) std::swap(theirs[0], theirs[2]);

  for (const Tensor& tensor : tensors) {
    const std::size_t which = std::string_view{"xwy"}.find(tensor.name);
    const std::vector<float> got = floats_of(tensor, ours.at(which));
    const std::vector<float>& expected = theirs.at(which);
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < got.size(); ++i) {
      const bool close = std::abs(got[i] - expected[i]) <= 1e-3 + epsilon_of(tensor.type) * std::abs(expected[i]);
      wrong += close ? 0 : 1;
    }
    CAPTURE(tensor.name);
    CHECK(wrong == 0);
  }
}

TEST_CASE("the conv reference agrees with oneDNN on random shapes") {
  test::SolverRunner runner;
  for (std::uint64_t seed = 0; seed < test::shapes_to_try(9); ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const ConvProblem conv =
        test::random_conv(random, test::directions.at(seed % 3), test::float_types.at(seed / 3 % 3));
    check_reference(runner, conv, layer_of(conv, false), conv.direction);
  }
}

TEST_CASE("a transposed driver line agrees with oneDNN's deconvolution") {
  test::SolverRunner runner;
  for (std::size_t bit = 0; bit < 3; ++bit) {
    const std::string line = fmt::format(
        "conv -m trans -n 2 -c 6 -k 10 -g 2 -H 5 -W 4 -y 3 -x 4 -p 1 -q 2 -u 2 -v 3 -l 1 -j 2 -Y 1 -X 2 -F {}",
        1 << bit);
    const std::vector<std::string_view> words = split(line, ' ');
    const ConvProblem conv = read_conv_command(std::vector<std::string>{words.begin(), words.end()}, {}).at(0);
    Layer layer = layer_of(conv, true);
    layer.end_pads = {0, 0};  // The pads less the output pads.
    CHECK(layer.memory[0] == describe({2, 6, 5, 4}, {120, 20, 4, 1}));
    CHECK(layer.memory[2] == describe({2, 10, 10, 14}, {1400, 140, 14, 1}));
    check_reference(runner, conv, layer, test::directions.at(bit));
  }
}

}  // namespace
}  // namespace tunefarm
