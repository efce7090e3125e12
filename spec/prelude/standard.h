// What kernels expect from the C and C++ headers, which hiprtc and NVRTC lack and g++ is slow to read.

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
#ifdef __CUDACC_RTC__
// As the toolkit's headers have them.
typedef long long intptr_t;
typedef unsigned long long uintptr_t;
#else
typedef long intptr_t;
typedef unsigned long uintptr_t;
#endif
typedef long ptrdiff_t;

#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295U
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX 9223372036854775807L
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL
#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LLONG_MIN
#define INT64_MAX LLONG_MAX
#define UINT64_MAX ULLONG_MAX
#define SIZE_MAX ULONG_MAX

#define FLT_MIN 1.17549435082228750797e-38F
#define FLT_MAX 3.40282346638528859812e+38F
#define FLT_EPSILON 1.1920928955078125e-7F
#define DBL_MIN 2.22507385850720138309e-308
#define DBL_MAX 1.79769313486231570815e+308
#define DBL_EPSILON 2.22044604925031308085e-16
#undef INFINITY
#undef NAN
#ifdef __CUDACC_RTC__
#define INFINITY (1.0F / 0.0F)
#define NAN (0.0F / 0.0F)
#else
#define INFINITY __builtin_bit_cast(float, 0x7f800000)
#define NAN __builtin_bit_cast(float, 0x7fc00000)
#endif
#define HUGE_VALF INFINITY
#define HUGE_VAL static_cast<double>(INFINITY)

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

#ifndef NULL
#define NULL nullptr
#endif

