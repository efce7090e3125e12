#include "coordinator/service/requests.h"

#include "common/base/log.h"
#include "common/base/overloaded.h"
#include "coordinator/scheduling/dispatch.h"
#include "coordinator/scheduling/intake.h"
#include "coordinator/scheduling/lifecycle.h"
#include "coordinator/store/builds.h"
#include "coordinator/store/quarantine.h"

namespace tunefarm {
namespace {

using namespace message;

// Several heartbeats may be lost or late before a lease lapses.
constexpr int heartbeats_for_each_term = 10;
// A worker learns from a heartbeat's reply that its job was cancelled, so this bounds that delay.
constexpr Millis longest_heartbeat = std::chrono::seconds{3};

Reply::Body claim_job(const Context& context, Member& member, const Claim& claim) {
  if (member.barred) return Idle{};
  if (claim.wish == Wish::measure_compiled && !std::exchange(member.measures_only, true))
    store::mark_measures_only(context.tx, member.worker.id);
  if (claim.wish == Wish::compile) context.roster.note_compiler(member, claim.target);
  if (std::optional<Job> job = dispatch(context, member, claim)) return std::move(*job);
  return Idle{};
}

// A repeated claim gets the same job. A second job would sit idle until its lease lapsed, and cost an attempt.
Reply::Body claim_once(const Context& context, Member& member, const Claim& claim, std::uint64_t serial) {
  if (serial != 0 && serial <= member.claim_serial) {
    return serial == member.claim_serial && member.claimed ? Reply::Body{*member.claimed} : Idle{};
  }
  Reply::Body body = claim_job(context, member, claim);
  member.claim_serial = serial;
  member.claimed = std::holds_alternative<Job>(body) ? std::make_shared<const Job>(std::get<Job>(body)) : nullptr;
  return body;
}

void check_hello(const std::string& token, const Hello& hello) {
  constexpr std::size_t longest_name = 256;
  constexpr std::size_t most_devices = 1024;
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' '; };
  for (const std::string& name : {token, hello.name, hello.host}) {
    if (name.size() > longest_name || std::ranges::any_of(name, is_control)) {
      throw InputError{"a worker's name, host and token are each one line of at most {} bytes", longest_name};
    }
  }
  if (hello.devices.size() > most_devices) throw InputError{"a worker has at most {} devices", most_devices};
}

Lost renew(const Context& context, WorkerId worker, const Heartbeat& heartbeat) {
  store::keep_worker_alive(context.tx, worker, context.lease_term);
  const std::vector<Lease> held = store::renew_leases(context.tx, worker, heartbeat.leases, context.lease_term);
  Lost lost{heartbeat.leases};
  std::erase_if(lost.leases, [&](const Lease& lease) { return std::ranges::count(held, lease) > 0; });
  return lost;
}

SolverBundle fetch_solver(sql::Transaction& tx, const Hash& hash) {
  if (std::optional<Bundle> bundle = store::find_bundle(tx, hash)) return {std::move(*bundle)};
  throw InputError{"the store has no solver {}", shorten(hash.hex, 64)};
}

Welcome welcome(const Context& context, const store::Caller& caller, const Hello& hello, Clock::time_point now) {
  check_hello(caller.token, hello);
  context.roster.join(caller, store::put_worker(context.tx, caller, hello, context.lease_term), now);
  context.roster.bar(store::barred_workers(context.tx));
  if (context.verbose) log::info("worker {} joined with {}", hello.name, counted(std::ssize(hello.devices), "device"));
  return {std::min(context.lease_term / heartbeats_for_each_term, longest_heartbeat)};
}

Done handle_goodbye(const Context& context, const store::Caller& caller, const store::Worker& worker) {
  store::hand_back_jobs(context.tx, worker.id);
  store::keep_worker_alive(context.tx, worker.id, Millis{0});
  if (context.verbose) log::info("worker {} left", worker.name);
  context.roster.leave(caller);
  return {};
}

Reply::Body serve_one(const Context& context, const Call& call, Clock::time_point now, std::set<FinalsId>& to_advance) {
  sql::Transaction& tx = context.tx;
  const store::Caller caller = call.caller();
  Member* member = context.roster.find_and_touch(caller, now);
  if (member == nullptr && !std::holds_alternative<Hello>(call.request.body)) return Stranger{};
  using Body = Reply::Body;
  return std::visit(
      Overloaded{
          [&](const Hello& hello) -> Body { return welcome(context, caller, hello, now); },
          [&](const Claim& claim) -> Body { return claim_once(context, *member, claim, call.request.serial); },
          [&](const FetchSolver& fetch) -> Body { return fetch_solver(tx, fetch.bundle); },
          [&](const FetchBuilds& fetch) -> Body { return Builds{store::find_builds(tx, fetch.keys)}; },
          [&](const FetchObject& fetch) -> Body { return CodeObject{store::find_compressed_object(tx, fetch.object)}; },
          [&](const StoreObject& upload) -> Body {
            take_object(context, upload);
            return Done{};
          },
          [&](const Report& report) -> Body { return take_report(context, *member, report, to_advance); },
          [&](const Heartbeat& heartbeat) -> Body { return renew(context, member->worker.id, heartbeat); },
          [&](const Goodbye&) -> Body { return handle_goodbye(context, caller, member->worker); }},
      call.request.body);
}

template <class... Kinds>
bool is_one_of(const Call& call) {
  return (std::holds_alternative<Kinds>(call.request.body) || ...);
}

}  // namespace

bool Call::is_batchable() const { return is_one_of<Report, Claim, Heartbeat, FetchBuilds, StoreObject>(*this); }

// Reports go first, since they create the work that claims ask for. Both mostly defer their writes, so a group costs
// about as many statements as one call. Other calls go last, since their writes empty the read cache.
std::vector<Reply> serve(const Context& context, std::span<const Call> calls, Clock::time_point now) {
  std::vector<Reply> replies(calls.size());
  std::set<FinalsId> to_advance;
  const auto serve_those = [&](const auto& is_due) {
    for (std::size_t i = 0; i < calls.size(); ++i) {
      if (is_due(calls[i])) replies[i] = {calls[i].request.serial, serve_one(context, calls[i], now, to_advance)};
    }
  };
  std::vector<JobId> reported;
  for (const Call& call : calls) {
    if (const auto* report = std::get_if<Report>(&call.request.body)) reported.push_back(report->lease.job);
  }
  context.reads.fetch_jobs(reported);
  serve_those(is_one_of<Report>);
  for (const FinalsId finals : store::finals_to_advance(context.tx, to_advance)) advance_finals(context, finals);
  serve_those(is_one_of<Claim>);
  serve_those(std::not_fn(is_one_of<Report, Claim>));
  return replies;
}

}  // namespace tunefarm
