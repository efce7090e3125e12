#pragma once

#include "common/base/files.h"

namespace tunefarm::private_server {

// The whole life of the keeper, a process that outlives the command that starts it. It detaches, runs the server in
// `store` from the PostgreSQL in `programs`, and stops it once no command uses it. Both paths are absolute.
// Standard input must be the server lock, already held, and the owner file must name this host.
void keep(const fs::path& store, const fs::path& programs);

}  // namespace tunefarm::private_server
