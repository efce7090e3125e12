#pragma once

#include <string>

namespace tunefarm::test {

// A database of one test's own, dropped with this object, on the PostgreSQL server that tests share. Under
// with-shared-services that server lasts for the whole run; otherwise each test program starts one when it first needs
// it. A test that stops the server, or reads its statistics, needs a PrivateServer instead.
class Database {
 public:
  // It holds a store of the latest schema, with nothing in it.
  Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  // A libpq connection string, which child processes can use too.
  [[nodiscard]] const std::string& url() const { return url_; }

 private:
  std::string name_;
  std::string url_;
};

}  // namespace tunefarm::test
