#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/domain/bundle.h"
#include "common/domain/ids.h"
#include "common/domain/miopen.h"
#include "common/domain/plan.h"
#include "common/domain/race.h"
#include "common/domain/trial.h"

// What workers and the coordinator say to each other. A worker's DEALER socket sends one frame, a request, and the
// coordinator's ROUTER answers with one frame. A request that gets no reply may be sent again: a repeat is harmless.
namespace tunefarm::message {

inline constexpr int protocol_version = 2;

// Normal messages stay far below these limits. A job has at most 64 configs, or about 50 finalists for each solver. A
// report has room for 600 of the longest logs or 450 of the longest trials, and a reply for 40,000 kernels' builds.
inline constexpr std::size_t largest_message = 64 << 20;
inline constexpr std::size_t most_message_values = 500'000;  // Numbers, strings, arrays and objects.
static_assert(largest_code_object * 3 / 2 < largest_message, "a code object must fit in a message, as base64");

struct Lease {
  JobId job{};
  Attempt attempt{};
  auto operator<=>(const Lease&) const = default;
};

// -> Welcome. Also the answer to Stranger.
struct Hello {
  static constexpr std::string_view tag = "hello";
  std::string name;
  std::string host;
  Toolchain toolchain;
  std::vector<DeviceInfo> devices;  // Empty for a worker that only compiles.
  bool runs_commands = false;       // Whether it may be given the jobs of command solvers.
};

enum class Wish {
  measure,           // A benchmark or finals job; the worker compiles what the store lacks.
  measure_compiled,  // The same, but of benchmark jobs only those that a compile job has prepared.
  compile,           // A compile job for any target with the back end and processor of the one given.
};
constexpr auto enum_names(Wish /*tag*/) { return names("measure", "measure_compiled", "compile"); }

// -> Job or Idle. A repeat with the same serial gets the same job.
struct Claim {
  static constexpr std::string_view tag = "claim";
  Wish wish = Wish::measure;
  Target target;
  std::optional<Millis> time_left;  // Until the worker must stop, if it knows. It gets no job that would take longer.
  bool takes_survey = true;         // Not while it holds one for each device, since a survey may take hours.
};

// -> SolverBundle.
struct FetchSolver {
  static constexpr std::string_view tag = "fetch_solver";
  Hash bundle;
};

// -> Builds, with those that the store has.
struct FetchBuilds {
  static constexpr std::string_view tag = "fetch_builds";
  std::vector<Hash> keys;
};

// -> CodeObject.
struct FetchObject {
  static constexpr std::string_view tag = "fetch_object";
  Hash object;
};

// -> Done. Send it before any report that names one of its builds.
struct StoreObject {
  static constexpr std::string_view tag = "store_object";
  Bytes compressed;
  std::vector<Build> builds;  // Each `object` is the hash of the uncompressed bytes.
};

struct Trial {
  SearchId search{};
  std::string config;
  Outcome outcome;
  std::optional<Hash> build;  // Its key, if it compiled.
  std::string device;         // The uid of the device it ran on; empty if it reached none.
  Millis spent{};             // The worker's time on it: compiling, preparing, verifying and timing.
  bool anchor = false;        // It is of the shard's anchor, which is not one of its configs.
};

// A config that was compiled and is left for a later benchmark job.
struct Compiled {
  SearchId search{};
  std::string config;
  Hash build;  // Empty for a command.
  bool uses_scratch = false;
  Millis spent{};
};

// What came of running a config on awkward shapes. See awkward_problems.
struct Probe {
  SearchId search{};
  std::string config;
  std::string fixed_fields;          // Those that no shape varied.
  std::optional<Rejection> failure;  // The first. Its log starts with the shape.
};

enum class JobEnd {
  not_yet,
  done,         // Every config is now reported, as a trial or as compiled.
  impossible,   // No worker could do it, as when the reference does not compile. Its searches fail.
  handed_back,  // This worker is stopping. It costs no attempt.
  worker_fault  // This worker could not, as when its device is out of memory. It costs an attempt.
};
constexpr auto enum_names(JobEnd /*tag*/) {
  return names("not_yet", "done", "impossible", "handed_back", "worker_fault");
}

struct Survey {
  MiopenAnswer answer;
  Millis spent{};
};

// -> Receipt. A benchmark job reports as it goes. Finals send all their trials with `done`, so that they come from
// one device. `compiled` is only sent with `done`.
struct Report {
  static constexpr std::string_view tag = "report";
  Lease lease;
  std::vector<Trial> trials;
  std::vector<Compiled> compiled;
  JobEnd end = JobEnd::not_yet;
  std::string reason;            // For `impossible` and `worker_fault`.
  std::optional<Survey> survey;  // With the `done` of a survey job, which has no trials.
  std::vector<Probe> probes;     // With `done`.
};

// -> Lost. Renews exactly these leases. An idle worker sends it too, with none.
struct Heartbeat {
  static constexpr std::string_view tag = "heartbeat";
  std::vector<Lease> leases;
};

// -> Done. Hands back whatever the worker still holds.
struct Goodbye {
  static constexpr std::string_view tag = "goodbye";
};

struct Request {
  using Body =
      std::variant<Hello, Claim, FetchSolver, FetchBuilds, FetchObject, StoreObject, Report, Heartbeat, Goodbye>;
  std::uint64_t serial = 0;  // Echoed, so that a late reply to an earlier request can be dropped.
  std::string worker;        // A random token for its life, which sets it apart from others with its key.
  Body body;
};

struct Welcome {
  static constexpr std::string_view tag = "welcome";
  Millis heartbeat{};  // How often to send one.
};

enum class JobKind { compile, benchmark, finals, survey };
constexpr auto enum_names(JobKind /*tag*/) { return names("compile", "benchmark", "finals", "survey"); }

// The config that every benchmark job of a search times first, which shows how fast its device is.
struct Anchor {
  std::string config;          // It may also be one of the shard's configs, and is then timed once for both.
  std::optional<Millis> time;  // On the average device, as the shard's best is.
};

inline constexpr int most_rounds = 10;  // Of finals.

struct Shard {
  SearchId search{};
  Hash solver;  // Of its bundle.
  std::vector<std::string> configs;
  std::optional<Millis> best;  // The search's best time so far: clear losers need fewer samples.
  double noise = assumed_noise;
  std::optional<Anchor> anchor;
  // These two are for finals.
  int launches = 0;                     // How many timed ones to plan for.
  std::vector<std::string> incumbents;  // The default and the current record: they leave only when clearly beaten.
  // These two are for the finals of a comparison.
  bool every_round = false;          // Its configs are timed to the end, however far behind or ahead.
  std::optional<Hash> pinned_build;  // The stored code that its one config runs, in place of compiling.
  std::vector<std::string> probes;   // Those of its configs that, if they pass, are to run on awkward shapes too.
};

struct Job {
  static constexpr std::string_view tag = "job";
  Lease lease;
  JobKind kind = JobKind::benchmark;
  std::string problem;  // Its key.
  Target target;
  std::vector<Shard> shards;  // One; finals have one for each solver, all of the same primitive.
  std::uint64_t seed = 0;     // Of the inputs.
  TimingMode timing_mode = TimingMode::cold;
  Racing racing = Racing::confidence;
  std::optional<Millis> run_timeout;  // For one run of a config; otherwise scaled from the reference's time.
  Millis compile_timeout{};
  bool defer_scratch = false;              // Report configs that use scratch memory as compiled: they are tried last.
  std::optional<MiopenQuestion> question;  // Of a survey job.
  std::optional<Millis> allowance;         // For finals. Past it, they do only what a record needs.
};

struct Idle {
  static constexpr std::string_view tag = "idle";
};

struct SolverBundle {
  static constexpr std::string_view tag = "solver_bundle";
  Bundle bundle;
};

struct Builds {
  static constexpr std::string_view tag = "builds";
  std::vector<Build> builds;
};

struct CodeObject {
  static constexpr std::string_view tag = "code_object";
  std::optional<Bytes> compressed;  // Nothing if it was pruned.
};

enum class Verdict {
  accepted,  // Committed.
  stale,     // The lease is no longer the worker's, or the job has ended: drop the job. Nothing was stored.
  invalid    // Nothing was stored, and the job was taken back.
};
constexpr auto enum_names(Verdict /*tag*/) { return names("accepted", "stale", "invalid"); }

struct Receipt {
  static constexpr std::string_view tag = "receipt";
  Verdict verdict = Verdict::accepted;
  std::string reason;
};

// The leases that the worker no longer holds.
struct Lost {
  static constexpr std::string_view tag = "lost";
  std::vector<Lease> leases;
};

struct Done {
  static constexpr std::string_view tag = "done";
};

// To any request: this coordinator has had no Hello from the worker. Its leases still hold. Say hello and ask again.
struct Stranger {
  static constexpr std::string_view tag = "stranger";
};

// To any request: it cannot be served, and sending it again will not help. The serial is 0 if it was unreadable.
struct Refusal {
  static constexpr std::string_view tag = "refusal";
  std::string reason;
};

// To any request: the store cannot do it now, as when its disk is full. Nothing was stored. Ask again.
struct Unavailable {
  static constexpr std::string_view tag = "unavailable";
  std::string reason;
};

// To any request, with serial 0: nothing from this connection will be read again.
struct Dismissal {
  static constexpr std::string_view tag = "dismissal";
  std::string reason;
};

struct Reply {
  using Body = std::variant<Welcome, Job, Idle, SolverBundle, Builds, CodeObject, Receipt, Lost, Done, Stranger,
                            Refusal, Unavailable, Dismissal>;
  std::uint64_t serial = 0;
  Body body;
};

std::string encode(const Request& request);
std::string encode(const Reply& reply);

// The other end would hang up on every repeat of a message that is over the limits. So such a report becomes a
// `worker_fault`, any other request gives nothing, and a reply becomes a Refusal.
std::optional<std::string> encode_for_sending(const Request& request);
std::string encode_for_sending(const Reply& reply);

// These throw InputError for a message that is malformed or over the limits, or for another version of the protocol
// (naming both).
Request decode_request(std::string_view text);
Reply decode_reply(std::string_view text);

}  // namespace tunefarm::message
