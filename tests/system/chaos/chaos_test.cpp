#include <cmath>
#include <thread>

#include "client/input.h"
#include "common/base/random.h"
#include "coordinator/store/progress.h"
#include "coordinator/store/schema.h"
#include "coordinator/store/steering.h"
#include "tests/support/site.h"
#include "tests/support/test.h"
#include "tests/support/toy.h"
#include "tests/system/chaos/audit.h"
#include "tests/system/chaos/cluster.h"
#include "tests/system/chaos/real_campaigns.h"

namespace tunefarm::chaos {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t configs = 48;

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const std::string text = environment(name);
  return text.empty() ? otherwise : parse_number<std::uint64_t>(text).value();
}

// Each has a problem of its own, so that none reuses another's trials. The recording gives them all the same times.
fs::path write_campaign(const fs::path& folder, std::int64_t number) {
  return test::Toy{.blocks = fmt::format("\"range(1, {})\"", configs + 1),
                   .problems = fmt::format("['twice n={}']", 100 + number),
                   .settings = "strategy = 'exhaustive'\ntargets = ['replay']"}
      .write(folder);
}

// The times are 3% apart, so that the best is no tie.
fs::path write_recording(const fs::path& folder, std::uint64_t seed) {
  const Permutation rank{configs, seed};
  std::string text = "BLOCK,FLAW,status,time_ms,compile_ms\n";
  for (std::int64_t block = 1; block <= configs; ++block) {
    const double time = 25 * std::pow(1.03, rank(block - 1));
    const std::string result = block == 7    ? "compile_failed,"
                               : block == 30 ? "runtime_failed,"
                                             : fmt::format("ok,{:.3f}", time);
    text += fmt::format("{},0,{},20\n", block, result);
  }
  write_file(folder / "space.csv", text);
  return folder / "space.csv";
}

std::vector<std::string> results_with_no_faults(const fs::path& recording) {
  test::Site site;
  const test::Result run =
      site.run({"run", write_campaign(site.folder(), 0), "--backend", "replay", "--recording", recording});
  INFO(run.err);
  REQUIRE(run.status == 0);
  sql::Connection connection{site.store_url()};
  sql::Transaction tx{connection};
  return results_by_problem(tx).begin()->second;
}

// The user: keeps three replayed campaigns going and one for each real back end, and retries one whose job met five
// faults.
class Operator {
 public:
  Operator(Cluster& cluster, fs::path folder) : cluster_{cluster}, folder_{std::move(folder)} {}

  // Returns whether every campaign has ended.
  bool look(bool may_submit) {
    bool all_ended = false;
    cluster_.try_store([&](sql::Transaction& tx) {
      for (const CampaignId id : tx.values<CampaignId>("SELECT id FROM campaign WHERE state = 'failed'")) {
        if (!store::set_aside_jobs(tx, id).empty())
          retries += store::steer(tx, id, store::CampaignCommand::retry).searches_retried;
      }
      const auto running = tx.values<std::string>("SELECT name FROM campaign WHERE ended_at IS NULL");
      all_ended = running.empty();
      if (!may_submit) return;
      const auto submit = [&](const fs::path& file) {
        store::add_campaign(tx, client::InputOptions{.input = file}.load());
      };
      if (std::ranges::count(running, "toy") < 3) submit(write_campaign(folder_, ++submissions_));
      for (const std::string_view backend : real_backends) {
        if (std::ranges::count(running, backend) == 0) submit(write_real_campaign(folder_, backend, ++submissions_));
      }
    });
    return all_ended;
  }

  std::int64_t retries = 0;

 private:
  Cluster& cluster_;
  fs::path folder_;
  std::int64_t submissions_ = 0;
};

void pass_time(Cluster& cluster, Millis time) {
  for (const auto end = after(time); Clock::now() < end; std::this_thread::sleep_for(20ms)) cluster.tend();
}

