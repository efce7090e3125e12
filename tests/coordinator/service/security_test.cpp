#include "common/base/passwords.h"
#include "common/base/random.h"
#include "tests/coordinator/service/client.h"

namespace tunefarm::test {

using namespace message;
using namespace std::chrono_literals;

TEST_CASE("a client with no key, an unknown key or a revoked key gets no job, stores nothing and is told why") {
  LinkedSite site;
  ClientDouble holder{site.endpoint, site.key()};
  const Job job = holder.take_job();

  const WorkerKey unknown{"unknown", make_key_pair(), site.key().coordinator};
  const WorkerKey elsewhere{"elsewhere", site.key().own, make_key_pair().public_key};
  const WorkerKey revoked = site.create_key("revoked");
  REQUIRE(site.run({"keys", "revoke", "revoked"}).status == 0);
  write_key_file(site.folder() / "unknown", unknown);
  write_key_file(site.folder() / "elsewhere", elsewhere);

  const auto refusal = [&](const Arguments& how) {
    const Result result = site.run(site.worker(how));
    CHECK(result.status == 2);
    return result.err;
  };
  CHECK_CONTAINS(refusal({"--insecure"}), "needs a key");
  CHECK_CONTAINS(refusal({"--key", site.folder() / "unknown"}), "'unknown' is unknown there");
  CHECK_CONTAINS(refusal({"--key", site.folder() / "elsewhere"}), "is not the one that the key");
  CHECK_CONTAINS(refusal({"--key", site.folder() / "revoked"}), "was revoked");
  site.environment.pop_back();
  CHECK_CONTAINS(refusal({}), "--key FILE (or TUNEFARM_KEY)");

  for (const std::optional<WorkerKey>& key : std::vector<std::optional<WorkerKey>>{{}, unknown, elsewhere, revoked}) {
    ClientDouble intruder{site.endpoint, key};
    intruder.send(ClientDouble::hello());
    intruder.send(Claim{.target = client_target});
    intruder.send(ClientDouble::report_of(job));
    CHECK_FALSE(intruder.receive(300ms));
  }
  CHECK(site.query("SELECT count(*) FROM worker") == "1");
  CHECK(site.query("SELECT count(*) FROM job WHERE state = 'leased'") == "1");
  CHECK(site.search_trials().empty());
  CHECK(holder.ask<Receipt>(ClientDouble::report_of(job)).verdict == Verdict::accepted);
  CHECK(site.search_trials().size() == 1);
}

TEST_CASE("a key cannot speak for another key's worker, and revoking it acts on its live connection") {
  LinkedSite site;
  ClientDouble holder{site.endpoint, site.create_key("holder"), "same"};
  const Job job = holder.take_job();
  holder.repeat(Claim{.target = client_target});
  CHECK(std::get<Job>(holder.receive().value()).lease == job.lease);

  ClientDouble other{site.endpoint, site.key(), "same"};
  other.ask<Stranger>(ClientDouble::report_of(job));
  other.ask<Welcome>(ClientDouble::hello());
  CHECK(other.ask<Receipt>(ClientDouble::report_of(job)).verdict == Verdict::stale);
  CHECK(other.ask<Lost>(Heartbeat{{job.lease}}).leases.size() == 1);
  other.ask<Done>(Goodbye{});
  CHECK(holder.ask<Lost>(Heartbeat{{job.lease}}).leases.empty());

  Running real = site.start(site.worker({"--key", site.folder() / "holder", "--compile-only", "--name", "real"}));
  wait_for_line(site.coordinator, "real joined");
  REQUIRE(site.run({"keys", "revoke", "holder"}).status == 0);
  CHECK(real.wait() == 2);
  CHECK_CONTAINS(real.err(), "its key was revoked");
  wait_for_line(site.coordinator, site.table({"keys", "list"}).at(1).at("public_key") + " was revoked");
  CHECK_CONTAINS(site.run({"keys", "revoke", "holder"}).err, "already revoked");
  holder.ask<Dismissal>(ClientDouble::report_of(job));
  CHECK(site.query("SELECT count(*) FROM job WHERE state = 'leased' OR failures > 0") == "0");
  CHECK(site.search_trials().empty());
  CHECK_FALSE(site.table({"keys", "list"}).at(1).at("revoked").empty());

  CHECK(fs::status(site.key_file()).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK_CONTAINS(site.run({"keys", "create", "new", "--out", site.key_file()}).err, "never overwritten");
  CHECK_CONTAINS(site.run({"keys", "create", "site", "--out", site.folder() / "new"}).err, "already a key");
  CHECK(site.run({"keys", "revoke", "new"}).status == 2);
  CHECK(site.table({"keys", "list"}).size() == 2);
}

TEST_CASE("malformed and oversized messages do not disturb other workers") {
  LinkedSite site;
  const Running sound = site.start(site.worker());
  ClientDouble rogue{site.endpoint, site.key()};
  const auto refusal = [&](std::string_view text) {
    rogue.send_text(text);
    return std::get<Refusal>(rogue.receive().value()).reason;
  };
  CHECK_CONTAINS(refusal(""), "parse error");
  CHECK_CONTAINS(refusal("[1]"), "malformed");
  CHECK_CONTAINS(refusal(std::string(100'000, '[')), "nested");
  CHECK_CONTAINS(refusal("[" + std::string(most_message_values, ',')), "over the limits");
  CHECK_CONTAINS(refusal(R"({"version": 7})"), "version 7 and the coordinator version 2");
  rogue.send_text("first", ZMQ_SNDMORE);
  CHECK_CONTAINS(refusal("second"), "one frame");
  CHECK_CONTAINS(rogue.ask<Refusal>(Hello{.name = "two\nlines"}).reason, "one line");

  rogue.ask<Welcome>(Hello{.name = "rogue"});
  const std::string valid = encode(Request{1, "token", Report{.trials = {{.outcome = Timing{{1ms}}}}}});
  Random random{9};
  for (int round = 0; round < 200; ++round) {
    std::string damaged = valid;
    damaged[random.below(damaged.size())] = static_cast<char>(random.below(256));
    rogue.send_text(damaged);
    INFO(damaged);
    REQUIRE(rogue.receive());
  }

  ClientDouble huge{site.endpoint, site.key()};
  huge.send_text(std::string(largest_message + 4096, ' '));
  ClientDouble endless{site.endpoint, site.key()};
  const std::string frame(largest_message / 8, ' ');
  // The frames end at last, or ZeroMQ would not send them. How many pass before the next sweep varies.
  for (int round = 0; round < 96; ++round) endless.send_text(frame, ZMQ_SNDMORE);
  endless.send_text("");
  wait_for_line(site.coordinator, "its message had no end");

  site.wait_for_record();
  CHECK(site.search_trials().size() == 4);
  CHECK_FALSE(huge.receive(0ms));
  CHECK(site.query("SELECT sum(failures) FROM job") == "0");
}

// ZeroMQ drops a reply if it has not yet looked how many of the earlier ones have left.
TEST_CASE("every request is answered, however soon it follows the last reply") {
  LinkedSite site{{"--insecure"}};
  ClientDouble client{site.endpoint, std::nullopt};
  for (int round = 0; round < 2000; ++round) {
    client.send_text("");
    REQUIRE(client.receive(std::chrono::seconds{20}));
  }
}

TEST_CASE("a worker with a key is told that the coordinator is insecure") {
  LinkedSite site{{"--insecure"}};
  site.create_key("key");
  CHECK_CONTAINS(site.run(site.worker({"--key", site.folder() / "key"})).err, "runs with --insecure");
  CHECK_NOTHROW(ClientDouble{site.endpoint, std::nullopt}.take_job());
}

TEST_CASE("a port that ZeroMQ would misread is refused") {
  CHECK(tcp_port_of("tcp://[::1]:65535") == 65535);
  CHECK(tcp_port_of("tcp://lo:*") == 0);
  CHECK_FALSE(tcp_port_of("ipc://a:b"));
  for (const std::string port : {"65536", "-1", "5555 ", "0x50", ""})
    CHECK_THROWS_AS(tcp_port_of("tcp://head:" + port), InputError);

  // ZeroMQ would take both for the site's own endpoint.
  LinkedSite site;
  for (const std::string& endpoint :
       {site.endpoint + "x", fmt::format("tcp://127.0.0.1:{}", tcp_port_of(site.endpoint).value() + 65536)}) {
    for (const std::vector<std::string>& command :
         std::vector<std::vector<std::string>>{{"coordinator", "--listen", endpoint},
                                               {"coordinator", "--standby", "--listen", endpoint},
                                               {"worker", "--insecure", "--backend", "host", "--connect", endpoint}}) {
      INFO(join(command, " "));
      const Result result = site.run(command);
      CHECK(result.status == 2);
      CHECK_CONTAINS(result.err, "must end in a port up to 65535");
    }
  }
}

TEST_CASE("a message has room for sound work, and past its limits becomes a fault or a refusal") {
  const auto as_received = [](std::size_t trials, const Outcome& outcome) {
    const Report report{.lease = {JobId{7}}, .trials = std::vector<message::Trial>(trials, {.outcome = outcome})};
    return std::get<Report>(decode_request(encode_for_sending(Request{.body = report}).value()).body);
  };
  // A control character takes six bytes in JSON.
  CHECK(as_received(65, Rejection{.log = std::string(longest_log, '\1')}).trials.size() == 65);
  const Timing longest{std::vector<Millis>(most_samples)};
  CHECK(as_received(450, longest).trials.size() == 450);

  const Report fault = as_received(501, longest);
  CHECK(fault.lease.job == JobId{7});
  CHECK(fault.end == JobEnd::worker_fault);
  CHECK_CONTAINS(fault.reason, "its report is over the limits");

  const Reply reply = decode_reply(encode_for_sending(Reply{5, Lost{std::vector<Lease>(most_message_values / 3 + 1)}}));
  CHECK(reply.serial == 5);
  CHECK_CONTAINS(std::get<Refusal>(reply.body).reason, "over the limits");
}

TEST_CASE("a key file is read as users save it, and a damaged one is refused unquoted") {
  const ScratchFolder folder;
  const WorkerKey key{"k", make_key_pair(), make_key_pair().public_key};
  const fs::path file = folder.path() / "key";
  write_key_file(file, key);
  const std::string text = read_file(file, 1000);
  std::string windows = "\xEF\xBB\xBF";
  for (const std::string_view line : split(trim(text), '\n')) windows.append(line).append("\r\n");
  write_file(file, trim(windows));
  CHECK(read_key_file(file).own.secret_key == key.own.secret_key);
  for (std::size_t size = 0; size + 3 < text.size(); ++size) {
    write_file(file, text.substr(0, size));
    const std::string error = message_of<InputError>([&] { read_key_file(file); });
    CHECK_CONTAINS(error, "not a whole key file");
    CHECK_FALSE(contains(error, to_base64(key.own.secret_key).substr(0, 8)));
  }
}

TEST_CASE("no password reaches a log") {
  Site site;
  const std::string nowhere = "host=" + site.folder().string();
  for (const Arguments& arguments :
       std::vector<Arguments>{{"status", "--db", "postgresql://u:hunter2@/db?" + nowhere},
                              {"status", "--db", "postgresql://u:a@hunter2@/db?" + nowhere},
                              {"status", "--db", "postgresql://u:a/hunter2@/db?" + nowhere},
                              {"status", "--db", "postgresql://u:%hunter2@/db?" + nowhere},
                              {"status", "--db", nowhere + " password=a hunter2"},
                              {"status", "--db", nowhere + " password=hunter2"},
                              {"keys", "list", "postgresql://u:hunter2@host/db"},
                              {"status", "--state", site.folder() / "password=hunter2"}}) {
    const Result result = site.run(arguments);
    INFO(result.err);
    CHECK(result.status != 0);
    CHECK_FALSE(contains(result.out + result.err, "hunter2"));
  }
  CHECK(hide_passwords("'postgres://u:a@b@host/db' is odd") == "'postgres://u:***@host/db' is odd");
  CHECK(hide_passwords("tcp://head:5555 refuses 'me@lab'") == "tcp://head:5555 refuses 'me@lab'");
}

}  // namespace tunefarm::test
