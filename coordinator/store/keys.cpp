#include "coordinator/store/keys.h"

#include "coordinator/store/jobs.h"

namespace tunefarm::store {
namespace {

constexpr auto put_coordinator_key_sql = R"(
  INSERT INTO coordinator_key (public_key, secret_key) VALUES (decode($1, 'base64'), decode($2, 'base64'))
  ON CONFLICT DO NOTHING)";

constexpr auto add_key_sql = R"(
  INSERT INTO worker_key (name, public_key) VALUES ($1, decode($2, 'base64')) ON CONFLICT DO NOTHING RETURNING id)";

constexpr auto dismiss_revoked_sql = R"(
  UPDATE worker w SET alive_until = least(alive_until, now()) FROM worker_key k
  WHERE k.id = w.key_id AND k.revoked_at IS NOT NULL
    AND (w.alive_until > now() OR w.id IN (SELECT worker_id FROM job WHERE state = 'leased'))
  RETURNING w.id)";

constexpr auto list_keys_sql = R"(
  SELECT name, encode(public_key, 'base64'), iso_8601(created_at), iso_8601(revoked_at),
         (SELECT count(*) FROM worker w WHERE w.key_id = k.id AND w.alive_until > now())
  FROM worker_key k ORDER BY id)";

}  // namespace

KeyPair coordinator_key(sql::Transaction& tx) {
  KeyPair pair = make_key_pair();
  tx.run(put_coordinator_key_sql, pair.public_key, pair.secret_key);
  tx.run("SELECT encode(public_key, 'base64'), encode(secret_key, 'base64') FROM coordinator_key")
      .at(0)
      .read(pair.public_key, pair.secret_key);
  return pair;
}

void add_key(sql::Transaction& tx, const std::string& name, const Bytes& public_key) {
  if (tx.run(add_key_sql, name, public_key).empty()) {
    throw InputError{"there is already a key named '{}'; choose another name, or revoke it first", name};
  }
}

bool revoke_key(sql::Transaction& tx, const std::string& name) {
  return !tx.run("UPDATE worker_key SET revoked_at = now() WHERE name = $1 AND revoked_at IS NULL RETURNING id", name)
              .empty();
}

void dismiss_revoked_workers(sql::Transaction& tx) {
  for (const WorkerId worker : tx.values<WorkerId>(dismiss_revoked_sql)) hand_back_jobs(tx, worker);
}

std::vector<AllowedKey> allowed_keys(sql::Transaction& tx) {
  return tx.run("SELECT id, encode(public_key, 'base64') FROM worker_key WHERE revoked_at IS NULL")
      .as(&AllowedKey::id, &AllowedKey::public_key);
}

std::vector<KeyListing> list_keys(sql::Transaction& tx) {
  using T = KeyListing;
  return tx.run(list_keys_sql).as(&T::name, &T::public_key, &T::created, &T::revoked, &T::workers);
}

}  // namespace tunefarm::store
