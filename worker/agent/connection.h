#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "common/messages.h"

namespace tunefarm::worker {

// A worker's line to the coordinator, with one request in flight. For one thread.
class Connection {
 public:
  using GiveUp = std::function<bool()>;

  // Does not wait for the coordinator. Throws InputError for an endpoint that ZeroMQ cannot read.
  explicit Connection(std::string endpoint);
  ~Connection();

  // Introduces the worker, now and whenever the coordinator has forgotten it. False if it gave up. Throws Error if
  // the coordinator refuses.
  bool greet(message::Hello hello, const GiveUp& give_up);

  // Sends the request until it is answered, for however long the coordinator is away. The reply is never Stranger.
  // Nothing if it gave up, in which case the request may or may not have arrived.
  std::optional<message::Reply::Body> call(const message::Request::Body& request, const GiveUp& give_up);

  // What the coordinator asked for when it was last greeted.
  [[nodiscard]] Millis heartbeat() const { return heartbeat_; }

 private:
  struct Socket;

  bool say_hello(const GiveUp& give_up);
  std::optional<message::Reply::Body> exchange(const message::Request::Body& request, const GiveUp& give_up);
  void note_presence(bool present);

  std::string endpoint_;
  std::string token_;
  std::unique_ptr<Socket> socket_;
  message::Hello hello_;
  std::uint64_t serial_ = 0;
  Millis heartbeat_{};
  bool present_ = true;
};

}  // namespace tunefarm::worker
