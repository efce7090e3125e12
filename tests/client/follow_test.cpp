#include "client/follow.h"

#include "coordinator/service/service.h"
#include "tests/coordinator/scheduling/test_farm.h"
#include "tests/coordinator/service/client.h"

namespace tunefarm::test {
namespace {

using store::CampaignCommand;
using store::News;

// Returns once their sessions are gone.
void cut_listeners(TestFarm& farm) {
  farm.execute(R"(SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
                  WHERE datname = current_database() AND query LIKE 'LISTEN %')");
}

void await_news(store::Listener& listener, News news) {
  wait_until("there is news", [&] { return listener.take_news() == news; });
}

}  // namespace

TEST_CASE("submitting, steering and progress are announced to those whom they concern") {
  TestFarm farm;
  store::Listener all{farm.connection, std::nullopt};
  CHECK(all.take_news() == News::none);
  store::Listener one{farm.connection, farm.submit({})};
  await_news(all, News::state);
  farm.join("a");
  farm.tick();
  await_news(one, News::progress);
  CHECK(all.take_news() == News::none);
  farm.execute("UPDATE search SET stop = 'broke_off'");  // Something to retry.
  for (const auto command :
       {CampaignCommand::pause, CampaignCommand::resume, CampaignCommand::retry, CampaignCommand::cancel}) {
    CAPTURE(name_of(command));
    farm.steer(command);
    await_news(all, News::state);
    await_news(one, News::state);
  }
}

TEST_CASE("a coordinator looks for new campaigns only when it is woken or a worker joins") {
  TestFarm farm;
  farm.join("a");
  farm.tick();
  farm.submit({});
  farm.tick(/*is_woken=*/false);
  CHECK(farm.read(store::get_progress).searches == 0);
  SECTION("woken") { farm.tick(); }
  SECTION("a worker joins") {
    farm.join("b");
    farm.tick(/*is_woken=*/false);
  }
  CHECK(farm.read(store::get_progress).searches == 1);
}

TEST_CASE("a service plans a new campaign, even one that was submitted while it could not listen") {
  TestFarm farm;
  farm.connection.reopen();  // Frees the store's lock.
  sql::Connection own{farm.url};
  Service service{own, {.lease_term = std::chrono::hours{1}, .verbose = false}, {"tcp://127.0.0.1:*", true}};
  const auto serve_until = [&](std::string_view what, const auto& holds) {
    wait_until(what, [&] {
      service.run_for(Millis{20});
      return holds();
    });
  };
  serve_until("it leads", [&] { return service.coordinator() != nullptr; });
  ClientDouble worker{service.endpoint(), std::nullopt};
  worker.send(ClientDouble::hello());
  serve_until("the worker is welcomed", [&] { return worker.receive(std::chrono::milliseconds{0}).has_value(); });
  // The first may be found because the worker is new. The last needs the new session.
  for (const bool is_cut : {false, false, true, false}) {
    if (is_cut) cut_listeners(farm);
    farm.submit({});
    serve_until("it is planned", [&] { return farm.read(store::get_progress).searches == 1; });
  }
}

TEST_CASE("a follower is woken by its campaign's end, even one that came while its sessions were gone") {
  TestFarm farm;
  farm.submit({});
  sql::Connection own{farm.url};
  store::Listener listener{own, farm.campaign};
  const auto has_ended = [&] {
    sql::Transaction tx{own};
    return store::has_ended(store::get_progress(tx, farm.campaign).state);
  };
  std::function<void()> mishap = [] {};
  SECTION("all goes well") {}
  SECTION("the listening session ends") {
    mishap = [&] { cut_listeners(farm); };
  }
  SECTION("both end") {
    mishap = [&] {
      farm.execute(R"(SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
                      WHERE datname = current_database() AND pid <> pg_backend_pid())");
    };
  }
  const auto after_first_look = [&, is_first = true]() mutable {
    if (std::exchange(is_first, false)) {
      mishap();
      farm.steer(CampaignCommand::cancel);
    }
    return false;
  };
  CHECK(client::watch_store(own, std::chrono::hours{24}, has_ended, after_first_look, &listener));
}

}  // namespace tunefarm::test
