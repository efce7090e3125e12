#pragma once

#include <functional>

#include "client/input.h"
#include "coordinator/service/coordinator.h"
#include "coordinator/store/progress.h"
#include "coordinator/store/results.h"
#include "coordinator/store/schema.h"
#include "coordinator/store/steering.h"
#include "tests/support/database.h"
#include "tests/support/toy.h"

namespace tunefarm::test {

// A real coordinator on a real store. The test plays the workers, each with one device named after it.
class TestFarm {
 public:
  using Times = std::function<Outcome(const std::string& config)>;

  TestFarm() : database_{std::in_place}, url{database_->url()} { restart(); }

  // In the database at `own_url`, in place of one on the shared server.
  explicit TestFarm(std::string own_url) : url{std::move(own_url)} {
    store::migrate(connection);
    restart();
  }

  // Where `submit` writes its toys.
  [[nodiscard]] const fs::path& folder() const { return folder_.path(); }

  void restart(unsigned model_threads = 0) {
    coordinator_.emplace(connection, CoordinatorOptions{.verbose = false, .model_threads = model_threads});
  }

  // The strategy is random unless the toy names one.
  CampaignId submit(const Toy& toy, bool compile_only = false) {
    Campaign loaded = client::InputOptions{.input = toy.write(folder_.path())}.load();
    loaded.settings.compile_only = compile_only;
    if (toy.settings.find("strategy") == std::string::npos) loaded.settings.strategy = Strategy::random;
    return enqueue(loaded);
  }

  CampaignId enqueue(const Campaign& loaded) {
    sql::Transaction tx{connection};
    campaign = store::add_campaign(tx, loaded);
    tx.commit();
    return campaign;
  }

  message::Reply::Body ask(const std::string& worker, message::Request::Body body) {
    return ask_together({{{.worker = worker, .body = std::move(body)}}}).front().body;
  }

  std::vector<message::Reply> ask_together(const std::vector<Call>& calls) {
    return coordinator_->answer(calls, Clock::now());
  }

  void join(const std::string& worker, bool with_device = true, const std::string& compiler = "cc 1") {
    message::Hello hello{.name = worker, .host = "node", .toolchain = {compiler, "rt"}};
    if (with_device) hello.devices.push_back({target, worker});
    std::ignore = std::get<message::Welcome>(ask(worker, hello));
  }

  void tick(bool is_woken = true) {
    if (is_woken) coordinator_->wake();
    while (coordinator_->tick(Clock::now())) {
    }
  }

  std::optional<message::Job> claim(const std::string& worker, message::Wish wish = message::Wish::measure) {
    tick();
    const message::Reply::Body reply = ask(worker, message::Claim{wish, target, time_left});
    return std::holds_alternative<message::Idle>(reply) ? std::nullopt : std::optional{std::get<message::Job>(reply)};
  }

  static Outcome took(double ms) { return Timing{{Millis{ms}}, Verification::reference}; }

  // BLOCK milliseconds, so that the default is the fastest.
  static Outcome by_block(const std::string& config) { return took(std::stod(config)); }

  static message::Report results(const std::string& worker, const message::Job& job, const Times& times = by_block) {
    message::Report report{.lease = job.lease, .end = message::JobEnd::done};
    for (const message::Shard& shard : job.shards) {
      if (shard.anchor && std::ranges::count(shard.configs, shard.anchor->config) == 0) {
        const std::string& config = shard.anchor->config;
        report.trials.push_back({shard.search, config, times(config), std::nullopt, worker, Millis{0}, true});
      }
      for (const std::string& config : shard.configs) {
        report.trials.push_back({shard.search, config, times(config), std::nullopt, worker, Millis{1000}});
      }
    }
    return report;
  }

  message::Verdict send(const std::string& worker, const message::Report& report) {
    return std::get<message::Receipt>(ask(worker, report)).verdict;
  }

  // Does every job there is, and returns them.
  std::vector<message::Job> work(const std::string& worker, const Times& times = by_block) {
    std::vector<message::Job> jobs;
    while (const std::optional<message::Job> job = claim(worker)) {
      send(worker, results(worker, jobs.emplace_back(*job), times));
    }
    tick();
    return jobs;
  }

  // The workers take one job each in turn, until none gets any.
  void work_in_turn(const std::vector<std::pair<std::string, Times>>& workers) {
    for (bool busy = true; std::exchange(busy, false);) {
      for (const auto& [worker, times] : workers) {
        const std::optional<message::Job> job = claim(worker);
        if (job) send(worker, results(worker, *job, times));
        busy = busy || job;
      }
    }
  }

  store::CommandResult steer(store::CampaignCommand order) {
    sql::Transaction tx{connection};
    const store::CommandResult steered = store::steer(tx, campaign, order);
    tx.commit();
    return steered;
  }

  void execute(std::string_view statements) {
    sql::Transaction tx{connection};
    tx.script(statements);
    tx.commit();
  }

  void expire_leases() {
    execute("UPDATE job SET lease_ends_at = now() - interval '1 s'");
    tick();
  }

  template <class Read>
  auto read(const Read& from_store) {
    sql::Transaction tx{connection};
    return from_store(tx, campaign);
  }

  std::vector<store::CampaignFailure> failures() {
    sql::Transaction tx{connection};
    return store::campaign_failures(tx, campaign);
  }

  std::vector<store::StoredRecord> records() {
    sql::Transaction tx{connection};
    return store::get_records(tx, campaign);
  }

  std::vector<store::StoredTrial> trials(Purpose purpose = Purpose::search) {
    std::vector<store::StoredTrial> found;
    sql::Transaction tx{connection};
    store::for_each_trial(tx, campaign, [&](const store::StoredTrial& trial) {
      if (trial.purpose == purpose) found.push_back(trial);
    });
    return found;
  }

 private:
  ScratchFolder folder_;
  std::optional<Database> database_;

 public:
  std::string url;
  sql::Connection connection{url};
  Target target{.backend = Backend::hip, .arch = "gfx90a:xnack-", .compute_units = 104, .product = "Imagined"};
  CampaignId campaign{};
  std::optional<Millis> time_left;  // Of whichever worker claims next.

 private:
  std::optional<Coordinator> coordinator_;
};

}  // namespace tunefarm::test
