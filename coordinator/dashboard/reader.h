#pragma once

#include <atomic>
#include <mutex>

#include "coordinator/store/sql.h"

namespace tunefarm::dashboard {

// One connection to the store, which can only read. Any thread may call, and they take turns.
class Reader {
 public:
  using Reading = std::function<std::string(sql::Transaction&)>;

  explicit Reader(std::string url, Millis statement_timeout = std::chrono::seconds{10})
      : url_{std::move(url)}, statement_timeout_{statement_timeout} {}

  // `reading` sees one moment of the store, and is repeated once if the connection proves to be dead. Throws
  // sql::Outage if the store is away, if a statement takes too long, or if several callers are waiting already.
  std::string read(const Reading& reading);

 private:
  std::string read_once(const Reading& reading);

  std::string url_;
  Millis statement_timeout_;
  std::atomic<int> callers_ = 0;
  std::timed_mutex turn_;
  std::optional<sql::Connection> connection_;  // Guarded by turn_.
};

}  // namespace tunefarm::dashboard
