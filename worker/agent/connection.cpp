#include "worker/agent/connection.h"

#include <deque>

#include "common/base/log.h"
#include "common/base/text.h"
#include "worker/agent/coordinator_socket.h"

namespace tunefarm::worker {
namespace {

using namespace std::chrono_literals;

constexpr auto poll_interval = 20ms;
constexpr Millis silence_worth_logging = 3s;

// A wait that doubles each time it has passed.
class GrowingWait {
 public:
  GrowingWait(Millis first, Millis longest) : wait_{first}, longest_{longest}, end_{after(first)} {}

  bool has_passed() {
    if (Clock::now() < end_) return false;
    wait_ = std::min(2 * wait_, longest_);
    end_ = after(wait_);
    return true;
  }

 private:
  Millis wait_;
  Millis longest_;
  Clock::time_point end_;
};

}  // namespace

// Only a coordinator that leads listens, but one that is frozen or cut off still seems to.
struct Connection::Sockets {
  CoordinatorSocket& current() { return all[index]; }

  // On the current line, or else on the next that is connected.
  bool send(const std::string& text) {
    for (std::size_t tried = 0; tried < all.size(); ++tried, move_on()) {
      if (current().is_connected() && send_frame(current().socket(), text)) return true;
    }
    return false;
  }

  void move_on() { index = (index + 1) % all.size(); }

  // The reply with this serial, or with none, from any line, which then is the current one.
  std::optional<message::Reply::Body> receive(std::uint64_t serial, bool waits_to_send) {
    std::vector<zmq_pollitem_t> items;
    const short events = waits_to_send ? ZMQ_POLLIN | ZMQ_POLLOUT : ZMQ_POLLIN;
    for (CoordinatorSocket& each : all) items.push_back({each.socket().handle(), 0, events, 0});
    if (zmq_poll(items.data(), static_cast<int>(items.size()), poll_interval.count()) < 0 && zmq_errno() != EINTR) {
      throw Error{"cannot watch the coordinator: {}", zmq_strerror(zmq_errno())};
    }
    for (std::size_t each = 0; each < all.size(); ++each) {
      zmq::message_t frame;
      if (!receive_frame(all[each].socket(), frame)) continue;
      message::Reply reply = message::decode_reply(frame.to_string_view());
      if (reply.serial != serial && reply.serial != 0) continue;
      index = each;
      return std::move(reply.body);
    }
    for (CoordinatorSocket& each : all) each.check_handshakes();
    return std::nullopt;
  }

  zmq::context_t context;
  std::deque<CoordinatorSocket> all;
  std::size_t index = 0;
  std::string names;
};

Connection::Connection(const std::vector<std::string>& endpoints, const std::optional<WorkerKey>& key)
    : sockets_{std::make_unique<Sockets>()}, identity_{.token = random_token()} {
  if (endpoints.empty()) throw InputError{"--connect is required"};
  for (const std::string& endpoint : endpoints) sockets_->all.emplace_back(sockets_->context, endpoint, key);
  sockets_->names = join(endpoints, " or ");
}

Connection::~Connection() = default;

bool Connection::greet(message::Hello hello, const GiveUp& give_up) {
  identity_.hello = std::move(hello);
  return say_hello(identity_, give_up);
}

std::optional<message::Reply::Body> Connection::call_as(const Identity& identity, const message::Request::Body& request,
                                                        const GiveUp& give_up) {
  for (;;) {
    auto reply = exchange(identity.token, request, give_up);
    if (!reply || !std::holds_alternative<message::Stranger>(*reply)) return reply;
    if (!say_hello(identity, give_up)) return std::nullopt;
  }
}

bool Connection::say_hello(const Identity& identity, const GiveUp& give_up) {
  const auto reply = exchange(identity.token, identity.hello, give_up);
  if (!reply) return false;
  const auto* welcome = std::get_if<message::Welcome>(&*reply);
  if (welcome == nullptr) {
    const auto* refusal = std::get_if<message::Refusal>(&*reply);
    throw InputError{"the coordinator at {} refuses this worker: {}", sockets_->current().endpoint(),
                     refusal ? refusal->reason : "no welcome"};
  }
  heartbeat_ = welcome->heartbeat;
  return true;
}

std::optional<message::Reply::Body> Connection::exchange(const std::string& token,
                                                         const message::Request::Body& request, const GiveUp& give_up) {
  // Repeats keep the serial, so that a slow reply to the first is still good.
  const std::optional<std::string> text = message::encode_for_sending(message::Request{++serial_, token, request});
  if (!text) return message::Refusal{"the request is over the limits of a message, and was not sent"};
  auto heard_at = Clock::now();
  GrowingWait resend{2s, 8s};
  // Behind a shared address, only a new connection finds the new coordinator. The wait grows for slow networks.
  GrowingWait reconnect{10s + 1ms * (text->size() / 1000), 5min};
  for (bool is_sent = false; !give_up();) {
    if (!is_sent) is_sent = sockets_->send(*text);
    if (auto reply = sockets_->receive(serial_, !is_sent)) {
      const std::string& endpoint = sockets_->current().endpoint();
      if (const auto* dismissal = std::get_if<message::Dismissal>(&*reply)) {
        throw InputError{"the coordinator at {} refuses this worker: {}", endpoint, dismissal->reason};
      }
      const auto* unavailable = std::get_if<message::Unavailable>(&*reply);
      note_trouble(unavailable ? fmt::format("the coordinator at {} must wait: {}", endpoint, unavailable->reason)
                               : "");
      if (unavailable == nullptr) return reply;
      resend = {1s, 8s};
      heard_at = Clock::now();
    }
    if (Clock::now() - heard_at > silence_worth_logging)
      note_trouble("waiting for the coordinator at " + sockets_->names);
    if (reconnect.has_passed()) {
      for (CoordinatorSocket& each : sockets_->all) each.reopen();
    }
    // A request that went down with its connection has no reply to wait for.
    if (is_sent && (!sockets_->current().is_connected() || resend.has_passed())) {
      is_sent = false;
      sockets_->move_on();
    }
  }
  return std::nullopt;
}

void Connection::note_trouble(const std::string& trouble) {
  if (std::exchange(trouble_, trouble) == trouble) return;
  if (trouble.empty()) {
    log::info("the coordinator at {} answers", sockets_->current().endpoint());
  } else {
    log::warn("{}", trouble);
  }
}

}  // namespace tunefarm::worker
