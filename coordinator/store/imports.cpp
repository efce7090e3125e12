#include "coordinator/store/imports.h"

#include <future>

#include "coordinator/store/catalog.h"

namespace tunefarm::store {
namespace {

constexpr std::size_t imported_batch = 20000;

constexpr auto end_import_sql = R"(
  UPDATE campaign SET state = 'done', ended_at = now(), target_patterns = '{}', waiting_for = '{}' WHERE id = $1)";

constexpr auto add_import_sql = R"(
  INSERT INTO import (campaign_id, target_id, base_name, files) VALUES ($1, $2, $3, $4) RETURNING id)";

constexpr auto add_imported_records_sql = R"(
  INSERT INTO imported_record (import_id, position, problem, solver, config, time_ms, workspace_bytes, algorithm)
  SELECT $1, $2 + generate_series(1, cardinality($3::text[])), unnest($3::text[]), unnest($4::text[]), unnest($5::text[]),
         unnest($6::float8[]), unnest($7::bigint[]), unnest($8::text[]))";

constexpr auto add_imported_kernel_sql = R"(
  INSERT INTO imported_kernel (import_id, name, arguments, blob, md5, uncompressed_size)
  VALUES ($1, $2, $3, decode($4, 'base64'), $5, $6))";

constexpr auto imports_sql = R"(
  SELECT i.id, i.target_id, i.base_name
  FROM import i LEFT JOIN release_import m ON m.import_id = i.id AND m.release_id = $2
  WHERE coalesce(i.campaign_id = $1, true) AND ($2 IS NULL OR m.layer IS NOT NULL) ORDER BY m.layer, i.id)";

constexpr auto declare_imported_records_sql = R"(
  DECLARE imported NO SCROLL CURSOR FOR
  SELECT problem, solver, config, CASE WHEN o.position IS NULL THEN time_ms END, workspace_bytes, algorithm
  FROM imported_record r LEFT JOIN release_omission o ON (o.release_id, o.import_id, o.position) = ($2, $1, r.position)
  WHERE r.import_id = $1 AND o.keeps_config IS NOT false
    AND coalesce((time_ms IS NOT NULL AND o.position IS NULL) = $3, true)
  ORDER BY r.position)";

constexpr auto declare_imported_kernels_sql = R"(
  DECLARE imported NO SCROLL CURSOR FOR
  SELECT name, arguments, encode(blob, 'base64'), md5, uncompressed_size FROM imported_kernel
  WHERE import_id = $1 ORDER BY id DESC)";

template <class Member>
std::string found_column(const std::vector<miopen::Entry>& entries, Member miopen::Entry::Found::* member) {
  return sql::column(entries, [&](const miopen::Entry& entry) {
    return entry.found ? std::optional{(*entry.found).*member} : std::nullopt;
  });
}

}  // namespace

CampaignId add_import_campaign(sql::Transaction& tx, const std::string& name) {
  const CampaignId id = add_campaign(tx, {.name = name});
  tx.run(end_import_sql, id);
  return id;
}

ImportId add_import(sql::Transaction& tx, CampaignId campaign, const Target& target, const std::string& base_name,
                    const std::vector<std::string>& files) {
  return tx.one<ImportId>(add_import_sql, campaign, put_target(tx, target), base_name, files);
}

std::int64_t add_imported_records(sql::Transaction& tx, ImportId import, const miopen::Tables& tables) {
  using miopen::Entry;
  std::int64_t stored = 0;
  std::vector<Entry> batch;
  // The server stores one batch while the next is made.
  std::future<void> storing = std::async(std::launch::deferred, [] {});
  const auto flush = [&] {
    const auto store = [&tx, import, stored](const auto&... columns) {
      tx.run(add_imported_records_sql, import, stored, columns...);
    };
    std::array columns{sql::column(batch, &Entry::problem),
                       sql::column(batch, &Entry::solver),
                       sql::column(batch, &Entry::config),
                       found_column(batch, &Entry::Found::time),
                       found_column(batch, &Entry::Found::workspace_bytes),
                       found_column(batch, &Entry::Found::algorithm)};
    storing.get();
    storing = std::async(std::launch::async, [store, all = std::move(columns)] { std::apply(store, all); });
    stored += std::ssize(batch);
    batch.clear();
  };
  miopen::for_each_entry(tables, [&](const Entry& entry) {
    batch.push_back(entry);
    if (batch.size() == imported_batch) flush();
  });
  flush();
  storing.get();
  // Until autovacuum comes by, the planner would take the table for empty.
  tx.run("ANALYZE imported_record (import_id, position)");
  return stored;
}

void add_imported_kernel(sql::Transaction& tx, ImportId import, const miopen::Kernel& kernel) {
  tx.run(add_imported_kernel_sql, import, kernel.name, kernel.arguments, kernel.blob, kernel.md5,
         kernel.uncompressed_size);
}

std::vector<Import> get_imports(sql::Transaction& tx, const RecordScope& scope) {
  return tx.run(imports_sql, scope.campaign, scope.release).as(&Import::id, &Import::target, &Import::base_name);
}

void for_each_imported_record(sql::Transaction& tx, ImportId import, std::optional<ReleaseId> release, Timed timed,
                              const std::function<void(const miopen::Entry&)>& visit) {
  tx.run(declare_imported_records_sql, import, release,
         timed == Timed::either ? std::nullopt : std::optional{timed == Timed::yes});
  sql::drain_cursor(tx, "imported", imported_batch, [&](sql::Row& row) {
    miopen::Entry entry;
    row.read(entry.problem, entry.solver, entry.config);
    if (const auto time = row.next<std::optional<Millis>>()) {
      entry.found = {*time, row.next<std::int64_t>(), row.next<miopen::Algorithm>()};
    }
    visit(entry);
  });
}

void for_each_imported_kernel(sql::Transaction& tx, ImportId import, const miopen::VisitKernel& visit) {
  tx.run(declare_imported_kernels_sql, import);
  sql::drain_cursor(tx, "imported", 16, [&](sql::Row& row) {
    miopen::Kernel kernel;
    row.read(kernel.name, kernel.arguments, kernel.blob, kernel.md5, kernel.uncompressed_size);
    visit(kernel);
  });
}

bool has_imported_kernels(sql::Transaction& tx, ImportId import) {
  return tx.one<bool>("SELECT EXISTS (SELECT FROM imported_kernel WHERE import_id = $1)", import);
}

}  // namespace tunefarm::store
