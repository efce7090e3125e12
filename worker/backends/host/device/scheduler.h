#pragma once

#include <memory>
#include <span>
#include <vector>

#include "spec/prelude/host_abi.h"
#include "worker/backends/device.h"

namespace tunefarm::host {

// Runs grids on the calling thread, one block after another.
//
// A fiber runs a block's threads in a plain loop until one has to wait. That thread keeps the fiber, and another fiber
// carries the loop on; so a kernel with no barrier never switches. Fibers and their stacks are kept for later grids.
class Scheduler {
 public:
  static constexpr int most_threads = 1024;

  Scheduler();
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  // `static_shared` is poisoned before each block, as is the dynamic shared memory. Throws LaunchError.
  void run(const TunefarmKernel& kernel, const executor::KernelCall& call,
           std::span<const std::span<std::byte>> static_shared, executor::ThreadOrder order, executor::Poison poison);

 private:
  struct Fiber;

  // Fibers in the order in which they came.
  struct Queue {
    std::array<Fiber*, most_threads> fibers{};
    std::size_t size = 0;
    void push(Fiber* fiber) { fibers[size++] = fiber; }
  };

  void add_fiber();
  void serve_threads();
  void wait_at_barrier();
  void wait_in_warp(TunefarmExchange& call);
  Fiber* next_waiting();
  Fiber* next_fiber();
  void switch_to(Fiber* next);
  void release_warps();
  void start_block();
  bool advance_block();

  std::vector<std::unique_ptr<Fiber>> fibers_;  // The first stands for the caller of `run`.
  Fiber* current_ = nullptr;
  Fiber* previous_ = nullptr;
  Queue idle_;
  std::array<Queue, 2> queues_;
  Queue* ready_ = &queues_[0];
  Queue* at_barrier_ = &queues_[1];
  std::size_t resumed_ = 0;  // Of `ready_`.

  // By thread.
  std::array<TunefarmExchange*, most_threads> exchanges_{};
  std::array<Fiber*, most_threads> exchanging_{};
  std::size_t in_exchanges_ = 0;

  const TunefarmKernel* kernel_ = nullptr;
  TunefarmBlock block_{};
  std::vector<TunefarmIndex> threads_;
  std::vector<std::span<std::byte>> poisoned_;
  std::byte poison_{};
  std::span<std::byte> shared_guard_;
};

}  // namespace tunefarm::host
