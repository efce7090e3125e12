#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <optional>
#include <set>

#include "worker/agent/spool.h"

namespace tunefarm::worker {

// Requests on their way from any thread to the one that owns the connection. They leave in order, and
// those that are posted are also in the spool, if there is one, until they are settled.
class Outbox {
 public:
  struct Outgoing {
    message::Request::Body request;
    std::optional<std::promise<message::Reply::Body>> reply;  // If a thread is waiting for it.
    std::vector<Spool::Entry> kept;
    std::size_t unkept = 0;  // The posts in it that the spool does not have.
  };

  explicit Outbox(Spool* spool = nullptr) : spool_{spool} {}

  // Never waits. A report may join an earlier one of its job that is still here.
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
  std::optional<Outgoing> take();
  void put_back(Outgoing outgoing);
  // For a request that was answered, or never will be sent.
  void settle(const Outgoing& outgoing);
  // Whether the job has posted its last report, or some thread is waiting for a reply.
  [[nodiscard]] bool awaits_delivery(const message::Lease& lease) const;
  // Returns early if there is a request.
  void wait_until(Clock::time_point deadline);

 private:
  message::Reply::Body await(message::Request::Body request);
  std::optional<Spool::Entry> keep(const message::Request::Body& request);
  Outgoing* join_waiting_report(message::Report& report);

  Spool* spool_;
  mutable std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Outgoing> queue_;
  std::set<message::Lease> ended_;  // Until their last reports are settled.
  std::size_t unkept_ = 0;
  std::size_t callers_ = 0;
  bool has_warned_ = false;
  bool calls_ended_ = false;
};

}  // namespace tunefarm::worker
