#pragma once

#include <cstdint>
#include <span>

#include "spec/prelude/host_abi.h"

namespace tunefarm::host {

// Completes one call of a warp none of whose lanes can run, and returns the lanes that took part. `calls` is by lane,
// and null for a lane that is at a barrier or has ended.
//
// Lanes that wait in different calls have diverged, and the call inside the branch must go first. That is taken to be
// one that has all the lanes it names, else one that has all the lanes it reads, else the one on the earliest line.
std::uint64_t complete_one_call(std::span<TunefarmExchange* const> calls);

}  // namespace tunefarm::host
