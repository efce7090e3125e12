#include "coordinator/dashboard/pages.h"
#include "coordinator/dashboard/plots.h"

namespace tunefarm::dashboard {
namespace {

constexpr std::int64_t workers_on_a_page = 100;

Html health_of(const reading::WorkerActivity& worker) {
  constexpr std::array tones{Tone::bad, Tone::warn, Tone::good, Tone::quiet, Tone::quiet};
  std::string detail;
  if (worker.time_left) detail = format_duration(*worker.time_left) + " left";
  if (worker.gone_for) detail = "for " + format_duration(std::chrono::floor<std::chrono::seconds>(*worker.gone_for));
  return with_detail(badge(name_of(worker.health), tones.at(static_cast<std::size_t>(worker.health))),
                     worker.quarantine.value_or(detail));
}

Html devices_of(PageContext& context, const reading::WorkerActivity& worker) {
  if (!worker.target) return "none: it only compiles";
  const std::string times = worker.devices > 1 ? fmt::format("{} × ", worker.devices) : "";
  return with_detail(times + context.target_name(*worker.target), shorten(worker.device_uids, 100));
}

Html work_of(const PageContext& context, const reading::WorkerActivity& worker) {
  if (!worker.finals) return dash();
  return with_detail(context.link(*worker.finals, problem_key(worker.problem.value_or(""))),
                     counted(worker.jobs, "job"));
}

}  // namespace

Html worker_tiles(PageContext& context, std::span<const reading::WorkerActivity> workers) {
  std::int64_t alive = 0;
  std::int64_t devices = 0;
  double used = 0;
  for (const reading::WorkerActivity& worker : workers) {
    if (worker.gone_for) continue;
    ++alive;
    devices += worker.devices;
    used += worker.use.value_or(0) * static_cast<double>(worker.devices);
  }
  const auto barred = std::ranges::count(workers, reading::Health::quarantined, &reading::WorkerActivity::health);
  const reading::QueueDepth jobs = reading::queue_depth(context.tx);
  return tiles(
      {{"Workers", grouped(alive), barred > 0 ? badge(grouped(barred) + " quarantined", Tone::bad) : "connected"},
       {"Devices", grouped(devices)},
       {"Use", devices > 0 ? percent(used / static_cast<double>(devices)) : dash(), "on trials, last 5 minutes"},
       {"Jobs out", grouped(jobs.leased),
        fmt::format("{} queued, {} set aside", grouped(jobs.queued), grouped(jobs.set_aside))}});
}

Page workers_page(PageContext& context, const http::Request& request) {
  const std::vector<reading::WorkerActivity> workers = reading::worker_activity(context.tx);
  const Pager pager{request, std::ssize(workers), workers_on_a_page};
  HtmlTable table{{{"Worker"}, {"Health"}, {"Devices"}, numbers("Use"), {"Working on"}, {"Compiler"}}};
  for (const reading::WorkerActivity& worker : pager.of(workers)) {
    table.add_row({with_detail(worker.name, worker.host), health_of(worker), devices_of(context, worker),
                   worker.use ? Html::of("{} &nbsp;{}", percent(*worker.use), share_bar(*worker.use)) : dash(),
                   work_of(context, worker), with_detail({}, shorten(worker.compiler, 100))});
  }
  return {"Workers",
          page_top({}, "Workers") + worker_tiles(context, workers) +
              (workers.empty() ? note("No worker has been connected in the last hour.") : table.html()) + pager.links(),
          true};
}

}  // namespace tunefarm::dashboard
