#include "client/export.h"

#include <set>

#include "client/export/miopen.h"
#include "client/export/native.h"
#include "client/export/servers.h"
#include "client/export/t4.h"
#include "client/results.h"
#include "common/base/csv.h"
#include "common/base/file_batch.h"
#include "common/base/log.h"
#include "coordinator/store/builds.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/results.h"

namespace tunefarm::client {
namespace {

std::string object_file_name(const Target& target, const Hash& object) {
  return fmt::format("{}-{}.{}",
                     target.traits().compiles_by_name() && is_identifier(target.processor()) ? target.processor()
                                                                                             : name_of(target.backend),
                     object.hex, target.traits().code_suffix);
}

std::vector<fs::path> export_code_objects(sql::Transaction& tx, CampaignId campaign, const fs::path& folder) {
  std::string index;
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
      replace_file(folder / name, object.data);
    }
    for (const auto& [symbol, resources] : builds[0].kernels) {
      index += csv_line(std::vector{each.problem, each.solver, each.config, target.describe(), name, symbol,
                                    std::to_string(resources.registers), std::to_string(resources.shared_bytes),
                                    std::to_string(resources.scratch_bytes)});
    }
  }
  if (pruned > 0) log::warn("the code of {} was pruned; run the campaign again", counted(pruned, "config"));
  if (index.empty()) return {};
  const fs::path path = folder / "code-objects.csv";
  replace_file(path, "problem,solver,config,target,file,symbol,registers,shared_bytes,scratch_bytes\n" + index);
  return {path};
}

std::vector<store::StoredRecord> records_to_export(sql::Transaction& tx, const ExportRequest& request) {
  std::vector<store::StoredRecord> records = store::get_records_in(tx, request.scope, request.tags);
  // What a release holds was settled when it was made.
  const auto is_refused = [&](const store::StoredRecord& each) {
    return each.record.verification == Verification::none && !request.allow_unverified && !request.scope.release;
  };
  if (const auto left_out = std::erase_if(records, is_refused); left_out > 0) {
    log::warn("left out of the export: {} whose output was never checked; --allow-unverified includes such records",
              counted(static_cast<long long>(left_out), "record"));
  }
  if (!request.scope.campaign && !request.scope.release) {
    const auto is_outdated = [](const store::StoredRecord& each) {
      return each.stale == store::Staleness::source || each.stale == store::Staleness::verification;
    };
    if (const auto left_out = std::erase_if(records, is_outdated); left_out > 0) {
      log::warn("left out of the export: {} of a solver that has changed since; run their campaigns again",
                counted(static_cast<long long>(left_out), "stale record"));
    }
    warn_of_withdrawn(tx);
  }
  warn_of_stale(records);
  return records;
}

// Takes the records that go into the servers' files out of `records`.
std::vector<fs::path> export_server_files(sql::Transaction& tx, const ExportRequest& request,
                                          std::optional<LlmServer> chosen, std::vector<store::StoredRecord>& records) {
  std::map<LlmServer, std::vector<ServerRecord>> by_server;
  ParameterNames names_of{tx};
  store::TargetNames targets{tx};
  std::erase_if(records, [&](const store::StoredRecord& each) {
    const Record& record = each.record;
    const std::optional<LlmServer> own = each.algorithm == triton_algorithm ? server_of(record.problem) : std::nullopt;
    if (own) {
      by_server[chosen.value_or(*own)].push_back({Problem::from_key(record.problem), names_of(record),
                                                  targets.target(each.target), record.toolchain.compiler,
                                                  record.measured_at, each.stale == store::Staleness::broke});
    }
    return own.has_value();
  });
  std::vector<fs::path> files;
  for (auto& [server, its_records] : by_server) {
    std::ranges::move(export_for_server(server, std::move(its_records), request.folder, request.device_name),
                      std::back_inserter(files));
  }
  return files;
}

}  // namespace

fs::path keep_aside(const fs::path& file) {
  const fs::path folder = file.parent_path() / "replaced";
  fs::create_directories(folder);
  fs::path copy;
  for (int number = 1; copy.empty() || fs::exists(copy); ++number)
    copy = folder / fmt::format("{}-{}{}", file.stem().string(), number, file.extension().string());
  replace_file(copy, [&](const fs::path& draft) { fs::copy_file(file, draft, fs::copy_options::overwrite_existing); });
  return copy;
}

void prepare_out_folder(const fs::path& folder, std::string_view option) {
  parse_option(option, folder, make_writable_folder);
}

ExportRequest ExportOptions::prepare(const fs::path& folder) const {
  ExportRequest request{
      .folder = folder, .allow_unverified = allow_unverified, .base_name = base_name, .device_name = device_name};
  if (base_name && !is_identifier(*base_name)) {
    throw InputError{"--base-name: '{}' should be only the start of a file's name, such as gfx120020", *base_name};
  }
  if (base) {
    request.base = parse_option("--base", *base, [](const fs::path& path) { return miopen::Installation{path}; });
    if (*fs::weakly_canonical(fs::absolute(folder)).lexically_relative(fs::canonical(*base)).begin() != "..") {
      throw InputError{"--out must be outside the folder that --base names, which is only read"};
    }
  }
  prepare_out_folder(folder);
  return request;
}

std::vector<fs::path> export_results(sql::Transaction& tx, const ExportRequest& request) {
  const store::Only campaign = request.scope.campaign;
  const std::optional<ExportFormat> format = request.base || request.base_name ? ExportFormat::miopen : request.format;
  if (request.format && request.format != format) throw InputError{"--base and --base-name are for --format miopen"};
  if (campaign && store::get_settings(tx, *campaign).compile_only) {
    if (!format || format == ExportFormat::native) return export_code_objects(tx, *campaign, request.folder);
    throw InputError{"campaign {} only compiled, and has no records; choose another with --campaign, or --all",
                     number_of(*campaign)};
  }
  if (format == ExportFormat::t4) return export_t4(tx, request);

  std::vector<store::StoredRecord> records = records_to_export(tx, request);
  std::vector<fs::path> files;
  if (format == ExportFormat::vllm || format == ExportFormat::sglang) {
    files = export_server_files(tx, request, parse_enum<LlmServer>(name_of(*format)), records);
    if (!records.empty())
      log::warn("left out of the export: {} of other kernels", counted(std::ssize(records), "record"));
    return files;
  }
  if (!format) files = export_server_files(tx, request, std::nullopt, records);
  std::map<TargetId, Backend> backends;
  const auto natives = std::ranges::stable_partition(records, [&](const store::StoredRecord& each) {
    if (!backends.contains(each.target)) backends[each.target] = store::get_target(tx, each.target).backend;
    return format ? format == ExportFormat::miopen : traits_of(backends[each.target]).is_library();
  });
  if (format != ExportFormat::miopen) {
    std::vector<SystemDb> dbs = store::assemble_system_dbs(tx, {natives.begin(), natives.end()}, request.scope);
    std::ranges::move(export_native(tx, std::move(dbs), request.folder), std::back_inserter(files));
  }
  records.erase(natives.begin(), natives.end());
  if (format != ExportFormat::native) {
    std::ranges::move(export_miopen(tx, request, records), std::back_inserter(files));
  } else if (!store::get_imports(tx, request.scope).empty()) {
    log::warn("left out of the export: the imported records, which only --format miopen can hold");
  }
  return files;
}

}  // namespace tunefarm::client
