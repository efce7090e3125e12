#pragma once

#include <optional>
#include <string>

#include "common/base/enums.h"
#include "common/base/files.h"
#include "common/base/time.h"

// The folder through which commands and the keeper share one server.
namespace tunefarm::private_server {

// In the state folder. Only its owner may enter it.
constexpr auto store_folder = "store";

// In the store folder.
constexpr auto start_lock = "start.lock";    // Held by the one command that is arriving or leaving.
constexpr auto users_lock = "users.lock";    // Shared by the commands; the keeper takes it to stop the server.
constexpr auto server_lock = "server.lock";  // Held by the keeper for all its life.
constexpr auto owner_file = "owner";
constexpr auto log_file = "server.log";
constexpr auto server_folder = "server";  // All that PostgreSQL may touch: its socket and its data folder.

// In the server folder. It exists only once it is complete.
constexpr auto data_folder = "data";

constexpr auto role = "tunefarm";
constexpr int port = 5432;  // Only names the socket.

Descriptor open_lock(const fs::path& file);
// flock(2) with `operation`. False if that includes LOCK_NB and the lock is taken.
bool lock(const Descriptor& file, int operation);

enum class Phase { starting, serving, free };
constexpr auto enum_names(Phase /*tag*/) { return names("starting", "serving", "free"); }

// Which host runs the server. Locks alone cannot tell: a network file system may keep them to each host.
struct Owner {
  Phase phase;
  std::string host;
};

// The keeper touches the owner file this often, and another host takes over once it has been left for `takeover_after`.
constexpr Millis touch_interval{2'000};
constexpr Millis takeover_after{30'000};

std::optional<Owner> read_owner(const fs::path& store);
void write_owner(const fs::path& store, const Owner& owner);

// Sets the modification time to the file server's own present.
void touch(const fs::path& file);

}  // namespace tunefarm::private_server
