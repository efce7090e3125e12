#include "coordinator/coordinator.h"

#include <thread>

#include "common/log.h"
#include "common/overloaded.h"
#include "coordinator/dispatch.h"
#include "coordinator/intake.h"
#include "coordinator/lifecycle.h"
#include "coordinator/planning.h"
#include "coordinator/store/builds.h"
#include "coordinator/store/quarantine.h"
#include "coordinator/store/schema.h"

namespace tunefarm {
namespace {

using namespace message;

// Several heartbeats may be lost or late before a lease lapses.
constexpr int heartbeats_for_each_term = 10;

Reply::Body claim_job(const Context& context, Member& member, const Claim& claim) {
  if (member.barred) return Idle{};
  if (claim.wish == Wish::compile && std::ranges::count(member.compiles_for, claim.target) == 0) {
    member.compiles_for.push_back(claim.target);
  }
  if (std::optional<Job> job = dispatch(context, member, claim)) return std::move(*job);
  return Idle{};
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

}  // namespace

void take_over_store(sql::Connection& connection) {
  // The server needs a moment to notice that a killed coordinator is gone.
  for (const auto deadline = after(std::chrono::seconds{3}); !store::try_lock_coordinator(connection);) {
    if (Clock::now() > deadline) {
      throw InputError{
          "this store already has a coordinator or a `tunefarm run`; wait for it to end, or use another "
          "store (--state DIR). A running coordinator takes more campaigns from `tunefarm submit`"};
    }
    std::this_thread::sleep_for(Millis{50});
  }
}

Coordinator::Coordinator(sql::Connection& connection, const CoordinatorOptions& options)
    : connection_{connection}, options_{options} {
  take_over_store(connection_);
  sql::Transaction tx{connection_};
  if (options_.only) {
    store::hand_back_jobs(tx, *options_.only);
  } else {
    // Workers could not renew while there was no coordinator.
    store::renew_all_leases(tx, options_.lease_term);
  }
  tx.commit();
}

Reply Coordinator::answer(const Request& request, Clock::time_point now) {
  try {
    sql::Transaction tx{connection_};
    Reply::Body body = serve({tx, cache_, roster_, thinkers_, options_.only, options_.lease_term}, request, now);
    // Commit first: a worker drops its copy of a result as soon as it sees the receipt.
    tx.commit();
    return {request.serial, std::move(body)};
  } catch (const InputError& error) {
    cache_.forget_searches();
    log::warn("a request was refused: {}", error.what());
    return {request.serial, Refusal{error.what()}};
  }
}

Reply::Body Coordinator::serve(const Context& context, const Request& request, Clock::time_point now) {
  sql::Transaction& tx = context.tx;
  Member* member = roster_.hear_from(request.worker, now);
  if (member == nullptr && !std::holds_alternative<Hello>(request.body)) return Stranger{};
  using Body = Reply::Body;
  return std::visit(
      Overloaded{
          [&](const Hello& hello) -> Body {
            roster_.join(request.worker, store::put_worker(tx, request.worker, hello, context.lease_term), now);
            roster_.bar(store::barred_workers(tx));
            if (options_.verbose)
              log::info("worker {} joined with {}", hello.name, counted(std::ssize(hello.devices), "device"));
            return Welcome{context.lease_term / heartbeats_for_each_term};
          },
          [&](const Claim& claim) -> Body { return claim_job(context, *member, claim); },
          [&](const FetchSolver& fetch) -> Body { return fetch_solver(tx, fetch.bundle); },
          [&](const FetchBuilds& fetch) -> Body { return Builds{store::find_builds(tx, fetch.keys)}; },
          [&](const FetchObject& fetch) -> Body { return CodeObject{store::find_compressed_object(tx, fetch.object)}; },
          [&](const StoreObject& upload) -> Body {
            take_object(context, upload);
            return Done{};
          },
          [&](const Report& report) -> Body { return take_report(context, *member, report); },
          [&](const Heartbeat& heartbeat) -> Body { return renew(context, member->worker.id, heartbeat); },
          [&](const Goodbye&) -> Body {
            store::hand_back_jobs(tx, member->worker.id);
            store::keep_worker_alive(tx, member->worker.id, Millis{0});
            if (options_.verbose) log::info("worker {} left", member->worker.name);
            roster_.leave(request.worker);
            return Done{};
          }},
      request.body);
}

bool Coordinator::tick(Clock::time_point now) {
  roster_.forget_silent(now - std::chrono::duration_cast<Clock::duration>(options_.lease_term));
  sql::Transaction tx{connection_};
  const Context context{tx, cache_, roster_, thinkers_, options_.only, options_.lease_term};
  roster_.bar(store::barred_workers(tx));
  for (const auto& [id, worker] : store::lapsed_leases(tx, options_.only)) {
    // Giving up on an earlier job of the same search cancels this one.
    if (const store::Job job = store::find_job(tx, id).value(); job.state == store::JobState::leased) {
      retry(context, job, store::Setback::lapsed, fmt::format("worker {} stopped renewing its lease", worker));
    }
  }
  cache_.trim();
  const bool stopped = stop_overdrawn_searches(context);
  bind_offered_targets(context);
  const bool planned = plan_some_searches(context);
  const std::vector<store::EndedCampaign> ended = store::end_finished_campaigns(tx);
  tx.commit();
  for (const auto& [id, name, state] : ended) {
    if (options_.verbose) log::info("campaign {} ({}): {}", number_of(id), name, name_of(state));
  }
  return planned || stopped;
}

}  // namespace tunefarm
