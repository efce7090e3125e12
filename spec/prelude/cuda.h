// The rest of the prelude for NVRTC and nvcc: HIP's spellings over CUDA's.

#ifdef TUNEFARM_OFFLINE
// The executor reads the symbol from the PTX, and then takes the variable out.
#define TUNEFARM_EXPORT(name, ...)     \
  extern "C" {                         \
  __device__ auto name = &__VA_ARGS__; \
  }
#else
// The executor asks NVRTC for the symbol that this constant points to.
#define TUNEFARM_EXPORT(name, ...) constexpr auto name = &__VA_ARGS__;
#endif

#ifdef TUNEFARM_FP16
#include <cuda_fp16.h>
#endif

#ifdef TUNEFARM_BF16
#include <cuda_bf16.h>
using hip_bfloat16 = __nv_bfloat16;
using __hip_bfloat16 = __nv_bfloat16;
using __hip_bfloat162 = __nv_bfloat162;
#endif

// In HIP these involve the lanes that reach them. The toolkit has other things of these names, so it is the source's
// calls that are renamed.
#define TUNEFARM_WITH_ACTIVE_LANES(name)                     \
  template <class... Arguments>                              \
  __device__ inline auto tunefarm##name(Arguments... rest) { \
    return name##_sync(__activemask(), rest...);             \
  }
TUNEFARM_WITH_ACTIVE_LANES(__shfl)
TUNEFARM_WITH_ACTIVE_LANES(__shfl_up)
TUNEFARM_WITH_ACTIVE_LANES(__shfl_down)
TUNEFARM_WITH_ACTIVE_LANES(__shfl_xor)
TUNEFARM_WITH_ACTIVE_LANES(__any)
TUNEFARM_WITH_ACTIVE_LANES(__all)
#undef TUNEFARM_WITH_ACTIVE_LANES
__device__ inline unsigned long long tunefarm__ballot(int predicate) {
  return __ballot_sync(__activemask(), predicate);
}

#define unsafeAtomicAdd atomicAdd

__device__ inline unsigned __lane_id() {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

// HIP's vector types have arithmetic, element by element and with scalars. These are templates, so that the operators
// which CUDA kernels often define for themselves win.
template <class V>
struct tunefarm_vector {};
#define TUNEFARM_VECTOR(T, count)      \
  template <>                          \
  struct tunefarm_vector<T##count> {   \
    using Element = T;                 \
    static constexpr int size = count; \
  };
#define TUNEFARM_VECTORS(T) TUNEFARM_VECTOR(T, 2) TUNEFARM_VECTOR(T, 3) TUNEFARM_VECTOR(T, 4)
TUNEFARM_VECTORS(float)
TUNEFARM_VECTORS(int)
TUNEFARM_VECTORS(uint)
TUNEFARM_VECTOR(double, 2)
#undef TUNEFARM_VECTORS
#undef TUNEFARM_VECTOR

template <class V, class T = typename tunefarm_vector<V>::Element>
__device__ inline V tunefarm_spread(T value) {
  V vector;
  for (int i = 0; i < tunefarm_vector<V>::size; ++i) (&vector.x)[i] = value;
  return vector;
}

#define TUNEFARM_OPERATOR(op, assign)                                            \
  template <class V, int size = tunefarm_vector<V>::size>                        \
  __device__ inline V operator op(V a, V b) {                                    \
    for (int i = 0; i < size; ++i) (&a.x)[i] assign(&b.x)[i];                    \
    return a;                                                                    \
  }                                                                              \
  template <class V>                                                             \
  __device__ inline V operator op(V a, typename tunefarm_vector<V>::Element b) { \
    return a op tunefarm_spread<V>(b);                                           \
  }                                                                              \
  template <class V>                                                             \
  __device__ inline V operator op(typename tunefarm_vector<V>::Element a, V b) { \
    return tunefarm_spread<V>(a) op b;                                           \
  }                                                                              \
  template <class V, class Other, int = tunefarm_vector<V>::size>                \
  __device__ inline V& operator assign(V & a, Other b) {                         \
    return a = a op b;                                                           \
  }
TUNEFARM_OPERATOR(+, +=)
TUNEFARM_OPERATOR(-, -=)
TUNEFARM_OPERATOR(*, *=)
TUNEFARM_OPERATOR(/, /=)
#undef TUNEFARM_OPERATOR
