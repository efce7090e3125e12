// libtunefarm in C++17: owners and exceptions over tunefarm.h, whose contracts hold here too.
#ifndef TUNEFARM_HPP
#define TUNEFARM_HPP

#include <tunefarm/tunefarm.h>

#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tunefarm::api {

using Answer = tunefarm_answer;
using Buffer = tunefarm_buffer;
using Kernel = tunefarm_kernel;

class Error : public std::runtime_error {
 public:
  Error(tunefarm_status status, const char* message) : std::runtime_error{message}, status_{status} {}
  [[nodiscard]] tunefarm_status status() const { return status_; }

 private:
  tunefarm_status status_;
};

namespace detail {

inline void check(tunefarm_status status) {
  if (status != TUNEFARM_OK) throw Error{status, tunefarm_last_error()};
}

inline const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

inline std::vector<const char*> pointers(const std::vector<std::string>& texts) {
  std::vector<const char*> all;
  for (const std::string& text : texts) all.push_back(text.c_str());
  return all;
}

}  // namespace detail

// See tunefarm_options. What is empty is left out.
struct Options {
  std::vector<std::string> system_dbs;
  std::string arch;
  std::string product;
  int64_t compute_units = 0;
  std::vector<std::string> manifests;
  std::string user_db;
  std::string miss_log;
  uint64_t miss_log_bytes = 0;
  std::string driver;
};

struct Limits {
  uint64_t workspace_bytes = TUNEFARM_ANY_WORKSPACE;
  bool need_code = false;

  [[nodiscard]] uint64_t flags() const { return need_code ? TUNEFARM_NEED_CODE : 0; }
};

class Library {
 public:
  explicit Library(const Options& options) {
    const std::vector<const char*> dbs = detail::pointers(options.system_dbs);
    const std::vector<const char*> manifests = detail::pointers(options.manifests);
    tunefarm_options given{};
    given.size = sizeof given;
    given.system_dbs = dbs.data();
    given.system_db_count = dbs.size();
    given.arch = detail::or_null(options.arch);
    given.product = detail::or_null(options.product);
    given.compute_units = options.compute_units;
    given.manifests = manifests.data();
    given.manifest_count = manifests.size();
    given.user_db = detail::or_null(options.user_db);
    given.miss_log = detail::or_null(options.miss_log);
    given.miss_log_bytes = options.miss_log_bytes;
    given.driver = detail::or_null(options.driver);
    tunefarm_library* opened = nullptr;
    detail::check(tunefarm_open(&given, &opened));
    handle_.reset(opened);
  }

  // Null if there is no answer; tunefarm_last_error then says why.
  [[nodiscard]] const Answer* lookup(const char* problem, const Limits& limits = {}) const {
    const Answer* answer = nullptr;
    const tunefarm_status status = tunefarm_lookup(get(), problem, limits.workspace_bytes, limits.flags(), &answer);
    if (status != TUNEFARM_NO_ANSWER) detail::check(status);
    return answer;
  }
  [[nodiscard]] const Answer* lookup(const std::string& problem, const Limits& limits = {}) const {
    return lookup(problem.c_str(), limits);
  }

  [[nodiscard]] tunefarm_counts counts() const {
    tunefarm_counts found{};
    found.size = sizeof found;
    detail::check(tunefarm_get_counts(get(), &found));
    return found;
  }

  [[nodiscard]] tunefarm_library* get() const { return handle_.get(); }

 private:
  std::unique_ptr<tunefarm_library, void (*)(tunefarm_library*)> handle_{nullptr, tunefarm_close};
};

inline std::string_view code(const Answer& answer) {
  const void* bytes = nullptr;
  size_t size = 0;
  detail::check(tunefarm_get_code(&answer, &bytes, &size));
  return {static_cast<const char*>(bytes), size};
}

inline std::vector<tunefarm_parameter> parameters(const Answer& answer) {
  const tunefarm_parameter* first = nullptr;
  size_t count = 0;
  detail::check(tunefarm_get_parameters(&answer, &first, &count));
  return {first, first + count};
}

inline const tunefarm_source& source(const Answer& answer) {
  const tunefarm_source* found = nullptr;
  detail::check(tunefarm_get_source(&answer, &found));
  return *found;
}

inline const char* find_symbol(const Answer& answer, size_t kernel, std::string_view compiled) {
  const char* symbol = nullptr;
  detail::check(tunefarm_find_symbol(&answer, kernel, compiled.data(), compiled.size(), &symbol));
  return symbol;
}

