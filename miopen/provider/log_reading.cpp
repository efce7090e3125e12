#include "miopen/provider/log_reading.h"

#include <set>

#include "common/base/text.h"

namespace tunefarm::miopen {
namespace {

std::optional<std::string_view> text_after(std::string_view line, std::string_view mark) {
  const std::size_t at = line.find(mark);
  return at == std::string_view::npos ? std::nullopt : std::optional{line.substr(at + mark.size())};
}

constexpr std::string_view size_mark = ": Searching the best solution among ";

// The last word before the mark.
std::string solver_before(std::string_view line, std::string_view mark) {
  line = line.substr(0, line.find(mark));
  return std::string{line.substr(line.rfind(' ') + 1)};
}

}  // namespace

std::string_view word_after(std::string_view line, std::string_view mark) {
  const std::vector<std::string_view> rest = words(text_after(line, mark).value_or(""));
  return rest.empty() ? std::string_view{} : rest.front();
}

void check_config_was_used(const ProgramOutput& printed, const MiopenCall& call) {
  if (call.config.empty()) return;
  for (const std::string& sign : {"Invalid config loaded from Perf Db: " + call.solver + ":",
                                  std::string{"Perf db record is obsolete or corrupt"}}) {
    if (const auto line = printed.find(sign))
      throw Failure{Fault::cannot_launch, fmt::format("MIOpen did not use the config: {}", *line)};
  }
  if (!printed.find(fmt::format("={}:{}\n", call.solver, call.config)))
    printed.fail(Fault::cannot_launch, "did not log that it read the config");
}

void check_search(const ProgramOutput& printed, const std::string& solver) {
  const std::string_view size = word_after(printed.find(solver + std::string{size_mark}).value_or(""), size_mark);
  if (size == "0" || size.starts_with("0.")) return;
  for (const std::string_view sign : {"Search failed for:", "Search Failed:"}) {
    if (const auto line = printed.find(sign)) printed.fail(Fault::launch_failed, fmt::format("says: {}", *line));
  }
}

// The lines say "[EvaluateInvokers] SOLVER: KERNELS: TIME < BEST", or ">=".
std::vector<std::string> evaluated_solvers(std::string_view log) {
  std::vector<std::string> solvers;
  for (const std::string_view line : split(log, '\n')) {
    const std::string_view name = word_after(line, "Info [EvaluateInvokers]");
    const bool compares = line.find(" < ") != std::string_view::npos || line.find(" >= ") != std::string_view::npos;
    if (compares && name.ends_with(':') && name != "Selected:") solvers.emplace_back(name.substr(0, name.size() - 1));
  }
  return solvers;
}

std::map<std::string, std::string> loaded_configs(std::string_view log) {
  std::map<std::string, std::string> loaded;
  std::string_view last_read;  // "KEY=SOLVER:CONFIG"
  for (const std::string_view line : split(log, '\n')) {
    last_read = text_after(line, "[GetValues] ").value_or(last_read);
    const std::string_view solver = word_after(line, "Perf Db: record loaded: ");
    const auto config = solver.empty() ? std::nullopt : text_after(last_read, fmt::format("={}:", solver));
    if (config && is_miopen_config(*config)) loaded.emplace(solver, *config);
    const std::string_view refused = word_after(line, "Invalid config loaded from Perf Db: ");
    loaded.erase(std::string{refused.substr(0, refused.find(':'))});
  }
  return loaded;
}

std::map<std::string, std::vector<std::string>> listed_configs(std::string_view log) {
  constexpr std::string_view untunable = " (not searchable)";
  std::map<std::string, std::vector<std::string>> listed;
  std::string solver;
  std::size_t left = 0;
  std::set<std::string> configs;
  // A crash may have cut the last line short.
  for (const std::string_view line : split(log.substr(0, log.rfind('\n') + 1), '\n')) {
    if (line.ends_with(untunable)) {
      listed[solver_before(line, untunable)] = {};
    } else if (const auto size = text_after(line, size_mark)) {
      solver = solver_before(line, size_mark);
      left = parse_number<std::size_t>(size->substr(0, size->find_first_of(" ."))).value_or(SIZE_MAX);
      configs.clear();
      if (left == 0) listed[solver] = {};
    } else if (auto rest = text_after(line, "Info2 [GenericSearch] #"); rest && left > 0) {
      // "#DONE/FAILED/ALL CONFIG"
      take_field(*rest, ' ');
      if (rest->empty() || !is_miopen_config(*rest)) continue;
      configs.emplace(*rest);
      if (--left == 0 && configs.size() <= most_listed_configs) listed[solver].assign(configs.begin(), configs.end());
    }
  }
  return listed;
}

std::map<std::string, int> solver_numbers(std::string_view log) {
  std::map<std::string, int> numbers;
  int number = 0;
  for (const std::string_view line : split(log, '\n')) {
    number = parse_number<int>(word_after(line, "solver number ")).value_or(number);
    if (const std::string_view name = word_after(line, "] solver_id = "); !name.empty()) numbers.emplace(name, number);
  }
  return numbers;
}

std::vector<KernelName> wanted_kernels(std::string_view log) {
  constexpr std::string_view between = "; args: ";
  std::set<KernelName> kernels;
  for (const std::string_view line : split(log, '\n')) {
    const std::string_view rest = text_after(line, "] Loading binary for: ").value_or("");
    if (const auto arguments = text_after(rest, between)) {
      std::string file{rest.substr(0, rest.find(between))};
      std::erase(file, '"');
      kernels.insert({std::move(file), std::string{*arguments}});
    }
  }
  return {kernels.begin(), kernels.end()};
}

}  // namespace tunefarm::miopen
