// Says for each mutant of one kernel whether it changes a result: one line each, of "same", "rounding" or "changed".
//
// A mutant is run beside the kernel that it was made from, on many inputs, with junk in all memory that it should not
// read and with its threads in random order. Both round alike, so no reference and no model of rounding is needed.
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "language.h"

// The linker defines these, if any kernel has shared memory.
extern char __start_shared_memory[] __attribute__((weak));
extern char __stop_shared_memory[] __attribute__((weak));

namespace {

using boost::context::fiber;
using Buffer = std::vector<char>;
using Buffers = std::array<Buffer, 3>;

enum Verdict { same, rounding, changed };

constexpr std::size_t margin = 1 << 14;  // Bytes of junk on each side of a tensor.
constexpr int random_trials = 360;
constexpr int outer_columns = 40;  // At each end of a row.

std::mt19937_64 generator;
fiber scheduler;

void run(Kernel kernel, Buffers& buffers, char junk) {
  static boost::context::pooled_fixedsize_stack stacks{1 << 16};
  gridDim.x = subject.blocks;
  for (blockIdx.x = 0; blockIdx.x < subject.blocks; ++blockIdx.x) {
    std::fill(__start_shared_memory, __stop_shared_memory, junk);
    std::vector<std::pair<int, fiber>> threads;
    for (int thread = 0; thread < subject.threads; ++thread) {
      threads.emplace_back(thread, fiber{std::allocator_arg, stacks, [&](fiber&& from) {
                                           scheduler = std::move(from);
                                           kernel(&buffers[0][margin], &buffers[1][margin], &buffers[2][margin]);
                                           return std::move(scheduler);
                                         }});
    }
    while (!threads.empty()) {
      std::shuffle(threads.begin(), threads.end(), generator);
      for (auto& [thread, context] : threads) {
        threadIdx.x = thread;
        context = std::move(context).resume();
      }
      std::erase_if(threads, [](const auto& thread) { return !thread.second; });
    }
  }
}

// The first trials are normal values of many sizes, of both signs or of one, and some of them rounded so that they tie.
// In each of the others one outer column stands out, upwards or downwards, by little or by much.
void fill(const Operand& operand, int trial, char* data) {
  const double scale = std::pow(10.0, static_cast<double>(generator() % 10) - 4);
  const std::uint64_t signs = generator() % 3;
  const bool has_ties = generator() % 4 == 0;
  const std::uint64_t dropped_bits = generator() % 2 * (generator() % (8 * operand.width));
  const int place = (trial - random_trials) / 4;
  const int column = place < outer_columns ? place : subject.cols - 1 - (place - outer_columns);
  std::normal_distribution<double> normal;
  for (std::size_t i = 0; i < operand.size; ++i) {
    char* element = data + i * operand.width;
    double value = normal(generator);
    if (operand.epsilon == 0 && operand.largest > 0) {
      operand.store(element, static_cast<double>(generator() % static_cast<std::uint64_t>(operand.largest + 1)));
    } else if (trial >= random_trials) {
      const double outlier = (trial % 2 == 0 ? 1 : -1) * (trial % 4 < 2 || operand.epsilon == 0 ? 100 : 5000);
      const bool stands_out = static_cast<int>(i) % subject.cols == column;
      operand.store(element, stands_out ? outlier : value);
    } else if (operand.epsilon == 0) {
      std::uint64_t bits = generator() >> (64 - 8 * operand.width) >> dropped_bits;
      if (signs > 0) bits = signs == 1 ? bits >> 1 : ~(bits >> 1);
      std::memcpy(element, &bits, operand.width);
    } else {
      if (has_ties) value = std::round(value);
      if (signs > 0) value = std::copysign(std::abs(value) + 1, signs == 1 ? 1 : -1);
      operand.store(element, std::clamp(value * scale, -operand.largest, operand.largest));
    }
  }
}

// A difference is rounding if it is within 4 steps of the type, or 2^-16, of the element or of the mean element.
Verdict compare(const Buffers& right, const Buffers& got) {
  const Operand& y = subject.operands[2];
  const auto element = [&](const Buffers& buffers, std::size_t i) { return y.load(&buffers[2][margin + i * y.width]); };
  if (right == got) return same;
  const bool stayed_inside = right[0] == got[0] && right[1] == got[1] &&
                             std::equal(right[2].begin(), right[2].begin() + margin, got[2].begin()) &&
                             std::equal(right[2].end() - margin, right[2].end(), got[2].end() - margin);
  if (!stayed_inside || y.epsilon == 0) return changed;
  std::vector<double> sizes;
  for (std::size_t i = 0; i < y.size; ++i) {
    // The inputs were too much for the right kernel.
    if (!std::isfinite(element(right, i))) return same;
    if (element(right, i) != -1e9) sizes.push_back(std::abs(element(right, i)));
  }
  const double mean = sizes.empty() ? 0 : std::reduce(sizes.begin(), sizes.end()) / static_cast<double>(sizes.size());
  Verdict verdict = same;
  for (std::size_t i = 0; i < y.size; ++i) {
    const double difference = std::abs(element(got, i) - element(right, i));
    const double allowed = std::max(4 * y.epsilon, 0x1p-16) * std::max(std::abs(element(right, i)), mean);
    if (!(difference <= allowed)) return changed;
    if (difference > 0) verdict = rounding;
  }
  return verdict;
}

// What the process that runs the mutants shares with the one that outlives their crashes.
struct Progress {
  int trial = 0;
  int kernel = 0;
  std::array<Verdict, 1024> verdicts{};
};

void run_trials(Progress& progress) {
  constexpr std::array junks{'\xFF', '\x00', '\x71', '\xF1', '\x3C'};
  Buffers start;
  Buffers right;
  Buffers got;
  for (; progress.trial < random_trials + 4 * 2 * outer_columns; ++progress.trial) {
    generator.seed(static_cast<std::uint64_t>(progress.trial));
    const char junk = junks.at(generator() % junks.size());
    for (std::size_t at = 0; at < start.size(); ++at) {
      const Operand& operand = subject.operands[at];
      start.at(at).assign(operand.size * operand.width + 2 * margin, static_cast<char>(junk ^ (at == 2 ? 1 : 0)));
      if (at < 2) fill(operand, progress.trial, &start.at(at)[margin]);
    }
    progress.kernel = 0;
    run(subject.kernels[0], right = start, junk);
    for (; progress.kernel < subject.kernel_count; ++progress.kernel) {
      Verdict& verdict = progress.verdicts.at(static_cast<std::size_t>(progress.kernel));
      if (verdict == changed) continue;
      run(subject.kernels[progress.kernel], got = start, junk);
      verdict = std::max(verdict, compare(right, got));
    }
  }
}

}  // namespace

void __syncthreads() { scheduler = std::move(scheduler).resume(); }

// The right kernel comes first, and is tried against itself: any verdict but "same" is the benchmark's own fault.
int main() {
  void* shared = mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return 1;
  Progress& progress = *new (shared) Progress;
  for (int status = 1; status != 0;) {
    const pid_t child = fork();
    if (child == 0) {
      run_trials(progress);
      _exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0 || (status != 0 && progress.kernel == 0)) return 1;
    if (status != 0) progress.verdicts.at(static_cast<std::size_t>(progress.kernel)) = changed;
  }
  constexpr std::array words{"same", "rounding", "changed"};
  for (const Verdict verdict : std::span{progress.verdicts}.first(static_cast<std::size_t>(subject.kernel_count))) {
    std::puts(words.at(verdict));
  }
  return 0;
}
