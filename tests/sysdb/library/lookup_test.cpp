#include <tunefarm/host.h>

#include <bit>

#include "common/base/process.h"
#include "common/base/random.h"
#include "miopen/logs/problem_list.h"
#include "tests/sysdb/library/invented_db.h"

using namespace tunefarm;
using namespace tunefarm::test;

namespace {

std::shared_ptr<const Solver> write_rowsum(const fs::path& folder, const std::string& old_text = "",
                                           const std::string& new_text = "") {
  for (const char* name : {"rowsum.toml", "rowsum.hip"}) {
    std::string text = read_file(source_path("examples/rowsum") / name, 1 << 20);
    if (const auto at = text.find(old_text); at != std::string::npos) text.replace(at, old_text.size(), new_text);
    write_file(folder / name, text);
  }
  return load_solver(folder / "rowsum.toml");
}

std::vector<std::pair<std::string, std::int64_t>> weights_in(const fs::path& log) {
  ProblemList list{{}, std::nullopt};
  list.add_file(log);
  std::vector<std::pair<std::string, std::int64_t>> weights;
  for (const WeightedProblem& each : list.problems()) weights.emplace_back(each.problem.key, each.weight);
  return weights;
}

}  // namespace

TEST_CASE("a lookup gives the fastest record within the workspace limit, with its launch and code") {
  const ScratchFolder folder;
  const api::Library library{two_gemm_records().write(folder.path())};
  const api::Answer* best = library.lookup("gemm k=512 n=128 m=128");
  REQUIRE(told(best) == "GemmSplitK 32,32,16,2,4,8 system");
  CHECK(best->problem == gemm(128, 128, 512));
  CHECK(best->time_ms == 1);
  CHECK(best->workspace_bytes == 4 * 32 * 128 * 128);
  CHECK(api::code(*best) == InventedDb::code_of("GemmSplitK", best->config));
  REQUIRE(best->kernel_count == 2);
  const api::Kernel& second = *best->kernels[1];
  CHECK(second.symbol == std::string{"kernel_1"});
  CHECK(second.grid[0] == 64);
  CHECK(second.block[0] == 256);

  struct {
    const void* workspace;
    const void* c;
    std::uint32_t size;
    float alpha, beta;
  } expected{&folder, &library, 128 * 128, 1, 0};
  const std::vector<char> packed = api::pack_arguments(second, {{"c", &library}, {"a", best}, {"workspace", &folder}});
  CHECK(std::string_view{packed.data(), packed.size()} == std::string_view{reinterpret_cast<char*>(&expected), 28});
  CHECK_CONTAINS(message_of([&] { api::pack_arguments(second, {{"c", &library}}); }), "needs the buffer 'workspace'");

  CHECK(told(library.lookup(best->problem, {best->workspace_bytes - 1})) == "GemmTiled 32,64,8,4,4 system");
  CHECK(library.lookup(best->problem, {best->workspace_bytes}) == best);
  CHECK(library.lookup(best->problem, {0}) == library.lookup(best->problem, {1000}));
  CHECK(library.counts().hits == 5);
  CHECK(library.counts().misses == 0);
}

TEST_CASE("a shape with no record gets a default, or a recorded config where code is needed") {
  const ScratchFolder folder;
  const api::Library library{two_gemm_records().write(folder.path())};
  const api::Answer* usual = library.lookup(gemm(100, 100, 16));
  CHECK(told(usual) == "GemmTiled 64,64,16,4,4 default");
  CHECK(usual->code_hash == nullptr);
  CHECK(status_of([&] { api::code(*usual); }) == TUNEFARM_NO_ANSWER);
  CHECK_CONTAINS(api::source(*usual).text, "#define TILE_M 64");

  const api::Answer* compiled = library.lookup(gemm(100, 100, 16), {.need_code = true});
  REQUIRE(told(compiled) == "GemmTiled 32,64,8,4,4 default");
  CHECK(api::code(*compiled) == InventedDb::code_of("GemmTiled", "32,64,8,4,4"));
  // Its tiles are too large for the first, and its code is for another type than the second's.
  CHECK(told(library.lookup(gemm(8, 8, 16), {.need_code = true})) == "none");
  CHECK(told(library.lookup("gemm m=100 n=100 k=16 dtype=fp16", {.need_code = true})) == "none");
  CHECK_CONTAINS(tunefarm_last_error(), "with a code object");

  CHECK_CONTAINS(told(library.lookup("64-56-56-3x3-64-56-56-1-1x1-1x1-1x1-0-NCHW-FP32-F")), "Conv");
  CHECK(told(library.lookup("unheard_of size=3")) == "none");
  const tunefarm_counts counts = library.counts();
  CHECK(std::tuple{counts.hits, counts.misses, counts.by_default, counts.unanswered} == std::tuple{0U, 6U, 3U, 3U});
}

