#include "tests/system/chaos/network.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include "common/base/error.h"
#include "common/base/text.h"

namespace tunefarm::chaos {
namespace {

constexpr int hosts = 5;

fs::path namespace_of(const Process& process) { return fmt::format("/proc/{}/ns/net", process.id()); }

Command within(const Process& holder, Command command) {
  command.arguments.insert(command.arguments.begin(), {"nsenter", "--net=" + namespace_of(holder).string()});
  return command;
}

void ip(const Process& holder, const std::string& arguments) {
  Command command{.arguments = {"ip"}};
  for (const std::string_view word : words(arguments)) command.arguments.emplace_back(word);
  const Finished finished = run_to_end(within(holder, command));
  if (!finished.status.ok()) throw Error{"ip {}: {}", arguments, finished.output};
}

// Until then, a command that is meant for the namespace would act on the machine's own.
void await_namespace(Process& holder) {
  const fs::path ours = fs::read_symlink("/proc/self/ns/net");
  for (std::error_code gone; !holder.wait_for(Millis{5});) {
    if (fs::read_symlink(namespace_of(holder), gone) != ours && !gone) return;
  }
  throw Error{"unshare --net is not allowed"};
}

}  // namespace

Network::Network(Kind kind) {
  try {
    if (kind == Kind::hosts) build();
  } catch (const Error& error) {
    holders_.clear();
    why_not_ = error.what();
  }
}

void Network::build() {
  for (int i = 0; i <= hosts; ++i) {
    await_namespace(holders_.emplace_back(Command{.arguments = {"unshare", "--net", "sleep", "infinity"}}));
  }
  const Process& hub = holders_.back();
  ip(hub, "link add name switch up type bridge");
  for (int i = 0; i < hosts; ++i) {
    const Process& host = *std::next(holders_.begin(), i);
    ip(hub, fmt::format("link add name port{} up master switch type veth peer name eth0 netns {}", i, host.id()));
    ip(host, fmt::format("address add {}/24 dev eth0", address(static_cast<Host>(i))));
    ip(host, "link set dev eth0 up");
    ip(host, "link set dev lo up");
  }
}

std::string Network::address(Host host) const {
  return can_cut() ? fmt::format("192.0.2.{}", 1 + static_cast<int>(host)) : "127.0.0.1";
}

Command Network::on(Host host, Command command) const {
  if (!can_cut()) return command;
  return within(*std::next(holders_.begin(), static_cast<int>(host)), std::move(command));
}

void Network::plug(Host host, bool is_plugged) const {
  ip(holders_.back(),
     fmt::format("link set dev port{} {}", static_cast<int>(host), is_plugged ? "master switch" : "nomaster"));
}

int free_port() {
  const Descriptor listener{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  sockaddr_in name{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof name;
  auto* const generic = reinterpret_cast<sockaddr*>(&name);
  if (bind(listener.get(), generic, size) != 0 || getsockname(listener.get(), generic, &size) != 0) {
    throw_errno("cannot find a free port");
  }
  return ntohs(name.sin_port);
}

}  // namespace tunefarm::chaos
