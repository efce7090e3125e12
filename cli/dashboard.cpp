#include <thread>

#include "cli/commands.h"
#include "cli/dashboard_option.h"
#include "cli/options.h"
#include "common/base/process.h"

namespace tunefarm {
namespace {

struct DashboardArguments {
  client::StoreOptions store;
  DashboardOption address;
};

int dashboard_command(const DashboardArguments& options) {
  options.address.check();
  const client::OpenStore store{options.store, client::IfAbsent::refuse};
  catch_stop_signals();
  const auto dashboard = options.address.start(store.url());
  if (!dashboard) throw InputError{"there is no address to serve the dashboard on"};
  for (; !stop_requested(); std::this_thread::sleep_for(Millis{100})) dashboard->beat(/*is_leading=*/false);
  return exit_done;
}

}  // namespace

void add_dashboard(CommandLine& command_line) {
  const auto options = std::make_shared<DashboardArguments>();
  Subcommand& command = command_line.add("dashboard", "Serve the dashboard of a store until Ctrl-C, and tune nothing");
  options->address.declare(command);
  declare(command, options->store);
  command.example("tunefarm dashboard").run([options] { return dashboard_command(*options); });
}

}  // namespace tunefarm
