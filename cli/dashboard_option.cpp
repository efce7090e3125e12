#include "cli/dashboard_option.h"

#include "cli/watchdog.h"
#include "common/base/log.h"
#include "common/base/process.h"

namespace tunefarm {
namespace {

// Not an option, since other users can see a command line.
constexpr auto token_variable = "TUNEFARM_DASHBOARD_TOKEN";

std::optional<dashboard::Token> operators_token() {
  const std::string text = environment(token_variable);
  if (text.empty()) return std::nullopt;
  return parse_option(token_variable, text, [](const std::string& given) { return dashboard::Token{given}; });
}

}  // namespace

void DashboardOption::declare(Subcommand& command) {
  command.option("--dashboard ADDRESS", text,
                 fmt::format("Serve the dashboard on PORT or IP:PORT, or `off` (default: 127.0.0.1:{}, or a free port)",
                             dashboard::usual_port));
}

void DashboardOption::check() const {
  if (text == "off") return;
  if (text) parse_option("--dashboard", *text, http::parse_address);
  std::ignore = operators_token();
}

std::shared_ptr<dashboard::Dashboard> DashboardOption::start(const std::string& store_url,
                                                             const std::string& reopener) const {
  if (text == "off") return nullptr;
  const std::optional<dashboard::Token> lasting = operators_token();
  const dashboard::Token token = lasting.value_or(dashboard::Token{});
  std::unique_ptr<dashboard::Dashboard> served;
  if (text) {
    served = parse_option("--dashboard", *text, [&](const std::string& address) {
      return std::make_unique<dashboard::Dashboard>(store_url, http::parse_address(address), token, reopener);
    });
  } else {
    try {
      served = std::make_unique<dashboard::Dashboard>(store_url, std::nullopt, token, reopener);
    } catch (const std::runtime_error& error) {
      log::warn("there is no dashboard: {}", error.what());
      return nullptr;
    }
  }
  // A service's log has more readers than its secrets, and outlives it.
  log::info("dashboard: {}",
            lasting ? fmt::format("{} (its token is {})", served->url(), token_variable) : served->link());
  // Closing it waits for its requests, of which a frozen store may hold one.
  return {served.release(), [](dashboard::Dashboard* closing) {
            const Watchdog watchdog;
            delete closing;
          }};
}

}  // namespace tunefarm
