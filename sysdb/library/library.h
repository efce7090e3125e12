#pragma once

#include <atomic>
#include <memory_resource>

#include "sysdb/library/chooser.h"
#include "sysdb/library/miss_log.h"

namespace tunefarm::library {

// See tunefarm_options.
struct Settings {
  std::vector<std::string> system_dbs;
  Device device;
  std::vector<std::string> manifests;
  std::string user_db;
  std::string miss_log;
  std::uint64_t miss_log_bytes = 0;
};

// Caches the Chooser's answers, and counts lookups. Safe to call from any thread.
class Library {
 public:
  // Lives as long as the library.
  struct Reply {
    const Answer* answer = nullptr;
    // A repeated lookup reads only these, which lie together. The reply holds between the two workspace limits.
    std::uint64_t least_limit = 0;
    std::uint64_t largest_limit = 0;
    bool need_code = false;
    tunefarm_origin origin = TUNEFARM_FROM_DEFAULT;
    const Reply* next = nullptr;
    const char* why_none = nullptr;
  };

  explicit Library(const Settings& settings);

  const Reply& lookup(std::string_view problem, Limits limits);
  // Counts and logs as a lookup would that gave `answer`, which may be null.
  void count(const std::string& key, const Answer* answer);
  [[nodiscard]] tunefarm_counts counts() const;

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  const Answer& keep(const std::string& key, Choice choice);

  // The saved choice with the narrowest limits that cover `limits`. It reads the user DB again, for other processes'
  // choices.
  std::optional<SavedChoice> saved_choice(const std::string& problem, const std::string& callables, Limits limits);
  // Later lookups see the change even if writing the user DB throws.
  void save(const SavedChoice& choice);
  void forget(const SavedChoice& choice);

 private:
  // Readers walk these lists without a lock. A node is complete before it is linked in, and is never freed.
  struct Shape {
    std::string_view key;
    std::atomic<const Reply*> replies = nullptr;
    std::atomic<std::uint64_t> misses = 0;
  };
  struct KeySpelling {
    std::string_view text;
    Shape* shape = nullptr;
    const KeySpelling* next = nullptr;
  };
  // Threads count apart, so as not to fight over a cache line.
  struct alignas(64) Tally {
    std::array<std::atomic<std::uint64_t>, TUNEFARM_FROM_DEFAULT + 1> by_origin{};
    std::atomic<std::uint64_t> unanswered = 0;
    std::atomic<std::uint64_t> unlogged = 0;
  };

  std::atomic<const KeySpelling*>& bucket_of(std::string_view text);
  // The copy ends in a zero byte.
  std::string_view copy_to_arena(std::string_view text);
  Shape* find_shape(std::string_view text);
  Shape& add_shape(std::string_view text, const std::string& key);
  const Reply& add_reply(Shape& shape, const Problem& problem, Limits limits);
  void remember(const SavedChoice& choice);
  void count(Shape& shape, const Reply& reply);

  Catalog catalog_;
  std::optional<UserDb> user_db_;
  std::optional<MissLog> miss_log_;
  std::vector<std::atomic<const KeySpelling*>> buckets_;
  std::array<Tally, 16> tallies_;

  std::mutex mutex_;  // For linking nodes in, and for the rest.
  // Holds the nodes and their text side by side, so that a repeated lookup touches few cache lines and pages.
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::polymorphic_allocator<> nodes_{&memory_};
  std::vector<std::unique_ptr<Answer>> answers_;
  std::unordered_map<std::string, std::vector<SavedChoice>> saved_;  // By problem, the latest first.
  std::uint64_t changes_to_saved_ = 0;
};

}  // namespace tunefarm::library
