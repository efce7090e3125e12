#include "worker/agent/coordinator_socket.h"

#include <thread>

namespace tunefarm::worker {
namespace {

constexpr int handshake_events = ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH |
                                 ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL;

enum class Guard { unknown, none, curve };

// Reads the mechanism in the server's greeting (RFC 23). A failed handshake does not tell it: whichever end sees the
// mismatch first hangs up, and the other sees only that.
Guard guard_of(zmq::context_t& context, const std::string& endpoint, bool over_ipv6) {
  constexpr std::string_view signature_and_version{"\xFF\0\0\0\0\0\0\0\1\x7F\3", 11};
  constexpr std::size_t mechanism_at = 12;
  constexpr std::size_t mechanism_size = 5;
  zmq::socket_t raw{context, zmq::socket_type::stream};
  raw.set(zmq::sockopt::linger, 0);
  raw.set(zmq::sockopt::ipv6, over_ipv6);
  if (zmq_connect(raw.handle(), endpoint.c_str()) != 0) return Guard::unknown;
  std::string greeting;
  bool has_spoken = false;
  for (const auto deadline = after(Millis{1000}); greeting.size() < mechanism_at + mechanism_size;) {
    zmq::message_t route;
    zmq::message_t data;
    if (Clock::now() > deadline) return Guard::unknown;
    if (!receive_frame(raw, route) || !receive_frame(raw, data)) {
      std::this_thread::sleep_for(Millis{5});
    } else if (!std::exchange(has_spoken, true)) {
      if (send_frame(raw, route.to_string_view(), ZMQ_SNDMORE)) send_frame(raw, signature_and_version);
    } else if (data.empty()) {
      return Guard::unknown;
    }
    greeting += data.to_string_view();
  }
  const std::string_view mechanism = std::string_view{greeting}.substr(mechanism_at);
  if (mechanism.starts_with("CURVE")) return Guard::curve;
  return mechanism.starts_with("NULL") ? Guard::none : Guard::unknown;
}

}  // namespace

CoordinatorSocket::CoordinatorSocket(zmq::context_t& context, std::string endpoint, std::optional<WorkerKey> key)
    : context_{context}, endpoint_{std::move(endpoint)}, key_{takes_key(endpoint_) ? std::move(key) : std::nullopt} {
  check_can_connect(endpoint_);
  reopen();
}

bool CoordinatorSocket::is_connected() const {
  int events = 0;
  std::size_t size = sizeof events;
  return zmq_getsockopt(const_cast<void*>(dealer_.handle()), ZMQ_EVENTS, &events, &size) == 0 &&
         (events & ZMQ_POLLOUT) != 0;
}

void CoordinatorSocket::reopen() {
  events_.reset();
  dealer_ = zmq::socket_t{context_, zmq::socket_type::dealer};
  set_common_options(dealer_);
  // Asked each time, since a name may have no address until its coordinator has started.
  dealer_.set(zmq::sockopt::ipv6, needs_ipv6(tcp_host_of(endpoint_)));
  // Nothing is queued while there is no connection, so a coordinator that returns gets no pile of repeats.
  dealer_.set(zmq::sockopt::immediate, true);
  // The kernel would try ever more slowly across a cut network, and be late to find it mended.
  dealer_.set(zmq::sockopt::connect_timeout, 3000);
  if (key_) {
    set_key(dealer_, ZMQ_CURVE_SERVERKEY, key_->coordinator);
    set_key(dealer_, ZMQ_CURVE_PUBLICKEY, key_->own.public_key);
    set_key(dealer_, ZMQ_CURVE_SECRETKEY, key_->own.secret_key);
  }
  events_.emplace(context_, dealer_, handshake_events);
  while (zmq_connect(dealer_.handle(), endpoint_.c_str()) != 0) {
    if (zmq_errno() == EINTR) continue;
    throw InputError{"'{}' is not an endpoint ({}); write one such as tcp://head-node:5555", endpoint_,
                     zmq_strerror(zmq_errno())};
  }
  opened_ = Clock::now();
}

void CoordinatorSocket::check_handshakes() {
  constexpr int denied = 400;
  bool has_failed = false;
  while (const auto event = events_->next()) {
    if (event->kind == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH && event->value == denied && key_) {
      throw InputError{
          "the coordinator at {} refuses this worker: its key '{}' is unknown there, or was revoked; `tunefarm keys "
          "list` shows which",
          endpoint_, key_->name};
    }
    has_failed = event->kind != ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
    if (!has_failed || event->kind == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH) hang_ups_ = 0;
  }
  if (!has_failed) return;
  if (takes_key(endpoint_)) explain_hang_up();
  // ZeroMQ gives up for good after some failures.
  std::this_thread::sleep_for(Millis{100});
  reopen();
}

// A coordinator that is stopping, stuck or behind a proxy also hangs up, so only a pattern is blamed on the key.
void CoordinatorSocket::explain_hang_up() {
  constexpr int most_hang_ups = 3;
  const bool was_prompt = Clock::now() - opened_ < std::chrono::seconds{3};
  const Guard guard = guard_of(context_, endpoint_, dealer_.get(zmq::sockopt::ipv6) != 0);
  if (guard == Guard::curve && !key_) {
    throw InputError{"the coordinator at {} needs a key; make one with `tunefarm keys create`, and give it with --key",
                     endpoint_};
  }
  if (guard == Guard::none && key_) {
    throw InputError{"the coordinator at {} runs with --insecure; start it without, or give this worker --insecure too",
                     endpoint_};
  }
  hang_ups_ = guard == Guard::curve && was_prompt ? hang_ups_ + 1 : 0;
  if (hang_ups_ < most_hang_ups) return;
  throw InputError{
      "the coordinator at {} is not the one that the key '{}' was made for; make a key in its store with `tunefarm "
      "keys create`",
      endpoint_, key_->name};
}

}  // namespace tunefarm::worker
