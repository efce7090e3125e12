#include "tests/support/site.h"

#include <fcntl.h>

#include <algorithm>
#include <thread>

#include "common/base/error.h"
#include "common/base/text.h"

namespace tunefarm::test {
namespace {

constexpr std::size_t largest_output = 64 << 20;

}  // namespace

std::vector<Row> parse_csv(std::string_view text) {
  std::vector<std::vector<std::string>> lines{{""}};
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"' && !(quoted && text.substr(i + 1).starts_with('"'))) {
      quoted = !quoted;
    } else if (!quoted && text[i] == ',') {
      lines.back().emplace_back();
    } else if (!quoted && text[i] == '\n') {
      lines.push_back({""});
    } else {
      lines.back().back() += text[text[i] == '"' ? ++i : i];
    }
  }
  std::vector<Row> rows;
  for (std::size_t line = 1; line + 1 < lines.size(); ++line) {
    Row& row = rows.emplace_back();
    for (std::size_t column = 0; column < lines[0].size(); ++column) row[lines[0][column]] = lines[line].at(column);
  }
  return rows;
}

void wait_until(std::string_view what, const std::function<bool()>& condition) {
  for (const auto deadline = after(std::chrono::minutes{1}); !condition(); std::this_thread::sleep_for(Millis{50})) {
    if (Clock::now() > deadline) throw Error{"gave up waiting until {}", what};
  }
}

Running::Running(Command command, const fs::path& stem) : stem_{stem} {
  const Descriptor out{stem.string() + ".out", O_WRONLY | O_CREAT | O_APPEND};
  const Descriptor err{stem.string() + ".err", O_WRONLY | O_CREAT | O_APPEND};
  command.output = out.get();
  command.errors = err.get();
  process_ = std::make_unique<Process>(command);
}

std::string Running::out() const { return read_file(stem_.string() + ".out", largest_output); }
std::string Running::err() const { return read_file(stem_.string() + ".err", largest_output); }

Site::Site(Store store) {
  for (const std::string name : {"XDG_STATE_HOME=", "TMPDIR=", "TUNEFARM_LOCK_DIR="}) {
    environment.push_back(name + folder().string());
  }
  environment.push_back("TUNEFARM_DB=" + (store == Store::shared ? database_.emplace().url() : ""));
  environment.emplace_back("TUNEFARM_KEY=");
  environment.emplace_back("TUNEFARM_DASHBOARD_TOKEN=");
}

Running Site::start(const Arguments& arguments) {
  Command command{.arguments = {program_folder() / "tunefarm"}, .environment = environment};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return {command, folder() / fmt::format("process-{}", ++started_)};
}

Result Site::run(const Arguments& arguments) {
  Running running = start(arguments);
  const int status = running.wait();
  return {status, running.out(), running.err()};
}

std::vector<Row> Site::table(Arguments arguments) {
  arguments.emplace_back("--csv");
  const Result result = run(arguments);
  if (result.status != 0) throw Error{"{} exited with {}: {}", arguments[0], result.status, result.err};
  return parse_csv(result.out);
}

std::vector<Row> Site::search_trials() {
  std::vector<Row> trials = table({"trials"});
  std::erase_if(trials, [](const Row& trial) { return trial.at("purpose") != "search"; });
  return trials;
}

Running Site::start_coordinator(std::string& endpoint, const Arguments& more) {
  Arguments arguments{"coordinator", "--listen", endpoint.empty() ? "tcp://127.0.0.1:*" : endpoint};
  arguments.insert(arguments.end(), more.begin(), more.end());
  Running coordinator = start(arguments);
  constexpr std::string_view mark = "listening on ";
  wait_until("the coordinator listens", [&] { return coordinator.err().find(mark) != std::string::npos; });
  const std::string log = coordinator.err();
  endpoint = words(std::string_view{log}.substr(log.find(mark) + mark.size())).front();
  if (std::ranges::count(more, "--insecure") == 0 && !fs::exists(key_file())) {
    Arguments create{"keys", "create", "site", "--out", key_file()};
    for (std::size_t i = 0; i + 1 < more.size(); ++i) {
      if (more[i] == "--db" || more[i] == "--state") create.insert(create.end(), {more[i], more[i + 1]});
    }
    if (const Result made = run(create); made.status != 0) throw Error{"no key was made: {}", made.err};
    environment.push_back("TUNEFARM_KEY=" + key_file().string());
  }
  return coordinator;
}

std::vector<std::string> Site::survivors() const {
  std::vector<std::string> found;
  for (const fs::directory_entry& entry : fs::directory_iterator{"/proc"}) {
    try {
      // PostgreSQL overwrites its environment, but works in its data folder.
      std::error_code ignored;
      const std::string traces = fs::read_symlink(entry.path() / "cwd", ignored).string() +
                                 read_file(entry.path() / "environ", largest_output);
      if (traces.find(folder().string()) != std::string::npos)
        found.push_back(read_file(entry.path() / "cmdline", largest_output));
    } catch (const InputError&) {
      continue;  // Not a process, or one that has just ended.
    }
  }
  return found;
}

}  // namespace tunefarm::test
