#pragma once

#include <zmq.hpp>

#include <atomic>
#include <deque>
#include <future>
#include <map>
#include <set>

#include "common/protocol/messages.h"
#include "worker/agent/agent.h"

namespace tunefarm::test {

// A test double of the coordinator, on a real ROUTER socket. It hands out the jobs that a test lists and notes what
// it is told. It answers only while the test is in `serve_until`.
class CoordinatorDouble {
 public:
  CoordinatorDouble() { listen(); }

  [[nodiscard]] std::string endpoint() const { return "ipc://" + (folder_.path() / "socket").string(); }

  // Drops the connection and forgets who said hello, as a killed coordinator does.
  void restart() {
    router_.close();
    context_.close();
    context_ = zmq::context_t{};
    known_.clear();
    listen();
  }

  void serve_until(const std::function<bool()>& condition) {
    for (const auto deadline = after(std::chrono::minutes{3}); !condition();) {
      if (Clock::now() > deadline) throw Error{"what the test waits for did not happen"};
      serve_one();
    }
  }

  // The job's last report.
  message::Report serve_to_end_of(const message::Job& job) {
    serve_until([&] { return endings.contains(job.lease); });
    return endings.at(job.lease);
  }

  template <class Kind>
  [[nodiscard]] std::vector<Kind> heard() const {
    std::vector<Kind> found;
    for (const message::Request& request : requests) {
      if (const auto* body = std::get_if<Kind>(&request.body)) found.push_back(*body);
    }
    return found;
  }

  // The script.
  std::deque<message::Job> jobs;
  std::map<Hash, Bundle> bundles;
  std::set<message::Lease> lost;   // Said in answer to a heartbeat.
  std::set<message::Lease> stale;  // Said in answer to a report.
  std::optional<std::string> refuse_hello;
  // Sees each reply before it leaves, and may change it. False loses it.
  std::function<bool(const message::Request&, message::Reply&)> network = [](const auto&, auto&) { return true; };

  // What it was told.
  std::vector<message::Request> requests;
  std::map<Hash, Build> builds;
  std::map<Hash, Bytes> objects;
  std::map<message::Lease, std::map<std::string, message::Trial>> trials;  // By config.
  std::map<message::Lease, message::Report> endings;

 private:
  using Body = message::Reply::Body;

  void listen() {
    router_ = zmq::socket_t{context_, zmq::socket_type::router};
    router_.set(zmq::sockopt::linger, 0);
    router_.set(zmq::sockopt::rcvtimeo, 10);
    router_.bind(endpoint());
  }

  void serve_one() {
    zmq::message_t peer;
    zmq::message_t frame;
    if (!router_.recv(peer) || !router_.recv(frame)) return;
    const message::Request& request = requests.emplace_back(message::decode_request(frame.to_string_view()));
    if (std::holds_alternative<message::Hello>(request.body)) known_.insert(request.worker);
    message::Reply reply{request.serial, message::Stranger{}};
    if (known_.contains(request.worker)) {
      reply.body = std::visit([&](const auto& body) { return answer(body); }, request.body);
    }
    if (!network(request, reply)) return;
    router_.send(peer, zmq::send_flags::sndmore);
    router_.send(zmq::buffer(message::encode(reply)), zmq::send_flags::none);
  }

  Body answer(const message::Hello& /*hello*/) {
    if (refuse_hello) return message::Refusal{*refuse_hello};
    return message::Welcome{Millis{50}};
  }

  Body answer(const message::Claim& claim) {
    if (jobs.empty()) return message::Idle{};
    message::Job job = std::move(jobs.front());
    jobs.pop_front();
    job.target = claim.target;
    return job;
  }

  Body answer(const message::FetchSolver& fetch) { return message::SolverBundle{bundles.at(fetch.bundle)}; }

  Body answer(const message::FetchBuilds& fetch) {
    message::Builds found;
    for (const Hash& key : fetch.keys) {
      if (builds.contains(key)) found.builds.push_back(builds.at(key));
    }
    return found;
  }

  Body answer(const message::FetchObject& fetch) {
    if (!objects.contains(fetch.object)) return message::CodeObject{};
    return message::CodeObject{objects.at(fetch.object)};
  }

  Body answer(const message::StoreObject& store) {
    const Hash hash = hash_of(decompress(store.compressed, largest_code_object).data);
    objects[hash] = store.compressed;
    for (const Build& build : store.builds) {
      if (build.object != hash) throw Error{"a build names another object than the one it came with"};
      builds[build.key] = build;
    }
    return message::Done{};
  }

  Body answer(const message::Report& report) {
    if (stale.contains(report.lease) || endings.contains(report.lease))
      return message::Receipt{message::Verdict::stale};
    for (const message::Trial& trial : report.trials) {
      if (trial.build && !builds.contains(*trial.build)) throw Error{"a trial came before its build"};
      trials[report.lease].emplace(trial.config, trial);
    }
    if (report.end != message::JobEnd::not_yet) endings[report.lease] = report;
    return message::Receipt{};
  }

  Body answer(const message::Heartbeat& heartbeat) {
    message::Lost reply;
    for (const message::Lease& lease : heartbeat.leases) {
      if (lost.contains(lease)) reply.leases.push_back(lease);
    }
    return reply;
  }

  static Body answer(const message::Goodbye& /*goodbye*/) { return message::Done{}; }

  ScratchFolder folder_;
  zmq::context_t context_;
  zmq::socket_t router_;
  std::set<std::string> known_;
};

// The real worker, on a thread of the test.
class RunningWorker {
 public:
  RunningWorker(CoordinatorDouble& coordinator, worker::WorkerOptions options) : coordinator_{coordinator} {
    options.endpoints = {coordinator.endpoint()};
    ended_ = std::async(std::launch::async, [this, options] { run_worker(options, [this] { return stop_.load(); }); });
  }
  ~RunningWorker() { stop_ = true; }

  void ask_to_stop() { stop_ = true; }

  // Throws what the worker threw.
  void serve_until_it_ends() {
    coordinator_.serve_until([&] { return ended_.wait_for(Millis{0}) == std::future_status::ready; });
    ended_.get();
  }

  void stop() {
    ask_to_stop();
    serve_until_it_ends();
  }

  void stop_unanswered() {
    ask_to_stop();
    ended_.get();
  }

 private:
  CoordinatorDouble& coordinator_;
  std::atomic<bool> stop_{false};
  std::future<void> ended_;
};

}  // namespace tunefarm::test
