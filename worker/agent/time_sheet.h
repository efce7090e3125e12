#pragma once

#include <mutex>
#include <string>

#include "common/base/time.h"

namespace tunefarm::worker {

// Where a worker's wall time went, as its average device saw it. The parts do not overlap.
struct TimeUse {
  Millis compiling{};  // While the device had nothing to do.
  Millis running{};    // Loading and running kernels.
  Millis checking{};   // The rest of a measurement: starting executors, making inputs and comparing outputs.
  Millis waiting{};    // For work.

  // Four numbers on a line, and back. `parse` gives the mean of the lines.
  [[nodiscard]] std::string text() const;
  static TimeUse parse(std::string_view lines);
};

// Keeps that account, from its construction on. For any thread.
class TimeSheet {
 public:
  enum class Work { compiling, measuring };

  // Counts for as long as it lives.
  class Entry {
   public:
    Entry(TimeSheet& sheet, Work work) : sheet_{sheet}, work_{work} { sheet_.change(work_, 1, Clock::now()); }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() { sheet_.change(work_, -1, Clock::now()); }

   private:
    TimeSheet& sheet_;
    Work work_;
  };

  explicit TimeSheet(std::size_t devices, Clock::time_point now = Clock::now());

  // So many more threads are at this work from now on.
  void change(Work work, int threads, Clock::time_point now);
  // Of the time that one device spent measuring.
  void add_running(Millis time);
  [[nodiscard]] TimeUse use() const;

 private:
  mutable std::mutex mutex_;
  double devices_;
  Clock::time_point changed_at_;
  int compiling_ = 0;
  int measuring_ = 0;
  TimeUse use_;
};

}  // namespace tunefarm::worker
