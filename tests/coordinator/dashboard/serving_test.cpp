#include "coordinator/dashboard/dashboard.h"
#include "coordinator/dashboard/reader.h"
#include "coordinator/store/schema.h"
#include "tests/coordinator/dashboard/client.h"
#include "tests/coordinator/dashboard/fixtures.h"

namespace tunefarm::test {
namespace {

http::Response echo(const http::Request& request) { return {.body = request.path + " " + request.parameter("q")}; }

Reply answer_to(std::string_view request) { return ask(http::Listener{{}, echo}.url(), request); }

}  // namespace

TEST_CASE("on loopback, only requests that name loopback are served") {
  const auto status_for = [](std::string_view host) {
    return answer_to(fmt::format("GET / HTTP/1.1\r\nhost: {}\r\n\r\n", host)).status;
  };
  for (const auto host : {"localhost", "LOCALHOST:9", "127.0.0.1:8642", "127.1.2.3", "[::1]", "[::1]:80"}) {
    CHECK(status_for(host) == 200);
  }
  for (const auto host : {"evil.example", "localhost.evil.example", "127.0.0.1.evil.example:80", "[::1].example",
                          "localhost\r\nHost: evil.example"}) {
    INFO(host);
    CHECK(status_for(host) / 100 == 4);
  }
  CHECK(answer_to("GET / HTTP/1.0\r\n\r\n").status == 403);
  const http::Listener for_all{{.host = "0.0.0.0"}, echo};
  CHECK(ask(for_all.url(), "GET / HTTP/1.1\r\nHost: farm.example\r\n\r\n").status == 200);
}

TEST_CASE("only GET and HEAD are served, whole and under a content policy") {
  const Reply got = answer_to("GET /a%20b?q=x%26y+z=1 HTTP/1.1\r\nHost: localhost\r\nRange: bytes=0-1,0-1\r\n\r\n");
  CHECK(got.body == "/a b x&y z=1");
  CHECK_CONTAINS(got.head, "Content-Security-Policy: default-src 'none'");
  const Reply head = answer_to("HEAD /abc HTTP/1.1\r\nHost: localhost\r\n\r\n");
  CHECK_CONTAINS(head.head, "Content-Length: 5");
  CHECK(head.body.empty());
  for (const std::string method : {"POST", "PUT", "DELETE", "OPTIONS"}) {
    CHECK(answer_to(method + " / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n").status == 405);
  }
}

TEST_CASE("an address is a port, or an IP number and a port") {
  CHECK(http::parse_address("8642").host == "127.0.0.1");
  CHECK(http::parse_address("localhost:1").host == "127.0.0.1");
  CHECK(http::parse_address("0.0.0.0:65535").port == 65535);
  CHECK(http::parse_address("[::1]:80").host == "::1");
  for (const auto text :
       {"", "on", "65536", "-1", ":80", "::1:80", "[127.0.0.1]:80", "farm:80", "127.0.0.1", "http://a:1"}) {
    CHECK_CONTAINS(message_of<InputError>([&] { http::parse_address(text); }), "is not a port");
  }
}

TEST_CASE("endless and unfinished requests hold up nobody") {
  const http::Listener listener{{}, echo};
  CHECK(ask(listener.url(), "GET / HTTP/1.1\r\nHost: localhost\r\nX: " + std::string(50000, 'x')).status == 431);
  CHECK(ask(listener.url(), "GET / HTTP/1.1\r\nHost: localhost\r\nCookie: a=" + std::string(16000, 'x') + "\r\n\r\n")
            .status == 200);
  std::vector<Descriptor> waiting;
  for (int i = 0; i < 20; ++i) waiting.push_back(connect_to(listener.url()));
  write_all(waiting[0].get(), "GET / HT");
  CHECK(fetch(listener.url(), "/here").body == "/here ");
  CHECK(ask(listener.url(), "GET /bare HTTP/1.1\nHost: localhost\n\n").body == "/bare ");
}

TEST_CASE("connections past the limit are closed, and the others do not delay the stop") {
  std::optional<http::Listener> listener{std::in_place, http::Address{}, echo};
  std::vector<Descriptor> waiting(64);
  for (Descriptor& each : waiting) {
    each = connect_to(listener->url());
    write_all(each.get(), "GET / HT");
  }
  CHECK(fetch(listener->url(), "/").status == 0);
  const auto deadline = after(std::chrono::seconds{5});
  listener.reset();
  CHECK(Clock::now() < deadline);
}

TEST_CASE("a child inherits no socket of the dashboard") {
  const auto sockets_of_child = [] {
    return run_to_end({.arguments = {"find", "/proc/self/fd/", "-lname", "socket:*"}}).output;
  };
  const std::string before = sockets_of_child();
  const http::Listener listener{{}, [&](const http::Request&) { return http::Response{.body = sockets_of_child()}; }};
  const Reply reply = fetch(listener.url(), "/");
  CHECK(reply.status == 200);
  CHECK(reply.body == before);
}

TEST_CASE("a taken port costs `run` nothing, unless it was asked for") {
  OpenSite site;
  const dashboard::Dashboard first{site.server.url(), std::nullopt};
  const std::string campaign = Toy{.blocks = "[16]"}.write(site.folder());
  const Result refused = site.run({"run", campaign, "--dashboard", std::to_string(port_of(first.url()))});
  CHECK(refused.status == 2);
  CHECK_CONTAINS(refused.err, "--dashboard: cannot listen on 127.0.0.1:");
  CHECK_CONTAINS(refused.err, "in use");
  CHECK(site.ask_store<int>("SELECT count(*) FROM campaign") == 0);

  // The lock keeps it from ending before it has been asked.
  sql::Connection other{site.server.url()};
  std::optional<sql::Transaction> lock{std::in_place, other};
  lock->script("LOCK TABLE campaign IN SHARE MODE");
  Running run = site.start({"run", campaign, "--backend", "host"});
  const std::string url = dashboard_url(run);
  CHECK(url.starts_with("http://127.0.0.1:"));
  CHECK(port_of(url) != port_of(first.url()));
  CHECK(token_of(url) != token_of(first.link()));
  CHECK_CONTAINS(fetch(url, "/").body, "There is none yet");
  CHECK(ask(url, "GET / HTTP/1.1\r\nHost: evil.example\r\n\r\n").status == 403);
  lock.reset();
  CHECK(run.wait() == 0);

  const Result quiet = site.run({"run", campaign, "--backend", "host", "--dashboard", "off"});
  CHECK(quiet.status == 0);
  CHECK_FALSE(contains(quiet.err, "dashboard:"));
  for (const auto& [path, status] : {std::pair{"/campaign?id=1&page=9223372036854775807", 200},
                                     {"/campaign?id=1&filter=%00%FF", 200},
                                     {"/rejections?id=1&status=crashed&page=2", 200},
                                     {"/campaign?id=1%20OR%201=1", 400},
                                     {"/?page=0", 400},
                                     {"/rejections?id=1&status=ok", 400},
                                     {"/trial", 400},
                                     {"/campaign?id=9", 404},
                                     {"/problem?id=9", 404},
                                     {"/search?id=9", 404},
                                     {"/trial?id=999", 404},
                                     {"/../style.css", 404}}) {
    INFO(path);
    CHECK(fetch(first.link(), path).status == status);
  }

  site.execute(R"(
    UPDATE campaign SET name = 'private'; UPDATE target SET product = 'private';
    UPDATE worker SET name = 'private', host = 'private', alive_until = now() + interval '1 hour')");
  const std::string metrics = fetch(first.url(), "/metrics").body;
  CHECK_CONTAINS(metrics, "tunefarm_campaign_problems{campaign_id=\"1\"} 1");
  CHECK_CONTAINS(metrics, "tunefarm_devices{target_id=\"1\"}");
  CHECK_FALSE(contains(metrics, "private"));

  site.must_run({"prune", "--trials", "--older-than", "1ms"});
  for (const auto path : {"/campaign?id=1", "/rejections?id=1"}) {
    CHECK_CONTAINS(fetch(first.link(), path).body, "trials were pruned");
  }
}

TEST_CASE("a page needs the token, from the link, a header or the cookie that the link sets") {
  OpenSite site;
  store::migrate(site.connection);
  const dashboard::Dashboard served{site.server.url(), http::Address{}};
  const std::string token = token_of(served.link());
  const auto get = [&](std::string_view path, std::string_view header = "X: y", int port = 8642) {
    return ask(served.url(), fmt::format("GET {} HTTP/1.1\r\nHost: localhost:{}\r\n{}\r\n\r\n", path, port, header));
  };
  for (const auto path : {"/", "/workers", "/campaign?id=1", "/problem?id=1", "/search?id=1", "/rejections?id=1",
                          "/trial?id=1", "/absent", "/health/../"}) {
    INFO(path);
    CHECK(get(path).status == 403);
  }
  for (const auto path : {"/health", "/metrics"}) CHECK(get(path).status == 200);
  for (const std::string& wrong : {std::string{}, token.substr(1), token + "0", std::string(token.size(), '0')}) {
    for (const Reply& reply : {get("/?token=" + wrong), get("/", "Authorization: Bearer " + wrong),
                               get("/", "Cookie: tunefarm-8642=" + wrong)}) {
      CHECK(reply.status == 403);
      CHECK_FALSE(contains(reply.head + reply.body, token));
    }
  }
  CHECK(get("/", "authorization: Bearer " + token).status == 200);
  CHECK(get("/", "Authorization: token " + token).status == 200);

  const Reply linked = get("/?token=" + token, "Cookie: tunefarm-8642=of-an-earlier-run");
  CHECK(linked.status == 200);
  CHECK_CONTAINS(linked.head, "Set-Cookie: tunefarm-8642=" + token + "; Path=/; HttpOnly; SameSite=Lax");
  CHECK_CONTAINS(linked.head, "Referrer-Policy: no-referrer");
  CHECK_FALSE(contains(linked.body, token));
  CHECK_CONTAINS(get("/?token=" + token, "X: y", 9000).head, "Set-Cookie: tunefarm-9000=");
  CHECK(
      get("/", fmt::format("Cookie: a={}; tunefarm-9000=b; tunefarm-8642={}", std::string(9000, 'a'), token)).status ==
      200);
}

TEST_CASE("an operator's token lasts across restarts, and is in no log") {
  OpenSite site;
  const std::string token = "one-token-for-every-start";
  site.environment.push_back("TUNEFARM_DASHBOARD_TOKEN=" + token);
  for (int start = 0; start < 2; ++start) {
    std::string endpoint;
    Running coordinator = site.start_coordinator(endpoint, {"--dashboard", "0"});
    const std::string url = dashboard_url(coordinator);
    CHECK(fetch(url, "/").status == 403);
    CHECK(fetch(url, "/?token=" + token).status == 200);
    coordinator.signal(SIGTERM);
    coordinator.wait();
    CHECK_FALSE(contains(coordinator.err(), token));
  }
  site.environment.emplace_back("TUNEFARM_DASHBOARD_TOKEN=hunter2");
  const Result refused = site.run({"run", Toy{}.write(site.folder())});
  CHECK(refused.status == 2);
  CHECK_CONTAINS(refused.err, "TUNEFARM_DASHBOARD_TOKEN: a token has 16 to 256");
  CHECK_FALSE(contains(refused.err, "hunter2"));
  for (const auto text : {"sixteen letters and a space", "sixteen-letters;and-a-sign"}) {
    CHECK_THROWS_AS(dashboard::Token{text}, InputError);
  }
}

TEST_CASE("the dashboard only reads, gives up on a slow statement, and outlives PostgreSQL") {
  OpenSite site;
  store::migrate(site.connection);
  dashboard::Reader reader{site.server.url(), Millis{300}};
  const auto failure_of = [&](const char* statement) {
    return message_of([&] { reader.read([&](sql::Transaction& tx) { return tx.one<std::string>(statement); }); });
  };
  CHECK_CONTAINS(failure_of("DELETE FROM migration RETURNING version"), "read-only");
  CHECK_CONTAINS(failure_of("SELECT pg_sleep(30)"), "timeout");

  dashboard::Dashboard served{site.server.url(), http::Address{}};
  CHECK(fetch(served.url(), "/health").body == "{\"status\": \"ok\", \"leading\": true}\n");
  CHECK(fetch(served.link(), "/").status == 200);
  const std::string pid_file = read_file(site.folder() / "tunefarm/store/server/data/postmaster.pid", 4096);
  const pid_t postgres = parse_number<pid_t>(split(pid_file, '\n').front()).value();
  REQUIRE(kill(postgres, SIGINT) == 0);
  wait_until("PostgreSQL has ended", [&] { return kill(postgres, 0) != 0; });
  served.beat(false);
  const Reply sick = fetch(served.url(), "/health");
  CHECK(sick.status == 503);
  CHECK(sick.body == "{\"status\": \"no_store\", \"leading\": false}\n");
  CHECK_CONTAINS(fetch(served.url(), "/metrics").body, "\ntunefarm_store_up 0\n");

  site.server.revive();
  // The pages' connection died unnoticed, and even the first of them is served.
  CHECK(fetch(served.link(), "/").status == 200);
  CHECK(fetch(served.url(), "/health").status == 200);
  CHECK_CONTAINS(fetch(served.url(), "/metrics").body, "\ntunefarm_store_up 1\n");

  served.beat(true, Millis{0});
  const Reply stalled = fetch(served.url(), "/health");
  CHECK(stalled.status == 503);
  CHECK_CONTAINS(stalled.body, "\"stalled\"");
  served.beat(true);
  CHECK(fetch(served.url(), "/health").status == 200);
}

}  // namespace tunefarm::test
