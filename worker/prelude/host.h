// HIP for the CPU: qualifiers, indices, barriers, atomics and the entry point. TUNEFARM_WARP_SIZE is defined already.
// No part of the prelude includes a header, because that would take longer to compile than most kernels.

#define __HIPCC__ 1
#define __HIP_DEVICE_COMPILE__ 1
#if TUNEFARM_WARP_SIZE == 64
// Portable kernels often take this to mean warps of 64.
#define __HIP_PLATFORM_AMD__ 1
#endif
#define __AMDGCN_WAVEFRONT_SIZE TUNEFARM_WARP_SIZE
#define __AMDGCN_WAVEFRONT_SIZE__ TUNEFARM_WARP_SIZE

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((void)0)
// One block runs at a time, so one copy serves. The executor finds these by their section, to poison them.
#define __shared__ static __attribute__((noinit))
#define HIP_DYNAMIC_SHARED(type, name) type* const name = tunefarm_dynamic_shared{};

typedef __INT8_TYPE__ int8_t;
typedef __INT16_TYPE__ int16_t;
typedef __INT32_TYPE__ int32_t;
typedef __INT64_TYPE__ int64_t;
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __UINT64_TYPE__ uint64_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;

namespace std {
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t;
using ::intptr_t, ::ptrdiff_t, ::size_t, ::uintptr_t;
}  // namespace std

#define NULL __null
#define offsetof(type, member) __builtin_offsetof(type, member)
#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX __INT_MAX__
#define UINT_MAX __UINT32_MAX__
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX __LONG_MAX__
#define ULONG_MAX __UINT64_MAX__
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX __LONG_LONG_MAX__
#define ULLONG_MAX (~0ULL)
#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LONG_MIN
#define INT64_MAX LONG_MAX
#define UINT64_MAX ULONG_MAX
#define SIZE_MAX __SIZE_MAX__
#define INT64_C(value) value##L
#define UINT64_C(value) value##UL

extern "C" {
int printf(const char*, ...);
[[noreturn]] void abort() noexcept;
void* malloc(size_t) noexcept;
void free(void*) noexcept;
void* memcpy(void*, const void*, size_t) noexcept;
void* memset(void*, int, size_t) noexcept;
}
[[noreturn]] inline void __trap() { abort(); }
[[noreturn]] inline void tunefarm_assertion_failed(const char* file, int line, const char* condition) {
  printf("%s:%d: the assertion `%s` failed\n", file, line, condition);
  abort();
}
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : tunefarm_assertion_failed(__FILE__, __LINE__, #__VA_ARGS__))
#endif

template <class T>
struct tunefarm_identity {
  using type = T;
};
// Keeps a parameter out of deduction, so that its argument converts.
template <class T>
using tunefarm_like = typename tunefarm_identity<T>::type;

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) : x{width}, y{height}, z{depth} {}
  constexpr dim3(TunefarmIndex index) : x{index.x}, y{index.y}, z{index.z} {}
};

// Their addresses never leave this unit, so the compiler knows that no store through a pointer changes them.
static dim3 threadIdx, blockIdx, blockDim, gridDim;
static TunefarmBlock* tunefarm_block;
constexpr int warpSize = TUNEFARM_WARP_SIZE;

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

alignas(256) static unsigned char tunefarm_shared_bytes[TunefarmKernel::shared_capacity + TunefarmKernel::shared_guard];
// What an `extern __shared__` array is rewritten to point at.
struct tunefarm_dynamic_shared {
  template <class T>
  operator T*() const {
    return reinterpret_cast<T*>(tunefarm_shared_bytes);
  }
};

// Runs `wait`, during which other threads overwrite threadIdx.
template <class Wait>
__attribute__((always_inline)) inline void tunefarm_yield(Wait wait) {
  const unsigned x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
  wait();
  threadIdx = {x, y, z};
}

__attribute__((always_inline)) inline void __syncthreads() {
  tunefarm_yield([] { tunefarm_block->barrier(tunefarm_block->scheduler); });
}
inline int __syncthreads_count(int predicate) {
  static int tally;
  tally = 0;
  __syncthreads();
  tally += predicate != 0;
  __syncthreads();
  const int count = tally;
  __syncthreads();
  return count;
}
inline int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }
inline int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}

template <class T>
T __ldg(const T* address) {
  return *address;
}
#define __builtin_nontemporal_load(address) (*(address))
#define __builtin_nontemporal_store(value, address) ((void)(*(address) = (value)))

// Threads only take turns at barriers and warp calls, so every plain update is atomic.
#define TUNEFARM_ATOMIC(name, result)          \
  template <class T>                           \
  T name(T* address, tunefarm_like<T> value) { \
    const T old = *address;                    \
    *address = result;                         \
    return old;                                \
  }
TUNEFARM_ATOMIC(atomicAdd, old + value)
TUNEFARM_ATOMIC(atomicAdd_block, old + value)
TUNEFARM_ATOMIC(atomicAdd_system, old + value)
TUNEFARM_ATOMIC(unsafeAtomicAdd, old + value)
TUNEFARM_ATOMIC(atomicSub, old - value)
TUNEFARM_ATOMIC(atomicExch, value)
TUNEFARM_ATOMIC(atomicMin, value < old ? value : old)
TUNEFARM_ATOMIC(atomicMax, old < value ? value : old)
TUNEFARM_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
TUNEFARM_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
TUNEFARM_ATOMIC(atomicAnd, (old & value))
TUNEFARM_ATOMIC(atomicOr, old | value)
TUNEFARM_ATOMIC(atomicXor, old ^ value)
#undef TUNEFARM_ATOMIC
template <class T>
T atomicCAS(T* address, tunefarm_like<T> expected, tunefarm_like<T> value) {
  const T old = *address;
  if (old == expected) *address = value;
  return old;
}

template <class T>
T tunefarm_argument(const void* bytes) {
  T value;
  memcpy(&value, bytes, sizeof value);
  return value;
}

// The loop is here, and not in the executor, so that a small kernel is inlined into it.
template <auto kernel, class... Parameters>
void tunefarm_loop(TunefarmBlock* block, Parameters... arguments) {
  tunefarm_block = block;
  blockIdx = block->index;
  blockDim = block->extent;
  gridDim = block->grid;
  while (block->next != block->end) {
    threadIdx = *block->next++;
    kernel(arguments...);
  }
}

template <auto kernel, int... positions, class... Parameters>
void tunefarm_unpack(TunefarmBlock* block, void (*)(Parameters...)) {
  if constexpr (sizeof...(positions) < sizeof...(Parameters)) {
    tunefarm_unpack<kernel, positions..., sizeof...(positions)>(block, kernel);
  } else {
    tunefarm_loop<kernel>(block, tunefarm_argument<Parameters>(block->arguments[positions])...);
  }
}

template <auto kernel>
void tunefarm_run_threads(TunefarmBlock* block) {
  tunefarm_unpack<kernel>(block, kernel);
}

#define TUNEFARM_EXPORT(tunefarm_name, ...)                                               \
  extern "C" __attribute__((__externally_visible__)) const TunefarmKernel tunefarm_name { \
    &tunefarm_run_threads<&__VA_ARGS__>, tunefarm_shared_bytes, TUNEFARM_WARP_SIZE        \
  }
