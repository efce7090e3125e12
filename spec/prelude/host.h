// HIP for the CPU: qualifiers, indices, barriers, atomics and the entry point. TUNEFARM_WARP_SIZE is defined already.
// It includes no header, because that would take longer to compile than most kernels.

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
#define __maxnreg__(count)
#define __forceinline__ inline
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((void)0)
// One block runs at a time, so one copy serves. The executor finds these by their section, to poison them.
#define __shared__ static __attribute__((noinit))
#define TUNEFARM_CPU
#define HIP_DYNAMIC_SHARED(type, name) type* const name = tunefarm_dynamic_shared{};

typedef __SIZE_TYPE__ size_t;
#define offsetof(type, member) __builtin_offsetof(type, member)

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

// The arguments lie one after another, as a GPU has them, so a struct may span several.
template <class T, int position, class... Parameters>
T tunefarm_argument(const TunefarmBlock* block) {
  size_t offset = 0;
  int at = 0;
  ((offset = at > position ? offset : (offset + alignof(Parameters) - 1) / alignof(Parameters) * alignof(Parameters),
    offset += at++ < position ? sizeof(Parameters) : 0),
   ...);
  alignas(T) unsigned char bytes[sizeof(T)];
  memcpy(bytes, static_cast<const unsigned char*>(block->arguments[0]) + offset, sizeof bytes);
  return *reinterpret_cast<T*>(bytes);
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
    tunefarm_loop<kernel>(block, tunefarm_argument<Parameters, positions, Parameters...>(block)...);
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

// Its address escapes here, so the compiler cannot take the variable for zeros.
#define TUNEFARM_CONSTANT(tunefarm_name, symbol) \
  extern "C" __attribute__((__externally_visible__)) const TunefarmConstant tunefarm_name { &symbol, sizeof symbol }
