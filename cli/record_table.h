#pragma once

#include "cli/options.h"
#include "coordinator/store/results.h"

namespace tunefarm {

// A perf config that was imported with no find-db item.
struct UntimedRecord {
  TargetId target{};
  std::string problem;
  std::string solver;
  std::string config;
};

// `records` are in the order that store::get_records gives.
void print_records(sql::Transaction& tx, const std::vector<store::StoredRecord>& records, const FormatOptions& format,
                   const std::vector<UntimedRecord>& untimed = {});

}  // namespace tunefarm
