#include <sched.h>
#include <sys/mount.h>

#include <set>

#include "common/base/text.h"
#include "common/protocol/endpoint.h"
#include "tests/coordinator/dashboard/client.h"
#include "tests/support/site.h"
#include "tests/support/test.h"
#include "tests/support/toy.h"
#include "tests/system/chaos/postgres.h"
#include "tests/system/chaos/real_campaigns.h"

// One fault at a time, of those that an operator meets first.
namespace tunefarm::chaos {
namespace {

using test::Running;

void wait_for_line(const Running& process, std::string_view part) {
  test::wait_until(part, [&] { return test::contains(process.err(), part); });
}

// Waits for the campaign's end, and checks that each of its configs has passed, once.
void check_nothing_lost(test::Site& site, std::size_t config_count) {
  test::wait_until("there is a record", [&] { return !site.table({"best"}).empty(); });
  std::set<std::string> seen;
  for (const test::Row& trial : site.search_trials()) {
    CHECK(trial.at("status") == "ok");
    CHECK(seen.insert(trial.at("config")).second);
  }
  CHECK(seen.size() == config_count);
}

// A site whose store is a server that the test may stop, reached over TCP with a password.
struct StoreSite : test::Site {
  StoreSite() : Site{test::Store::own} { environment.push_back("TUNEFARM_DB=" + postgres.url()); }

  Running start_coordinator() {
    return start({"coordinator", "--listen", endpoint, "--probe-file", probe, "--dashboard", "0"});
  }
  Running start_worker() { return start({"worker", "--connect", endpoint, "--backend", "host"}); }

  void wait_for_signs_of_life() const {
    for (int sign = 0; sign < 3; ++sign) {
      fs::remove(probe);
      test::wait_until("the probe file is touched", [&] { return fs::exists(probe); });
    }
  }

  Postgres postgres{Network{Network::Kind::loopback}, folder() / "postgres.log"};
  std::string endpoint = "ipc://" + (folder() / "socket").string();
  fs::path probe = folder() / "probe";
};

// A small file system that only this process and its new children see.
class SmallDisk {
 public:
  explicit SmallDisk(fs::path folder) : folder_{std::move(folder)} {
    fs::create_directory(folder_);
    is_mounted_ = unshare(CLONE_NEWNS) == 0 && mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
                  mount("tmpfs", folder_.c_str(), "tmpfs", 0, "size=48m") == 0;
  }
  ~SmallDisk() { umount2(folder_.c_str(), MNT_DETACH); }

  [[nodiscard]] bool is_skipped() const {
    return test::skipped_unless(is_mounted_, "no small disk can be mounted here");
  }
  [[nodiscard]] std::string as_tmpdir() const { return "TMPDIR=" + folder_.string(); }

  void fill() const {
    CHECK_CONTAINS(test::message_of([&] { write_file(folder_ / "ballast", std::string(49 << 20, 'x')); }), "No space");
  }
  void make_room() const { fs::remove(folder_ / "ballast"); }

 private:
  fs::path folder_;
  bool is_mounted_ = false;
};

// A site with a coordinator, where a worker can have a small disk for its temporary folder.
struct DiskSite : test::Site {
  DiskSite() { environment.push_back("TUNEFARM_PYTHON=" + test::source_path("build/pyenv/bin/python").string()); }

  Running start_worker(const std::string& backend, bool on_small_disk) {
    if (on_small_disk) environment.push_back(disk.as_tmpdir());
    Running worker = start({"worker", "--connect", endpoint, "--backend", backend, "--allow-commands"});
    if (on_small_disk) environment.pop_back();
    return worker;
  }