// Returns what there is to tell.
std::string rage(Cluster& cluster, const fs::path& folder, const std::vector<PlannedFault>& plan) {
  Operator user{cluster, folder};
  test::wait_until("the workers have begun", [&] {
    cluster.tend();
    user.look(true);
    return !fs::is_empty(folder / "taps");
  });
  std::map<std::string_view, int> counts;
  std::string diary;
  const auto start = Clock::now();
  for (PlannedFault fault : plan) {
    pass_time(cluster, fault.gap);
    user.look(true);
    test::wait_until("there is a victim", [&] {
      cluster.tend();
      ++fault.victim;
      return cluster.inflict(fault);
    });
    ++counts[name_of(fault.blow)];
    diary += fmt::format("{:.2f} s: {} for {:.0f} ms\n", Millis{Clock::now() - start} / 1s, name_of(fault.blow),
                         fault.lasts.count());
    write_file(folder / "faults.log", diary);
  }
  const Millis raged = Clock::now() - start;
  for (const auto deadline = after(2min); Clock::now() < deadline && !(cluster.is_healed() && user.look(false));)
    pass_time(cluster, 200ms);
  for (const std::string& surprise : cluster.surprises()) FAIL_CHECK(surprise);
  std::vector<std::string> parts;
  for (const auto& [name, count] : counts) parts.push_back(fmt::format("{} {}", count, name));
  return fmt::format("{} faults in {} ({}); {} takeovers, {} retries", plan.size(), format_duration(raged),
                     join(parts, ", "), cluster.takeovers(), user.retries);
}

}  // namespace

TEST_CASE("no fault loses an acknowledged trial, doubles one, stalls a campaign or changes a record") {
  const std::uint64_t seed = setting("TUNEFARM_CHAOS_SEED", 1);
  CAPTURE(seed);
  const ScratchFolder scratch;
  const fs::path kept = environment("TUNEFARM_CHAOS_LOGS");
  const fs::path folder = kept.empty() ? scratch.path() : fs::absolute(kept);
  const fs::path recording = write_recording(folder, seed);
  const std::vector<std::string> expected = results_with_no_faults(recording);
  REQUIRE(std::ssize(expected) == configs + 1);

  const Network network;
  Postgres postgres{network, folder / "postgres.log"};
  std::string story;
  {
    Cluster cluster{network, postgres, folder, recording};
    story = rage(cluster, folder, plan_faults(seed, setting("TUNEFARM_CHAOS_FAULTS", 24), network.can_cut()));
  }

  sql::Connection connection{postgres.local_url()};
  sql::Transaction tx{connection};
  const ReceiptAudit audit = audit_receipts(tx, folder / "taps");
  const auto stored = tx.one<std::int64_t>("SELECT count(*) FROM trial");
  const auto campaigns = tx.one<std::int64_t>("SELECT count(*) FROM campaign");
  fmt::print(
      "seed {}: {}{}; {} campaigns, {} trials stored, {} acknowledged, {} stale reports refused, {} stragglers "
      "duplicated\n",
      seed, story, network.can_cut() ? "" : "; the network could not be cut", campaigns, stored, audit.acknowledged,
      audit.stale_receipts, tx.one<int>("SELECT count(*) FROM job WHERE twin_id < id"));
  CHECK(2 * audit.acknowledged > stored);  // Or the tap is blind.
  CHECK(audit.invalid_receipts == 0);
  for (const std::string& missing : audit.missing) FAIL_CHECK(missing);
  for (const std::string& doubled : doubled_trials(tx)) FAIL_CHECK(doubled);
  CHECK(tx.one<std::int64_t>("SELECT count(*) FROM campaign WHERE state = 'done'") == campaigns);
  const auto results = results_by_problem(tx);
  CHECK(std::ssize(results) == campaigns);
  std::map<std::string_view, int> counts;
  for (const auto& [problem, lines] : results) {
    INFO(problem << ": " << join(lines, "; "));
    const std::string_view primitive = words(problem).front();
    ++counts[primitive];
    CHECK((primitive == "twice" ? lines == expected : are_true_of_real_campaign(lines)));
  }
  fmt::print("{} of the campaigns tuned Python, and {} OpenCL\n", counts["host"], counts["opencl"]);
  for (const std::string_view backend : real_backends) CHECK(counts[backend] > 0);
}

TEST_CASE("a test host that is cut off cannot reach the store") {
  const Network network;
  if (test::skipped_unless(network.can_cut(), "the chaos test cuts no network here: " + network.why_not())) return;
  const ScratchFolder folder;
  const Postgres postgres{network, folder.path() / "postgres.log"};
  sql::Connection connection{postgres.local_url()};
  store::migrate(connection);
  const auto reaches = [&](Host host) {
    const Command status{
        .arguments = {program_folder() / "tunefarm", "status", "--db", postgres.url() + " connect_timeout=3"}};
    return run_to_end(network.on(host, status)).status.ok();
  };
  network.plug(Host::head1, false);
  REQUIRE(reaches(Host::head2));
  CHECK_FALSE(reaches(Host::head1));
  network.plug(Host::head1, true);
  test::wait_until("it is back", [&] { return reaches(Host::head1); });
}

}  // namespace tunefarm::chaos
