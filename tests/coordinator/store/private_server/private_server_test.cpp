#include <poll.h>
#include <pwd.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <list>
#include <random>
#include <thread>

#include "common/base/process.h"
#include "common/base/text.h"
#include "coordinator/store/private_server/folder.h"
#include "tests/coordinator/store/private_server/query.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

using namespace private_server;
using namespace std::chrono_literals;

template <class Condition>
bool eventually(const Condition& condition) {
  for (const auto deadline = after(120s); Clock::now() < deadline; std::this_thread::sleep_for(2ms)) {
    if (condition()) return true;
  }
  return false;
}

// The fields of /proc/PID/stat from the state on; none once the process has been reaped.
std::vector<std::string> process_status(pid_t id) {
  try {
    const std::string text = read_file(fmt::format("/proc/{}/stat", id), 4096);
    const auto fields = words(std::string_view{text}.substr(text.rfind(')') + 1));
    return {fields.begin(), fields.end()};
  } catch (const InputError&) {
    return {};
  }
}

bool has_ended(pid_t id) {
  const auto status = process_status(id);
  return status.empty() || status[0] == "Z";
}

// Under with-shared-services a double stands in for it, which copies a cluster and turns fsync off.
void use_real_initdb() { unsetenv("TUNEFARM_TEST_CLUSTERS"); }

struct State {
  ScratchFolder scratch;
  fs::path path = scratch.path() / "state";
  fs::path store = path / store_folder;
  fs::path data = store / server_folder / data_folder;

  [[nodiscard]] pid_t postmaster() const { return std::stoi(read_file(data / "postmaster.pid", 4096)); }
  [[nodiscard]] pid_t keeper() const { return std::stoi(process_status(postmaster()).at(1)); }
  [[nodiscard]] bool is_kept() const { return !lock(open_lock(store / server_lock), LOCK_SH | LOCK_NB); }
  [[nodiscard]] std::string refusal() const {
    return message_of<InputError>([&] { PrivateServer{path}; });
  }
  [[nodiscard]] std::string ask(const std::string& sql) const { return query(PrivateServer{path}, sql); }
};

Command user_command(const fs::path& state, const std::string& sql) {
  return {.arguments = {program_folder() / "private_server_user", state, sql}};
}

// A command in another process that goes on using the server until it is killed.
class User {
 public:
  explicit User(Command command) {
    command.input = input_.read_end.get();
    command.output = output_.write_end.get();
    process_.emplace(command);
    output_.write_end.close();
  }

  std::string answer() {
    std::array<char, 4096> buffer{};
    const ssize_t size = read(output_.read_end.get(), buffer.data(), buffer.size());
    return std::string{trim({buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))})};
  }

  void kill() { process_->kill(); }

  ExitStatus finish() {
    input_.write_end.close();
    return process_->wait();
  }

 private:
  Pipe input_;
  Pipe output_;
  std::optional<Process> process_;
};

TEST_CASE("the private server keeps its data, is closed to others and stops with its last user") {
  use_real_initdb();
  const State state;
  CHECK(!has_private_store(state.path));
  CHECK(!fs::exists(state.path));
  pid_t postmaster = 0;
  {
    const PrivateServer first{state.path};
    postmaster = state.postmaster();
    CHECK(state.ask("CREATE TABLE t AS SELECT 42 AS n; SELECT n FROM t") == "42");
    CHECK(state.postmaster() == postmaster);
    CHECK(query(first, "SHOW listen_addresses").empty());
    CHECK(query(first, "SHOW fsync") == "on");
    CHECK(query(first, "SHOW server_encoding") == "UTF8");
    CHECK(query(first, "SELECT datcollate FROM pg_database WHERE datname = current_database()") == "C");
    CHECK(fs::status(state.store).permissions() == fs::perms::owner_all);
  }
  CHECK(has_ended(postmaster));
  CHECK(!state.is_kept());
  CHECK(read_owner(state.store).value().phase == Phase::free);
  CHECK(has_private_store(state.path));
  CHECK(state.ask("SELECT n FROM t") == "42");
}

TEST_CASE("the private server works under a long path with spaces, whatever the PG variables say") {
  use_real_initdb();
  const ScratchFolder scratch;
  Command command = user_command(scratch.path() / "it's a \"long\" path" / std::string(200, 'x') / "my state",
                                 "SHOW default_transaction_read_only");
  command.environment = {"PGDATA=/nonexistent",
                         "PGHOST=/nonexistent",
                         "PGPORT=1",
                         "PGUSER=other",
                         "PGDATABASE=other",
                         "PGSSLMODE=require",
                         "PGCHANNELBINDING=require",
                         "PGOPTIONS=-c default_transaction_read_only=on",
                         "LC_ALL=xx_XX.UTF-8"};
  CHECK(run_to_end(command).output == "off\n");
}

TEST_CASE("an ordinary user runs a private server, and root is refused its folder") {
  if (skipped_unless(geteuid() == 0, "every other test already runs as an ordinary user")) return;
  const State state;
  const passwd* nobody = getpwnam("nobody");
  REQUIRE(nobody != nullptr);
  REQUIRE(chown(state.scratch.path().c_str(), nobody->pw_uid, nobody->pw_gid) == 0);
  Command command = user_command(state.path, "SELECT 1");
  command.account = Account{nobody->pw_uid, nobody->pw_gid};
  // The build folder may be closed to that user.
  for (const char* name : {"private_server_user", "tunefarm-keeper"}) {
    fs::copy_file(program_folder() / name, state.scratch.path() / name);
    fs::permissions(state.scratch.path() / name, fs::perms{0755});
  }
  command.arguments[0] = state.scratch.path() / "private_server_user";
  CHECK(run_to_end(command).output == "1\n");
  CHECK_CONTAINS(state.refusal(), "belongs to user");
}

