#include "coordinator/dashboard/dashboard.h"

#include "common/base/passwords.h"
#include "coordinator/dashboard/pages.h"
#include "coordinator/dashboard/sections.h"

namespace tunefarm::dashboard {
namespace {

constexpr auto html_type = "text/html; charset=utf-8";
constexpr auto how_to_get_in =
    "This dashboard needs its token. Open the link that tunefarm printed when it started, which ends in ?token=TOKEN, "
    "or send the header 'Authorization: Bearer TOKEN'.\n";

using PageMaker = Page (*)(PageContext&, const http::Request&);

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
          with_navigation({title, page_top({}, title) + warning(hide_passwords(error.what())), may_pass}, "")};
}

Html reopening_notice(const std::string& command, bool has_ended) {
  if (command.empty()) return {};
  return Html::of(R"(<p class="{}">This dashboard {} with the command that started it. {} opens it again.</p>)",
                  has_ended ? "warn" : "note", has_ended ? "has ended" : "ends", code(command));
}

}  // namespace

Dashboard::Dashboard(const std::string& store_url, const std::optional<http::Address>& address, const Token& token,
                     std::string reopener)
    : token_{token}, reopener_{std::move(reopener)}, for_pages_{store_url}, for_monitors_{store_url} {
  const http::Handler handler = [this](const http::Request& request) { return respond(request); };
  try {
    listener_.emplace(address.value_or(http::Address{.port = usual_port}), handler);
  } catch (const InputError&) {
    if (address) throw;
    listener_.emplace(http::Address{}, handler);
  }
}

Dashboard::~Dashboard() { watchers_.send_away(); }

std::string Dashboard::link() const { return fmt::format("{}?{}={}", url(), Token::parameter, token_.text()); }

void Dashboard::beat(bool is_leading, Millis longest_stall) {
  is_leading_ = is_leading;
  stalls_at_ = after(longest_stall);
}

http::Response Dashboard::respond(http::Request request) {
  if (request.path == "/metrics") return metrics();
  if (request.path == "/health") return health();
  if (!token_.admits(request)) return {.status = http::Status::forbidden, .body = how_to_get_in};
  // Taken out, so that no page repeats it in a link.
  const bool came_by_link = request.query.erase(std::string{Token::parameter}) > 0;
  http::Response response = content(request);
  if (came_by_link) response.cookie = token_.cookie_for(request);
  return response;
}

http::Response Dashboard::content(const http::Request& request) {
  if (request.path == "/style.css") return {.type = "text/css; charset=utf-8", .body = std::string{stylesheet()}};
  if (request.path == "/live.js") return {.type = "text/javascript", .body = std::string{live_script()}};
  if (request.path == "/pause") return {.body = std::string{name_of(watchers_.pause())}};
  try {
    const PageMaker make = maker_of(request.path);
    const bool is_last = watchers_.is_closing();
    const auto make_page = [&](sql::Transaction& tx) {
      PageContext context{tx, Medium::served};
      Page page = make(context, request);
      page.is_live = page.is_live && !is_last;
      return with_navigation(page, reading::time_now(tx), reopening_notice(reopener_, is_last));
    };
    http::Response response{.type = html_type, .body = for_pages_.read(make_page)};
    if (is_last) watchers_.note_look();
    return response;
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

// Nothing if the store does not answer.
std::optional<std::string> Dashboard::monitor(const Reader::Reading& reading) {
  constexpr std::chrono::seconds patience{5};
  const std::lock_guard lock{monitoring_mutex_};
  const auto ends_within = [&](Millis time) { return monitoring_.wait_for(time) == std::future_status::ready; };
  if (monitoring_.valid() && !ends_within(Millis{0})) return std::nullopt;
  monitoring_ = std::async(std::launch::async, [this, reading] { return for_monitors_.read(reading); });
  try {
    return ends_within(patience) ? std::optional{monitoring_.get()} : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

http::Response Dashboard::metrics() {
  const std::optional<std::string> stored = monitor(store_metrics);
  return {.type = "text/plain; version=0.0.4; charset=utf-8",
          .body = process_metrics(stored.has_value(), is_leading_) + stored.value_or("")};
}

http::Response Dashboard::health() {
  const bool is_store_up = monitor(reading::time_now).has_value();
  const bool is_stalled = Clock::now() > stalls_at_.load();
  return {is_store_up && !is_stalled ? http::Status::ok : http::Status::unavailable, "application/json",
          fmt::format("{{\"status\": \"{}\", \"leading\": {}}}\n",
                      !is_store_up ? "no_store"
                      : is_stalled ? "stalled"
                                   : "ok",
                      is_leading_.load())};
}

}  // namespace tunefarm::dashboard
