#include "coordinator/dashboard/dashboard.h"

#include <atomic>

#include "common/base/passwords.h"
#include "coordinator/dashboard/assets.h"
#include "coordinator/dashboard/metrics.h"
#include "coordinator/dashboard/pages.h"
#include "coordinator/dashboard/reader.h"

namespace tunefarm::dashboard {
namespace {

constexpr auto html_type = "text/html; charset=utf-8";
constexpr auto how_to_get_in =
    "This dashboard needs its token. Open the link that tunefarm printed when it started, which ends in ?token=TOKEN, "
    "or send the header 'Authorization: Bearer TOKEN'.\n";

using PageMaker = Page (*)(Source&, const http::Request&);

PageMaker maker_of(const std::string& path) {
  static const std::map<std::string, PageMaker> makers{{"/", overview_page},         {"/workers", workers_page},
                                                       {"/campaign", campaign_page}, {"/problem", problem_page},
                                                       {"/search", search_page},     {"/rejections", rejections_page},
                                                       {"/trial", trial_page}};
  if (!makers.contains(path)) throw NotFound{"there is no page {}", path};
  return makers.at(path);
}

http::Response error_page(http::Status status, const std::string& title, const std::exception& error) {
  const bool may_pass = status == http::Status::unavailable;
  return {status, html_type,
          framed({title, page_top({}, title) + warning(hide_passwords(error.what())), may_pass}, "")};
}

}  // namespace

class Dashboard::Site {
 public:
  Site(const std::string& store_url, Token token)
      : token_{std::move(token)}, for_pages_{store_url}, for_monitors_{store_url} {}

  [[nodiscard]] const Token& token() const { return token_; }

  http::Response respond(http::Request request) {
    if (request.path == "/metrics") return metrics();
    if (request.path == "/health") return health();
    if (!token_.admits(request)) return {.status = http::Status::forbidden, .body = how_to_get_in};
    // Taken out, so that no page repeats it in a link.
    const bool came_by_link = request.query.erase(std::string{Token::parameter}) > 0;
    http::Response response = content(request);
    if (came_by_link) response.cookie = token_.cookie_for(request);
    return response;
  }

  void beat(bool is_leading, Millis longest_stall) {
    is_leading_ = is_leading;
    stalls_at_ = after(longest_stall);
  }

 private:
  http::Response content(const http::Request& request) {
    if (request.path == "/style.css") return {.type = "text/css; charset=utf-8", .body = std::string{stylesheet()}};
    if (request.path == "/live.js") return {.type = "text/javascript", .body = std::string{live_script()}};
    try {
      return page(request);
    } catch (const NotFound& error) {
      return error_page(http::Status::not_found, "Not found", error);
    } catch (const InputError& error) {
      return error_page(http::Status::bad_request, "Bad request", error);
    } catch (const sql::Outage& error) {
      return error_page(http::Status::unavailable, "The store does not answer", error);
    } catch (const std::exception& error) {
      return error_page(http::Status::failed, "The page could not be made", error);
    }
  }

  http::Response page(const http::Request& request) {
    const PageMaker make = maker_of(request.path);
    return {.type = html_type, .body = for_pages_.read([&](sql::Transaction& tx) {
              Source source{tx, Medium::served};
              return framed(make(source, request), reading::time_now(tx));
            })};
  }

  // Nothing if the store does not answer.
  std::optional<std::string> monitor(const Reader::Reading& reading) {
    try {
      return for_monitors_.read(reading);
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  http::Response metrics() {
    const std::optional<std::string> stored = monitor(store_metrics);
    return {.type = "text/plain; version=0.0.4; charset=utf-8",
            .body = process_metrics(stored.has_value(), is_leading_) + stored.value_or("")};
  }

  http::Response health() {
    const bool is_store_up = monitor(reading::time_now).has_value();
    const bool is_stalled = Clock::now() > stalls_at_.load();
    return {is_store_up && !is_stalled ? http::Status::ok : http::Status::unavailable, "application/json",
            fmt::format("{{\"status\": \"{}\", \"leading\": {}}}\n",
                        !is_store_up ? "no_store"
                        : is_stalled ? "stalled"
                                     : "ok",
                        is_leading_.load())};
  }

  Token token_;
  // Apart, so that no probe waits for a slow page.
  Reader for_pages_;
  Reader for_monitors_;
  std::atomic<bool> is_leading_ = true;
  std::atomic<Clock::time_point> stalls_at_ = Clock::time_point::max();
};

Dashboard::Dashboard(const std::string& store_url, const std::optional<http::Address>& address, const Token& token)
    : site_{std::make_unique<Site>(store_url, token)} {
  const http::Handler handler = [this](const http::Request& request) { return site_->respond(request); };
  try {
    listener_.emplace(address.value_or(http::Address{.port = usual_port}), handler);
  } catch (const InputError&) {
    if (address) throw;
    listener_.emplace(http::Address{}, handler);
  }
}

Dashboard::~Dashboard() = default;

const std::string& Dashboard::url() const { return listener_->url(); }

std::string Dashboard::link() const { return fmt::format("{}?{}={}", url(), Token::parameter, site_->token().text()); }

void Dashboard::beat(bool is_leading, Millis longest_stall) { site_->beat(is_leading, longest_stall); }

}  // namespace tunefarm::dashboard
