#pragma once

#include "coordinator/store/sql.h"

// Metrics in Prometheus's text format.
namespace tunefarm::dashboard {

// Of the workers, the queue, and the campaigns that `status` lists.
std::string store_metrics(sql::Transaction& tx);

// Those that are known with no store.
std::string process_metrics(bool is_store_up, bool is_leading);

}  // namespace tunefarm::dashboard
