#pragma once

#include <atomic>

#include "common/protocol/messages.h"
#include "worker/agent/probe.h"

namespace tunefarm::worker {

// Puts a survey job's question to the library, on the device at this position. No process is left behind. Throws
// Impossible, Abandoned, or Error where the worker is at fault.
message::Survey survey(const BackendChoice& backend, int device, const message::Job& job,
                       const std::atomic<bool>& abandon);

}  // namespace tunefarm::worker
