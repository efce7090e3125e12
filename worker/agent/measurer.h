#pragma once

#include "worker/agent/job.h"
#include "worker/agent/outbox.h"
#include "worker/agent/runner.h"
#include "worker/agent/time_sheet.h"
#include "worker/measure/pacer.h"

namespace tunefarm::worker {

// A device that this worker may use.
struct DeviceSlot {
  int position = 0;  // In the executor's description.
  DeviceInfo device;
};

// How much of the time from the start of its first measurement to the end of its last a device was at work.
class BusyTime {
 public:
  void add(Clock::time_point start, Clock::time_point end);
  // "busy 93.1% of 12.3 s".
  [[nodiscard]] std::string describe() const;

 private:
  std::optional<Clock::time_point> first_;
  Millis span_{};
  Millis busy_{};
};

// Verifies and times built jobs on one device, never waiting for the network. For one thread.
class Measurer {
 public:
  Measurer(BackendChoice backend, DeviceSlot slot, BusyTime& busy, TimeSheet& sheet, Outbox& outbox);

  // Reports every candidate, then `done`. Throws Impossible, Abandoned, or Error where the worker is at fault.
  void run(BuiltJob built);
  // Frees the device's memory.
  void leave_device() { runner_.reset(); }

 private:
  void benchmark(BuiltJob& built);
  void finals(BuiltJob& built);
  void probe(BuiltJob& built, std::vector<message::Probe>& probes);
  std::optional<Rejection> try_on_shape(const BuiltJob& shape, const Candidate& candidate);
  Outcome measure(const BuiltJob& built, Candidate& candidate, Race race, executor::Scrutiny scrutiny);
  Outcome run_config(const BuiltJob& built, const Candidate& candidate, const Race& race, executor::Scrutiny scrutiny);
  executor::Agreement agreement_for(const BuiltJob& built, const Setup& setup);
  void remember_failed_voters(const executor::Agreement& agreement);
  void ensure_prepared(const BuiltJob& built, const Setup& setup);

  BackendChoice backend_;
  std::optional<Runner> runner_;  // One at a time, so that it has the device to itself.
  DeviceSlot slot_;
  BusyTime& busy_;
  TimeSheet& sheet_;
  Outbox& outbox_;
  Hash prepared_;                // The identity of the setup that the executor holds, while it runs.
  bool has_run_config_ = false;  // Since the executor started.
  Pacer pacer_;
  Millis reference_time_{};
  std::optional<Millis> first_good_time_;  // Of the job in hand.
  // So that a voter which crashes or hangs costs one executor, and not one for each vote on this problem and solver.
  std::string voted_on_;
  std::map<std::string, std::optional<std::string>> failed_voters_;
};

}  // namespace tunefarm::worker
