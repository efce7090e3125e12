#include "worker/verify/on_device/checker.h"

#include <bit>
#include <cstring>

#include "common/base/embedded.h"

namespace tunefarm {
const EmbeddedFiles& embedded_checker();
}

namespace tunefarm::executor {

struct DeviceCopy {
  std::optional<std::uint64_t> digest;
  std::optional<std::unique_ptr<Buffer>> buffer;  // Nothing until it is asked for.
};

namespace {

constexpr std::string_view words_of_cpp = R"(
#define KERNEL extern "C" __global__
#define DEVICE __device__
#define GLOBAL
#define COUNT unsigned long long
#define THREAD ((COUNT)blockIdx.x * blockDim.x + threadIdx.x)
#define THREADS ((COUNT)gridDim.x * blockDim.x)
#define AS_FLOAT __uint_as_float
#define AS_BITS __float_as_uint
#define ATOMIC_ADD atomicAdd
#define ATOMIC_MAX atomicMax
#define HAS_DOUBLE 1
)";

constexpr std::string_view words_of_opencl = R"(
#define KERNEL __kernel
#define DEVICE
#define GLOBAL __global
#define COUNT ulong
#define THREAD get_global_id(0)
#define THREADS get_global_size(0)
#define AS_FLOAT as_float
#define AS_BITS as_uint
#define ATOMIC_ADD atomic_add
#define ATOMIC_MAX atomic_max
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define HAS_DOUBLE 1
#endif
)";

enum Kernel { examining, copying };
enum class Kind : std::int32_t { digest, bits, fp32, fp16, bf16, fp64 };

Kind kind_of(DataType type) {
  switch (type) {
    case DataType::fp32: return Kind::fp32;
    case DataType::fp16: return Kind::fp16;
    case DataType::bf16: return Kind::bf16;
    case DataType::fp64: return Kind::fp64;
    default: return Kind::bits;
  }
}

struct Summary {
  std::uint32_t threads;
  float worst;
  std::uint32_t low, high;
};

// The same sum as in kernels.hip. A device that computes another clears nothing.
class Digest {
 public:
  // Only the last piece may end within a word.
  void add(std::span<const std::byte> bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += 4, ++words_) {
      std::uint32_t word = 0;
      if (at + 4 <= bytes.size()) {
        std::memcpy(&word, &bytes[at], 4);
      } else {
        std::memcpy(&word, &bytes[at], bytes.size() - at);
      }
      const auto place = static_cast<std::uint32_t>(mixed(static_cast<std::uint32_t>(words_) + 1) + (words_ >> 32));
      low_ += mixed(word ^ place);
      high_ += mixed(word * 0x9E3779B1 + place);
    }
  }
  [[nodiscard]] std::uint64_t value() const { return std::uint64_t{high_} << 32 | low_; }

 private:
  static std::uint32_t mixed(std::uint32_t bits) {
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6B;
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35;
    return bits ^ (bits >> 16);
  }

  std::uint64_t words_ = 0;
  std::uint32_t low_ = 0, high_ = 0;
};

template <class T>
KernelArgument scalar(T value) {
  return Bytes{{reinterpret_cast<const char*>(&value), sizeof value}};
}

DeviceCopy& copy_of(const Memory& content) {
  if (!content.on_device) content.on_device = std::make_shared<DeviceCopy>();
  return *content.on_device;
}

KernelCall with_arguments(KernelCall call, std::initializer_list<KernelArgument> more) {
  call.arguments.insert(call.arguments.end(), more);
  for (std::size_t at = 0; at < call.arguments.size(); ++at) call.parameters.push_back({at});
  return call;
}

}  // namespace

Compile Checker::request_for(const Target& target) {
  using enum DataType;
  std::string text{target.traits().language == Language::opencl ? words_of_opencl : words_of_cpp};
  text += embedded_checker().begin()->second;
  return {target,
          {.text = {text}},
          {.entries = {{"tunefarm_examine", {{}, {u64}, {u64}, {}, {i32}, {fp32}, {fp32}, {fp32}, {}, {i32}}},
                       {"tunefarm_copy", {{}, {u64}, {u64}, {}}}}}};
}

std::uint64_t Checker::digest_of(std::span<const std::byte> bytes, std::size_t begin) {
  std::vector<std::byte> words(begin % 4);
  words.insert(words.end(), bytes.begin(), bytes.end());
  Digest digest;
  digest.add(words);
  return digest.value();
}

std::uint64_t Checker::digest_of(const Memory& content, const Pulse& pulse) {
  std::optional<std::uint64_t>& known = copy_of(content).digest;
  if (known) return *known;
  Digest digest;
  for_each_piece(content.bytes().size(), pulse,
                 [&](std::size_t offset, std::size_t size) { digest.add(content.bytes().subspan(offset, size)); });
  return known.emplace(digest.value());
}

