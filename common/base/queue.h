#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <stop_token>

namespace tunefarm {

// Work that waits for a thread, first in first out.
template <class Item>
class Queue {
 public:
  void push(Item item) {
    const std::scoped_lock lock{mutex_};
    items_.push_back(std::move(item));
    arrived_.notify_one();
  }

  // Waits for an item. Nothing once the thread is asked to stop.
  std::optional<Item> pop(const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    arrived_.wait(lock, stop, [&] { return !items_.empty(); });
    if (stop.stop_requested()) return std::nullopt;
    Item item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Item> items_;
};

}  // namespace tunefarm
