#include "tests/system/chaos/cluster.h"

#include "tests/support/test.h"
#include "tests/system/chaos/real_campaigns.h"

namespace tunefarm::chaos {
namespace {

constexpr std::array heads{Host::head1, Host::head2};
constexpr std::array nodes{Host::node1, Host::node2};

constexpr auto leader_sql = R"(
  SELECT a.application_name FROM pg_locks l JOIN pg_stat_activity a USING (pid)
  WHERE l.locktype = 'advisory' AND l.objid = 2 AND l.granted AND a.application_name IN ('0', '1'))";

constexpr std::size_t replay_workers = 4;

}  // namespace

Cluster::Cluster(const Network& network, Postgres& postgres, const fs::path& folder, const fs::path& recording)
    : network_{network}, postgres_{postgres} {
  const std::string program = program_folder() / "tunefarm";
  const std::string key = folder / "worker.key";
  const Finished made =
      run_to_end({.arguments = {program, "keys", "create", "chaos", "--out", key, "--db", postgres.local_url()}});
  if (!made.status.ok()) throw Error{"no key was made: {}", made.output};
  fs::create_directory(folder / "taps");
  Command worker{.arguments = {program, "worker", "--key", key, "--compilers", "1"},
                 .environment = {"LD_PRELOAD=" + (program_folder() / "libchaos_tap.so").string(),
                                 "CHAOS_TAP=" + (folder / "taps").string(), "TMPDIR=" + folder.string(),
                                 "TUNEFARM_LOCK_DIR=" + folder.string(),
                                 "TUNEFARM_PYTHON=" + test::source_path("build/pyenv/bin/python").string()}};
  for (std::size_t i = 0; i < heads.size(); ++i) {
    const std::string endpoint = fmt::format("tcp://{}:{}", network.address(heads[i]), free_port());
    const Command coordinator{.arguments = {program, "coordinator", "--standby", "--listen", endpoint, "--lease",
                                            fmt::format("{}ms", lease_term.count())},
                              .environment = {fmt::format("TUNEFARM_DB={} application_name={}", postgres.url(), i)}};
    coordinators_.emplace_back(network.on(heads[i], coordinator), folder / fmt::format("coordinator-{}.log", i));
    worker.arguments.insert(worker.arguments.end(), {"--connect", endpoint});
  }
  for (std::size_t i = 0; i < replay_workers + real_backends.size(); ++i) {
    const std::string name = fmt::format("worker-{}", i);
    Command own = worker;
    own.arguments.insert(own.arguments.end(), {"--name", name, "--spool", folder / name, "--backend"});
    if (i < replay_workers) {
      own.arguments.insert(own.arguments.end(), {"replay", "--recording", recording});
    } else {
      own.arguments.insert(own.arguments.end(), {std::string{real_backends[i - replay_workers]}, "--allow-commands"});
    }
    workers_.emplace_back(network.on(nodes[i % nodes.size()], own), folder / (name + ".log"));
  }
}

bool Cluster::inflict(const PlannedFault& fault) {
  find_leader();
  Service& worker = workers_[fault.victim % workers_.size()];
  Service& store = postgres_.service();
  switch (fault.blow) {
    case Blow::kill_worker: return hit(worker, SIGKILL, fault.lasts);
    case Blow::drain_worker: return hit(worker, SIGTERM, fault.lasts);
    case Blow::freeze_worker: return hit(worker, SIGSTOP, fault.lasts);
    case Blow::kill_executor: return kill_executor(worker, fault);
    case Blow::freeze_executor: return hit_child(worker, SIGSTOP, fault);
    case Blow::kill_leader: return hit(coordinators_[leader_], SIGKILL, fault.lasts);
    case Blow::freeze_leader: return hit(coordinators_[leader_], SIGSTOP, fault.lasts);
    case Blow::kill_standby: return hit(coordinators_[1 - leader_], SIGKILL, fault.lasts);
    case Blow::kill_postgres: return hit(store, SIGKILL, fault.lasts, true);
    case Blow::kill_backend: return hit_child(store, SIGKILL, fault);
    case Blow::freeze_postgres: return hit(store, SIGSTOP, fault.lasts, true);
    case Blow::cut_node: return cut(nodes[fault.victim % nodes.size()], fault.lasts);
    case Blow::cut_leader: return cut(heads[leader_], fault.lasts);
    case Blow::cut_store: return cut(Host::store, fault.lasts);
  }
  return false;
}

bool Cluster::hit(Service& service, int signal, Millis lasts, bool with_children) {
  if (!service.is_up()) return false;
  service.hit(signal, with_children);
  cures_.emplace(after(lasts), [&service] { service.release(); });
  return true;
}

bool Cluster::hit_child(const Service& service, int signal, const PlannedFault& fault) {
  const std::vector<pid_t> children = service.children();
  if (children.empty() || !service.is_up()) return false;
  const pid_t child = children[fault.victim / workers_.size() % children.size()];
  signal_child(service, child, signal);
  if (signal == SIGSTOP)
    cures_.emplace(after(fault.lasts), [&service, child] { signal_child(service, child, SIGCONT); });
  return true;
}

// A compile that is killed twice is taken to exhaust the memory, and is rightly rejected.
bool Cluster::kill_executor(const Service& worker, const PlannedFault& fault) {
  const bool compiles = &worker == &workers_.back();
  if ((compiles && Clock::now() < compiler_spared_until_) || !hit_child(worker, SIGKILL, fault)) return false;
  if (compiles) compiler_spared_until_ = after(std::chrono::seconds{10});
  return true;
}

bool Cluster::cut(Host host, Millis lasts) {
  if (!cut_off_.insert(host).second) return false;
  network_.plug(host, false);
  cures_.emplace(after(lasts), [this, host] {
    network_.plug(host, true);
    cut_off_.erase(host);
  });
  return true;
}

void Cluster::tend() {
  while (!cures_.empty() && cures_.begin()->first <= Clock::now()) cures_.extract(cures_.begin()).mapped()();
  postgres_.service().tend();
  for (Service& each : coordinators_) each.tend();
  for (Service& each : workers_) each.tend();
}

bool Cluster::try_store(const std::function<void(sql::Transaction&)>& work) {
  // This thread must not wait for what only it can thaw.
  if (!postgres_.service().is_up()) return false;
  try {
    if (!connection_) connection_.emplace(postgres_.local_url() + " options='-c lock_timeout=100'");
    sql::Transaction tx{*connection_};
    work(tx);
    tx.commit();
    return true;
  } catch (const Error&) {
    connection_.reset();
    return false;
  }
}

void Cluster::find_leader() {
  try_store([&](sql::Transaction& tx) {
    const std::size_t leader = tx.first<std::size_t>(leader_sql).value_or(leader_);
    if (std::exchange(leader_, leader) != leader) ++takeovers_;
  });
}

std::vector<std::string> Cluster::surprises() const {
  std::vector<std::string> all;
  for (const auto& [role, services] :
       {std::pair{"a coordinator ", &coordinators_}, std::pair{"a worker ", &workers_}}) {
    for (const Service& each : *services) {
      for (const std::string& end : each.surprises()) all.push_back(role + end);
    }
  }
  return all;
}

}  // namespace tunefarm::chaos
