#include "tests/system/chaos/audit.h"

#include <set>

#include "common/protocol/messages.h"

namespace tunefarm::chaos {
namespace {

constexpr auto doubled_sql = R"(
  SELECT format('search %s counts %s twice', for_search_id, config) FROM search_trial WHERE purpose = 'search'
  GROUP BY for_search_id, config HAVING count(*) > 1
  UNION ALL
  SELECT format('search %s has one measurement of %s twice', search_id, config) FROM trial WHERE status = 'ok'
  GROUP BY search_id, config, worker_id, spent_ms HAVING count(*) > 1
  UNION ALL
  SELECT format('search %s has miscounted', id) FROM search s
  WHERE passed + rejected <> (SELECT count(*) FROM search_trial WHERE for_search_id = s.id AND purpose = 'search'))";

constexpr auto results_sql = R"(
  SELECT p.key, format('record %s %s %s, default %s %s', solver, config, time_ms, default_config, default_time_ms)
  FROM current_record r JOIN problem p ON p.id = r.problem_id
  UNION ALL
  SELECT p.key, format('trial %s %s %s', t.config, t.status, t.time_ms)
  FROM search_trial t JOIN search s ON s.id = t.for_search_id JOIN finals f ON f.id = s.finals_id
       JOIN problem p ON p.id = f.problem_id
  WHERE t.purpose = 'search' ORDER BY 1, 2)";

struct Measurement {
  JobId job{};
  std::string config;
  double spent_ms = 0;
  bool anchor = false;
  auto operator<=>(const Measurement&) const = default;
};

void read_tap(const fs::path& file, ReceiptAudit& audit, std::set<Measurement>& accepted) {
  std::map<std::pair<std::string_view, std::uint64_t>, message::Report> sent;
  const std::string text = read_file(file, 1 << 30);
  std::vector<std::string_view> lines = split(text, '\n');
  lines.pop_back();  // Empty, or cut short by a kill.
  for (const std::string_view line : lines) {
    const std::size_t gap = line.find(' ', 2);
    const std::string_view socket = line.substr(2, gap - 2);
    if (line[0] == '>') {
      const message::Request request = message::decode_request(line.substr(gap));
      sent[{socket, request.serial}] = std::get<message::Report>(request.body);
      continue;
    }
    const message::Reply reply = message::decode_reply(line.substr(gap));
    const message::Verdict verdict = std::get<message::Receipt>(reply.body).verdict;
    if (verdict != message::Verdict::accepted) {
      ++(verdict == message::Verdict::stale ? audit.stale_receipts : audit.invalid_receipts);
      continue;
    }
    const message::Report& report = sent.at({socket, reply.serial});
    for (const message::Trial& trial : report.trials)
      accepted.insert({report.lease.job, trial.config, trial.spent.count(), trial.anchor});
  }
}

}  // namespace

ReceiptAudit audit_receipts(sql::Transaction& tx, const fs::path& taps) {
  ReceiptAudit audit;
  std::set<Measurement> accepted;
  for (const fs::directory_entry& tap : fs::directory_iterator{taps}) read_tap(tap.path(), audit, accepted);
  audit.acknowledged = std::ssize(accepted);
  std::map<std::pair<JobId, std::string>, double> stored;
  for (sql::Row& row : tx.run("SELECT job_id, config, spent_ms FROM trial")) {
    std::pair<JobId, std::string> key;
    row.read(key.first, key.second);
    row.read(stored[key]);
  }
  for (const Measurement& each : accepted) {
    const auto found = stored.find({each.job, each.config});
    // Each attempt times the anchor, and a job keeps the first.
    if (found != stored.end() && (each.anchor || found->second == each.spent_ms)) continue;
    audit.missing.push_back(
        fmt::format("an acknowledged trial is not in the store: {} of job {}", each.config, number_of(each.job)));
  }
  return audit;
}

std::vector<std::string> doubled_trials(sql::Transaction& tx) { return tx.values<std::string>(doubled_sql); }

std::map<std::string, std::vector<std::string>> results_by_problem(sql::Transaction& tx) {
  std::map<std::string, std::vector<std::string>> results;
  for (sql::Row& row : tx.run(results_sql)) {
    std::vector<std::string>& lines = results[row.next<std::string>()];
    lines.push_back(row.next<std::string>());
  }
  return results;
}

}  // namespace tunefarm::chaos
