#include "worker/agent/survey.h"

#include "spec/problem/conv_keys.h"
#include "worker/agent/job.h"
#include "worker/agent/steps.h"
#include "worker/measure/impossible_time.h"

namespace tunefarm::worker {

message::Survey survey(const BackendChoice& backend, int device, const message::Job& job,
                       const std::atomic<bool>& abandon) {
  const auto start = Clock::now();
  const ScratchFolder scratch;
  ExecutorProcess process{executor_command(backend, scratch.path())};
  const executor::AskMiopen request{device, job.problem, job.run_timeout.value_or(executor::miopen_patience),
                                    job.question.value()};
  // The executor watches the programs itself, and says meanwhile that it is alive.
  Answer reply = process.ask(request, executor::miopen_patience, abandon);
  if (const auto* death = std::get_if<Death>(&reply)) throw Error{"the miopen executor failed: {}", death->log};
  if (const auto* rejected = reply_as<executor::Rejected>(reply)) {
    if (std::holds_alternative<MiopenSurvey>(request.question))
      throw Impossible{"asking which solvers apply ended with {}", explain(rejected->rejection)};
    return {{.failure = rejected->rejection}, Clock::now() - start};
  }
  MiopenAnswer answer = std::get<executor::MiopenAnswered>(std::get<executor::Reply>(std::move(reply))).answer;
  // Such a time would put every other solver hopelessly behind.
  for (MiopenOffer& offer : answer.offers) {
    if (offer.time && !is_possible(*offer.time, output_bytes(from_find_key(job.problem)))) offer.time.reset();
  }
  return {std::move(answer), Clock::now() - start};
}

}  // namespace tunefarm::worker
