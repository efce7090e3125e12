#pragma once

#include "common/base/process.h"
#include "miopen/provider/install.h"

// Starting MIOpen's programs, behind the prefix and in an environment of their own.
namespace tunefarm::miopen {

using Words = std::vector<std::string>;

// Of one program. A listing logs some kilobytes for each config.
inline constexpr std::size_t most_printed = 512 << 20;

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
  // With the end of both streams. `what` continues a sentence about the program.
  [[nodiscard]] std::string explain(std::string_view what) const;
  // Throws Failure with that log.
  [[noreturn]] void fail(Fault fault, std::string_view what) const;
  // Exit status 0 proves nothing, but any other is a failure.
  void check_status() const;
};

// The private folders of one request, and the programs that are run in them.
class Launcher {
 public:
  // The install and the pulse must outlive it. The request's question is not read.
  Launcher(const Install& install, executor::AskMiopen request, const executor::Pulse& pulse);

  [[nodiscard]] const Install& install() const { return install_; }
  [[nodiscard]] const std::string& problem() const { return request_.problem; }
  [[nodiscard]] const Gpu& gpu() const { return install_.gpus.at(request_.device); }
  [[nodiscard]] const fs::path& folder() const { return scratch_.path(); }
  [[nodiscard]] fs::path user_dbs() const { return folder() / "db"; }
  // The setting that keeps a program out of the worker's kernel cache.
  [[nodiscard]] std::string own_cache() const { return "MIOPEN_CUSTOM_CACHE_DIR=" + (folder() / "cache").string(); }

  // What `run` starts.
  [[nodiscard]] Words arguments(const Words& command, const Words& settings) const;

  // Runs `command` with the install's environment, the private folders, the device if the install has any, and
  // `settings`. Throws Failure if it is silent for the request's patience, takes far longer than `expected` or prints
  // without end.
  [[nodiscard]] ProgramOutput run(const Words& command, const Words& settings = {}, Millis expected = {}) const;

  // The same, but in the prefix's own environment.
  [[nodiscard]] ProgramOutput run_in_prefix_environment(const Words& command) const;

 private:
  [[nodiscard]] ProgramOutput watch(const Words& arguments, const fs::path& program, Millis expected) const;

  const Install& install_;
  executor::AskMiopen request_;
  const executor::Pulse& pulse_;
  ScratchFolder scratch_;
};

// For the tiny convolution that shows that a device works.
executor::AskMiopen test_request(int device);

// The variables that bound a search, and how long it is then expected to take.
Words search_settings(const MiopenLimits& limits);
Millis search_time(const MiopenLimits& limits);

}  // namespace tunefarm::miopen
