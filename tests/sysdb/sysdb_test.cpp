#include <fcntl.h>
#include <unistd.h>

#include <set>

#include "common/base/random.h"
#include "common/base/text.h"
#include "miopen/files/entries.h"
#include "miopen/files/files.h"
#include "miopen/files/names.h"
#include "spec/solver/manifest.h"
#include "sysdb/native.h"
#include "sysdb/sqlite.h"
#include "tests/support/test.h"

using namespace tunefarm;
using namespace tunefarm::test;
using namespace std::string_literals;

namespace {

const std::string forward_key = "8-14-14-1x1-16-7-7-4-0x0-2x2-1x1-0-NCHW-FP32-F";
// These two share a perf key.
const std::string backward_from_14 = "16-7-7-1x1-8-14-14-4-0x0-2x2-1x1-0-NCHW-FP32-B";
const std::string backward_from_13 = "16-7-7-1x1-8-13-13-4-0x0-2x2-1x1-0-NCHW-FP32-B";
const std::string weights_key = "16-7-7-1x1-8-14-14-4-0x0-2x2-1x1-0-NCHW-FP32-W";

std::shared_ptr<const Solver> make_solver(std::string_view id, std::string_view algorithm, std::string_view primitive) {
  const std::string manifest = fmt::format(R"(format = 1
id = "{}"
algorithm = "{}"
primitive = {}
kernels = [{{ file = "kernel.hip", name = "kernel", block = [1], grid = [1], args = ["y"] }}]
)",
                                           id, algorithm, primitive);
  const ScratchFolder folder;
  write_file(folder.path() / "solver.toml", manifest);
  write_file(folder.path() / "kernel.hip", "__global__ void kernel(float*) {}\n");
  return load_solver(folder.path() / "solver.toml");
}

SystemDb sample() {
  const auto tiled = make_solver("Tiled", "implicit_gemm", "'conv'");
  const auto plain = make_solver("Plain", "my_own", "'conv'");
  const auto fill =
      make_solver("Fill", "direct",
                  "{ name = 'fill', fields = ['size'], tensors.y = { type = 'fp32', size = 'size', role = 'output' }, "
                  "reference = { file = 'kernel.hip', name = 'kernel', block = [1], grid = [1], args = ['y'] } }");
  SystemDb db{.target = {Backend::hip, "gfx90a:sramecc+:xnack-", 104, "AMD Instinct MI210"},
              .solvers = {fill, plain, tiled}};
  const auto add = [&](const std::string& problem, const auto& solver, const char* config, double time) -> Record& {
    return db.records.emplace_back(Record{problem, solver->id, config, solver->bundle.hash(), Millis{time}});
  };
  add(backward_from_13, tiled, "16,1", 1);
  add(backward_from_14, tiled, "32,2", 2);
  add(weights_key, tiled, "8,8", 0.00004).workspace_bytes = 5'000'000'000;
  add(forward_key, plain, "", 0.75);
  Record& full = add(forward_key, tiled, "64,4", 0.125);
  full.default_config = "";
  full.default_time = Millis{0.1 + 0.2};
  full.origin = Origin::imported;
  full.verification = Verification::reference;
  full.timing_mode = TimingMode::warm;
  full.toolchain = {"hiprtc 6.3'; --", "HIP 6.3"};
  full.measured_at = "2025-01-02T03:04:05Z";
  full.build = hash_of("build");
  add("fill size=4", fill, "1", 3);

  const Bytes code{"\x7F\0code"s};
  db.objects[hash_of(code.data)] = compress(code);
  db.builds = {{hash_of("build"), hash_of(code.data), {{"second", {32, 1024, 8, 256}}, {"first", {}}}},
               {hash_of("other"), hash_of("pruned"), {{"only", {}}}}};
  std::ranges::sort(db.builds, {}, &Build::key);
  return db;
}

std::string bytes_of(const fs::path& path) { return read_file(path, 1 << 24); }

std::vector<fs::path> write_miopen_text(const SystemDb& db, const fs::path& folder) {
  const miopen::Tables tables = miopen::tables_of(stream_of(db));
  miopen::write_perf_db(tables.perf, folder / "gfx90a68.db.txt");
  miopen::write_find_db(tables.find, folder / "gfx90a68.HIP.fdb.txt");
  return {folder / "gfx90a68.HIP.fdb.txt", folder / "gfx90a68.db.txt"};
}

std::string refusal_of(const fs::path& path) {
  return message_of<InputError>([&] { read_native(path); });
}

std::string logged_by(const std::function<void()>& action) {
  const ScratchFolder folder;
  const Descriptor original{dup(STDERR_FILENO)};
  dup2(Descriptor{folder.path() / "log", O_WRONLY | O_CREAT}.get(), STDERR_FILENO);
  const std::string thrown = message_of(action);
  dup2(original.get(), STDERR_FILENO);
  REQUIRE(thrown == message_of([] {}));
  return bytes_of(folder.path() / "log");
}

}  // namespace

