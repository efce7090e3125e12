#pragma once

#include <libpq-fe.h>

#include <memory>
#include <string>

#include "common/base/error.h"
#include "coordinator/store/private_server/private_server.h"

namespace tunefarm::test {

// The first value that the last statement of `sql` returns, or "" if it returns none.
inline std::string query(const PrivateServer& server, const std::string& sql) {
  const std::unique_ptr<PGconn, decltype(&PQfinish)> connection{PQconnectdb(server.url().c_str()), PQfinish};
  if (PQstatus(connection.get()) != CONNECTION_OK) throw Error{"{}", PQerrorMessage(connection.get())};
  const std::unique_ptr<PGresult, decltype(&PQclear)> result{PQexec(connection.get(), sql.c_str()), PQclear};
  if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) throw Error{"{}", PQerrorMessage(connection.get())};
  return PQntuples(result.get()) > 0 ? PQgetvalue(result.get(), 0, 0) : "";
}

}  // namespace tunefarm::test
