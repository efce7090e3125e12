#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/base/bytes.h"
#include "common/base/files.h"
#include "common/base/time.h"
#include "common/domain/trial.h"
#include "spec/space/space.h"

namespace tunefarm {

// A recorded space: what happened to each of its configs on one device. The file is a CSV table, a Kernel Tuner cache
// file or a T4 file, plain or gzipped; docs/reference/replay.md describes them. Threads may share it.
class Recording {
 public:
  enum class Status { ok, compile_failed, runtime_failed };

  struct Row {
    std::string config;  // The perf config, in the order of `axes`.
    Status status = Status::ok;
    Millis time{};  // Positive if it is ok.
    Millis compile_time{};
  };

  // Throws InputError, naming the file and the place in it. There is at least one row.
  explicit Recording(const fs::path& path);

  // The file's name without .gz, .csv, .json, .cache and .t4.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Hash& content_hash() const { return content_hash_; }

  // The parameters in the file's order, each with the values that occur: numbers ascending, then strings.
  [[nodiscard]] const std::vector<Axis>& axes() const { return space_->axes(); }
  // Its valid points are exactly the rows. It is cheap to make, and tells nothing of their times.
  [[nodiscard]] Space space() const { return *space_; }

  // In the file's order.
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  // Null if there is no such row. Numbers match by value: 2.0 finds 2.
  [[nodiscard]] const Row* find(std::string_view perf_config) const;
  // The fastest row; null if every config failed.
  [[nodiscard]] const Row* optimum() const;

 private:
  void read(std::string_view text);
  [[nodiscard]] std::optional<Space::Index> index_of(const Config& config) const;

  std::string name_;
  Hash content_hash_;
  std::optional<Space> space_;
  std::vector<Row> rows_;
  std::vector<std::size_t> row_of_point_;  // In the order of `Space::listed`.
};

// One search's trials, for other tuners and for `Recording`.
struct T4Document {
  struct Result {
    Config config;
    std::optional<Fault> fault;
    Millis time{};  // Only without a fault.
    std::vector<Millis> samples;
    std::string timestamp;  // ISO 8601.
  };

  std::string problem;
  std::string solver;
  std::string target;
  std::vector<std::string> parameters;
  std::vector<Result> results;
};

// In the T4 format, version 1.0.0, with a result on each line.
std::string t4_text(const T4Document& document);

}  // namespace tunefarm