Checker::Checker(Device& device, const Target& target, const Compiled& code)
    : device_{device},
      module_{device.load(code.object)},
      kernels_{code.kernels},
      block_{std::min(256, target.limits.max_threads)},
      most_blocks_{4 * std::int64_t{std::max(1, target.compute_units)}} {
  for (const CompiledKernel& kernel : kernels_) {
    if (kernel.resources.max_threads > 0) block_ = std::min<std::int64_t>(block_, kernel.resources.max_threads);
  }
  const std::array<float, 4> values{1, 1.5, 1, 1};
  const std::unique_ptr<Buffer> got = device.allocate(sizeof values), expected = device.allocate(sizeof values);
  got->write(0, std::as_bytes(std::span{values}.first(2)));
  expected->write(0, std::as_bytes(std::span{values}.last(2)));
  const auto within = [&](double absolute) {
    return Question{{got.get(), 0, 8}, expected.get(), DataType::fp32, {.absolute = absolute}};
  };
  const std::vector<Finding> found = examine(std::array{within(1), within(0.25)});
  if (!found[0].error || found[1].error || found[0].digest != digest_of(std::as_bytes(std::span{values}.first(2))))
    throw Error{"its kernel gave a wrong answer"};
}

std::vector<Checker::Finding> Checker::examine(std::span<const Question> questions) {
  if (questions.empty()) return {};
  if (questions.size() > slots_) {
    summary_ = device_.allocate(questions.size() * sizeof(Summary));
    slots_ = questions.size();
  }
  std::vector<KernelCall> calls;
  for (const auto& [stretch, expected, type, bounds] : questions) {
    const auto bound = [](double value) { return scalar(static_cast<float>(std::min(value, 1e38))); };
    calls.push_back(with_arguments(
        call_on(examining, stretch),
        {BufferArgument{expected != nullptr ? expected : stretch.buffer},
         scalar(expected != nullptr ? kind_of(type) : Kind::digest), bound(bounds.absolute), bound(bounds.relative),
         bound(bounds.summing), BufferArgument{summary_.get()}, scalar(static_cast<std::int32_t>(calls.size()))}));
  }
  std::vector<Summary> summaries(questions.size());
  summary_->fill(0, summaries.size() * sizeof(Summary), std::byte{0});
  module_->run(calls, TimingMode::warm);
  summary_->read(0, std::as_writable_bytes(std::span{summaries}));
  std::vector<Finding> findings;
  for (const auto& [threads, worst, low, high] : summaries) {
    const bool passes = threads == calls[findings.size()].grid[0] * block_ && worst <= 1;
    findings.push_back({passes ? std::optional<double>{worst} : std::nullopt, std::uint64_t{high} << 32 | low});
  }
  return findings;
}

const Buffer* Checker::resident(const Memory& content, const Pulse& pulse) {
  std::optional<std::unique_ptr<Buffer>>& known = copy_of(content).buffer;
  if (known) return known->get();
  const std::span<const std::byte> bytes = content.bytes();
  // The kernels read whole words.
  const std::size_t size = bytes.size() / 4 * 4 + 4;
  known.emplace();
  if (device_.free_bytes() < kept_free_ + size) return nullptr;
  try {
    std::unique_ptr<Buffer> buffer = device_.allocate(size);
    for_each_piece(bytes.size(), pulse,
                   [&](std::size_t offset, std::size_t part) { buffer->write(offset, bytes.subspan(offset, part)); });
    return known.emplace(std::move(buffer)).get();
  } catch (const Error&) {
    return nullptr;  // Other programs may have taken the memory. A lost device shows in the next call.
  }
}

bool Checker::restore(const Stretch& stretch, const Memory& content, const Pulse& pulse) {
  const Buffer* copy = resident(content, pulse);
  if (copy == nullptr) return false;
  module_->run(std::array{with_arguments(call_on(copying, stretch), {BufferArgument{copy}})}, TimingMode::warm);
  if (examine(std::array{Question{stretch}}).front().digest == digest_of(content, pulse)) return true;
  copy_of(content).buffer.reset();
  return false;
}

KernelCall Checker::call_on(std::size_t kernel, const Stretch& stretch) const {
  constexpr std::int64_t bytes_for_each_thread = 64;
  const auto blocks = static_cast<std::int64_t>(stretch.end - stretch.begin) / (bytes_for_each_thread * block_);
  return {.symbol = kernels_.at(kernel).symbol,
          .grid = {std::clamp<std::int64_t>(blocks, 1, most_blocks_), 1, 1},
          .block = {block_, 1, 1},
          .arguments = {BufferArgument{stretch.buffer}, scalar<std::uint64_t>(stretch.begin),
                        scalar<std::uint64_t>(stretch.end)}};
}

}  // namespace tunefarm::executor