// Each compiler version declares a different part of std. A qualified name is looked up here only if std itself
// lacks it, so these never clash.
namespace tunefarm_std {

template <class T, T constant>
struct integral_constant {
  static constexpr T value = constant;
  __device__ constexpr operator T() const { return constant; }
};
using true_type = integral_constant<bool, true>;
using false_type = integral_constant<bool, false>;

template <class A, class B>
struct is_same : false_type {};
template <class A>
struct is_same<A, A> : true_type {};
template <class A, class B>
constexpr bool is_same_v = is_same<A, B>::value;

template <bool condition, class A, class B>
struct conditional {
  using type = A;
};
template <class A, class B>
struct conditional<false, A, B> {
  using type = B;
};
template <bool condition, class A, class B>
using conditional_t = typename conditional<condition, A, B>::type;

template <bool condition, class T = void>
struct enable_if {};
template <class T>
struct enable_if<true, T> {
  using type = T;
};
template <bool condition, class T = void>
using enable_if_t = typename enable_if<condition, T>::type;

#define TUNEFARM_REMOVE(name, pattern) \
  template <class T>                   \
  struct name {                        \
    using type = T;                    \
  };                                   \
  template <class T>                   \
  struct name<pattern> {               \
    using type = T;                    \
  };                                   \
  template <class T>                   \
  using name##_t = typename name<T>::type
TUNEFARM_REMOVE(remove_const, const T);
TUNEFARM_REMOVE(remove_volatile, volatile T);
TUNEFARM_REMOVE(remove_pointer, T*);
TUNEFARM_REMOVE(remove_reference, T&);
#undef TUNEFARM_REMOVE
template <class T>
struct remove_reference<T&&> : remove_reference<T> {};
template <class T>
struct remove_cv : remove_const<remove_volatile_t<T>> {};
template <class T>
using remove_cv_t = typename remove_cv<T>::type;

template <class T, class... Choices>
constexpr bool tunefarm_is_among = (is_same_v<remove_cv_t<T>, Choices> || ...);
#define TUNEFARM_TRAIT(name, ...)        \
  template <class T>                     \
  constexpr bool name##_v = __VA_ARGS__; \
  template <class T>                     \
  struct name : integral_constant<bool, name##_v<T>> {}
TUNEFARM_TRAIT(is_floating_point, tunefarm_is_among<T, float, double, long double>);
TUNEFARM_TRAIT(is_signed, is_floating_point_v<T> || tunefarm_is_among<T, int8_t, int16_t, int, long, int64_t> ||
                              (tunefarm_is_among<T, char> && static_cast<char>(-1) < 0));
TUNEFARM_TRAIT(is_integral, tunefarm_is_among<T, bool, char, int8_t, int16_t, int, long, int64_t, uint8_t, uint16_t,
                                              uint32_t, unsigned long, uint64_t>);
TUNEFARM_TRAIT(is_unsigned, is_integral_v<T> && !is_signed_v<T>);
TUNEFARM_TRAIT(is_arithmetic, is_integral_v<T> || is_floating_point_v<T>);
#undef TUNEFARM_TRAIT

template <class T>
__device__ constexpr T clamp(T value, T low, T high) {
  return value < low ? low : high < value ? high : value;
}
template <class T>
__device__ constexpr void swap(T& a, T& b) {
  const T first = a;
  a = b;
  b = first;
}
template <class T>
__device__ constexpr T min(T a, T b) {
  return b < a ? b : a;
}
template <class T>
__device__ constexpr T max(T a, T b) {
  return a < b ? b : a;
}

template <class T>
struct numeric_limits;
#define TUNEFARM_LIMITS(T, lowest_value, min_value, max_value, gap, infinite)           \
  template <>                                                                           \
  struct numeric_limits<T> {                                                            \
    __device__ static constexpr T lowest() { return lowest_value; }                     \
    __device__ static constexpr T min() { return min_value; }                           \
    __device__ static constexpr T max() { return max_value; }                           \
    __device__ static constexpr T epsilon() { return gap; }                             \
    __device__ static constexpr T quiet_NaN() { return is_integral_v<T> ? 0.0F : NAN; } \
    __device__ static constexpr T infinity() { return infinite; }                       \
  }
TUNEFARM_LIMITS(float, -FLT_MAX, FLT_MIN, FLT_MAX, FLT_EPSILON, INFINITY);
TUNEFARM_LIMITS(double, -DBL_MAX, DBL_MIN, DBL_MAX, DBL_EPSILON, HUGE_VAL);
TUNEFARM_LIMITS(int8_t, INT8_MIN, INT8_MIN, INT8_MAX, 0, 0);
TUNEFARM_LIMITS(int16_t, INT16_MIN, INT16_MIN, INT16_MAX, 0, 0);
TUNEFARM_LIMITS(int32_t, INT32_MIN, INT32_MIN, INT32_MAX, 0, 0);
TUNEFARM_LIMITS(int64_t, INT64_MIN, INT64_MIN, INT64_MAX, 0, 0);
TUNEFARM_LIMITS(long, LONG_MIN, LONG_MIN, LONG_MAX, 0, 0);
TUNEFARM_LIMITS(uint8_t, 0, 0, UINT8_MAX, 0, 0);
TUNEFARM_LIMITS(uint16_t, 0, 0, UINT16_MAX, 0, 0);
TUNEFARM_LIMITS(uint32_t, 0, 0, UINT32_MAX, 0, 0);
TUNEFARM_LIMITS(uint64_t, 0, 0, UINT64_MAX, 0, 0);
TUNEFARM_LIMITS(unsigned long, 0, 0, ULONG_MAX, 0, 0);
#undef TUNEFARM_LIMITS

}  // namespace tunefarm_std

namespace std {
using namespace tunefarm_std;
// Functions join the overloads that std may already have.
using ::abs, ::ceil, ::cos, ::erf, ::exp, ::exp2, ::fabs, ::floor, ::fma, ::fmax, ::fmin, ::fmod, ::isfinite;
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t;
using ::intptr_t, ::ptrdiff_t, ::size_t, ::uintptr_t;
using ::isinf, ::isnan, ::log, ::log1p, ::log2, ::pow, ::round, ::sin, ::sqrt, ::tan, ::tanh, ::trunc;
}  // namespace std
