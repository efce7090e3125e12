#pragma once

#include "common/base/files.h"

namespace tunefarm::private_server {

// The major version of the PostgreSQL server in `programs`; 0 if that does not run.
int major_version_of(const fs::path& programs);

}  // namespace tunefarm::private_server
