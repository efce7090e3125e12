#include "common/base/bytes.h"

#include <sodium.h>
#include <zstd.h>

#include <array>

#include "common/base/error.h"

namespace tunefarm {
namespace {

using Digest = std::array<unsigned char, 20>;

const unsigned char* octets(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

std::string to_hex(const Digest& digest) {
  std::array<char, 2 * sizeof digest + 1> hex{};
  return sodium_bin2hex(hex.data(), hex.size(), digest.data(), digest.size());
}

void start_sodium() {
  static const int status = sodium_init();
  if (status < 0) throw Error{"libsodium cannot start"};
}

}  // namespace

Hasher& Hasher::add(std::string_view field) {
  fields_.append(std::to_string(field.size())).append(":").append(field);
  return *this;
}

Hash Hasher::finish() const { return hash_of(fields_); }

Hash hash_of(std::string_view data) {
  start_sodium();
  Digest digest{};
  crypto_generichash(digest.data(), digest.size(), octets(data), data.size(), nullptr, 0);
  return {to_hex(digest)};
}

std::uint64_t seed_from(const Hash& hash) { return std::stoull(hash.hex.substr(0, 15), nullptr, 16); }

std::string random_token() {
  start_sodium();
  Digest token{};
  randombytes_buf(token.data(), token.size());
  return to_hex(token);
}

std::string to_base64(const Bytes& bytes) {
  std::string text(sodium_base64_encoded_len(bytes.data.size(), sodium_base64_VARIANT_ORIGINAL), '\0');
  sodium_bin2base64(text.data(), text.size(), octets(bytes.data), bytes.data.size(), sodium_base64_VARIANT_ORIGINAL);
  text.pop_back();
  return text;
}

Bytes from_base64(std::string_view text) {
  std::string data(text.size(), '\0');
  std::size_t size = 0;
  if (sodium_base642bin(reinterpret_cast<unsigned char*>(data.data()), data.size(), text.data(), text.size(), "\n",
                        &size, nullptr, sodium_base64_VARIANT_ORIGINAL) != 0) {
    throw InputError{"the data is not base64"};
  }
  data.resize(size);
  return {std::move(data)};
}

Bytes compress(const Bytes& plain) {
  std::string packed(ZSTD_compressBound(plain.data.size()), '\0');
  const std::size_t size =
      ZSTD_compress(packed.data(), packed.size(), plain.data.data(), plain.data.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) throw Error{"cannot compress: {}", ZSTD_getErrorName(size)};
  packed.resize(size);
  return {std::move(packed)};
}

Bytes decompress(const Bytes& packed, std::size_t limit) {
  // The values that stand for "unknown" and "error" are above any limit.
  const auto size = ZSTD_getFrameContentSize(packed.data.data(), packed.data.size());
  if (size > limit) throw Error{"compressed data is damaged or holds more than {} bytes", limit};
  std::string plain(size, '\0');
  const std::size_t written = ZSTD_decompress(plain.data(), plain.size(), packed.data.data(), packed.data.size());
  if (written != size) throw Error{"compressed data is damaged: {}", ZSTD_getErrorName(written)};
  return {std::move(plain)};
}

}  // namespace tunefarm
