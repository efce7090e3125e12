#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"

// A client that sends exactly the bytes that it is given, to a server on 127.0.0.1.
namespace tunefarm::test {

inline std::uint16_t port_of(std::string_view url) {
  const std::string_view rest = url.substr(url.rfind(':') + 1);
  return parse_number<std::uint16_t>(rest.substr(0, rest.find('/'))).value();
}

inline Descriptor connect_to(std::string_view url) {
  Descriptor link{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port_of(url)), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (connect(link.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw_errno("cannot connect");
  return link;
}

struct Reply {
  int status = 0;  // 0 if there was no answer.
  std::string head;
  std::string body;
};

inline Reply parse_reply(const std::string& bytes) {
  const std::size_t blank = bytes.find("\r\n\r\n");
  if (blank == std::string::npos) return {};
  return {parse_number<int>(bytes.substr(9, 3)).value(), bytes.substr(0, blank), bytes.substr(blank + 4)};
}

inline Reply ask(std::string_view url, std::string_view request) {
  const Descriptor link = connect_to(url);
  send(link.get(), request.data(), request.size(), MSG_NOSIGNAL);
  std::string bytes;
  std::array<char, 65536> buffer{};
  for (ssize_t size = 0; (size = read(link.get(), buffer.data(), buffer.size())) > 0;)
    bytes.append(buffer.data(), size);
  return parse_reply(bytes);
}

// Empty if the link has none.
inline std::string token_of(std::string_view link) {
  constexpr std::string_view mark = "?token=";
  const std::size_t at = link.find(mark);
  return at == std::string_view::npos ? "" : std::string{link.substr(at + mark.size())};
}

// With the link's token, if it has one.
inline Reply fetch(std::string_view link, std::string_view path) {
  const std::string token = token_of(link);
  return ask(link, fmt::format("GET {} HTTP/1.1\r\nHost: localhost\r\n{}\r\n", path,
                               token.empty() ? "" : "Authorization: Bearer " + token + "\r\n"));
}

}  // namespace tunefarm::test
