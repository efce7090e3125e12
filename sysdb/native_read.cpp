#include <cmath>
#include <fstream>
#include <span>

#include "spec/solver/manifest.h"
#include "sysdb/native.h"
#include "sysdb/native_file.h"
#include "sysdb/native_format.h"
#include "sysdb/ranking.h"

namespace tunefarm {
namespace {

constexpr std::string_view select_records = R"(
SELECT problem, solver, config, solver_version, time_ms, default_config, default_time_ms, workspace_bytes,
       origin, verification, timing_mode, toolchain, measured_at, build, checksum, device, was_beaten, repeatable, project
FROM record )";
constexpr std::string_view select_builds = "SELECT key, object, kernels, checksum, has_object FROM build ";

sqlite::Statement& only_row(sqlite::Statement& rows) {
  if (!rows.next()) throw Error{"a row is missing"};
  return rows;
}

template <class Row>
const Row& referred_to(const std::map<std::int64_t, Row>& table, std::int64_t id) {
  const auto found = table.find(id);
  if (found == table.end()) throw Error{"a row is missing"};
  return found->second;
}

template <class Row>
Row checked(Row row, std::int64_t checksum, std::string_view what) {
  if (native_format::checksum(row) != checksum) throw Error{"{} does not match its checksum", what};
  return row;
}

int small_integer(const sqlite::Statement& row, int column) { return static_cast<int>(row.integer(column)); }

std::optional<std::string> optional_text(const sqlite::Statement& row, int column) {
  return row.is_null(column) ? std::nullopt : std::optional{row.text(column)};
}

std::optional<bool> optional_flag(const sqlite::Statement& row, int column) {
  return row.is_null(column) ? std::nullopt : std::optional{row.integer(column) != 0};
}

Millis read_time(const sqlite::Statement& row, int column) {
  const double time = row.real(column);
  if (!std::isfinite(time) || time <= 0) throw Error{"a record's time is {} ms", time};
  return Millis{time};
}

Target read_target(const sqlite::Database& file) {
  sqlite::Statement row = file.prepare(
      "SELECT backend, arch, compute_units, product, warp_size, shared_bytes, max_threads, checksum FROM target");
  only_row(row);
  Target target{parse_enum<Backend>(row.text(0)),
                row.text(1),
                small_integer(row, 2),
                row.text(3),
                {small_integer(row, 4), row.integer(5), small_integer(row, 6)}};
  return checked(std::move(target), row.integer(7), "the target");
}

Build read_build(const sqlite::Statement& row) {
  return checked(Build{{row.text(0)}, {row.text(1)}, native_format::parse_kernels(row.text(2))}, row.integer(3),
                 "a build");
}

SolverModel read_model(const sqlite::Statement& row) {
  SolverModel model{row.text(0), {row.text(1)}, {row.text(2), row.text(3)}};
  if (row.integer(5) == 0) throw Error{"the model of {} comes without its solver", model.solver};
  const std::string content = row.text(4);
  decode_model(content, model);
  if (native_format::checksum(model, content) != row.integer(6)) {
    throw Error{"the model of {} does not match its checksum", model.solver};
  }
  return model;
}

enum class OnDamage { refuse, pass_over };

std::vector<SolverModel> read_models(const sqlite::Database& file, OnDamage on_damage) {
  std::vector<SolverModel> models;
  sqlite::Statement row = file.prepare(R"(
SELECT solver, bundle_hash, compiler, runtime, content,
       EXISTS (SELECT 1 FROM solver_version v WHERE v.bundle_hash = model.bundle_hash AND v.solver = model.solver),
       checksum
FROM model ORDER BY solver)");
  while (row.next()) {
    try {
      models.push_back(read_model(row));
    } catch (const Error&) {
      if (on_damage == OnDamage::refuse) throw;
    }
  }
  return models;
}

Bytes unpack_object(const Hash& hash, const Bytes& compressed) {
  Bytes object = decompress(compressed, largest_code_object);
  if (hash_of(object.data) != hash) throw Error{"the code object {} does not match its hash", hash.hex};
  return object;
}

// The header is read directly, so that a foreign file is told from a damaged one, and because SQLite pads a last page
// that was cut short with zeros. Returns the format's version.
std::int64_t check_header(const fs::path& path) {
  std::ifstream file{path, std::ios::binary};
  std::array<char, 100> header{};
  if (!file.is_open() || fs::is_directory(path)) throw FileError{"{}: cannot read it as a file", path.string()};
  file.read(header.data(), header.size());
  const auto big_endian = [&](std::size_t offset, std::size_t size) {
    std::uint64_t value = 0;
    for (const unsigned char byte : std::span{header}.subspan(offset, size)) value = value << 8 | byte;
    return value;
  };
  const bool is_sqlite = std::string_view{header.data(), header.size()}.starts_with("SQLite format 3");
  if (!is_sqlite || big_endian(68, 4) != native_format::application_id) {
    throw FileError{"{}: it is not a tunefarm system DB; give a .tfdb file that `tunefarm export` wrote",
                    path.string()};
  }
  const auto version = static_cast<std::int64_t>(big_endian(60, 4));
  if (version < 1 || version > native_format::version) {
    throw FileError{"{}: its format is version {}, and this program reads up to version {}; use a newer tunefarm",
                    path.string(), version, native_format::version};
  }
  if (const std::uint64_t size = big_endian(16, 2) * big_endian(28, 4); fs::file_size(path) < size) {
    throw FileError{"{}: it is truncated, with {} of {} bytes; copy it again, or delete it and export again",
                    path.string(), fs::file_size(path), size};
  }
  return version;
}

}  // namespace

