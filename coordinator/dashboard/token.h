#pragma once

#include "coordinator/dashboard/http.h"

namespace tunefarm::dashboard {

// The secret that a request must show to read any page.
class Token {
 public:
  // The parameter of a link that holds it.
  static constexpr std::string_view parameter = "token";

  // A random one.
  Token();
  // Throws InputError, which does not quote it, if it is short or could not stand in a link and a cookie as it is.
  explicit Token(std::string text);

  [[nodiscard]] const std::string& text() const { return text_; }

  // Whether the request's link, Authorization header or cookie has it. The time taken says nothing of how near a guess
  // came.
  [[nodiscard]] bool admits(const http::Request& request) const;

  // The Set-Cookie value with which the browser that sent `request` is admitted from now on.
  [[nodiscard]] std::string cookie_for(const http::Request& request) const;

 private:
  [[nodiscard]] bool equals(std::string_view guess) const;

  std::string text_;
};

}  // namespace tunefarm::dashboard
