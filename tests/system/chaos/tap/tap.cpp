// Preloaded into a worker, it notes each report that the worker sends and each receipt that it gets, in a file of
// $CHAOS_TAP for each process. A line is "> SOCKET MESSAGE" or "< SOCKET MESSAGE". It changes nothing.

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>
#include <zmq.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

namespace {

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

void note(char direction, void* socket, std::string_view text) {
  if (text.find(direction == '>' ? R"("type":"report")" : R"("type":"receipt")") == std::string_view::npos) return;
  static const std::string path = std::string{std::getenv("CHAOS_TAP")} + "/" + std::to_string(getpid());
  static const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  std::string line = std::string{direction, ' '} + std::to_string(reinterpret_cast<std::uintptr_t>(socket)) + ' ';
  line.append(text).push_back('\n');
  if (write(file, line.data(), line.size()) < 0) std::abort();
}

std::string_view text_of(zmq_msg_t* message) {
  return {static_cast<const char*>(real<decltype(zmq_msg_data)>("zmq_msg_data")(message)),
          real<decltype(zmq_msg_size)>("zmq_msg_size")(message)};
}

}  // namespace

extern "C" int zmq_send(void* socket, const void* data, size_t size, int flags) {
  note('>', socket, {static_cast<const char*>(data), size});
  return real<decltype(zmq_send)>("zmq_send")(socket, data, size, flags);
}

extern "C" int zmq_msg_recv(zmq_msg_t* message, void* socket, int flags) {
  const int size = real<decltype(zmq_msg_recv)>("zmq_msg_recv")(message, socket, flags);
  if (size > 0) note('<', socket, text_of(message));
  return size;
}
