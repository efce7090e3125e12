#include "tests/support/database.h"

#include <fcntl.h>
#include <libpq-fe.h>
#include <unistd.h>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "coordinator/store/private_server/folder.h"
#include "coordinator/store/private_server/private_server.h"
#include "coordinator/store/schema.h"

namespace tunefarm::test {
namespace {

// This process's use of the shared server. As a private server, it stops when its last user ends, however that ends.
class SharedServer {
 public:
  SharedServer() {
    // The first process to come sets the server up.
    execute("SELECT pg_advisory_lock(1)");
    if (execute("SELECT FROM pg_database WHERE datname = 'empty_store'") == 0) set_up();
    execute("SELECT pg_advisory_unlock(1)");
  }

  // Of two settings of one keyword, the later holds. The path is short enough for a socket wherever the folder is.
  [[nodiscard]] std::string url_of(std::string_view database) const {
    return fmt::format("{} host=/proc/{}/fd/{} dbname={}", server_.url(), getpid(), socket_folder_.get(), database);
  }

  // Outside any transaction, which sql::Connection cannot do. Returns the number of rows.
  int execute(const std::string& statement) {
    const std::unique_ptr<PGresult, decltype(&PQclear)> result{PQexec(session_.get(), statement.c_str()), PQclear};
    if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) {
      throw Error{"{} failed: {}", statement, PQerrorMessage(session_.get())};
    }
    return PQntuples(result.get());
  }

 private:
  void set_up() {
    for (const char* setting : {"fsync", "full_page_writes", "autovacuum"}) {
      execute(fmt::format("ALTER SYSTEM SET {} = off", setting));
    }
    execute("SELECT pg_reload_conf()");
    execute("CREATE DATABASE draft");
    {
      sql::Connection draft{url_of("draft")};
      store::migrate(draft);
    }
    execute("ALTER DATABASE draft RENAME TO empty_store");
  }

  ScratchFolder scratch_;
  std::string of_the_run_ = environment("TUNEFARM_TEST_STATE");
  fs::path state_ = of_the_run_.empty() ? scratch_.path() : fs::path{of_the_run_};
  PrivateServer server_{state_};
  Descriptor socket_folder_{state_ / private_server::store_folder / private_server::server_folder, O_PATH};
  std::unique_ptr<PGconn, decltype(&PQfinish)> session_{PQconnectdb(server_.url().c_str()), PQfinish};
};

SharedServer& shared_server() {
  static SharedServer server;
  return server;
}

}  // namespace

Database::Database() : name_{"test_" + random_token()}, url_{shared_server().url_of(name_)} {
  shared_server().execute(fmt::format("CREATE DATABASE {} TEMPLATE empty_store STRATEGY file_copy", name_));
}

Database::~Database() {
  try {
    shared_server().execute(fmt::format("DROP DATABASE {} WITH (FORCE)", name_));
  } catch (const Error& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
}

}  // namespace tunefarm::test
