#pragma once

#include <string>

#include "common/base/bytes.h"
#include "common/base/files.h"

// The keys of ZeroMQ's CURVE: Curve25519, 32 bytes each.
namespace tunefarm {

struct KeyPair {
  Bytes public_key;
  Bytes secret_key;
};

KeyPair make_key_pair();

// What a worker needs to reach one farm.
struct WorkerKey {
  std::string name;
  KeyPair own;
  Bytes coordinator;  // Its public key.
};

// Durable on return, and for its owner alone. Throws InputError if the file exists or cannot be made.
void write_key_file(const fs::path& path, const WorkerKey& key);

// Warns if every user may read the file. Throws InputError, which never quotes it.
WorkerKey read_key_file(const fs::path& path);

}  // namespace tunefarm
