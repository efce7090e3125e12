#include "coordinator/store/builds.h"

namespace tunefarm::store {
namespace {

constexpr auto put_object_sql = R"(
  WITH stored AS (INSERT INTO code_object (hash, compressed) VALUES ($1, decode($2, 'base64')) ON CONFLICT DO NOTHING)
  INSERT INTO build (key, object_hash) SELECT unnest($3::text[]), $1)";

constexpr auto put_kernel_sql = R"(
  INSERT INTO build_kernel (build_key, position, symbol, registers, shared_bytes, scratch_bytes, max_threads)
  SELECT * FROM unnest($1::text[], $2::integer[], $3::text[], $4::integer[], $5::bigint[], $6::bigint[], $7::integer[]))";

constexpr auto find_builds_sql = R"(
  SELECT b.key, b.object_hash, k.symbol, k.registers, k.shared_bytes, k.scratch_bytes, k.max_threads
  FROM build b JOIN build_kernel k ON k.build_key = b.key WHERE b.key = ANY($1::text[]) ORDER BY b.key, k.position)";

constexpr auto prune_sql = R"(
  WITH deleted AS (
    DELETE FROM code_object o WHERE o.stored_at <= now() - $1 * interval '1 ms' AND NOT EXISTS (
      SELECT FROM record r JOIN trial t ON t.id = r.trial_id JOIN build b ON b.key = t.build_key
      WHERE b.object_hash = o.hash)
      AND o.hash NOT IN (SELECT object_hash FROM model, unnest(build_keys) AS key JOIN build USING (key))
      AND NOT EXISTS (
        SELECT FROM search s JOIN finals f ON f.id = s.finals_id JOIN campaign c ON c.id = f.campaign_id
             JOIN build b ON b.key = s.pinned_build
        WHERE b.object_hash = o.hash AND c.state IN ('running', 'paused') AND c.fingerprint IS NULL)
      AND o.stored_at <= ALL(SELECT submitted_at FROM campaign WHERE state IN ('running', 'paused') AND fingerprint IS NULL)
    RETURNING length(o.compressed) AS bytes)
  SELECT count(*), coalesce(sum(bytes), 0) FROM deleted)";

}  // namespace

void put_object(sql::Transaction& tx, const Hash& object, const Bytes& compressed, std::vector<Build> builds) {
  const auto known =
      tx.values<Hash>("SELECT key FROM build WHERE key = ANY($1::text[])", sql::column(builds, &Build::key));
  std::erase_if(builds, [&](const Build& build) { return std::ranges::count(known, build.key) > 0; });
  if (builds.empty()) return;
  tx.run(put_object_sql, object, compressed, sql::column(builds, &Build::key));
  for (const Build& build : builds) {
    for (int position = 0; const auto& [symbol, resources] : build.kernels) {
      tx.defer(put_kernel_sql, build.key, position++, symbol, resources.registers, resources.shared_bytes,
               resources.scratch_bytes, resources.max_threads);
    }
  }
}

std::vector<Build> find_builds(sql::Transaction& tx, const std::vector<Hash>& keys) {
  std::vector<Build> builds;
  for (sql::Row& row : tx.run(find_builds_sql, keys)) {
    Build build{row.next<Hash>(), row.next<Hash>()};
    if (builds.empty() || builds.back().key != build.key) builds.push_back(std::move(build));
    auto& [symbol, resources] = builds.back().kernels.emplace_back();
    row.read(symbol, resources.registers, resources.shared_bytes, resources.scratch_bytes, resources.max_threads);
  }
  return builds;
}

std::optional<Bytes> find_compressed_object(sql::Transaction& tx, const Hash& object) {
  return tx.first<Bytes>("SELECT encode(compressed, 'base64') FROM code_object WHERE hash = $1", object);
}

Pruned prune_objects(sql::Transaction& tx, Millis age) {
  return tx.run(prune_sql, age).as(&Pruned::objects, &Pruned::bytes).at(0);
}

}  // namespace tunefarm::store
