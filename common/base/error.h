#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace tunefarm {

// The farm or its environment is broken. A bad config is never one of these: it is a rejection.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error{fmt::format(format, std::forward<Args>(args)...)} {}
};

// The user's input or usage is at fault; the message says what to change. Exit status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

// Returns `compute()`. An InputError from it is thrown again with `context` in front of its message.
template <class Compute>
auto in_context(std::string_view context, const Compute& compute) {
  try {
    return compute();
  } catch (const InputError& error) {
    throw InputError{"{}: {}", context, error.what()};
  }
}

template <class Parse>
auto parse_option(std::string_view name, const auto& text, const Parse& parse) {
  return in_context(name, [&] { return parse(text); });
}

}  // namespace tunefarm
