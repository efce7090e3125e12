// CUDA's intrinsics for hip and host. They are templates, so that a compiler's or a source's own functions win.

#define CUDART_INF_F INFINITY
#define CUDART_NAN_F NAN
#define CUDART_PI_F 3.141592654F

// These only say how to cache.
#define TUNEFARM_LOAD(name)                             \
  template <class T, class... None>                     \
  __device__ inline T name(const T* address, None...) { \
    return *address;                                    \
  }
#define TUNEFARM_STORE(name)                                  \
  template <class T, class V, class... None>                  \
  __device__ inline void name(T* address, V value, None...) { \
    *address = value;                                         \
  }
// clang-format off
TUNEFARM_LOAD(__ldca) TUNEFARM_LOAD(__ldcg) TUNEFARM_LOAD(__ldcs) TUNEFARM_LOAD(__ldlu) TUNEFARM_LOAD(__ldcv)
TUNEFARM_STORE(__stcg) TUNEFARM_STORE(__stcs) TUNEFARM_STORE(__stwb) TUNEFARM_STORE(__stwt)
#undef TUNEFARM_LOAD
#undef TUNEFARM_STORE

// The type of the first operand says whether the bytes have a sign.
template <class = void>
__device__ inline int __dp4a(int a, int b, int sum) {
  // clang-format on
#if defined(__gfx906__) || defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx1030__)
  return __builtin_amdgcn_sdot4(a, b, sum, false);
#else
  for (int at = 0; at < 32; at += 8) sum += static_cast<int8_t>(a >> at) * static_cast<int8_t>(b >> at);
  return sum;
#endif
}
template <class = void>
__device__ inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
  for (int at = 0; at < 32; at += 8) sum += (a >> at & 0xFF) * (b >> at & 0xFF);
  return sum;
}

// `result` is of the bytes x and y, which have the type `Byte`.
#define TUNEFARM_BYTEWISE(name, Byte, result)                                   \
  template <class = void>                                                       \
  __device__ inline unsigned name(unsigned a, unsigned b) {                     \
    unsigned bytes = 0;                                                         \
    for (int at = 0; at < 32; at += 8) {                                        \
      const int x = static_cast<Byte>(a >> at), y = static_cast<Byte>(b >> at); \
      bytes |= (static_cast<unsigned>(result) & 0xFF) << at;                    \
    }                                                                           \
    return bytes;                                                               \
  }
TUNEFARM_BYTEWISE(__vadd4, uint8_t, x + y)
TUNEFARM_BYTEWISE(__vsub4, uint8_t, x - y)
TUNEFARM_BYTEWISE(__vaddss4, int8_t, max(-128, min(127, x + y)))
TUNEFARM_BYTEWISE(__vsubss4, int8_t, max(-128, min(127, x - y)))
TUNEFARM_BYTEWISE(__vcmpeq4, uint8_t, x == y ? 0xFF : 0)
TUNEFARM_BYTEWISE(__vcmpne4, uint8_t, x != y ? 0xFF : 0)
#undef TUNEFARM_BYTEWISE

template <class = void>
__device__ inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return (static_cast<uint64_t>(high) << 32 | low) << (shift & 31) >> 32;
}
template <class = void>
__device__ inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return (static_cast<uint64_t>(high) << 32 | low) >> (shift & 31);
}

// Over 32 lanes, all of which must take part.
#define TUNEFARM_REDUCE(name, result)                     \
  template <class T, class... None>                       \
  __device__ inline T name(unsigned mask, T x, None...) { \
    if (mask != 0xFFFFFFFF) __trap();                     \
    for (int step = 16; step > 0; step /= 2) {            \
      const T y = __shfl_xor_sync(mask, x, step, 32);     \
      x = result;                                         \
    }                                                     \
    return x;                                             \
  }
TUNEFARM_REDUCE(__reduce_add_sync, x + y)
TUNEFARM_REDUCE(__reduce_min_sync, y < x ? y : x)
TUNEFARM_REDUCE(__reduce_max_sync, x < y ? y : x)
#undef TUNEFARM_REDUCE

// The copy is done at once, so there is nothing to wait for.
template <class = void>
__device__ inline void __pipeline_memcpy_async(void* to, const void* from, size_t size, size_t zeros = 0) {
  __builtin_memcpy(to, from, size - zeros);
  __builtin_memset(static_cast<char*>(to) + size - zeros, 0, zeros);
}
template <class = void>
__device__ inline void __pipeline_commit() {}
template <class = void>
__device__ inline void __pipeline_wait_prior(size_t) {}
