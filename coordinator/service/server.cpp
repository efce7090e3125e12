#include "coordinator/service/server.h"

#include <sys/resource.h>

#include <array>
#include <future>
#include <thread>

#include "common/base/log.h"
#include "common/protocol/sockets.h"
#include "coordinator/service/flood_guard.h"

namespace tunefarm {
namespace {

constexpr Millis tick_interval{100};
constexpr Millis sweep_interval{250};

// Each worker takes a descriptor, and the usual soft limit is 1,024.
void raise_open_file_limit() {
  constexpr rlim_t comfortable = 2048;
  constexpr rlim_t plenty = 65536;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, plenty));
  if (setrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur < comfortable) {
    log::warn("this process may open only {} files, and each worker takes one; raise `ulimit -Hn`", limit.rlim_cur);
  }
}

[[noreturn]] void refuse_endpoint(const std::string& endpoint) {
  throw InputError{
      "cannot listen on '{}': {}; an endpoint is like tcp://127.0.0.1:5555 or tcp://[::1]:5555, with an address "
      "or an interface of this machine and a free port",
      endpoint, zmq_strerror(zmq_errno())};
}

// With ZMQ_IPV6, `*` would take in IPv6's addresses too, and an interface would lose its IPv4 address.
void set_listening_options(zmq::socket_t& socket, std::string_view endpoint) {
  set_common_options(socket);
  socket.set(zmq::sockopt::ipv6, is_ipv6_number(tcp_host_of(endpoint)));
}

// The last coordinator's socket may be closing just now.
void bind_with_retries(zmq::socket_t& socket, const std::string& endpoint) {
  for (const auto deadline = after(std::chrono::seconds{2}); zmq_bind(socket.handle(), endpoint.c_str()) != 0;) {
    if ((zmq_errno() != EADDRINUSE && zmq_errno() != EINTR) || Clock::now() > deadline) refuse_endpoint(endpoint);
    std::this_thread::sleep_for(Millis{50});
  }
}

}  // namespace

void check_can_listen(const std::string& endpoint) {
  // Binding a Unix socket would take its file from the coordinator that has it.
  if (!takes_key(endpoint)) return;
  zmq::context_t context;
  zmq::socket_t trial{context, zmq::socket_type::router};
  set_listening_options(trial, endpoint);
  // Try another port, since workers would mistake this socket for a coordinator.
  const std::string elsewhere = tcp_port_of(endpoint) ? endpoint.substr(0, endpoint.rfind(':')) + ":*" : endpoint;
  if (zmq_bind(trial.handle(), elsewhere.c_str()) != 0) refuse_endpoint(endpoint);
}

// A routing id only addresses replies. Each connection gets a new one, and without ZMQ_ROUTER_HANDOVER no client can
// take another's.
struct Server::Sockets {
  zmq::context_t context;
  zmq::socket_t zap{context, zmq::socket_type::rep};
  zmq::socket_t router{context, zmq::socket_type::router};
  SocketEvents events{context, router, ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_DISCONNECTED};
  FloodGuard guard;
};

Server::Server(Coordinator& coordinator, const sql::Connection& to_store, const Address& address)
    : coordinator_{coordinator},
      listener_{to_store, std::nullopt},
      has_keys_{takes_key(address.endpoint) && !address.insecure},
      sockets_{std::make_unique<Sockets>()} {
  zmq::socket_t& router = sockets_->router;
  set_listening_options(router, address.endpoint);
  router.set(zmq::sockopt::backlog, 4096);
  sockets_->zap.set(zmq::sockopt::linger, 0);
  if (takes_key(address.endpoint)) raise_open_file_limit();
  if (has_keys_) {
    // Before the router: with no handler, CURVE would admit any key.
    sockets_->zap.bind("inproc://zeromq.zap.01");
    router.set(zmq::sockopt::zap_domain, "tunefarm");
    router.set(zmq::sockopt::curve_server, true);
    set_key(router, ZMQ_CURVE_SECRETKEY, coordinator_.own_key().secret_key);
  }
  bind_with_retries(router, address.endpoint);
}

Server::~Server() = default;

std::string Server::endpoint() const { return sockets_->router.get(zmq::sockopt::last_endpoint); }

void Server::serve_for(Millis duration) {
  for (const auto end = after(duration); Clock::now() < end;) {
    if (Clock::now() >= next_sweep_) check_keys_and_connections();
    const bool has_news = listener_.take_news() != store::News::none;
    if (has_news) coordinator_.wake();
    if (has_news || Clock::now() >= next_tick_ || coordinator_.wants_tick())
      next_tick_ = after(coordinator_.tick(Clock::now()) ? Millis{0} : tick_interval);
    const auto patience = std::chrono::ceil<std::chrono::milliseconds>(std::min(end, next_tick_) - Clock::now());
    std::array<zmq_pollitem_t, 3> items{{{sockets_->zap.handle(), 0, ZMQ_POLLIN, 0},
                                         {sockets_->router.handle(), 0, ZMQ_POLLIN, 0},
                                         {nullptr, listener_.descriptor(), ZMQ_POLLIN, 0}}};
    if (zmq_poll(items.data(), items.size(), waiting_.taken > 0 ? 0 : std::max<long>(patience.count(), 0)) < 0) {
      if (zmq_errno() != EINTR) throw Error{"cannot watch the workers: {}", zmq_strerror(zmq_errno())};
      continue;
    }
    if (items[0].revents != 0) answer_handshakes();
    if (items[1].revents != 0 || waiting_.taken > 0) answer_waiting();
  }
}