template <class Read>
auto NativeFile::guarded(const Read& read) const {
  const std::scoped_lock lock{mutex_};
  try {
    return read();
  } catch (const Error& error) {
    throw FileError{"{}: the system DB is damaged ({}); copy it again, or delete it and export again", path_.string(),
                    error.what()};
  }
}

NativeFile::NativeFile(const fs::path& path) : path_{path}, format_{check_header(path)} {
  guarded([&] {
    file_ = sqlite::Database::open_immutable(path);
    // One transaction stays open, which saves each query from starting its own.
    file_->execute("PRAGMA cache_size = -4096; PRAGMA temp_store = MEMORY; BEGIN");
    if (format_ == 1) file_->execute(native_format::views_of_format_1);
    target_ = read_target(*file_);
    for (auto row = file_->prepare("SELECT id, solver, bundle_hash FROM solver_version"); row.next();) {
      versions_[row.integer(0)] = {row.text(1), {row.text(2)}};
    }
    for (auto row = file_->prepare("SELECT id, compiler, runtime FROM toolchain"); row.next();) {
      toolchains_[row.integer(0)] = {row.text(1), row.text(2)};
    }
    records_ = file_->prepare(fmt::format("{}WHERE problem = ? ORDER BY time_ms, solver", select_records));
    build_ = file_->prepare(fmt::format("{}WHERE key = ?", select_builds));
  });
}

Record NativeFile::read_record(const sqlite::Statement& row) const {
  Record record{.problem = row.text(0),
                .solver = row.text(1),
                .config = row.text(2),
                .solver_bundle = referred_to(versions_, row.integer(3)).bundle,
                .time = read_time(row, 4),
                .default_config = optional_text(row, 5),
                .default_time = row.is_null(6) ? std::nullopt : std::optional{read_time(row, 6)},
                .workspace_bytes = row.integer(7),
                .origin = parse_enum<Origin>(row.text(8)),
                .verification = parse_enum<Verification>(row.text(9)),
                .timing_mode = parse_enum<TimingMode>(row.text(10)),
                .toolchain = referred_to(toolchains_, row.integer(11)),
                .measured_at = row.text(12),
                .build = row.is_null(13) ? std::nullopt : std::optional{Hash{row.text(13)}},
                .device = optional_text(row, 15),
                .was_beaten = optional_flag(row, 16),
                .repeatable = optional_flag(row, 17),
                .project = optional_text(row, 18)};
  return checked(std::move(record), row.integer(14), "a record");
}

