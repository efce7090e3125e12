#include "worker/backends/host/device/scheduler.h"

#include <alloca.h>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

#include <bit>
#include <cstring>

#include "worker/backends/host/device/host_buffer.h"
#include "worker/backends/host/device/warp.h"

namespace tunefarm::host {
namespace {

constexpr std::size_t stack_bytes = 256 << 10;

TunefarmIndex index_of(const Extent& extent) {
  if (std::ranges::min(extent) < 1 || std::ranges::max(extent) > UINT32_MAX) {
    throw executor::LaunchError{"{}x{}x{} is not the size of a grid or a block", extent[0], extent[1], extent[2]};
  }
  return {static_cast<unsigned>(extent[0]), static_cast<unsigned>(extent[1]), static_cast<unsigned>(extent[2])};
}

// False after the last index.
bool step(TunefarmIndex& index, const TunefarmIndex& extent) {
  if (++index.x < extent.x) return true;
  index.x = 0;
  if (++index.y < extent.y) return true;
  index.y = 0;
  return ++index.z < extent.z;
}

std::vector<TunefarmIndex> threads_of(const TunefarmIndex& extent) {
  std::vector<TunefarmIndex> threads;
  TunefarmIndex index{};
  do {
    if (threads.size() == Scheduler::most_threads) {
      throw executor::LaunchError{"a block may have at most {} threads", Scheduler::most_threads};
    }
    threads.push_back(index);
  } while (step(index, extent));
  return threads;
}

}  // namespace

struct Scheduler::Fiber {
  boost::context::fiber context;  // Empty while it runs.
};

Scheduler::Scheduler() { current_ = fibers_.emplace_back(std::make_unique<Fiber>()).get(); }
Scheduler::~Scheduler() = default;

void Scheduler::run(const TunefarmKernel& kernel, const executor::KernelCall& call,
                    std::span<const std::span<std::byte>> static_shared, executor::ThreadOrder order,
                    executor::Poison poison) {
  if (call.shared_bytes < 0 || call.shared_bytes > TunefarmKernel::shared_capacity) {
    throw executor::LaunchError{"{} bytes of dynamic shared memory are over the limit of {}", call.shared_bytes,
                                TunefarmKernel::shared_capacity};
  }
  const executor::PackedArguments packed = executor::pack_arguments<HostBuffer>(call.arguments);
  std::vector<const void*> arguments;
  for (const std::size_t offset : packed.offsets) arguments.push_back(&packed.bytes[offset]);
  kernel_ = &kernel;
  block_ = {
      .extent = index_of(call.block),
      .grid = index_of(call.grid),
      .arguments = arguments.data(),
      .scheduler = this,
      .barrier = [](void* self) { static_cast<Scheduler*>(self)->wait_at_barrier(); },
      .exchange = [](void* self, TunefarmExchange* part) { static_cast<Scheduler*>(self)->wait_in_warp(*part); },
  };
  threads_ = threads_of(block_.extent);
  if (order == executor::ThreadOrder::descending) std::ranges::reverse(threads_);
  // Here, because an exception cannot pass through a kernel.
  while (idle_.size < threads_.size()) add_fiber();

  auto* const dynamic = reinterpret_cast<std::byte*>(kernel.dynamic_shared);
  poisoned_.assign(static_shared.begin(), static_shared.end());
  poisoned_.emplace_back(dynamic, call.shared_bytes);
  shared_guard_ = {dynamic + call.shared_bytes, TunefarmKernel::shared_guard};
  poison_ = byte_of(poison);
  // As harmful to read as the poison, but not the same, so that a copy of the poison shows as a write.
  const std::byte guard_value = poison_ ^ std::byte{1};
  std::ranges::fill(shared_guard_, guard_value);

  start_block();
  switch_to(next_fiber());
  if (std::ranges::count(shared_guard_, guard_value) != std::ssize(shared_guard_)) {
    throw executor::LaunchError{"a block wrote past its {} bytes of dynamic shared memory", call.shared_bytes};
  }
}

void Scheduler::add_fiber() {
  // Stacks that start at the same place in a page would all compete for a few sets of the cache.
  const std::size_t stagger = 64 + fibers_.size() * 448 % 4096;
  const auto body = [this, stagger](boost::context::fiber&& from) {
    previous_->context = std::move(from);
    *static_cast<volatile char*>(alloca(stagger)) = 0;
    serve_threads();
    return boost::context::fiber{};
  };
  boost::context::fiber context{std::allocator_arg, boost::context::protected_fixedsize_stack{stack_bytes}, body};
  idle_.push(fibers_.emplace_back(std::make_unique<Fiber>(Fiber{std::move(context)})).get());
}

// Ends only by being unwound, when an idle fiber is destroyed.
void Scheduler::serve_threads() {
  for (;;) {
    kernel_->run_threads(&block_);
    Fiber* next = next_waiting();
    if (next == nullptr && advance_block()) continue;
    idle_.push(current_);
    switch_to(next != nullptr ? next : fibers_[0].get());
  }
}

void Scheduler::wait_at_barrier() {
  at_barrier_->push(current_);
  switch_to(next_fiber());
}

void Scheduler::wait_in_warp(TunefarmExchange& call) {
  exchanges_[call.thread] = &call;
  exchanging_[call.thread] = current_;
  ++in_exchanges_;
  switch_to(next_fiber());
}

// For a thread that is about to wait, so there always is one; it may be the thread's own.
inline Scheduler::Fiber* Scheduler::next_fiber() {
  if (resumed_ < ready_->size) return ready_->fibers[resumed_++];
  if (block_.next == block_.end) return next_waiting();
  return idle_.fibers[--idle_.size];
}

// Once every thread has started. Null if all have ended; a barrier does not wait for those that have.
Scheduler::Fiber* Scheduler::next_waiting() {
  if (resumed_ == ready_->size) {
    resumed_ = ready_->size = 0;
    if (in_exchanges_ > 0) {
      release_warps();
    } else {
      std::swap(ready_, at_barrier_);
    }
  }
  return resumed_ < ready_->size ? ready_->fibers[resumed_++] : nullptr;
}

inline void Scheduler::switch_to(Fiber* next) {
  if (next == current_) return;
  previous_ = std::exchange(current_, next);
  boost::context::fiber from = std::move(next->context).resume();
  previous_->context.swap(from);
}

void Scheduler::release_warps() {
  const std::size_t width = kernel_->warp_size;
  for (std::size_t first = 0; first < threads_.size(); first += width) {
    for (std::uint64_t lanes = complete_one_call(std::span{exchanges_}.subspan(first, width)); lanes != 0;
         lanes &= lanes - 1) {
      const std::size_t thread = first + std::countr_zero(lanes);
      exchanges_[thread] = nullptr;
      ready_->push(exchanging_[thread]);
      --in_exchanges_;
    }
  }
}

void Scheduler::start_block() {
  const int poison = std::to_integer<int>(poison_);
  for (const std::span<std::byte> memory : poisoned_) std::memset(memory.data(), poison, memory.size());
  block_.next = threads_.data();
  block_.end = block_.next + threads_.size();
}

bool Scheduler::advance_block() {
  if (!step(block_.index, block_.grid)) return false;
  start_block();
  return true;
}

}  // namespace tunefarm::host
