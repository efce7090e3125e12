#include <cmath>
#include <deque>
#include <random>

#include "tests/coordinator/scheduling/test_farm.h"
#include "tests/support/test.h"

// Requests that share a transaction.
namespace tunefarm::test {
namespace {

using namespace message;

const Toy two_hundred{.blocks = "\"range(8, 208)\"", .problems = R"(["twice n=256", "twice n=512"])"};

std::vector<std::string> join_crowd(TestFarm& farm, int count) {
  std::vector<std::string> crowd;
  for (int i = 0; i < count; ++i) farm.join(crowd.emplace_back(fmt::format("w{}", i)));
  farm.tick();
  return crowd;
}

std::int64_t count_of(TestFarm& farm, std::string_view statement) {
  return sql::Transaction{farm.connection}.one<std::int64_t>(statement);
}

}  // namespace

TEST_CASE("in any grouping, with repeats and bad requests among them, each config gets one trial") {
  TestFarm farm;
  farm.submit(two_hundred);
  const std::vector<std::string> crowd = join_crowd(farm, 12);
  std::mt19937 random{4};
  std::map<std::string, std::deque<Report>> owed;
  std::uint64_t serial = 0;
  for (int round = 0; round < 1000 && farm.read(store::get_progress).state == store::CampaignState::running; ++round) {
    std::vector<Call> calls;
    for (const std::string& worker : crowd) {
      if (random() % 3 == 0) continue;
      const Request::Body body =
          owed[worker].empty() ? Request::Body{Claim{.target = farm.target}} : owed[worker].front();
      calls.insert(calls.end(), 1 + (random() % 8 == 0), {{++serial, worker, body}});
    }
    if (random() % 8 == 0) calls.push_back({{++serial, crowd.front(), StoreObject{{"no zstd"}}}});
    std::ranges::shuffle(calls, random);
    const std::vector<Reply> replies = farm.ask_together(calls);
    std::set<std::uint64_t> heeded;
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const Request& request = calls[i].request;
      REQUIRE(replies.at(i).serial == request.serial);
      REQUIRE(std::holds_alternative<Refusal>(replies[i].body) == std::holds_alternative<StoreObject>(request.body));
      if (!heeded.insert(request.serial).second) continue;
      if (const auto* receipt = std::get_if<Receipt>(&replies[i].body)) {
        REQUIRE(receipt->verdict == Verdict::accepted);
        owed[request.worker].pop_front();
      } else if (const auto* job = std::get_if<Job>(&replies[i].body)) {
        Report last = TestFarm::results(request.worker, *job);
        if (job->kind == JobKind::benchmark && random() % 2 == 0) {
          owed[request.worker].push_back({.lease = job->lease, .trials = {last.trials.front()}});
          last.trials.erase(last.trials.begin());
        }
        owed[request.worker].push_back(last);
      }
    }
    farm.tick();
  }
  const store::Progress progress = farm.read(store::get_progress);
  CHECK(progress.state == store::CampaignState::done);
  CHECK(progress.passed == 400);
  CHECK(farm.trials().size() == 400);
  CHECK(count_of(farm, "SELECT count(DISTINCT (search_id, config)) FROM trial WHERE purpose = 'search'") == 400);
  CHECK(std::llround(progress.spent.count()) == count_of(farm, "SELECT sum(spent_ms)::bigint FROM trial"));
  CHECK(count_of(farm, "SELECT count(*) FROM job WHERE state <> 'done' OR attempt <> 1") == 0);
  for (const store::StoredRecord& each : farm.records()) CHECK(each.record.config == "8,0");
}

TEST_CASE("a straggler and its copy that report together count each config once") {
  TestFarm farm;
  farm.submit({.blocks = "[8]"});
  join_crowd(farm, 2);
  const Job slow = farm.claim("w0").value();
  farm.execute("UPDATE job SET overdue_at = now() - interval '1 s'");
  const Job copy = farm.claim("w1").value();
  Report first = TestFarm::results("w0", slow);
  Report second = TestFarm::results("w1", copy);
  first.end = second.end = JobEnd::not_yet;
  farm.ask_together({{{1, "w0", first}}, {{1, "w1", second}}});
  CHECK(farm.read(store::get_progress).passed == 1);
}

TEST_CASE("claims that come together are shared out between campaigns") {
  TestFarm farm;
  farm.submit({.blocks = "\"range(8, 208)\""});
  farm.submit({.blocks = "\"range(8, 208)\"", .problems = R"(["twice n=512"])"});
  std::vector<Call> calls;
  for (const std::string& worker : join_crowd(farm, 6)) calls.push_back({{1, worker, Claim{.target = farm.target}}});
  std::map<std::string, int> jobs;
  for (const Reply& reply : farm.ask_together(calls)) ++jobs[std::get<Job>(reply.body).problem];
  CHECK(jobs == std::map<std::string, int>{{"twice n=256", 3}, {"twice n=512", 3}});
}

TEST_CASE("any text survives a deferred statement and an array") {
  TestFarm farm;
  constexpr std::string_view alphabet = "\"\\{},; \n'NUL";
  std::mt19937 random{5};
  std::vector<sql::Text> texts{std::nullopt, "NULL", ""};
  sql::Transaction tx{farm.connection};
  tx.script("CREATE TEMPORARY TABLE said (position bigint, words text)");
  for (int i = 0; i < 300; ++i) {
    for (char& c : *texts.emplace_back(std::string(random() % 6, ' '))) c = alphabet[random() % alphabet.size()];
  }
  for (std::size_t i = 0; i < texts.size(); ++i)
    tx.defer("INSERT INTO said SELECT * FROM unnest($1::bigint[], $2::text[])", i, texts[i]);
  CHECK(tx.one<std::vector<sql::Text>>("SELECT array_agg(words ORDER BY position) FROM said") == texts);
  CHECK(tx.one<std::vector<sql::Text>>("SELECT '{}'::text[]").empty());
}

TEST_CASE("the store refuses a trial that names what is not there") {
  TestFarm farm;
  farm.submit({});
  farm.join("a");
  farm.work("a");
  const auto copy_with = [&](std::string_view column) {
    sql::Transaction tx{farm.connection};
    tx.script(fmt::format(
        "CREATE TEMPORARY TABLE odd AS SELECT * FROM trial LIMIT 1; UPDATE odd SET id = -1, config = '', {} = 999; "
        "INSERT INTO trial OVERRIDING SYSTEM VALUE SELECT * FROM odd",
        column));
  };
  CHECK_NOTHROW(copy_with("seed"));
  for (const char* column : {"job_id", "search_id", "worker_id", "device_id", "toolchain_id"})
    CHECK_CONTAINS(message_of<InputError>([&] { copy_with(column); }), "is not there");
}

}  // namespace tunefarm::test
