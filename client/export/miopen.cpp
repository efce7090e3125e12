#include "client/export/miopen.h"

#include <ranges>

#include "common/base/log.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/miopen.h"
#include "miopen/files/names.h"
#include "miopen/files/system_folder.h"
#include "sysdb/ranking.h"

namespace tunefarm::client {
namespace {

// All that goes into the files of one name.
struct FileGroup {
  Target target;
  std::string name;
  std::vector<store::Import> imports;
  std::vector<SystemDb> measured;
  std::vector<miopen::PastRecord> past;
};

// By the target's usual name.
using FileGroups = std::map<std::string, FileGroup>;

FileGroup& group_for(FileGroups& groups, const Target& target) {
  const std::string name = miopen::base_name(target);
  return groups.try_emplace(name, FileGroup{target, name}).first->second;
}

std::string name_in_files(const ExportRequest& request, const Target& target, const std::string& otherwise) {
  const auto installed = request.base ? request.base->base_name_for(target) : std::nullopt;
  return request.base_name.value_or(installed.value_or(otherwise));
}

// MIOpen ranks a problem's solvers by their times alone. `records` has each problem's together, the first in rank
// first.
std::vector<store::StoredRecord> comparable_with_leaders(const std::vector<store::StoredRecord>& records) {
  std::vector<store::StoredRecord> kept;
  std::vector<const Record*> left_out;
  for (const store::StoredRecord& each : records) {
    const bool is_leader =
        kept.empty() || kept.back().target != each.target || kept.back().record.problem != each.record.problem;
    if (is_leader || are_comparable(each.record, kept.back().record)) {
      kept.push_back(each);
    } else {
      left_out.push_back(&each.record);
    }
  }
  if (!left_out.empty()) {
    log::warn(
        "left out of the export: {}, such as that of {} for {}, timed on another device or in another timing mode than "
        "the problem's first; a --find-only campaign with all the solvers ranks them",
        counted(std::ssize(left_out), "record"), left_out[0]->solver, left_out[0]->problem);
  }
  return kept;
}

FileGroups gather_groups(sql::Transaction& tx, const ExportRequest& request,
                         const std::vector<store::StoredRecord>& records) {
  FileGroups groups;
  // Imported problems have no tags.
  for (const store::Import& import :
       request.tags.empty() ? store::get_imports(tx, request.scope) : std::vector<store::Import>{}) {
    FileGroup& group = group_for(groups, store::get_target(tx, import.target));
    group.imports.push_back(import);
    group.name = import.base_name;
  }
  for (SystemDb& db : store::assemble_system_dbs(tx, records)) {
    FileGroup& group = group_for(groups, db.target);
    const auto rival = std::ranges::find(group.measured, db.target.backend,
                                         [](const SystemDb& other) { return other.target.backend; });
    if (rival != group.measured.end()) {
      log::warn("MIOpen has one name, {}, for {} and {}; where both have a record, the latter's is written", group.name,
                rival->target.describe(), db.target.describe());
    }
    group.measured.push_back(std::move(db));
  }
  if (request.base_name && groups.size() > 1) {
    throw InputError{"--base-name names one target, and these records are of {}", groups.size()};
  }
  for (auto& [usual, group] : groups) {
    if (request.base && !request.base->base_name_for(group.target) && !request.base_name) {
      log::warn(
          "--base has no files for {}; if MIOpen has been falling back on another GPU's perf-db, the export hides it",
          usual);
    }
    group.name = name_in_files(request, group.target, group.name);
  }
  for (auto& [id, past] : store::get_past_miopen_records(tx)) {
    const Target target = store::get_target(tx, id);
    if (!groups.contains(miopen::base_name(target))) {
      // A record that broke must leave the folder, even if nothing takes its place.
      if (request.base_name || std::ranges::none_of(past, &miopen::PastRecord::withdrawn)) continue;
      group_for(groups, target).name = name_in_files(request, target, miopen::base_name(target));
    }
    std::ranges::move(past, std::back_inserter(group_for(groups, target).past));
  }
  return groups;
}

std::vector<miopen::DeviceExport::Record> measured_records(const FileGroup& group,
                                                           const std::map<std::string, std::int64_t>& weights) {
  std::vector<miopen::DeviceExport::Record> measured;
  for (const SystemDb& db : group.measured) {
    std::map<std::pair<std::string_view, std::string_view>, const Record*> records;
    for (const Record& record : db.records) records[{record.problem, record.solver}] = &record;
    std::map<std::optional<Hash>, const Bytes*> code;
    for (const Build& build : db.builds) {
      // A build of MIOpen's that names no kernel has no kernel db.
      if (db.objects.contains(build.object) && !build.kernels.at(0).symbol.empty())
        code[build.key] = &db.objects.at(build.object);
    }
    for (const miopen::Entry& entry : miopen::entries_of(db)) {
      miopen::DeviceExport::Record& each = measured.emplace_back();
      each.measurement = {entry, weights.at(entry.problem)};
      if (!db.target.traits().is_library()) continue;
      const Record& record = *records.at({entry.problem, entry.solver});
      each.measurement.version = record.toolchain.compiler;
      each.kernel_db = code[record.build];
    }
  }
  return measured;
}

// `whole_arch` has the kernels for any number of compute units, which this group's kernel db hides from MIOpen.
void add_imports(sql::Transaction& tx, std::optional<ReleaseId> release, const FileGroup& group,
                 const FileGroup* whole_arch, miopen::DeviceExport& exported) {
  using store::Timed;
  exported.imported = [&tx, &group, release](const auto& visit) {
    // In a release, a config that came with no time never displaces one that has a time.
    for (const Timed timed : release ? std::vector{Timed::no, Timed::yes} : std::vector{Timed::either}) {
      for (const store::Import& import : group.imports)
        store::for_each_imported_record(tx, import.id, release, timed, visit);
    }
  };
  const auto has_kernels = [&](const store::Import& import) { return store::has_imported_kernels(tx, import.id); };
  if (std::ranges::none_of(exported.measured, &miopen::DeviceExport::Record::kernel_db) &&
      std::ranges::none_of(group.imports, has_kernels)) {
    return;
  }
  exported.imported_kernels = [&tx, &group, whole_arch](const miopen::VisitKernel& visit) {
    for (const FileGroup* source : {&group, whole_arch}) {
      if (source == nullptr) continue;
      for (const store::Import& import : source->imports | std::views::reverse) {
        store::for_each_imported_kernel(tx, import.id, visit);
      }
    }
  };
}

const miopen::Installation* base_of(const ExportRequest& request) { return request.base ? &*request.base : nullptr; }

void log_how_to_use(const ExportRequest& request, bool has_base) {
  if (!has_base) {
    log::warn(
        "this folder would replace all of MIOpen's system DBs, and has only its own records; --base lays them over "
        "the installed ones");
  }
  log::info(
      "to use it, set MIOPEN_SYSTEM_DB_PATH={}\n"
      "A record in a user find-db or perf-db hides its own: clear ~/.config/miopen, or set MIOPEN_USER_DB_PATH to an "
      "empty folder.\n"
      "With MIOPEN_FIND_MODE=NORMAL, or any MIOPEN_FIND_ENFORCE but NONE, MIOpen does not read its find-db.",
      fs::canonical(request.folder).string());
}

}  // namespace

void check_miopen_export(const ExportRequest& request, const std::vector<Target>& targets) {
  std::set<std::string> names;
  for (const Target& target : targets) {
    if (!target.traits().is_library() && !request.base && !request.base_name) continue;
    names.insert(name_in_files(request, target, miopen::base_name(target)));
  }
  if (names.empty()) return;
  // An export with no records, which is never committed.
  miopen::SystemFolder folder{request.folder, base_of(request), miopen::ignore_flaw};
  for (const std::string& name : names) folder.add_device({name});
  if (request.base) folder.take_base();
}

std::vector<fs::path> export_miopen(sql::Transaction& tx, const ExportRequest& request,
                                    const std::vector<store::StoredRecord>& records) {
  const FileGroups groups = gather_groups(tx, request, comparable_with_leaders(records));
  if (groups.empty()) return {};
  std::map<std::string, std::int64_t> weights;
  for (const store::StoredRecord& each : records) {
    weights[each.record.problem] = std::max(weights[each.record.problem], each.weight);
  }
  miopen::FlawLog flaws{miopen::FlawLog::Fate::kept};
  // AMD's files have times of 0, which stay unless they would hide a record of ours.
  const auto report = [&](const miopen::Flaw& flaw) {
    if (flaw.kind != miopen::Flaw::Kind::impossible_time) flaws.reporter()(flaw);
  };
  miopen::SystemFolder folder{request.folder, base_of(request), report};
  std::vector<fs::path> files;
  bool for_miopen = false;
  for (const auto& [usual, group] : groups) {
    const auto whole_arch = groups.find(miopen::architecture_name(group.target));
    miopen::DeviceExport exported{.name = group.name, .measured = measured_records(group, weights), .past = group.past};
    add_imports(tx, request.scope.release, group,
                whole_arch != groups.end() && whole_arch->first != usual ? &whole_arch->second : nullptr, exported);
    const std::vector<fs::path> written = folder.add_device(exported);
    if (written.empty()) continue;
    files.insert(files.end(), written.begin(), written.end());
    for_miopen =
        for_miopen || group.target.traits().is_library() ||
        std::ranges::any_of(group.measured, [](const SystemDb& db) { return db.target.traits().is_library(); });
  }
  const std::int64_t copied = request.base && !files.empty() ? folder.take_base() : 0;
  folder.commit();
  if (copied > 0) log::info("copied {} from --base", counted(copied, "other file"));
  if (for_miopen) log_how_to_use(request, folder.has_base());
  return files;
}

}  // namespace tunefarm::client
