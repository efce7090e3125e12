#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace tunefarm {

// Data that need not be text: it travels as base64 and is stored as bytea.
struct Bytes {
  std::string data;
  bool operator==(const Bytes&) const = default;
};

// BLAKE2b, 160 bits.
struct Hash {
  std::string hex;
  auto operator<=>(const Hash&) const = default;
};

// Hashes a sequence of fields. Each is prefixed with its length, so ("ab", "c") and ("a", "bc") differ.
class Hasher {
 public:
  Hasher& add(std::string_view field);
  [[nodiscard]] Hash finish() const;

 private:
  std::string fields_;
};

Hash hash_of(std::string_view data);
std::uint64_t seed_from(const Hash& hash);
std::string random_token();

std::string to_base64(const Bytes& bytes);
Bytes from_base64(std::string_view text);

Bytes compress(const Bytes& plain);
// Throws if the data is damaged or would grow past `limit` bytes.
Bytes decompress(const Bytes& packed, std::size_t limit);

}  // namespace tunefarm
