#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <type_traits>

namespace tunefarm::dashboard {

// A piece of a page. Text that is put in one is escaped, and markup can only come from a literal in the source, so
// nothing that a user wrote becomes markup. A literal must put each attribute's value in quotes.
class Html {
  template <class T>
  using Spelling = std::conditional_t<std::is_arithmetic_v<T>, T, std::string>;

 public:
  Html() = default;
  Html(std::string_view text);
  Html(const std::string& text) : Html{std::string_view{text}} {}
  Html(const char* text) : Html{std::string_view{text}} {}

  // Like fmt::format. Each argument is a number, a text or an Html.
  template <class... Args>
  static Html of(fmt::format_string<Spelling<Args>...> markup, const Args&... args) {
    Html made;
    made.markup_ = fmt::format(markup, spell(args)...);
    return made;
  }

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  friend Html operator+(Html first, const Html& second) { return std::move(first += second); }

  // With a space for each tag, so that it can be an attribute's value.
  [[nodiscard]] Html words() const;
  [[nodiscard]] bool empty() const { return markup_.empty(); }
  [[nodiscard]] const std::string& str() const { return markup_; }

 private:
  template <class T>
  static Spelling<T> spell(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      return value;
    } else {
      return Html{value}.markup_;
    }
  }

  friend Html inline_stylesheet();

  std::string markup_;
};

// For a value in a URL's query.
std::string percent_encoded(std::string_view text);

}  // namespace tunefarm::dashboard
