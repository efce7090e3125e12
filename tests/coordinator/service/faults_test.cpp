#include <sys/resource.h>

#include "tests/coordinator/service/client.h"
#include "worker/agent/outbox.h"

namespace tunefarm::test {
namespace {

using namespace message;
using namespace std::chrono_literals;

std::vector<std::string> spooled(const fs::path& spool) {
  std::vector<std::string> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator{spool}) {
    if (entry.path().extension() == ".request") files.push_back(entry.path());
  }
  return files;
}

void stop_postgres(const Site& site, int signal) {
  REQUIRE(kill(std::stoi(read_file(site.folder() / "tunefarm/store/server/data/postmaster.pid", 1000)), signal) == 0);
}

// While it lives, no file of this process can grow.
class NoRoom {
 public:
  NoRoom() : handler_{std::signal(SIGXFSZ, SIG_IGN)} {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit none{0, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &none);
  }
  ~NoRoom() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::ignore = std::signal(SIGXFSZ, handler_);
  }

 private:
  sighandler_t handler_;
  rlimit before_{};
};

}  // namespace

TEST_CASE("a full store acknowledges nothing, and a killed worker's results arrive when there is room") {
  LinkedSite site;
  site.fill_disk();
  const fs::path spool = site.folder() / "spool";
  Running doomed = site.start(site.worker({"--name", "doomed", "--spool", spool}));
  wait_for_line(doomed, "No space left on device");
  CHECK_CONTAINS(doomed.err(), "the store's disk is full");
  CHECK_CONTAINS(site.coordinator.err(), "the store's disk is full");
  CHECK_FALSE(spooled(spool).empty());
  doomed.signal(SIGKILL);
  doomed.wait();
  CHECK(site.search_trials().empty());

  site.make_room();
  Running heir = site.start(site.worker({"--compile-only", "--spool", spool}));
  wait_until("the results are stored", [&] { return !site.search_trials().empty(); });
  CHECK(site.search_trials().front().at("worker") == "doomed");
  heir.signal(SIGTERM);
  CHECK(heir.wait() == 0);
  CHECK_CONTAINS(heir.err(), "that worker doomed left");
}

TEST_CASE("a missing privilege and a deadlock are not taken for a lost connection") {
  const Database database;
  sql::Connection connection{database.url()};
  const auto raise = [&](std::string_view condition) {
    sql::Transaction{connection}.script(fmt::format("DO 'BEGIN RAISE {}; END'", condition));
  };
  CHECK_CONTAINS(message_of<sql::StoreError>([&] { raise("insufficient_privilege"); }), "lacks a privilege");
  CHECK_CONTAINS(message_of<sql::Outage>([&] { raise("deadlock_detected"); }), "cannot work now");
}

TEST_CASE("a spool gives up only what a dead worker of the same farm left, in order and with no gap") {
  const ScratchFolder folder;
  const worker::Identity first{random_token(), ClientDouble::hello()};
  const auto leftovers = [&](std::string_view farm) {
    std::vector<std::int64_t> jobs;
    const worker::Spool spool{folder.path(), hash_of(farm), {random_token(), {}}};
    spool.send_leftovers([&](const worker::Identity& identity, const Request::Body& request) {
      CHECK(identity.token == first.token);
      jobs.push_back(number_of(std::get<Report>(request).lease.job));
      return true;
    });
    return jobs;
  };
  {
    worker::Spool spool{folder.path(), hash_of("farm"), first};
    worker::Outbox outbox{&spool};
    const auto post = [&](int job) { outbox.post(Report{.lease = {JobId{job}}}); };
    {
      const NoRoom full;
      post(1);
    }
    post(2);
    CHECK(spooled(folder.path()).empty());
    CHECK(outbox.size() == 2);
    for (int job = 3; job <= 5; ++job) {
      outbox.settle(outbox.take().value());
      if (job > 3) post(job);
    }
    for (int job = 6; job <= 11; ++job) post(job);
    CHECK(leftovers("farm").empty());
  }
  CHECK(leftovers("another farm").empty());
  CHECK(leftovers("farm") == std::vector<std::int64_t>{5, 6, 7, 8, 9, 10, 11});
  CHECK(fs::is_empty(folder.path()));
}

