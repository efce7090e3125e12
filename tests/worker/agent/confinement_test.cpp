#include "worker/agent/confinement.h"

#include <cstdlib>

#include "tests/support/test.h"
#include "tests/worker/agent/run_command.h"
#include "worker/agent/executor_process.h"

namespace tunefarm::test {
namespace {

using namespace std::chrono_literals;

// A variable of this process, for a while.
class Setting {
 public:
  Setting(const char* name, const char* value) : name_{name}, before_{environment(name)} { setenv(name, value, 1); }
  ~Setting() { before_.empty() ? unsetenv(name_) : setenv(name_, before_.c_str(), 1); }

 private:
  const char* name_;
  std::string before_;
};

// "ok", or the rejection's fault and log.
std::string result_of(const CommandPlan& plan) {
  const Outcome outcome = run_command(plan, 1min);
  const auto* bad = std::get_if<Rejection>(&outcome);
  return bad != nullptr ? fmt::format("{}: {}", name_of(bad->fault), bad->log) : "ok";
}

}  // namespace

TEST_CASE("an executor gets the allowed variables and those that the user adds, and never a secret") {
  const Setting settings[]{{"TUNEFARM_DB", "hidden"},
                           {"TUNEFARM_KEY", "hidden"},
                           {"PGPASSWORD", "hidden"},
                           {"SLURM_JWT", "hidden"},
                           {"NVIDIA_API_KEY", "hidden"},
                           {"LICENCE_2", "hidden"},
                           {"HSA_XNACK", "1"},
                           {"ROCR_VISIBLE_DEVICES", "2,3"},
                           {"LICENCE", "a b"},
                           {"PYTORCH_MODE", "x"},
                           {"TUNEFARM_EXECUTOR_ENV", "LICENCE, P*,TUNEFARM_*"}};
  const std::string seen = result_of({{"sh", "-c", "env; exit 1"}});
  for (const char* kept : {"\nHSA_XNACK=1", "\nROCR_VISIBLE_DEVICES=2,3", "\nLICENCE=a b", "\nPYTORCH_MODE=x"}) {
    CHECK_CONTAINS(seen, kept);
  }
  CHECK_FALSE(contains(seen, "hidden"));
}

TEST_CASE("a bad setting for executors is refused by name") {
  for (const char* list : {"PGPASSWORD", "A,TUNEFARM_DB", "PG*", "*", "A=1", "A*B"}) {
    const Setting setting{"TUNEFARM_EXECUTOR_ENV", list};
    CHECK_CONTAINS(message_of<InputError>([] { worker::describe({Backend::host}); }), "TUNEFARM_EXECUTOR_ENV");
  }
  for (const char* size : {"much", "-1GiB", "16"}) {
    const Setting setting{"TUNEFARM_EXECUTOR_MEMORY", size};
    CHECK_CONTAINS(message_of<InputError>([] { worker::describe({Backend::host}); }), "TUNEFARM_EXECUTOR_MEMORY");
  }
}

TEST_CASE("memory that an executor's children use is limited, and address space that they reserve is not") {
  const Setting limit{"TUNEFARM_EXECUTOR_MEMORY", "128MiB"};
  CHECK_CONTAINS(result_of({{"python3", "-c", "import time; held = b'x' * (256 << 20); time.sleep(600)"}}),
                 "over_memory_limit: it used more than 128 MiB of memory");
  CHECK(result_of({{"python3", "-c",
                    "import mmap, time; held = mmap.mmap(-1, 8 << 40, mmap.MAP_PRIVATE, 0); time.sleep(0.4); "
                    "print('1 ok')"}}) == "ok");
}

TEST_CASE("an executor that is told to stop is not taken for a crashing config") {
  worker::ExecutorProcess process{{.arguments = {"sh", "-c", "kill -TERM $$"}}};
  const std::atomic<bool> never{false};
  CHECK(std::get<worker::Death>(process.ask(executor::Describe{}, 1min, never)).from_outside);
  // The signal reaches the program first.
  const CommandPlan plan{{"sh", "-c", "(sleep 0.05; kill -TERM $PPID) & kill -TERM $$"}};
  CHECK_CONTAINS(message_of([&] { result_of(plan); }), "the executor was killed");
}

TEST_CASE("no name of a command's file leads out of its folder") {
  const ScratchFolder outside;
  const Setting temporary{"TMPDIR", outside.path().c_str()};
  const auto refusal = [](const std::string& name) {
    return message_of([&] { result_of({{"true"}, {{name, {"text"}}}}); });
  };
  for (const std::string& name :
       {std::string{"../../left"}, std::string{"a/../../../left"}, std::string{"./.."}, std::string{"."}, std::string{},
        std::string{"a/"}, std::string{"..\0/left", 8}, (outside.path() / "left").string()}) {
    CHECK_CONTAINS(refusal(name), "is not inside its folder");
  }
  CHECK(result_of({{"sh", "-c", "cat ..b"}, {{"a/../..b", {"1 ok"}}}}) == "ok");
  CHECK(fs::is_empty(outside.path()));
}

}  // namespace tunefarm::test