inline std::vector<char> pack_arguments(const Kernel& kernel, const std::vector<Buffer>& buffers) {
  std::vector<char> packed(kernel.argument_bytes);
  detail::check(tunefarm_pack_arguments(&kernel, buffers.data(), buffers.size(), packed.data(), packed.size()));
  return packed;
}

// One call under a Tuner. Unless it marks a region or gives a time, the whole call is timed.
class Turn {
 public:
  // Null if it is a callable's turn.
  [[nodiscard]] const Answer* answer() const { return candidate_->answer; }
  // A position in Tuning::callables.
  [[nodiscard]] size_t callable() const { return candidate_->callable; }
  // False once the tuner has settled, when there is no need to wait for the device.
  [[nodiscard]] bool timed() const { return timed_ != 0; }

  // Runs `work`, which must wait for the device if `timed()`. The times of several regions are added.
  template <class Work>
  void region(Work&& work) {
    if (!timed()) return static_cast<void>(std::forward<Work>(work)());
    const auto start = std::chrono::steady_clock::now();
    std::forward<Work>(work)();
    add_time(std::chrono::steady_clock::now() - start);
  }
  // For a region that you timed yourself, as with the device's events.
  void add_time(std::chrono::duration<double, std::milli> time) { time_ms_ = time_ms_.value_or(0) + time.count(); }
  // The candidate cannot run. The call is made again with another.
  void reject() { rejected_ = true; }

 private:
  friend class Tuner;
  Turn() = default;

  const tunefarm_candidate* candidate_ = nullptr;
  int timed_ = 0;
  std::optional<double> time_ms_;
  bool rejected_ = false;
};

// See tunefarm_tuning.
struct Tuning {
  std::string problem;
  size_t answers = 4;
  Limits limits;
  std::vector<std::string> callables;
};

// Must not outlive its library.
class Tuner {
 public:
  Tuner(const Library& library, const Tuning& tuning) : callables_{tuning.callables.size()} {
    const std::vector<const char*> names = detail::pointers(tuning.callables);
    tunefarm_tuning given{};
    given.size = sizeof given;
    given.problem = tuning.problem.c_str();
    given.answers = tuning.answers;
    given.workspace_limit = tuning.limits.workspace_bytes;
    given.flags = tuning.limits.flags();
    given.callables = names.data();
    given.callable_count = names.size();
    tunefarm_tuner* opened = nullptr;
    detail::check(tunefarm_tuner_open(library.get(), &given, &opened));
    handle_.reset(opened);
  }

  // Has `call(Turn&)` do the application's work, once. Returns TUNEFARM_BAD_FILE if this call settled the tuner and the
  // choice could not be saved; that throws nothing, since the work is done. If `call` throws, its turn does not count.
  template <class Call>
  tunefarm_status run(Call&& call) const {
    for (tunefarm_status status = TUNEFARM_OK;;) {
      Turn turn;
      detail::check(tunefarm_tuner_next(handle_.get(), &turn.candidate_, &turn.timed_));
      Turn whole = turn;
      whole.region([&] { call(turn); });
      if (turn.rejected_) {
        status = tunefarm_tuner_reject(handle_.get(), turn.candidate_);
        continue;
      }
      if (turn.timed()) {
        status = tunefarm_tuner_report(handle_.get(), turn.candidate_, turn.time_ms_.value_or(*whole.time_ms_));
      }
      if (status != TUNEFARM_BAD_FILE) detail::check(status);
      return status;
    }
  }

  // For a tuner of callables alone: runs one of `calls`, which are in the order of their names and take a `Turn&`.
  template <class... Calls>
  tunefarm_status run_one_of(Calls&&... calls) const {
    return run([&](Turn& turn) {
      if (turn.answer() != nullptr || sizeof...(calls) != callables_) {
        throw Error{TUNEFARM_BAD_INPUT, "run_one_of needs a tuner with answers = 0, and one call for each name"};
      }
      size_t position = 0;
      ((position++ == turn.callable() ? static_cast<void>(calls(turn)) : void()), ...);
    });
  }

 private:
  std::unique_ptr<tunefarm_tuner, void (*)(tunefarm_tuner*)> handle_{nullptr, tunefarm_tuner_close};
  size_t callables_;
};

}  // namespace tunefarm::api

#endif
