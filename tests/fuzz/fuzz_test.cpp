#include <algorithm>

#include "common/protocol/messages.h"
#include "tests/fuzz/targets/targets.h"
#include "tests/support/test.h"

using namespace tunefarm;

TEST_CASE("each fuzz target accepts its seeds, and keeps its promises on them and on their halves") {
  for (const fuzz::FuzzTarget& target : fuzz::all_targets()) {
    const fuzz::Seeds seeds = target.seeds();
    CHECK(!seeds.empty());
    for (const std::string& seed : seeds) {
      INFO(target.name << ": " << seed.substr(0, 200));
      CHECK(target.run(seed));
      CHECK_NOTHROW(target.run(seed.substr(0, seed.size() / 2)));
    }
  }
}

TEST_CASE("a number that its field cannot hold is refused, and never cut down to another") {
  const auto attempt_in = [](std::string_view number) {
    const std::string text = fmt::format(
        R"({{"version":2,"serial":1,"body":{{"type":"lost","leases":[{{"job":1,"attempt":{}}}]}}}})", number);
    return std::get<message::Lost>(message::decode_reply(text).body).leases.at(0).attempt;
  };
  CHECK(attempt_in("9223372036854775807") == Attempt{INT64_MAX});
  for (const char* number : {"9223372036854775808", "-9223372036854775809", "1.5", "1e308", "true"}) {
    CHECK_CONTAINS(test::message_of<InputError>([&] { attempt_in(number); }), "is not an integer that its field");
  }
  CHECK_THROWS_AS(message::decode_reply(R"({"version":4294967297,"serial":1,"body":{"type":"idle"}})"), InputError);
  CHECK_THROWS_AS(message::decode_reply(R"({"version":2,"serial":-1,"body":{"type":"idle"}})"), InputError);
}

TEST_CASE("bytes that are not base64 make a message bad input") {
  const auto decode = [] {
    message::decode_reply(R"({"version":2,"serial":1,"body":{"type":"code_object","compressed":"-"}})");
  };
  CHECK(test::message_of<InputError>(decode) == "the data is not base64");
}

TEST_CASE("no input that once failed under the fuzzer fails again") {
  for (const fs::path& file : fs::directory_iterator{test::source_path("tests/fuzz/failed")}) {
    INFO(file);
    const std::string name = file.filename();
    const auto targets = fuzz::all_targets();
    const auto target = std::ranges::find(targets, name.substr(0, name.find('-')), &fuzz::FuzzTarget::name);
    REQUIRE(target != targets.end());
    CHECK_NOTHROW(target->run(fuzz::content_of(file)));
  }
}
