// CUDA's cooperative groups for hip and host: blocks, tiles of a warp, and the grid. It replaces their #include,
// where a config's macros are defined already, so its own names have a prefix.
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

template <unsigned tunefarm_lanes, class tunefarm_parent = void>
struct thread_block_tile {
  unsigned tunefarm_parent_size;

  __device__ static unsigned thread_rank() { return thread_block::thread_rank() % tunefarm_lanes; }
  __device__ static constexpr unsigned size() { return tunefarm_lanes; }
  __device__ static constexpr unsigned num_threads() { return tunefarm_lanes; }
  __device__ unsigned meta_group_rank() const { return thread_block::thread_rank() % tunefarm_parent_size / size(); }
  __device__ unsigned meta_group_size() const { return (tunefarm_parent_size + size() - 1) / size(); }
  __device__ static unsigned tunefarm_first() { return thread_block::thread_rank() % warpSize - thread_rank(); }
  __device__ static uint64_t tunefarm_mask() { return ~0ULL >> (64 - size()) << tunefarm_first(); }

  __device__ static void sync() { __syncwarp(tunefarm_mask()); }
  __device__ static uint64_t ballot(int tunefarm_vote) {
    return (__ballot_sync(tunefarm_mask(), tunefarm_vote) & tunefarm_mask()) >> tunefarm_first();
  }
  __device__ static int any(int tunefarm_vote) { return ballot(tunefarm_vote) != 0; }
  __device__ static int all(int tunefarm_vote) { return ballot(!tunefarm_vote) == 0; }
#define TUNEFARM_SHUFFLE(name)                                                              \
  template <class tunefarm_type>                                                            \
  __device__ static tunefarm_type name(tunefarm_type tunefarm_value, int tunefarm_lane) {   \
    return __##name##_sync(tunefarm_mask(), tunefarm_value, tunefarm_lane, tunefarm_lanes); \
  }
  TUNEFARM_SHUFFLE(shfl)
  TUNEFARM_SHUFFLE(shfl_up)
  TUNEFARM_SHUFFLE(shfl_down)
  TUNEFARM_SHUFFLE(shfl_xor)
#undef TUNEFARM_SHUFFLE
};

__device__ inline thread_block this_thread_block() { return {}; }
__device__ inline grid_group this_grid() { return {}; }

template <unsigned tunefarm_lanes, class tunefarm_group>
__device__ thread_block_tile<tunefarm_lanes> tiled_partition(const tunefarm_group& tunefarm_parent) {
  static_assert(tunefarm_lanes <= warpSize, "here, a tile is no larger than a warp");
  return {tunefarm_parent.size()};
}

template <class tunefarm_group>
__device__ void sync(const tunefarm_group& tunefarm_threads) {
  tunefarm_threads.sync();
}

#define TUNEFARM_OPERATION(name, result)                                                                             \
  template <class tunefarm_type>                                                                                     \
  struct name {                                                                                                      \
    __device__ tunefarm_type operator()(tunefarm_type tunefarm_a, tunefarm_type tunefarm_b) const { return result; } \
  }
TUNEFARM_OPERATION(plus, tunefarm_a + tunefarm_b);
TUNEFARM_OPERATION(less, tunefarm_b < tunefarm_a ? tunefarm_b : tunefarm_a);
TUNEFARM_OPERATION(greater, tunefarm_a < tunefarm_b ? tunefarm_b : tunefarm_a);
TUNEFARM_OPERATION(bit_and, (tunefarm_a & tunefarm_b));
TUNEFARM_OPERATION(bit_or, tunefarm_a | tunefarm_b);
TUNEFARM_OPERATION(bit_xor, tunefarm_a ^ tunefarm_b);
#undef TUNEFARM_OPERATION

template <class tunefarm_tile, class tunefarm_type, class tunefarm_operation>
__device__ tunefarm_type reduce(const tunefarm_tile& tunefarm_group, tunefarm_type tunefarm_value,
                                tunefarm_operation tunefarm_join) {
  for (int tunefarm_step = tunefarm_group.size() / 2; tunefarm_step > 0; tunefarm_step /= 2)
    tunefarm_value = tunefarm_join(tunefarm_value, tunefarm_group.shfl_xor(tunefarm_value, tunefarm_step));
  return tunefarm_value;
}

template <class tunefarm_tile, class tunefarm_type, class tunefarm_operation = plus<tunefarm_type>>
__device__ tunefarm_type inclusive_scan(const tunefarm_tile& tunefarm_group, tunefarm_type tunefarm_value,
                                        tunefarm_operation tunefarm_join = {}) {
  for (unsigned tunefarm_step = 1; tunefarm_step < tunefarm_group.size(); tunefarm_step *= 2) {
    const tunefarm_type tunefarm_before = tunefarm_group.shfl_up(tunefarm_value, tunefarm_step);
    if (tunefarm_group.thread_rank() >= tunefarm_step) tunefarm_value = tunefarm_join(tunefarm_before, tunefarm_value);
  }
  return tunefarm_value;
}

template <class tunefarm_tile, class tunefarm_type, class tunefarm_operation = plus<tunefarm_type>>
__device__ tunefarm_type exclusive_scan(const tunefarm_tile& tunefarm_group, tunefarm_type tunefarm_value,
                                        tunefarm_operation tunefarm_join = {}) {
  const tunefarm_type tunefarm_before =
      tunefarm_group.shfl_up(inclusive_scan(tunefarm_group, tunefarm_value, tunefarm_join), 1);
  return tunefarm_group.thread_rank() == 0 ? tunefarm_type{} : tunefarm_before;
}

}  // namespace cooperative_groups
#endif
