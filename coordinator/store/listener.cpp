#include "coordinator/store/listener.h"

#include <libpq-fe.h>
#include <poll.h>

namespace tunefarm::store {

Listener::Listener(const sql::Connection& to_store, std::optional<CampaignId> campaign)
    : settings_{to_store.settings()},
      statement_{campaign ? fmt::format("LISTEN campaign_{}", number_of(*campaign)) : "LISTEN campaigns"},
      session_{nullptr, PQfinish} {
  connect();
}

void Listener::connect() {
  session_.reset(PQconnectdb(settings_.c_str()));
  // libpq would print why the server ended the session.
  PQsetNoticeProcessor(session_.get(), [](void* /*unused*/, const char* /*notice*/) {}, nullptr);
  const std::unique_ptr<PGresult, void (*)(PGresult*)> result{PQexec(session_.get(), statement_.c_str()), PQclear};
  if (PQresultStatus(result.get()) != PGRES_COMMAND_OK) session_.reset();
  next_try_ = after(Millis{250});
}

int Listener::descriptor() const { return PQsocket(session_.get()); }

News Listener::take_news(Millis patience) {
  pollfd readable{descriptor(), POLLIN, 0};
  if (patience > Millis{0}) poll(&readable, 1, static_cast<int>(patience.count()));
  if (session_ && PQconsumeInput(session_.get()) == 0) session_.reset();
  if (!session_) {
    if (Clock::now() < next_try_) return News::none;
    connect();
    return News::state;
  }
  News news = News::none;
  while (PGnotify* notice = PQnotifies(session_.get())) {
    news = std::max(news, std::string_view{notice->extra} == "progress" ? News::progress : News::state);
    PQfreemem(notice);
  }
  return news;
}

}  // namespace tunefarm::store
