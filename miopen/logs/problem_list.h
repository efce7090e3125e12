#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "common/base/files.h"
#include "miopen/logs/commands.h"
#include "miopen/logs/output_padding.h"
#include "miopen/logs/screen.h"
#include "spec/problem/problem.h"

namespace tunefarm {

// Gathers problems from lists and application logs, in memory that depends only on the distinct ones. A faulty problem
// is an InputError that names the file and the line, but in a log it is damage, which is skipped and counted.
class ProblemList {
 public:
  // Makes the problem of a primitive that is not built in. Without one, the fields stay as they are written.
  using MakeProblem = std::function<Problem(const std::string& primitive, Scope fields)>;

  // The built-in primitives are always known, unless one given here takes such a name with other fields. `batch`
  // replaces the n of a conv, and any field called batch.
  ProblemList(FieldsByPrimitive fields_by_primitive, std::optional<std::int64_t> batch, MakeProblem make = {});
  ProblemList(ProblemList&&) = default;
  ProblemList& operator=(ProblemList&&) = default;

  // "-" is standard input. Other text is counted and skipped, with a warning where it resembles a problem.
  // Its problems get `tags`, and those of the last `# tag: a, b` line above them. A tag is 1 to 64 letters, digits and
  // the signs _ . + -
  // `see_other_text` is shown what is skipped.
  void add_file(const fs::path& path, std::span<const std::string> tags = {},
                const std::function<void(std::string_view)>& see_other_text = {});

  // Here other text is an error. `origin` starts each message, as in "campaign.toml:3".
  void add_line(std::string_view line, std::string_view origin, std::span<const std::string> tags = {});

  [[nodiscard]] bool empty() const { return seen_.empty(); }
  // In order of first appearance, each weighted by its number of lines. Throws InputError if there is none.
  [[nodiscard]] std::vector<WeightedProblem> problems() const;
  // The same without their fields, which are many times larger than a key. It leaves the list empty.
  [[nodiscard]] std::vector<WeightedProblem> take_outlines();

  // How many lines were used, repeated and skipped, and why.
  [[nodiscard]] std::string summary() const;

 private:
  struct Tally {
    std::int64_t used = 0;
    std::int64_t repeated = 0;
    std::int64_t commented_out = 0;
    std::int64_t damaged = 0;
    std::int64_t near_misses = 0;
    std::int64_t other_text = 0;
    std::map<std::string, std::int64_t> other_operations;
  };
  struct TextHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
  };
  template <class T>
  using ByText = std::unordered_map<std::string, T, TextHash, std::equal_to<>>;

  struct Appearance {
    std::int64_t line = 0;
    std::int64_t problem = 0;
    auto operator<=>(const Appearance&) const = default;
  };
  struct Seen {
    Appearance first;
    std::int64_t weight = 0;
    std::vector<std::string> tags;

    void add(std::int64_t calls, std::span<const std::string> more_tags);
  };
  struct Found {
    std::string key;
    bool is_settled = true;
  };

  void read(const Line& line);
  void read_command(std::string_view command, Author author);
  void read_blas(std::string_view text);
  [[nodiscard]] std::string read_find_key(std::string_view text) const;
  [[nodiscard]] std::string read_assignments(std::string_view text) const;
  // Counts one line, and returns where its problems are.
  std::vector<Seen*> add(std::vector<Found> found);
  void drop_doubted(const LogScreen& screen);
  void settle();
  void skip_operation(std::string operation);
  void skip_damage(std::string_view place, std::string_view reason);
  void skip(std::string_view text, std::string_view file, long number);
  void check_not_empty() const;

  FieldsByPrimitive fields_by_primitive_;  // Without conv.
  std::optional<std::int64_t> batch_;
  MakeProblem make_;
  ByText<Seen> seen_;       // By key.
  ByText<Seen> unsettled_;  // Transposed calls as logged, whose padding the rest of the log may tell.
  OutputPaddings paddings_;
  std::array<ByText<std::vector<Seen*>>, 2> recent_commands_;  // By author. A log repeats few many times. Bounded.
  std::vector<std::string> files_;
  std::int64_t line_ = 0;  // Counted over all files.
  std::int64_t problems_found_ = 0;
  std::vector<std::string> tags_;  // Of the line being read.
  Tally tally_;
};

}  // namespace tunefarm