TEST_CASE("a sibling's record is launched for the device's own compute units, and no other processor's is used") {
  const ScratchFolder folder;
  const std::string problem = gemm(1024, 1024, 512);
  for (const auto& [arch, units, config] : {std::tuple{"gfx90a", 104, "64,64,8,4,4,2"},
                                            {"gfx90a", 60, "64,64,32,4,4,2"},
                                            {"gfx942", 110, "64,64,16,4,4,3"}}) {
    InventedDb invented{.db = {.target = {Backend::hip, arch, units, "Card"}}};
    invented.add(problem, "GemmStreamK", config, 1);
    std::ignore = invented.write(folder.path());
  }
  const auto open = [&](const char* arch, int units) {
    return api::Library{{.system_dbs = {folder.path()}, .arch = arch, .compute_units = units}};
  };
  const api::Library library = open("gfx90a:xnack-", 110);
  const api::Answer* answer = library.lookup(problem, {.need_code = true});
  REQUIRE(told(answer) == "GemmStreamK 64,64,8,4,4,2 sibling");
  CHECK(answer->kernels[0]->grid[0] == 2 * 110);
  CHECK(told(open("gfx90a", 60).lookup(problem)) == "GemmStreamK 64,64,32,4,4,2 system");
  CHECK_CONTAINS(told(open("gfx1100", 48).lookup(problem)), "default");
  CHECK_CONTAINS(message_of([&] { open("gfx90a", 0); }), "give the device's arch, compute units and product");
  CHECK_CONTAINS(message_of([&] { open("MI210", 0); }), "is not an architecture");
}

TEST_CASE("a sibling's code is not used where the compute units are compiled in") {
  const ScratchFolder folder;
  InventedDb invented;
  const auto solver = write_rowsum(folder.path(), "[primitive]", "macros.UNITS = 'device.compute_units'\n[primitive]");
  invented.add("rowsum rows=8 cols=1024", solver, "128,2", 1);
  api::Options options = invented.write(folder.path());
  CHECK(api::Library{options}.lookup("rowsum rows=8 cols=1024")->code_hash != nullptr);
  options.compute_units = 110;
  const api::Library library{options};
  CHECK(told(library.lookup("rowsum rows=8 cols=1024")) == "RowSum 128,2 sibling");
  CHECK(library.lookup("rowsum rows=8 cols=1024")->code_hash == nullptr);
}

