#include "coordinator/coordinator.h"

#include <thread>

#include "common/log.h"
#include "common/overloaded.h"
#include "coordinator/dispatch.h"
#include "coordinator/intake.h"
#include "coordinator/lifecycle.h"
#include "coordinator/planning.h"
#include "coordinator/setbacks.h"
#include "coordinator/store/builds.h"
#include "coordinator/store/keys.h"
#include "coordinator/store/quarantine.h"
#include "coordinator/store/schema.h"

namespace tunefarm {
namespace {

using namespace message;

// Several heartbeats may be lost or late before a lease lapses.
constexpr int heartbeats_for_each_term = 10;
// The reply to one is how a worker hears that a job is called off.
constexpr Millis longest_heartbeat = std::chrono::seconds{3};

Reply::Body claim_job(const Context& context, Member& member, const Claim& claim) {
  if (member.barred) return Idle{};
  if (claim.wish == Wish::compile && std::ranges::count(member.compiles_for, claim.target) == 0) {
    member.compiles_for.push_back(claim.target);
  }
  if (std::optional<Job> job = dispatch(context, member, claim)) return std::move(*job);
  return Idle{};
}

// A second job would lie idle until its lease lapsed, and cost an attempt.
Reply::Body claim_once(const Context& context, Member& member, const Claim& claim, std::uint64_t serial) {
  if (serial != 0 && serial <= member.claim_serial) {
    return serial == member.claim_serial && member.claimed ? Reply::Body{*member.claimed} : Idle{};
  }
  Reply::Body body = claim_job(context, member, claim);
  member.claim_serial = serial;
  member.claimed = std::holds_alternative<Job>(body) ? std::optional{std::get<Job>(body)} : std::nullopt;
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
  if (options_.only && options_.has_new_workers) {
    store::hand_back_jobs(tx, *options_.only);
  } else {
    // Workers could not renew while there was no coordinator.
    store::renew_all_leases(tx, options_.lease_term);
  }
  tx.commit();
}

Reply Coordinator::answer(const Request& request, Clock::time_point now, std::optional<KeyId> key) {
  const store::Caller caller{key, request.worker};
  try {
    sql::Transaction tx{connection_};
    Reply::Body body =
        serve({tx, cache_, roster_, thinkers_, options_.only, options_.lease_term}, caller, request, now);
    // Commit first: a worker drops its copy of a result as soon as it sees the receipt.
    tx.commit();
    return {request.serial, std::move(body)};
  } catch (const sql::Disconnected&) {
    throw;
  } catch (const sql::Outage& outage) {
    // What the roster noted of it may have been rolled back. The worker says hello again.
    roster_.leave(caller);
    note_outage(outage);
    return {request.serial, Unavailable{outage.what()}};
  } catch (const std::exception& error) {
    // Whatever one worker sends, the others are still served.
    cache_.forget_searches();
    if (std::holds_alternative<Hello>(request.body)) roster_.leave(caller);
    const std::string reason = shorten(error.what(), 1000);
    log::warn("a request was refused: {}", reason);
    return {request.serial, Refusal{reason}};
  }
}

Reply::Body Coordinator::serve(const Context& context, const store::Caller& caller, const Request& request,
                               Clock::time_point now) {
  sql::Transaction& tx = context.tx;
  Member* member = roster_.hear_from(caller, now);
  if (member == nullptr && !std::holds_alternative<Hello>(request.body)) return Stranger{};
  using Body = Reply::Body;
  return std::visit(
      Overloaded{
          [&](const Hello& hello) -> Body {
            check_hello(caller.token, hello);
            roster_.join(caller, store::put_worker(tx, caller, hello, context.lease_term), now);
            roster_.bar(store::barred_workers(tx));
            if (options_.verbose)
              log::info("worker {} joined with {}", hello.name, counted(std::ssize(hello.devices), "device"));
            return Welcome{std::min(context.lease_term / heartbeats_for_each_term, longest_heartbeat)};
          },
          [&](const Claim& claim) -> Body { return claim_once(context, *member, claim, request.serial); },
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
            roster_.leave(caller);
            return Done{};
          }},
      request.body);
}

KeyPair Coordinator::own_key() {
  sql::Transaction tx{connection_};
  KeyPair pair = store::coordinator_key(tx);
  tx.commit();
  return pair;
}

bool Coordinator::read_keys() {
  try {
    sql::Transaction tx{connection_};
    std::map<KeyId, Bytes> keys;
    for (store::AllowedKey& key : store::allowed_keys(tx)) keys.emplace(key.id, std::move(key.public_key));
    // Shut them out before any write, which a full disk could refuse.
    for (const auto& [id, public_key] : std::exchange(keys_, keys)) {
      if (allows(id)) continue;
      roster_.expel(id);
      owes_dismissal_ = true;
    }
    if (owes_dismissal_) store::dismiss_revoked_workers(tx);
    tx.commit();
    owes_dismissal_ = false;
    return true;
  } catch (const sql::Disconnected&) {
    throw;
  } catch (const sql::Outage& outage) {
    note_outage(outage);
    return false;
  }
}

std::optional<KeyId> Coordinator::find_key(const Bytes& public_key) const {
  const auto found = std::ranges::find_if(keys_, [&](const auto& entry) { return entry.second == public_key; });
  return found == keys_.end() ? std::nullopt : std::optional{found->first};
}

void Coordinator::note_outage(const sql::Outage& outage) {
  cache_.forget_searches();
  owes_renewal_ = true;
  if (Clock::now() < next_outage_warning_) return;
  log::warn("{}; what it refuses is not acknowledged, and workers will send it again", outage.what());
  next_outage_warning_ = after(std::chrono::seconds{10});
}

bool Coordinator::tick(Clock::time_point now) {
  // This process or the store was frozen.
  if (Clock::now() - last_tick_ > options_.lease_term / 2) owes_renewal_ = true;
  last_tick_ = Clock::now();
  try {
    if (owes_renewal_) {
      sql::Transaction tx{connection_};
      store::renew_all_leases(tx, options_.lease_term);
      tx.commit();
      owes_renewal_ = false;
    }
    return do_chores(now);
  } catch (const sql::Disconnected&) {
    throw;
  } catch (const sql::Outage& outage) {
    note_outage(outage);
    return false;
  }
}

bool Coordinator::do_chores(Clock::time_point now) {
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
  const bool revived = revive_some_searches(context);
  const bool planned = plan_some_searches(context);
  const std::vector<store::EndedCampaign> ended = store::end_finished_campaigns(tx);
  tx.commit();
  for (const auto& [id, name, state] : ended) {
    if (options_.verbose) log::info("campaign {} ({}): {}", number_of(id), name, name_of(state));
  }
  return planned || stopped || revived;
}

}  // namespace tunefarm
