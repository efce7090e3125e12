#pragma once

#include "common/domain/plan.h"
#include "coordinator/store/sql.h"

namespace tunefarm::store {

// A build whose key is already stored is left as it is, and an object that brings no new build is dropped.
void put_object(sql::Transaction& tx, const Hash& object, const Bytes& compressed, std::vector<Build> builds);

std::vector<Build> find_builds(sql::Transaction& tx, const std::vector<Hash>& keys);
std::optional<Bytes> find_compressed_object(sql::Transaction& tx, const Hash& object);

struct Pruned {
  std::int64_t objects = 0;
  std::int64_t bytes = 0;
};

// Deletes the code objects older than `age` that no record or model needs, sparing those of campaigns that a cluster is
// still running. Workers compile again whatever they miss.
Pruned prune_objects(sql::Transaction& tx, Millis age);

}  // namespace tunefarm::store
