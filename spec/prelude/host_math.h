// The maths functions of C and C++, which standard.h expects to find.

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
  double nan(const char*) noexcept;
  float nanf(const char*) noexcept;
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

namespace std {
using ::abort, ::memcpy, ::memset, ::printf;
using ::abs, ::fma, ::fmaf, ::frexp, ::isfinite, ::isinf, ::isnan, ::ldexp, ::lrint, ::lround, ::modf, ::signbit;
using ::nan, ::nanf;
}  // namespace std
