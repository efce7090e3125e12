#include "cli/dashboard_option.h"

#include "cli/watchdog.h"
#include "common/log.h"

namespace tunefarm {

void DashboardOption::declare(Subcommand& command) {
  command.option("--dashboard ADDRESS", text,
                 fmt::format("Serve the dashboard on PORT or IP:PORT, or `off` (default: 127.0.0.1:{}, or a free port)",
                             dashboard::usual_port));
}

void DashboardOption::check() const {
  if (text && text != "off") parse_option("--dashboard", *text, http::parse_address);
}

std::shared_ptr<dashboard::Dashboard> DashboardOption::start(const std::string& store_url) const {
  if (text == "off") return nullptr;
  std::unique_ptr<dashboard::Dashboard> served;
  if (text) {
    served = parse_option("--dashboard", *text, [&](const std::string& address) {
      return std::make_unique<dashboard::Dashboard>(store_url, http::parse_address(address));
    });
  } else {
    try {
      served = std::make_unique<dashboard::Dashboard>(store_url, std::nullopt);
    } catch (const std::runtime_error& error) {
      log::warn("there is no dashboard: {}", error.what());
      return nullptr;
    }
  }
  log::info("dashboard: {}", served->url());
  // Closing it waits for its requests, of which a frozen store may hold one.
  return {served.release(), [](dashboard::Dashboard* closing) {
            const Watchdog watchdog;
            delete closing;
          }};
}

}  // namespace tunefarm
