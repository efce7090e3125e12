// The floats of 8 bits, in software, where a vendor's header is not to be had. It replaces their #include.
#ifndef TUNEFARM_FP8
#define TUNEFARM_FP8

// `largest` is the bits of the largest finite value. A format with no negative zero has its NaN there.
template <int fraction, int bias, int largest, bool has_negative_zero>
struct tunefarm_float8 {
  unsigned char __x;

  tunefarm_float8() = default;
  // Rounds to nearest, ties to even, and saturates.
  __device__ explicit tunefarm_float8(float value) {
    const int word = __float_as_int(value);
    const int exponent = min(max((word >> 23 & 0xFF) - 127, 1 - bias), 2 * bias);
    const float digits = rintf(ldexpf(fabsf(value), fraction - exponent));
    const int bits = static_cast<int>(fminf(largest, ((exponent + bias - 1) << fraction) + digits));
    __x = bits | (word < 0 && (has_negative_zero || bits != 0) ? 0x80 : 0);
    if (value != value) __x = has_negative_zero ? 0x7F : 0x80;
  }

  __device__ operator float() const {
    const int bits = __x & 0x7F;
    const int exponent = max(1, bits >> fraction);
    float value = ldexpf(static_cast<float>(bits - ((exponent - 1) << fraction)), exponent - bias - fraction);
    if (bits > largest) value = bits == 0x7C ? INFINITY : NAN;
    if (__x == 0x80 && !has_negative_zero) value = NAN;
    return __x >= 0x80 ? -value : value;
  }
};

#ifndef __CUDACC__
typedef unsigned char __nv_fp8_storage_t;
using __nv_fp8_e4m3 = tunefarm_float8<3, 7, 0x7E, true>;
using __nv_fp8_e5m2 = tunefarm_float8<2, 15, 0x7B, true>;
#endif
#if defined(TUNEFARM_CPU) || defined(__CUDACC__)
typedef unsigned char __hip_fp8_storage_t;
using __hip_fp8_e4m3 = tunefarm_float8<3, 7, 0x7E, true>;
using __hip_fp8_e5m2 = tunefarm_float8<2, 15, 0x7B, true>;
using __hip_fp8_e4m3_fnuz = tunefarm_float8<3, 8, 0x7F, false>;
using __hip_fp8_e5m2_fnuz = tunefarm_float8<2, 16, 0x7F, false>;
#endif
#endif
