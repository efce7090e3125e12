#include "coordinator/store/private_server/keeper.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <thread>

#include "common/base/process.h"
#include "common/base/text.h"
#include "coordinator/store/private_server/folder.h"

namespace tunefarm::private_server {
namespace {

constexpr Millis short_poll{5};
constexpr Millis idle_poll{10};  // The last command waits for the server to stop.
constexpr Millis stop_timeout{60'000};

// A pipe of the starter's that stayed open here would keep its reader waiting.
void close_inherited_descriptors() {
  std::vector<int> open;
  for (const auto& entry : fs::directory_iterator{"/proc/self/fd"}) open.push_back(std::stoi(entry.path().filename()));
  for (const int fd : open) {
    if (fd > STDERR_FILENO) close(fd);
  }
}

// PGDATA, PGPORT and the like are meant for the user's other servers.
void forget_postgres_variables() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) names.emplace_back(split(*entry, '=')[0]);
  for (const std::string& name : names) {
    if (name.starts_with("PG")) unsetenv(name.c_str());
  }
}

// PostgreSQL refuses to run as root.
std::optional<Account> server_account() {
  if (geteuid() != 0) return std::nullopt;
  for (const char* name : {"postgres", "nobody"}) {
    if (const passwd* entry = getpwnam(name)) return Account{entry->pw_uid, entry->pw_gid};
  }
  throw Error{"PostgreSQL cannot run as root, and there is no user 'postgres' or 'nobody'; add one"};
}

// A state folder that root copied, or brought from another machine, has files of another owner.
void change_owner(const fs::path& folder, const Account& account) {
  struct stat status{};
  if (stat(folder.c_str(), &status) == 0 && status.st_uid == account.user) return;
  const auto give = [&](const fs::path& path) {
    if (lchown(path.c_str(), account.user, account.group) != 0) throw_errno("cannot give away " + path.string());
  };
  for (const auto& entry : fs::recursive_directory_iterator{folder}) give(entry.path());
  give(folder);
}

bool may_all_enter(const fs::path& folder) {
  const bool is_open = (fs::status(folder).permissions() & fs::perms::others_exec) != fs::perms::none;
  return is_open && (folder == folder.root_path() || may_all_enter(folder.parent_path()));
}

// Works in the store folder.
class Keeper {
 public:
  explicit Keeper(fs::path programs) : programs_{std::move(programs)} {}

  void run() {
    try {
      wait_for_former_server();
      if (account_) change_owner(server_folder, *account_);
      if (account_ && !may_all_enter(programs_)) copy_own_server();
      if (!fs::exists(data_)) create_data();
      serve();
    } catch (...) {
      mark(Phase::free);
      throw;
    }
    mark(Phase::free);
  }

 private:
  // Every process of a server inherits the folder's descriptor, and with it this lock. It is therefore free only when
  // all that a killed keeper or postmaster left behind has gone, and their lock files can then be removed: the process
  // ids in those may be another host's, or reused.
  void wait_for_former_server() {
    for (const auto deadline = after(stop_timeout); !lock(folder_, LOCK_EX | LOCK_NB); pause(short_poll)) {
      if (Clock::now() > deadline) throw Error{"processes of an earlier server are still running; end them"};
    }
    fs::remove(data_ / "postmaster.pid");
    fs::remove(fmt::format("{}/.s.PGSQL.{}.lock", server_folder, port));
  }

  // The server that comes with tunefarm may be in root's home, as a Python environment often is.
  void copy_own_server() {
    const fs::path root = program_folder().parent_path();
    const fs::path inside = programs_.lexically_relative(root);
    if (*inside.begin() != "postgres") return;
    const fs::path copy = open_copy_.emplace().path();
    for (const char* part : {"postgres", "lib"}) fs::copy(root / part, copy / part, fs::copy_options::recursive);
    for (const auto& entry : fs::recursive_directory_iterator{copy}) fs::permissions(entry, fs::perms{0755});
    fs::permissions(copy, fs::perms{0755});
    programs_ = copy / inside;
  }

