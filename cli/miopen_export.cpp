#include "cli/miopen_export.h"

#include <ranges>

#include "common/log.h"
#include "coordinator/store/catalog.h"
#include "sysdb/miopen/files.h"
#include "sysdb/miopen/names.h"
#include "sysdb/miopen/perf_sqlite.h"

namespace tunefarm {
namespace {

// All that goes into the files of one name.
struct Shelf {
  Target target;
  std::string name;
  std::vector<store::Import> imports;
  std::vector<SystemDb> measured;
};

// By the target's usual name.
using Shelves = std::map<std::string, Shelf>;

Shelf& shelf_for(Shelves& shelves, const Target& target) {
  const std::string name = miopen::base_name(target);
  return shelves.try_emplace(name, Shelf{target, name}).first->second;
}

Shelves gather_shelves(sql::Transaction& tx, const ExportRequest& request,
                       const std::vector<store::StoredRecord>& records) {
  Shelves shelves;
  // Imported problems have no tags.
  for (const store::Import& import :
       request.tags.empty() ? store::get_imports(tx, request.scope) : std::vector<store::Import>{}) {
    Shelf& shelf = shelf_for(shelves, store::get_target(tx, import.target));
    shelf.imports.push_back(import);
    shelf.name = import.base_name;
  }
  for (SystemDb& db : store::assemble_system_dbs(tx, records)) {
    Shelf& shelf = shelf_for(shelves, db.target);
    const auto rival = std::ranges::find(shelf.measured, db.target.backend,
                                         [](const SystemDb& other) { return other.target.backend; });
    if (rival != shelf.measured.end()) {
      log::warn("MIOpen has one name, {}, for {} and {}; where both have a record, the latter's is written", shelf.name,
                rival->target.describe(), db.target.describe());
    }
    shelf.measured.push_back(std::move(db));
  }
  if (request.base_name && shelves.size() > 1) {
    throw InputError{"--base-name names one target, and these records are of {}", shelves.size()};
  }
  for (auto& [usual, shelf] : shelves) {
    const auto installed = request.base ? request.base->base_name_for(shelf.target) : std::nullopt;
    if (request.base && !installed && !request.base_name) {
      log::warn(
          "--base has no files for {}; if MIOpen has been falling back on another GPU's perf-db, the export hides it",
          usual);
    }
    shelf.name = request.base_name.value_or(installed.value_or(shelf.name));
  }
  return shelves;
}

// A time of another machine's can outrank every one of ours.
void warn_of_unmeasured_leaders(const miopen::FindDb& db, const std::vector<miopen::Entry>& measured) {
  std::map<std::string, std::set<std::string_view>> solvers_by_problem;
  for (const miopen::Entry& entry : measured) solvers_by_problem[entry.problem].insert(entry.solver);
  for (const auto& [problem, solvers] : solvers_by_problem) {
    const std::string& leader = std::ranges::min_element(db.at(problem), {}, &miopen::FindItem::time)->solver;
    if (solvers.contains(leader)) continue;
    log::warn("{} is still ranked first for {}, by an installed or imported time: it has no measured record", leader,
              problem);
  }
}

class ShelfWriter {
 public:
  ShelfWriter(sql::Transaction& tx, const ExportRequest& request, const std::vector<store::StoredRecord>& records)
      : tx_{tx}, request_{request}, base_{request.base.value_or(miopen::Installation{})} {
    for (const store::StoredRecord& each : records) {
      weights_[each.record.problem] = std::max(weights_[each.record.problem], each.weight);
    }
  }

  void write_tables(const Shelf& shelf) {
    miopen::Assembly assembly{base_.read_tables(shelf.name)};
    std::int64_t entries = add_imported(shelf, assembly);
    std::vector<miopen::Entry> measured;
    for (const SystemDb& db : shelf.measured) {
      for (miopen::Entry& entry : miopen::entries_of(db)) {
        assembly.add(entry, weights_.at(entry.problem));
        ++entries;
        if (db.target.backend == Backend::miopen) measured.push_back(std::move(entry));
      }
    }
    if (entries == 0) return;
    miopen::Tables tables = assembly.finish();
    warn_of_unmeasured_leaders(tables.find, measured);
    if (!tables.find.empty()) miopen::write_find_db(tables.find, place(shelf, miopen::Format::find_text));
    if (tables.perf.empty()) return;
    // A build of MIOpen reads only one of the two, and which cannot be told from here.
    miopen::write_perf_db(tables.perf, place(shelf, miopen::Format::perf_text));
    const auto needs_text = [](const auto& record) { return !miopen::sqlite_can_hold(record.first); };
    if (const auto left_out = std::erase_if(tables.perf, needs_text)) {
      log::info("only the text perf-db has the {} for TF32: SQLite's has no column for it",
                counted(static_cast<long long>(left_out), "record"));
    }
    miopen::write_perf_db(tables.perf, place(shelf, miopen::Format::perf_sqlite));
  }

