#include "worker/agent/connection.h"

#include <zmq.hpp>

#include "common/log.h"

namespace tunefarm::worker {
namespace {

using namespace std::chrono_literals;

constexpr auto poll_interval = 20ms;
constexpr Millis silence_worth_logging = 3s;
constexpr Millis longest_resend = 16s;

// A repeated claim may take a second job, which then lies idle until its lease lapses.
Millis first_resend(const message::Request::Body& request) {
  return std::holds_alternative<message::Claim>(request) ? 5s : 2s;
}

}  // namespace

// A signal interrupts any of ZeroMQ's calls; each of these then does nothing, and is tried again.
struct Connection::Socket {
  explicit Socket(const std::string& endpoint) {
    dealer.set(zmq::sockopt::linger, 0);
    // Nothing is queued while there is no connection, so a coordinator that returns gets no pile of repeats.
    dealer.set(zmq::sockopt::immediate, true);
    dealer.set(zmq::sockopt::maxmsgsize, static_cast<std::int64_t>(message::largest_message));
    dealer.connect(endpoint);
  }

  bool wait_for(short event, std::chrono::milliseconds patience) {
    zmq_pollitem_t item{dealer.handle(), 0, event, 0};
    const int ready = zmq_poll(&item, 1, patience.count());
    if (ready < 0 && zmq_errno() != EINTR) throw Error{"cannot watch the coordinator: {}", zmq_strerror(zmq_errno())};
    return ready > 0;
  }

  bool connected() { return wait_for(ZMQ_POLLOUT, 0ms); }

  bool send(const std::string& text) {
    return wait_for(ZMQ_POLLOUT, poll_interval) &&
           zmq_send(dealer.handle(), text.data(), text.size(), ZMQ_DONTWAIT) >= 0;
  }

  std::optional<message::Reply> receive() {
    zmq::message_t frame;
    if (!wait_for(ZMQ_POLLIN, poll_interval) || zmq_msg_recv(frame.handle(), dealer.handle(), ZMQ_DONTWAIT) < 0)
      return {};
    return message::decode_reply(frame.to_string_view());
  }

  zmq::context_t context;
  zmq::socket_t dealer{context, zmq::socket_type::dealer};
};

Connection::Connection(std::string endpoint) : endpoint_{std::move(endpoint)}, token_{random_token()} {
  try {
    socket_ = std::make_unique<Socket>(endpoint_);
  } catch (const zmq::error_t& error) {
    throw InputError{"'{}' is not an endpoint ({}); write one such as tcp://head-node:5555", endpoint_, error.what()};
  }
}

Connection::~Connection() = default;

bool Connection::greet(message::Hello hello, const GiveUp& give_up) {
  hello_ = std::move(hello);
  return say_hello(give_up);
}

std::optional<message::Reply::Body> Connection::call(const message::Request::Body& request, const GiveUp& give_up) {
  for (;;) {
    auto reply = exchange(request, give_up);
    if (!reply || !std::holds_alternative<message::Stranger>(*reply)) return reply;
    if (!say_hello(give_up)) return std::nullopt;
  }
}

bool Connection::say_hello(const GiveUp& give_up) {
  const auto reply = exchange(hello_, give_up);
  if (!reply) return false;
  const auto* welcome = std::get_if<message::Welcome>(&*reply);
  if (welcome == nullptr) {
    const auto* refusal = std::get_if<message::Refusal>(&*reply);
    throw Error{"the coordinator at {} refuses this worker: {}", endpoint_, refusal ? refusal->reason : "no welcome"};
  }
  heartbeat_ = welcome->heartbeat;
  return true;
}

std::optional<message::Reply::Body> Connection::exchange(const message::Request::Body& request, const GiveUp& give_up) {
  // Repeats keep the serial, so that a slow reply to the first is still good.
  const std::string text = message::encode(message::Request{++serial_, token_, request});
  const auto start = Clock::now();
  auto send_at = start;
  for (Millis interval = first_resend(request); !give_up();) {
    if (Clock::now() - start > silence_worth_logging) note_presence(false);
    if (Clock::now() >= send_at) {
      if (!socket_->send(text)) continue;
      send_at = after(interval);
      interval = std::min(2 * interval, longest_resend);
    }
    if (auto reply = socket_->receive()) {
      const bool unreadable = reply->serial == 0 && std::holds_alternative<message::Refusal>(reply->body);
      if (reply->serial != serial_ && !unreadable) continue;
      note_presence(true);
      return std::move(reply->body);
    }
    // The request went down with the connection: there is no reply to wait for.
    if (!socket_->connected()) send_at = Clock::now();
  }
  return std::nullopt;
}

void Connection::note_presence(bool present) {
  if (std::exchange(present_, present) == present) return;
  if (present) {
    log::info("the coordinator at {} answers", endpoint_);
  } else {
    log::warn("waiting for the coordinator at {}", endpoint_);
  }
}

}  // namespace tunefarm::worker
