#include "search/prediction/training.h"
#include "sysdb/sqlite.h"
#include "tests/sysdb/library/invented_db.h"

using namespace tunefarm;
using namespace tunefarm::test;

namespace {

// From one tuned shape for each of `bests`, at which it has a record and so a build.
void add_model(InventedDb& invented, const char* id, const std::map<std::string, std::string>& bests, double time_ms) {
  const auto solver = find_builtin_solver(id);
  std::vector<TunedShape> shapes;
  for (const auto& [problem, config] : bests) {
    TunedShape& shape = shapes.emplace_back(untuned_shape(solver, Problem::from_key(problem), mi210).value());
    shape.best = config;
    shape.times[config] = invented.add(problem, solver, config, time_ms).time;
  }
  SolverModel& model = invented.db.models.emplace_back(fit_shapes(shapes, {}, {}, mi210.compute_units));
  model.solver = id;
  model.solver_bundle = solver->bundle.hash();
  model.toolchain = invented.toolchain;
  model.method = GuessMethod::nearest_shape;
}

}  // namespace

TEST_CASE("an unseen shape gets the fastest prediction that fits its limits") {
  const ScratchFolder folder;
  InventedDb invented;
  const std::string small = gemm(64, 64, 512);
  const std::string large = gemm(2048, 2048, 512);
  add_model(invented, "GemmTiled", {{small, "16,16,8,2,2"}, {large, "128,128,8,8,8"}}, 3);
  add_model(invented, "GemmSplitK", {{small, "32,32,8,2,2,8"}, {large, "128,64,8,8,8,2"}}, 1);
  {
    const api::Library library{invented.write(folder.path())};
    const api::Answer* answer = library.lookup(gemm(70, 60, 500));
    REQUIRE(told(answer) == "GemmSplitK 32,32,8,2,2,8 prediction");
    CHECK(api::code(*answer) == InventedDb::code_of("GemmSplitK", answer->config));
    CHECK(answer->time_ms > 0);
    CHECK(told(library.lookup(gemm(2000, 2100, 500))) == "GemmSplitK 128,64,8,8,8,2 prediction");
    CHECK(told(library.lookup(gemm(2000, 2100, 500), {0})) == "GemmTiled 128,128,8,8,8 prediction");
    CHECK(told(library.lookup(gemm(70, 60, 20))) == "GemmTiled 16,16,8,2,2 prediction");
    CHECK(library.counts().prediction == 4);
  }
  invented.db.objects.erase(hash_of(InventedDb::code_of("GemmSplitK", "128,64,8,8,8,2")));
  const api::Library library{invented.write(folder.path())};
  CHECK(library.lookup(gemm(2000, 2100, 500))->code_hash == nullptr);
  CHECK(told(library.lookup(gemm(2000, 2100, 500), {.need_code = true})) == "GemmSplitK 32,32,8,2,2,8 prediction");
}

TEST_CASE("a damaged model is passed over, and the others still predict") {
  const ScratchFolder folder;
  InventedDb invented;
  add_model(invented, "GemmTiled", {{gemm(64, 64, 512), "16,16,8,2,2"}}, 3);
  add_model(invented, "GemmSplitK", {{gemm(64, 64, 512), "32,32,8,2,2,8"}}, 1);
  for (const char* damage : {"content = '{'", "content = 7", "checksum = 0", "bundle_hash = ''"}) {
    INFO(damage);
    const api::Options options = invented.write(folder.path());
    sqlite::Database::open_copy(options.system_dbs[0])
        .execute(fmt::format("UPDATE model SET {} WHERE solver = 'GemmSplitK'", damage));
    CHECK(told(api::Library{options}.lookup(gemm(70, 60, 500))) == "GemmTiled 16,16,8,2,2 prediction");
    CHECK_CONTAINS(message_of([&] { read_native(options.system_dbs[0]); }), "damaged");
  }
}
