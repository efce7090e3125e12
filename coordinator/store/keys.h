#pragma once

#include "common/domain/ids.h"
#include "common/protocol/keys.h"
#include "coordinator/store/sql.h"

// The coordinator's key pair, and the allow-list.
namespace tunefarm::store {

// Made on first use.
KeyPair coordinator_key(sql::Transaction& tx);

// Throws InputError if a key that is not revoked has the name.
void add_key(sql::Transaction& tx, const std::string& name, const Bytes& public_key);

// False if no key that is not revoked has the name.
[[nodiscard]] bool revoke_key(sql::Transaction& tx, const std::string& name);

// Hands back their jobs, at no cost in attempts.
void dismiss_revoked_workers(sql::Transaction& tx);

struct AllowedKey {
  KeyId id{};
  Bytes public_key;
};
std::vector<AllowedKey> allowed_keys(sql::Transaction& tx);

struct KeyListing {
  std::string name;
  Bytes public_key;
  std::string created;
  std::optional<std::string> revoked;
  std::int64_t workers = 0;  // Those that are alive.
};
std::vector<KeyListing> list_keys(sql::Transaction& tx);

}  // namespace tunefarm::store
