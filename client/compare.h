#pragma once

#include "client/follow.h"
#include "client/input.h"
#include "client/store.h"
#include "coordinator/store/comparison_plan.h"

namespace tunefarm::client {

struct CompareOptions {
  InputOptions input;   // Its `input` may also be a stored campaign's name or number.
  std::string against;  // The old system DB: a file, or a folder of them.
  MachineOptions machine;
  StoreOptions store;
};

// Move it, and do not copy it: the pairings point into the DBs.
struct Comparison {
  std::vector<SystemDb> dbs;
  std::vector<Pairing> pairings;
};

// Times today's records against the old DB's binaries: on the workers of the store's coordinator, or with none on this
// machine. Nothing if it was cancelled.
std::optional<Comparison> compare(const CompareOptions& options, Observer& observer);

}  // namespace tunefarm::client
