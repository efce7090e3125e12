#include "tests/system/chaos/postgres.h"

#include <pwd.h>
#include <unistd.h>

#include "coordinator/store/private_server/private_server.h"
#include "coordinator/store/sql.h"
#include "tests/support/site.h"

namespace tunefarm::chaos {
namespace {

// PostgreSQL refuses to be root, and only root may enter a namespace, so the change of user comes last.
Command unprivileged(std::vector<std::string> arguments, const fs::path& folder) {
  if (geteuid() != 0) return {.arguments = std::move(arguments)};
  const passwd* user = getpwnam("nobody");
  if (user == nullptr || chown(folder.c_str(), user->pw_uid, user->pw_gid) != 0) throw_errno("cannot become nobody");
  arguments.insert(arguments.begin(), {"setpriv", fmt::format("--reuid={}", user->pw_uid),
                                       fmt::format("--regid={}", user->pw_gid), "--clear-groups", "--pdeathsig=KILL"});
  return {.arguments = std::move(arguments)};
}

bool accepts_connections(const std::string& url) {
  try {
    const sql::Connection connection{url};
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Postgres::Postgres(const Network& network, const fs::path& log)
    : address_{network.address(Host::store)}, password_{random_token()} {
  const fs::path programs = find_postgres();
  const fs::path& folder = folder_.path();
  const fs::path data = folder / "data";
  const Finished made = run_to_end(unprivileged(
      {programs / "initdb", "--no-sync", "--locale=C", "--encoding=UTF8", "--username=farm", "--auth=trust", data},
      folder));
  if (!made.status.ok()) throw Error{"initdb failed: {}", made.output};
  write_file(data / "pg_hba.conf", "local all all trust\nhost all all all scram-sha-256\n");
  service_.emplace(network.on(Host::store, unprivileged({programs / "postgres", "-D", data, "-k", folder, "-h",
                                                         address_, "-p", std::to_string(port_), "--shared_buffers=16MB",
                                                         "--dynamic_shared_memory_type=mmap"},
                                                        folder)),
                   log);
  test::wait_until("PostgreSQL has started", [&] { return accepts_connections(local_url()); });
  sql::Connection connection{local_url()};
  sql::Transaction tx{connection};
  tx.script(fmt::format("ALTER ROLE farm PASSWORD '{}'", password_));
  tx.commit();
}

std::string Postgres::url() const {
  return fmt::format("host={} port={} user=farm password={} dbname=postgres", address_, port_, password_);
}

std::string Postgres::local_url() const {
  return fmt::format("host='{}' port={} user=farm dbname=postgres", folder_.path().string(), port_);
}

}  // namespace tunefarm::chaos
