#include <cmath>
#include <fstream>
#include <span>

#include "common/solver/manifest.h"
#include "sysdb/native.h"
#include "sysdb/native_format.h"
#include "sysdb/native_models.h"
#include "sysdb/sqlite.h"

namespace tunefarm {
namespace {

constexpr std::string_view select_records = R"(
SELECT problem, record.solver, config, bundle_hash, time_ms, default_config, default_time_ms, workspace_bytes,
       origin, verification, timing_mode, compiler, runtime, measured_at, build
FROM record
LEFT JOIN solver_version ON solver_version.id = record.solver_version
LEFT JOIN toolchain ON toolchain.id = record.toolchain
ORDER BY problem, record.solver)";

sqlite::Statement only_row(const sqlite::Database& file, std::string_view sql) {
  sqlite::Statement row = file.prepare(sql);
  if (!row.next()) throw Error{"a row is missing"};
  return row;
}

int small_integer(const sqlite::Statement& row, int column) { return static_cast<int>(row.integer(column)); }

Millis read_time(const sqlite::Statement& row, int column) {
  const double time = row.real(column);
  if (!std::isfinite(time) || time <= 0) throw Error{"a record's time is {} ms", time};
  return Millis{time};
}

Target read_target(const sqlite::Database& file) {
  const sqlite::Statement row =
      only_row(file, "SELECT backend, arch, compute_units, product, warp_size, shared_bytes, max_threads FROM target");
  return {parse_enum<Backend>(row.text(0)),
          row.text(1),
          small_integer(row, 2),
          row.text(3),
          {small_integer(row, 4), row.integer(5), small_integer(row, 6)}};
}

std::vector<Record> read_records(const sqlite::Database& file) {
  std::vector<Record> records;
  for (sqlite::Statement row = file.prepare(select_records); row.next();) {
    records.push_back({.problem = row.text(0),
                       .solver = row.text(1),
                       .config = row.text(2),
                       .solver_bundle = {row.text(3)},
                       .time = read_time(row, 4),
                       .default_config = row.is_null(5) ? std::nullopt : std::optional{row.text(5)},
                       .default_time = row.is_null(6) ? std::nullopt : std::optional{read_time(row, 6)},
                       .workspace_bytes = row.integer(7),
                       .origin = parse_enum<Origin>(row.text(8)),
                       .verification = parse_enum<Verification>(row.text(9)),
                       .timing_mode = parse_enum<TimingMode>(row.text(10)),
                       .toolchain = {row.text(11), row.text(12)},
                       .measured_at = row.text(13),
                       .build = row.is_null(14) ? std::nullopt : std::optional{Hash{row.text(14)}}});
  }
  return records;
}

std::vector<std::shared_ptr<const Solver>> read_solvers(const sqlite::Database& file) {
  std::map<std::int64_t, Bundle> bundles;
  for (auto row = file.prepare("SELECT solver_version, name, content FROM solver_file"); row.next();) {
    bundles[row.integer(0)].files[row.text(1)] = row.bytes(2);
  }
  std::vector<std::shared_ptr<const Solver>> solvers;
  auto row = file.prepare("SELECT id, manifest, bundle_hash, solver FROM solver_version ORDER BY solver, id");
  while (row.next()) {
    Bundle& bundle = bundles[row.integer(0)];
    bundle.manifest_name = row.text(1);
    if (bundle.hash().hex != row.text(2)) throw Error{"the files of {} do not match their hash", row.text(3)};
    solvers.push_back(load_solver(bundle));
  }
  return solvers;
}

std::vector<Build> read_builds(const sqlite::Database& file) {
  std::map<std::string, std::vector<CompiledKernel>> kernels;
  auto kernel = file.prepare(
      "SELECT build, symbol, registers, shared_bytes, scratch_bytes, max_threads FROM build_kernel "
      "ORDER BY build, position");
  while (kernel.next()) {
    kernels[kernel.text(0)].push_back(
        {kernel.text(1), {small_integer(kernel, 2), kernel.integer(3), kernel.integer(4), small_integer(kernel, 5)}});
  }
  std::vector<Build> builds;
  for (auto row = file.prepare("SELECT key, object FROM build ORDER BY key"); row.next();) {
    builds.push_back({{row.text(0)}, {row.text(1)}, std::move(kernels[row.text(0)])});
  }
  return builds;
}

std::map<Hash, Bytes> read_objects(const sqlite::Database& file) {
  std::map<Hash, Bytes> objects;
  for (auto row = file.prepare("SELECT hash, zstd FROM code_object"); row.next();) {
    const auto& [hash, compressed] = *objects.emplace(Hash{row.text(0)}, row.bytes(1)).first;
    if (hash_of(decompress(compressed, largest_code_object).data) != hash) {
      throw Error{"the code object {} does not match its hash", hash.hex};
    }
  }
  return objects;
}

// The header is read directly, so that a foreign file is told from a damaged one, and because SQLite pads a last page
// that was cut short with zeros.
void check_header(const fs::path& path) {
  std::ifstream file{path, std::ios::binary};
  std::array<char, 100> header{};
  if (!file.is_open() || fs::is_directory(path)) throw InputError{"{}: cannot read it as a file", path.string()};
  file.read(header.data(), header.size());
  const auto big_endian = [&](std::size_t offset, std::size_t size) {
    std::uint64_t value = 0;
    for (const unsigned char byte : std::span{header}.subspan(offset, size)) value = value << 8 | byte;
    return value;
  };
  const bool is_sqlite = std::string_view{header.data(), header.size()}.starts_with("SQLite format 3");
  if (!is_sqlite || big_endian(68, 4) != native_format::application_id) {
    throw InputError{"{}: it is not a tunefarm system DB; give a .tfdb file that `tunefarm export` wrote",
                     path.string()};
  }
  if (const std::uint64_t version = big_endian(60, 4); version != native_format::version) {
    throw InputError{"{}: its format is version {}, and this program reads version {}; use a newer tunefarm",
                     path.string(), version, native_format::version};
  }
  if (const std::uint64_t size = big_endian(16, 2) * big_endian(28, 4); fs::file_size(path) < size) {
    throw InputError{"{}: it is truncated, with {} of {} bytes; copy or export it again", path.string(),
                     fs::file_size(path), size};
  }
}

}  // namespace

SystemDb read_native(const fs::path& path) {
  check_header(path);
  try {
    const sqlite::Database file = sqlite::Database::open_immutable(path);
    return {read_target(file), read_records(file), read_solvers(file),
            read_builds(file), read_objects(file), read_models(file)};
  } catch (const Error& error) {
    throw InputError{"{}: the system DB is damaged ({}); copy or export it again", path.string(), error.what()};
  }
}

}  // namespace tunefarm
