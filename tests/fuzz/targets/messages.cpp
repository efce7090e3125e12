#include "common/protocol/messages.h"

#include "common/base/json.h"
#include "tests/fuzz/targets/targets.h"

namespace tunefarm::fuzz {
namespace {

// `sent` may have more members, which a reader passes over.
bool says_what_was_sent(const Json& read, const Json& sent) {
  if (read.is_number_integer()) return read.dump() == sent.dump();
  if (read.is_number_float()) return sent.is_number() && read.get<double>() == sent.get<double>();
  if (read.is_primitive()) return read == sent;
  if (read.type() != sent.type()) return false;
  for (std::size_t at = 0; const auto& item : read.items()) {
    if (!says_what_was_sent(item.value(), read.is_array() ? sent.at(at++) : sent.at(item.key()))) return false;
  }
  return true;
}

template <class Message>
bool decodes(std::string_view input, Message (*decode)(std::string_view)) {
  Message read;
  if (!accepts([&] { read = decode(input); })) return false;
  const std::string again = message::encode(read);
  expect(says_what_was_sent(parse_json(again), parse_json(input)), "a message is read as it was sent");
  expect(message::encode(decode(again)) == again, "a message survives a round trip");
  return true;
}

bool read_message(std::string_view input) {
  const bool is_request = decodes(input, message::decode_request);
  return decodes(input, message::decode_reply) || is_request;
}

Seeds message_seeds() {
  using namespace message;
  const Hash hash = hash_of("");
  const Target target = named_target("gfx90a:104");
  const Lease lease{JobId{7}, Attempt{2}};
  const Build build{hash, hash, {{"kernel", {32, 1024, 0, 256}}}};
  const Report report{
      .lease = lease,
      .trials = {{SearchId{3}, "64,1", Timing{{Millis{0.5}}, Verification::exact, 0.25, true}, hash, "0", Millis{9}},
                 {SearchId{3}, "32,8", Rejection{Fault::crashed, "log"}}},
      .compiled = {{SearchId{3}, "32,2", hash}},
      .survey = Survey{{{{"ConvDirectNaiveConvFwd", "Direct", "", Millis{2}}}}}};
  const Job job{.lease = lease,
                .problem = "rowsum rows=8 cols=64",
                .target = target,
                .shards = {{SearchId{3}, hash, {"64,1"}, Millis{1}, 0.02, Anchor{"32,1", Millis{2}}, 5, {"32,1"}}},
                .question = MiopenSearch{"ConvDirectNaiveConvFwd", {10, Millis{100}}}};
  Seeds seeds;
  for (const Request::Body& body : std::vector<Request::Body>{
           Hello{"name", "host", {"compiler", "runtime"}, {{target, "0"}}}, Claim{Wish::compile, target, Millis{5}},
           FetchSolver{hash}, FetchBuilds{{hash}}, FetchObject{hash}, StoreObject{{"code"}, {build}}, report,
           Heartbeat{{lease}}, Goodbye{}}) {
    seeds.push_back(encode(Request{1, "worker", body}));
  }
  for (const Reply::Body& body : std::vector<Reply::Body>{
           Welcome{Millis{1000}}, job, Idle{}, SolverBundle{{"a.toml", {{"a.toml", {"format = 1"}}}}}, Builds{{build}},
           CodeObject{Bytes{"code"}}, Receipt{Verdict::stale, "why"}, Lost{{lease}}, Done{}, Stranger{}, Refusal{"why"},
           Unavailable{"why"}, Dismissal{"why"}}) {
    seeds.push_back(encode(Reply{1, body}));
  }
  return seeds;
}

}  // namespace

const FuzzTarget messages{"messages", read_message, message_seeds};

}  // namespace tunefarm::fuzz
