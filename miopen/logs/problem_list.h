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
#include "miopen/logs/line.h"
#include "spec/problem/problem.h"

namespace tunefarm {

// Gathers problems from lists and application logs, in memory that depends only on the distinct ones. A faulty problem
// is an InputError that names the file and the line.
class ProblemList {
 public:
  // Makes the problem of a primitive that is not built in. Without one, the fields stay as they are written.
  using MakeProblem = std::function<Problem(const std::string& primitive, Scope fields)>;

  // The built-in primitives are always known, unless one given here takes such a name with other fields. `batch`
  // replaces the n of a conv, and any field called batch.
  ProblemList(FieldsByPrimitive fields_by_primitive, std::optional<std::int64_t> batch, MakeProblem make = {});

  // "-" is standard input. Other text is counted and skipped, with a warning where it resembles a problem.
  // Its problems get `tags`, and those of the last `# tag: a, b` line above them. A tag is 1 to 64 letters, digits and
  // the signs _ . + -
  // `see_other_text` is shown what is skipped.
  void add_file(const fs::path& path, std::span<const std::string> tags = {},
                const std::function<void(std::string_view)>& see_other_text = {});

  // Here other text is an error. `origin` starts each message, as in "campaign.toml:3".
  void add_line(std::string_view line, std::string_view origin, std::span<const std::string> tags = {});

  [[nodiscard]] bool empty() const { return problems_.empty(); }
  // In order of first appearance, each weighted by its number of lines. Throws InputError if there is none.
  [[nodiscard]] const std::vector<WeightedProblem>& problems() const;

  // How many lines were used, repeated and skipped, and why.
  [[nodiscard]] std::string summary() const;

 private:
  struct Tally {
    std::int64_t used = 0;
    std::int64_t repeated = 0;
    std::int64_t commented_out = 0;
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

  void read(const Line& line);
  void read_command(std::string_view command);
  void read_blas(std::string_view text);
  [[nodiscard]] Problem read_find_key(std::string_view text) const;
  [[nodiscard]] Problem read_assignments(std::string_view text) const;
  // Counts one line, and returns where its problems are.
  std::vector<std::size_t> add(std::vector<Problem> found);
  void count(std::size_t position);
  void skip_operation(std::string operation);
  void skip(std::string_view text, std::string_view file, long number);

  FieldsByPrimitive fields_by_primitive_;  // Without conv.
  std::optional<std::int64_t> batch_;
  MakeProblem make_;
  std::vector<WeightedProblem> problems_;
  ByText<std::size_t> position_by_key_;
  ByText<std::vector<std::size_t>> recent_commands_;  // A log repeats few commands many times. Bounded.
  std::vector<std::string> files_;
  std::vector<std::string> tags_;  // Of the line being read.
  Tally tally_;
};

}  // namespace tunefarm
