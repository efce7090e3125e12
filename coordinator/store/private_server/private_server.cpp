#include "coordinator/store/private_server/private_server.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "common/base/log.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "coordinator/store/private_server/folder.h"

namespace tunefarm {
namespace {

using namespace private_server;

constexpr Millis start_timeout{600'000};

// Unlocks explicitly: closing is not enough while a child that another thread forked still has the descriptor.
class HeldLock {
 public:
  HeldLock(const fs::path& file, int operation) : file_{open_lock(file)}, held_{lock(file_, operation)} {}
  ~HeldLock() { flock(file_.get(), LOCK_UN); }
  [[nodiscard]] bool held() const { return held_; }

 private:
  Descriptor file_;
  bool held_;
};

bool has_keeper(const fs::path& store) { return !HeldLock{store / server_lock, LOCK_SH | LOCK_NB}.held(); }

void make_private_folder(const fs::path& folder) {
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) throw_errno("cannot create " + folder.string());
}

fs::path prepare_store(const fs::path& state) {
  try {
    fs::path store = fs::absolute(state) / store_folder;
    std::error_code failure;
    fs::create_directories(state, failure);
    if (failure) throw Error{"{}", failure.message()};
    make_private_folder(store);
    struct stat status{};
    if (stat(store.c_str(), &status) != 0) throw_errno("cannot read " + store.string());
    if (status.st_uid != geteuid()) throw Error{"it belongs to user {}", status.st_uid};
    fs::permissions(store, fs::perms::owner_all);
    make_private_folder(store / server_folder);
    return store;
  } catch (const std::runtime_error& error) {
    throw InputError{"{}: cannot be the state folder: {}; choose another with --state", state.string(), error.what()};
  }
}

void refuse_other_host(const fs::path& store) {
  const auto owner = read_owner(store);
  if (!owner || owner->host == host_name() || owner->phase == Phase::free) return;
  // Both times are the file server's, so the hosts' clocks need not agree.
  touch(store / start_lock);
  const Millis silence = fs::last_write_time(store / start_lock) - fs::last_write_time(store / owner_file);
  if (silence > takeover_after && !has_keeper(store)) return;
  throw InputError{
      "{}: the state folder is in use on host '{}'; run this command there, choose another folder with --state, or "
      "share a server with --db URL. If that host has stopped, the folder is free after {}",
      store.parent_path().string(), owner->host, format_duration(takeover_after)};
}

// PostgreSQL's programs, of the major version that made the data folder if there is one.
fs::path programs_for(const fs::path& store) {
  const fs::path data = store / server_folder / data_folder;
  if (!fs::exists(data)) return find_postgres();
  const std::string recorded{trim(read_file(data / "PG_VERSION", 64))};
  fs::path programs = find_postgres(parse_number<int>(recorded).value_or(0));
  const int found = major_version_of(programs);
  // One that does not run at all says why in the log.
  if (found == 0 || std::to_string(found) == recorded) return programs;
  throw InputError{
      "{0}: the state folder was made by PostgreSQL {1}, but {2} holds PostgreSQL {3}; install version {1} and set "
      "TUNEFARM_POSTGRES_BIN to its bin folder, or choose another folder with --state",
      store.parent_path().string(), recorded, programs.string(), found};
}

void start_keeper(const fs::path& store) {
  const fs::path programs = programs_for(store);
  // Locked here and handed over, so that the keeper is never alive without it.
  const Descriptor held = open_lock(store / server_lock);
  lock(held, LOCK_EX);
  write_owner(store, {Phase::starting, host_name()});
  const Descriptor log{store / log_file, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND};
  Process{{.arguments = {program_folder() / "tunefarm-keeper", store, programs},
           .input = held.get(),
           .output = log.get(),
           .errors = log.get(),
           .orphan_signal = 0}}
      .wait();
}

[[noreturn]] void fail_to_start(const fs::path& store) {
  const fs::path log = store / log_file;
  throw Error{"the private PostgreSQL server did not start; {} says:\n{}", log.string(),
              shorten(trim(read_file(log, 1 << 26)), 2000)};
}

bool is_serving(const fs::path& store) {
  const auto owner = read_owner(store);
  return owner && owner->phase == Phase::serving && owner->host == host_name();
}

// A keeper that is already there may be serving, or starting for a command that was killed, or on its way out.
void wait_until_serving(const fs::path& store) {
  bool started = false;
  for (const auto deadline = after(start_timeout); Clock::now() < deadline; std::this_thread::sleep_for(Millis{5})) {
    if (has_keeper(store)) {
      if (is_serving(store)) return;
    } else if (std::exchange(started, true)) {
      break;
    } else {
      start_keeper(store);
    }
  }
  refuse_other_host(store);
  fail_to_start(store);
}

// If the exclusive lock fails but a shared one succeeds, another command holds it. The keeper only locks exclusively.
bool has_other_users(const Descriptor& use) { return !lock(use, LOCK_EX | LOCK_NB) && lock(use, LOCK_SH | LOCK_NB); }

}  // namespace

PrivateServer::PrivateServer(const fs::path& state)
    : store_{prepare_store(state)}, folder_{store_, O_RDONLY | O_DIRECTORY}, use_{open_lock(store_ / users_lock)} {
  revive();
}

void PrivateServer::revive() {
  const HeldLock turn{store_ / start_lock, LOCK_EX};
  refuse_other_host(store_);
  lock(use_, LOCK_SH);
  wait_until_serving(store_);
}

PrivateServer::~PrivateServer() {
  try {
    const fs::path store = folder_.proc_path();
    // Nobody arrives or leaves meanwhile, so exactly one user finds that it is the last.
    const HeldLock turn{store / start_lock, LOCK_EX};
    lock(use_, LOCK_UN);
    const bool last = !has_other_users(use_);
    lock(use_, LOCK_UN);
    if (last) const HeldLock keeper_gone{store / server_lock, LOCK_SH};
  } catch (const std::exception& error) {
    log::warn("cannot wait for the private server to stop: {}", error.what());
  }
}

// Whatever is left out here, libpq would take from a PG* variable.
std::string PrivateServer::url() const {
  return fmt::format(
      "host={}/{} port={} user={} dbname=postgres hostaddr='' options='' requirepeer='' sslmode=disable "
      "gssencmode=disable channel_binding=disable target_session_attrs=any client_encoding=UTF8",
      folder_.proc_path(), server_folder, port, role);
}

fs::path default_state_folder() {
  if (const fs::path base = environment("XDG_STATE_HOME"); base.is_absolute()) return base / "tunefarm";
  if (const fs::path home = environment("HOME"); !home.empty()) return home / ".local/state/tunefarm";
  throw InputError{"HOME is not set; name a state folder with --state"};
}

bool has_private_store(const fs::path& state) {
  std::error_code failure;
  // A folder that may not be entered is there all the same, and opening it says whose it is.
  return fs::exists(state / store_folder / server_folder, failure) || failure == std::errc::permission_denied;
}

}  // namespace tunefarm
