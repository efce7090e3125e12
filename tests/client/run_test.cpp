#include "client/run.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/base/log.h"
#include "tests/support/database.h"
#include "tests/support/test.h"
#include "tests/support/toy.h"

namespace tunefarm::test {
namespace {

struct RecordingObserver final : client::Observer {
  void wait_begins() override { ++begun; }
  void wait_ends() override { ++ended; }
  void show(const store::Progress& progress, const FindLead& /*find_lead*/) override { last = progress; }
  bool is_cancelled() override { return cancels_after && last.passed >= *cancels_after; }

  std::optional<std::int64_t> cancels_after;  // So many good trials.
  int begun = 0;
  int ended = 0;
  store::Progress last;
};

// While it lives, the log goes to `notes`, and standard output and error to a file.
class Capture {
 public:
  explicit Capture(const fs::path& file) {
    std::ignore = std::fflush(nullptr);
    const Descriptor sink{file, O_WRONLY | O_CREAT};
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(sink.get(), stream);
    log::redirect([this](log::Level /*level*/, std::string_view message) { notes += message; });
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() {
    std::ignore = std::fflush(nullptr);
    log::redirect(nullptr);
    dup2(output_.get(), STDOUT_FILENO);
    dup2(errors_.get(), STDERR_FILENO);
  }

  std::string notes;

 private:
  Descriptor output_{dup(STDOUT_FILENO)};
  Descriptor errors_{dup(STDERR_FILENO)};
};

client::Run start(const Toy& toy, const fs::path& folder, const Database& database) {
  return {client::InputOptions{.input = toy.write(folder)}.load(),
          {.machine = {.backend = {.backend = Backend::host}, .workers = 1},
           .store = {.db = database.url()},
           .out = folder / "out"}};
}

}  // namespace

TEST_CASE("the client runs and exports a campaign, tells its observer, and prints nothing") {
  const ScratchFolder folder;
  const Database database;
  RecordingObserver observer;
  std::vector<fs::path> files;
  std::string notes;
  {
    const Capture capture{folder.path() / "printed"};
    client::Run run = start({}, folder.path(), database);
    if (run.work(observer)) files = run.export_records();
    notes = capture.notes;
  }
  CHECK(read_file(folder.path() / "printed", 1 << 20).empty());
  CHECK_CONTAINS(notes, "1 problem");
  CHECK(observer.begun == 1);
  CHECK(observer.ended == 1);
  CHECK(observer.last.state == store::CampaignState::done);
  CHECK(observer.last.passed == 4);
  REQUIRE(files.size() == 1);
  CHECK(fs::exists(files[0]));
}

TEST_CASE("a cancelled run keeps its trials, and the same options resume it") {
  const ScratchFolder folder;
  const Database database;
  const Toy toy{.problems = R"(["twice n=256", "twice n=512", "twice n=768"])"};
  RecordingObserver first;
  first.cancels_after = 1;
  CHECK_FALSE(start(toy, folder.path(), database).work(first));
  CHECK(first.ended == 1);

  RecordingObserver second;
  second.cancels_after = 0;
  client::Run run = start(toy, folder.path(), database);
  std::ignore = run.work(second);
  CHECK(run.campaign() == first.last.id);
  CHECK(second.last.passed >= first.last.passed);

  second.cancels_after.reset();
  CHECK(run.work(second));
  CHECK(second.last.passed == 12);
}

}  // namespace tunefarm::test
