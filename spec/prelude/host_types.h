// Vectors, half and bfloat16.

template <class T, int size>
struct tunefarm_vector;
template <class T>
struct tunefarm_vector<T, 1> {
  T x;
};
template <class T>
struct alignas(2 * sizeof(T)) tunefarm_vector<T, 2> {
  T x, y;
};
template <class T>
struct tunefarm_vector<T, 3> {
  T x, y, z;
};
template <class T>
struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) tunefarm_vector<T, 4> {
  T x, y, z, w;
};

#define TUNEFARM_VECTORS(name, T)                                       \
  using name##1 = tunefarm_vector<T, 1>;                                \
  using name##2 = tunefarm_vector<T, 2>;                                \
  using name##3 = tunefarm_vector<T, 3>;                                \
  using name##4 = tunefarm_vector<T, 4>;                                \
  constexpr name##1 make_##name##1(T x) { return {x}; }                 \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
TUNEFARM_VECTORS(char, signed char)
TUNEFARM_VECTORS(uchar, unsigned char)
TUNEFARM_VECTORS(short, short)
TUNEFARM_VECTORS(ushort, unsigned short)
TUNEFARM_VECTORS(int, int)
TUNEFARM_VECTORS(uint, unsigned)
TUNEFARM_VECTORS(long, long)
TUNEFARM_VECTORS(ulong, unsigned long)
TUNEFARM_VECTORS(longlong, long long)
TUNEFARM_VECTORS(ulonglong, unsigned long long)
TUNEFARM_VECTORS(float, float)
TUNEFARM_VECTORS(double, double)
#undef TUNEFARM_VECTORS

// Templates, so that a source's own operators win.
#define TUNEFARM_ELEMENTWISE(op, assign)                                                      \
  template <class T, int n>                                                                   \
  tunefarm_vector<T, n>& operator assign(tunefarm_vector<T, n>& a, tunefarm_vector<T, n> b) { \
    a.x assign b.x;                                                                           \
    if constexpr (n > 1) a.y assign b.y;                                                      \
    if constexpr (n > 2) a.z assign b.z;                                                      \
    if constexpr (n > 3) a.w assign b.w;                                                      \
    return a;                                                                                 \
  }                                                                                           \
  template <class T, int n>                                                                   \
  tunefarm_vector<T, n>& operator assign(tunefarm_vector<T, n>& a, tunefarm_like<T> b) {      \
    return a assign tunefarm_splat<T, n>(b);                                                  \
  }                                                                                           \
  template <class T, int n>                                                                   \
  tunefarm_vector<T, n> operator op(tunefarm_vector<T, n> a, tunefarm_vector<T, n> b) {       \
    return ::operator assign<T, n>(a, b);                                                     \
  }                                                                                           \
  template <class T, int n>                                                                   \
  tunefarm_vector<T, n> operator op(tunefarm_vector<T, n> a, tunefarm_like<T> b) {            \
    return a op tunefarm_splat<T, n>(b);                                                      \
  }                                                                                           \
  template <class T, int n>                                                                   \
  tunefarm_vector<T, n> operator op(tunefarm_like<T> a, tunefarm_vector<T, n> b) {            \
    return tunefarm_splat<T, n>(a) op b;                                                      \
  }
template <class T, int n>
tunefarm_vector<T, n> tunefarm_splat(T value) {
  tunefarm_vector<T, n> result{value};
  if constexpr (n > 1) result.y = value;
  if constexpr (n > 2) result.z = value;
  if constexpr (n > 3) result.w = value;
  return result;
}
TUNEFARM_ELEMENTWISE(+, +=)
TUNEFARM_ELEMENTWISE(-, -=)
TUNEFARM_ELEMENTWISE(*, *=)
TUNEFARM_ELEMENTWISE(/, /=)
#undef TUNEFARM_ELEMENTWISE
template <class T, int n>
tunefarm_vector<T, n> operator-(tunefarm_vector<T, n> a) {
  return a * static_cast<T>(-1);
}

struct tunefarm_binary16 {
#ifdef __aarch64__
  using storage = __fp16;
#else
  using storage = _Float16;
#endif
  static constexpr storage narrow(float value) { return static_cast<storage>(value); }
  static constexpr float widen(storage data) { return data; }
};

