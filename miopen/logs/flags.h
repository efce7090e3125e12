#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/error.h"

namespace tunefarm {

// A line that is sound, but names nothing that can be tuned. A file may hold such lines, which are counted.
class Untunable : public InputError {
 public:
  // `obstacle` follows the operation's name, as in "of an empty tensor".
  Untunable(std::string obstacle, const std::string& message)
      : InputError{"{}", message}, obstacle_{std::move(obstacle)} {}

  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

 private:
  std::string obstacle_;
};

inline constexpr std::string_view of_empty_tensor = "of an empty tensor";

// One flag of one of MIOpenDriver's operations.
struct Flag {
  char letter;
  std::string_view name;
  std::string_view fallback;
};

using FlagTable = std::span<const Flag>;

// The flag that `word` spells, as "-n" or "--batchsize"; null if none.
const Flag* find_flag(FlagTable table, std::string_view word);

// The flags of one command. As in MIOpenDriver, each takes the next word as its value, and a repeated flag keeps the
// last. Unlike there, a value that is not wholly what it should be is an InputError. An unknown flag that is no
// misspelling is Untunable: a newer driver may have it, and it may change the problem.
class FlagValues {
 public:
  // `table` and `arguments` must outlive this.
  FlagValues(FlagTable table, std::span<const std::string> arguments);

  // `name` is a long name from the table.
  [[nodiscard]] std::string_view text(std::string_view name) const { return values_[position(name)]; }
  [[nodiscard]] std::int64_t integer(std::string_view name, std::int64_t least, std::int64_t most) const;
  // Of a tensor. Applications do make calls with a length of 0, which is Untunable.
  [[nodiscard]] std::int64_t length(std::string_view name, std::int64_t most) const;
  // The value's position in `choices`.
  [[nodiscard]] std::size_t choice(std::string_view name, std::span<const std::string_view> choices) const;

  // Throws "-n/--batchsize is '12x8'; " and then `fix`.
  [[noreturn]] void refuse(std::string_view name, std::string_view fix) const;

 private:
  [[nodiscard]] std::size_t position(std::string_view name) const;

  FlagTable table_;
  std::vector<std::string_view> values_;  // In the table's order.
};

}  // namespace tunefarm
