#include "sysdb/library/library.h"

#include <pthread.h>

#include "common/base/random.h"

namespace tunefarm::library {
namespace {

constexpr std::size_t bucket_count = 1 << 16;
constexpr std::uint64_t usual_miss_log_bytes = 16 << 20;

const Library::Reply* find_reply(const Library::Reply* reply, Limits limits) {
  for (; reply != nullptr; reply = reply->next) {
    const bool fits = reply->least_limit <= limits.workspace_bytes;
    if (fits && limits.workspace_bytes <= reply->largest_limit && limits.need_code == reply->need_code) break;
  }
  return reply;
}

}  // namespace

Library::Library(const Settings& settings)
    : catalog_{settings.system_dbs, settings.device, settings.manifests}, buckets_(bucket_count) {
  if (!settings.user_db.empty()) {
    for (SavedChoice& choice : user_db_.emplace(settings.user_db, catalog_.target()).read(std::nullopt)) {
      saved_[choice.problem].push_back(std::move(choice));
    }
  }
  if (!settings.miss_log.empty()) {
    miss_log_.emplace(settings.miss_log, settings.miss_log_bytes > 0 ? settings.miss_log_bytes : usual_miss_log_bytes);
  }
}

std::atomic<const Library::KeySpelling*>& Library::bucket_of(std::string_view text) {
  return buckets_[std::hash<std::string_view>{}(text) % bucket_count];
}

std::string_view Library::copy_to_arena(std::string_view text) {
  char* const copy = nodes_.allocate_object<char>(text.size() + 1);
  copy[text.copy(copy, text.size())] = '\0';
  return {copy, text.size()};
}

Library::Shape* Library::find_shape(std::string_view text) {
  for (const KeySpelling* each = bucket_of(text); each != nullptr; each = each->next) {
    // The node's shape and text lie just before it in the arena, and its first reply just after. Prefetching them
    // avoids three cache misses in a row.
    for (const int offset : {-128, -64, 64}) __builtin_prefetch(reinterpret_cast<const char*>(each) + offset);
    if (each->text == text) return each->shape;
  }
  return nullptr;
}

Library::Shape& Library::add_shape(std::string_view text, const std::string& key) {
  const std::scoped_lock lock{mutex_};
  Shape* shape = find_shape(key);
  if (shape == nullptr) {
    shape = nodes_.new_object<Shape>();
    shape->key = copy_to_arena(key);
  }
  for (const std::string_view spelling : {std::string_view{key}, text}) {
    if (find_shape(spelling) != nullptr) continue;
    std::atomic<const KeySpelling*>& bucket = bucket_of(spelling);
    bucket = nodes_.new_object<KeySpelling>(
        KeySpelling{spelling == key ? shape->key : copy_to_arena(spelling), shape, bucket});
  }
  return *shape;
}

const Library::Reply& Library::add_reply(Shape& shape, const Problem& problem, Limits limits) {
  std::unique_lock lock{mutex_};
  for (;;) {
    if (const Reply* reply = find_reply(shape.replies, limits)) return *reply;
    const std::uint64_t changes = changes_to_saved_;
    const auto found = saved_.find(problem.key);
    const std::vector<SavedChoice> saved = found != saved_.end() ? found->second : std::vector<SavedChoice>{};
    lock.unlock();

    Chooser chooser{catalog_, problem, limits};
    std::vector<Choice> choices = chooser.choose(saved, 1);
    auto answer = choices.empty() ? nullptr : std::make_unique<Answer>(catalog_, problem.key, std::move(choices[0]));
    Reply reply{.answer = answer.get(), .largest_limit = chooser.max_equivalent_limit(), .need_code = limits.need_code};
    if (answer) {
      reply.least_limit = std::max(answer->workspace_bytes, chooser.min_equivalent_limit());
      reply.origin = answer->origin;
    }

    lock.lock();
    // Meanwhile a tuner may have settled, or another thread have answered.
    if (changes != changes_to_saved_ || find_reply(shape.replies, limits) != nullptr) continue;
    if (answer) {
      answers_.push_back(std::move(answer));
    } else {
      reply.why_none = copy_to_arena(chooser.why_none()).data();
    }
    reply.next = shape.replies;
    return *(shape.replies = nodes_.new_object<Reply>(reply));
  }
}

const Library::Reply& Library::lookup(std::string_view problem, Limits limits) {
  Shape* shape = find_shape(problem);
  const Reply* reply = shape != nullptr ? find_reply(shape->replies, limits) : nullptr;
  if (reply == nullptr) [[unlikely]] {
    const Problem read = catalog_.read_problem(problem);
    shape = &add_shape(problem, read.key);
    reply = &add_reply(*shape, read, limits);
  }
  count(*shape, *reply);
  return *reply;
}

void Library::count(Shape& shape, const Reply& reply) {
  Tally& tally = tallies_[scramble(pthread_self()) % tallies_.size()];
  ++(reply.answer != nullptr ? tally.by_origin[reply.origin] : tally.unanswered);
  const bool is_hit = reply.origin <= TUNEFARM_FROM_SYSTEM_DB;
  if (!is_hit && miss_log_ && !miss_log_->note(shape.key, ++shape.misses)) ++tally.unlogged;
}

void Library::count(const std::string& key, const Answer* answer) {
  count(add_shape(key, key), {.answer = answer, .origin = answer != nullptr ? answer->origin : TUNEFARM_FROM_DEFAULT});
}

tunefarm_counts Library::counts() const {
  tunefarm_counts sum{};
  for (const Tally& tally : tallies_) {
    sum.user_db += tally.by_origin[TUNEFARM_FROM_USER_DB];
    sum.system_db += tally.by_origin[TUNEFARM_FROM_SYSTEM_DB];
    sum.sibling += tally.by_origin[TUNEFARM_FROM_SIBLING];
    sum.prediction += tally.by_origin[TUNEFARM_FROM_PREDICTION];
    sum.by_default += tally.by_origin[TUNEFARM_FROM_DEFAULT];
    sum.unanswered += tally.unanswered;
    sum.unlogged += tally.unlogged;
  }
  sum.system_dbs_in_use = catalog_.files().size();
  sum.hits = sum.user_db + sum.system_db;
  sum.misses = sum.sibling + sum.prediction + sum.by_default + sum.unanswered;
  return sum;
}

const Answer& Library::keep(const std::string& key, Choice choice) {
  auto answer = std::make_unique<Answer>(catalog_, key, std::move(choice));
  const std::scoped_lock lock{mutex_};
  return *answers_.emplace_back(std::move(answer));
}

void Library::remember(const SavedChoice& choice) {
  const std::scoped_lock lock{mutex_};
  std::vector<SavedChoice>& saved = saved_[choice.problem];
  const auto rival = std::ranges::find_if(saved, [&](const SavedChoice& each) {
    return each.callables == choice.callables && each.limits == choice.limits;
  });
  if (rival != saved.end()) {
    if (rival->chosen_at > choice.chosen_at || *rival == choice) return;
    saved.erase(rival);
  }
  saved.insert(saved.begin(), choice);
  std::ranges::stable_sort(saved, std::greater{}, &SavedChoice::chosen_at);
  ++changes_to_saved_;
  if (Shape* shape = find_shape(choice.problem)) shape->replies = nullptr;
}

std::optional<SavedChoice> Library::saved_choice(const std::string& problem, const std::string& callables,
                                                 Limits limits) {
  if (user_db_) {
    for (const SavedChoice& choice : user_db_->read(problem)) remember(choice);
  }
  const std::scoped_lock lock{mutex_};
  const auto width = [](const Limits& of) { return std::pair{of.workspace_bytes, !of.need_code}; };
  std::optional<SavedChoice> closest;
  for (const SavedChoice& each : saved_[problem]) {
    const bool counts = each.callables == callables && each.limits.covers(limits);
    if (counts && (!closest || width(each.limits) < width(closest->limits))) closest = each;
  }
  return closest;
}

void Library::forget(const SavedChoice& choice) {
  {
    const std::scoped_lock lock{mutex_};
    std::erase(saved_[choice.problem], choice);
    ++changes_to_saved_;
    if (Shape* shape = find_shape(choice.problem)) shape->replies = nullptr;
  }
  if (user_db_) user_db_->remove(choice);
}

void Library::save(const SavedChoice& choice) {
  remember(choice);
  if (user_db_) user_db_->save(choice);
}

}  // namespace tunefarm::library