struct tunefarm_bfloat16 {
  using storage = uint16_t;
  static constexpr storage narrow(float value) {
    const unsigned bits = __builtin_bit_cast(unsigned, value);
    return value != value ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  }
  static constexpr float widen(storage data) { return __builtin_bit_cast(float, static_cast<unsigned>(data) << 16); }
};

// A 16-bit float. Arithmetic on two of a kind rounds to that kind; mixed with anything else, it is a float.
template <class Format>
struct tunefarm_float {
  typename Format::storage data;

  tunefarm_float() = default;
  constexpr tunefarm_float(float value) : data{Format::narrow(value)} {}
  constexpr operator float() const { return Format::widen(data); }
  operator float() const volatile { return Format::widen(data); }
  tunefarm_float& operator+=(float other) { return *this = static_cast<float>(*this) + other; }
  tunefarm_float& operator-=(float other) { return *this = static_cast<float>(*this) - other; }
  tunefarm_float& operator*=(float other) { return *this = static_cast<float>(*this) * other; }
  tunefarm_float& operator/=(float other) { return *this = static_cast<float>(*this) / other; }
  tunefarm_float operator-() const { return -static_cast<float>(*this); }
};

using __half = tunefarm_float<tunefarm_binary16>;
using half = __half;
using __half2 = tunefarm_vector<__half, 2>;
using half2 = __half2;
using hip_bfloat16 = tunefarm_float<tunefarm_bfloat16>;
using __hip_bfloat16 = hip_bfloat16;
using __nv_bfloat16 = hip_bfloat16;
using nv_bfloat16 = hip_bfloat16;
using __hip_bfloat162 = tunefarm_vector<hip_bfloat16, 2>;
using __nv_bfloat162 = __hip_bfloat162;
using nv_bfloat162 = __hip_bfloat162;

// `one` is an intrinsic for either kind and `two` its form for pairs. `result` is of the floats x and y.
#define TUNEFARM_UNARY(one, two, result)               \
  template <class F>                                   \
  tunefarm_float<F> one(tunefarm_float<F> a) {         \
    const float x = a;                                 \
    return result;                                     \
  }                                                    \
  template <class T>                                   \
  tunefarm_vector<T, 2> two(tunefarm_vector<T, 2> a) { \
    return {one(a.x), one(a.y)};                       \
  }
#define TUNEFARM_BINARY(one, two, result)                                          \
  template <class F>                                                               \
  tunefarm_float<F> one(tunefarm_float<F> a, tunefarm_like<tunefarm_float<F>> b) { \
    const float x = a, y = b;                                                      \
    return result;                                                                 \
  }                                                                                \
  template <class T>                                                               \
  tunefarm_vector<T, 2> two(tunefarm_vector<T, 2> a, tunefarm_vector<T, 2> b) {    \
    return {one(a.x, b.x), one(a.y, b.y)};                                         \
  }
#define TUNEFARM_OPERATOR(op, one, two)                                     \
  TUNEFARM_BINARY(one, two, x op y)                                         \
  template <class F>                                                        \
  tunefarm_float<F> operator op(tunefarm_float<F> a, tunefarm_float<F> b) { \
    return one(a, b);                                                       \
  }
TUNEFARM_OPERATOR(+, __hadd, __hadd2)
TUNEFARM_OPERATOR(-, __hsub, __hsub2)
TUNEFARM_OPERATOR(*, __hmul, __hmul2)
TUNEFARM_OPERATOR(/, __hdiv, __h2div)
TUNEFARM_BINARY(__hmax, __hmax2, max(x, y))
TUNEFARM_BINARY(__hmin, __hmin2, min(x, y))
TUNEFARM_UNARY(__hneg, __hneg2, -x)
TUNEFARM_UNARY(__habs, __habs2, fabsf(x))
TUNEFARM_UNARY(hceil, h2ceil, ceilf(x))
TUNEFARM_UNARY(hcos, h2cos, cosf(x))
TUNEFARM_UNARY(hexp, h2exp, expf(x))
TUNEFARM_UNARY(hexp2, h2exp2, exp2f(x))
TUNEFARM_UNARY(hfloor, h2floor, floorf(x))
TUNEFARM_UNARY(hlog, h2log, logf(x))
TUNEFARM_UNARY(hlog2, h2log2, log2f(x))
TUNEFARM_UNARY(hrcp, h2rcp, 1 / x)
TUNEFARM_UNARY(hrint, h2rint, rintf(x))
TUNEFARM_UNARY(hrsqrt, h2rsqrt, rsqrtf(x))
TUNEFARM_UNARY(hsin, h2sin, sinf(x))
TUNEFARM_UNARY(hsqrt, h2sqrt, sqrtf(x))
TUNEFARM_UNARY(htrunc, h2trunc, truncf(x))
#undef TUNEFARM_OPERATOR
#undef TUNEFARM_BINARY
#undef TUNEFARM_UNARY