  // Made under another name, so that an interrupted initdb leaves nothing that looks like a store.
  void create_data() {
    const fs::path draft = fs::path{folder_.proc_path()} / "data.new";
    fs::remove_all(draft);
    Process initdb =
        start({programs_ / "initdb", "-D", draft, "--username", role, "--auth=trust", "--encoding=UTF8", "--locale=C"},
              SIGKILL);
    while (!initdb.wait_for(short_poll)) stay_owner();
    if (!initdb.wait().ok()) throw Error{"initdb {}", initdb.wait().describe()};
    fs::rename(draft, data_);
    if (fsync(folder_.get()) != 0) throw_errno("cannot write the server folder");
  }

  void serve() {
    Process server = start({programs_ / "postgres", "-D", data_, "-k", folder_.proc_path(), "-p", std::to_string(port),
                            "--listen_addresses=", "--unix_socket_permissions=0700", "--logging_collector=off",
                            "--log_checkpoints=off", "--jit=off"},
                           SIGINT);
    try {
      while (!is_ready()) watch(server, short_poll);
      mark(Phase::serving);
      // The lock is kept to the end, so a command that arrives now waits and then starts a new server.
      while (!stop_requested() && !lock(users_, LOCK_EX | LOCK_NB)) watch(server, idle_poll);
      server.signal(SIGINT);
      for (const auto deadline = after(stop_timeout); !server.wait_for(short_poll); stay_owner()) {
        if (Clock::now() > deadline) throw Error{"postgres did not stop in {}", format_duration(stop_timeout)};
      }
    } catch (...) {
      // An immediate stop writes nothing more to a folder that may no longer be ours.
      server.signal(SIGQUIT);
      server.wait_for(stop_timeout);
      throw;
    }
  }

  // The server knows its folder only by the descriptor: the path may be closed to its user, or too long for a socket.
  Process start(std::vector<std::string> arguments, int orphan_signal) {
    try {
      // GMT is the one zone that needs no time zone files.
      return Process{{.arguments = std::move(arguments),
                      .environment = {"LC_ALL=C", "TZ=GMT"},
                      .output = STDERR_FILENO,
                      .errors = STDERR_FILENO,
                      .inherited = folder_.get(),
                      .account = account_,
                      .orphan_signal = orphan_signal}};
    } catch (const Error& error) {
      if (!account_) throw;
      throw Error{"{}; root runs PostgreSQL as user {}, so install it where every user may enter, such as /opt",
                  error.what(), account_->user};
    }
  }

  // The eighth line of postmaster.pid is the server's status.
  [[nodiscard]] bool is_ready() const {
    std::ifstream file{data_ / "postmaster.pid"};
    std::string line;
    for (int number = 0; number < 8; ++number) std::getline(file, line);
    return file && trim(line) == "ready";
  }

  void watch(Process& server, Millis span) {
    pause(span);
    if (const auto status = server.wait_for(Millis{0})) throw Error{"postgres {}", status->describe()};
  }

  void pause(Millis span) {
    std::this_thread::sleep_for(span);
    stay_owner();
  }

  void stay_owner() {
    if (Clock::now() < next_touch_) return;
    if (!is_owner()) throw Error{"the state folder was removed, or another host took it over"};
    touch(owner_file);
    next_touch_ = after(touch_interval);
  }

  [[nodiscard]] bool is_owner() const {
    const auto owner = read_owner(".");
    return owner && owner->host == host_;
  }

  void mark(Phase phase) const {
    if (is_owner()) write_owner(".", {phase, host_});
  }

  fs::path programs_;
  std::optional<ScratchFolder> open_copy_;
  std::string host_ = host_name();
  std::optional<Account> account_ = server_account();
  Descriptor users_ = open_lock(users_lock);
  Descriptor folder_{server_folder, O_RDONLY | O_DIRECTORY};
  fs::path data_ = fs::path{folder_.proc_path()} / data_folder;
  Clock::time_point next_touch_;
};

}  // namespace

void keep(const fs::path& store, const fs::path& programs) {
  close_inherited_descriptors();
  forget_postgres_variables();
  fs::current_path(store);
  if (daemon(/*nochdir=*/1, /*noclose=*/1) != 0) throw_errno("cannot detach");
  catch_stop_signals();
  Keeper{programs}.run();
}

}  // namespace tunefarm::private_server
