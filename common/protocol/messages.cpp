#include "common/protocol/messages.h"

#include "common/protocol/domain_json.h"

namespace tunefarm::message {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lease, job, attempt)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Hello, name, host, toolchain, devices, runs_commands)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Claim, wish, target, time_left, takes_survey)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FetchSolver, bundle)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FetchBuilds, keys)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FetchObject, object)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoreObject, compressed, builds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trial, search, config, outcome, build, device, spent, anchor)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Compiled, search, config, build, uses_scratch, spent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Survey, answer, spent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Probe, search, config, fixed_fields, failure)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, lease, trials, compiled, end, reason, survey, probes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Heartbeat, leases)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, serial, worker, body)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Welcome, heartbeat)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Anchor, config, time)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shard, search, solver, configs, best, noise, anchor, launches, incumbents,
                                   every_round, pinned_build, probes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Job, lease, kind, problem, target, shards, seed, timing_mode, racing, run_timeout,
                                   compile_timeout, defer_scratch, question, allowance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SolverBundle, bundle)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Builds, builds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CodeObject, compressed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Receipt, verdict, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lost, leases)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Refusal, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Unavailable, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dismissal, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, serial, body)

namespace {

std::string with_version(Json json) {
  json["version"] = protocol_version;
  return dump(json);
}

bool fits(std::string_view text) {
  // Every value takes at least a byte, so a short message need not be scanned.
  return text.size() <= most_message_values ||
         (text.size() <= largest_message && shape_of_json(text).values <= most_message_values);
}

std::string over_the_limits(std::string_view what) {
  return fmt::format("{} is over the limits of {} MiB and {} values", what, largest_message >> 20, most_message_values);
}

template <class Message>
Message decode(std::string_view text, std::string_view sender, std::string_view receiver) {
  if (!fits(text)) throw InputError{"{}", over_the_limits("the message")};
  try {
    const Json json = parse_json(text);
    if (const int version = json.at("version").get<int>(); version != protocol_version) {
      throw InputError{"the {} speaks protocol version {} and the {} version {}; run the same tunefarm on both", sender,
                       version, receiver, protocol_version};
    }
    return json.get<Message>();
  } catch (const Json::exception& error) {
    throw InputError{"malformed message: {}", error.what()};
  }
}

}  // namespace

std::string encode(const Request& request) { return with_version(request); }
std::string encode(const Reply& reply) { return with_version(reply); }

std::optional<std::string> encode_for_sending(const Request& request) {
  if (std::string text = encode(request); fits(text)) return text;
  const auto* report = std::get_if<Report>(&request.body);
  if (report == nullptr) return std::nullopt;
  const Report fault{.lease = report->lease, .end = JobEnd::worker_fault, .reason = over_the_limits("its report")};
  return encode(Request{request.serial, request.worker, fault});
}

std::string encode_for_sending(const Reply& reply) {
  if (std::string text = encode(reply); fits(text)) return text;
  return encode(Reply{reply.serial, Refusal{over_the_limits("the reply")}});
}

Request decode_request(std::string_view text) { return decode<Request>(text, "worker", "coordinator"); }
Reply decode_reply(std::string_view text) { return decode<Reply>(text, "coordinator", "worker"); }

}  // namespace tunefarm::message
