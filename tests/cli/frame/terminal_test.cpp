#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>

#include "cli/table.h"
#include "common/base/text.h"
#include "tests/support/site.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

// A real `tunefarm`, with both its outputs on a terminal of 60 columns.
class OnTerminal {
 public:
  OnTerminal(const Site& site, Arguments arguments, const std::string& no_colour) {
    const winsize size{.ws_row = 24, .ws_col = 60};
    std::array<char, 64> name{};
    REQUIRE(unlockpt(master_.get()) == 0);
    REQUIRE(ioctl(master_.get(), TIOCSWINSZ, &size) == 0);
    REQUIRE(ptsname_r(master_.get(), name.data(), name.size()) == 0);
    const Descriptor terminal{name.data(), O_RDWR | O_NOCTTY};
    arguments.insert(arguments.begin(), program_folder() / "tunefarm");
    Command command{arguments, site.environment, -1, terminal.get(), terminal.get()};
    command.environment.insert(command.environment.end(), {"TERM=xterm", "COLUMNS=", "NO_COLOR=" + no_colour});
    process_.emplace(command);
  }

  const std::string& shown() {
    std::array<char, 4096> buffer{};
    for (ssize_t count = 0; (count = read(master_.get(), buffer.data(), buffer.size())) > 0;) {
      shown_.append(buffer.data(), count);
    }
    return shown_;
  }

  std::string to_the_end() {
    std::optional<ExitStatus> status;
    wait_until("it ends", [&] {
      status = process_->wait_for(Millis{0});
      shown();
      return status.has_value();
    });
    INFO(shown_);
    CHECK((status && status->ok()));
    return shown_;
  }

  void interrupt() { process_->signal(SIGINT); }

 private:
  Descriptor master_{"/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK};
  std::optional<Process> process_;
  std::string shown_;
};

}  // namespace

TEST_CASE("a table has one aligned line for each row, whatever the text and the terminal") {
  Table table{{"name", "time_ms", "log"}};
  table.add_row({"漢字漢", 0.5, "a\n\033[2Jb"});
  table.add_row({"ö", Cell{}, ""});
  CHECK(table.text(std::nullopt) ==
        "name    time_ms  log\n"
        "漢字漢   0.5000  a  [2Jb\n"
        "ö             -\n");
  CHECK(table.text(Terminal{10}) == table.text(std::nullopt));
}

TEST_CASE("a screen that is redrawn never scrolls") {
  CHECK(Terminal{.rows = 4}.screen("a\nb\nc\n") == "\033[H\033[Ja\nb\nc\n");
  CHECK(Terminal{.rows = 4}.screen("a\nb\nc\nd\n") == "\033[H\033[Ja\nb\nand 2 more lines\n");
  CHECK(Terminal{.columns = 2, .rows = 4}.screen("abc\nd\ne\n") == "\033[H\033[Jabc\nand 2 more lines\n");
}

TEST_CASE("output has no escape under NO_COLOR, and stays whole in a pipe") {
  Site site;
  site.environment.emplace_back("COLUMNS=60");
  const std::string plain = OnTerminal{site, {"solvers"}, "1"}.to_the_end();
  CHECK_FALSE(contains(plain, "\033"));
  CHECK_CONTAINS(OnTerminal(site, {"solvers"}, "").to_the_end(), "\033[1msolver");
  const std::string piped = site.run({"solvers"}).out;
  CHECK_FALSE(contains(piped, "\033"));
  CHECK(std::ranges::count(piped, '\n') == std::ssize(site.table({"solvers"})) + 1);

  const Arguments run{"run", source_path("examples/rowsum/campaign.toml"), "--backend=host", "--max-configs=1"};
  const std::string tuned = OnTerminal{site, run, "1"}.to_the_end();
  CHECK_CONTAINS(tuned, "\r[");
  CHECK_FALSE(contains(tuned, "\033"));
}

TEST_CASE("status --watch follows a campaign until Ctrl-C, on a terminal and in a file") {
  Site site;
  REQUIRE(site.run({"submit", source_path("examples/rowsum/campaign.toml")}).status == 0);
  OnTerminal screen{site, {"status", "--watch"}, "1"};
  Running file = site.start({"status", "--watch"});
  const auto both_show = [&](const char* state) {
    wait_until(state, [&] { return contains(screen.shown(), state) && contains(file.out(), state); });
  };
  both_show("running");
  REQUIRE(site.run({"cancel"}).status == 0);
  both_show("cancelled");
  screen.interrupt();
  file.signal(SIGINT);
  const std::string shown = screen.to_the_end();
  CHECK_FALSE(contains(shown.substr(shown.rfind("\033[H\033[J")), "running"));
  CHECK(file.wait() == 0);
  CHECK_FALSE(contains(file.out(), "\033"));
}

}  // namespace tunefarm::test
