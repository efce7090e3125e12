#pragma once

#include <deque>
#include <thread>

#include "common/base/queue.h"
#include "worker/agent/builder.h"
#include "worker/agent/site.h"

namespace tunefarm::worker {

// How long a worker holds off after a fault of its own, so that a broken one does not use up the attempts of many jobs.
inline constexpr Millis pause_after_fault{1000};

// What becomes of a job that finds the temporary folder full. A charge is a report of a worker's fault.
enum class WhenFull { keep_job, charge_job };

// The threads that do a worker's jobs: compile threads, which run ahead of one measurer for each device. Every job
// ends in a report in the outbox, unless it is abandoned or finds the temporary folder full.
class JobThreads {
 public:
  JobThreads(const WorkerOptions& options, const Site& site, Hash farm, int compile_threads, WhenFull when_full,
             Outbox& outbox);
  ~JobThreads();

  void start(std::shared_ptr<HeldJob> held);

  // Whether a job has found the temporary folder full.
  [[nodiscard]] bool is_out_of_room() const { return is_out_of_room_; }

  // Ends the threads and their executors. It waits for the jobs in hand, so abandon them first.
  void stop();

  // "device UID: busy 93.1% of 12.3 s", for each device. Only after `stop`.
  [[nodiscard]] std::string describe_busy_times() const;
  [[nodiscard]] TimeUse time_use() const { return sheet_.use(); }

 private:
  void compile_jobs(const std::stop_token& stop);
  void measure_jobs(const std::stop_token& stop, std::size_t lane, const DeviceSlot& slot, BusyTime& busy);
  void guard(const HeldJob& held, const std::stop_token& stop, const std::function<void()>& work);

  Outbox& outbox_;
  Toolchain toolchain_;
  std::string why_no_kernels_;
  bool allow_commands_;
  WhenFull when_full_;
  std::atomic<bool> is_out_of_room_ = false;
  ScratchFolder scratch_;
  BackendChoice backend_;
  fs::path lock_folder_;  // Of builds. The workers that share a spool folder share this too.
  Hash farm_;
  BuildMemory memory_;
  Queue<std::shared_ptr<HeldJob>> claimed_;
  std::deque<Queue<BuiltJob>> built_;                        // One for each lane.
  std::deque<std::pair<std::string, BusyTime>> busy_times_;  // By device.
  TimeSheet sheet_;
  std::vector<std::jthread> threads_;
};

}  // namespace tunefarm::worker