std::vector<std::int64_t> NativeFile::newest_first() const {
  // From format 2 on, ids are already in this order, which saves reading every record.
  constexpr std::string_view by_date = R"(
    SELECT id FROM solver_version LEFT JOIN (SELECT solver_version AS id, max(measured_at) AS at FROM record GROUP BY 1)
    USING (id) ORDER BY at DESC, id)";
  return guarded([&] {
    std::vector<std::int64_t> numbers;
    for (auto row = file_->prepare(format_ == 1 ? by_date : "SELECT id FROM solver_version ORDER BY id"); row.next();)
      numbers.push_back(row.integer(0));
    return numbers;
  });
}

std::shared_ptr<const Solver> NativeFile::solver(std::int64_t version) const {
  return guarded([&] {
    sqlite::Statement manifest = file_->prepare("SELECT manifest FROM solver_version WHERE id = ?");
    Bundle bundle{only_row(manifest.start({version})).text(0)};
    sqlite::Statement row = file_->prepare("SELECT name, content FROM solver_file WHERE solver_version = ?");
    for (row.start({version}); row.next();) bundle.files[row.text(0)] = row.bytes(1);
    const Version& expected = versions_.at(version);
    if (bundle.hash() != expected.bundle) throw Error{"the files of {} do not match their hash", expected.solver};
    return load_solver(bundle);
  });
}

std::vector<SolverModel> NativeFile::intact_models() const {
  return guarded([&] { return read_models(*file_, OnDamage::pass_over); });
}

std::set<RejectedConfig> NativeFile::rejected() const {
  return guarded([&] {
    std::set<RejectedConfig> found;
    auto row = file_->prepare(
        "SELECT content_hash, config, verification_hash, problem, found_at, compiler FROM rejected_config");
    while (row.next()) found.insert({{row.text(0)}, row.text(1), {row.text(2)}, row.text(3), row.text(4), row.text(5)});
    return found;
  });
}

std::set<ProbedConfig> NativeFile::probed() const {
  return guarded([&] {
    std::set<ProbedConfig> found;
    auto row = file_->prepare(
        "SELECT content_hash, verification_hash, config, fixed_fields, failure, checksum FROM probed_config");
    while (row.next()) {
      const ProbedConfig probed{{{row.text(0)}, {row.text(1)}}, row.text(2), row.text(3), optional_text(row, 4)};
      found.insert(checked(probed, row.integer(5), "a probed config"));
    }
    return found;
  });
}

std::vector<Record> NativeFile::records_of(std::string_view problem) const {
  return guarded([&] {
    std::vector<Record> records;
    for (sqlite::Statement& row = records_->start({problem}); row.next();) {
      // SQLite trusts the order of a page's keys.
      if (records.emplace_back(read_record(row)).problem != problem) throw Error{"its records are out of order"};
    }
    rank_records(std::span{records});
    return records;
  });
}

std::optional<Build> NativeFile::usable_build(const Hash& key) const {
  return guarded([&]() -> std::optional<Build> {
    if (!build_->start({key}).next()) return std::nullopt;
    Build build = read_build(*build_);
    if (build.key != key) throw Error{"its builds are out of order"};
    return build_->integer(4) != 0 ? std::optional{std::move(build)} : std::nullopt;
  });
}

Bytes NativeFile::code_object(const Hash& hash) const {
  return guarded([&] {
    sqlite::Statement row = file_->prepare("SELECT zstd FROM code_object WHERE hash = ?");
    return unpack_object(hash, only_row(row.start({hash})).bytes(0));
  });
}

