#include <thread>

#include "cli/commands.h"
#include "cli/dashboard_option.h"
#include "cli/options.h"
#include "cli/watchdog.h"
#include "common/base/log.h"
#include "common/base/passwords.h"
#include "common/base/probe_file.h"
#include "common/base/process.h"
#include "coordinator/service/service.h"

namespace tunefarm {
namespace {

struct CoordinatorArguments {
  client::StoreOptions store;
  DashboardOption dashboard;
  std::string listen;
  std::string lease = "30s";
  std::optional<std::string> probe_file;
  bool insecure = false;
  bool standby = false;
};

// Waits for a store that is away, but not for one that refuses us. Null if the process is asked to stop first.
std::unique_ptr<client::OpenStore> await_store(const CoordinatorArguments& options, ProbeFile& probe) {
  const std::optional<std::string> url = options.store.url();
  Watchdog watchdog{Clock::time_point::max(), [&](bool /*was_reassured*/) { probe.touch(); }};
  std::string last_warning;
  for (int refusals = 0; !stop_requested(); watchdog.reassure()) {
    try {
      auto store = std::make_unique<client::OpenStore>(options.store, client::IfAbsent::create);
      if (!options.standby) take_over_store(store->connection());
      return store;
    } catch (const sql::Outage& outage) {
      if (!url) throw;
      const bool is_refused = dynamic_cast<const sql::Disconnected*>(&outage) != nullptr && !sql::is_away(*url);
      refusals = is_refused ? refusals + 1 : 0;
      // Once may be a server that came up just after the attempt.
      if (refusals == 3) throw;
      if (!is_refused && std::exchange(last_warning, outage.what()) != outage.what())
        log::warn("waiting for the store: {}", hide_passwords(last_warning));
    }
    std::this_thread::sleep_for(Millis{250});
  }
  return nullptr;
}

int coordinator_command(const CoordinatorArguments& options) {
  if (options.listen.starts_with("tcp://localhost:"))
    throw InputError{"--listen takes an address, not a name; write 127.0.0.1"};
  const Millis lease_term = parse_option("--lease", options.lease, parse_duration);
  if (lease_term < std::chrono::seconds{1}) throw InputError{"--lease must be at least 1s"};
  options.dashboard.check();
  check_can_listen(options.listen);
  ProbeFile probe{options.probe_file};
  catch_stop_signals();
  log::as_service("coordinator");
  const std::unique_ptr<client::OpenStore> store = await_store(options, probe);
  if (!store) return exit_done;
  if (options.insecure) log::warn("--insecure: anyone who can reach the port can read solvers and store results");
  const auto dashboard = options.dashboard.start(store->url());
  Service service{store->connection(), {.lease_term = lease_term}, {options.listen, options.insecure}};
  // A restart cures a coordinator that is stuck, but not one that waits for its store.
  const auto show_life = [&](bool has_turned) {
    if (has_turned || store->connection().is_waiting()) probe.touch();
  };
  for (Watchdog watchdog{Clock::time_point::max(), show_life}; !stop_requested(); watchdog.reassure()) {
    service.run_for(Millis{100});
    if (dashboard) dashboard->beat(service.coordinator() != nullptr);
  }
  return exit_done;
}

}  // namespace

void add_coordinator(CommandLine& command_line) {
  const auto options = std::make_shared<CoordinatorArguments>();
  Subcommand& command = command_line.add("coordinator", "Hand jobs to workers and store their results");
  command.required_option("--listen ENDPOINT", options->listen, "The ZeroMQ endpoint that workers connect to")
      .option("--lease TIME", options->lease, "How long a silent worker keeps its jobs")
      .flag("--insecure", options->insecure, "Let in workers with no key, and encrypt nothing")
      .flag("--standby", options->standby, "If the store has a coordinator, wait and take over when it fails")
      .option("--probe-file FILE", options->probe_file, "Touch this file every second while healthy");
  options->dashboard.declare(command);
  declare(command, options->store);
  command.example("tunefarm coordinator --listen tcp://127.0.0.1:5555")
      .example("tunefarm coordinator --listen tcp://0.0.0.0:5555 --dashboard 0.0.0.0:8642")
      .run([options] { return coordinator_command(*options); });
}

}  // namespace tunefarm