TEST_CASE("a native DB gives back all that was written") {
  const ScratchFolder folder;
  const fs::path path = folder.path() / "odd name?#%41.tfdb";
  const SystemDb db = sample();
  write_native(db, path);
  const SystemDb read = read_native(path);
  CHECK(read.target == db.target);
  CHECK(read.records == db.records);
  CHECK(read.objects == db.objects);
  const auto build_parts = [](const Build& build) { return std::tie(build.key, build.object, build.kernels); };
  CHECK(std::ranges::equal(read.builds, db.builds, {}, build_parts, build_parts));
  const auto files = [](const auto& solver) { return std::pair{solver->bundle.files, solver->content_hash}; };
  CHECK(std::ranges::equal(read.solvers, db.solvers, {}, files, files));
  CHECK(std::distance(fs::directory_iterator{folder.path()}, {}) == 1);
}

TEST_CASE("a native DB with no records can be read") {
  const ScratchFolder folder;
  write_native(SystemDb{}, folder.path() / "empty.tfdb");
  CHECK(read_native(folder.path() / "empty.tfdb").records.empty());
}

TEST_CASE("the same contents in any order give the same bytes") {
  const ScratchFolder folder;
  SystemDb db = sample();
  const auto exported = [&] {
    write_native(db, folder.path() / "db.tfdb");
    std::string bytes = bytes_of(folder.path() / "db.tfdb");
    for (const fs::path& path : write_miopen_text(db, folder.path())) bytes += bytes_of(path);
    return hash_of(bytes).hex;
  };
  const std::string first = exported();
  Random random{3};
  const auto swap_two = [&](auto& list) { std::swap(list[random.below(list.size())], list.front()); };
  for (int i = 0; i < 8; ++i) {
    swap_two(db.records);
    swap_two(db.solvers);
    swap_two(db.builds);
    CHECK(exported() == first);
  }
}

TEST_CASE("a lookup by problem and solver uses the primary key") {
  const ScratchFolder folder;
  write_native(sample(), folder.path() / "db.tfdb");
  const auto file = sqlite::Database::open_immutable(folder.path() / "db.tfdb");
  auto plan = file.prepare("EXPLAIN QUERY PLAN SELECT config FROM record WHERE problem = 'a' AND solver = 'b'");
  REQUIRE(plan.next());
  CHECK_CONTAINS(plan.text(3), "USING PRIMARY KEY");
  auto check = file.prepare("PRAGMA integrity_check");
  REQUIRE(check.next());
  CHECK(check.text(0) == "ok");
}

TEST_CASE("a failed write leaves the old file and no draft") {
  const ScratchFolder folder;
  const fs::path path = folder.path() / "db.tfdb";
  SystemDb db = sample();
  write_native(db, path);
  db.records.push_back(db.records.front());
  CHECK_CONTAINS(message_of([&] { write_native(db, path); }), "cannot write");
  db.records.pop_back();
  db.solvers.clear();
  CHECK_CONTAINS(message_of([&] { write_native(db, path); }), "comes without its solver");
  CHECK(read_native(path).records == sample().records);
  CHECK(std::distance(fs::directory_iterator{folder.path()}, {}) == 1);
}

TEST_CASE("a foreign, truncated, altered or newer file is refused") {
  const ScratchFolder folder;
  const fs::path path = folder.path() / "db.tfdb";
  CHECK_CONTAINS(refusal_of(path), "db.tfdb: cannot read it");
  sqlite::Database::create(path).execute("CREATE TABLE config (id INTEGER)");
  CHECK_CONTAINS(refusal_of(path), "not a tunefarm system DB");
  write_file(path, "");
  CHECK_CONTAINS(refusal_of(path), "not a tunefarm system DB");

  const SystemDb db = sample();
  for (const auto& [change, message] : {std::pair{"PRAGMA user_version = 3", "its format is version 3"},
                                        {"DROP TABLE record", "damaged"},
                                        {"DELETE FROM toolchain", "damaged"},
                                        {"UPDATE record SET time_ms = 0", "time is 0 ms"},
                                        {"UPDATE solver_file SET content = x'00'", "do not match their hash"},
                                        {"UPDATE code_object SET hash = 'ab'", "does not match its hash"}}) {
    write_native(db, path);
    sqlite::Database::create(path).execute(change);
    CHECK_CONTAINS(refusal_of(path), message);
  }
  write_native(db, path);
  for (const std::uintmax_t size : {fs::file_size(path) - 1, std::uintmax_t{4096}, std::uintmax_t{100}}) {
    fs::resize_file(path, size);
    CHECK_CONTAINS(refusal_of(path), "truncated");
  }
}

