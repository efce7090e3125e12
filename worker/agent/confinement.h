#pragma once

#include <cstdint>

#include "common/base/process.h"

// What an executor is given and may use. This guards against accidents; it is no sandbox.
namespace tunefarm::worker {

// The NAME=value settings of this process that an executor gets: those on the allow-list, in TUNEFARM_EXECUTOR_ENV
// or in `more`, and never the store's or the key's. A name that ends in * is a prefix. Throws InputError if
// TUNEFARM_EXECUTOR_ENV is malformed or names one of the latter.
std::vector<std::string> executor_environment(const std::vector<std::string>& more = {});

// In bytes: TUNEFARM_EXECUTOR_MEMORY, or half of this machine's. Throws InputError.
std::int64_t executor_memory_limit();

// The bytes that a process and its descendants hold in memory, files aside. Address space that is only reserved does
// not count: GPU runtimes reserve terabytes, which rules out RLIMIT_AS.
std::int64_t memory_of_family(pid_t process);

}  // namespace tunefarm::worker