  // `whole_arch` has the kernels for any number of compute units, which this file hides from MIOpen.
  void write_kernels(const Shelf& shelf, const Shelf* whole_arch) {
    std::vector<const Bytes*> objects;
    for (const SystemDb& db : shelf.measured | std::views::reverse) {
      if (db.target.backend != Backend::miopen) continue;
      for (const auto& [hash, compressed] : db.objects) objects.push_back(&compressed);
    }
    const auto has_kernels = [&](const store::Import& import) { return store::has_imported_kernels(tx_, import.id); };
    if (objects.empty() && std::ranges::none_of(shelf.imports, has_kernels)) return;
    miopen::write_kernel_db(place(shelf, miopen::Format::kernels), [&](const miopen::VisitKernel& add) {
      const ScratchFolder scratch;
      for (const Bytes* compressed : objects) {
        write_file(scratch.path() / "record.kdb", decompress(*compressed, largest_code_object).data);
        miopen::read_kernel_db(scratch.path() / "record.kdb", miopen::log_flaw, add);
      }
      for (const Shelf* source : {&shelf, whole_arch}) {
        if (source == nullptr) continue;
        for (const store::Import& import : source->imports | std::views::reverse) {
          store::for_each_imported_kernel(tx_, import.id, add);
        }
      }
      base_.read_kernels(shelf.name, add);
    });
  }

  [[nodiscard]] const std::vector<fs::path>& files() const { return files_; }

 private:
  std::int64_t add_imported(const Shelf& shelf, miopen::Assembly& assembly) {
    using store::Timed;
    std::int64_t added = 0;
    // In a release, a config that came with no time never displaces one that has a time.
    for (const Timed timed : request_.scope.release ? std::vector{Timed::no, Timed::yes} : std::vector{Timed::either}) {
      for (const store::Import& import : shelf.imports) {
        store::for_each_imported_record(tx_, import.id, request_.scope.release, timed, [&](const miopen::Entry& entry) {
          assembly.add(entry);
          ++added;
        });
      }
    }
    return added;
  }

  fs::path place(const Shelf& shelf, miopen::Format format) {
    return files_.emplace_back(request_.folder / miopen::system_file_name(shelf.name, format));
  }

  sql::Transaction& tx_;
  const ExportRequest& request_;
  miopen::Installation base_;
  std::map<std::string, std::int64_t> weights_;
  std::vector<fs::path> files_;
};

void warn_of_earlier_files(const Shelf& shelf, const fs::path& folder, const std::set<fs::path>& written) {
  using enum miopen::Format;
  for (const miopen::Format format : {find_text, perf_text, perf_sqlite, kernels}) {
    const std::string name = miopen::system_file_name(shelf.name, format);
    if (written.contains(name) || !fs::exists(folder / name)) continue;
    log::warn("{} is no part of this export, but MIOpen will read it; remove it, or export into an empty folder",
              (folder / name).string());
  }
}

void log_how_to_use(const ExportRequest& request) {
  if (!request.base) {
    log::warn(
        "this folder would replace all of MIOpen's system DBs, and has only these records; --base lays them over "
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

std::vector<fs::path> export_miopen(sql::Transaction& tx, const ExportRequest& request,
                                    const std::vector<store::StoredRecord>& records) {
  const Shelves shelves = gather_shelves(tx, request, records);
  ShelfWriter writer{tx, request, records};
  bool for_miopen = false;
  for (const auto& [usual, shelf] : shelves) {
    const auto whole_arch = shelves.find(miopen::base_name({.backend = Backend::miopen, .arch = shelf.target.arch}));
    writer.write_tables(shelf);
    writer.write_kernels(shelf,
                         whole_arch != shelves.end() && whole_arch->first != usual ? &whole_arch->second : nullptr);
    for_miopen =
        for_miopen || shelf.target.backend == Backend::miopen ||
        std::ranges::any_of(shelf.measured, [](const SystemDb& db) { return db.target.backend == Backend::miopen; });
  }
  if (writer.files().empty()) return {};
  std::set<fs::path> written;
  for (const fs::path& file : writer.files()) written.insert(file.filename());
  if (request.base) {
    const std::vector<fs::path> copied = request.base->copy_into(request.folder, written);
    log::info("copied {} from --base", counted(std::ssize(copied), "other file"));
    written.insert(copied.begin(), copied.end());
  }
  for (const auto& [usual, shelf] : shelves) warn_of_earlier_files(shelf, request.folder, written);
  if (for_miopen) log_how_to_use(request);
  return writer.files();
}

}  // namespace tunefarm
