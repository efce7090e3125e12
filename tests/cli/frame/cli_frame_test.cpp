#include <fcntl.h>

#include <cmath>
#include <random>

#include "cli/command_line.h"
#include "cli/table.h"
#include "common/base/error.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

using Print = std::function<void(const Table&, std::FILE*)>;

void print_csv(const Table& table, std::FILE* file) { fmt::print(file, "{}", table.csv()); }

std::string printed(const Table& table, const Print& print) {
  const ScratchFolder scratch;
  std::FILE* file = std::fopen((scratch.path() / "table").c_str(), "w");
  print(table, file);
  REQUIRE(std::fclose(file) == 0);
  return read_file(scratch.path() / "table", 1 << 20);
}

std::string printed_cell(const Cell& cell, const Print& print) {
  Table table{{"x"}};
  table.add_row({cell});
  const std::string text = printed(table, print);
  return std::string{trim(text.substr(text.find('\n')))};
}

TEST_CASE("a table prints as text, CSV and JSON") {
  Table table{{"solver", "trials", "time_ms"}};
  CHECK(printed(table, &Table::print_json) == "[]\n");
  table.add_row({"größe", std::int64_t{12}, 0.123456});
  table.add_row({"a,\"b\"\n", Cell{}, std::nan("")});
  CHECK(printed(table, &Table::print_text) ==
        "solver  trials  time_ms\n"
        "größe       12   0.1235\n"
        "a,\"b\"        -        -\n");
  CHECK(printed(table, print_csv) == "solver,trials,time_ms\ngröße,12,0.123456\n\"a,\"\"b\"\"\n\",,\n");
  CHECK(printed(table, &Table::print_json) == R"([
  {"solver":"größe","trials":12,"time_ms":0.123456},
  {"solver":"a,\"b\"\n","trials":null,"time_ms":null}
]
)");
  CHECK_CONTAINS(message_of([&] { table.add_row({"short"}); }), "1 cells for 3 columns");
}

TEST_CASE("text in a table can steer neither a terminal nor a spreadsheet") {
  CHECK(printed_cell("a\x1b[2Jb\xC2\x9Bz", &Table::print_text) == "a [2Jb z");
  for (const std::string formula : {"=1+1", "@SUM(A1)", "+A1", "-2+3+cmd|x!A0", "-A1"}) {
    CHECK(printed_cell(formula, print_csv) == "'" + formula);
  }
  CHECK(printed_cell("-1,SUM(A1)", print_csv) == "\"'-1,SUM(A1)\"");
  CHECK(printed_cell("-1,4", print_csv) == "\"-1,4\"");
  CHECK(printed_cell("-0.5,row", print_csv) == "\"-0.5,row\"");
  CHECK(printed_cell("-1", print_csv) == "-1");
}

TEST_CASE("numbers keep four digits as text and all of them as CSV") {
  CHECK(printed_cell(9.9996, &Table::print_text) == "10.00");
  CHECK(printed_cell(123456.7, &Table::print_text) == "123457");
  std::mt19937 random{1};
  for (int i = 0; i < 100; ++i) {
    const double number = std::exp(std::uniform_real_distribution{-40.0, 40.0}(random));
    CAPTURE(number);
    CHECK(std::stod(printed_cell(number, print_csv)) == number);
    CHECK(std::abs(std::stod(printed_cell(number, &Table::print_text)) / number - 1) <= 5e-4);
  }
}

struct Parsed {
  std::string input;
  std::string format = "native";
  std::optional<std::string> out;
  std::vector<std::string> targets;
  std::optional<std::int64_t> workers;
  bool json = false;
  int status = 0;
};

Parsed parse(const std::vector<const char*>& arguments) {
  Parsed parsed;
  CommandLine command_line;
  command_line.add("tune", "")
      .argument("INPUT", parsed.input, "")
      .option("--format", parsed.format, "")
      .option("--out", parsed.out, "")
      .option("--target", parsed.targets, "")
      .option("--workers", parsed.workers, "", 1)
      .flag("--json", parsed.json, "")
      .run([] { return 7; });
  parsed.status = command_line.parse({arguments.begin(), arguments.end()})();
  return parsed;
}

