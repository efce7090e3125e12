#include "common/base/text.h"
#include "tests/support/site.h"
#include "tests/support/test.h"

namespace tunefarm::test {

// Through readline, so that bash itself splits the words. Ctrl-T prints the line as it has become, and clears it.
TEST_CASE("bash completes commands, options, choices and file names") {
  Site site;
  const Result script = site.run({"completion", "bash"});
  REQUIRE(script.status == 0);
  CHECK_CONTAINS(site.run({"completion", "zsh"}).err, "'completion zsh' is not a command");
  write_file(site.folder() / "rc", script.out + R"(bind -x '"\C-t": echo "<$READLINE_LINE>"; READLINE_LINE=')");
  write_file(site.folder() / "app.log", "");
  fs::create_directory(site.folder() / "apple");
  const auto completed = [&](const std::string& line) {
    const char* type = R"(printf 'tunefarm %s\t\024\n' "$1" | bash --rcfile rc -i 2>/dev/null)";
    const Command bash{{"env", "-C", site.folder(), "setsid", "-w", "bash", "-c", type, "bash", line},
                       {"HOME=" + site.folder().string(), "INPUTRC=/dev/null", "TERM=xterm"}};
    const std::string output = run_to_end(bash).output;
    INFO(output);
    const std::size_t start = output.find("<tunefarm ") + 10;
    return output.substr(start, output.rfind('>') - start);
  };
  CHECK(completed("sta") == "status ");
  CHECK(completed("db loo") == "db lookup ");
  CHECK(completed("--ver") == "--version ");
  CHECK(completed("db lookup --need") == "db lookup --need-code ");
  CHECK(completed("run --need") == "run --need");
  CHECK(completed("run x --strategy e") == "run x --strategy exhaustive ");
  CHECK(completed("worker --backend=cu") == "worker --backend=cuda ");
  CHECK(completed("run --target gfx90a:104 --backend mi") == "run --target gfx90a:104 --backend miopen ");
  CHECK(completed("run --verbose app.") == "run --verbose app.log ");
  CHECK(completed("export --out app") == "export --out apple/");
  CHECK(completed("run --max-configs app.") == "run --max-configs app.");
  CHECK(completed("status --campaign db --wat") == "status --campaign db --watch ");
  CHECK(completed("launch slurm -- --pri") == "launch slurm -- --pri");
}

}  // namespace tunefarm::test