TEST_CASE("an answer gives its parameters by name, and packs a tensor that is passed by value") {
  const ScratchFolder folder;
  write_file(folder.path() / "k.hip", "__global__ void k(float a, float* y) {}");
  write_file(folder.path() / "k.toml", R"toml(
format = 1
id = "K"
algorithm = "direct"
params = [{ name = "N", values = [64] }, { name = "R", values = [0.5] }, { name = "S", values = ["8"] },
          { name = "B", values = [true] }]
kernels = [{ file = "k.hip", name = "k", block = [1], grid = [1], args = ["f32(*a)", "y"] }]
[primitive]
name = "k"
fields = []
verify = false
tensors = { a = { type = "fp32", size = 1 }, y = { type = "fp32", size = 1, role = "output" } }
)toml");
  InventedDb invented;
  invented.add("k", load_solver(folder.path() / "k.toml"), "64,0.5,8,1", 1);
  const api::Library library{invented.write(folder.path())};
  const api::Answer& answer = *library.lookup("k");
  std::string listed;
  for (const auto& [name, text, kind, integer, real] : api::parameters(answer)) {
    listed += fmt::format("{}={} {} {} {};", name, text, static_cast<int>(kind), integer, real);
  }
  CHECK(listed == "N=64 0 64 64;R=0.5 1 0 0.5;S=8 2 0 0;B=1 3 1 1;");

  const float a = 2.5;
  const std::vector<char> packed = api::pack_arguments(*answer.kernels[0], {{"a", &a}, {"y", nullptr}});
  REQUIRE(packed.size() == 16);
  CHECK(std::bit_cast<float>(std::array{packed[0], packed[1], packed[2], packed[3]}) == a);
}

TEST_CASE("a record is used only with its own version of the source, and while its config is valid") {
  const ScratchFolder folder;
  InventedDb invented;
  invented.add("rowsum rows=8 cols=1024", write_rowsum(folder.path()), "128,2", 1);
  for (const char* config : {"64,1", "256,8"}) invented.add_probe(*invented.db.solvers[0], config);
  api::Options options = invented.write(folder.path());
  options.manifests = {folder.path() / "rowsum.toml"};
  const auto after_edit = [&](const std::string& old_text, const std::string& new_text) {
    write_rowsum(folder.path(), old_text, new_text);
    return told(api::Library{options}.lookup("rowsum cols=1024 rows=8"));
  };
  CHECK(after_edit("128, 256", "128, 256, 512") == "RowSum 128,2 system");
  CHECK(after_edit("__global__", "/* edited */ __global__") == "none");
  CHECK(after_edit("UNROLL <= cols", "UNROLL <= 128") == "RowSum 64,1 default");
  CHECK(after_edit("UNROLL <= cols", "UNROLL == 2048") == "RowSum 256,8 default");
  CHECK(after_edit("cols >= 32", "cols < 32") == "none");
}

TEST_CASE("records that an application cannot launch are never answers") {
  const ScratchFolder folder;
  InventedDb invented;
  const auto command = load_solver(source_path("examples/command/transpose.toml"));
  std::string problem = command->primitive.name;
  for (const std::string& field : command->primitive.fields) problem += fmt::format(" {}=256", field);
  const Instance instance{command, Problem::from_key(problem), mi210};
  invented.add(problem, command, serialize(instance.default_config().value()), 1);
  CHECK(told(api::Library{invented.write(folder.path())}.lookup(problem)) == "none");

  for (const Backend backend : {Backend::miopen, Backend::replay}) {
    InventedDb other = two_gemm_records();
    other.db.target.backend = backend;
    CHECK_CONTAINS(message_of([&] { api::Library{other.write(folder.path())}; }), "no kernels for an application");
  }
  CHECK_CONTAINS(told(api::Library{{.system_dbs = {folder.path()}}}.lookup(gemm(128, 128, 512))), "default");
}

