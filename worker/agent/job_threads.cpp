#include "worker/agent/job_threads.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "worker/agent/job_compiler.h"
#include "worker/agent/room.h"
#include "worker/agent/survey.h"

namespace tunefarm::worker {
namespace {

void rest(const std::stop_token& stop, Millis duration) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any{}.wait_until(lock, stop, after(duration), [] { return false; });
}

}  // namespace

JobThreads::JobThreads(const WorkerOptions& options, const Site& site, Hash farm, int compile_threads,
                       WhenFull when_full, Outbox& outbox)
    : outbox_{outbox},
      toolchain_{site.toolchain},
      why_no_kernels_{site.why_no_kernels},
      allow_commands_{options.allow_commands},
      when_full_{when_full},
      backend_{options.backend},
      lock_folder_{options.spool.value_or(scratch_.path())},
      farm_{std::move(farm)},
      memory_{options.cache_bytes},
      built_(site.lanes.size()),
      sheet_{site.devices().size()} {
  for (int i = 0; i < compile_threads; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { compile_jobs(stop); });
  }
  for (std::size_t lane = 0; lane < site.lanes.size(); ++lane) {
    for (const DeviceSlot& slot : site.lanes[lane].slots) {
      BusyTime& busy = busy_times_.emplace_back(slot.device.uid, BusyTime{}).second;
      threads_.emplace_back(
          [this, lane, slot, &busy](const std::stop_token& stop) { measure_jobs(stop, lane, slot, busy); });
    }
  }
}

JobThreads::~JobThreads() { stop(); }

void JobThreads::start(std::shared_ptr<HeldJob> held) {
  if (held->job.kind != message::JobKind::survey) return claimed_.push(std::move(held));
  Queue<BuiltJob>& waiting = built_[held->lane];
  waiting.push({std::move(held)});
}

void JobThreads::stop() {
  for (std::jthread& thread : threads_) thread.request_stop();
  outbox_.end_calls();
  threads_.clear();
}

std::string JobThreads::describe_busy_times() const {
  std::vector<std::string> parts;
  for (const auto& [uid, busy] : busy_times_) parts.push_back(fmt::format("device {}: {}", uid, busy.describe()));
  return join(parts, "; ");
}

void JobThreads::compile_jobs(const std::stop_token& stop) {
  Builder builder{backend_, scratch_.path(), toolchain_, {lock_folder_, farm_}, memory_, sheet_, outbox_};
  JobCompiler compiler{builder, why_no_kernels_, allow_commands_, memory_, outbox_};
  while (const auto held = claimed_.pop(stop)) {
    guard(**held, stop, [&] {
      if (auto built = compiler.run(*held)) built_[(*held)->lane].push(std::move(*built));
    });
  }
}

void JobThreads::measure_jobs(const std::stop_token& stop, std::size_t lane, const DeviceSlot& slot, BusyTime& busy) {
  Measurer measurer{backend_, slot, busy, sheet_, outbox_};
  while (auto built = built_[lane].pop(stop)) {
    const std::shared_ptr<HeldJob> held = built->held;
    guard(*held, stop, [&] {
      const TimeSheet::Entry entry{sheet_, TimeSheet::Work::measuring};
      if (held->job.kind != message::JobKind::survey) return measurer.run(std::move(*built));
      const auto start = Clock::now();
      measurer.leave_device();
      message::Survey found = survey(backend_, slot.position, held->job, held->abandoned);
      require_room();  // Or a solver that failed for lack of it would seem not to apply.
      outbox_.post(message::Report{.lease = held->job.lease, .end = message::JobEnd::done, .survey = std::move(found)});
      busy.add(start, Clock::now());
      sheet_.add_running(Clock::now() - start);
    });
  }
}

// Does a part of a job, and turns its failure into the job's last report.
void JobThreads::guard(const HeldJob& held, const std::stop_token& stop, const std::function<void()>& work) {
  const auto end = [&](message::JobEnd how, std::string_view reason) {
    log::warn("job {} ({}) ends as {}: {}", number_of(held.job.lease.job), held.job.problem, name_of(how),
              shorten(reason, 400));
    outbox_.post(message::Report{.lease = held.job.lease, .end = how, .reason = shorten(reason, longest_log)});
  };
  try {
    if (!held.abandoned) work();
  } catch (const Abandoned&) {
    return;
  } catch (const Impossible& error) {
    end(message::JobEnd::impossible, error.what());
  } catch (const std::exception& error) {
    if (const auto why = why_no_room()) {
      if (!is_out_of_room_.exchange(true)) log::warn("standing aside: {}", *why);
      if (when_full_ == WhenFull::keep_job) return;
    }
    end(message::JobEnd::worker_fault, error.what());
    rest(stop, pause_after_fault);
  }
}

}  // namespace tunefarm::worker
