#include "coordinator/dashboard/reader.h"

#include "coordinator/store/reading/activity.h"

namespace tunefarm::dashboard {
namespace {

// Keeps the two readers from holding all the listener's threads.
constexpr int most_callers = 6;

struct CountedCaller {
  explicit CountedCaller(std::atomic<int>& callers) : all{callers}, place{++callers} {}
  ~CountedCaller() { --all; }

  std::atomic<int>& all;
  int place;
};

}  // namespace

std::string Reader::read(const Reading& reading) {
  const CountedCaller caller{callers_};
  if (caller.place > most_callers) throw sql::Outage{"too many requests are waiting for the store"};
  // A frozen server enforces no timeout, so the holder of the lock may never release it.
  const std::unique_lock lock{turn_, std::chrono::duration_cast<std::chrono::milliseconds>(statement_timeout_)};
  if (!lock) throw sql::Outage{"the store has not answered an earlier request"};
  const bool was_open = connection_.has_value();
  try {
    return read_once(reading);
  } catch (const sql::Disconnected&) {
    if (!was_open) throw;
    return read_once(reading);
  }
}

std::string Reader::read_once(const Reading& reading) {
  try {
    if (!connection_) connection_.emplace(url_);
    sql::Transaction tx{*connection_};
    store::reading::begin_reading(tx, statement_timeout_);
    return reading(tx);
  } catch (const sql::Disconnected&) {
    connection_.reset();
    throw;
  }
}

}  // namespace tunefarm::dashboard
