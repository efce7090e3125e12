#include "cli/commands.h"
#include "cli/launch/node_workers.h"
#include "cli/outcome.h"
#include "client/follow.h"
#include "client/resumption.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/protocol/endpoint.h"
#include "coordinator/service/service.h"
#include "coordinator/store/jobs.h"
#include "coordinator/store/keys.h"
#include "coordinator/store/progress.h"

// A whole farm inside one job: the store and the coordinator on its first node, and a worker on each.
namespace tunefarm {
namespace {

// What a job's first start settles, so that a later one depends neither on its node nor on edits of the input.
struct Assignment {
  CampaignId campaign{};
  slurm::Words worker_arguments;
};

Assignment read_assignment(const fs::path& file) {
  const std::string text = read_file(file, 1 << 20);
  const std::vector<std::string_view> parts = split(text, '\0');
  const auto number = parse_number<std::int64_t>(parts.front());
  if (!number) throw Error{"{} is damaged; submit the job again", file.string()};
  return {CampaignId{*number}, {parts.begin() + 1, parts.end()}};
}

Assignment assign(const slurm::Job& job, const LaunchOptions& options, sql::Connection& connection,
                  const fs::path& note) {
  if (job.restarts() > 0 && fs::exists(note)) {
    Assignment assignment = read_assignment(note);
    log::info("resuming campaign {}", number_of(assignment.campaign));
    return assignment;
  }
  const Campaign campaign = options.load();
  const slurm::Words arguments = options.worker_arguments(campaign.targets);
  const CampaignId id = client::resume_or_add(connection, campaign, join(arguments, " "));
  const std::string text = fmt::format("{}{}{}", number_of(id), '\0', join(arguments, {"\0", 1}));
  replace_file(note, text);
  return {id, arguments};
}

// A key for one start of the job.
class JobKey {
 public:
  JobKey(sql::Connection& connection, fs::path file) : connection_{connection}, file_{std::move(file)} {
    // That of a start that was killed.
    withdraw();
    sql::Transaction tx{connection_};
    const WorkerKey key{name, make_key_pair(), store::coordinator_key(tx).public_key};
    store::add_key(tx, name, key.own.public_key);
    write_key_file(file_, key);
    tx.commit();
  }
  JobKey(const JobKey&) = delete;
  JobKey& operator=(const JobKey&) = delete;
  ~JobKey() {
    try {
      withdraw();
    } catch (const std::exception& error) {
      log::warn("the job's key stays allowed until its next start: {}", error.what());
    }
  }

  [[nodiscard]] const fs::path& file() const { return file_; }

 private:
  static constexpr auto name = "launch-slurm";

  void withdraw() {
    fs::remove(file_);
    sql::Transaction tx{connection_};
    std::ignore = store::revoke_key(tx, name);
    tx.commit();
  }

