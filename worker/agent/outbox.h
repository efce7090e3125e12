#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <optional>

#include "common/messages.h"

namespace tunefarm::worker {

// Requests on their way from any thread to the one that owns the connection. They leave in order.
class Outbox {
 public:
  struct Letter {
    message::Request::Body request;
    std::optional<std::promise<message::Reply::Body>> reply;  // If a thread is waiting for it.
  };

  // Never waits. A report may join an earlier one of its job that is still here, so a job must post all its objects
  // before its first report.
  void post(message::Request::Body request);

  // Waits for the reply. Throws Error for a refusal or a reply of another kind, and Abandoned after `end_calls`.
  template <class Expected>
  Expected call(message::Request::Body request) {
    message::Reply::Body reply = await(std::move(request));
    if (auto* expected = std::get_if<Expected>(&reply)) return std::move(*expected);
    throw Error{"the coordinator's reply is not '{}'", Expected::tag};
  }

  // Releases the threads that wait in `call`, now and from now on. What was posted stays.
  void end_calls();

  [[nodiscard]] std::size_t size() const;
  std::optional<Letter> take();
  void put_back(Letter letter);
  // Returns early if there is a letter.
  void wait_until(Clock::time_point deadline);

 private:
  message::Reply::Body await(message::Request::Body request);
  bool join_waiting_report(message::Report& report);

  mutable std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Letter> letters_;
  bool calls_ended_ = false;
};

}  // namespace tunefarm::worker
