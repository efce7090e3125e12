#pragma once

#include <atomic>
#include <future>
#include <mutex>
#include <optional>
#include <string>

#include "common/base/time.h"
#include "coordinator/dashboard/http.h"
#include "coordinator/dashboard/reader.h"
#include "coordinator/dashboard/token.h"
#include "coordinator/dashboard/watchers.h"

namespace tunefarm::dashboard {

inline constexpr std::uint16_t usual_port = 8642;

// Serves the pages, /metrics and /health until it is destroyed. All but the last two need the token. It has threads of
// its own, and up to two read-only connections to the store, which it opens when first asked and again after an outage.
class Dashboard {
 public:
  // With no address, it takes loopback's usual port, or any that is free. Throws InputError if it cannot listen.
  // A `reopener` is the command that shows the same pages again, for a dashboard that ends with its campaign.
  Dashboard(const std::string& store_url, const std::optional<http::Address>& address, const Token& token = {},
            std::string reopener = {});
  ~Dashboard();

  [[nodiscard]] const std::string& url() const { return listener_->url(); }
  // The URL with the token.
  [[nodiscard]] std::string link() const;

  // Call on each turn of a coordinator's loop. /health fails if the next call is more than `longest_stall` away. Before
  // the first call, the process counts as leading.
  void beat(bool is_leading, Millis longest_stall = std::chrono::minutes{1});

  // Lets the open pages show the store as it is now, for the last time.
  void say_farewell() { watchers_.give_last_look(); }

 private:
  http::Response respond(http::Request request);
  http::Response content(const http::Request& request);
  std::optional<std::string> monitor(const Reader::Reading& reading);
  http::Response metrics();
  http::Response health();

  Token token_;
  std::string reopener_;
  Watchers watchers_;
  // Separate, so that a health check never waits for a slow page.
  Reader for_pages_;
  Reader for_monitors_;
  std::mutex monitoring_mutex_;
  std::future<std::string> monitoring_;  // It outlives its request while the store is frozen.
  std::atomic<bool> is_leading_ = true;
  std::atomic<Clock::time_point> stalls_at_ = Clock::time_point::max();
  std::optional<http::Listener> listener_;  // Last, so that its threads end first.
};

}  // namespace tunefarm::dashboard
