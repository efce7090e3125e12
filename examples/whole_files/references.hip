// What each of the other files must compute, in one thread.
#include <cuda_fp8.h>

#define EACH(i, count) for (long long i = 0; i < (count); ++i)

__global__ void attention(const float* q, const float* k, const float* v, float* out, long long heads, long long n) {
  EACH(row, heads * n) EACH(d, 16) {
    double sum = 0, total = 0;
    for (long long j = row / n * n; j <= row; ++j) {
      double score = 0;
      EACH(e, 16) score += q[row * 16 + e] * k[j * 16 + e];
      total += exp(score / 4);
      sum += exp(score / 4) * v[j * 16 + d];
    }
    out[row * 16 + d] = sum / total;
  }
}

__global__ void gemv(const int8_t* w, const __half* scales, const int8_t* x, float* y, long long rows, long long n) {
  EACH(row, rows) {
    double sum = 0;
    EACH(i, n) sum += __half2float(scales[(row * n + i) / 32]) * static_cast<double>(w[row * n + i] * x[i]);
    y[row] = sum;
  }
}

__global__ void layer_norm(float* out, const float* in, const float* weight, long long rows, long long n) {
  EACH(row, rows) {
    double mean = 0, variance = 0;
    EACH(i, n) mean += static_cast<double>(in[row * n + i]) / n;
    EACH(i, n) variance += (in[row * n + i] - mean) * (in[row * n + i] - mean) / n;
    EACH(i, n) out[row * n + i] = (in[row * n + i] - mean) / sqrt(variance + 1e-5) * weight[i];
  }
}

__global__ void scan(const int* in, int* out, long long rows, long long n) {
  EACH(i, rows * n) out[i] = in[i] + (i % n == 0 ? 0 : out[i - 1]);
}

__global__ void stencil(const float* heat, const float* w, float* next, long long width, long long height) {
  EACH(y, height) EACH(x, width) {
    const float* at = heat + y * width + x;
    next[y * width + x] = 0.99F * (w[0] * at[0] + w[1] * at[-(x > 0)] + w[2] * at[x + 1 < width] +
                                   w[3] * at[-width * (y > 0)] + w[4] * at[width * (y + 1 < height)]);
  }
}

__global__ void count_bytes(const uint8_t* data, unsigned* counts, long long n) { EACH(i, n) counts[data[i]] += 1; }

__global__ void softmax(__half* out, const __half* in, long long rows, long long n) {
  EACH(row, rows) {
    double total = 0;
    EACH(i, n) total += exp(static_cast<double>(__half2float(in[row * n + i])));
    EACH(i, n) out[row * n + i] = __float2half(exp(static_cast<double>(__half2float(in[row * n + i]))) / total);
  }
}

__global__ void rotary(__hip_bfloat16* out, const __hip_bfloat16* in, const float* turns, long long pairs) {
  EACH(i, pairs) {
    const float x = __bfloat162float(in[2 * i]), y = __bfloat162float(in[2 * i + 1]);
    out[2 * i] = __float2bfloat16(1.5F * (x * turns[2 * i] - y * turns[2 * i + 1]));
    out[2 * i + 1] = __float2bfloat16(1.5F * (x * turns[2 * i + 1] + y * turns[2 * i]));
  }
}

__global__ void fp8_scale(const __nv_fp8_e4m3* in, const float* scales, __nv_fp8_e4m3* out, long long n) {
  EACH(i, n) out[i] = __nv_fp8_e4m3(static_cast<float>(in[i]) * scales[i / 128]);
}

__global__ void largest_four(const float* in, float* out, long long rows, long long n) {
  EACH(row, rows) EACH(i, n) {
    const float* x = in + row * n;
    int rank = 0;
    EACH(j, n) rank += x[j] > x[i] || (x[j] == x[i] && j < i);
    if (rank < 4) out[row * 4 + rank] = x[i];
  }
}
