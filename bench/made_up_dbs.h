#pragma once

#include <cstdint>

#include "common/base/files.h"

// Database files of any size. Their times, configs and code are invented, and they are as long as real ones.
namespace tunefarm {

struct MadeUpDb {
  std::uint64_t records = 0;
  std::uint64_t first_problem = 0;  // It has the problems from this number on.
  std::uint64_t tuning = 0;         // Seeds the times and configs. One problem always has the same solvers.
};

// Unsorted, with two to six items a record. They return the number of items. The perf-db goes with the find-db.
std::int64_t write_made_up_find_db(const MadeUpDb& db, const fs::path& path);
std::int64_t write_made_up_perf_db(const MadeUpDb& db, const fs::path& path);

// Each record has a build of its own, and eight builds share a code object of 4 kB.
void write_made_up_native_db(const MadeUpDb& db, const fs::path& path);

}  // namespace tunefarm
