#include "common/messages.h"

#include "common/json.h"
#include "common/text.h"

namespace tunefarm {

TUNEFARM_JSON(Bundle, manifest_name, files)

namespace message {

TUNEFARM_JSON(Lease, job, attempt)
TUNEFARM_JSON(Hello, name, host, toolchain, devices, runs_commands)
TUNEFARM_JSON(Claim, wish, target, time_left)
TUNEFARM_JSON(FetchSolver, bundle)
TUNEFARM_JSON(FetchBuilds, keys)
TUNEFARM_JSON(FetchObject, object)
TUNEFARM_JSON(StoreObject, compressed, builds)
TUNEFARM_JSON(Trial, search, config, outcome, build, device, spent, anchor, workspace_bytes)
TUNEFARM_JSON(Compiled, search, config, build, uses_scratch, spent)
TUNEFARM_JSON(Survey, offers, spent)
TUNEFARM_JSON(Probe, search, config, fixed_fields, failure)
TUNEFARM_JSON(Report, lease, trials, compiled, end, reason, survey, probes)
TUNEFARM_JSON(Heartbeat, leases)
TUNEFARM_JSON(Request, serial, worker, body)

TUNEFARM_JSON(Welcome, heartbeat)
TUNEFARM_JSON(Anchor, config, time)
TUNEFARM_JSON(Shard, search, solver, configs, best, noise, anchor, launches, incumbents, every_round, pinned_build,
              probes)
TUNEFARM_JSON(MiopenOrders, solvers, dynamic_only, limits)
TUNEFARM_JSON(Job, lease, kind, problem, target, shards, seed, timing_mode, racing, run_timeout, compile_timeout,
              defer_scratch, miopen)
TUNEFARM_JSON(SolverBundle, bundle)
TUNEFARM_JSON(Builds, builds)
TUNEFARM_JSON(CodeObject, compressed)
TUNEFARM_JSON(Receipt, verdict, reason)
TUNEFARM_JSON(Lost, leases)
TUNEFARM_JSON(Refusal, reason)
TUNEFARM_JSON(Unavailable, reason)
TUNEFARM_JSON(Dismissal, reason)
TUNEFARM_JSON(Reply, serial, body)

namespace {

std::string with_version(Json json) {
  json["version"] = protocol_version;
  return dump(json);
}

bool fits(std::string_view text) {
  // Every value takes a byte, so most messages need no look.
  return text.size() <= most_message_values ||
         (text.size() <= largest_message && shape_of_json(text).values <= most_message_values);
}

std::string over_the_limits(std::string_view what) {
  return fmt::format("{} is over the limits of {} MiB and {} values", what, largest_message >> 20, most_message_values);
}

void shorten_logs(Report& report, std::size_t limit) {
  report.reason = shorten(report.reason, limit);
  for (Trial& trial : report.trials) {
    if (auto* rejection = std::get_if<Rejection>(&trial.outcome)) rejection->log = shorten(rejection->log, limit);
  }
}

template <class Message>
Message decode(std::string_view text, std::string_view sender, std::string_view receiver) {
  if (!fits(text)) throw InputError{"{}", over_the_limits("the message")};
  try {
    const Json json = parse_json(text);
    if (const int version = get_exactly<int>(json.at("version")); version != protocol_version) {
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

std::optional<std::string> encode_to_fit(Request request) {
  if (std::string text = encode(request); fits(text)) return text;
  auto* report = std::get_if<Report>(&request.body);
  if (report == nullptr) return std::nullopt;
  for (const std::size_t limit : {longest_log / 8, longest_log / 128}) {
    shorten_logs(*report, limit);
    if (std::string text = encode(request); fits(text)) return text;
  }
  *report = {.lease = report->lease, .end = JobEnd::worker_fault, .reason = over_the_limits("its report")};
  return encode(request);
}

std::string encode_to_fit(Reply reply) {
  for (;;) {
    if (std::string text = encode(reply); fits(text)) return text;
    if (auto* found = std::get_if<Builds>(&reply.body)) {
      found->builds.resize(found->builds.size() / 2);
    } else if (auto* object = std::get_if<CodeObject>(&reply.body)) {
      object->compressed.reset();
    } else {
      reply.body = Refusal{over_the_limits("the reply")};
    }
  }
}

Request decode_request(std::string_view text) { return decode<Request>(text, "worker", "coordinator"); }
Reply decode_reply(std::string_view text) { return decode<Reply>(text, "coordinator", "worker"); }

}  // namespace message
}  // namespace tunefarm
