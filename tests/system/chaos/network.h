#pragma once

#include <list>
#include <string>

#include "common/base/process.h"

namespace tunefarm::chaos {

enum class Host { store, head1, head2, node1, node2 };

// Five hosts on a switch, each a network namespace that ends with this object. The machine's own network is not
// touched. Where namespaces cannot be made, every host is loopback, and nothing can be cut.
class Network {
 public:
  enum class Kind { hosts, loopback };

  explicit Network(Kind kind = Kind::hosts);

  [[nodiscard]] bool can_cut() const { return !holders_.empty(); }
  [[nodiscard]] const std::string& why_not() const { return why_not_; }

  [[nodiscard]] std::string address(Host host) const;
  // The same command, in the same process, but on that host.
  [[nodiscard]] Command on(Host host, Command command) const;

  // An unplugged host's packets are dropped with no error.
  void plug(Host host, bool is_plugged) const;

 private:
  void build();

  std::list<Process> holders_;  // One for each host, and last the switch.
  std::string why_not_;
};

// Of loopback.
int free_port();

}  // namespace tunefarm::chaos
