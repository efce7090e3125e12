// Shuffles and votes. Each takes its caller's line, by which the executor tells which lanes are in the same call.

enum class tunefarm_call { index, up, down, butterfly, vote, kinds };
using tunefarm_lanes = unsigned long long;

inline unsigned tunefarm_thread() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
inline unsigned __lane_id() { return tunefarm_thread() % warpSize; }

inline TunefarmExchange tunefarm_exchange(tunefarm_call kind, int line, tunefarm_lanes mask, tunefarm_lanes needs,
                                          unsigned source, unsigned long long value) {
  // Source that was written for warps of 32 means "all" by this.
  if (mask == 0xFFFFFFFF) mask = ~0ULL;
  const int site = line * static_cast<int>(tunefarm_call::kinds) + static_cast<int>(kind);
  TunefarmExchange call{tunefarm_thread(), site, mask, needs, source, value};
  tunefarm_yield([&] { tunefarm_block->exchange(tunefarm_block->scheduler, &call); });
  return call;
}

template <tunefarm_call kind, class T>
T tunefarm_shuffle(tunefarm_lanes mask, T value, unsigned operand, unsigned width, int line) {
  const unsigned lane = __lane_id();
  width = min(width, static_cast<unsigned>(warpSize));
  const unsigned first = lane & ~(width - 1);
  unsigned source = first + (operand & (width - 1));
  if (kind == tunefarm_call::up) source = operand <= lane - first ? lane - operand : lane;
  if (kind == tunefarm_call::down) source = operand < first + width - lane ? lane + operand : lane;
  if (kind == tunefarm_call::butterfly) source = (lane ^ operand) < first + width ? lane ^ operand : lane;
  const bool shifts = kind == tunefarm_call::up || kind == tunefarm_call::down;
  const tunefarm_lanes needs = shifts ? ~0ULL >> (64 - width) << first : 1ULL << source;
  for (size_t at = 0; at < sizeof value; at += 8) {
    char* const part = reinterpret_cast<char*>(&value) + at;
    const size_t size = min(sizeof value - at, size_t{8});
    unsigned long long bits = 0;
    memcpy(&bits, part, size);
    bits = tunefarm_exchange(kind, line, mask, needs, source, bits).received;
    memcpy(part, &bits, size);
  }
  return value;
}

#define TUNEFARM_SHUFFLE(name, kind)                                                                            \
  template <class T>                                                                                            \
  T name(T value, int operand, int width = warpSize, int line = __builtin_LINE()) {                             \
    return tunefarm_shuffle<tunefarm_call::kind>(0, value, operand, width, line);                               \
  }                                                                                                             \
  template <class T>                                                                                            \
  T name##_sync(tunefarm_lanes mask, T value, int operand, int width = warpSize, int line = __builtin_LINE()) { \
    return tunefarm_shuffle<tunefarm_call::kind>(mask, value, operand, width, line);                            \
  }
TUNEFARM_SHUFFLE(__shfl, index)
TUNEFARM_SHUFFLE(__shfl_up, up)
TUNEFARM_SHUFFLE(__shfl_down, down)
TUNEFARM_SHUFFLE(__shfl_xor, butterfly)
#undef TUNEFARM_SHUFFLE

inline TunefarmExchange tunefarm_vote(tunefarm_lanes mask, int predicate, int line) {
  return tunefarm_exchange(tunefarm_call::vote, line, mask, ~0ULL, 0, predicate != 0);
}
inline tunefarm_lanes __ballot_sync(tunefarm_lanes mask, int predicate, int line = __builtin_LINE()) {
  return tunefarm_vote(mask, predicate, line).ballot;
}
inline int __any_sync(tunefarm_lanes mask, int predicate, int line = __builtin_LINE()) {
  return __ballot_sync(mask, predicate, line) != 0;
}
inline int __all_sync(tunefarm_lanes mask, int predicate, int line = __builtin_LINE()) {
  return __ballot_sync(mask, !predicate, line) == 0;
}
inline tunefarm_lanes __ballot(int predicate, int line = __builtin_LINE()) { return __ballot_sync(0, predicate, line); }
inline int __any(int predicate, int line = __builtin_LINE()) { return __any_sync(0, predicate, line); }
inline int __all(int predicate, int line = __builtin_LINE()) { return __all_sync(0, predicate, line); }
inline tunefarm_lanes __activemask(int line = __builtin_LINE()) { return tunefarm_vote(0, 0, line).active; }
inline void __syncwarp(tunefarm_lanes mask = ~0ULL, int line = __builtin_LINE()) { tunefarm_vote(mask, 0, line); }
