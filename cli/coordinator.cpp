#include "cli/commands.h"
#include "cli/open_store.h"
#include "cli/options.h"
#include "common/log.h"
#include "common/process.h"
#include "coordinator/server.h"

namespace tunefarm {
namespace {

struct CoordinatorArguments {
  StoreOptions store;
  std::string listen;
  std::string lease = "30s";
  bool insecure = false;
};

int coordinator_command(const CoordinatorArguments& options) {
  if (options.listen.starts_with("tcp://localhost:"))
    throw InputError{"--listen takes an address, not a name; write 127.0.0.1"};
  const Millis lease_term = parse_option("--lease", options.lease, parse_duration);
  if (lease_term < std::chrono::seconds{1}) throw InputError{"--lease must be at least 1s"};
  if (!options.insecure && !is_local_endpoint(options.listen)) {
    throw InputError{
        "--listen: '{}' is not a local endpoint such as tcp://127.0.0.1:5555. Workers are not authenticated, "
        "so anyone who can reach the port could store results; on a network that you trust, add --insecure",
        options.listen};
  }
  OpenStore store{options.store, IfAbsent::create};
  Coordinator coordinator{store.connection(), {.lease_term = lease_term}};
  Server server{coordinator, options.listen};
  catch_stop_signals();
  log::as_service("coordinator");
  log::info("listening on {}", server.endpoint());
  while (!stop_requested()) server.serve_for(Millis{100});
  return exit_done;
}

}  // namespace

void add_coordinator(CommandLine& command_line) {
  const auto options = std::make_shared<CoordinatorArguments>();
  Subcommand& command = command_line.add("coordinator", "Hand jobs to workers and store their results");
  command.required_option("--listen", options->listen, "The ZeroMQ endpoint that workers connect to")
      .option("--lease", options->lease, "How long a silent worker keeps its jobs")
      .flag("--insecure", options->insecure, "Listen beyond this machine, with no authentication");
  options->store.declare(command);
  command.example("tunefarm coordinator --listen tcp://127.0.0.1:5555").run([options] {
    return coordinator_command(*options);
  });
}

}  // namespace tunefarm