TEST_CASE("the command line fills in what was given and leaves the rest") {
  const Parsed full = parse({"tune", "--target", "a,b", "--target", "c", "in", "--workers=010", "--json", "--out=o"});
  CHECK(full.status == 7);
  CHECK(full.input == "in");
  CHECK(full.targets == std::vector<std::string>{"a,b", "c"});
  CHECK(full.workers == 10);
  CHECK(full.json);
  CHECK(full.out == "o");
  const Parsed bare = parse({"tune", "-"});
  CHECK(bare.input == "-");
  CHECK(bare.format == "native");
  CHECK(!bare.out);
  CHECK(!bare.workers);
  CHECK(parse({"tune", "tune"}).input == "tune");
}

TEST_CASE("bad usage is bad input that says what to change") {
  const auto refusal = [](const std::vector<const char*>& arguments) {
    return message_of<InputError>([&] { parse(arguments); });
  };
  CHECK_CONTAINS(refusal({}), "name a command: tune");
  CHECK_CONTAINS(refusal({"tun"}), "did you mean 'tune'");
  CHECK_CONTAINS(refusal({"tune"}), "INPUT is required; see 'tunefarm tune --help'");
  CHECK_CONTAINS(refusal({"tune", "in", "--fast"}), "--fast");
  CHECK_CONTAINS(refusal({"tune", "in", "--out", ""}), "--out: the value is empty");
  CHECK_CONTAINS(refusal({"tune", "in", "--out", "a", "--out", "b"}), "--out");
  for (const char* bad : {"0", "-1", "0x10", "1.5", "2k", "99999999999999999999"}) {
    CHECK_CONTAINS(refusal({"tune", "in", "--workers", bad}), "--workers needs a whole number from 1");
  }
}

TEST_CASE("the help lists commands by task, and leaves none out") {
  CommandLine command_line;
  for (const char* name : {"a", "b", "c"}) command_line.add(name, "Does it");
  const auto help_with = [&](std::vector<CommandGroup> groups) {
    command_line.root().list_in_groups(std::move(groups));
    const std::vector<CommandUsage> all = command_line.usage();
    return help_text(all.front(), all, 80);
  };
  CHECK_CONTAINS(help_with({{"Daily", {"c", "a"}}}), "Daily:\n  c  Does it\n  a  Does it\n\nCommands:\n  b  Does it\n");
  CHECK_CONTAINS(message_of([&] { help_with({{"Daily", {"d"}}}); }), "'d', which is no command");
}

TEST_CASE("tunefarm reports bad usage and a full disk, and is quiet when its reader has gone") {
  const std::string program = program_folder() / "tunefarm";
  const Finished usage = run_to_end({.arguments = {program, "--no-such-option"}});
  CHECK(usage.status.code() == 2);
  CHECK(usage.output.starts_with("tunefarm: "));
  CHECK(run_to_end({.arguments = {program, "--version"}}).output.starts_with("tunefarm "));

  const auto help_into = [&](const Descriptor& output) {
    const ScratchFolder scratch;
    const Descriptor errors{scratch.path() / "errors", O_WRONLY | O_CREAT};
    Process process{{.arguments = {program, "--help"}, .output = output.get(), .errors = errors.get()}};
    const ExitStatus status = process.wait();
    return Finished{status, read_file(scratch.path() / "errors", 4096)};
  };
  const Finished full = help_into(Descriptor{"/dev/full", O_WRONLY});
  CHECK(full.status.code() == 1);
  CHECK_CONTAINS(full.output, "cannot write to standard output");
  Pipe pipe;
  pipe.read_end.close();
  const Finished unread = help_into(pipe.write_end);
  CHECK(unread.status.ok());
  CHECK(unread.output.empty());
}

}  // namespace
}  // namespace tunefarm::test
