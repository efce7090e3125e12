#pragma once

#include "worker/agent/reproduce.h"

// The folder that `reproduce --out` leaves for a debugger.
namespace tunefarm {

// Creates it. Throws InputError if it holds anything, or cannot be written.
void prepare_evidence_folder(const fs::path& folder);

// Also logs how to replay the requests under a debugger.
void keep_evidence(const fs::path& folder, const worker::Repetition& repetition, const worker::Evidence& evidence);

}  // namespace tunefarm
