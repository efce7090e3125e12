#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <random>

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

std::size_t widest_line(std::string text) {
  std::ranges::replace(text, '\r', '\n');
  std::size_t widest = 0;
  for (const std::string_view line : split(text, '\n')) widest = std::max(widest, width_of(line));
  return widest;
}

}  // namespace

TEST_CASE("a table wraps its widest text to fit a terminal, and becomes lists where that is not enough") {
  Table table{{"summary", "time_ms", "log"}};
  table.add_row({"rowsum rows=512 cols=1024", 0.5, "short"});
  CHECK(table.text(Terminal{41}) == table.text(std::nullopt));
  CHECK(table.text(Terminal{34}) ==
        "summary             time_ms  log\n"
        "rowsum rows=512      0.5000  short\n"
        "cols=1024\n");
  CHECK(table.text(Terminal{22}) ==
        "summary  rowsum\n"
        "         rows=512\n"
        "         cols=1024\n"
        "time_ms  0.5000\n"
        "log      short\n");
}

TEST_CASE("a problem stays in one piece, above its rows, where a table does not fit") {
  Table table{{"solver", "problem", "time_ms"}};
  table.add_row({"ConvImplicitGemm", "3-32-32-3x3-32-30-30-4", 0.5});
  table.add_row({"ConvNaive", "3-32-32-3x3-32-30-30-4", 2.0});
  table.add_row({"ConvNaive", "3-32-32-3x3-32-30-30-8", 4.0});
  CHECK(table.text(Terminal{30}) ==
        "  solver            time_ms\n"
        "3-32-32-3x3-32-30-30-4\n"
        "  ConvImplicitGemm   0.5000\n"
        "  ConvNaive           2.000\n"
        "3-32-32-3x3-32-30-30-8\n"
        "  ConvNaive           4.000\n");
}

TEST_CASE("a screen that is redrawn never scrolls") {
  CHECK(Terminal{.rows = 4}.screen("a\nb\nc\n") == "\033[H\033[Ja\nb\nc\n");
  CHECK(Terminal{.rows = 4}.screen("a\nb\nc\nd\n") == "\033[H\033[Ja\nb\nand 2 more lines\n");
}

TEST_CASE("a table fits a terminal of any width, and loses no character") {
  constexpr std::array pieces{"x", "x", "ö", "漢", " "};
  std::mt19937 random{1};
  const auto random_text = [&] {
    std::string text;
    for (auto length = random() % 70; length > 0; --length) text += pieces.at(random() % pieces.size());
    return text;
  };
  const auto content = [](std::string text) {
    std::erase_if(text, [](char c) { return std::string_view{"ABC \n"}.find(c) != std::string_view::npos; });
    std::ranges::sort(text);
    return text;
  };
  for (std::size_t columns = 12; columns < 160; ++columns) {
    Table table{{"A", "B", "C"}};
    for (int row = 0; row < 3; ++row) table.add_row({random_text(), std::int64_t{123456789}, random_text()});
    const std::string fitted = table.text(Terminal{columns});
    CAPTURE(columns, fitted);
    CHECK(widest_line(fitted) <= columns);
    CHECK(content(fitted) == content(table.text(std::nullopt)));
  }
}

TEST_CASE("output fits a terminal, has no escape under NO_COLOR, and stays whole in a pipe") {
  Site site;
  site.environment.emplace_back("COLUMNS=60");
  const std::string plain = OnTerminal{site, {"solvers"}, "1"}.to_the_end();
  CHECK(widest_line(plain) <= 60);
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
