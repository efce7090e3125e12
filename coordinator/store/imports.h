#pragma once

#include "coordinator/store/campaigns.h"
#include "miopen/files/entries.h"
#include "miopen/files/kernels.h"

namespace tunefarm {

enum class ImportId : std::int64_t {};
enum class ReleaseId : std::int64_t {};

}  // namespace tunefarm

// What was brought in from MIOpen's files.
namespace tunefarm::store {

// Which records a command reads: a campaign's, a release's, or else all current ones.
struct RecordScope {
  Only campaign;
  std::optional<ReleaseId> release;
};

// What the files of one campaign said of one target.
struct Import {
  ImportId id{};
  TargetId target{};
  std::string base_name;
};

// A campaign that is done and has searched nothing.
CampaignId add_import_campaign(sql::Transaction& tx, const std::string& name);

ImportId add_import(sql::Transaction& tx, CampaignId campaign, const Target& target, const std::string& base_name,
                    const std::vector<std::string>& files);
// Once for each import. Every time must be above 0. Returns the number of records.
std::int64_t add_imported_records(sql::Transaction& tx, ImportId import, const miopen::Tables& tables);
void add_imported_kernel(sql::Transaction& tx, ImportId import, const miopen::Kernel& kernel);

// A later one overrides those before it.
std::vector<Import> get_imports(sql::Transaction& tx, const RecordScope& scope);

enum class Timed { either, yes, no };

// In the order in which they were added, without those that `release` omits.
void for_each_imported_record(sql::Transaction& tx, ImportId import, std::optional<ReleaseId> release, Timed timed,
                              const std::function<void(const miopen::Entry&)>& visit);
// The last that was added comes first.
void for_each_imported_kernel(sql::Transaction& tx, ImportId import, const miopen::VisitKernel& visit);
bool has_imported_kernels(sql::Transaction& tx, ImportId import);

}  // namespace tunefarm::store
