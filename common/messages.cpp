#include "common/messages.h"

#include "common/json.h"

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
TUNEFARM_JSON(Report, lease, trials, compiled, end, reason, survey)
TUNEFARM_JSON(Heartbeat, leases)
TUNEFARM_JSON(Request, serial, worker, body)

TUNEFARM_JSON(Welcome, heartbeat)
TUNEFARM_JSON(Anchor, config, time)
TUNEFARM_JSON(Shard, search, solver, configs, best, noise, anchor, launches, incumbents, every_round, pinned_build)
TUNEFARM_JSON(MiopenOrders, solvers, dynamic_only, limits)
TUNEFARM_JSON(Job, lease, kind, problem, target, shards, seed, timing_mode, racing, run_timeout, compile_timeout,
              defer_scratch, miopen)
TUNEFARM_JSON(SolverBundle, bundle)
TUNEFARM_JSON(Builds, builds)
TUNEFARM_JSON(CodeObject, compressed)
TUNEFARM_JSON(Receipt, verdict, reason)
TUNEFARM_JSON(Lost, leases)
TUNEFARM_JSON(Refusal, reason)
TUNEFARM_JSON(Reply, serial, body)

namespace {

std::string with_version(Json json) {
  json["version"] = protocol_version;
  return dump(json);
}

template <class Message>
Message decode(std::string_view text, std::string_view sender, std::string_view receiver) {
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
Request decode_request(std::string_view text) { return decode<Request>(text, "worker", "coordinator"); }
Reply decode_reply(std::string_view text) { return decode<Reply>(text, "coordinator", "worker"); }

}  // namespace message
}  // namespace tunefarm
