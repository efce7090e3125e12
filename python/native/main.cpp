// What `tunefarm.tune` runs: client/ in a process of its own, which keeps its libraries, threads and signals out of the
// user's interpreter. It reads one request from standard input, and writes events to standard output, as JSON lines.
// The end of its input cancels the work.

#include <poll.h>
#include <unistd.h>

#include <iostream>
#include <mutex>

#include "client/results.h"
#include "client/run.h"
#include "common/base/log.h"
#include "common/base/process.h"
#include "common/base/statistics.h"
#include "common/base/text.h"
#include "common/protocol/domain_json.h"
#include "coordinator/store/catalog.h"
#include "spec/solver/manifest.h"

namespace tunefarm::python {
namespace {

struct Request {
  Bundle solver;
  std::string home;      // The user's file that the solver stands for.
  std::string campaign;  // TOML.
  std::optional<std::string> db;
  std::optional<std::string> state;
  std::optional<std::string> out;
  std::optional<Backend> backend;
  std::optional<std::int64_t> workers;
  bool verbose = false;
  bool allow_unverified = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, solver, home, campaign, db, state, out, backend, workers, verbose,
                                   allow_unverified)

void emit(std::string_view event, Json body) {
  static std::mutex mutex;
  body["event"] = event;
  const std::scoped_lock lock{mutex};
  // If Python has gone, its end of the input has too, and that cancels the work.
  std::cout << dump(body) << '\n' << std::flush;
}

class Relay final : public client::Observer {
 public:
  void show(const store::Progress& progress, const FindLead& /*find*/) override {
    emit("progress", {{"done", progress.passed + progress.rejected},
                      {"planned", progress.planned},
                      {"rejected", progress.rejected},
                      {"awaited", progress.awaited()}});
  }

  bool is_cancelled() override {
    pollfd input{STDIN_FILENO, POLLIN, 0};
    return stop_requested() || poll(&input, 1, 0) > 0;
  }
};

Json records_of(const std::vector<store::StoredRecord>& records, store::TargetNames& name_of_target) {
  Json all = Json::array();
  for (const store::StoredRecord& each : records) {
    const Record& record = each.record;
    std::optional<double> gain;
    if (record.default_time) gain = speed_up(*record.default_time, record.time, each.speed_up_margin).value;
    all.push_back({{"problem", record.problem},
                   {"config", record.config},
                   {"time_ms", record.time},
                   {"speed_up", gain},
                   {"target", name_of_target(each.target)},
                   {"verified", record.verification != Verification::none}});
  }
  return all;
}

// One for each config that was tried: its rejection, wherever that came, or else its time in the search.
Json trials_of(sql::Transaction& tx, CampaignId campaign, store::TargetNames& name_of_target) {
  std::map<std::tuple<TargetId, std::string, std::string>, std::size_t> positions;
  Json all = Json::array();
  store::for_each_trial(tx, campaign, [&](const store::StoredTrial& trial) {
    const auto [entry, is_new] = positions.try_emplace({trial.target, trial.problem, trial.config}, all.size());
    if (!is_new && (!trial.fault || all[entry->second]["status"] != "ok")) return;
    all[entry->second] = {{"id", trial.id},
                          {"problem", trial.problem},
                          {"config", trial.config},
                          {"status", trial.fault ? name_of(*trial.fault) : "ok"},
                          {"time_ms", trial.time},
                          {"log", trial.log.value_or("")},
                          {"target", name_of_target(trial.target)}};
  });
  return all;
}

std::vector<std::string> failures_of(sql::Transaction& tx, CampaignId campaign) {
  std::vector<std::string> failures;
  for (const store::CampaignFailure& each : store::campaign_failures(tx, campaign)) {
    failures.push_back(fmt::format("{}: {}{}", each.problem, trim(each.reason),
                                   each.first_log ? "\nIts first rejection: " + *each.first_log : ""));
  }
  for (const store::SetAsideJob& each : store::set_aside_jobs(tx, campaign)) {
    failures.push_back(fmt::format("{}: {} failed {} times, last because {}", each.problem, each.work, each.failures,
                                   trim(each.reason)));
  }
  return failures;
}

void tune(const Request& request) {
  Relay relay;
  client::Run run{client::campaign_for(load_solver_beside(request.solver, request.home), request.campaign, "tune"),
                  {.machine = {.backend = {.backend = request.backend},
                               .workers = request.workers,
                               .allow_commands = true,
                               .verbose = request.verbose},
                   .store = {.db = request.db, .state = request.state},
                   .out = request.out,
                   .how = {.allow_unverified = request.allow_unverified},
                   .shares_store = &relay}};
  if (!run.work(relay)) throw Error{"interrupted; what was measured is stored, and the same call resumes"};
  const std::vector<fs::path> files = request.out ? run.export_records() : std::vector<fs::path>{};
  sql::Transaction tx{run.store().connection()};
  const client::CampaignOutcome outcome = client::read_outcome(tx, run.campaign());
  store::TargetNames name_of_target{tx};
  emit("result", {{"campaign", run.campaign()},
                  {"succeeded", outcome.is_success()},
                  {"state", outcome.progress.state},
                  {"failures", failures_of(tx, run.campaign())},
                  {"records", records_of(outcome.records, name_of_target)},
                  {"trials", trials_of(tx, run.campaign(), name_of_target)},
                  {"files", files}});
}

}  // namespace
}  // namespace tunefarm::python

int main() {
  using namespace tunefarm;
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ios::sync_with_stdio(false);
  catch_stop_signals();
  log::redirect([](log::Level level, std::string_view text) {
    python::emit(level == log::Level::warning ? "warning" : "note", {{"text", text}});
  });
  try {
    std::string line;
    std::getline(std::cin, line);
    python::tune(parse_json(line).get<python::Request>());
    return 0;
  } catch (const InputError& error) {
    python::emit("bad_input", {{"text", error.what()}});
  } catch (const std::exception& error) {
    python::emit("error", {{"text", error.what()}});
  }
  return 1;
}
