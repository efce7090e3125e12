#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/files.h"
#include "common/plan.h"
#include "common/time.h"

namespace tunefarm::replay {

enum class Status { ok, compile_failed, runtime_failed };
constexpr auto enum_names(Status /*tag*/) { return names("ok", "compile_failed", "runtime_failed"); }

// What happened to one config when the space was recorded.
struct Row {
  Status status = Status::ok;
  Millis time{};  // Only if it is ok.
  Millis compile_time{};
};

// A recorded space: a CSV file, plain or gzipped, with a column for each parameter and then status, time_ms and
// compile_ms. Other columns after status are ignored.
class Recording {
 public:
  // Throws InputError, naming the file and the line.
  explicit Recording(const fs::path& path);

  // The file's name without .gz and .csv.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Hash& content_hash() const { return content_hash_; }

  // The row whose parameters have the values of the macros of the same names; null if there is none.
  [[nodiscard]] const Row* find(std::span<const Macro> macros) const;

  // In the file's order.
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

  // The config that `find` looks for: "block_size_x=16 tile_size_x=(not defined)".
  [[nodiscard]] std::string describe_config(std::span<const Macro> macros) const;

 private:
  void read_header(std::string_view line);
  void read_row(std::string_view line);

  std::string name_;
  Hash content_hash_;
  std::vector<std::string> parameters_;
  std::size_t columns_ = 0;
  std::size_t time_column_ = 0;
  std::size_t compile_column_ = 0;
  std::vector<Row> rows_;
  std::unordered_map<std::string, std::size_t> positions_;  // By the parameters' values, each followed by a comma.
};

}  // namespace tunefarm::replay
