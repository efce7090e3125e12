#include "miopen/logs/screen.h"

#include <algorithm>

#include "common/base/text.h"
#include "miopen/logs/commands.h"

namespace tunefarm {
namespace {

// How MIOpen logs a command, by the letters of its flags.
struct LoggedForm {
  std::string_view family;
  std::string_view always;                   // In order.
  std::array<std::string_view, 2> together;  // Each is there whole or not at all.
  std::string_view sometimes;                // These never come after `last`.
  char last;
};

constexpr auto logged_forms = std::to_array<LoggedForm>({{"conv", "ncHWkyxpquvljmgt", {"!@$#^_"}, "IfOF", 't'},
                                                         {"pool", "Wyxpqvumt", {"ncH", "Zos"}, "F", 't'},
                                                         {"bnorm", "ncHWFb", {}, "DmM", 'L'},
                                                         {"activ", "ncHWmFABG", {}, "", 'G'}});
constexpr auto logged_endings = names("-t 1", "--layout ", " -G ");

// The library names the program so, whatever is installed.
constexpr std::string_view logged_folder = "./bin/";
constexpr std::string_view logging_function = "[LogCmd";
constexpr std::size_t most_open_calls = 4096;
constexpr std::size_t most_whole_convs = 4096;

bool holds(std::string_view text, auto part) { return text.find(part) != std::string_view::npos; }

std::int64_t occurrences(std::string_view text, std::string_view part) {
  std::int64_t count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

std::int64_t endings_in(std::string_view text) {
  std::int64_t count = 0;
  for (const std::string_view ending : logged_endings) count += occurrences(text, ending);
  return count;
}

// The operation that a text starts with, and the flags with values that follow it.
struct FlagRun {
  explicit FlagRun(std::string_view text) {
    const std::vector<std::string_view> all = words(text.substr(0, text.find_first_of("\"'`\\|;#\x1b")));
    if (all.empty()) return;
    command = operation = all[0];
    const FlagTable table = flags_of(operation);
    const auto* const found =
        std::ranges::find_if(logged_forms, [&](const LoggedForm& each) { return operation.starts_with(each.family); });
    if (found != logged_forms.end() && !table.empty()) form = found;
    std::size_t next = 1;
    for (const Flag* flag = nullptr; next + 1 < all.size() && (flag = find_flag(table, all[next])) != nullptr;
         next += 2) {
      letters += flag->letter;
      command = {operation.begin(), all[next + 1].end()};
    }
    is_all = next == all.size();
    has_arguments = all.size() > 1 && all[1].starts_with('-');
  }

  [[nodiscard]] bool has(char letter) const { return holds(letters, letter); }
  [[nodiscard]] bool is_conv() const { return form == logged_forms.data(); }

  [[nodiscard]] bool is_whole() const {
    if (form == nullptr) return false;
    const auto is_there = [&](char letter) { return has(letter); };
    const auto is_split = [&](std::string_view group) {
      return std::ranges::any_of(group, is_there) && !std::ranges::all_of(group, is_there);
    };
    const auto is_repeated = [&](char letter) { return letters.find(letter) != letters.rfind(letter); };
    const std::size_t last = letters.find(form->last);
    const bool ends_well =
        last == std::string::npos ? is_all : letters.find_first_of(form->sometimes, last) == std::string::npos;
    return ends_well && std::ranges::all_of(form->always, is_there) && std::ranges::none_of(form->together, is_split) &&
           std::ranges::none_of(letters, is_repeated);
  }

  // Whether it is what a logged command starts with.
  [[nodiscard]] bool is_beginning() const {
    if (form == nullptr) return false;
    std::string main = letters;
    std::erase_if(main,
                  [&](char letter) { return holds(form->sometimes, letter) || holds(form->together[0], letter); });
    return main != form->always && form->always.starts_with(main) && (!has('F') || has('g'));
  }

  std::string_view operation;
  std::string_view command;
  const LoggedForm* form = nullptr;
  std::string letters;
  bool is_all = false;  // No other word follows.
  bool has_arguments = false;
};

// Old releases name only the function that was called, and give no direction.
bool has_old_prefix(std::string_view before_program) {
  const std::size_t name = before_program.rfind("miopen");
  if (name == std::string_view::npos || !before_program.ends_with(logged_folder)) return false;
  const std::string_view function =
      trim(before_program.substr(name, before_program.size() - logged_folder.size() - name));
  return function.ends_with(':') && is_identifier(function.substr(0, function.size() - 1));
}

// The end of "-m conv -g 1 -F 1 -t 1" reads as a command of its own.
bool is_end_of_conv(std::string_view text) {
  return text.starts_with("conv -g ") && FlagRun{text}.letters.starts_with("gFt");
}

// The start by which a library's BLAS line is known, and whether the line goes on to the last part that matters.
std::optional<std::pair<std::string_view, bool>> blas_habit_of(std::string_view text, std::string_view call) {
  if (constexpr std::string_view start = "./rocblas-bench -f gemm"; holds(text, start)) {
    return {{start, holds(call, "--ldc ") && (!holds(call, "_batched") || holds(call, "--batch_count ")) &&
                        (!holds(call, "_ex ") || holds(call, "--compute_type "))}};
  }
  if (constexpr std::string_view start = "hipblaslt-bench --api_method"; call.starts_with(start))
    return {{start, holds(call, "--d_type ")}};
  if (constexpr std::string_view start = "Gemm"; call.starts_with(start))
    return {{start, holds(call, "_ld_") || occurrences(call, ",") > 1}};
  return std::nullopt;
}

}  // namespace

std::optional<LoggedCalls> LogScreen::screen(std::string_view text, const Line& line, std::int64_t number) {
  if (line.kind == LineKind::blank || line.kind == LineKind::commented_out) return std::nullopt;
  if (was_logged(text, line)) return screen_commands(text, number);
  const LoggedCalls fragment{.is_damaged = true};
  if (line.kind == LineKind::blas_call)
    return is_cut_blas_call(text, line, number) ? std::optional{fragment} : std::nullopt;
  if (line.kind == LineKind::command && is_end_of_conv(line.text)) has_fragments_ = true;
  if (!has_fragments_) return std::nullopt;
  const std::int64_t ended = endings_in(text);
  count_open_calls(0, ended, number);
  return ended > 0 || line.kind != LineKind::other_text ? std::optional{fragment} : std::nullopt;
}

bool LogScreen::was_logged(std::string_view text, const Line& line) const {
  const std::size_t program = text.find(driver_program);
  if (holds(text, logging_function)) return true;
  if (program == std::string_view::npos) return false;
  const std::string_view before = text.substr(0, program);
  if (holds(before, ": Command [") || has_old_prefix(before)) return true;
  if (line.kind != LineKind::command) return false;
  if (has_fragments_) return true;
  if (!before.ends_with(logged_folder)) return false;
  // Lists are made by cutting the prefixes off a log.
  const FlagRun run{line.text};
  return (run.is_conv() && (run.is_whole() || (has_whole_conv_ && run.is_beginning()))) ||
         (is_log_ && before.ends_with("] ./bin/"));
}

LoggedCalls LogScreen::screen_commands(std::string_view text, std::int64_t number) {
  std::size_t at = std::min(text.find(driver_program), text.size());
  const std::string_view before = text.substr(0, at);
  const bool gives_direction = holds(before, logging_function);
  is_log_ = is_log_ || gives_direction || holds(before, ": Command [") || has_old_prefix(before);
  LoggedCalls calls;
  std::int64_t begun =
      std::max<std::int64_t>(0, occurrences(text, logging_function) - occurrences(text, driver_program));
  std::int64_t ended = endings_in(before);
  // After a call that has not ended, the rest of the line may belong to either.
  bool is_open = ended == 0 && has_several_conv_flags(before);
  calls.is_damaged = is_open || ended > 0 || begun > 0;
  while (at < text.size()) {
    const std::size_t start = at + driver_program.size();
    at = std::min(text.find(driver_program, start), text.size());
    std::string_view part = text.substr(start, at - start);
    if (part.starts_with(".exe")) part.remove_prefix(4);
    if (!is_open && whole_convs_.contains(trim(part))) {
      calls.whole.push_back(trim(part));
      continue;
    }
    const FlagRun run{part};
    const bool is_other_operation = run.form == nullptr && is_identifier(run.operation) && run.has_arguments;
    const bool is_whole = run.is_whole() && (!run.is_conv() || !gives_direction || run.has('F')) &&
                          !breaks_habit(run.form->family, run.has(run.form->last), number);
    if (!is_open && (is_whole || is_other_operation)) {
      calls.whole.push_back(is_whole ? run.command : trim(part));
      has_whole_conv_ = has_whole_conv_ || run.is_conv();
      if (run.is_conv() && run.has('F') && whole_convs_.size() < most_whole_convs) whole_convs_.emplace(run.command);
      if (is_whole) ended += endings_in({run.command.end(), part.end()});
    } else {
      is_open = calls.is_damaged = true;
      ++begun;
      ended += endings_in(part);
    }
  }
  has_fragments_ = has_fragments_ || calls.is_damaged;
  // A message that breaks in may be cut before it names a function.
  if (calls.is_damaged) begun = std::max(begun, occurrences(text, "MIOpen(") - std::ssize(calls.whole));
  count_open_calls(begun, ended, number);
  return calls;
}

bool LogScreen::is_cut_blas_call(std::string_view text, const Line& line, std::int64_t number) {
  if (occurrences(text, rocblas_bench) + occurrences(text, hipblaslt_bench) + occurrences(text, "TunableOp_") > 1)
    return true;
  const auto habit = blas_habit_of(text, line.text);
  if (!habit) return false;
  is_log_ = is_log_ || habit->second;
  return breaks_habit(habit->first, habit->second, number);
}

bool LogScreen::breaks_habit(std::string_view kind, bool has_ending, std::int64_t number) {
  constexpr std::size_t most_remembered = 64;
  Habit& habit = habits_[kind];
  if (habit.has_ending) return !has_ending;
  habit.has_ending = has_ending;
  if (has_ending) {
    for (const std::int64_t earlier : habit.lines_without) doubt(earlier, earlier);
  } else if (habit.lines_without.size() < most_remembered) {
    habit.lines_without.push_back(number);
  }
  return false;
}

// A call that never ends, as when its process was killed, casts no doubt.
void LogScreen::count_open_calls(std::int64_t begun, std::int64_t ended, std::int64_t number) {
  // A start with an end that does not fit it: the end may be that of a call which was open before.
  if (begun > 0 && ended >= begun && !open_calls_.empty()) doubt(open_calls_.front() + 1, number);
  for (; begun > 0 && open_calls_.size() < most_open_calls; --begun) open_calls_.push_back(number);
  for (; ended > 0; --ended) {
    const bool is_next_to_start = !open_calls_.empty() && open_calls_.back() + 1 >= number;
    if (!open_calls_.empty()) {
      oldest_open_ = open_calls_.front();
      open_calls_.pop_back();
    }
    // Any other end may be that of any open call. With none open, damage has hidden a start from the count.
    if (!is_next_to_start && oldest_open_ > 0) doubt(oldest_open_ + 1, number);
  }
}

void LogScreen::doubt(std::int64_t first, std::int64_t last) {
  if (first == last && doubts(first)) return;
  doubted_.erase(doubted_.lower_bound(first), doubted_.upper_bound(last));
  doubted_[first] = last;
}

bool LogScreen::doubts(std::int64_t number) const {
  const auto after = doubted_.upper_bound(number);
  return after != doubted_.begin() && std::prev(after)->second >= number;
}

}  // namespace tunefarm
