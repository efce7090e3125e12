#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

// As much of HIP as the benchmark's kernels use. It shares nothing with tunefarm's own back end.

// In place of <cmath>, which takes longer to compile than the kernels.
extern "C" float expf(float) noexcept;
extern "C" float sqrtf(float) noexcept;

struct Index {
  int x = 0;
};
inline Index threadIdx, blockIdx, gridDim;
void __syncthreads();

#define __global__
#define __device__
#define __shared__ static __attribute__((section("shared_memory")))

inline int atomicAdd(int* total, int term) { return (*total += term) - term; }

struct __half {
  _Float16 value;
  __half() = default;
  explicit __half(float wide) : value{static_cast<_Float16>(wide)} {}
  operator float() const { return value; }
};

struct hip_bfloat16 {
  std::uint16_t bits;
  hip_bfloat16() = default;
  explicit hip_bfloat16(float wide) {
    std::uint32_t all = 0;
    std::memcpy(&all, &wide, sizeof all);
    bits = static_cast<std::uint16_t>(wide != wide ? 0x7FC0 : (all + 0x7FFF + (all >> 16 & 1)) >> 16);
  }
  operator float() const {
    const std::uint32_t all = std::uint32_t{bits} << 16;
    float wide = 0;
    std::memcpy(&wide, &all, sizeof wide);
    return wide;
  }
};

// One of a, b and y.
struct Operand {
  std::size_t size;  // In elements.
  std::size_t width;
  double epsilon;  // 0 for integers.
  double largest;  // That an input may hold; for an integer, 0 stands for any bits.
  void (*store)(void* element, double value);
  double (*load)(const void* element);
};

template <class T>
Operand operand_of(std::size_t size, double epsilon, double largest) {
  const auto store = [](void* element, double value) { *static_cast<T*>(element) = T(static_cast<float>(value)); };
  const auto load = [](const void* element) { return static_cast<double>(*static_cast<const T*>(element)); };
  return {size, sizeof(T), epsilon, largest, store, load};
}

using Kernel = void (*)(const void* a, const void* b, void* y);

struct Subject {
  Operand operands[3];
  int cols;
  int blocks;
  int threads;
  const Kernel* kernels;  // The right one, then its mutants.
  int kernel_count;
};

// The generated part of the program defines it.
extern const Subject subject;
