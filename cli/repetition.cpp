#include "cli/repetition.h"

#include "common/base/passwords.h"
#include "common/base/text.h"

namespace tunefarm {

Repetition repetition_of(std::string_view command, const std::vector<Subcommand::Given>& given) {
  constexpr auto limits =
      names("--max-configs", "--max-time", "--budget", "--deadline", "--no-stop-early", "--revalidate");
  std::error_code gone;
  Repetition again{fmt::format("cd {} && tunefarm {}", shell_quoted(fs::current_path(gone).string()), command)};
  for (const auto& [name, values] : given) {
    if (std::ranges::count(limits, name) > 0) continue;
    std::string& line = name == "--problem" ? again.problem_options : again.command;
    const std::string option = name.starts_with("--") ? " " + name : "";
    if (values.empty()) line += option;
    for (const std::string& value : values) {
      const bool sets_variable = name.starts_with("--miopen-") && value.find('=') != std::string::npos;
      if (value == "-" || sets_variable || hide_passwords(value) != value) return {};
      line += fmt::format("{} {}", option, shell_quoted(value));
    }
  }
  return again;
}

std::string dashboard_reopener(const client::StoreOptions& store) {
  if (store.db) return "tunefarm dashboard --db " + shell_quoted(hide_passwords(*store.db));
  if (store.state) return "tunefarm dashboard --state " + shell_quoted(fs::absolute(*store.state).string());
  return "tunefarm dashboard";
}

}  // namespace tunefarm