  SmallDisk disk{folder() / "small"};
  std::string endpoint;
  Running coordinator = start_coordinator(endpoint);
};

bool has_ipv6_loopback() {
  return fs::exists("/proc/net/if_inet6") && test::contains(read_file("/proc/net/if_inet6", 1 << 20), " lo\n");
}

}  // namespace

TEST_CASE("a coordinator that starts before its store waits, alive, until the store or a signal comes") {
  StoreSite site;
  Service& store = site.postgres.service();
  store.hit(SIGKILL, /*with_children=*/true);
  Running impatient = site.start_coordinator();
  wait_for_line(impatient, "waiting for the store");
  impatient.signal(SIGTERM);
  CHECK(impatient.wait() == 0);

  const Running worker = site.start_worker();
  const Running coordinator = site.start_coordinator();
  wait_for_line(coordinator, "waiting for the store");
  site.wait_for_signs_of_life();
  store.release();
  test::wait_until("it listens", [&] {
    store.tend();
    return test::contains(coordinator.err(), "listening on");
  });
  REQUIRE(site.run({"submit", test::Toy{}.write(site.folder())}).status == 0);
  check_nothing_lost(site, 4);
}

TEST_CASE("a coordinator does not wait for a store that refuses it, or for a malformed URL") {
  StoreSite site;
  for (const auto& [mistake, message] : {std::pair{" password=wrong", "password authentication failed"},
                                         {" dbname=absent", "does not exist"},
                                         {" nonsense", "malformed"}}) {
    const test::Result result =
        site.run({"coordinator", "--listen", site.endpoint, "--db", site.postgres.url() + mistake});
    CHECK(result.status != 0);
    CHECK_CONTAINS(result.err, message);
  }
}

TEST_CASE("a coordinator whose store is frozen stays alive, and loses nothing") {
  StoreSite site;
  const Running coordinator = site.start_coordinator();
  const Running worker = site.start_worker();
  REQUIRE(site.run({"submit", test::Toy{.blocks = "\"range(1, 13)\""}.write(site.folder())}).status == 0);
  test::wait_until("work has begun", [&] { return !site.search_trials().empty(); });
  site.postgres.service().hit(SIGSTOP, /*with_children=*/true);
  const std::string log = coordinator.err();
  const std::string link{words(std::string_view{log}.substr(log.find("http://"))).front()};
  CHECK_CONTAINS(test::fetch(link, "/health").body, "no_store");
  wait_for_line(worker, "waiting for the coordinator");
  site.wait_for_signs_of_life();
  site.postgres.service().release();
  check_nothing_lost(site, 12);
}

TEST_CASE("a worker reaches its coordinator over IPv6 loopback, and needs a key there too") {
  if (test::skipped_unless(has_ipv6_loopback(), "loopback has no IPv6 address")) return;
  test::Site site;
  std::string endpoint = "tcp://[::1]:*";
  const Running coordinator = site.start_coordinator(endpoint);
  REQUIRE(endpoint.starts_with("tcp://[::1]:"));
  CHECK_CONTAINS(site.run({"worker", "--connect", endpoint, "--backend", "host", "--insecure"}).err, "needs a key");
  const Running worker = site.start({"worker", "--connect", endpoint, "--backend", "host"});
  REQUIRE(site.run({"submit", test::Toy{}.write(site.folder())}).status == 0);
  check_nothing_lost(site, 4);
}

TEST_CASE("an endpoint is on IPv6 only if it must be") {
  CHECK(needs_ipv6(tcp_host_of("tcp://[fe80::1%lo]:5555")));
  CHECK_FALSE(needs_ipv6(tcp_host_of("tcp://localhost:5555")));
  CHECK_FALSE(needs_ipv6(tcp_host_of("ipc:///tmp/[a]:1")));
  CHECK_CONTAINS(test::message_of<InputError>([] { check_can_connect("tcp://::1"); }), "in brackets");
  test::Site site;
  std::string endpoint = "tcp://lo:*";
  const Running coordinator = site.start_coordinator(endpoint);
  CHECK(endpoint.starts_with("tcp://127.0.0.1:"));
}

TEST_CASE("a worker whose temporary folder is full stands aside, and its job goes to another") {
  DiskSite site;
  if (site.disk.is_skipped()) return;
  Running cramped = site.start_worker("host", /*on_small_disk=*/true);
  wait_for_line(site.coordinator, "joined");
  site.disk.fill();
  REQUIRE(site.run({"submit", test::Toy{}.write(site.folder())}).status == 0);
  wait_for_line(cramped, "standing aside: the temporary folder");
  Running late = site.start_worker("host", /*on_small_disk=*/true);
  CHECK(late.wait() == 1);
  CHECK_CONTAINS(late.err(), "is full");

  const Running roomy = site.start_worker("host", /*on_small_disk=*/false);
  check_nothing_lost(site, 4);
  CHECK_FALSE(test::contains(site.coordinator.err(), "could not do it"));
  cramped.signal(SIGTERM);
  CHECK(cramped.wait() == 0);
}

TEST_CASE("a full temporary folder rejects no Python or OpenCL config, and work goes on when there is room") {
  const std::string backend{GENERATE(from_range(real_backends))};
  CAPTURE(backend);
  DiskSite site;
  if (site.disk.is_skipped()) return;
  const Running worker = site.start_worker(backend, /*on_small_disk=*/true);
  wait_for_line(site.coordinator, "joined");
  site.disk.fill();
  REQUIRE(site.run({"submit", write_real_campaign(site.folder(), backend, 0)}).status == 0);
  wait_for_line(worker, "standing aside");
  CHECK(site.search_trials().empty());
  site.disk.make_room();
  test::wait_until("there is a record", [&] { return !site.table({"best"}).empty(); });
  const std::vector<test::Row> trials = site.search_trials();
  CHECK(trials.size() == 4);
  for (const test::Row& trial : trials)
    CHECK(trial.at("status") == (trial.at("config") == "3" ? "wrong_output" : "ok"));
}

TEST_CASE("a function that itself fills the temporary folder uses up its job's attempts") {
  DiskSite site;
  if (site.disk.is_skipped()) return;
  const fs::path campaign = write_real_campaign(site.folder(), "host", 0);
  write_file(site.folder() / "real.py", read_file(site.folder() / "real.py", 1 << 20) + R"(
import os
def twice(x, y, WAY): open(os.environ["TMPDIR"] + "/hoard", "wb").write(bytes(49 << 20))
)");
  const Running worker = site.start_worker("host", /*on_small_disk=*/true);
  REQUIRE(site.run({"submit", campaign}).status == 0);
  wait_for_line(site.coordinator, "could not do it: the temporary folder");
  CHECK(site.search_trials().empty());
}

}  // namespace tunefarm::chaos
