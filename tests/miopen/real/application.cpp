// An application of MIOpen's public API, for the checks against the real library.
// usage: application calls               A few ordinary convolutions: a Find and a run in each direction, as PyTorch
// does.
//        application random SEED COUNT   A Find of each of COUNT awkward ones, after a line "call N" on standard error.
//        That
//                                        line ends in "padded" if the call has output padding.

#include <hip/hip_runtime_api.h>
#include <miopen/miopen.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

namespace {

using Numbers = std::vector<int>;

enum class Direction { forward, backward_data, backward_weights };

// MIOpen takes a tensor's layout either by name or as strides, and does not treat the two alike.
struct Tensor {
  miopenDataType_t type = miopenFloat;
  Numbers lengths{};  // N, C, then the spatial ones.
  std::string layout = "NCHW";
  bool by_strides = true;
};

struct Convolution {
  Tensor x{}, w{}, y{};
  Numbers pads{}, strides{}, dilations{};
  Numbers output_pads{};  // Only for a transposed one.
  int groups = 1;
};

template <class Status>
void check(Status status, std::source_location place = std::source_location::current()) {
  if (status == Status{}) return;
  std::fprintf(stderr, "application.cpp:%u: status %d\n", place.line(), static_cast<int>(status));
  std::exit(1);
}

Numbers packed_strides(const Tensor& tensor) {
  const std::string_view dimensions = tensor.lengths.size() == 4 ? "NCHW" : "NCDHW";
  Numbers strides(dimensions.size());
  int stride = 1;
  for (auto letter = tensor.layout.rbegin(); letter != tensor.layout.rend(); ++letter) {
    strides[dimensions.find(*letter)] = stride;
    stride *= tensor.lengths[dimensions.find(*letter)];
  }
  return strides;
}

miopenTensorLayout_t layout_named(std::string_view name) {
  if (name == "NCHW") return miopenTensorNCHW;
  if (name == "NHWC") return miopenTensorNHWC;
  if (name == "CHWN") return miopenTensorCHWN;
  return name == "NCDHW" ? miopenTensorNCDHW : miopenTensorNDHWC;
}

struct Buffer {
  explicit Buffer(std::size_t size) : bytes{size} {
    if (bytes > 0) check(hipMalloc(&data, bytes));
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { check(hipFree(data)); }

  std::size_t bytes;
  void* data = nullptr;
};

struct DeviceTensor {
  explicit DeviceTensor(const Tensor& tensor) : descriptor{describe(tensor)}, buffer{bytes_of(descriptor)} {}
  ~DeviceTensor() { miopenDestroyTensorDescriptor(descriptor); }

  static miopenTensorDescriptor_t describe(const Tensor& tensor) {
    miopenTensorDescriptor_t made{};
    check(miopenCreateTensorDescriptor(&made));
    const int rank = static_cast<int>(tensor.lengths.size());
    check(tensor.by_strides
              ? miopenSetTensorDescriptor(made, tensor.type, rank, tensor.lengths.data(), packed_strides(tensor).data())
              : miopenSetNdTensorDescriptorWithLayout(made, tensor.type, layout_named(tensor.layout),
                                                      tensor.lengths.data(), rank));
    return made;
  }

  static std::size_t bytes_of(miopenTensorDescriptor_t described) {
    std::size_t bytes = 0;
    check(miopenGetTensorNumBytes(described, &bytes));
    return bytes;
  }

  miopenTensorDescriptor_t descriptor;
  Buffer buffer;
};

class Call {
 public:
  Call(miopenHandle_t handle, const Convolution& conv, Direction direction)
      : handle_{handle}, direction_{direction}, x_{conv.x}, w_{conv.w}, y_{conv.y} {
    const int rank = static_cast<int>(conv.pads.size());
    const bool transposed = !conv.output_pads.empty();
    check(miopenCreateConvolutionDescriptor(&conv_));
    check(miopenInitConvolutionNdDescriptor(conv_, rank, conv.pads.data(), conv.strides.data(), conv.dilations.data(),
                                            transposed ? miopenTranspose : miopenConvolution));
    check(miopenSetConvolutionGroupCount(conv_, conv.groups));
    if (transposed) check(miopenSetTransposeConvNdOutputPadding(conv_, rank, conv.output_pads.data()));
  }
  ~Call() { miopenDestroyConvolutionDescriptor(conv_); }

