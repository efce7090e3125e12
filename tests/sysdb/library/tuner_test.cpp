#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>
#include <thread>

#include "miopen/logs/problem_list.h"
#include "sysdb/sqlite.h"
#include "tests/sysdb/library/invented_db.h"

using namespace tunefarm;
using namespace tunefarm::test;

namespace {

std::string name_in(const api::Turn& turn) {
  return turn.answer() != nullptr ? fmt::format("{} {}", turn.answer()->solver, turn.answer()->config)
                                  : fmt::format("callable {}", turn.callable());
}

struct Tuned {
  std::string choice;
  std::set<std::string> timed;
  tunefarm_status status = TUNEFARM_OK;
};

// With invented times, by which `fastest` wins.
Tuned settle(const api::Tuner& tuner, const std::string& fastest) {
  Tuned tuned;
  while (tuned.choice.empty()) {
    const tunefarm_status status = tuner.run([&](api::Turn& turn) {
      if (turn.timed()) tuned.timed.insert(name_in(turn));
      if (!turn.timed()) tuned.choice = name_in(turn);
      turn.add_time(Millis{name_in(turn) == fastest ? 1 : 3});
    });
    tuned.status = std::max(tuned.status, status);
  }
  return tuned;
}

api::Tuning two_callables(const std::string& problem) { return {problem, 0, {}, {"first", "second"}}; }

// The child must not touch the test framework.
pid_t in_child(const std::function<void()>& action) {
  const pid_t child = fork();
  if (child == 0) _exit(message_of(action) == message_of([] {}) ? 0 : 1);
  return child;
}

int status_of_child(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

std::string first_cell(const fs::path& path, std::string_view sql) {
  const sqlite::Database file = sqlite::Database::open_shared(path);
  sqlite::Statement row = file.prepare(sql);
  return row.next() ? row.text(0) : "";
}

}  // namespace

TEST_CASE("online tuning settles on the fastest answer, which lookups then give until the farm has a later record") {
  const ScratchFolder folder;
  InventedDb invented = two_gemm_records();
  api::Options options = invented.write(folder.path());
  options.user_db = folder.path() / "new folder" / "user.db";
  const std::string problem = gemm(100, 100, 400);
  const std::string fastest = "GemmTiled 32,64,8,4,4";
  const api::Library library{options};
  CHECK_CONTAINS(told(library.lookup(problem)), "default");
  const Tuned tuned = settle({library, {problem}}, fastest);
  CHECK(tuned.timed.size() == 4);
  CHECK(tuned.choice == fastest);
  CHECK(told(library.lookup(problem)) == fastest + " user");

  const api::Library later{options};
  CHECK(told(later.lookup(problem, {.need_code = true})) == fastest + " user");
  CHECK(settle({later, {problem}}, "").timed.empty());
  CHECK(settle({later, {gemm(128, 128, 512)}}, "").timed.empty());
  api::Options other_device = options;
  other_device.compute_units = 110;
  CHECK_CONTAINS(told(api::Library{other_device}.lookup(problem)), "default");

  Record& record = invented.add(problem, "GemmTiled", "64,64,8,4,4", 1);
  std::ignore = invented.write(folder.path());
  CHECK(told(api::Library{options}.lookup(problem)) == fastest + " user");
  record.measured_at = "9999-01-01T00:00:00Z";
  std::ignore = invented.write(folder.path());
  CHECK(told(api::Library{options}.lookup(problem)) == "GemmTiled 64,64,8,4,4 system");
  CHECK(settle({api::Library{options}, {problem}}, "").choice == "GemmTiled 64,64,8,4,4");
}

TEST_CASE("a saved choice for another version of the source, or over the workspace limit, is not used") {
  const ScratchFolder folder;
  const api::Options options{.arch = "gfx90a:104", .user_db = folder.path() / "user.db"};
  const std::string problem = gemm(100, 100, 400);
  REQUIRE(settle({api::Library{options}, {problem}}, "GemmSplitK 64,64,16,4,4,4").timed.size() == 3);
  CHECK(told(api::Library{options}.lookup(problem)) == "GemmSplitK 64,64,16,4,4,4 user");
  CHECK(told(api::Library{options}.lookup(problem, {0})) == "GemmTiled 64,64,16,4,4 default");
  sqlite::Database::open_shared(options.user_db).execute("UPDATE choice SET content_hash = 'another'");
  CHECK_CONTAINS(told(api::Library{options}.lookup(problem)), "default");
}

TEST_CASE("a choice made under limits holds only within them") {
  const ScratchFolder folder;
  api::Options options = two_gemm_records().write(folder.path());
  options.user_db = folder.path() / "user.db";
  const std::string problem = gemm(128, 128, 512);
  const api::Library library{options};
  const auto tune = [&](api::Limits limits, const char* fastest) {
    return settle({library, {.problem = problem, .limits = limits, .callables = {"mine"}}}, fastest);
  };
  REQUIRE(tune({0}, "GemmTiled 32,64,8,4,4").timed.size() == 2);
  CHECK(told(library.lookup(problem)) == "GemmSplitK 32,32,16,2,4,8 system");
  CHECK(told(library.lookup(problem, {16})) == "GemmTiled 32,64,8,4,4 user");
  CHECK(told(library.lookup(problem)) == "GemmSplitK 32,32,16,2,4,8 system");
  CHECK(tune({}, "GemmSplitK 32,32,16,2,4,8").timed.size() == 2);
  CHECK(tune({16}, "").timed.empty());
  CHECK(tune({}, "").timed.empty());
}

TEST_CASE("a config that the farm saw go wrong is never guessed or tuned, though its own record stands") {
  const ScratchFolder folder;
  InventedDb invented;
  invented.add(gemm(128, 128, 512), "GemmTiled", "64,64,16,4,4", 2);
  const std::string unseen = gemm(100, 100, 400);
  REQUIRE(told(api::Library{invented.write(folder.path())}.lookup(unseen)) == "GemmTiled 64,64,16,4,4 default");
  invented.add(gemm(64, 64, 512), "GemmTiled", "32,64,8,4,4", 2);
  invented.db.rejected = {{find_builtin_solver("GemmTiled")->content_hash, "64,64,16,4,4"}};
  const api::Library library{invented.write(folder.path())};
  CHECK(told(library.lookup(unseen)) == "GemmTiled 32,64,8,4,4 default");
  CHECK(settle({library, {unseen}}, "GemmTiled 64,64,16,4,4").choice == "GemmTiled 32,64,8,4,4");
  CHECK(told(library.lookup(gemm(128, 128, 512))) == "GemmTiled 64,64,16,4,4 system");
}

TEST_CASE("callables compete with a record, and are tuned again when their names change") {
  const ScratchFolder folder;
  api::Options options = two_gemm_records().write(folder.path());
  options.user_db = folder.path() / "user.db";
  const auto tune = [&](std::vector<std::string> names, const char* fastest) {
    return settle({api::Library{options}, {.problem = gemm(128, 128, 512), .callables = std::move(names)}}, fastest);
  };
  CHECK(tune({"blas", "mine"}, "callable 1").timed ==
        std::set<std::string>{"callable 0", "callable 1", "GemmSplitK 32,32,16,2,4,8"});
  const Tuned reordered = tune({"mine", "blas"}, "");
  CHECK(reordered.timed.empty());
  CHECK(reordered.choice == "callable 0");
  CHECK(tune({"blas", "mine 2"}, "callable 0").timed.size() == 3);
  CHECK(status_of([&] { tune({"same", "same"}, ""); }) == TUNEFARM_BAD_INPUT);
}

TEST_CASE("only the marked region of a call is timed") {
  const api::Library library{{}};
  const api::Tuner tuner{library, two_callables("any text at all")};
  const auto rest = [] { std::this_thread::sleep_for(Millis{2}); };
  std::optional<std::size_t> choice;
  while (!choice) {
    tuner.run_one_of(
        [&](api::Turn& turn) {
          turn.region(rest);
          if (!turn.timed()) choice = 0;
        },
        [&](api::Turn& turn) {
          for (int count = 0; count < 3; ++count) rest();
          turn.region([] {});
          if (!turn.timed()) choice = 1;
        });
  }
  CHECK(choice == 1);
}

TEST_CASE("a rejected candidate gives way within the same call, even if it was the saved choice") {
  const ScratchFolder folder;
  const api::Library library{{.user_db = folder.path() / "user.db"}};
  REQUIRE(settle({library, two_callables("p")}, "callable 1").choice == "callable 1");
  const api::Tuner tuner{library, two_callables("p")};
  int done = 0;
  tuner.run_one_of([&](api::Turn& /*turn*/) { ++done; }, [](api::Turn& turn) { turn.reject(); });
  CHECK(done == 1);
  CHECK(first_cell(folder.path() / "user.db", "SELECT winner FROM choice").empty());
  CHECK(status_of([&] { tuner.run([](api::Turn& turn) { turn.reject(); }); }) == TUNEFARM_NO_ANSWER);
}

TEST_CASE("when a record is rejected the next answers compete, and the record stays the library's answer") {
  const ScratchFolder folder;
  api::Options options = two_gemm_records().write(folder.path());
  options.user_db = folder.path() / "user.db";
  const api::Library library{options};
  const std::string problem = gemm(128, 128, 512);
  const api::Tuner tuner{library, {problem}};
  std::vector<std::string> offered;
  tuner.run([&](api::Turn& turn) {
    offered.push_back(name_in(turn));
    if (offered.size() == 1) turn.reject();
  });
  REQUIRE(offered == std::vector<std::string>{"GemmSplitK 32,32,16,2,4,8", "GemmTiled 32,64,8,4,4"});
  const Tuned tuned = settle(tuner, offered[1]);
  CHECK(tuned.choice == offered[1]);
  CHECK(tuned.timed.size() > 1);
  CHECK(!tuned.timed.contains(offered[0]));
  CHECK(told(library.lookup(problem)) == offered[0] + " system");
  CHECK(!fs::exists(options.user_db));
  CHECK(status_of([&] { tuner.run([](api::Turn& turn) { turn.reject(); }); }) == TUNEFARM_NO_ANSWER);
}

TEST_CASE("a foreign or newer user DB is refused and left alone, and a choice that cannot be saved still holds") {
  const ScratchFolder folder;
  const api::Options options{.user_db = folder.path() / "user.db"};
  const api::Library library{options};
  settle({library, two_callables("p")}, "callable 1");
  const api::Tuner tuner{library, two_callables("q")};
  sqlite::Database::open_shared(options.user_db).execute("PRAGMA user_version = 2");
  CHECK_CONTAINS(message_of([&] { api::Library{options}; }), "its format is version 2");
  const Tuned tuned = settle(tuner, "callable 1");
  CHECK(tuned.status == TUNEFARM_BAD_FILE);
  CHECK(tuned.choice == "callable 1");

  write_file(options.user_db, "Notes that are dear to somebody.\n");
  for (const std::string& foreign : {options.user_db, two_gemm_records().write(folder.path()).system_dbs[0]}) {
    const std::string before = read_file(foreign, 1 << 20);
    CHECK(status_of([&] { api::Library{{.user_db = foreign}}; }) == TUNEFARM_BAD_FILE);
    CHECK(read_file(foreign, 1 << 20) == before);
  }
}

TEST_CASE("processes share a user DB and a miss log, and killing them loses no saved choice") {
  const ScratchFolder folder;
  const api::Options options{.user_db = folder.path() / "user.db", .miss_log = folder.path() / "misses.txt"};
  const api::Library library{options};
  REQUIRE(library.lookup(gemm(1, 1, 1)) != nullptr);
  const auto tune = [&](int process, int number) {
    const Tuned tuned = settle({library, two_callables(fmt::format("{} {}", process, number))}, "callable 1");
    if (tuned.status != TUNEFARM_OK) throw Error{"not saved"};
    return tuned.timed.size();
  };
  std::vector<pid_t> children;
  for (int process = 0; process < 4; ++process) {
    children.push_back(in_child([&] {
      for (int number = 0; number < 5; ++number) tune(process, number);
      for (int m = 2; m < 52; ++m) std::ignore = library.lookup(gemm(m, 1, 1));
    }));
  }
  for (const pid_t child : children) CHECK(status_of_child(child) == 0);
  ProblemList list{{}, std::nullopt};
  list.add_file(options.miss_log);
  CHECK(std::ranges::count(list.problems(), 4, &WeightedProblem::weight) == 50);

  for (int round = 0; round < 10; ++round) {
    const pid_t child = in_child([&] {
      for (int number = 0;; ++number) tune(100 + round, number);
    });
    // It is then in the middle of a save, or has just left one.
    const auto deadline = after(std::chrono::seconds{2});
    while (!fs::exists(options.user_db + "-journal") && Clock::now() < deadline) std::this_thread::yield();
    std::this_thread::sleep_for(Millis{0.2 * round});
    kill(child, SIGKILL);
    CHECK(WIFSIGNALED(status_of_child(child)));
    CHECK(tune(round % 4, round % 5) == 0);
    CHECK(tune(200, round) == 2);
  }
  CHECK(first_cell(options.user_db, "PRAGMA integrity_check") == "ok");
}

TEST_CASE("threads share a library and a tuner") {
  const ScratchFolder folder;
  api::Options options = two_gemm_records().write(folder.path());
  options.user_db = folder.path() / "user.db";
  options.miss_log = folder.path() / "misses.txt";
  const api::Library library{options};
  const api::Tuner tuner{library, {gemm(100, 100, 400)}};
  std::vector<std::string> seen(6);
  std::vector<std::jthread> threads;
  for (std::size_t thread = 0; thread < seen.size(); ++thread) {
    threads.emplace_back([&, thread] {
      std::string& text = seen[thread];
      for (int m = 120; m < 140; ++m) {
        const api::Answer* answer = library.lookup(gemm(m, 128, 512), {.need_code = true});
        text += fmt::format("{} {} {}\n", fmt::ptr(answer), api::code(*answer), api::source(*answer).option_count);
        text += told(library.lookup(fmt::format("activ c={} h=2 w=2", m)));
        std::ignore = library.lookup(gemm(100, 100, 400));
        std::ignore = library.counts();
        if (m == 130) text += settle(tuner, "GemmTiled 32,64,8,4,4").choice;
      }
      text += settle({library, two_callables(std::to_string(thread))}, "callable 1").choice;
    });
  }
  threads.clear();
  CHECK(std::ranges::count(seen, seen[0]) == 6);
  CHECK(library.counts().hits + library.counts().misses == 1 + 6 * 20 * 3);
  CHECK(told(library.lookup(gemm(100, 100, 400))) == "GemmTiled 32,64,8,4,4 user");
}
