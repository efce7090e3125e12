#pragma once

#include <string>

#include "common/base/files.h"

namespace tunefarm {

// One use of the PostgreSQL server that lives in a state folder. The first use creates and starts it, and it stops
// when the last use ends, in whichever process and however that process ends. Only the folder's owner can reach it.
// `tunefarm-keeper` must stand beside the running program.
class PrivateServer {
 public:
  // Returns once the server accepts connections. Throws InputError if `state` cannot be used: it is not writable,
  // another host is using it, or it was made by another major version of PostgreSQL.
  explicit PrivateServer(const fs::path& state);
  PrivateServer(const PrivateServer&) = delete;
  PrivateServer& operator=(const PrivateServer&) = delete;
  // The last use waits until the server is gone.
  ~PrivateServer();

  // Starts the server again if it has ended. Throws as the constructor does.
  void revive();

  // A libpq connection string, valid in this process only and while this object lives.
  [[nodiscard]] std::string url() const;

 private:
  fs::path store_;
  Descriptor folder_;
  Descriptor use_;
};

// $XDG_STATE_HOME/tunefarm, else ~/.local/state/tunefarm.
fs::path default_state_folder();

// Whether a private server has ever been set up in `state`. Creates nothing.
bool has_private_store(const fs::path& state);

// The folder of PostgreSQL's server programs: TUNEFARM_POSTGRES_BIN if it is set, else the first of a bundle's own,
// PATH, and Debian's and RHEL's folders, preferring `major_version` if that is not 0. Throws InputError, saying what
// to install, if there is none.
fs::path find_postgres(int major_version = 0);
// The major version of the server in `programs`; 0 if it does not run.
int major_version_of(const fs::path& programs);

}  // namespace tunefarm
