#include "miopen/files/bzip2.h"
#include "miopen/files/entries.h"
#include "miopen/files/files.h"
#include "miopen/files/ledger.h"
#include "miopen/files/rewrite.h"
#include "search/prediction/training.h"
#include "spec/problem/conv_keys.h"
#include "spec/solver/manifest.h"
#include "sysdb/library/library.h"
#include "sysdb/native.h"
#include "tests/fuzz/targets/targets.h"
#include "tests/support/pack_kernel.h"

namespace tunefarm::fuzz {
namespace {

miopen::Tables sample_tables() {
  miopen::Tables tables;
  for (const char* key : {"4-9-9-3x3-6-9-9-8-1x1-1x1-1x1-0-NCHW-FP32-F",
                          "4-2-9-9-1x3x3-6-2-9-9-8-0x1x1-1x1x1-1x1x1-0-NDHWC-NDHWC-NDHWC-BF16-W_g2"}) {
    tables.find[key] = {{"A", Millis{0.25}, 0, miopen::Algorithm::direct}, {"B", Millis{1.5e-3}, 4096}};
    tables.perf[perf_key(from_find_key(key))] = {{"A", "1,2,x"}, {"B", "Kernel<4, 8>"}};
  }
  return tables;
}

// Small pages leave less padding to spend mutations on.
std::string densely_packed(const fs::path& database) {
  sqlite::Database::open_copy(database).execute("PRAGMA page_size = 512; VACUUM");
  return content_of(database);
}

// The writers read their file back, and throw if it differs.
bool converts(std::string_view input, std::string_view name, std::string_view converted_name) {
  miopen::Tables tables;
  if (!accepts([&] { tables = miopen::read_for_rewrite(scratch_file(name, input), miopen::ignore_flaw); }))
    return false;
  // A remainder may be refused, and a table may not.
  accepts([&] { miopen::rewrite_file(tables, scratch_path(converted_name)); });
  miopen::rewrite_file({tables.find, tables.perf}, scratch_path(converted_name));
  miopen::for_each_entry(tables, miopen::config_key_of);
  return !tables.find.empty() || !tables.perf.empty();
}

bool read_ledger(std::string_view input) {
  miopen::Ledger ledger;
  if (!accepts([&] { ledger = miopen::read_ledger(scratch_file("ledger", input)); })) return false;
  miopen::write_ledger(ledger, scratch_path("ledger"));
  expect(miopen::read_ledger(scratch_path("ledger")).copies == ledger.copies, "a ledger survives a round trip");
  return true;
}

bool read_miopen_text(std::string_view input) {
  if (input.starts_with('{')) return read_ledger(input);
  bool any = converts(input, "in.fdb.txt", "out.fdb.txt");
  for (const char* name : {"in.db.txt", "in.cd.pdb.txt"}) any = converts(input, name, "out.db.txt") || any;
  return converts(input, "batchnorm_in.db.txt", "batchnorm_out.db.txt") || any;
}

Seeds miopen_text_seeds() {
  const miopen::Tables tables = sample_tables();
  miopen::write_find_db(tables.find, scratch_path("seed.fdb.txt"));
  miopen::write_perf_db(tables.perf, scratch_path("seed.db.txt"));
  const miopen::Entry entry{tables.find.begin()->first, "A", miopen::Entry::Found{Millis{1}}, "1,2"};
  miopen::write_ledger({{{"gfx90a68", {{miopen::Fingerprint{1}}, {{entry}}}}}, {{"a.model", hash_of("")}}},
                       scratch_path("ledger"));
  return {
      content_of(scratch_path("ledger")), content_of(scratch_path("seed.fdb.txt")),
      content_of(scratch_path("seed.db.txt")), tables.find.begin()->first + "=A:1,2;B:3\r\n",
      tables.find.rbegin()->first + "=miopenConvolutionFwdAlgoDirect:A,0.5,0,miopenConvolutionFwdAlgoDirect,<unused>"};
}

bool read_miopen_sqlite(std::string_view input) {
  const auto check = [](const miopen::Kernel& kernel) {
    expect(!miopen::kernel_damage(kernel), "a damaged kernel is skipped");
  };
  return converts(input, "in.db", "out.db") ||
         accepts([&] { miopen::read_kernel_db(scratch_file("in.kdb", input), miopen::ignore_flaw, check); });
}

Seeds miopen_sqlite_seeds() {
  miopen::write_perf_db(sample_tables().perf, scratch_path("seed.db"));
  miopen::write_kernel_db(scratch_path("seed.kdb"), [](const miopen::VisitKernel& add) {
    add(miopen::pack_kernel("a.o", " -O3", {"code"}));
    add(miopen::pack_kernel("b.o", "", {std::string(1000, 'x')}));
  });
  return {densely_packed(scratch_path("seed.db")), densely_packed(scratch_path("seed.kdb"))};
}

miopen::ReadChunk chunks_of(std::string_view data, std::size_t size) {
  return [=]() mutable { return std::exchange(data, data.substr(std::min(size, data.size()))).substr(0, size); };
}

std::optional<std::string> unpacked(std::string_view data, std::size_t chunk_size) {
  constexpr std::size_t limit = 1 << 16;
  std::string plain;
  const auto write = [&](std::string_view chunk) { plain += chunk; };
  const bool accepted = accepts([&] { miopen::bunzip2(chunks_of(data, chunk_size), write, limit); });
  expect(plain.size() <= limit, "bzip2's output stays within its limit");
  return accepted ? std::optional{plain} : std::nullopt;
}

std::string packed(std::string_view plain) {
  std::string data;
  miopen::bzip2(chunks_of(plain, 100), [&](std::string_view chunk) { data += chunk; });
  return data;
}

bool read_bzip2(std::string_view input) {
  const std::optional<std::string> plain = unpacked(input, SIZE_MAX);
  expect(unpacked(input, 3) == plain, "the size of the chunks changes nothing");
  if (plain) expect(unpacked(packed(*plain), SIZE_MAX) == plain, "data survives a round trip");
  return plain.has_value();
}

Seeds bzip2_seeds() { return {packed(""), packed("one\n") + packed("two\n"), packed(std::string(60'000, 'x'))}; }

constexpr const char* tuned_problem = "rowsum rows=512 cols=1024";

SystemDb sample_system_db() {
  const auto solver = load_solver(example_path("rowsum/rowsum.toml"));
  const Toolchain toolchain{"compiler", "runtime"};
  const Hash object = hash_of("code");
  SystemDb db{.target = named_target("gfx90a:104"), .solvers = {solver}, .objects = {{object, compress({"code"})}}};
  db.builds = {{hash_of("key"), object, {{"rowsum"}}}};
  db.rejected = {{solver->content_hash, "32,8"}};
  db.records = {{tuned_problem, solver->id, "128,2", solver->bundle.hash(), Millis{0.5}, "64,1", Millis{1}}};
  db.records[0].build = db.builds[0].key;
  TunedShape shape = untuned_shape(solver, Problem::from_key(tuned_problem), db.target).value();
  shape.best = "128,2";
  shape.times["128,2"] = Millis{0.5};
  SolverModel& model = db.models.emplace_back(fit_shapes(std::vector{shape}, {}, {}, db.target.compute_units));
  model.solver = solver->id;
  model.solver_bundle = solver->bundle.hash();
  model.toolchain = toolchain;
  model.curves = {{0, DataParallel{1, 1, 1, 1, 1, 0, 1}, {1}}, {0, StreamK{1, 1}, {1}}};
  return db;
}

// As an application does.
void look_up(const library::Settings& settings) {
  library::Library opened{settings};
  for (const char* problem : {tuned_problem, "rowsum rows=100 cols=4000"}) {
    const library::Answer* answer = opened.lookup(problem, {}).answer;
    if (answer == nullptr) continue;
    const Instance instance{answer->known_solver().bound.solver(), Problem::from_key(problem),
                            opened.catalog().target()};
    expect(instance.accepts(answer->config), "an answer's config is valid");
    if (const Bytes* code = answer->code()) expect(hash_of(code->data).hex == answer->code_hash, "its code is whole");
  }
}

bool read_system_db(std::string_view input) {
  const fs::path path = scratch_file("in.tfdb", input);
  accepts([&] { look_up({.system_dbs = {path}}); });
  SystemDb db;
  if (!accepts([&] { db = read_native(path); })) return false;
  write_native(db, scratch_path("out.tfdb"));
  const SystemDb again = read_native(scratch_path("out.tfdb"));
  expect(std::ranges::is_permutation(again.records, db.records) && again.models == db.models,
         "a system DB survives a round trip");
  return true;
}

// In a file a checksum guards it, which no mutation would get past.
bool read_model(std::string_view input) {
  static SystemDb db = sample_system_db();
  try {
    decode_model(input, db.models.at(0));
  } catch (const Error&) {
    return false;
  }
  write_native(db, scratch_path("model.tfdb"));
  look_up({.system_dbs = {scratch_path("model.tfdb")}});
  return true;
}

bool read_user_db(std::string_view input) {
  static const fs::path system_db = [] {
    write_native(sample_system_db(), scratch_path("sound.tfdb"));
    return scratch_path("sound.tfdb");
  }();
  return accepts([&] { look_up({.system_dbs = {system_db}, .user_db = scratch_file("user.db", input)}); });
}

bool read_native_file(std::string_view input) {
  constexpr std::size_t application_id = 68;
  if (input.starts_with('{')) return read_model(input);
  const bool is_user_db = input.size() > application_id && input.substr(application_id).starts_with("TFUD");
  return is_user_db ? read_user_db(input) : read_system_db(input);
}

Seeds native_seeds() {
  const SystemDb db = sample_system_db();
  write_native(db, scratch_path("seed.tfdb"));
  library::UserDb{scratch_path("seed_user.db"), db.target}.save(
      {tuned_problem, "", "RowSum", {{db.solvers.at(0)->content_hash, "64,4"}}, Millis{0.25}, "2026-01-02T03:04:05Z"});
  return {densely_packed(scratch_path("seed.tfdb")), densely_packed(scratch_path("seed_user.db")),
          encode_model(db.models.at(0))};
}

}  // namespace

const FuzzTarget miopen_text{"miopen_text", read_miopen_text, miopen_text_seeds};
const FuzzTarget miopen_sqlite{"miopen_sqlite", read_miopen_sqlite, miopen_sqlite_seeds};
const FuzzTarget bzip2{"bzip2", read_bzip2, bzip2_seeds};
const FuzzTarget native{"native", read_native_file, native_seeds};

}  // namespace tunefarm::fuzz