TEST_CASE("each target has its own safe file name") {
  const Target base{Backend::hip, "gfx942:xnack-", 304, "AMD Instinct MI300X"};
  std::vector<Target> targets(8, base);
  targets[1].product = "AMD Instinct MI325X";
  targets[2].product = "AMD/Instinct/../MI300X";
  targets[3].arch = "gfx942:xnack+";
  targets[4].compute_units = 228;
  targets[5].backend = Backend::replay;
  targets[6].limits.warp_size = 32;
  targets[7].product = std::string(500, 'x');
  std::set<std::string> file_names;
  for (const Target& target : targets) {
    const std::string name = *file_names.insert(native_file_name(target)).first;
    CAPTURE(name);
    CHECK(name.ends_with(".tfdb"));
    CHECK(name.size() < 128);
    CHECK(
        std::ranges::all_of(name.substr(0, name.size() - 5), [](char c) { return is_identifier_char(c) || c == '-'; }));
  }
  CHECK(file_names.size() == targets.size());
  CHECK(native_file_name(base).starts_with("gfx942-304-AMD_Instinct_MI300X-"));
}

TEST_CASE("MIOpen's files hold the conv records, fastest first, with its algorithm names") {
  const ScratchFolder folder;
  std::vector<fs::path> paths;
  const std::string log = logged_by([&] { paths = write_miopen_text(sample(), folder.path()); });
  CHECK(bytes_of(paths[0]) ==
        backward_from_13 + "=Tiled:1,0,miopenConvolutionBwdDataAlgoImplicitGEMM\n" +                 //
            backward_from_14 + "=Tiled:2,0,miopenConvolutionBwdDataAlgoImplicitGEMM\n" +             //
            weights_key + "=Tiled:4e-05,5000000000,miopenConvolutionBwdWeightsAlgoImplicitGEMM\n" +  //
            forward_key +
            "=Tiled:0.125,0,miopenConvolutionFwdAlgoImplicitGEMM;Plain:0.75,0,miopenConvolutionFwdAlgoDirect\n");
  CHECK(bytes_of(paths[1]) ==
        "2x16x7x7x1x1x1x1x8x4x0x0x0x2x2x0x1x1x0x0x1xNCHWxFP32xB=Tiled:32,2\n"
        "2x16x7x7x1x1x1x1x8x4x0x0x0x2x2x0x1x1x0x0x1xNCHWxFP32xW=Tiled:8,8\n"
        "2x8x14x14x1x1x1x1x16x4x0x0x0x2x2x0x1x1x0x0x1xNCHWxFP32xF=Tiled:64,4\n");
  CHECK_CONTAINS(log, "MIOpen ignores the farm's own solvers");
  CHECK_CONTAINS(log, "left out 1 record");
  CHECK_CONTAINS(log, "gets the config 32,2 of the one with the most time at stake, " + backward_from_14);
}

TEST_CASE("the problem that the application calls most can win a shared perf key, in any order") {
  const miopen::Entry rare{backward_from_14, "Tiled", miopen::Entry::Found{Millis{2}}, "rare"};
  const miopen::Entry common{backward_from_13, "Tiled", miopen::Entry::Found{Millis{1}}, "common"};
  for (const bool rare_first : {false, true}) {
    miopen::TableBuilder assembly;
    if (rare_first) assembly.add(rare, 1);
    assembly.add(common, 3);
    if (!rare_first) assembly.add(rare, 1);
    CHECK(assembly.finish().perf.begin()->second.at(0).config == "common");
  }
}

TEST_CASE("a heavy problem whose default won keeps a light one's config off their shared perf key") {
  miopen::TableBuilder assembly;
  assembly.add({backward_from_14, "Tiled", miopen::Entry::Found{Millis{2}}, std::nullopt, Origin::measured}, 100);
  assembly.add({backward_from_13, "Tiled", miopen::Entry::Found{Millis{1}}, "light", Origin::measured}, 1);
  miopen::TableBuilder over_import = assembly;
  CHECK_CONTAINS(logged_by([&] { CHECK(assembly.finish().perf.empty()); }), "gets the config (the default)");
  over_import.add({backward_from_13, "Tiled", std::nullopt, "installed"});
  CHECK(over_import.finish().perf.begin()->second.at(0).config == "installed");
}

TEST_CASE("only an AMD GPU's files get a name that MIOpen looks for") {
  CHECK(miopen::base_name({Backend::hip, "gfx906", 64}) == "gfx906_64");
  CHECK(miopen::base_name({Backend::miopen, "gfx942:sramecc+:xnack-", 304}) == "gfx942130");
  CHECK(miopen::base_name({Backend::hip, "gfx90a:xnack+", 110}) == "gfx90a_xnack6e");
  CHECK(miopen::base_name({Backend::miopen, "gfx90a:xnack+", 0}) == "gfx90a_xnack");
  CHECK(miopen::base_name({Backend::replay, "gfx90a", 104}) == "replay_gfx90a_104");
  CHECK(miopen::base_name({Backend::host, "x86-64", 2}) == "host_x86_64_2");
}

TEST_CASE("no MIOpen file is written for what it cannot hold") {
  const ScratchFolder folder;
  SystemDb db = sample();
  db.records.at(1).config = "a;b";
  CHECK_CONTAINS(message_of<InputError>([&] { write_miopen_text(db, folder.path()); }), "a;b");
  CHECK(fs::is_empty(folder.path()));
  db.records = {db.records.back()};
  CHECK(miopen::tables_of(stream_of(db)).find.empty());
}