TEST_CASE("an answer's source compiles, and runs on the CPU") {
  const ScratchFolder folder;
  InventedDb invented{.db = {.target = {Backend::host, "x86-64", 1}}};
  invented.add("rowsum rows=8 cols=1024", write_rowsum(folder.path()), "128,2", 1);
  invented.add_probe(*invented.db.solvers[0], "64,1");
  const api::Library library{invented.write(folder.path())};
  const api::Answer& answer = *library.lookup("rowsum rows=2 cols=100");
  tunefarm_host_program* program = nullptr;
  CHECK(tunefarm_host_load(&answer, nullptr, 0, &program) == TUNEFARM_NO_ANSWER);
  CHECK(tunefarm_host_load(&answer, "no object", 9, &program) == TUNEFARM_BAD_INPUT);

  const tunefarm_source& source = api::source(answer);
  write_file(folder.path() / "unit.cpp", source.text);
  Command compile{{"g++", folder.path() / "unit.cpp", "-o", folder.path() / "unit.so"}};
  compile.arguments.insert(compile.arguments.end(), source.options, source.options + source.option_count);
  REQUIRE(run_to_end(compile).output.empty());
  const std::string code = read_file(folder.path() / "unit.so", largest_code_object);
  REQUIRE(tunefarm_host_load(&answer, code.data(), code.size(), &program) == TUNEFARM_OK);
  std::vector<float> x(200, 3);
  x[150] = 10;
  std::vector<float> y(2);
  const std::vector<api::Buffer> buffers{{"x", x.data()}, {"y", y.data()}};
  CHECK(tunefarm_host_run(program, buffers.data(), 1) == TUNEFARM_BAD_INPUT);
  CHECK_CONTAINS(tunefarm_host_last_error(), "needs the buffer 'y'");
  CHECK(tunefarm_host_run(program, buffers.data(), 2) == TUNEFARM_OK);
  CHECK(y == std::vector<float>{300, 307});
  tunefarm_host_unload(program);
}

TEST_CASE("the miss log is a problem list whose weights grow with the misses, within its size") {
  const ScratchFolder folder;
  api::Options options = two_gemm_records().write(folder.path());
  options.miss_log = folder.path() / "misses.txt";
  options.miss_log_bytes = 2000;
  const std::string conv = "64-56-56-3x3-64-56-56-1-1x1-1x1-1x1-0-NCHW-FP32-F";
  write_file(options.miss_log, "gemm m=1 n=1 k=1");
  const api::Library library{options};
  for (int call = 0; call < 100; ++call) {
    for (const std::string& problem : {gemm(128, 128, 512), call % 2 == 0 ? gemm(7, 8, 9) : "gemm m=7 n=8 k=9"}) {
      REQUIRE(library.lookup(problem) != nullptr);
    }
  }
  REQUIRE(library.lookup(conv) != nullptr);
  CHECK(weights_in(options.miss_log) == decltype(weights_in("")){{gemm(1, 1, 1), 1}, {gemm(7, 8, 9), 7}, {conv, 1}});

  fs::remove(options.miss_log);
  for (int m = 10; m < 100; ++m) REQUIRE(library.lookup(gemm(m, 8, 9)) != nullptr);
  CHECK(fs::file_size(options.miss_log) <= 2000);
  CHECK(weights_in(options.miss_log).size() + library.counts().unlogged == 90);
  CHECK(library.counts().unlogged > 0);

  options.miss_log = options.system_dbs[0];
  CHECK_CONTAINS(message_of([&] { api::Library{options}; }), "it is not text");
}

TEST_CASE("a user's problem gets no guess unless its tensors have whole sizes") {
  const ScratchFolder folder;
  const auto answer_to = [&](const std::string& size, const char* fields) {
    InventedDb invented;
    invented.add("rowsum rows=8 cols=1024", write_rowsum(folder.path(), "rows * cols", size), "128,2", 1);
    invented.add_probe(*invented.db.solvers[0], "64,1");
    return told(api::Library{invented.write(folder.path())}.lookup(fmt::format("rowsum {}", fields)));
  };
  for (const char* fields : {"rows=3 cols=64.5", "rows=512 cols=64.5", "rows=0.5 cols=64"}) {
    CHECK_CONTAINS(message_of([&] { answer_to("rows * cols", fields); }), "write a whole number");
  }
  for (const char* fields : {"rows=-1 cols=64", "rows=2 cols=1e300", "rows=2 cols=many"}) {
    INFO(fields);
    CHECK(answer_to("rows * cols", fields) == "none");
  }
  CHECK(answer_to("rows * cols", "rows=512 cols=64") == "RowSum 64,1 default");
  CHECK(answer_to("ceil(rows * cols)", "rows=3 cols=64.5") == "RowSum 64,1 default");
}

