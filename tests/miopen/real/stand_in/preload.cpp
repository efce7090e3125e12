// A test double that is loaded before the real MIOpen. Since no kernel runs, it computes each convolution on the CPU
// once MIOpen has launched it. It also undoes two things that are particular to Debian's build.

#include <dlfcn.h>
#include <miopen/miopen.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace {

// Along N, C, D, H and W.
using Index = std::array<int, 5>;

struct Tensor {
  Tensor(miopenTensorDescriptor_t descriptor, const void* elements) : data{const_cast<void*>(elements)} {
    int rank = 0;
    miopenGetTensorDescriptorSize(descriptor, &rank);
    miopenGetTensorDescriptor(descriptor, &type, lengths.data(), strides.data());
    if (rank == 5) return;
    lengths = {lengths[0], lengths[1], 1, lengths[2], lengths[3]};
    strides = {strides[0], strides[1], 0, strides[2], strides[3]};
  }

  [[nodiscard]] std::size_t size() const {
    return std::size_t{1} * lengths[0] * lengths[1] * lengths[2] * lengths[3] * lengths[4];
  }
  [[nodiscard]] std::size_t offset(const Index& at) const {
    std::size_t sum = 0;
    for (int i = 0; i < 5; ++i) sum += std::size_t{1} * at[i] * strides[i];
    return sum;
  }
  template <class Visit>
  void visit(const Visit& use) const {
    if (type == miopenHalf) return use(static_cast<_Float16*>(data));
    if (type == miopenBFloat16) return use(static_cast<__bf16*>(data));
    if (type == miopenInt8) return use(static_cast<std::int8_t*>(data));
    if (type == miopenInt32) return use(static_cast<std::int32_t*>(data));
    use(static_cast<float*>(data));
  }

  [[nodiscard]] std::string_view content() const {
    std::size_t width = 0;
    visit([&](auto* elements) { width = sizeof *elements; });
    return {static_cast<const char*>(data), size() * width};
  }
  [[nodiscard]] std::string fingerprint(bool with_content) const {
    std::string text =
        std::to_string(with_content ? std::hash<std::string_view>{}(content()) + type : static_cast<std::size_t>(type));
    for (int i = 0; i < 5; ++i) text += " " + std::to_string(lengths[i]) + " " + std::to_string(strides[i]);
    return text;
  }

  void* data;
  miopenDataType_t type{};
  Index lengths{};
  Index strides{};
};

enum Written { x, w, y };

void convolve(miopenConvolutionDescriptor_t descriptor, const std::array<Tensor, 3>& tensors, Written written) {
  if (getenv("STAND_IN_BROKEN") != nullptr) return;
  int rank = 0;
  int groups = 1;
  miopenConvolutionMode_t mode{};
  std::array<int, 3> pad{0, 0, 0};
  std::array<int, 3> stride{1, 1, 1};
  std::array<int, 3> dilation{1, 1, 1};
  miopenGetConvolutionSpatialDim(descriptor, &rank);
  miopenGetConvolutionNdDescriptor(descriptor, rank, &rank, &pad[3 - rank], &stride[3 - rank], &dilation[3 - rank],
                                   &mode);
  miopenGetConvolutionGroupCount(descriptor, &groups);
  if (mode == miopenTranspose) return;

  // A search runs many configs on the same inputs.
  static std::map<std::size_t, std::string> known;
  std::string problem{reinterpret_cast<const char*>(&written), sizeof written};
  for (const auto& numbers : {pad, stride, dilation})
    problem.append(reinterpret_cast<const char*>(&numbers), sizeof numbers);
  for (const Written each : {x, w, y}) problem += tensors[each].fingerprint(each != written);
  std::string& result = known[std::hash<std::string>{}(problem)];
  if (!result.empty()) return static_cast<void>(result.copy(static_cast<char*>(tensors[written].data), result.size()));

  std::array<std::vector<double>, 3> values;
  for (const Written each : {x, w, y}) {
    values[each].resize(tensors[each].size());
    if (each == written) continue;
    tensors[each].visit([&](auto* data) { std::copy_n(data, values[each].size(), values[each].begin()); });
  }
  const auto next = [](Index& at, const Index& lengths, int first) {
    for (int i = 4; i >= first; at[i--] = 0) {
      if (++at[i] < lengths[i]) return true;
    }
    return false;
  };
  Index out{};
  do {
    Index tap{out[1]};
    do {
      Index in{out[0], out[1] / (tensors[y].lengths[1] / groups) * tensors[w].lengths[1] + tap[1]};
      bool is_inside = true;
      for (int i = 2; i < 5; ++i) {
        in[i] = out[i] * stride[i - 2] + tap[i] * dilation[i - 2] - pad[i - 2];
        is_inside = is_inside && in[i] >= 0 && in[i] < tensors[x].lengths[i];
      }
      if (!is_inside) continue;
      const std::array at{tensors[x].offset(in), tensors[w].offset(tap), tensors[y].offset(out)};
      const int a = (written + 1) % 3;
      const int b = (written + 2) % 3;
      values[written][at[written]] += values[a][at[a]] * values[b][at[b]];
    } while (next(tap, tensors[w].lengths, 1));
  } while (next(out, tensors[y].lengths, 0));
  tensors[written].visit([&]<class T>(T* data) {
    for (const double value : values[written])
      *data++ = std::is_integral_v<T> ? static_cast<T>(std::llround(value)) : static_cast<T>(value);
  });
  result = tensors[written].content();
}

