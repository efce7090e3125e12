#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/process.h"
#include "tests/support/database.h"

namespace tunefarm::test {

using Arguments = std::vector<std::string>;
using Row = std::map<std::string, std::string>;

std::vector<Row> parse_csv(std::string_view text);

// Polls, and throws if a minute passes first.
void wait_until(std::string_view what, const std::function<bool()>& condition);

// A `tunefarm` process, with its output in files.
class Running {
 public:
  Running(Command command, const fs::path& stem);

  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;
  // The exit status as a shell gives it.
  int wait() { return process_->wait().code(); }
  void signal(int number) { process_->signal(number); }

 private:
  fs::path stem_;
  std::unique_ptr<Process> process_;
};

struct Result {
  int status = 0;
  std::string out;
  std::string err;
};

// Where the commands of a site keep their store.
enum class Store {
  shared,  // In a Database of the site's own, which TUNEFARM_DB names.
  own,     // In the private server of the site's state folder, which each command starts and stops. This is slower.
};

// A user's machine: a folder with a state folder and a temporary folder of its own, where the real programs are run.
class Site {
 public:
  Site() : Site{Store::shared} {}
  explicit Site(Store store);
  [[nodiscard]] const fs::path& folder() const { return folder_.path(); }
  // Only with Store::shared.
  [[nodiscard]] const std::string& store_url() const { return database_.value().url(); }

  std::vector<std::string> environment;

  Running start(const Arguments& arguments);
  Result run(const Arguments& arguments);
  // Of a command with --csv added, which must succeed.
  std::vector<Row> table(Arguments arguments);
  std::vector<Row> search_trials();

  // Starts one on a free port of loopback, if `endpoint` is empty. Unless it is --insecure, the first call also makes
  // the key "site", in `key_file`, and sets TUNEFARM_KEY.
  Running start_coordinator(std::string& endpoint, const Arguments& more = {});

  [[nodiscard]] fs::path key_file() const { return folder() / "site.key"; }

  // The command lines of the live processes that were started from here, directly or not.
  [[nodiscard]] std::vector<std::string> survivors() const;

 private:
  ScratchFolder folder_;
  std::optional<Database> database_;
  int started_ = 0;
};

}  // namespace tunefarm::test
