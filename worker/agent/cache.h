#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "common/base/bytes.h"

namespace tunefarm::worker {

// Values by hash, whose costs add up to at most `capacity`; the least recently used go first. Safe between threads.
template <class Value>
class Cache {
 public:
  using Pointer = std::shared_ptr<const Value>;

  explicit Cache(std::size_t capacity) : capacity_{capacity} {}

  // Null if it is not here.
  Pointer find(const Hash& key) {
    const std::scoped_lock lock{mutex_};
    const auto found = places_.find(key);
    if (found == places_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  // Replaces what the key had. A value that costs more than the capacity is not kept.
  void insert(const Hash& key, Pointer value, std::size_t cost = 1) {
    const std::scoped_lock lock{mutex_};
    if (const auto found = places_.find(key); found != places_.end()) erase(found->second);
    if (cost > capacity_) return;
    while (used_ + cost > capacity_) erase(std::prev(entries_.end()));
    entries_.push_front({key, std::move(value), cost});
    places_.emplace(key, entries_.begin());
    used_ += cost;
  }

 private:
  struct Entry {
    Hash key;
    Pointer value;
    std::size_t cost;
  };
  using Place = typename std::list<Entry>::iterator;

  void erase(Place place) {
    used_ -= place->cost;
    places_.erase(place->key);
    entries_.erase(place);
  }

  std::mutex mutex_;
  std::size_t capacity_;
  std::size_t used_ = 0;
  std::list<Entry> entries_;  // The most recently used first.
  std::map<Hash, Place> places_;
};

}  // namespace tunefarm::worker
