#pragma once

#include "common/base/process.h"
#include "common/protocol/serve.h"

// Starting MIOpen's programs, behind the prefix and in an environment of their own.
namespace tunefarm::miopen {

using Words = std::vector<std::string>;

// One of MIOpen's programs failed or gave an unusable result. It becomes a Rejected reply.
class Failure : public Error {
 public:
  Failure(Fault kind, std::string_view log) : Error{"{}", log}, fault{kind} {}

  Fault fault;
};

struct ProgramOutput {
  std::string program;
  ExitStatus status{0};
  std::string output;
  std::string errors;

  // The first line of either stream that holds `text`, from there on.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view text) const;
  // Throws Failure, with the end of both streams in its log. `what` continues a sentence about the program.
  [[noreturn]] void fail(Fault fault, std::string_view what) const;
  // Exit status 0 proves nothing, but any other is a failure.
  void check_status() const;
};

// The private folders of one request, and the programs that are run in them.
class Launcher {
 public:
  // Both must outlive it.
  Launcher(const executor::DriveMiopen& request, const executor::Pulse& pulse);

  [[nodiscard]] const executor::DriveMiopen& request() const { return request_; }
  [[nodiscard]] const executor::MiopenPrograms& programs() const { return request_.install.programs; }
  [[nodiscard]] const executor::MiopenDevice& device() const { return request_.install.devices.at(request_.device); }
  [[nodiscard]] const fs::path& folder() const { return scratch_.path(); }
  [[nodiscard]] fs::path user_dbs() const { return folder() / "db"; }
  [[nodiscard]] fs::path cache() const {
    return request_.cache.empty() ? folder() / "cache" : fs::path{request_.cache};
  }

  // Runs `command` with the install's environment, the private folders, the device if the install has any, and
  // `settings`. Throws Failure if it is silent for the request's patience, takes far longer than `expected` or prints
  // without end.
  [[nodiscard]] ProgramOutput run(const Words& command, const Words& settings = {}, Millis expected = {}) const;

  // The same, but in the prefix's own environment. `program` names it in messages.
  [[nodiscard]] ProgramOutput run_in_prefix_environment(const Words& command, const fs::path& program,
                                                        Millis expected = {}) const;

 private:
  const executor::DriveMiopen& request_;
  const executor::Pulse& pulse_;
  ScratchFolder scratch_;
};

// The variables that bound a search, and how long it is then expected to take.
Words search_settings(const MiopenLimits& limits);
Millis search_time(const MiopenLimits& limits);

}  // namespace tunefarm::miopen
