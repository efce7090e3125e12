#pragma once

#include "coordinator/store/private_server/private_server.h"
#include "coordinator/store/sql.h"
#include "tests/support/site.h"
#include "tests/support/test.h"
#include "tests/support/toy.h"

namespace tunefarm::test {

// A site whose private server stays up until the test stops it.
struct SiteWithServer : Site {
  SiteWithServer() : Site{Store::own} {}
  [[nodiscard]] std::string store_url() const { return server.url(); }

  PrivateServer server{folder() / "tunefarm"};
};

// A site whose store can be queried.
template <class Base>
struct Queried : Base {
  sql::Connection connection{this->store_url()};

  void execute(std::string_view statements) {
    sql::Transaction tx{connection};
    tx.script(statements);
    tx.commit();
  }

  template <class T = std::string, class... Params>
  T ask_store(std::string_view query, const Params&... params) {
    return sql::Transaction{connection}.one<T>(query, params...);
  }

  void must_run(const Arguments& arguments) {
    const Result result = this->run(arguments);
    INFO(result.err);
    REQUIRE(result.status == 0);
  }

  // The file's text.
  std::string report(Arguments arguments = {}) {
    arguments.insert(arguments.begin(), {"report", "--out", this->folder() / "report.html"});
    must_run(arguments);
    return read_file(this->folder() / "report.html", 1 << 24);
  }
};

using QueriedSite = Queried<Site>;
using OpenSite = Queried<SiteWithServer>;

inline std::string dashboard_url(const Running& process) {
  constexpr std::string_view mark = "dashboard: ";
  wait_until("the dashboard's URL is logged", [&] { return contains(process.err(), mark); });
  const std::string log = process.err();
  return std::string{words(std::string_view{log}.substr(log.find(mark) + mark.size())).front()};
}

}  // namespace tunefarm::test
