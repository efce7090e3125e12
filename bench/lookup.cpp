// Times libtunefarm on a system DB of 100,000 records of every built-in conv and gemm solver, beside a plain SQLite
// query with an Instance. The records' times and code are invented, and the models are as large as they can be.
// usage: bench-lookup

#include <tunefarm/tunefarm.hpp>

#include <cmath>
#include <ctime>
#include <thread>

#include "common/base/random.h"
#include "search/prediction/training.h"
#include "search/racing.h"
#include "spec/problem/builtin.h"
#include "spec/problem/conv.h"
#include "spec/solver/bound_solver.h"
#include "spec/solver/manifest.h"
#include "sysdb/native.h"
#include "sysdb/sqlite.h"

namespace {
std::size_t allocations = 0;
}

[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc{};
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

namespace tunefarm {
namespace {

constexpr std::size_t record_count = 100000;
constexpr std::size_t sample_count = 2000;
const Target gpu{Backend::hip, "gfx942:sramecc+:xnack-", 304, "AMD Instinct MI300X"};
const Toolchain toolchain{"hiprtc 6.3.42134 prelude 01234567", "HIP 6.3.42134"};

using Keys = std::vector<std::string>;

class NewProblems {
 public:
  Problem next(bool conv) {
    for (;;) {
      Problem problem = conv ? any_conv() : any_gemm();
      if (seen_.insert(problem.key).second) return problem;
    }
  }
  Keys keys(bool conv) {
    Keys all;
    while (all.size() < sample_count) all.push_back(next(conv).key);
    return all;
  }

 private:
  std::int64_t up_to(std::uint64_t most) { return static_cast<std::int64_t>(1 + random_.below(most)); }
  Problem any_gemm() {
    return make_builtin_problem("gemm", {{"m", up_to(4096)}, {"n", up_to(4096)}, {"k", up_to(4096)}});
  }
  Problem any_conv() {
    ConvProblem conv{.n = up_to(64), .c = 8 * up_to(32), .k = 8 * up_to(32)};
    if (up_to(10) == 1) conv.groups = conv.k = conv.c;
    const std::int64_t filter = up_to(3) == 1 ? 1 : 3;
    conv.axes[1] = conv.axes[2] = {7 * up_to(16), filter, filter / 2, up_to(4) == 1 ? 2 : 1};
    conv.direction = static_cast<Direction>(up_to(3) - 1);
    conv.x = conv.w = conv.y = {static_cast<ConvType>(up_to(2) - 1), static_cast<Layout>(up_to(2) - 1)};
    return to_problem(conv);
  }

  Random random_{1};
  std::set<std::string> seen_;
};

class Inventor {
 public:
  explicit Inventor(const std::shared_ptr<const Solver>& solver) : bound_{solver}, bundle_{solver->bundle.hash()} {}

  void add_record(const Problem& problem, SystemDb& db) {
    const auto values = bound_.primitive_values(problem, device_scope(gpu));
    BoundInstance instance{bound_, values.value_or(std::vector<Value>{})};
    if (!values || !instance.applies()) return;
    const Config config = pick(problem, instance, db);
    const Program program = instance.launches(config);
    Build build{hash_of(problem.key + bundle_.hex), add_object(db)};
    build.kernels.resize(program.launches.size(), {"_ZN18tunefarm_variant_36kernelEPKfS1_Pf"});
    db.builds.push_back(build);
    db.records.push_back({problem.key, bound_.solver()->id, serialize(config), bundle_, time_of(problem),
                          serialize(config), Millis{1}, program.workspace_bytes, Origin::measured, Verification::exact,
                          TimingMode::cold, toolchain, "2025-01-02T03:04:05Z", build.key});
    if (shapes_.size() == most_model_shapes) return;
    TunedShape& shape = shapes_.emplace_back(untuned_shape(bound_.solver(), problem, gpu).value());
    shape.best = serialize(config);
    shape.times[shape.best] = time_of(problem);
    for (const std::string& other : portfolio_) {
      if (shapes_.size() < 100 && shape.accepts(other)) shape.times[other] = time_of(problem);
    }
  }

  [[nodiscard]] SolverModel model() const {
    SolverModel model = fit_shapes(shapes_, portfolio_, {}, gpu.compute_units);
    std::tie(model.solver, model.solver_bundle, model.toolchain) = std::tie(bound_.solver()->id, bundle_, toolchain);
    return model;
  }

 private:
  Millis time_of(const Problem& problem) { return Millis{place_of(problem).work * (1 + random_.uniform()) / 1e10}; }

  // The configs of a compile share one.
  Hash add_object(SystemDb& db) {
    std::string code(40000, '\0');
    if (db.builds.size() % 8 != 0) return db.builds.back().object;
    for (std::size_t at = 0; at < 1000; ++at) code[at] = static_cast<char>(random_.next());
    return db.objects.emplace(hash_of(code), compress({code})).first->first;
  }

  Config pick(const Problem& problem, BoundInstance& quick, SystemDb& db) {
    if (portfolio_.size() < 8 && bound_.solver()->tunable()) {
      const Instance instance{bound_.solver(), problem, gpu};
      const Space space = instance.space();
      Space::Index index = 0;
      do index = random_.below(space.size());
      while (!space.is_valid(index));
      const Program program = instance.program(space.at(index));
      if (std::ranges::count(portfolio_, serialize(space.at(index))) == 0)
        portfolio_.push_back(serialize(space.at(index)));
      Build build{build_key(program, gpu, toolchain), add_object(db)};
      build.kernels.resize(program.launches.size(), {"kernel"});
      db.builds.push_back(build);
    }
    const auto config = bound_.parse_config(portfolio_.empty() ? "" : portfolio_[random_.below(portfolio_.size())]);
    return quick.accepts(config.value()) ? *config : quick.default_config().value();
  }

  BoundSolver bound_;
  Hash bundle_;
  Random random_{2};
  std::vector<std::string> portfolio_;
  std::vector<TunedShape> shapes_;
};

// `recorded` gets some keys of gemm and of conv.
SystemDb invent_db(NewProblems& problems, std::array<Keys, 2>& recorded) {
  SystemDb db{.target = gpu};
  std::vector<Inventor> inventors;
  for (const auto& solver : builtin_solvers()) {
    if (solver->primitive.name == "conv" || solver->primitive.name == "gemm")
      inventors.emplace_back(db.solvers.emplace_back(solver));
  }
  for (bool conv = false; db.records.size() < record_count; conv = !conv) {
    const Problem problem = problems.next(conv);
    for (Inventor& inventor : inventors) inventor.add_record(problem, db);
    if (recorded.at(conv).size() < sample_count) recorded.at(conv).push_back(problem.key);
  }
  for (const Inventor& inventor : inventors) db.models.push_back(inventor.model());
  return db;
}

template <class Call>
void time_each(std::string_view what, const Keys& keys, const Call& call) {
  std::vector<double> times;
  for (const std::string& key : keys) {
    const auto start = Clock::now();
    call(key);
    times.push_back(1000 * Millis{Clock::now() - start}.count());
  }
  std::ranges::sort(times);
  const auto at = [&](std::size_t percent) { return times[times.size() * percent / 100]; };
  fmt::print("{:<52} median {:7.1f} us, 90% {:7.1f}, 99% {:7.1f}\n", what, at(50), at(90), at(99));
}

void time_first(const std::string& what, const api::Options& options, const Keys& keys, tunefarm_origin origin) {
  const api::Library library{options};
  time_each(what, keys, [&](const std::string& key) {
    if (library.lookup(key)->origin != origin) throw Error{"{} has another origin than expected", key};
  });
}

void time_repeats(std::string_view name, const api::Options& options, const Keys& keys) {
  const api::Library library{options};
  for (const std::string& key : keys) std::ignore = library.lookup(key);
  std::array<double, 501> times{};
  const std::size_t before = allocations;
  for (double& time : times) {
    const auto start = Clock::now();
    for (const std::string& key : keys) std::ignore = library.lookup(key);
    time = 1e6 * Millis{Clock::now() - start}.count() / static_cast<double>(keys.size());
  }
  const std::size_t made = allocations - before;
  std::ranges::sort(times);
  fmt::print("{:<52} median {:7.1f} ns, {} allocations\n",
             fmt::format("{}: repeated, over {} problems", name, keys.size()), times[times.size() / 2], made);
  time_each(fmt::format("{}: fetching the code, 40 kB", name), keys,
            [&](const std::string& key) { api::code(*library.lookup(key)); });
}

void time_baseline(std::string_view name, const fs::path& path, const Keys& keys) {
  const sqlite::Database file = sqlite::Database::open_immutable(path);
  sqlite::Statement row = file.prepare("SELECT solver, config FROM record WHERE problem = ? ORDER BY time_ms LIMIT 1");
  const auto query = [&](const std::string& key) {
    if (!row.start({key}).next()) throw Error{"{} has no record", key};
  };
  time_each(fmt::format("{}: baseline, a prepared query alone", name), keys, query);
  time_each(fmt::format("{}: baseline, the query and an Instance's launch", name), keys, [&](const std::string& key) {
    query(key);
    const Instance instance{find_builtin_solver(row.text(0)), Problem::from_key(key), gpu};
    std::ignore = instance.program(instance.parse_config(row.text(1)).value());
  });
}

template <class Open>
void time_opening(std::string_view what, std::size_t runs, const Open& open) {
  std::vector<double> wall;
  std::vector<double> processor;
  while (wall.size() < runs) {
    const auto start = Clock::now();
    const std::clock_t used = std::clock();
    [[maybe_unused]] const auto opened = open();
    processor.push_back(1000.0 * static_cast<double>(std::clock() - used) / CLOCKS_PER_SEC);
    wall.push_back(Millis{Clock::now() - start}.count());
  }
  std::ranges::sort(wall);
  std::ranges::sort(processor);
  fmt::print("{:<52} median {:7.1f} ms, {:.1f} of processor time\n", what, wall[runs / 2], processor[runs / 2]);
}

void run() {
  const ScratchFolder folder;
  const std::array methods{GuessMethod::nearest_shape, GuessMethod::cost_model};
  const auto path_for = [&](GuessMethod method) { return folder.path() / name_of(method); };
  const fs::path path = path_for(methods[0]);
  NewProblems problems;
  std::array<Keys, 2> recorded;
  // A thread has a heap of its own, so the millions of blocks that this frees are not dealt out to the library.
  std::jthread{[&] {
    SystemDb db = invent_db(problems, recorded);
    for (const GuessMethod method : methods) {
      for (SolverModel& model : db.models) model.method = method;
      write_native(db, path_for(method));
    }
    fmt::print("{} records of {} solvers, {} MB\n", db.records.size(), db.solvers.size(),
               fs::file_size(path) / 1000000);
  }}.join();

  const api::Options options{.system_dbs = {path}};
  const std::array<std::string, 2> names{"gemm", "conv"};
  time_opening("opening", 11, [&] { return api::Library{options}; });
  time_opening("opening and a first prediction, which reads the models", 5,
               [&] { return api::Library{options}.lookup("gemm m=5000 n=5000 k=5000") != nullptr; });
  for (const bool conv : {false, true}) {
    time_baseline(names.at(conv), path, recorded.at(conv));
    time_first(names.at(conv) + ": first lookup of a record", options, recorded.at(conv), TUNEFARM_FROM_SYSTEM_DB);
    time_repeats(names.at(conv), options, recorded.at(conv));
    for (const GuessMethod method : methods) {
      time_first(fmt::format("{}: prediction by {}", names.at(conv), name_of(method)),
                 {.system_dbs = {path_for(method)}}, problems.keys(conv), TUNEFARM_FROM_PREDICTION);
    }
    time_first(names.at(conv) + ": by nearest_shape, with a miss log",
               {.system_dbs = {path}, .miss_log = folder.path() / "misses.txt"}, problems.keys(conv),
               TUNEFARM_FROM_PREDICTION);
  }
  time_opening("baseline, reading it whole", 1, [&] { return read_native(path); });
}

}  // namespace
}  // namespace tunefarm

int main() { tunefarm::run(); }