TEST_CASE("bad calls give a status and a message") {
  const api::Library library{{}};
  const api::Answer* answer = nullptr;
  for (const char* problem : {"", "gemm m=0 n=1 k=1", "gemm m=1", "gemm m=1 n=1 k=1 q=2", "3-x", "gemm\nm=1"}) {
    CHECK(tunefarm_lookup(library.get(), problem, 0, 0, &answer) == TUNEFARM_BAD_INPUT);
  }
  CHECK(tunefarm_lookup(library.get(), nullptr, 0, 0, &answer) == TUNEFARM_BAD_INPUT);
  CHECK(tunefarm_lookup(nullptr, "gemm m=1 n=1 k=1", 0, 0, &answer) == TUNEFARM_BAD_INPUT);
  CHECK(tunefarm_lookup(library.get(), "gemm m=1 n=1 k=1", 0, 2, &answer) == TUNEFARM_BAD_INPUT);
  CHECK_CONTAINS(tunefarm_last_error(), "unknown flag");

  struct {
    tunefarm_options options;
    std::int64_t later_member;
  } grown{};
  tunefarm_library* opened = nullptr;
  CHECK(tunefarm_open(&grown.options, &opened) == TUNEFARM_BAD_INPUT);
  grown.options.size = sizeof grown;
  CHECK(tunefarm_open(&grown.options, &opened) == TUNEFARM_OK);
  tunefarm_close(opened);
  grown.later_member = 1;
  CHECK(tunefarm_open(&grown.options, &opened) == TUNEFARM_BAD_INPUT);
  CHECK(opened == nullptr);
}

TEST_CASE("a foreign, truncated or newer file is refused, and a damaged one never gives a wrong record") {
  const ScratchFolder folder;
  InventedDb invented;
  const std::string problem = "rowsum rows=8 cols=1024";
  invented.add(problem, write_rowsum(folder.path()), "128,2", 1);
  const api::Options options = invented.write(folder.path());
  const std::string whole = read_file(options.system_dbs[0], 1 << 20);
  const auto outcome_with = [&](const std::string& content) -> std::string {
    write_file(options.system_dbs[0], content);
    try {
      const api::Library library{options};
      const api::Answer* answer = library.lookup(problem, {.need_code = true});
      if (answer == nullptr || answer->origin != TUNEFARM_FROM_SYSTEM_DB) return "no record";
      return fmt::format("{} {} {}", told(answer), answer->kernels[0]->symbol, api::code(*answer));
    } catch (const api::Error& error) {
      REQUIRE(error.status() == TUNEFARM_BAD_FILE);
      return fmt::format("refused: {}", error.what());
    }
  };
  const std::string right = "RowSum 128,2 system kernel_0 code of RowSum 128,2";
  REQUIRE(outcome_with(whole) == right);
  for (const char* foreign : {"", "some text\n"}) CHECK_CONTAINS(outcome_with(foreign), "not a tunefarm system DB");
  for (const std::size_t size : {std::size_t{100}, whole.size() / 2, whole.size() - 1}) {
    CHECK_CONTAINS(outcome_with(whole.substr(0, size)), "truncated");
  }
  CHECK_CONTAINS(outcome_with(std::string{whole}.replace(63, 1, "\3")), "use a newer tunefarm");
  CHECK_CONTAINS(outcome_with(std::string{whole}.replace(whole.find("RowSum128,2"), 11, "RowSum128,4")), "checksum");
  CHECK_CONTAINS(outcome_with(std::string{whole}.replace(whole.find("kernel_0"), 8, "kernel_1")), "checksum");

  Random random{1};
  int refused = 0;
  for (int round = 0; round < 400; ++round) {
    std::size_t at = random.below(whole.size());
    // Most of a small file is empty.
    while (whole[at] == 0 && round % 8 != 0) at = random.below(whole.size());
    std::string damaged = whole;
    damaged[at] = static_cast<char>(damaged[at] ^ (1 + random.below(255)));
    const std::string outcome = outcome_with(damaged);
    refused += outcome.starts_with("refused") ? 1 : 0;
    if (!outcome.starts_with("refused") && outcome != "no record") CHECK(outcome == right);
  }
  CHECK(refused > 200);
}