TEST_CASE("commands that start, end and die at once all get a server, and leave none") {
  const State state;
  std::mt19937 random{7};
  std::list<User> users;
  for (int i = 0; i < 8; ++i) users.emplace_back(user_command(state.path, "SELECT 1"));
  for (int step = 0; step < 40; ++step) {
    // The crowd thins out, so that later commands meet a server that is stopping or starting.
    if (users.empty() || random() % 3 == 0) users.emplace_back(user_command(state.path, "SELECT 1"));
    std::this_thread::sleep_for(Millis{random() % 60});
    if (step < 8 || random() % 2 == 0) {
      REQUIRE(users.front().answer() == "1");
      if (random() % 2 == 0) CHECK(users.front().finish().ok());
    }
    users.pop_front();
  }
  users.clear();
  CHECK(state.ask("SELECT 1") == "1");
  CHECK(!state.is_kept());
}

TEST_CASE("kill -9 of a user, the keeper or the server leaves nothing behind and loses nothing") {
  const State state;
  REQUIRE(state.ask("CREATE TABLE t (n int)").empty());
  int rounds = 0;
  for (const std::string_view victim : {"user", "keeper", "server"}) {
    CAPTURE(victim);
    User user{user_command(state.path, "INSERT INTO t VALUES (1) RETURNING n")};
    REQUIRE(user.answer() == "1");
    const pid_t postmaster = state.postmaster();
    const pid_t keeper = state.keeper();
    if (victim == "user") {
      user.kill();
    } else {
      REQUIRE(kill(victim == "keeper" ? keeper : postmaster, SIGKILL) == 0);
    }
    REQUIRE(eventually([&] { return has_ended(keeper); }));
    CHECK(state.ask("SELECT count(*) FROM t") == std::to_string(++rounds));
    CHECK(eventually([&] { return has_ended(postmaster); }));
    user.kill();
    CHECK(eventually([&] { return !state.is_kept(); }));
  }
}

TEST_CASE("the keeper holds no pipe of the command that started it") {
  const State state;
  Pipe pipe;
  Command command = user_command(state.path, "SELECT 1");
  command.errors = command.inherited = pipe.write_end.get();
  User starter{command};
  pipe.write_end.close();
  REQUIRE(starter.answer() == "1");
  const PrivateServer second{state.path};
  CHECK(starter.finish().ok());
  pollfd end{.fd = pipe.read_end.get()};
  CHECK(poll(&end, 1, 0) == 1);
  CHECK(query(second, "SELECT 2") == "2");
}

TEST_CASE("an interrupted initdb does not wedge the state folder") {
  use_real_initdb();
  const State state;
  fs::create_directories(state.store / server_folder / "data.new/base");
  write_file(state.store / server_folder / "data.new/PG_VERSION", "15\n");
  write_owner(state.store, {Phase::starting, host_name()});
  CHECK(state.ask("SELECT 1") == "1");
}

TEST_CASE("another host is refused while it may be using the state folder, and no longer") {
  const State state;
  REQUIRE(state.ask("CREATE TABLE t AS SELECT 42 AS n").empty());
  write_owner(state.store, {Phase::serving, "node17"});
  CHECK_CONTAINS(state.refusal(), "in use on host 'node17'");

  fs::last_write_time(state.store / owner_file, fs::file_time_type::clock::now() - 5min);
  {
    const Descriptor held = open_lock(state.store / server_lock);
    lock(held, LOCK_EX);
    CHECK_CONTAINS(state.refusal(), "in use on host 'node17'");
  }
  // That host's postmaster had an id that is in use here.
  write_file(state.data / "postmaster.pid", fmt::format("{}\n", getpid()));
  CHECK(state.ask("SELECT n FROM t") == "42");

  write_owner(state.store, {Phase::free, "node17"});
  CHECK(state.ask("SELECT n FROM t") == "42");
}

TEST_CASE("the keeper keeps its mark fresh, and stops the server when another host takes over") {
  const State state;
  const PrivateServer server{state.path};
  const pid_t postmaster = state.postmaster();
  const auto long_ago = fs::file_time_type::clock::now() - 1h;
  fs::last_write_time(state.store / owner_file, long_ago);
  CHECK(eventually([&] { return fs::last_write_time(state.store / owner_file) > long_ago + 1min; }));
  write_owner(state.store, {Phase::serving, "node17"});
  CHECK(eventually([&] { return has_ended(postmaster) && !state.is_kept(); }));
  CHECK(read_owner(state.store).value().host == "node17");
}

TEST_CASE("a server that cannot start says why, and another major version is refused") {
  const State state;
  REQUIRE(state.ask("SELECT 1") == "1");
  write_file(state.data / "postgresql.auto.conf", "no_such_setting = 1\n");
  CHECK_CONTAINS(message_of([&] { PrivateServer{state.path}; }), "no_such_setting");
  write_file(state.data / "PG_VERSION", "7\n");
  CHECK_CONTAINS(state.refusal(), "made by PostgreSQL 7");
}

TEST_CASE("a state folder or a PostgreSQL folder that cannot serve is bad input") {
  const State state;
  Command command = user_command(state.scratch.path() / "other", "SELECT 1");
  command.environment = {"TUNEFARM_POSTGRES_BIN=" + state.scratch.path().string()};
  const Finished finished = run_to_end(command);
  CHECK(finished.status.code() == 2);
  CHECK_CONTAINS(finished.output, "a folder that holds postgres and initdb");
  write_file(state.path, "");
  CHECK_CONTAINS(state.refusal(), "cannot be the state folder");
}

}  // namespace
}  // namespace tunefarm::test
