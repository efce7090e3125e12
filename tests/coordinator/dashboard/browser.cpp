#include "tests/coordinator/dashboard/browser.h"

#include <poll.h>
#include <unistd.h>

#include <array>

#include "common/base/error.h"

namespace tunefarm::test {

bool has_chromium() { return run_to_end({.arguments = {"sh", "-c", "command -v chromium"}}).status.ok(); }

Browser::Browser() {
  const std::string folder = profile_.path();
  // It takes commands on descriptor 3 and replies on 4. No name resolves, so it reaches nothing but our own servers.
  Command command{
      .arguments = {"sh", "-c", R"(exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null)", "chromium", "--headless",
                    "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run",
                    "--disable-background-networking", "--disable-component-update", "--disable-sync",
                    "--disable-dev-shm-usage", "--no-proxy-server",
                    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir=" + folder},
      .environment = {"XDG_CONFIG_HOME=" + folder, "XDG_CACHE_HOME=" + folder},
      .input = commands_.read_end.get(),
      .output = replies_.write_end.get()};
  if (geteuid() == 0) command.arguments.emplace_back("--no-sandbox");
  command.arguments.emplace_back("about:blank");
  process_.emplace(command);
  replies_.write_end.close();
  const nlohmann::json tab = call("Target.createTarget", {{"url", "about:blank"}}).at("targetId");
  session_ = call("Target.attachToTarget", {{"targetId", tab}, {"flatten", true}}).at("sessionId");
  for (const std::string domain : {"Page", "Log", "Runtime", "Network"}) call(domain + ".enable");
}

Browser::~Browser() {
  // At the end of its commands it tidies up and leaves.
  commands_.write_end.close();
  process_->wait_for(std::chrono::seconds{10});
}

nlohmann::json Browser::receive() {
  while (unread_.find('\0') == std::string::npos) {
    pollfd ready{.fd = replies_.read_end.get(), .events = POLLIN};
    std::array<char, 65536> buffer{};
    const ssize_t size = poll(&ready, 1, 120'000) == 1 ? read(ready.fd, buffer.data(), buffer.size()) : 0;
    if (size <= 0) throw Error{"Chromium has ended, or does not answer"};
    unread_.append(buffer.data(), size);
  }
  const std::size_t end = unread_.find('\0');
  nlohmann::json message = nlohmann::json::parse(unread_.substr(0, end));
  unread_.erase(0, end + 1);
  const std::string event = message.value("method", "");
  if (event == "Page.loadEventFired") ++loads_;
  if (event == "Page.javascriptDialogOpening") throw Error{"a page opened a dialog: {}", message.dump()};
  if (event == "Runtime.exceptionThrown" ||
      (event == "Log.entryAdded" && message["params"]["entry"]["level"] == "error")) {
    complaints.push_back(message.dump());
  }
  if (event == "Network.requestWillBeSent") {
    if (const std::string url = message["params"]["request"]["url"]; !url.starts_with("data:")) requests.push_back(url);
  }
  return message;
}

nlohmann::json Browser::call(const std::string& method, const nlohmann::json& params) {
  nlohmann::json command{{"id", ++last_id_}, {"method", method}, {"params", params}};
  if (!session_.empty()) command["sessionId"] = session_;
  write_all(commands_.write_end.get(), command.dump() + '\0');
  nlohmann::json reply = receive();
  while (reply.value("id", 0) != last_id_) reply = receive();
  if (reply.contains("error")) throw Error{"{} failed: {}", method, reply.dump()};
  return reply.at("result");
}

void Browser::await_load(int loads_before) {
  while (loads_ == loads_before) receive();
}

void Browser::open(const std::string& url) {
  const int before = loads_;
  if (call("Page.navigate", {{"url", url}}).contains("errorText")) throw Error{"cannot open {}", url};
  await_load(before);
}

void Browser::click(const std::string& selector) {
  const int before = loads_;
  evaluate(fmt::format("document.querySelector({}).click()", nlohmann::json(selector).dump()));
  await_load(before);
}

void Browser::set_width(int width) {
  call("Emulation.setDeviceMetricsOverride",
       {{"width", width}, {"height", 700}, {"deviceScaleFactor", 1}, {"mobile", false}});
}

void Browser::type(const std::string& text) { call("Input.insertText", {{"text", text}}); }

nlohmann::json Browser::evaluate(const std::string& expression) {
  const nlohmann::json reply = call("Runtime.evaluate", {{"expression", expression}, {"returnByValue", true}});
  if (reply.contains("exceptionDetails")) throw Error{"{} threw {}", expression, reply.at("result").dump()};
  return reply.at("result").value("value", nlohmann::json{});
}

}  // namespace tunefarm::test
