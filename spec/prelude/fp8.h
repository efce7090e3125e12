// The floats of 8 bits, in software, where a vendor's header is not to be had. It replaces their #include, where a
// config's macros are defined already, so its own names have a prefix.
#ifndef TUNEFARM_FP8
#define TUNEFARM_FP8

// `tunefarm_largest` is the bits of the largest finite value. A format with no negative zero has its NaN there.
template <int tunefarm_fraction, int tunefarm_bias, int tunefarm_largest, bool tunefarm_has_negative_zero>
struct tunefarm_float8 {
  unsigned char __x;

  tunefarm_float8() = default;
  // Rounds to nearest, ties to even, and saturates.
  __device__ explicit tunefarm_float8(float tunefarm_value) {
    const int tunefarm_word = __float_as_int(tunefarm_value);
    const int tunefarm_exponent = min(max((tunefarm_word >> 23 & 0xFF) - 127, 1 - tunefarm_bias), 2 * tunefarm_bias);
    const float tunefarm_digits = rintf(ldexpf(fabsf(tunefarm_value), tunefarm_fraction - tunefarm_exponent));
    const int tunefarm_bits = static_cast<int>(
        fminf(tunefarm_largest, ((tunefarm_exponent + tunefarm_bias - 1) << tunefarm_fraction) + tunefarm_digits));
    __x = tunefarm_bits | (tunefarm_word < 0 && (tunefarm_has_negative_zero || tunefarm_bits != 0) ? 0x80 : 0);
    if (tunefarm_value != tunefarm_value) __x = tunefarm_has_negative_zero ? 0x7F : 0x80;
  }

  __device__ operator float() const {
    const int tunefarm_bits = __x & 0x7F;
    const int tunefarm_exponent = max(1, tunefarm_bits >> tunefarm_fraction);
    float tunefarm_value = ldexpf(static_cast<float>(tunefarm_bits - ((tunefarm_exponent - 1) << tunefarm_fraction)),
                                  tunefarm_exponent - tunefarm_bias - tunefarm_fraction);
    if (tunefarm_bits > tunefarm_largest) tunefarm_value = tunefarm_bits == 0x7C ? INFINITY : NAN;
    if (__x == 0x80 && !tunefarm_has_negative_zero) tunefarm_value = NAN;
    return __x >= 0x80 ? -tunefarm_value : tunefarm_value;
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
