#pragma once

#include <optional>
#include <string>
#include <vector>

#include "coordinator/store/campaigns.h"
#include "miopen/files/names.h"

// Bringing MIOpen's database files into the store.
namespace tunefarm::client {

// The files that are about one target. Where two clash, the later one has its way.
struct ImportSource {
  Target target;
  std::string base_name;
  std::vector<fs::path> table_files;
  std::vector<fs::path> kernel_files;
};

// A folder stands for the database files in it. As in MIOpen, a user's file goes over a system one. `target` is for all
// the files, in place of what their names say. Throws InputError for a file that cannot be imported.
std::vector<ImportSource> find_import_sources(const std::vector<std::string>& paths,
                                              const std::optional<Target>& target);

struct Imported {
  CampaignId campaign{};
  Target target;
  std::int64_t records = 0;
  std::int64_t kernels = 0;
};

// As one campaign called `name`. Throws InputError if the files hold nothing.
std::vector<Imported> import_records(sql::Transaction& tx, const std::string& name,
                                     const std::vector<ImportSource>& sources);

struct Retuning {
  CampaignId campaign{};
  std::string pattern;  // Of its target.
  std::int64_t problems = 0;
};

// Enqueues the files' problems for MIOpen's workers: one campaign for each target, since each has its own problems.
std::vector<Retuning> enqueue_retuning(sql::Transaction& tx, const std::string& name,
                                       const std::vector<ImportSource>& sources, std::optional<Millis> budget);

}  // namespace tunefarm::client
