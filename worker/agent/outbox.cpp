#include "worker/agent/outbox.h"

#include "common/base/log.h"
#include "worker/agent/executor_process.h"

namespace tunefarm::worker {
namespace {

// Even with the longest logs, each byte escaped, a report of this many stays under the largest message.
constexpr std::size_t most_joined_trials = 256;

}  // namespace

void Outbox::post(message::Request::Body request) {
  const std::scoped_lock lock{mutex_};
  auto* report = std::get_if<message::Report>(&request);
  if (report != nullptr && report->end != message::JobEnd::not_yet) ended_.insert(report->lease);
  const std::optional<Spool::Entry> entry = keep(request);
  Outgoing* outgoing = report != nullptr ? join_waiting_report(*report) : nullptr;
  if (outgoing == nullptr) outgoing = &queue_.emplace_back(Outgoing{std::move(request)});
  if (entry) {
    outgoing->kept.push_back(*entry);
  } else {
    ++outgoing->unkept;
    ++unkept_;
  }
  arrived_.notify_one();
}

std::optional<Spool::Entry> Outbox::keep(const message::Request::Body& request) {
  // The spool must have no gap: a job's last report is invalid without the earlier ones.
  if (spool_ == nullptr || unkept_ > 0) return std::nullopt;
  try {
    const Spool::Entry entry = spool_->add(request);
    has_warned_ = false;
    return entry;
  } catch (const Error& error) {
    if (!std::exchange(has_warned_, true)) {
      log::warn("results are only in memory until they are acknowledged: {}", error.what());
    }
    return std::nullopt;
  }
}

void Outbox::settle(const Outgoing& outgoing) {
  const std::scoped_lock lock{mutex_};
  for (const Spool::Entry entry : outgoing.kept) spool_->remove(entry);
  unkept_ -= outgoing.unkept;
  if (outgoing.reply) --callers_;
  const auto* report = std::get_if<message::Report>(&outgoing.request);
  if (report != nullptr && report->end != message::JobEnd::not_yet) ended_.erase(report->lease);
}

bool Outbox::awaits_delivery(const message::Lease& lease) const {
  const std::scoped_lock lock{mutex_};
  return callers_ > 0 || ended_.contains(lease);
}

Outbox::Outgoing* Outbox::join_waiting_report(message::Report& report) {
  for (auto outgoing = queue_.rbegin(); outgoing != queue_.rend(); ++outgoing) {
    auto* waiting = std::get_if<message::Report>(&outgoing->request);
    if (waiting == nullptr || waiting->lease != report.lease) continue;
    // Trials are results whatever becomes of the job, so they do not share the fate of a report of failure.
    const bool goes_well = report.end == message::JobEnd::not_yet || report.end == message::JobEnd::done;
    if (!goes_well || waiting->end != message::JobEnd::not_yet) return nullptr;
    if (waiting->trials.size() + report.trials.size() > most_joined_trials) return nullptr;
    report.trials.insert(report.trials.begin(), std::move_iterator{waiting->trials.begin()},
                         std::move_iterator{waiting->trials.end()});
    *waiting = std::move(report);  // One that has not ended holds nothing but trials.
    return &*outgoing;
  }
  return nullptr;
}

message::Reply::Body Outbox::await(message::Request::Body request) {
  std::promise<message::Reply::Body> promise;
  auto future = promise.get_future();
  {
    const std::scoped_lock lock{mutex_};
    if (calls_ended_) throw Abandoned{};
    ++callers_;
    queue_.push_back({std::move(request), std::move(promise)});
    arrived_.notify_one();
  }
  try {
    message::Reply::Body reply = future.get();
    if (const auto* refusal = std::get_if<message::Refusal>(&reply)) {
      throw Error{"the coordinator refused: {}", refusal->reason};
    }
    return reply;
  } catch (const std::future_error&) {
    throw Abandoned{};  // The request was destroyed unanswered.
  }
}

void Outbox::end_calls() {
  const std::scoped_lock lock{mutex_};
  calls_ended_ = true;
  std::erase_if(queue_, [](const Outgoing& outgoing) { return outgoing.reply.has_value(); });
}

std::size_t Outbox::size() const {
  const std::scoped_lock lock{mutex_};
  return queue_.size();
}

std::optional<Outbox::Outgoing> Outbox::take() {
  const std::scoped_lock lock{mutex_};
  if (queue_.empty()) return std::nullopt;
  Outgoing outgoing = std::move(queue_.front());
  queue_.pop_front();
  return outgoing;
}

void Outbox::put_back(Outgoing outgoing) {
  const std::scoped_lock lock{mutex_};
  queue_.push_front(std::move(outgoing));
}

void Outbox::wait_until(Clock::time_point deadline) {
  std::unique_lock lock{mutex_};
  arrived_.wait_until(lock, deadline, [&] { return !queue_.empty(); });
}

}  // namespace tunefarm::worker
