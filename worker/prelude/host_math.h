// The maths functions and intrinsics. The fast forms are as exact as the plain ones here.

#define INFINITY __builtin_inff()
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VAL __builtin_huge_val()
#define NAN __builtin_nanf("")
#define FLT_MAX __FLT_MAX__
#define FLT_MIN __FLT_MIN__
#define FLT_EPSILON __FLT_EPSILON__
#define DBL_MAX __DBL_MAX__
#define DBL_MIN __DBL_MIN__
#define DBL_EPSILON __DBL_EPSILON__
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

// The C library's two functions, C++'s overloads, and one for integers and mixed types, which computes in double.
#define TUNEFARM_UNARY(name)                        \
  extern "C" double name(double) noexcept;          \
  extern "C" float name##f(float) noexcept;         \
  inline float name(float x) { return name##f(x); } \
  template <class T, class = decltype(T{} % T{})>   \
  double name(T x) {                                \
    return name(static_cast<double>(x));            \
  }                                                 \
  namespace std {                                   \
  using ::name, ::name##f;                          \
  }
#define TUNEFARM_BINARY(name)                                    \
  extern "C" double name(double, double) noexcept;               \
  extern "C" float name##f(float, float) noexcept;               \
  inline float name(float x, float y) { return name##f(x, y); }  \
  template <class A, class B, class = decltype(A{} < B{})>       \
  double name(A x, B y) {                                        \
    return name(static_cast<double>(x), static_cast<double>(y)); \
  }                                                              \
  namespace std {                                                \
  using ::name, ::name##f;                                       \
  }
// clang-format off
TUNEFARM_UNARY(acos) TUNEFARM_UNARY(acosh) TUNEFARM_UNARY(asin) TUNEFARM_UNARY(asinh) TUNEFARM_UNARY(atan)
TUNEFARM_UNARY(atanh) TUNEFARM_UNARY(cbrt) TUNEFARM_UNARY(ceil) TUNEFARM_UNARY(cos) TUNEFARM_UNARY(cosh)
TUNEFARM_UNARY(erf) TUNEFARM_UNARY(erfc) TUNEFARM_UNARY(exp) TUNEFARM_UNARY(exp10) TUNEFARM_UNARY(exp2)
TUNEFARM_UNARY(expm1) TUNEFARM_UNARY(fabs) TUNEFARM_UNARY(floor) TUNEFARM_UNARY(lgamma) TUNEFARM_UNARY(log)
TUNEFARM_UNARY(log10) TUNEFARM_UNARY(log1p) TUNEFARM_UNARY(log2) TUNEFARM_UNARY(logb) TUNEFARM_UNARY(nearbyint)
TUNEFARM_UNARY(rint) TUNEFARM_UNARY(round) TUNEFARM_UNARY(sin) TUNEFARM_UNARY(sinh) TUNEFARM_UNARY(sqrt)
TUNEFARM_UNARY(tan) TUNEFARM_UNARY(tanh) TUNEFARM_UNARY(tgamma) TUNEFARM_UNARY(trunc)
TUNEFARM_BINARY(atan2) TUNEFARM_BINARY(copysign) TUNEFARM_BINARY(fdim) TUNEFARM_BINARY(fmax) TUNEFARM_BINARY(fmin)
TUNEFARM_BINARY(fmod) TUNEFARM_BINARY(hypot) TUNEFARM_BINARY(nextafter) TUNEFARM_BINARY(pow) TUNEFARM_BINARY(remainder)
#undef TUNEFARM_UNARY
#undef TUNEFARM_BINARY

extern "C" {
  // clang-format on
  double fma(double, double, double) noexcept;
  float fmaf(float, float, float) noexcept;
  double ldexp(double, int) noexcept;
  float ldexpf(float, int) noexcept;
  double scalbn(double, int) noexcept;
  float scalbnf(float, int) noexcept;
  double frexp(double, int*) noexcept;
  float frexpf(float, int*) noexcept;
  double modf(double, double*) noexcept;
  float modff(float, float*) noexcept;
  void sincos(double, double*, double*) noexcept;
  void sincosf(float, float*, float*) noexcept;
  long lrint(double) noexcept;
  long lrintf(float) noexcept;
  long lround(double) noexcept;
  long lroundf(float) noexcept;
  long long llrint(double) noexcept;
  long long llrintf(float) noexcept;
  long long llround(double) noexcept;
  long long llroundf(float) noexcept;
  int abs(int) noexcept;
  long labs(long) noexcept;
  long long llabs(long long) noexcept;
}

inline float fma(float x, float y, float z) { return fmaf(x, y, z); }
inline long abs(long x) { return labs(x); }
inline long long abs(long long x) { return llabs(x); }
inline float abs(float x) { return fabsf(x); }
inline double abs(double x) { return fabs(x); }
inline bool isnan(double x) { return __builtin_isnan(x); }
inline bool isinf(double x) { return __builtin_isinf(x); }
inline bool isfinite(double x) { return __builtin_isfinite(x); }
inline bool signbit(double x) { return __builtin_signbit(x); }

// As on a GPU, a NaN loses against a number.
template <class A, class B>
constexpr auto min(A a, B b) -> decltype(a + b) {
  return b < a || a != a ? b : a;
}
template <class A, class B>
constexpr auto max(A a, B b) -> decltype(a + b) {
  return a < b || a != a ? b : a;
}

namespace std {
using ::abort, ::max, ::memcpy, ::memset, ::min, ::printf;
using ::abs, ::fma, ::fmaf, ::frexp, ::isfinite, ::isinf, ::isnan, ::ldexp, ::lrint, ::lround, ::modf, ::signbit;
}  // namespace std

inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline float rsqrt(float x) { return rsqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rcbrtf(float x) { return 1 / cbrtf(x); }
inline double sinpi(double x) { return sin(M_PI * x); }
inline double cospi(double x) { return cos(M_PI * x); }
inline float sinpif(float x) { return sinpi(x); }
inline float cospif(float x) { return cospi(x); }
inline void sincospif(float x, float* sine, float* cosine) { *sine = sinpif(x), *cosine = cospif(x); }
inline double normcdf(double x) { return erfc(-x * M_SQRT1_2) / 2; }
inline float normcdff(float x) { return normcdf(x); }
inline float fdividef(float x, float y) { return x / y; }

inline float __expf(float x) { return expf(x); }
inline float __exp10f(float x) { return exp10f(x); }
inline float __logf(float x) { return logf(x); }
inline float __log2f(float x) { return log2f(x); }
inline float __log10f(float x) { return log10f(x); }
inline float __powf(float x, float y) { return powf(x, y); }
inline float __sinf(float x) { return sinf(x); }
inline float __cosf(float x) { return cosf(x); }
inline float __tanf(float x) { return tanf(x); }
inline void __sincosf(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
inline float __saturatef(float x) { return min(max(x, 0.0F), 1.0F); }
inline float __fdividef(float x, float y) { return x / y; }

// These exist to keep a product from being fused into a sum.
template <class T>
T tunefarm_rounded(T value) {
  volatile T stored = value;
  return stored;
}
inline float __fmul_rn(float x, float y) { return tunefarm_rounded(x * y); }
inline float __fadd_rn(float x, float y) { return tunefarm_rounded(x) + tunefarm_rounded(y); }
inline float __fsub_rn(float x, float y) { return __fadd_rn(x, -y); }
inline double __dmul_rn(double x, double y) { return tunefarm_rounded(x * y); }
inline double __dadd_rn(double x, double y) { return tunefarm_rounded(x) + tunefarm_rounded(y); }
inline float __fdiv_rn(float x, float y) { return x / y; }
inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
inline double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __fsqrt_rn(float x) { return sqrtf(x); }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }

// A GPU saturates, and takes NaN to 0.
inline int __float2int_rz(float x) { return x != x ? 0 : x >= 0x1p31F ? INT_MAX : static_cast<int>(max(x, -0x1p31F)); }
inline int __float2int_rn(float x) { return __float2int_rz(rintf(x)); }
inline int __float2int_rd(float x) { return __float2int_rz(floorf(x)); }
inline int __float2int_ru(float x) { return __float2int_rz(ceilf(x)); }
inline unsigned __float2uint_rz(float x) { return x >= 0x1p32F ? UINT_MAX : static_cast<unsigned>(max(x, 0.0F)); }
inline unsigned __float2uint_rn(float x) { return __float2uint_rz(rintf(x)); }
inline float __int2float_rn(int x) { return x; }
inline float __uint2float_rn(unsigned x) { return x; }
inline float __double2float_rn(double x) { return x; }

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(unsigned x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(unsigned long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline int __ffs(unsigned x) { return __builtin_ffs(x); }
inline int __ffsll(unsigned long long x) { return __builtin_ffsll(x); }
inline unsigned long long __brevll(unsigned long long x) {
  x = (x >> 1 & 0x5555555555555555) | (x & 0x5555555555555555) << 1;
  x = (x >> 2 & 0x3333333333333333) | (x & 0x3333333333333333) << 2;
  return __builtin_bswap64((x >> 4 & 0x0F0F0F0F0F0F0F0F) | (x & 0x0F0F0F0F0F0F0F0F) << 4);
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
inline unsigned __umul24(unsigned x, unsigned y) { return (x & 0xFFFFFF) * (y & 0xFFFFFF); }
inline int __mul24(int x, int y) { return static_cast<long>(x << 8 >> 8) * (y << 8 >> 8); }
inline int __mulhi(int x, int y) { return static_cast<long>(x) * y >> 32; }
inline unsigned __umulhi(unsigned x, unsigned y) { return static_cast<unsigned long>(x) * y >> 32; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return static_cast<unsigned __int128>(x) * y >> 64;
}
inline unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  const uint64_t bytes = static_cast<uint64_t>(y) << 32 | x;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i;
  return result;
}
