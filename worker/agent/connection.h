#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/protocol/keys.h"
#include "common/protocol/messages.h"

namespace tunefarm::worker {

// One life of a worker, as the coordinator knows it under a key.
struct Identity {
  std::string token;
  message::Hello hello;
};

// A worker's way to whichever coordinator leads, with one request in flight. For one thread.
//
// Its calls throw InputError if the coordinator refuses the worker's key, hello or version.
class Connection {
 public:
  using GiveUp = std::function<bool()>;

  // Does not wait for a coordinator. Throws InputError for an endpoint that ZeroMQ cannot read.
  explicit Connection(const std::vector<std::string>& endpoints, const std::optional<WorkerKey>& key = std::nullopt);
  ~Connection();

  // Introduces the worker, now and whenever the coordinator has forgotten it. False if it gave up.
  bool greet(message::Hello hello, const GiveUp& give_up);

  // Sends the request until it is answered, for however long the coordinator is away. The reply is never Stranger,
  // Unavailable or Dismissal. Nothing if it gave up, in which case the request may or may not have arrived. A request
  // that cannot be cut to the limits of a message is refused here.
  std::optional<message::Reply::Body> call(const message::Request::Body& request, const GiveUp& give_up) {
    return call_as(identity_, request, give_up);
  }
  std::optional<message::Reply::Body> call_as(const Identity& identity, const message::Request::Body& request,
                                              const GiveUp& give_up);

  // The hello is that of `greet`.
  [[nodiscard]] const Identity& identity() const { return identity_; }
  // What the coordinator asked for when it was last greeted.
  [[nodiscard]] Millis heartbeat() const { return heartbeat_; }

 private:
  struct Sockets;

  bool say_hello(const Identity& identity, const GiveUp& give_up);
  std::optional<message::Reply::Body> exchange(const std::string& token, const message::Request::Body& request,
                                               const GiveUp& give_up);
  void note_trouble(const std::string& trouble);

  std::unique_ptr<Sockets> sockets_;
  Identity identity_;
  std::uint64_t serial_ = 0;
  Millis heartbeat_{};
  std::string trouble_;  // Empty while the coordinator answers.
};

}  // namespace tunefarm::worker
