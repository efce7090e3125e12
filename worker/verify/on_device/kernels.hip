// The kernels that check memory where it is. They are written in what HIP, CUDA and OpenCL C have in common, and
// checker.cpp puts the few words that differ before them.

DEVICE unsigned mixed(unsigned bits) {
  bits = (bits ^ (bits >> 16)) * 0x85EBCA6Bu;
  bits = (bits ^ (bits >> 13)) * 0xC2B2AE35u;
  return bits ^ (bits >> 16);
}

// NaN for an infinity too, which can only pass by having the same bits.
DEVICE float from_fp16(unsigned bits) {
  const unsigned exponent = (bits >> 10) & 31u, mantissa = bits & 1023u;
  if (exponent == 31u) return AS_FLOAT(0x7FC00000u);
  const float size =
      exponent == 0u ? (float)mantissa / 16777216.0f : AS_FLOAT((exponent + 112u) << 23 | mantissa << 13);
  return (bits & 0x8000u) != 0u ? -size : size;
}

// An element's error as a share of what is allowed; 2 wherever rounding or a flushed subnormal could mislead.
DEVICE float share(float difference, float size, float absolute, float relative, float summing) {
  const float allowed = (absolute > summing * size ? absolute : summing * size) + relative * size;
  const float error = difference < 0.0f ? -difference : difference;
  return allowed > 1e-30f && allowed < 1e37f && error <= 0.999f * allowed ? error / allowed : 2.0f;
}

// Of two elements that are in the highest bits of the words.
DEVICE float share_of_bits(unsigned got, unsigned wanted, int is_fp16, float absolute, float relative, float summing) {
  if (got == wanted || ((got | wanted) << 1) == 0u) return 0.0f;
  const float found = is_fp16 ? from_fp16(got >> 16) : AS_FLOAT(got);
  const float expected = is_fp16 ? from_fp16(wanted >> 16) : AS_FLOAT(wanted);
  return share(found - expected, expected < 0.0f ? -expected : expected, absolute, relative, summing);
}

// Sums up the bytes from `begin` to `end` in four words at summary[4 * slot]: the threads that finished, the largest
// share, and the two halves of a digest. `kind` is a Kind. Unless it is 0, `begin` is a multiple of 8.
KERNEL void tunefarm_examine(GLOBAL const unsigned* memory, COUNT begin, COUNT end, GLOBAL const unsigned* expected,
                             int kind, float absolute, float relative, float summing, GLOBAL unsigned* summary,
                             int slot) {
  const COUNT first = begin / 4, words = (end + 3) / 4 - first;
  unsigned low = 0u, high = 0u;
  float worst = 0.0f;
  for (COUNT at = THREAD; at < words; at += THREADS) {
    unsigned mask = 0xFFFFFFFFu;
    if (at == 0) mask <<= 8 * (unsigned)(begin % 4);
    if (at + 1 == words && end % 4 != 0) mask &= 0xFFFFFFFFu >> (32 - 8 * (unsigned)(end % 4));
    const unsigned got = memory[first + at] & mask, place = mixed((unsigned)at + 1u) + (unsigned)(at >> 32);
    low += mixed(got ^ place);
    high += mixed(got * 0x9E3779B1u + place);
    const unsigned wanted = kind == 0 ? got : expected[at] & mask;
    if (got == wanted) continue;
    float error = 2.0f;
    if (kind == 2) error = share_of_bits(got, wanted, 0, absolute, relative, summing);
    if (kind == 3 || kind == 4) {
      const float one = share_of_bits(got << 16, wanted << 16, kind == 3, absolute, relative, summing);
      const float other =
          share_of_bits(got & 0xFFFF0000u, wanted & 0xFFFF0000u, kind == 3, absolute, relative, summing);
      error = one > other ? one : other;
    }
#if HAS_DOUBLE
    if (kind == 5) {
      const double found = ((GLOBAL const double*)(memory + first))[at / 2];
      const double value = ((GLOBAL const double*)expected)[at / 2];
      error = share((float)(found - value), (float)(value < 0.0 ? -value : value), absolute, relative, summing);
    }
#endif
    worst = error > worst ? error : worst;
  }
  ATOMIC_ADD(summary + 4 * slot, 1u);
  if (worst > 0.0f) ATOMIC_MAX(summary + 4 * slot + 1, AS_BITS(worst));
  ATOMIC_ADD(summary + 4 * slot + 2, low);
  ATOMIC_ADD(summary + 4 * slot + 3, high);
}

// `begin` is a multiple of 4.
KERNEL void tunefarm_copy(GLOBAL unsigned* memory, COUNT begin, COUNT end, GLOBAL const unsigned* from) {
  const COUNT bytes = end - begin;
  for (COUNT at = THREAD; at < bytes / 4; at += THREADS) memory[begin / 4 + at] = from[at];
  const COUNT last = bytes / 4 * 4 + THREAD;
  if (last < bytes) ((GLOBAL unsigned char*)memory)[begin + last] = ((GLOBAL const unsigned char*)from)[last];
}