TEST_CASE("the coordinator, its workers and a waiting submit ride out restarts of PostgreSQL") {
  LinkedSite site{{}, Store::own};
  ClientDouble holder{site.endpoint, site.key()};
  const Job job = holder.take_job();
  const auto restart = [&](int signal) {
    const std::size_t before = site.coordinator.err().size();
    stop_postgres(site, signal);
    wait_until("it is back", [&] { return contains(site.coordinator.err().substr(before), "listening on"); });
  };
  restart(SIGQUIT);
  ClientDouble again{site.endpoint, site.key()};
  again.ask<Stranger>(Heartbeat{});
  again.ask<Welcome>(ClientDouble::hello());
  CHECK(again.ask<Receipt>(ClientDouble::report_of(job)).verdict == Verdict::accepted);
  again.ask<Done>(Goodbye{});

  Running waiting = site.start({"submit", Toy{}.write(site.folder()), "--timeout", "1m"});
  wait_for_line(waiting, "enqueued");
  restart(SIGINT);
  const Running sound = site.start(site.worker());
  CHECK(waiting.wait() == 0);
  CHECK_CONTAINS(waiting.err(), "waiting for the store");
}

TEST_CASE("a local run rides out a restart of PostgreSQL") {
  Site site{Store::own};
  Running run = site.start({"run", Toy{.blocks = "\"range(1, 41)\""}.write(site.folder()), "--backend", "host",
                            "--workers", "1", "--verbose"});
  wait_for_line(run, "joined");
  stop_postgres(site, SIGINT);
  CHECK(run.wait() == 0);
  CHECK_CONTAINS(run.err(), "waiting for the store");
  CHECK(site.search_trials().size() == 40);
}

TEST_CASE("a store that does not answer defeats neither a timeout nor a signal") {
  LinkedSite site;
  Running waiting = site.start({"submit", Toy{}.write(site.folder()), "--timeout", "6s"});
  wait_until("it is submitted", [&] { return site.query("SELECT count(*) FROM campaign") == "2"; });
  sql::Connection connection{site.store_url()};
  sql::Transaction tx{connection};
  tx.script("LOCK TABLE campaign");
  CHECK(waiting.wait() == 1);
  CHECK_CONTAINS(waiting.err(), "does not answer");
  site.coordinator.signal(SIGTERM);
  CHECK(site.coordinator.wait() == 1);
}

TEST_CASE("a standby takes over from a frozen coordinator, which then stores and acknowledges nothing") {
  const ScratchFolder sockets;
  const std::string second = "ipc://" + (sockets.path() / "second").string();
  LinkedSite site{{"--lease", "6s"}};
  const fs::path probe = site.folder() / "probe";
  Running standby =
      site.start({"coordinator", "--listen", second, "--standby", "--lease", "6s", "--probe-file", probe});
  wait_for_line(standby, "standing by");
  fs::remove(probe);
  wait_until("the standby shows that it is well", [&] { return fs::exists(probe); });
  const Running both = site.start(site.worker({"--connect", second, "--name", "both"}));
  site.wait_for_record();
  ClientDouble late{site.endpoint, site.key()};
  late.ask<Welcome>(ClientDouble::hello());

  site.coordinator.signal(SIGSTOP);
  late.send(Hello{.name = "late", .toolchain = {"late", "late"}});
  wait_for_line(standby, "both joined");
  site.coordinator.signal(SIGCONT);
  wait_for_line(site.coordinator, "standing by");
  CHECK_FALSE(late.receive(200ms));
  CHECK(site.query("SELECT count(*) FROM toolchain WHERE compiler = 'late'") == "0");

  standby.signal(SIGKILL);
  const Result next = site.run({"submit", Toy{.blocks = "[4]"}.write(site.folder()), "--timeout", "1m"});
  CHECK(next.status == 0);
}

TEST_CASE("a worker leaves when it is idle or out of time, also with no coordinator") {
  Site site;
  const Arguments lonely{"worker", "--connect", "ipc://" + (site.folder() / "none").string(), "--backend", "host"};
  for (const auto& [option, line] : {std::pair{"--idle-exit", "idle for"}, {"--time-left", "its time is up"}}) {
    Arguments arguments = lonely;
    arguments.insert(arguments.end(), {option, "300ms", "--probe-file", site.folder() / option});
    const Result result = site.run(arguments);
    CHECK(result.status == 0);
    CHECK_CONTAINS(result.err, line);
    CHECK(fs::exists(site.folder() / option));
  }
}

}  // namespace tunefarm::test