template <class Function>
Function* original(Function& /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

using Described = miopenTensorDescriptor_t;
using Conv = miopenConvolutionDescriptor_t;

// Each direction has two entry points, which read the tensors a and b and write c.
#define STAND_IN(NAME, ALGORITHM, WRITTEN, IMMEDIATE_TENSORS, ...)                                                \
  miopenStatus_t NAME##Immediate(miopenHandle_t handle, Described ad, const void* a, Described bd, const void* b, \
                                 Conv conv, Described cd, void* c, void* space, size_t bytes, uint64_t id) {      \
    const auto status =                                                                                           \
        original(NAME##Immediate, #NAME "Immediate")(handle, ad, a, bd, b, conv, cd, c, space, bytes, id);        \
    if (status == miopenStatusSuccess) convolve(conv, IMMEDIATE_TENSORS, WRITTEN);                                \
    return status;                                                                                                \
  }                                                                                                               \
  miopenStatus_t NAME(miopenHandle_t handle, const void* alpha, Described ad, const void* a, Described bd,        \
                      const void* b, Conv conv, ALGORITHM algorithm, const void* beta, Described cd, void* c,     \
                      void* space, size_t bytes) {                                                                \
    const auto status =                                                                                           \
        original(NAME, #NAME)(handle, alpha, ad, a, bd, b, conv, algorithm, beta, cd, c, space, bytes);           \
    if (status == miopenStatusSuccess) convolve(conv, __VA_ARGS__, WRITTEN);                                      \
    return status;                                                                                                \
  }
#define XWY(X, W, Y) (std::array{Tensor{X##d, X}, Tensor{W##d, W}, Tensor{Y##d, Y}})

STAND_IN(miopenConvolutionForward, miopenConvFwdAlgorithm_t, y, XWY(b, a, c), XWY(a, b, c))
STAND_IN(miopenConvolutionBackwardData, miopenConvBwdDataAlgorithm_t, x, XWY(c, b, a), XWY(c, b, a))
STAND_IN(miopenConvolutionBackwardWeights, miopenConvBwdWeightsAlgorithm_t, w, XWY(b, c, a), XWY(b, c, a))

namespace miopen {

// Debian removes the assembly sources, which the canned compiler does not read.
std::string_view GetKernelSrc(const std::filesystem::path& name) {  // NOLINT(readability-identifier-naming)
  if (name.extension() == ".s") return "\n";
  return original(GetKernelSrc, "_ZN6miopen12GetKernelSrcERKNSt10filesystem7__cxx114pathE")(name);
}

}  // namespace miopen

// Debian turns the system find-db off, by having GetInstalledPath give nothing.
#define FIND_DB "_ZN6miopen14FindDbRecord_tINS_11MultiFileDbINS_13ReadonlyRamDbENS_5RamDbELb0EEEE"
#define ARGUMENTS "ERKNS_6HandleERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
std::filesystem::path installed_path(const void* handle,
                                     const void* suffix) asm(FIND_DB "16GetInstalledPath" ARGUMENTS);
std::filesystem::path installed_path(const void* handle, const void* suffix) {
  return original(installed_path, FIND_DB "20GetInstalledPathFile" ARGUMENTS)(handle, suffix);
}
