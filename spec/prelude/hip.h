// The rest of the prelude for hiprtc and hipcc. What only some ROCm versions declare is replaced through a macro, so
// that the same text serves them all.

// hiprtc's own name expressions fail in ROCm 5 for template arguments that are not spelled canonically. The
// relocation that fills this pointer names the kernel instead.
#define TUNEFARM_EXPORT(name, ...)     \
  extern "C" {                         \
  __device__ auto name = &__VA_ARGS__; \
  }

#ifdef TUNEFARM_OFFLINE
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
#endif

#ifndef assert
#define assert(...) ((__VA_ARGS__) ? static_cast<void>(0) : __builtin_trap())
#endif
#define __trap() __builtin_trap()

#if defined(TUNEFARM_OFFLINE) && __has_include(<hip/hip_bf16.h>)
#include <hip/hip_bf16.h>
#define __nv_bfloat16 __hip_bfloat16
#define __nv_bfloat162 __hip_bfloat162
#else
struct tunefarm_bfloat16 {
  uint16_t data;

  tunefarm_bfloat16() = default;
  // Rounds to nearest, ties to even. A NaN stays one.
  __device__ tunefarm_bfloat16(float value) {
    const uint32_t bits = __float_as_uint(value);
    const bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    data = static_cast<uint16_t>((is_nan ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
  }
  __device__ operator float() const { return __uint_as_float(static_cast<uint32_t>(data) << 16); }

  __device__ tunefarm_bfloat16& operator+=(float other) { return *this = *this + other; }
  __device__ tunefarm_bfloat16& operator-=(float other) { return *this = *this - other; }
  __device__ tunefarm_bfloat16& operator*=(float other) { return *this = *this * other; }
  __device__ tunefarm_bfloat16& operator/=(float other) { return *this = *this / other; }
};

struct alignas(4) tunefarm_bfloat162 {
  tunefarm_bfloat16 x, y;
};

#ifndef TUNEFARM_OFFLINE
#define hip_bfloat16 tunefarm_bfloat16
#endif
#define __hip_bfloat16 tunefarm_bfloat16
#define __nv_bfloat16 tunefarm_bfloat16
#define __hip_bfloat162 tunefarm_bfloat162
#define __nv_bfloat162 tunefarm_bfloat162

__device__ inline tunefarm_bfloat16 tunefarm_to_bfloat16(float value) { return value; }
__device__ inline float tunefarm_from_bfloat16(tunefarm_bfloat16 value) { return value; }
__device__ inline tunefarm_bfloat162 tunefarm_to_bfloat162(float x, float y) { return {x, y}; }
__device__ inline tunefarm_bfloat162 tunefarm_to_bfloat162(float2 pair) { return {float{pair.x}, float{pair.y}}; }
__device__ inline float2 tunefarm_from_bfloat162(tunefarm_bfloat162 pair) { return make_float2(pair.x, pair.y); }
#define __float2bfloat16 tunefarm_to_bfloat16
#define __float2bfloat16_rn tunefarm_to_bfloat16
#define __bfloat162float tunefarm_from_bfloat16
#define __floats2bfloat162_rn tunefarm_to_bfloat162
#define __float22bfloat162_rn tunefarm_to_bfloat162
#define __bfloat1622float2 tunefarm_from_bfloat162

#define TUNEFARM_BFLOAT16(op, one, two)                                                                \
  __device__ inline tunefarm_bfloat16 one(tunefarm_bfloat16 a, tunefarm_bfloat16 b) { return a op b; } \
  __device__ inline tunefarm_bfloat162 two(tunefarm_bfloat162 a, tunefarm_bfloat162 b) {               \
    return {a.x op b.x, a.y op b.y};                                                                   \
  }
TUNEFARM_BFLOAT16(+, __hadd, __hadd2)
TUNEFARM_BFLOAT16(-, __hsub, __hsub2)
TUNEFARM_BFLOAT16(*, __hmul, __hmul2)
#undef TUNEFARM_BFLOAT16
__device__ inline tunefarm_bfloat162 __hfma2(tunefarm_bfloat162 a, tunefarm_bfloat162 b, tunefarm_bfloat162 c) {
  return {fmaf(a.x, b.x, c.x), fmaf(a.y, b.y, c.y)};
}
__device__ inline float __low2float(tunefarm_bfloat162 pair) { return pair.x; }
__device__ inline float __high2float(tunefarm_bfloat162 pair) { return pair.y; }
#endif
#define nv_bfloat16 __nv_bfloat16
#define nv_bfloat162 __nv_bfloat162

// Templates, so that the compiler's own overloads win where it has them.
template <class T>
__device__ inline T __ldg(const T* pointer) {
  return *pointer;
}
template <class = void>
__device__ inline __half __hmax(__half a, __half b) {
  return __float2half(fmaxf(__half2float(a), __half2float(b)));
}
template <class = void>
__device__ inline __half __hmin(__half a, __half b) {
  return __float2half(fminf(__half2float(a), __half2float(b)));
}

// Moves a value of any type between lanes, a word at a time. The lanes of a wave run in step, so masks are ignored.
#define TUNEFARM_SHUFFLE(name)                                                                   \
  template <class T>                                                                             \
  __device__ inline T tunefarm##name(T value, int lane, int width = warpSize) {                  \
    int words[(sizeof(T) + 3) / 4] = {};                                                         \
    __builtin_memcpy(words, &value, sizeof(T));                                                  \
    for (int& word : words) word = name(word, lane, width);                                      \
    __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));                              \
    return value;                                                                                \
  }                                                                                              \
  template <class T>                                                                             \
  __device__ inline T tunefarm##name##_sync(uint64_t, T value, int lane, int width = warpSize) { \
    return tunefarm##name(value, lane, width);                                                   \
  }
TUNEFARM_SHUFFLE(__shfl)
TUNEFARM_SHUFFLE(__shfl_up)
TUNEFARM_SHUFFLE(__shfl_down)
TUNEFARM_SHUFFLE(__shfl_xor)
#undef TUNEFARM_SHUFFLE
#define __shfl tunefarm__shfl
#define __shfl_up tunefarm__shfl_up
#define __shfl_down tunefarm__shfl_down
#define __shfl_xor tunefarm__shfl_xor
#define __shfl_sync tunefarm__shfl_sync
#define __shfl_up_sync tunefarm__shfl_up_sync
#define __shfl_down_sync tunefarm__shfl_down_sync
#define __shfl_xor_sync tunefarm__shfl_xor_sync

__device__ inline void tunefarm_syncwarp(uint64_t = 0) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
#define __syncwarp tunefarm_syncwarp
#define __activemask() __ballot(1)
#define __ballot_sync(mask, ...) (static_cast<void>(mask), __ballot(__VA_ARGS__))
#define __any_sync(mask, ...) (static_cast<void>(mask), __any(__VA_ARGS__))
#define __all_sync(mask, ...) (static_cast<void>(mask), __all(__VA_ARGS__))
