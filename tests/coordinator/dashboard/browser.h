#pragma once

#include "common/base/json.h"
#include "common/base/process.h"

namespace tunefarm::test {

bool has_chromium();

// One tab of headless Chromium, driven through its DevTools pipe. Every call throws if the browser fails or falls
// silent.
class Browser {
 public:
  Browser();
  ~Browser();

  // Both return once the new page has loaded.
  void open(const std::string& url);
  void click(const std::string& selector);

  // In CSS pixels.
  void set_width(int width);
  // As keys would, into the element that has the focus.
  void type(const std::string& text);

  nlohmann::json evaluate(const std::string& expression);
  // What the page shows.
  std::string text() { return evaluate("document.body.innerText"); }

  // Errors that pages caused so far: failed loads, breaches of their policy and exceptions.
  std::vector<std::string> complaints;
  // Every URL that was asked for, but for data: ones.
  std::vector<std::string> requests;

 private:
  nlohmann::json call(const std::string& method, const nlohmann::json& params = nlohmann::json::object());
  nlohmann::json receive();
  void await_load(int loads_before);

  ScratchFolder profile_;
  Pipe commands_;
  Pipe replies_;
  std::optional<Process> process_;
  std::string unread_;
  std::string session_;
  int last_id_ = 0;
  int loads_ = 0;
};

inline constexpr int desktop_width = 1280;
inline constexpr int phone_width = 360;

// Whether neither the page nor a table must be scrolled sideways.
inline bool fits_across(Browser& browser) {
  return browser.evaluate("[...document.querySelectorAll('html, .sheet')].every(e => e.scrollWidth <= e.clientWidth)");
}

}  // namespace tunefarm::test
