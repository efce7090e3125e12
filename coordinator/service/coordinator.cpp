#include "coordinator/service/coordinator.h"

#include <thread>

#include "common/base/log.h"
#include "coordinator/scheduling/lifecycle.h"
#include "coordinator/scheduling/planning.h"
#include "coordinator/scheduling/retries.h"
#include "coordinator/store/keys.h"
#include "coordinator/store/quarantine.h"
#include "coordinator/store/schema.h"

namespace tunefarm {

void take_over_store(sql::Connection& connection, bool for_local_run) {
  const auto try_lock = [&] {
    return for_local_run ? store::try_lock_for_local_run(connection) == store::Holder::caller
                         : store::try_lock_coordinator(connection);
  };
  // The server needs a moment to notice that a killed coordinator is gone.
  for (const auto deadline = after(std::chrono::seconds{3}); !try_lock();) {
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

Context Coordinator::context_for(sql::Transaction& tx, ReadCache& reads) {
  return {tx, reads, cache_, roster_, model_threads_, options_.only, options_.lease_term, options_.verbose};
}

std::vector<message::Reply> Coordinator::answer(std::span<const Call> calls, Clock::time_point now) {
  std::vector<message::Reply> replies;
  const std::uint64_t mark = cache_.mark();
  roster_.begin();
  try {
    sql::Transaction tx{connection_};
    ReadCache reads{tx, options_.only};
    std::vector<message::Reply> served = serve(context_for(tx, reads), calls, now);
    // Commit first: a worker drops its copy of a result as soon as it sees the receipt.
    tx.commit();
    const auto is_idle = [](const message::Reply& each) { return std::holds_alternative<message::Idle>(each.body); };
    const bool was_idle = std::exchange(has_said_idle_, std::ranges::any_of(served, is_idle));
    wants_tick_ |= options_.only && has_said_idle_ && !was_idle;
    return served;
  } catch (const sql::Disconnected&) {
    throw;
  } catch (const sql::Outage& outage) {
    note_outage(outage);
    for (const Call& call : calls) {
      // What the roster noted of it may have been rolled back. The worker says hello again.
      roster_.leave(call.caller());
      replies.push_back({call.request.serial, message::Unavailable{outage.what()}});
    }
    return replies;
  } catch (const std::exception& error) {
    roster_.roll_back();
    cache_.forget_used_since(mark);
    if (calls.size() == 1) return {refuse(calls.front(), error)};
  }
  // One of the calls failed. Serve each alone, so that it cannot fail the others.
  for (const Call& call : calls) replies.push_back(std::move(answer({&call, 1}, now).front()));
  return replies;
}

message::Reply Coordinator::refuse(const Call& call, const std::exception& error) {
  if (std::holds_alternative<message::Hello>(call.request.body)) roster_.leave(call.caller());
  const std::string reason = shorten(error.what(), 1000);
  log::warn("a request was refused: {}", reason);
  return {call.request.serial, message::Refusal{reason}};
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
      log::info("the key {} was revoked, and its workers are shut out", to_base64(public_key));
      roster_.remove_with_key(id);
      needs_dismissal_ = true;
    }
    if (needs_dismissal_) store::dismiss_revoked_workers(tx);
    tx.commit();
    needs_dismissal_ = false;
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
  needs_renewal_ = true;
  if (Clock::now() < next_outage_warning_) return;
  log::warn("{}; what it refuses is not acknowledged, and workers will send it again", outage.what());
  next_outage_warning_ = after(std::chrono::seconds{10});
}

bool Coordinator::tick(Clock::time_point now) {
  wants_tick_ = false;
  // This process or the store was frozen.
  if (Clock::now() - last_tick_ > options_.lease_term / 2) needs_renewal_ = true;
  last_tick_ = Clock::now();
  try {
    if (Clock::now() >= next_replanning_) {
      connection_.keep_plans();
      next_replanning_ = after(std::chrono::seconds{5});
    }
    if (needs_renewal_) {
      sql::Transaction tx{connection_};
      store::renew_all_leases(tx, options_.lease_term);
      tx.commit();
      needs_renewal_ = false;
    }
    return run_periodic_tasks(now);
  } catch (const sql::Disconnected&) {
    throw;
  } catch (const sql::Outage& outage) {
    note_outage(outage);
    return false;
  }
}

bool Coordinator::run_periodic_tasks(Clock::time_point now) {
  roster_.forget_silent(now - std::chrono::duration_cast<Clock::duration>(options_.lease_term));
  sql::Transaction tx{connection_};
  ReadCache reads{tx, options_.only};
  const Context context = context_for(tx, reads);
  roster_.bar(store::barred_workers(tx));
  for (const auto& [id, worker] : store::lapsed_leases(tx, options_.only)) {
    // Giving up on an earlier job of the same search cancels this one.
    if (const store::Job job = store::find_job(tx, id).value(); job.state == store::JobState::leased) {
      retry(context, job, store::RequeueReason::lapsed, fmt::format("worker {} stopped renewing its lease", worker));
    }
  }
  cache_.trim();
  const bool stopped = end_overdue_finals(context);
  may_have_plans_ |= roster_.take_new_offers();
  bool planned = false;
  if (may_have_plans_) {
    bind_offered_targets(context);
    planned = retry_some_searches(context);
    planned |= plan_some_searches(context);
  }
  const std::vector<store::EndedCampaign> ended = store::end_finished_campaigns(tx);
  tx.commit();
  // Only after the commit, so that an outage loses no wake-up.
  may_have_plans_ = planned;
  has_ended_any_ |= !ended.empty();
  for (const auto& [id, name, state] : ended) {
    if (options_.verbose) log::info("campaign {} ({}): {}", number_of(id), name, name_of(state));
  }
  return planned || stopped;
}

}  // namespace tunefarm