  [[nodiscard]] std::size_t workspace_bytes() const {
    const auto [x, w, y] = descriptors();
    std::size_t bytes = 0;
    switch (direction_) {
      case Direction::forward: check(miopenConvolutionForwardGetWorkSpaceSize(handle_, w, x, conv_, y, &bytes)); break;
      case Direction::backward_data:
        check(miopenConvolutionBackwardDataGetWorkSpaceSize(handle_, y, w, conv_, x, &bytes));
        break;
      case Direction::backward_weights:
        check(miopenConvolutionBackwardWeightsGetWorkSpaceSize(handle_, y, x, conv_, w, &bytes));
    }
    return bytes;
  }

  miopenStatus_t find(const Buffer& work) {
    const auto [x, w, y] = descriptors();
    const auto [xs, ws, ys] = data();
    int found = 0;
    if (direction_ == Direction::forward) {
      return miopenFindConvolutionForwardAlgorithm(handle_, x, xs, w, ws, conv_, y, ys, 1, &found, &best_, work.data,
                                                   work.bytes, false);
    }
    if (direction_ == Direction::backward_data) {
      return miopenFindConvolutionBackwardDataAlgorithm(handle_, y, ys, w, ws, conv_, x, xs, 1, &found, &best_,
                                                        work.data, work.bytes, false);
    }
    return miopenFindConvolutionBackwardWeightsAlgorithm(handle_, y, ys, x, xs, conv_, w, ws, 1, &found, &best_,
                                                         work.data, work.bytes, false);
  }

  // The same through the Find 2.0 API.
  miopenStatus_t find_solutions() {
    constexpr std::array directions{miopenProblemDirectionForward, miopenProblemDirectionBackward,
                                    miopenProblemDirectionBackwardWeights};
    const auto [x, w, y] = descriptors();
    miopenProblem_t problem{};
    check(miopenCreateConvProblem(&problem, conv_, directions.at(static_cast<std::size_t>(direction_))));
    check(miopenSetProblemTensorDescriptor(problem, miopenTensorConvolutionX, x));
    check(miopenSetProblemTensorDescriptor(problem, miopenTensorConvolutionW, w));
    check(miopenSetProblemTensorDescriptor(problem, miopenTensorConvolutionY, y));
    miopenSolution_t solution{};
    std::size_t found = 0;
    const miopenStatus_t status = miopenFindSolutions(handle_, problem, nullptr, &solution, &found, 1);
    if (found > 0) check(miopenDestroySolution(solution));
    check(miopenDestroyProblem(problem));
    return status;
  }

  // With the algorithm that `find` chose.
  miopenStatus_t run(const Buffer& work) {
    const auto [x, w, y] = descriptors();
    const auto [xs, ws, ys] = data();
    const float one = 1;
    const float zero = 0;
    if (direction_ == Direction::forward) {
      return miopenConvolutionForward(handle_, &one, x, xs, w, ws, conv_, best_.fwd_algo, &zero, y, ys, work.data,
                                      work.bytes);
    }
    if (direction_ == Direction::backward_data) {
      return miopenConvolutionBackwardData(handle_, &one, y, ys, w, ws, conv_, best_.bwd_data_algo, &zero, x, xs,
                                           work.data, work.bytes);
    }
    return miopenConvolutionBackwardWeights(handle_, &one, y, ys, x, xs, conv_, best_.bwd_weights_algo, &zero, w, ws,
                                            work.data, work.bytes);
  }

 private:
  [[nodiscard]] std::array<miopenTensorDescriptor_t, 3> descriptors() const {
    return {x_.descriptor, w_.descriptor, y_.descriptor};
  }
  [[nodiscard]] std::array<void*, 3> data() const { return {x_.buffer.data, w_.buffer.data, y_.buffer.data}; }

  miopenHandle_t handle_;
  Direction direction_;
  DeviceTensor x_, w_, y_;
  miopenConvolutionDescriptor_t conv_{};
  miopenConvAlgoPerf_t best_{};
};

// The output is as large as the input.
Convolution square(int n, int c, int k, int length, int filter) {
  return {.x = {.lengths = {n, c, length, length}},
          .w = {.lengths = {k, c, filter, filter}},
          .y = {.lengths = {n, k, length, length}},
          .pads = {filter / 2, filter / 2},
          .strides = {1, 1},
          .dilations = {1, 1}};
}

void make_ordinary_calls(miopenHandle_t handle) {
  for (const Convolution& conv : {square(4, 16, 32, 14, 1), square(4, 16, 16, 14, 3)}) {
    for (const Direction direction : {Direction::forward, Direction::backward_data, Direction::backward_weights}) {
      Call call{handle, conv, direction};
      const Buffer workspace{call.workspace_bytes()};
      check(call.find(workspace));
      check(call.run(workspace));
    }
  }
}

// The standard's distributions differ between libraries, and a seed's calls must not.
class Dice {
 public:
  explicit Dice(unsigned long seed) : engine_{seed} {}

