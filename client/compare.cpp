#include "client/compare.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/comparisons.h"
#include "coordinator/store/results.h"
#include "spec/solver/manifest.h"
#include "sysdb/native.h"

namespace tunefarm::client {
namespace {

std::vector<SystemDb> read_old_dbs(const fs::path& path) {
  if (!fs::is_directory(path)) return {read_native(path)};
  std::map<fs::path, SystemDb> files;
  for (const fs::directory_entry& entry : fs::directory_iterator{path}) {
    if (entry.path().extension() == ".tfdb") files.emplace(entry.path(), read_native(entry.path()));
  }
  if (files.empty())
    throw InputError{"the folder '{}' holds no .tfdb file; `tunefarm export --format native` writes one",
                     path.string()};
  std::vector<SystemDb> dbs;
  for (auto& [file, db] : files) {
    if (std::ranges::count(dbs, db.target, &SystemDb::target) > 0) {
      throw InputError{"{} is the second DB for {} in its folder; name one file", file.string(), db.target.describe()};
    }
    dbs.push_back(std::move(db));
  }
  return dbs;
}

// What is held against the old DB.
struct CurrentRecords {
  Campaign campaign;
  std::vector<store::StoredRecord> records;
};

// A file names none of a library's solvers, so they are those that have records.
void add_library_solvers(sql::Transaction& tx, CurrentRecords& today) {
  std::set<Hash> bundles;
  store::TargetNames targets{tx};
  for (const store::StoredRecord& each : today.records) {
    if (targets.target(each.target).traits().is_library() && bundles.insert(each.record.solver_bundle).second)
      today.campaign.solvers.push_back(load_solver(store::find_bundle(tx, each.record.solver_bundle).value()));
  }
}

CurrentRecords load_today(sql::Connection& connection, const CompareOptions& options) {
  const InputOptions& input = options.input;
  sql::Transaction tx{connection};
  const bool is_file = input.input == "-" || (fs::exists(input.input) && !fs::is_directory(input.input));
  if (is_file) {
    CurrentRecords today{input.load(options.machine.backend.asks_for_miopen()), store::get_records(tx, std::nullopt)};
    add_library_solvers(tx, today);
    return today;
  }
  CampaignId id{};
  try {
    id = store::find_campaign(tx, input.input);
  } catch (const InputError& error) {
    throw InputError{"there is no file '{}', and {}", input.input, error.what()};
  }
  if (input.problem_batch) throw InputError{"--problem-batch needs a file, and '{}' is a stored campaign", input.input};
  CurrentRecords today{store::get_campaign(tx, id), store::get_records(tx, id)};
  if (today.campaign.settings.compile_only || today.campaign.settings.compares) {
    throw InputError{"campaign {} made no records; name one that tuned", number_of(id)};
  }
  for (const std::string& target : input.targets) parse_option("--target", target, check_target_pattern);
  if (!input.targets.empty()) today.campaign.targets = input.targets;
  return today;
}

// Throws InputError if none is left.
void keep_comparable(std::vector<SystemDb>& dbs, const Campaign& campaign, std::vector<Target> offered) {
  std::erase_if(offered, [&](const Target& target) {
    const auto asks_for = [&](const std::string& pattern) { return matches(pattern, target); };
    return !campaign.targets.empty() && std::ranges::none_of(campaign.targets, asks_for);
  });
  const auto names_of = [](auto&& range, auto target_of) {
    std::vector<std::string> described;
    for (const auto& each : range) described.push_back(std::invoke(target_of, each).describe());
    return described.empty() ? "none" : join(described, ", ");
  };
  const auto is_offered = [&](const SystemDb& db) { return std::ranges::count(offered, db.target) > 0; };
  const auto others = std::ranges::stable_partition(dbs, is_offered);
  if (others.begin() == dbs.begin()) {
    throw InputError{"--against: the DB is for {}, and the campaign's targets here are: {}",
                     names_of(dbs, &SystemDb::target), names_of(offered, std::identity{})};
  }
  if (!others.empty()) log::warn("not compared, for lack of such a device: {}", names_of(others, &SystemDb::target));
  dbs.erase(others.begin(), others.end());
}

std::vector<Pairing> pair_all(sql::Transaction& tx, const CurrentRecords& today, const std::vector<SystemDb>& dbs) {
  std::vector<Pairing> pairings;
  for (const SystemDb& db : dbs) {
    const TargetId target = store::put_target(tx, db.target);
    std::vector<Record> records;
    for (const store::StoredRecord& each : today.records) {
      if (each.target == target) records.push_back(each.record);
    }
    std::ranges::move(pair_up(today.campaign, records, db), std::back_inserter(pairings));
  }
  return pairings;
}

void check_entrants_trusted(const std::vector<Pairing>& pairings, bool allow_commands) {
  for (const Pairing& pairing : pairings) {
    if (pairing.today.empty()) continue;
    for (const Entrant& entrant : pairing.today) check_trusted(*entrant.solver, allow_commands);
    for (const Entrant& entrant : pairing.old) check_trusted(*entrant.solver, allow_commands);
  }
}

// Nothing if the store has a coordinator, whose workers are then used.
std::optional<LocalPlan> plan_comparison(sql::Connection& connection, Campaign campaign, const CompareOptions& options,
                                         Observer& observer) {
  if (!take_store_unless_served(connection, observer)) {
    log::info("comparing on the workers of the store's coordinator");
    return std::nullopt;
  }
  campaign.settings.compares = true;
  return plan_local_run(campaign, options.machine);
}

}  // namespace

std::optional<Comparison> compare(const CompareOptions& options, Observer& observer) {
  Comparison comparison{parse_option("--against", options.against, read_old_dbs)};
  std::vector<SystemDb>& dbs = comparison.dbs;
  std::vector<Pairing>& pairings = comparison.pairings;
  OpenStore store{options.store, IfAbsent::refuse};
  sql::Connection& connection = store.connection();
  const CurrentRecords today = load_today(connection, options);
  const std::optional<LocalPlan> local = plan_comparison(connection, today.campaign, options, observer);

  CampaignId id{};
  {
    sql::Transaction tx{connection};
    keep_comparable(dbs, today.campaign, local ? local->targets : store::targets_seen(tx));
    pairings = pair_all(tx, today, dbs);
    if (pairings.empty()) throw InputError{"neither the DB nor the store has a record to compare"};
    if (local) check_entrants_trusted(pairings, options.machine.allow_commands);
    id = store::add_comparison(tx, today.campaign, pairings,
                               local ? std::optional{hash_of(random_token())} : std::nullopt);
    tx.commit();
  }
  log::info("the comparison is campaign {}", number_of(id));
  if (!(local ? work_until_ended(connection, id, *local, observer) : wait_for_end(connection, id, observer))) {
    give_up(connection, id);
    return std::nullopt;
  }
  sql::Transaction tx{connection};
  store::read_comparison(tx, pairings);
  return comparison;
}

}  // namespace tunefarm::client
