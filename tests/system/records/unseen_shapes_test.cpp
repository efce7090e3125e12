#include <random>

#include "spec/problem/builtin.h"
#include "spec/solver/instance.h"
#include "spec/solver/manifest.h"
#include "spec/solver/sizes.h"
#include "sysdb/library/user_db.h"
#include "tests/system/records/project.h"

namespace tunefarm::test {
namespace {

std::vector<std::int64_t> awkward_lengths(const Project& project, std::int64_t tuned, std::string_view config) {
  const ScratchFolder folder;
  const auto solver = load_solver(project.write(folder.path()));
  std::vector<std::int64_t> lengths;
  for (const Problem& each : awkward_problems(solver, make_problem(solver->primitive, {{"n", tuned}}), {}, config))
    lengths.push_back(each.fields.at("n").integer());
  return lengths;
}

}  // namespace

TEST_CASE("a shape that was never tuned gets only a config that passed on awkward shapes") {
  Desk desk;
  // 32 leaves out the tail, and is the default.
  Project project{.blocks = "[32, 16]", .grid = "max(1, n // BLOCK) if BLOCK == 32 else ceil_div(n, BLOCK)"};
  desk.ship(project);
  CHECK(desk.answer("map n=100") == "Map 16 default");

  project.grid = "max(1, n // BLOCK)";
  CHECK_CONTAINS(desk.tune(project, {"--out", desk.db}).err, "is served only for the shapes that it was tuned for");
  CHECK_CONTAINS(desk.answer("map n=256"), "system");
  CHECK_CONTAINS(desk.answer("map n=100"), "Map 32 failed on map n=");

  // An application's own choice stands only where a record vouches for it.
  const SystemDb db = read_native(fs::directory_iterator { desk.db } -> path());
  const fs::path user_db = desk.folder() / "user.db";
  for (const char* problem : {"map n=100", "map n=256"}) {
    library::UserDb{user_db, db.target}.save({.problem = problem,
                                              .winner = "Map",
                                              .solver = {{db.solvers.at(0)->content_hash, db.records.at(0).config}},
                                              .time = Millis{1},
                                              .chosen_at = "2999-01-01T00:00:00Z"});
  }
  CHECK_CONTAINS(desk.answer("map n=100", {"--user-db", user_db}), "failed on map n=");
  CHECK(desk.answer("map n=256", {"--user-db", user_db}) == fmt::format("Map {} user", db.records.at(0).config));

  // Once the manifest says what the kernel needs, the shapes that it admits are served.
  project.keys = R"(applicable = ["n % 32 == 0"])";
  project.kernel = "x[i] + x[i]";
  desk.ship(project);
  CHECK(desk.answer("map n=96") == "Map 32 default");
}

TEST_CASE("a config that was found wrong is not served after pruning") {
  Desk desk;
  // No awkward shape shows this.
  const Project project{.kernel = "BLOCK == 16 && n == 256 ? 0 : 2 * x[i]", .problems = R"(["map n=64", "map n=256"])"};
  REQUIRE(desk.tune(project).status == 0);
  REQUIRE(desk.run({"prune", "--trials", "--older-than", "1ms"}).status == 0);
  REQUIRE(desk.run({"export", "--all", "--out", desk.db}).status == 0);
  CHECK(desk.answer("map n=512") == "Map 32 default");
}

TEST_CASE("a count is the same however it is spelled, and has no fraction") {
  Desk desk;
  desk.ship({.blocks = "[16]", .problems = R"(["map n=1e2", "map n=100"])"});
  CHECK(Desk::problems_in(desk.db) == "map n=100");
  CHECK(desk.answer("map n=100.0") == "Map 16 system");
  CHECK_CONTAINS(desk.answer("map n=64.5"), "write a whole number");

  const auto tensor = [](const char* size) {
    return TensorSpec{"x", Expression{"1"}, Expression{size}, Expression{"1"}};
  };
  const Primitive primitive{.name = "p",
                            .fields = {"rows", "cols", "share", "alpha"},
                            .derived = {{"quads", Expression{"cols // 4"}}},
                            .tensors = {tensor("rows * quads"), tensor("ceil(rows * share)")}};
  CHECK(make_problem(primitive, {{"rows", 512.0}, {"cols", 8.0}, {"share", 1.0}, {"alpha", 2.0}}).key ==
        "p rows=512 cols=8 share=1.0 alpha=2.0");
  CHECK_CONTAINS(
      message_of([&] { make_problem(primitive, {{"rows", 512}, {"cols", 64.5}, {"share", 0.5}, {"alpha", 2}}); }),
      "cols is 64.5");
}

TEST_CASE("awkward shapes are tiny, prime and just past a tile, as far as the manifest admits") {
  CHECK(awkward_lengths({}, 4096, "32") == std::vector<std::int64_t>{1, 3, 67, 4097, 8209});
  CHECK(awkward_lengths({.keys = R"(constraints = ["n % BLOCK == 0"])"}, 4096, "32") ==
        std::vector<std::int64_t>{32, 96, 2144, 4128, 8224});
  CHECK(awkward_lengths({.keys = R"(applicable = ["32 <= n <= 1024"])"}, 1024, "32") ==
        std::vector<std::int64_t>{33, 49, 67, 1023});
  CHECK(awkward_lengths({.keys = R"(applicable = ["n == 64"])"}, 64, "32").empty());
}

TEST_CASE("every awkward shape is valid for its config, and keeps the fields that are no sizes") {
  std::mt19937 random{7};
  const auto length = [&] { return std::uniform_int_distribution<std::int64_t>{32, 700}(random); };
  const auto solver = find_builtin_solver("GemmTiled");
  for (int round = 0; round < 10; ++round) {
    const Problem tuned = make_builtin_problem(
        "gemm", {{"m", length()}, {"n", length()}, {"k", length()}, {"trans_a", round % 2}, {"dtype", "fp16"}});
    const std::string config = serialize(Instance{solver, tuned, {}}.default_config().value());
    const std::vector<Problem> shapes = awkward_problems(solver, tuned, {}, config);
    INFO(tuned.key);
    CHECK(shapes.size() >= 8);
    const std::string fixed = fixed_fields(tuned, shapes);
    CHECK(fixed == fmt::format("alpha=1 beta=0 dtype=fp16 trans_a={} trans_b=0", round % 2));
    for (const Problem& shape : shapes) CHECK(Instance{solver, shape, {}}.accepts(config));
    CHECK_FALSE(has_fixed_fields(make_builtin_problem("gemm", {{"m", 5}, {"n", 5}, {"k", 5}}), fixed));
  }
}

}  // namespace tunefarm::test