  int between(int least, int most) { return least + static_cast<int>(engine_() % (most - least + 1)); }
  bool one_in(int count) { return between(1, count) == 1; }
  int often_one(int most) { return one_in(3) ? 1 : between(1, most); }
  template <class T>
  T among(const std::vector<T>& choices) {
    return choices[engine_() % choices.size()];
  }

 private:
  std::mt19937_64 engine_;
};

void add_axis(Dice& dice, bool transposed, Convolution& conv) {
  const int filter = dice.often_one(5);
  const int stride = dice.often_one(3);
  const int dilation = dice.one_in(4) ? 2 : 1;
  const int reach = dilation * (filter - 1) + 1;
  const int pad = dice.between(0, reach / 2);
  const int remainder = dice.one_in(2) ? 0 : dice.between(0, stride - 1);
  int shorter = dice.often_one(9);
  const auto longer = [&] { return stride * (shorter - 1) + reach - 2 * pad + remainder; };
  while (longer() < 1) ++shorter;
  conv.x.lengths.push_back(transposed ? shorter : longer());
  conv.y.lengths.push_back(transposed ? longer() : shorter);
  conv.w.lengths.push_back(filter);
  conv.pads.push_back(pad);
  conv.strides.push_back(stride);
  conv.dilations.push_back(dilation);
  if (transposed) conv.output_pads.push_back(remainder);
}

Convolution awkward_convolution(Dice& dice, Direction direction) {
  const bool transposed = dice.one_in(3);
  const int rank = dice.one_in(3) ? 3 : 2;
  Convolution conv{.groups = dice.one_in(2) ? 1 : dice.between(2, 4)};
  const int n = dice.often_one(64);
  const int c = conv.groups * dice.often_one(8);
  const int k = conv.groups * dice.often_one(8);
  conv.x.lengths = {n, c};
  conv.w.lengths = transposed ? Numbers{c, k / conv.groups} : Numbers{k, c / conv.groups};
  conv.y.lengths = {n, k};
  for (int axis = 0; axis < rank; ++axis) add_axis(dice, transposed, conv);

  const auto layouts = rank == 2 ? std::vector<std::string>{"NCHW", "NCHW", "NHWC", "NHWC", "CHWN"}
                                 : std::vector<std::string>{"NCDHW", "NDHWC"};
  const std::string usual = dice.among(layouts);
  const bool is_mixed = dice.one_in(3);
  const bool is_integer = direction == Direction::forward && !transposed && dice.one_in(8);
  const miopenDataType_t type =
      is_integer ? miopenInt8 : dice.among<miopenDataType_t>({miopenFloat, miopenHalf, miopenBFloat16});
  for (Tensor* tensor : {&conv.x, &conv.w, &conv.y}) {
    tensor->type = is_integer && tensor == &conv.y ? miopenInt32 : type;
    tensor->layout = is_mixed ? dice.among(layouts) : usual;
    tensor->by_strides = !dice.one_in(3);
  }
  return conv;
}

void make_awkward_calls(miopenHandle_t handle, unsigned long seed, int count) {
  Dice dice{seed};
  for (int i = 0; i < count; ++i) {
    const auto direction = static_cast<Direction>(dice.between(0, 2));
    const Convolution conv = awkward_convolution(dice, direction);
    const bool is_padded = std::ranges::any_of(conv.output_pads, [](int pad) { return pad > 0; });
    std::fprintf(stderr, "call %d%s\n", i, is_padded ? " padded" : "");
    // These may fail for want of a solver: MIOpen has logged the call and looked up its key by then.
    Call call{handle, conv, direction};
    const Buffer no_workspace{0};
    if (dice.one_in(4)) {
      call.find_solutions();
    } else {
      call.find(no_workspace);
      call.run(no_workspace);
    }
  }
}

}  // namespace

int main(int count, char** words) {
  const std::vector<std::string> arguments{words + 1, words + count};
  const bool is_random = arguments.size() == 3 && arguments[0] == "random";
  if (!is_random && arguments != std::vector<std::string>{"calls"}) {
    std::fputs("usage: application calls | application random SEED COUNT\n", stderr);
    return 2;
  }
  miopenHandle_t handle{};
  check(miopenCreate(&handle));
  if (is_random) {
    make_awkward_calls(handle, std::stoul(arguments[1]), std::stoi(arguments[2]));
  } else {
    make_ordinary_calls(handle);
  }
  check(miopenDestroy(handle));
}
