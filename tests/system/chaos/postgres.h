#pragma once

#include "tests/system/chaos/network.h"
#include "tests/system/chaos/service.h"

namespace tunefarm::chaos {

// A new PostgreSQL server on the store's host, with its usual durability.
class Postgres {
 public:
  // Returns once it accepts connections.
  Postgres(const Network& network, const fs::path& log);

  [[nodiscard]] Service& service() { return *service_; }
  // For other hosts.
  [[nodiscard]] std::string url() const;
  // By its Unix socket, which no cut affects.
  [[nodiscard]] std::string local_url() const;

 private:
  ScratchFolder folder_;
  std::string address_;
  int port_ = free_port();
  std::string password_;
  std::optional<Service> service_;
};

}  // namespace tunefarm::chaos
