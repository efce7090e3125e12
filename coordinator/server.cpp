#include "coordinator/server.h"

#include <zmq_addon.hpp>

#include "common/log.h"

namespace tunefarm {
namespace {

constexpr Millis tick_interval{100};

}  // namespace

bool is_local_endpoint(std::string_view endpoint) {
  const std::string_view address = endpoint.substr(0, endpoint.rfind(':'));
  const bool loopback =
      address.starts_with("tcp://127.") && address.find_first_not_of("0123456789.", 6) == std::string_view::npos;
  return endpoint.starts_with("ipc://") || loopback || address == "tcp://lo";
}

struct Server::Socket {
  zmq::context_t context;
  zmq::socket_t router{context, zmq::socket_type::router};
};

Server::Server(Coordinator& coordinator, const std::string& endpoint)
    : coordinator_{coordinator}, socket_{std::make_unique<Socket>()} {
  zmq::socket_t& router = socket_->router;
  router.set(zmq::sockopt::linger, 0);
  router.set(zmq::sockopt::maxmsgsize, std::int64_t{message::largest_message});
  try {
    router.bind(endpoint);
  } catch (const zmq::error_t& error) {
    throw InputError{
        "cannot listen on '{}': {}; an endpoint is like tcp://127.0.0.1:5555, with an address or an interface "
        "of this machine and a free port",
        endpoint, error.what()};
  }
}

Server::~Server() = default;

std::string Server::endpoint() const { return socket_->router.get(zmq::sockopt::last_endpoint); }

void Server::serve_for(Millis duration) {
  for (const auto end = after(duration); Clock::now() < end;) {
    if (Clock::now() >= next_tick_) next_tick_ = after(coordinator_.tick(Clock::now()) ? Millis{0} : tick_interval);
    const auto patience = std::chrono::ceil<std::chrono::milliseconds>(std::min(end, next_tick_) - Clock::now());
    zmq::pollitem_t item{socket_->router.handle(), 0, ZMQ_POLLIN, 0};
    try {
      if (zmq::poll(&item, 1, std::max(patience, std::chrono::milliseconds{0})) > 0) answer_one();
    } catch (const zmq::error_t& error) {
      // A worker whose reply is lost to a signal asks again.
      if (error.num() != EINTR) throw;
    }
  }
}

void Server::answer_one() {
  std::vector<zmq::message_t> frames;
  if (!zmq::recv_multipart(socket_->router, std::back_inserter(frames), zmq::recv_flags::dontwait)) return;
  std::optional<message::Request> request;
  message::Reply reply;
  try {
    request = message::decode_request(frames.back().to_string_view());
  } catch (const Error& error) {
    const std::string reason = shorten(error.what(), 400);
    log::warn("a request was refused: {}", reason);
    reply.body = message::Refusal{reason};
  }
  if (request) reply = coordinator_.answer(*request, Clock::now());
  frames.resize(1);
  frames.emplace_back(message::encode(reply));
  std::ignore = zmq::send_multipart(socket_->router, frames, zmq::send_flags::dontwait);
}

}  // namespace tunefarm
