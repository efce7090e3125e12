#include "sysdb/miopen_text.h"

#include <algorithm>
#include <tuple>

#include "common/log.h"
#include "common/problem/conv_keys.h"
#include "common/text.h"

namespace tunefarm {
namespace {

struct Item {
  const Record* record;
  const Solver* solver;
  ConvProblem conv;
};

// Keys in order, each with its items, the fastest first.
using Table = std::map<std::string, std::vector<const Item*>>;

std::string base_name(const Target& target) {
  std::string base = target.processor();
  std::ranges::replace_if(base, [](char c) { return !is_identifier_char(c); }, '_');
  // MIOpen looks only for names that start with an AMD architecture.
  if (target.backend != Backend::hip) base = fmt::format("{}_{}", name_of(target.backend), base);
  if (target.backend == Backend::hip && target.arch.find(":xnack+") != std::string::npos) base += "_xnack";
  const bool in_hex = target.backend == Backend::hip && target.compute_units > 64;
  return in_hex ? fmt::format("{}{:x}", base, target.compute_units) : fmt::format("{}_{}", base, target.compute_units);
}

// MIOpen fails the application's call on an algorithm that it does not know for the direction, so a solver's own word
// for its algorithm is never written.
std::string algorithm_name(const Item& item) {
  constexpr auto directions = names("Fwd", "BwdData", "BwdWeights");
  constexpr auto families = names("ImplicitGEMM", "GEMM", "Winograd", "FFT");
  std::string algorithm = to_lower(item.solver->algorithm);
  std::erase_if(algorithm, [](char c) { return c == '_' || c == '-' || c == ' '; });
  const auto* const family = std::ranges::find_if(
      families, [&](std::string_view name) { return algorithm.find(to_lower(name)) != std::string::npos; });
  return fmt::format("miopenConvolution{}Algo{}", directions.at(static_cast<std::size_t>(item.conv.direction)),
                     family == families.end() ? "Direct" : *family);
}

std::vector<Item> conv_items(const SystemDb& db) {
  std::map<Hash, const Solver*> solvers;
  for (const auto& solver : db.solvers) solvers.emplace(solver->bundle.hash(), solver.get());
  std::vector<Item> items;
  for (const Record& record : db.records) {
    const auto solver = solvers.find(record.solver_bundle);
    if (solver == solvers.end()) {
      throw Error{"the record of {} for {} comes without its solver", record.solver, record.problem};
    }
    if (solver->second->primitive.name != conv_name) continue;
    if ((record.solver + record.config).find_first_of("=:;\r\n") != std::string::npos) {
      throw InputError{"MIOpen's text formats cannot hold the config '{}' of {}: they have no way to quote = : or ;",
                       record.config, record.solver};
    }
    items.push_back({&record, solver->second, from_find_key(record.problem)});
  }
  std::ranges::sort(items, {}, [](const Item& item) { return std::tie(item.record->time, item.record->solver); });
  return items;
}

Table find_table(const std::vector<Item>& items) {
  Table table;
  for (const Item& item : items) table[item.record->problem].push_back(&item);
  return table;
}

// The slowest problem has the most to gain from its own config. Ties go by key, so the choice is reproducible.
bool matters_more(const Item& a, const Item& b) {
  return std::tie(a.record->time, a.record->problem) > std::tie(b.record->time, b.record->problem);
}

Table perf_table(const std::vector<Item>& items) {
  std::map<std::pair<std::string, std::string>, std::vector<const Item*>> rivals;
  for (const Item& item : items) {
    if (!item.record->config.empty()) rivals[{perf_key(item.conv), item.record->solver}].push_back(&item);
  }
  Table table;
  for (const auto& [slot, sharers] : rivals) {
    const Item* chosen = *std::ranges::min_element(sharers, [](auto* a, auto* b) { return matters_more(*a, *b); });
    table[slot.first].push_back(chosen);
    if (std::ranges::all_of(sharers,
                            [&](const Item* item) { return item->record->config == chosen->record->config; })) {
      continue;
    }
    log::info("{} problems share the perf key {}: {} gets the config {} of the slowest, {}", sharers.size(), slot.first,
              slot.second, chosen->record->config, chosen->record->problem);
  }
  // `items` is in order of time, and so are pointers into it.
  for (auto& [key, chosen] : table) std::ranges::sort(chosen);
  return table;
}

void write_table(const Table& table, const fs::path& path, std::string (*values)(const Item&)) {
  std::string text;
  for (const auto& [key, items] : table) {
    text += key;
    for (const Item* item : items) {
      text += fmt::format("{}{}:{}", item == items.front() ? '=' : ';', item->record->solver, values(*item));
    }
    text += '\n';
  }
  replace_file(path, [&](const fs::path& draft) { write_file(draft, text); });
}

}  // namespace

std::vector<fs::path> write_miopen_text(const SystemDb& db, const fs::path& folder) {
  const std::vector<Item> items = conv_items(db);
  if (const auto others = std::ssize(db.records) - std::ssize(items); others > 0) {
    log::warn("MIOpen's formats hold only convolutions: left out {} for {}", counted(others, "record"),
              db.target.describe());
  }
  if (items.empty()) return {};
  log::warn(
      "MIOpen ignores the farm's own solvers, so these files will not make it faster, and in place of its own they "
      "hide AMD's records. They are for tools that read its formats");

  const fs::path find_db = folder / (base_name(db.target) + ".HIP.fdb.txt");
  const fs::path perf_db = folder / (base_name(db.target) + ".db.txt");
  write_table(find_table(items), find_db, [](const Item& item) {
    return fmt::format("{:g},{},{}", item.record->time.count(), item.record->workspace_bytes, algorithm_name(item));
  });
  write_table(perf_table(items), perf_db, [](const Item& item) { return item.record->config; });
  return {find_db, perf_db};
}

}  // namespace tunefarm
