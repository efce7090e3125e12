#include "cli/repetition.h"

#include "common/base/passwords.h"
#include "common/base/text.h"

namespace tunefarm {

std::string without_limits(std::string_view command, const std::vector<Subcommand::Given>& given) {
  constexpr auto limits =
      names("--max-configs", "--budget", "--deadline", "--no-stop-early", "--problem", "--revalidate");
  std::error_code gone;
  std::string line = fmt::format("cd {} && tunefarm {}", shell_quoted(fs::current_path(gone).string()), command);
  for (const auto& [name, values] : given) {
    if (std::ranges::count(limits, name) > 0) continue;
    const std::string option = name.starts_with("--") ? " " + name : "";
    if (values.empty()) line += option;
    for (const std::string& value : values) line += fmt::format("{} {}", option, shell_quoted(hide_passwords(value)));
  }
  return line;
}

std::string dashboard_reopener(const client::StoreOptions& store) {
  if (store.db) return "tunefarm dashboard --db " + shell_quoted(hide_passwords(*store.db));
  if (store.state) return "tunefarm dashboard --state " + shell_quoted(fs::absolute(*store.state).string());
  return "tunefarm dashboard";
}

}  // namespace tunefarm
