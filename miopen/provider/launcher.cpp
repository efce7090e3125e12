#include "miopen/provider/launcher.h"

#include <fcntl.h>
#include <fmt/ranges.h>

#include <cmath>

#include "common/base/text.h"

namespace tunefarm::miopen {
namespace {

// Without the many lines in which MIOpen says that all is well.
std::string log_tail(std::string_view text) {
  constexpr std::size_t kept = longest_log / 3;
  std::vector<std::string_view> lines = split(trim(text), '\n');
  std::erase_if(lines, [](std::string_view line) {
    return line.starts_with("MIOpen(") && line.substr(0, line.find('[')).find(" Info") != std::string_view::npos;
  });
  const std::string rest = fmt::to_string(fmt::join(lines, "\n"));
  return rest.substr(rest.size() - std::min(rest.size(), kept));
}

Words behind_prefix(const Install& install, const Words& command) {
  Words arguments = quoted_words(install.programs.prefix);
  arguments.insert(arguments.end(), command.begin(), command.end());
  return arguments;
}

}  // namespace

std::optional<std::string_view> ProgramOutput::find(std::string_view text) const {
  for (const std::string_view stream : {std::string_view{output}, std::string_view{errors}}) {
    const std::size_t at = stream.find(text);
    if (at != std::string_view::npos) return trim(stream.substr(at, stream.find('\n', at) - at));
  }
  return std::nullopt;
}

std::string ProgramOutput::explain(std::string_view what) const {
  std::string log = fmt::format("{} {}", program, shorten(what, 1000));
  for (const std::string& stream : {log_tail(output), log_tail(errors)}) {
    if (!stream.empty()) log += fmt::format("\n{}", stream);
  }
  return log;
}

void ProgramOutput::fail(Fault fault, std::string_view what) const { throw Failure{fault, explain(what)}; }

void ProgramOutput::check_status() const {
  if (!status.ok()) fail(Fault::crashed, status.describe());
}

Launcher::Launcher(const Install& install, executor::AskMiopen request, const executor::Pulse& pulse)
    : install_{install}, request_{std::move(request)}, pulse_{pulse} {
  fs::create_directories(user_dbs());
}

Words Launcher::arguments(const Words& command, const Words& settings) const {
  // As arguments of `env`, because a container need not pass on its caller's variables. Of two, the later counts.
  Words all{"env", "-i"};
  all.insert(all.end(), install_.environment.begin(), install_.environment.end());
  // Below level 5, a search is silent for hours, and MIOpen does not say which config it read.
  all.insert(all.end(), {"HOME=" + folder().string(), "TMPDIR=" + folder().string(), "MIOPEN_LOG_LEVEL=5",
                         "MIOPEN_USER_DB_PATH=" + user_dbs().string(), "MIOPEN_FIND_MODE=1", "MIOPEN_FIND_ENFORCE=1",
                         "MIOPEN_FIND_CONV_INSUFFICIENT_WORKSPACE_ALLOW_FINDDB_UPDATE=1",
                         "MIOPEN_CUSTOM_CACHE_DIR=" + install_.cache().string()});
  if (!install_.gpus.empty()) all.push_back("HIP_VISIBLE_DEVICES=" + gpu().visible_as);
  all.insert(all.end(), settings.begin(), settings.end());
  all.insert(all.end(), command.begin(), command.end());
  return behind_prefix(install_, all);
}

ProgramOutput Launcher::run(const Words& command, const Words& settings, Millis expected) const {
  return watch(arguments(command, settings), command.front(), expected);
}

ProgramOutput Launcher::run_in_prefix_environment(const Words& command) const {
  return watch(behind_prefix(install_, command), command.front(), {});
}

ProgramOutput Launcher::watch(const Words& arguments, const fs::path& program, Millis expected) const {
  const auto unnamed_file = [&] {
    Descriptor file{folder() / "printed", O_RDWR | O_CREAT | O_EXCL};
    fs::remove(folder() / "printed");
    return file;
  };
  const Descriptor output = unnamed_file();
  const Descriptor errors = unnamed_file();
  Process process{{.arguments = arguments, .output = output.get(), .errors = errors.get(), .own_group = false}};

  // MIOpen looks at its clock only between compiles, and then still times all that it has compiled.
  const Millis longest = 2 * expected + 4 * request_.patience;
  const Clock::time_point end = after(longest);
  Clock::time_point deadline = after(request_.patience);
  std::string overrun;
  for (std::uintmax_t seen = 0; overrun.empty() && !process.wait_for(Millis{50});) {
    pulse_();
    const std::uintmax_t size = fs::file_size(output.proc_path()) + fs::file_size(errors.proc_path());
    if (size > most_printed)
      throw Failure{Fault::too_much_output,
                    fmt::format("{} printed more than {} MiB", program.string(), most_printed >> 20)};
    if (std::exchange(seen, size) != size) deadline = after(request_.patience);
    if (Clock::now() > deadline) overrun = "printed nothing for " + format_duration(request_.patience);
    if (Clock::now() > end) overrun = "was still running after " + format_duration(longest);
  }
  ProgramOutput printed{program.filename(), process.kill()};
  executor::wait_if_terminated(printed.status.code());
  printed.output = read_file(output.proc_path(), 2 * most_printed);
  printed.errors = read_file(errors.proc_path(), 2 * most_printed);
  if (!overrun.empty()) printed.fail(Fault::timed_out, overrun);
  return printed;
}

executor::AskMiopen test_request(int device) {
  return {device, std::string{executor::miopen_test_problem}, std::chrono::minutes{5}};
}

Words search_settings(const MiopenLimits& limits) {
  Words settings;
  if (limits.time) settings.push_back(fmt::format("MIOPEN_TUNING_TIME_MS_MAX={:.0f}", std::ceil(limits.time->count())));
  if (limits.configs) settings.push_back(fmt::format("MIOPEN_DEBUG_TUNING_ITERATIONS_MAX={}", *limits.configs));
  return settings;
}

Millis search_time(const MiopenLimits& limits) { return limits.time.value_or(std::chrono::hours{2}); }

}  // namespace tunefarm::miopen