void Server::check_keys_and_connections() {
  coordinator_.read_keys();
  while (const auto event = sockets_->events.next()) {
    if (event->kind == ZMQ_EVENT_ACCEPTED) sockets_->guard.opened(event->value);
    if (event->kind == ZMQ_EVENT_DISCONNECTED) sockets_->guard.closed(event->value);
  }
  if (sockets_->guard.sweep() > 0) log::warn("a connection was ended: its message had no end");
  next_sweep_ = after(sweep_interval);
}

// ZeroMQ's authentication protocol, ZAP (RFC 27).
void Server::answer_handshakes() {
  enum Part { version, request_id, domain, address, routing_id, mechanism, public_key, parts };
  constexpr int most_at_once = 256;
  zmq::socket_t& zap = sockets_->zap;
  zmq::message_t frame;
  for (int judged = 0; judged < most_at_once && receive_frame(zap, frame); ++judged) {
    std::vector<std::string> request{frame.to_string()};
    while (frame.more() && receive_frame(zap, frame)) request.push_back(frame.to_string());
    request.resize(parts);
    const Bytes offered{request[public_key]};
    std::optional<KeyId> key = coordinator_.find_key(offered);
    // It may have been created this instant.
    const bool is_sure = key || coordinator_.read_keys();
    if (!key) key = coordinator_.find_key(offered);
    if (!key) warn_rarely(fmt::format("{} was refused: its key is unknown or revoked", request[address]));
    const std::string_view denial = is_sure ? "400" : "500";
    const std::string user = key ? std::to_string(number_of(*key)) : "";
    for (const std::string_view part :
         std::array<std::string_view, 5>{"1.0", request[request_id], key ? "200" : denial, "", user}) {
      send_frame(zap, part, ZMQ_SNDMORE);
    }
    send_frame(zap, "");
  }
}

struct Server::Frame : zmq::message_t {};

// False if there is none, or no room for it.
bool Server::take_request() {
  constexpr std::size_t most_calls = 512;
  constexpr std::size_t most_bytes = 4 << 20;
  zmq::socket_t& router = sockets_->router;
  zmq::message_t route;
  Frame body;
  if (waiting_.taken >= most_calls || waiting_.bytes >= most_bytes) return false;
  if (!receive_frame(router, route) || !receive_frame(router, body)) return false;
  ++waiting_.taken;
  waiting_.bytes += body.size();
  sockets_->guard.finished_message(zmq_msg_get(body.handle(), ZMQ_SRCFD));
  for (zmq::message_t extra; router.get(zmq::sockopt::rcvmore) != 0 && receive_frame(router, extra);) {
  }
  std::variant<Call, message::Reply> admitted = admit(body);
  if (auto* reply = std::get_if<message::Reply>(&admitted)) {
    // Sent at once, it could bring the client's next request into this loop, and so on. ZeroMQ learns only in a poll
    // that replies have left, and would drop one as if its queue were full.
    answered_.emplace_back(route.to_string(), std::move(*reply));
  } else if (Call& call = std::get<Call>(admitted); call.is_batchable()) {
    waiting_.calls.push_back(std::move(call));
    waiting_.routes.push_back(route.to_string());
  } else {
    waiting_.unbatched.emplace_back(route.to_string(), std::move(call));
  }
  return true;
}

// All waiting calls share one transaction and one wait for the disk, so a busier farm pays less for each.
void Server::answer_waiting() {
  while (take_request()) {
  }
  const Group group = std::exchange(waiting_, {});
  if (!group.calls.empty()) {
    // With no launch policy, it runs on this thread if the system cannot start another.
    auto answers = std::async([&] { return coordinator_.answer(group.calls, Clock::now()); });
    // Meanwhile, send the last group's replies and decode the next group. That costs about as much as the store's work.
    send_answered();
    while (answers.wait_for(Millis{take_request() ? 0.0 : 1.0}) == std::future_status::timeout) {
    }
    std::vector<message::Reply> replies = answers.get();
    for (std::size_t i = 0; i < replies.size(); ++i) answered_.emplace_back(group.routes[i], std::move(replies[i]));
  }
  if (waiting_.calls.empty()) send_answered();
  // Afterwards, so that a goodbye does not overtake its worker's last report.
  for (const auto& [route, call] : group.unbatched) send(route, coordinator_.answer({&call, 1}, Clock::now()).front());
}

void Server::send_answered() {
  for (const auto& [route, reply] : std::exchange(answered_, {})) send(route, reply);
}

// Returns a reply if the request is refused.
std::variant<Call, message::Reply> Server::admit(const Frame& frame) {
  // ZeroMQ attaches what the handshake was answered with, and a client cannot override it.
  const char* user = has_keys_ ? zmq_msg_gets(frame.handle(), "User-Id") : nullptr;
  const auto number = parse_number<std::int64_t>(user != nullptr ? user : "");
  const std::optional<KeyId> key = number ? std::optional{KeyId{*number}} : std::nullopt;
  if (has_keys_ && !(key && coordinator_.allows(*key)))
    return message::Reply{.body = message::Dismissal{"its key was revoked"}};
  try {
    if (frame.more()) throw InputError{"a message must be one frame"};
    return Call{message::decode_request(frame.to_string_view()), key};
  } catch (const Error& error) {
    const std::string reason = shorten(error.what(), 400);
    warn_rarely("a request was refused: " + reason);
    return message::Reply{.body = message::Refusal{reason}};
  }
}

void Server::send(std::string_view route, const message::Reply& reply) {
  const std::string text = message::encode_for_sending(reply);
  if (send_frame(sockets_->router, route, ZMQ_SNDMORE)) send_frame(sockets_->router, text);
}

// One a second, so that a client cannot fill the log.
void Server::warn_rarely(std::string_view warning) {
  if (Clock::now() < next_warning_) return;
  log::warn("{}", warning);
  next_warning_ = after(std::chrono::seconds{1});
}

}  // namespace tunefarm
