#include "common/base/text.h"
#include "sysdb/native.h"
#include "sysdb/native_format.h"
#include "sysdb/sqlite.h"
#include "sysdb/versions.h"

// Rows are numbered and inserted in the order of their contents, so that equal contents give equal bytes.
namespace tunefarm {
namespace {

using SolverVersions = std::map<Hash, std::int64_t>;
using Toolchains = std::map<std::pair<std::string, std::string>, std::int64_t>;

std::string file_name_part(std::string_view text) { return underscored(text.substr(0, 48)); }

void write_target(const sqlite::Database& file, const Target& target) {
  file.prepare("INSERT INTO target VALUES (?, ?, ?, ?, ?, ?, ?, ?)")
      .run({name_of(target.backend), target.arch, target.compute_units, target.product, target.limits.warp_size,
            target.limits.shared_bytes, target.limits.max_threads, native_format::checksum(target)});
}

SolverVersions write_solvers(const sqlite::Database& file, const StreamedDb& db) {
  sqlite::Statement add_version = file.prepare("INSERT INTO solver_version VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
  sqlite::Statement add_file = file.prepare("INSERT INTO solver_file VALUES (?, ?, ?)");
  SolverVersions versions;
  for (const auto& solver : newest_first(std::span{&db, 1})) {
    const Hash bundle = solver->bundle.hash();
    const std::int64_t id = std::ssize(versions) + 1;
    versions.emplace(bundle, id);
    add_version.run({id, solver->id, solver->primitive.name, solver->algorithm, solver->bundle.manifest_name, bundle,
                     solver->content_hash, solver->verification_hash});
    for (const auto& [name, content] : solver->bundle.files) {
      if (!is_sample(name)) add_file.run({id, name, content});
    }
  }
  return versions;
}

Toolchains write_toolchains(const sqlite::Database& file, const RecordSummary& records) {
  Toolchains toolchains;
  sqlite::Statement add = file.prepare("INSERT INTO toolchain VALUES (?, ?, ?)");
  for (const auto& [compiler, runtimes] : records.toolchains) {
    for (const std::string& runtime : runtimes) {
      const std::int64_t id = std::ssize(toolchains) + 1;
      toolchains.emplace(std::pair{compiler, runtime}, id);
      add.run({id, compiler, runtime});
    }
  }
  return toolchains;
}

void write_records(const sqlite::Database& file, const StreamedDb& db) {
  const SolverVersions versions = write_solvers(file, db);
  const Toolchains toolchains = write_toolchains(file, db.summary);
  sqlite::Statement add =
      file.prepare("INSERT INTO record VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  for_each_row(db.records, [&](const Record& record) {
    const auto version = versions.find(record.solver_bundle);
    if (version == versions.end()) {
      throw Error{"the record of {} for {} comes without its solver", record.solver, record.problem};
    }
    const auto default_ms = record.default_time ? std::optional{record.default_time->count()} : std::nullopt;
    add.run({record.problem, record.time.count(), record.solver, record.config, version->second, record.default_config,
             default_ms, record.workspace_bytes, name_of(record.origin), name_of(record.verification),
             name_of(record.timing_mode), toolchains.at({record.toolchain.compiler, record.toolchain.runtime}),
             record.measured_at, record.build, record.device, record.was_beaten, record.repeatable, record.project,
             native_format::checksum(record)});
  });
}

void write_code(const sqlite::Database& file, const StreamedDb& db) {
  std::set<Hash> objects;
  for_each_row(db.objects, [&](const CompressedObject& object) { objects.insert(objects.end(), object.first); });
  sqlite::Statement add_build = file.prepare("INSERT INTO build VALUES (?, ?, ?, ?, ?)");
  for_each_row(db.builds, [&](const Build& build) {
    add_build.run({build.key, build.object, objects.contains(build.object), native_format::kernels_text(build.kernels),
                   native_format::checksum(build)});
  });
  sqlite::Statement add_object = file.prepare("INSERT INTO code_object VALUES (?, ?)");
  for_each_row(db.objects, [&](const CompressedObject& object) { add_object.run({object.first, object.second}); });
}

void write_models(sqlite::Database& file, const std::vector<SolverModel>& models) {
  file.execute(R"(
CREATE TABLE model (
  solver TEXT NOT NULL PRIMARY KEY,
  bundle_hash TEXT NOT NULL REFERENCES solver_version (bundle_hash),
  compiler TEXT NOT NULL,
  runtime TEXT NOT NULL,
  content TEXT NOT NULL,
  checksum INTEGER NOT NULL
))");
  std::multimap<std::string, const SolverModel*> by_solver;
  for (const SolverModel& model : models) by_solver.emplace(model.solver, &model);
  sqlite::Statement add = file.prepare("INSERT INTO model VALUES (?, ?, ?, ?, ?, ?)");
  for (const auto& [solver, model] : by_solver) {
    const std::string content = encode_model(*model);
    add.run({solver, model->solver_bundle, model->toolchain.compiler, model->toolchain.runtime, content,
             native_format::checksum(*model, content)});
  }
}

void write_findings(const sqlite::Database& file, const SystemDb& db) {
  sqlite::Statement reject = file.prepare("INSERT INTO rejected_config VALUES (?, ?, ?, ?, ?, ?)");
  for (const RejectedConfig& each : db.rejected) {
    reject.run(
        {each.solver_content, each.config, each.solver_verification, each.problem, each.found_at, each.compiler});
  }
  sqlite::Statement probe = file.prepare("INSERT INTO probed_config VALUES (?, ?, ?, ?, ?, ?)");
  for (const ProbedConfig& each : db.probed) {
    probe.run({each.solver.content, each.solver.verification, each.config, each.fixed_fields, each.failure,
               native_format::checksum(each)});
  }
}

// What `open` throws is a failure to write too.
template <class Open>
void write_stream(const Open& open, const fs::path& path) {
  try {
    const StreamedDb& db = open();
    replace_file(path, [&](const fs::path& draft) {
      sqlite::Database file = sqlite::Database::create(draft);
      file.execute(fmt::format("BEGIN; PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
                               native_format::application_id, native_format::version, native_format::schema));
      write_target(file, db.outline.target);
      write_records(file, db);
      write_findings(file, db.outline);
      write_code(file, db);
      write_models(file, db.outline.models);
      file.execute("COMMIT");
    });
  } catch (const std::runtime_error& error) {
    throw Error{"cannot write {}: {}", path.string(), error.what()};
  }
}

}  // namespace

std::string native_file_name(const Target& target) {
  // The readable part drops features and punctuation. The hash tells apart what it does not.
  const std::string limits = fmt::format("{} {} {} {}", target.compute_units, target.limits.warp_size,
                                         target.limits.shared_bytes, target.limits.max_threads);
  const Hash hash = Hasher{}.add(name_of(target.backend)).add(target.arch).add(target.product).add(limits).finish();
  std::vector<std::string> parts{target.traits().compiles_by_name() ? "" : std::string{name_of(target.backend)},
                                 file_name_part(target.processor()),
                                 target.compute_units > 0 ? std::to_string(target.compute_units) : "",
                                 file_name_part(target.product), hash.hex.substr(0, 8)};
  std::erase(parts, "");
  return join(parts, "-") + ".tfdb";
}

void write_native(const SystemDb& db, const fs::path& path) {
  write_stream([&] { return stream_of(db); }, path);
}

void write_native(const StreamedDb& db, const fs::path& path) {
  write_stream([&]() -> const StreamedDb& { return db; }, path);
}

}  // namespace tunefarm
