#include <dlfcn.h>
#include <dnnl.h>

#include <cmath>

#include "common/problem/conv_command.h"
#include "common/text.h"
#include "tests/conv/shapes.h"
#include "tests/solver/runner/solver_runner.h"
#include "tests/support/test.h"
#include "worker/executor/elements.h"
#include "worker/prelude/host_abi.h"

namespace tunefarm {
namespace {

#if DNNL_VERSION_MAJOR == 2

using Lengths = std::vector<dnnl_dim_t>;

// x, w and y.
template <class T>
using Three = std::array<T, 3>;

// Executors never hand out a tensor, so this calls the reference's host code itself. It has no barrier to serve.
void run_reference(test::SolverRunner& runner, const Program& program, Three<std::vector<std::byte>>& tensors) {
  const executor::Compiled compiled = runner.compile(std::array{program}, runner.target());
  const ScratchFolder folder;
  write_file(folder.path() / "reference.so", compiled.object.data);
  const std::unique_ptr<void, int (*)(void*)> library{dlopen((folder.path() / "reference.so").c_str(), RTLD_NOW),
                                                      dlclose};
  REQUIRE(library);
  const auto* kernel =
      static_cast<const TunefarmKernel*>(dlsym(library.get(), compiled.kernels.at(0).at(0).symbol.c_str()));
  REQUIRE(kernel != nullptr);

  const Three<std::byte*> pointers{tensors[0].data(), tensors[1].data(), tensors[2].data()};
  std::vector<const void*> arguments;
  for (const Argument& argument : program.launches.at(0).arguments) {
    const void* scalar = argument.scalar.data.data();
    arguments.push_back(argument.buffer.empty()
                            ? scalar
                            : static_cast<const void*>(&pointers.at(std::string_view{"xwy"}.find(argument.buffer))));
  }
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

void require_success(dnnl_status_t status) { REQUIRE(status == dnnl_success); }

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

dnnl_memory_desc_t describe(const Lengths& lengths, const Lengths& strides) {
  dnnl_memory_desc_t memory;
  require_success(dnnl_memory_desc_init_by_strides(&memory, static_cast<int>(lengths.size()), lengths.data(), dnnl_f32,
                                                   strides.data()));
  return memory;
}

// A layer as oneDNN takes it. A transposed one goes from the problem's y to its x.
struct Layer {
  Three<dnnl_memory_desc_t> memory{};  // Source, weights and destination.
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

dnnl_convolution_desc_t operation_of(const Layer& layer, Direction direction) {
  const auto& [source, weights, destination] = layer.memory;
  const dnnl_alg_kind_t kind = layer.transposed ? dnnl_deconvolution_direct : dnnl_convolution_direct;
  dnnl_convolution_desc_t operation;
  const auto init = [&](auto convolution, auto deconvolution, auto... arguments) {
    require_success((layer.transposed ? deconvolution : convolution)(&operation, arguments..., &destination,
                                                                     layer.strides.data(), layer.gaps.data(),
                                                                     layer.pads.data(), layer.end_pads.data()));
  };
  if (direction == Direction::forward) {
    init(dnnl_dilated_convolution_forward_desc_init, dnnl_dilated_deconvolution_forward_desc_init,
         dnnl_forward_training, kind, &source, &weights, nullptr);
  } else if (direction == Direction::backward_data) {
    init(dnnl_dilated_convolution_backward_data_desc_init, dnnl_dilated_deconvolution_backward_data_desc_init, kind,
         &source, &weights);
  } else {
    init(dnnl_dilated_convolution_backward_weights_desc_init, dnnl_dilated_deconvolution_backward_weights_desc_init,
         kind, &source, &weights, nullptr);
  }
  return operation;
}

template <class T, class Create>
auto owned(dnnl_status_t (*destroy)(T*), const Create& create) {
  T* handle = nullptr;
  require_success(create(&handle));
  return std::shared_ptr<T>{handle, destroy};
}

// `data` holds the source, the weights and the destination, and the direction says which is overwritten.
void run_onednn(const Layer& layer, Direction direction, const Three<float*>& data) {
  const auto engine = owned(dnnl_engine_destroy, [](auto* made) { return dnnl_engine_create(made, dnnl_cpu, 0); });
  const auto plan_for = [&](Direction wanted, const_dnnl_primitive_desc_t forward) {
    const dnnl_convolution_desc_t operation = operation_of(layer, wanted);
    return owned(dnnl_primitive_desc_destroy, [&](auto* made) {
      return dnnl_primitive_desc_create(made, &operation, nullptr, engine.get(), forward);
    });
  };
  const auto forward = plan_for(Direction::forward, nullptr);
  const auto plan = direction == Direction::forward ? forward : plan_for(direction, forward.get());
  const auto primitive =
      owned(dnnl_primitive_destroy, [&](auto* made) { return dnnl_primitive_create(made, plan.get()); });
  const Three<int> roles{direction == Direction::backward_data ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC,
                         direction == Direction::backward_weights ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS,
                         direction == Direction::forward ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST};
  Three<std::shared_ptr<dnnl_memory>> memories;
  Three<dnnl_exec_arg_t> arguments{};
  for (std::size_t i = 0; i < 3; ++i) {
    memories.at(i) = owned(dnnl_memory_destroy, [&](auto* made) {
      return dnnl_memory_create(made, &layer.memory.at(i), engine.get(), data.at(i));
    });
    arguments.at(i) = {roles.at(i), memories.at(i).get()};
  }
  const auto stream = owned(dnnl_stream_destroy,
                            [&](auto* made) { return dnnl_stream_create(made, engine.get(), dnnl_stream_in_order); });
  require_success(dnnl_primitive_execute(primitive.get(), stream.get(), 3, arguments.data()));
  require_success(dnnl_stream_wait(stream.get()));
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
  run_onednn(layer, direction, {theirs[0].data(), theirs[1].data(), theirs[2].data()});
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
  for (std::uint64_t seed = 0; seed < test::shapes_to_try(18); ++seed) {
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
    const auto lengths = [](const dnnl_memory_desc_t& memory) { return Lengths{memory.dims, memory.dims + 4}; };
    CHECK(lengths(layer.memory[0]) == Lengths{2, 6, 5, 4});
    CHECK(lengths(layer.memory[2]) == Lengths{2, 10, 10, 14});
    check_reference(runner, conv, layer, test::directions.at(bit));
  }
}

#else

TEST_CASE("the conv reference agrees with oneDNN") {
  static_cast<void>(test::skipped_unless(false, "this test is written for oneDNN 2"));
}

#endif

}  // namespace
}  // namespace tunefarm
