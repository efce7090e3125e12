#include "coordinator/service/service.h"

#include <thread>

#include "common/base/log.h"
#include "coordinator/store/schema.h"

namespace tunefarm {
namespace {

constexpr Millis lead_interval{250};

// A coordinator at work speaks to the store ten times a second.
Millis longest_silence(Millis lease_term) { return std::max(lease_term / 3, Millis{2000}); }

}  // namespace

Service::Service(sql::Connection& connection, const CoordinatorOptions& options, Address address)
    : connection_{connection}, options_{options}, address_{std::move(address)} {}

void Service::run_for(Millis duration) {
  try {
    if (!server_ && Clock::now() >= next_try_) try_to_lead();
    if (server_) return server_->serve_for(duration);
  } catch (const sql::Disconnected& error) {
    is_connected_ = false;
    step_down(error);
  } catch (const sql::Outage& error) {
    step_down(error);
  }
  std::this_thread::sleep_for(std::min(duration, lead_interval));
}

void Service::try_to_lead() {
  next_try_ = after(lead_interval);
  if (!is_connected_) connection_.reopen();
  is_connected_ = true;
  if (!take_lock()) return;
  store::migrate(connection_);
  coordinator_.emplace(connection_, options_);
  try {
    server_.emplace(*coordinator_, connection_, address_);
  } catch (const InputError& error) {
    if (last_warning_.empty()) throw;
    // This is a standby, which should not exit. A new session releases the lock, so that another standby may take it.
    coordinator_.reset();
    connection_.reopen();
    next_try_ = after(std::chrono::seconds{5});
    return warn_once(fmt::format("standing by: {}", error.what()));
  }
  // Workers know the port that the system chose the first time.
  address_.endpoint = server_->endpoint();
  options_.has_new_workers = false;
  if (!options_.only || !last_warning_.empty()) log::info("listening on {}", address_.endpoint);
  last_warning_.clear();
}

bool Service::take_lock() {
  if (store::try_lock_coordinator(connection_)) {
    if (options_.only) store::mark_local_run(connection_);
    return true;
  }
  warn_once("standing by: the store has another coordinator");
  const Millis silence = longest_silence(options_.lease_term);
  if (!options_.only && store::end_silent_coordinator(connection_, silence)) {
    log::warn("ended the session of a coordinator that was silent for {}", format_duration(silence));
  }
  return false;
}

void Service::step_down(const Error& why) {
  server_.reset();
  coordinator_.reset();
  warn_once(fmt::format("waiting for the store: {}", why.what()));
}

void Service::warn_once(const std::string& warning) {
  if (std::exchange(last_warning_, warning) != warning) log::warn("{}", warning);
}

}  // namespace tunefarm
