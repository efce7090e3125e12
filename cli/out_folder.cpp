#include "cli/out_folder.h"

#include <unistd.h>

#include <set>

#include "cli/revalidation.h"
#include "cli/t4_export.h"
#include "cli/table.h"
#include "common/log.h"
#include "coordinator/store/builds.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/results.h"
#include "sysdb/miopen_text.h"
#include "sysdb/native.h"

namespace tunefarm {
namespace {

std::string object_file_name(const Target& target, const Hash& object) {
  return fmt::format(
      "{}-{}.{}",
      is_gpu(target.backend) && is_identifier(target.processor()) ? target.processor() : name_of(target.backend),
      object.hex, code_object_ending(target.backend));
}

void write_csv(const Table& table, const fs::path& path) {
  replace_file(path, [&](const fs::path& draft) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(draft.c_str(), "we"), std::fclose};
    if (file) table.print_csv(file.get());
    if (!file || std::fflush(file.get()) != 0) throw_errno("cannot write " + path.string());
  });
}

std::vector<fs::path> export_code_objects(sql::Transaction& tx, CampaignId campaign, const fs::path& folder) {
  Table index{
      {"problem", "solver", "config", "target", "file", "symbol", "registers", "shared_bytes", "scratch_bytes"}};
  std::set<std::string> written;
  std::int64_t pruned = 0;
  for (const store::CompiledConfig& each : store::compiled_configs(tx, campaign)) {
    const std::vector<Build> builds = store::find_builds(tx, {each.build});
    if (builds.empty()) {
      ++pruned;
      continue;
    }
    const Target target = store::get_target(tx, each.target);
    const std::string name = object_file_name(target, builds[0].object);
    if (written.insert(name).second) {
      const Bytes object = decompress(store::find_compressed_object(tx, builds[0].object).value(), largest_code_object);
      replace_file(folder / name, [&](const fs::path& draft) { write_file(draft, object.data); });
    }
    for (const auto& [symbol, resources] : builds[0].kernels) {
      index.add_row({each.problem, each.solver, each.config, target.describe(), name, symbol,
                     std::int64_t{resources.registers}, resources.shared_bytes, resources.scratch_bytes});
    }
  }
  if (pruned > 0) log::warn("the code of {} was pruned; run the campaign again", counted(pruned, "config"));
  if (index.empty()) return {};
  const fs::path path = folder / "code-objects.csv";
  write_csv(index, path);
  return {path};
}

}  // namespace

std::string_view code_object_ending(Backend backend) {
  if (backend == Backend::hip) return "hsaco";
  return backend == Backend::cuda ? "cubin" : "so";
}

void prepare_out_folder(const fs::path& folder, std::string_view option) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
  if (error) throw InputError{"{}: cannot write into the folder '{}': {}", option, folder.string(), error.message()};
}

std::vector<fs::path> export_results(sql::Transaction& tx, const ExportRequest& request) {
  const auto& [campaign, folder, format, tags, allow_unverified] = request;
  if (campaign && store::get_settings(tx, *campaign).compile_only) {
    if (format == ExportFormat::native) return export_code_objects(tx, *campaign, folder);
    throw InputError{"campaign {} only compiled, and has no records; choose another with --campaign, or --all",
                     number_of(*campaign)};
  }
  if (format == ExportFormat::t4) return export_t4(tx, request);
  std::vector<store::StoredRecord> records = store::get_records(tx, campaign, tags);
  const auto is_unverified = [](const store::StoredRecord& each) {
    return each.record.verification == Verification::none;
  };
  if (const auto left_out = allow_unverified ? 0 : std::erase_if(records, is_unverified); left_out > 0) {
    log::warn("left out of the export: {} whose output was never checked; --allow-unverified includes such records",
              counted(static_cast<long long>(left_out), "record"));
  }
  warn_of_stale(records);
  if (!campaign) warn_of_withdrawn(tx);
  std::vector<fs::path> files;
  for (const SystemDb& db : store::assemble_system_dbs(tx, records)) {
    if (format == ExportFormat::native) {
      write_native(db, files.emplace_back(folder / native_file_name(db.target)));
      continue;
    }
    for (const fs::path& file : write_miopen_text(db, folder)) {
      if (std::ranges::count(files, file) > 0) {
        log::warn("MIOpen has one name for two of these targets, so {} holds only {}", file.string(),
                  db.target.describe());
      } else {
        files.push_back(file);
      }
    }
  }
  return files;
}

}  // namespace tunefarm