std::vector<NativeFile::Winner> NativeFile::winners() const {
  return guarded([&] {
    std::vector<Winner> found;
    auto row = file_->prepare("SELECT solver_version, config FROM record GROUP BY 1, 2 ORDER BY count(*) DESC, 1, 2");
    while (row.next()) found.push_back({referred_to(versions_, row.integer(0)).bundle, row.text(1)});
    return found;
  });
}

SystemDb NativeFile::outline() const {
  SystemDb db{.target = target_, .rejected = rejected(), .probed = probed()};
  for (const auto& [id, version] : versions_) db.solvers.push_back(solver(id));
  std::ranges::stable_sort(db.solvers, {}, &Solver::id);
  db.models = guarded([&] { return read_models(*file_, OnDamage::refuse); });
  return db;
}

SystemDb NativeFile::contents() const {
  SystemDb db = outline();
  guarded([&] {
    for (auto row = file_->prepare(fmt::format("{}ORDER BY problem, solver", select_records)); row.next();) {
      db.records.push_back(read_record(row));
    }
    for (auto row = file_->prepare(fmt::format("{}ORDER BY key", select_builds)); row.next();) {
      db.builds.push_back(read_build(row));
    }
    for (auto row = file_->prepare("SELECT hash, zstd FROM code_object"); row.next();) {
      const auto& [hash, compressed] = *db.objects.emplace(Hash{row.text(0)}, row.bytes(1)).first;
      unpack_object(hash, compressed);
    }
  });
  return db;
}

template <class Read>
auto NativeFile::rows_of(std::shared_ptr<const NativeFile> file, std::string query, Read read) {
  using Row = std::invoke_result_t<Read, const sqlite::Statement&>;
  return RowSource<Row>{[file = std::move(file), query = std::move(query), read]() -> Cursor<Row> {
    const auto rows = file->guarded([&] { return std::make_shared<sqlite::Statement>(file->file_->prepare(query)); });
    return [&file, &read, rows, row = std::optional<Row>{}]() mutable {
      return file->guarded([&] { return rows->next() ? &row.emplace(read(*rows)) : nullptr; });
    };
  }};
}

StreamedDb NativeFile::stream(const std::shared_ptr<const NativeFile>& file,
                              const std::function<void(const Record&)>& visit) {
  const auto read_object = [](const sqlite::Statement& row) { return CompressedObject{{row.text(0)}, row.bytes(1)}; };
  StreamedDb db{.outline = file->outline(),
                .records = rows_of(file, fmt::format("{}ORDER BY problem, solver", select_records),
                                   [&self = *file](const sqlite::Statement& row) { return self.read_record(row); }),
                .builds = rows_of(file, fmt::format("{}ORDER BY key", select_builds), read_build),
                .objects = rows_of(file, "SELECT hash, zstd FROM code_object ORDER BY hash", read_object)};
  // SQLite trusts the order of a page's keys, and a merge trusts ours.
  const auto check_order = [&](auto& last, const auto& key, std::string_view what) {
    if (last && key <= *last) file->guarded([&] { throw Error{"its {} are out of order", what}; });
    last = key;
  };
  std::optional<std::tuple<std::string, std::string>> last_record;
  for_each_row(db.records, [&](const Record& record) {
    check_order(last_record, record_order(record), "records");
    db.summary.add(record);
    if (visit) visit(record);
  });
  std::optional<Hash> last_build;
  for_each_row(db.builds, [&](const Build& build) { check_order(last_build, build.key, "builds"); });
  std::optional<Hash> last_object;
  for_each_row(db.objects, [&](const CompressedObject& object) {
    check_order(last_object, object.first, "code objects");
    file->guarded([&] { unpack_object(object.first, object.second); });
  });
  return db;
}

StreamedDb stream_native(const fs::path& path, const std::function<void(const Record&)>& visit) {
  return NativeFile::stream(std::make_shared<const NativeFile>(path), visit);
}

SystemDb read_native(const fs::path& path) { return NativeFile{path}.contents(); }

}  // namespace tunefarm
