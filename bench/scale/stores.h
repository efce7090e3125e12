#pragma once

#include "common/base/files.h"
#include "coordinator/store/sql.h"

namespace tunefarm::bench {

// Adds ten finished campaigns with this many trials between them, 512 and one record to a search. The store must have
// a solver and a worker.
void add_history(sql::Connection& store, std::int64_t trials);

// Vacuums and checkpoints, so that a measurement does not pay for what came before it.
void tidy(const std::string& url);

// pgbench, in a database of its own on the same server, with the same schema.
class Baseline {
 public:
  // Copies the solver and the workers from `store`, whose connection string is `url`.
  Baseline(const std::string& url, sql::Connection& store, const fs::path& folder);

  double trials_a_second(int clients, std::chrono::seconds duration);

 private:
  std::string url_;
  fs::path script_;
  std::optional<sql::Connection> connection_;
};

}  // namespace tunefarm::bench