template <class F>
tunefarm_float<F> __hfma(tunefarm_float<F> a, tunefarm_like<tunefarm_float<F>> b, tunefarm_like<tunefarm_float<F>> c) {
  return fmaf(a, b, c);
}
template <class T>
tunefarm_vector<T, 2> __hfma2(tunefarm_vector<T, 2> a, tunefarm_vector<T, 2> b, tunefarm_vector<T, 2> c) {
  return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
inline bool __heq(float a, float b) { return a == b; }
inline bool __hne(float a, float b) { return a < b || a > b; }
inline bool __hlt(float a, float b) { return a < b; }
inline bool __hle(float a, float b) { return a <= b; }
inline bool __hgt(float a, float b) { return a > b; }
inline bool __hge(float a, float b) { return a >= b; }
inline bool __hisnan(float a) { return isnan(a); }
inline int __hisinf(float a) { return isinf(a) ? (a < 0 ? -1 : 1) : 0; }

// The two kinds' conversions differ only in a word of their names.
#define TUNEFARM_CONVERSIONS(word, One, Two)                                                    \
  inline One __float2##word(float x) { return x; }                                              \
  inline One __float2##word##_rn(float x) { return x; }                                         \
  inline One __double2##word(double x) { return static_cast<float>(x); }                        \
  inline One __int2##word##_rn(int x) { return static_cast<float>(x); }                         \
  inline One __uint2##word##_rn(unsigned x) { return static_cast<float>(x); }                   \
  inline One __short_as_##word(short x) { return __builtin_bit_cast(One, x); }                  \
  inline One __ushort_as_##word(unsigned short x) { return __builtin_bit_cast(One, x); }        \
  inline float __##word##2float(One x) { return x; }                                            \
  inline int __##word##2int_rn(One x) { return __float2int_rn(x); }                             \
  inline int __##word##2int_rz(One x) { return __float2int_rz(x); }                             \
  inline short __##word##_as_short(One x) { return __builtin_bit_cast(short, x); }              \
  inline unsigned short __##word##_as_ushort(One x) { return __builtin_bit_cast(uint16_t, x); } \
  inline Two make_##word##2(One x, One y) { return {x, y}; }                                    \
  inline Two __halves2##word##2(One x, One y) { return {x, y}; }                                \
  inline Two __##word##2##word##2(One x) { return {x, x}; }                                     \
  inline Two __float2##word##2_rn(float x) { return {x, x}; }                                   \
  inline Two __floats2##word##2_rn(float x, float y) { return {x, y}; }                         \
  inline Two __float22##word##2_rn(float2 a) { return {a.x, a.y}; }                             \
  inline float2 __##word##22float2(Two a) { return {a.x, a.y}; }                                \
  inline float __low2float(Two a) { return a.x; }                                               \
  inline float __high2float(Two a) { return a.y; }                                              \
  inline One __low2##word(Two a) { return a.x; }                                                \
  inline One __high2##word(Two a) { return a.y; }                                               \
  inline Two __low2##word##2(Two a) { return {a.x, a.x}; }                                      \
  inline Two __high2##word##2(Two a) { return {a.y, a.y}; }                                     \
  inline Two __lowhigh2highlow(Two a) { return {a.y, a.x}; }
TUNEFARM_CONVERSIONS(half, __half, __half2)
TUNEFARM_CONVERSIONS(bfloat16, __hip_bfloat16, __hip_bfloat162)
#undef TUNEFARM_CONVERSIONS
