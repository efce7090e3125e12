// CUDA's cooperative groups for hip and host: blocks, tiles of a warp, and the grid. It replaces their #include.
#ifndef TUNEFARM_GROUPS
#define TUNEFARM_GROUPS

#ifndef TUNEFARM_CPU
extern "C" __device__ __attribute__((convergent)) void __ockl_grid_sync();
#endif

// The hiprtc of ROCm 6 has a namespace of that name already.
#define cooperative_groups tunefarm_groups
namespace cooperative_groups {

struct thread_block {
  __device__ static unsigned thread_rank() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  }
  __device__ static unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  __device__ static unsigned num_threads() { return size(); }
  __device__ static dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
  __device__ static dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
  __device__ static dim3 group_dim() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
  __device__ static dim3 dim_threads() { return group_dim(); }
  __device__ static void sync() { __syncthreads(); }
};

struct grid_group {
  __device__ static size_t block_rank() {
    return blockIdx.x + gridDim.x * (blockIdx.y + size_t{gridDim.y} * blockIdx.z);
  }
  __device__ static size_t num_blocks() { return size_t{gridDim.x} * gridDim.y * gridDim.z; }
  __device__ static size_t thread_rank() { return block_rank() * thread_block::size() + thread_block::thread_rank(); }
  __device__ static size_t size() { return num_blocks() * thread_block::size(); }
  __device__ static size_t num_threads() { return size(); }
#ifdef TUNEFARM_CPU
  // Blocks run one after another.
  __attribute__((error("tunefarm_grid_barrier"))) static void sync();
#else
  __device__ static void sync() { __ockl_grid_sync(); }
#endif
};

template <unsigned lanes, class Parent = void>
struct thread_block_tile {
  unsigned parent_size;

  __device__ static unsigned thread_rank() { return thread_block::thread_rank() % lanes; }
  __device__ static constexpr unsigned size() { return lanes; }
  __device__ static constexpr unsigned num_threads() { return lanes; }
  __device__ unsigned meta_group_rank() const { return thread_block::thread_rank() % parent_size / size(); }
  __device__ unsigned meta_group_size() const { return (parent_size + size() - 1) / size(); }
  __device__ static unsigned first_lane() { return thread_block::thread_rank() % warpSize - thread_rank(); }
  __device__ static uint64_t lane_mask() { return ~0ULL >> (64 - size()) << first_lane(); }

  __device__ static void sync() { __syncwarp(lane_mask()); }
  __device__ static uint64_t ballot(int vote) {
    return (__ballot_sync(lane_mask(), vote) & lane_mask()) >> first_lane();
  }
  __device__ static int any(int vote) { return ballot(vote) != 0; }
  __device__ static int all(int vote) { return ballot(!vote) == 0; }
#define TUNEFARM_SHUFFLE(name)                               \
  template <class T>                                         \
  __device__ static T name(T value, int lane) {              \
    return __##name##_sync(lane_mask(), value, lane, lanes); \
  }
  TUNEFARM_SHUFFLE(shfl)
  TUNEFARM_SHUFFLE(shfl_up)
  TUNEFARM_SHUFFLE(shfl_down)
  TUNEFARM_SHUFFLE(shfl_xor)
#undef TUNEFARM_SHUFFLE
};

__device__ inline thread_block this_thread_block() { return {}; }
__device__ inline grid_group this_grid() { return {}; }

template <unsigned lanes, class Group>
__device__ thread_block_tile<lanes> tiled_partition(const Group& parent) {
  static_assert(lanes <= warpSize, "here, a tile is no larger than a warp");
  return {parent.size()};
}

template <class Group>
__device__ void sync(const Group& threads) {
  threads.sync();
}

#define TUNEFARM_OPERATION(name, result)                       \
  template <class T>                                           \
  struct name {                                                \
    __device__ T operator()(T a, T b) const { return result; } \
  }
TUNEFARM_OPERATION(plus, a + b);
TUNEFARM_OPERATION(less, b < a ? b : a);
TUNEFARM_OPERATION(greater, a < b ? b : a);
TUNEFARM_OPERATION(bit_and, (a & b));
TUNEFARM_OPERATION(bit_or, a | b);
TUNEFARM_OPERATION(bit_xor, a ^ b);
#undef TUNEFARM_OPERATION

template <class Tile, class T, class Operation>
__device__ T reduce(const Tile& group, T value, Operation join) {
  for (int step = group.size() / 2; step > 0; step /= 2) value = join(value, group.shfl_xor(value, step));
  return value;
}

template <class Tile, class T, class Operation = plus<T>>
__device__ T inclusive_scan(const Tile& group, T value, Operation join = {}) {
  for (unsigned step = 1; step < group.size(); step *= 2) {
    const T before = group.shfl_up(value, step);
    if (group.thread_rank() >= step) value = join(before, value);
  }
  return value;
}

template <class Tile, class T, class Operation = plus<T>>
__device__ T exclusive_scan(const Tile& group, T value, Operation join = {}) {
  const T before = group.shfl_up(inclusive_scan(group, value, join), 1);
  return group.thread_rank() == 0 ? T{} : before;
}

}  // namespace cooperative_groups
#endif
