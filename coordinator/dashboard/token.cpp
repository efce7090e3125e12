#include "coordinator/dashboard/token.h"

#include <sodium.h>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/text.h"

namespace tunefarm::dashboard {
namespace {

constexpr std::size_t shortest_token = 16;
constexpr std::size_t longest_token = 256;

// A browser shares cookies among a host's ports, so the name includes the port. It is the one in the request, since
// tunnels may lead to several dashboards that listen on the same port.
std::string cookie_name(const http::Request& request) {
  const std::string_view port = std::string_view{request.host}.substr(request.host.rfind(':') + 1);
  return fmt::format("tunefarm-{}", parse_number<std::uint16_t>(port).value_or(0));
}

}  // namespace

Token::Token() : text_{random_token()} {}

Token::Token(std::string text) : text_{std::move(text)} {
  if (text_.size() < shortest_token || text_.size() > longest_token || !is_word_with(text_, "-")) {
    throw InputError{"a token has {} to {} letters, digits, '-' and '_'; `openssl rand -hex 16` makes one",
                     shortest_token, longest_token};
  }
}

bool Token::admits(const http::Request& request) const {
  if (equals(request.parameter(parameter))) return true;
  const std::vector<std::string_view> credentials = words(request.authorization);
  if (credentials.size() == 2 && equals(credentials[1])) {
    const std::string scheme = to_lower(credentials[0]);
    if (scheme == "bearer" || scheme == "token") return true;
  }
  const std::string start = cookie_name(request) + '=';
  return std::ranges::any_of(split(request.cookies, ';'), [&](std::string_view cookie) {
    return trim(cookie).starts_with(start) && equals(trim(cookie).substr(start.size()));
  });
}

// Not Strict, under which a link from a chat or a wiki to one of the pages would be refused.
std::string Token::cookie_for(const http::Request& request) const {
  return fmt::format("{}={}; Path=/; HttpOnly; SameSite=Lax", cookie_name(request), text_);
}

bool Token::equals(std::string_view guess) const {
  return guess.size() == text_.size() && sodium_memcmp(guess.data(), text_.data(), text_.size()) == 0;
}

}  // namespace tunefarm::dashboard