  sql::Connection& connection_;
  fs::path file_;
};

// Changes whenever anything gets done.
auto work_done(const store::Progress& p) {
  return std::tuple{p.passed, p.rejected, p.searches, p.searches_done, p.searches_failed, p.finals_pending};
}

store::Progress progress_of(sql::Connection& connection, CampaignId campaign) {
  sql::Transaction tx{connection};
  return store::get_progress(tx, campaign);
}

bool any_job_is_held(sql::Connection& connection) {
  sql::Transaction tx{connection};
  return std::ranges::any_of(store::live_workers(tx), [](const store::LiveWorker& each) { return each.jobs > 0; });
}

// Idleness is judged for all workers together: one that has nothing to do now may be needed later.
void serve_while_useful(Service& service, NodeWorkers& workers, sql::Connection& connection, CampaignId campaign) {
  store::Progress last = progress_of(connection, campaign);
  Clock::time_point idle_end = after(workers.idle_limit());
  Clock::time_point next_line = Clock::now();
  while (last.state == store::CampaignState::running && workers.keep_working()) {
    if (Clock::now() > idle_end)
      return log::warn("no worker has had a job for {}", format_duration(workers.idle_limit()));
    service.run_for(Millis{500});
    if (service.coordinator() == nullptr) continue;
    try {
      const store::Progress now = progress_of(connection, campaign);
      if (work_done(now) != work_done(last) || any_job_is_held(connection)) idle_end = after(workers.idle_limit());
      last = now;
    } catch (const sql::Outage&) {
      continue;  // The service says so, and waits for the store.
    }
    if (Clock::now() > next_line && last.searches > 0) {
      log::info("{} of {} done, {} tried", last.searches_done, counted(last.searches, "search", "searches"),
                counted(last.passed + last.rejected, "config"));
      next_line = after(std::chrono::minutes{1});
    }
  }
}

// True if workers died at their jobs, which brings those jobs nearer to being set aside.
bool serve_one_shift(const slurm::Job& job, const LaunchOptions& options, sql::Connection& connection,
                     const Assignment& assignment) {
  const JobKey key{connection, fs::absolute(options.state_folder()) / "worker.key"};
  const bool alone = job.nodes() == 1;
  const std::string host = alone ? "127.0.0.1" : host_name();
  const std::string_view everywhere = needs_ipv6(host) ? "[::]" : "0.0.0.0";
  Service service{connection, {.only = assignment.campaign}, {fmt::format("tcp://{}:*", alone ? host : everywhere)}};
  service.run_for(Millis{0});
  if (service.coordinator() == nullptr) throw Error{"the coordinator could not start"};
  const std::string_view port = split(service.endpoint(), ':').back();
  slurm::Words arguments = assignment.worker_arguments;
  arguments.push_back(fmt::format("--connect=tcp://{}:{}", host, port));
  arguments.push_back("--key=" + key.file().string());
  NodeWorkers workers{job, options, arguments, /*may_idle=*/true};
  serve_while_useful(service, workers, connection, assignment.campaign);
  if (workers.drain([&] { service.run_for(Millis{20}); }) || stop_requested()) return false;
  // The next start would hand their jobs back at no cost, and one that kills workers would do so for ever.
  sql::Transaction tx{connection};
  const bool had_jobs = store::expire_leases(tx, assignment.campaign);
  tx.commit();
  service.run_for(Millis{500});
  return had_jobs;
}

// The exit status, or nothing if the job is to start again. The store is closed on return, so any node may open it.
std::optional<int> advance(const slurm::Job& job, const LaunchOptions& options) {
  client::ExportRequest request = options.how.prepare(options.out.value_or(""));
  client::OpenStore store{{.state = options.state_folder()}, client::IfAbsent::create};
  client::take_store_for_local_run(store.connection());
  const fs::path note = options.state_folder() / ("slurm-" + job.id());
  const Assignment assignment = assign(job, options, store.connection(), note);
  const store::Progress before = progress_of(store.connection(), assignment.campaign);
  const bool lost_jobs =
      before.state == store::CampaignState::running && serve_one_shift(job, options, store.connection(), assignment);
  if (stop_requested()) return exit_interrupted;

  const store::Progress now = progress_of(store.connection(), assignment.campaign);
  if (now.state == store::CampaignState::paused)
    log::warn("the campaign is paused, so the job ends; the same command resumes");
  if (now.state == store::CampaignState::running) {
    if (lost_jobs || work_done(now) != work_done(before)) return std::nullopt;
    log::warn("this start of the job got nothing done, so it is not requeued; the same command resumes");
    if (const std::string awaited = now.awaited(); !awaited.empty()) log::warn("it waits for {}", awaited);
  }
  const int status = report_outcome(store.connection(), assignment.campaign, {});
  sql::Transaction tx{store.connection()};
  request.scope.campaign = assignment.campaign;
  for (const fs::path& file : client::export_results(tx, request)) log::info("wrote {}", file.string());
  fs::remove(note);
  return status;
}

}  // namespace

int run_campaign_in_job(const LaunchOptions& options) {
  const slurm::Job job;
  if (const std::optional<int> status = advance(job, options)) return *status;
  try {
    return job.requeue() ? exit_done : exit_interrupted;
  } catch (const Error& error) {
    throw Error{"{}; what was measured is stored, and the same command resumes", error.what()};
  }
}

}  // namespace tunefarm
