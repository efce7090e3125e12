#include "common/protocol/keys.h"

#include <fcntl.h>
#include <sodium.h>
#include <unistd.h>

#include <map>

#include "common/base/error.h"
#include "common/base/log.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

constexpr std::size_t key_bytes = crypto_scalarmult_BYTES;

Bytes public_key_of(const Bytes& secret) {
  if (sodium_init() < 0) throw Error{"libsodium cannot start"};
  Bytes key{std::string(key_bytes, '\0')};
  crypto_scalarmult_base(reinterpret_cast<unsigned char*>(key.data.data()),
                         reinterpret_cast<const unsigned char*>(secret.data.data()));
  return key;
}

[[noreturn]] void refuse_key_file(const fs::path& path, std::string_view flaw) {
  throw InputError{"{}: it is not a whole key file: {}; `tunefarm keys create` makes one", path.string(), flaw};
}

// The file is TOML, but a TOML parser would quote the secret in its errors.
std::map<std::string, std::string> read_key_fields(const fs::path& path) {
  constexpr long most_lines = 100;
  std::map<std::string, std::string> fields;
  for_each_line(path, [&](std::string_view line, long number) {
    if (number > most_lines) refuse_key_file(path, "it is too long");
    line = trim(line);
    if (line.empty() || line.starts_with('#')) return;
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) refuse_key_file(path, fmt::format("line {} has no '='", number));
    std::string value{trim(line.substr(equals + 1))};
    std::erase_if(value, [](char c) { return c == '"' || c == '\''; });
    if (!fields.emplace(trim(line.substr(0, equals)), value).second) {
      refuse_key_file(path, fmt::format("line {} repeats a field", number));
    }
  });
  return fields;
}

}  // namespace

KeyPair make_key_pair() {
  if (sodium_init() < 0) throw Error{"libsodium cannot start"};
  Bytes secret{std::string(key_bytes, '\0')};
  randombytes_buf(secret.data.data(), key_bytes);
  return {public_key_of(secret), secret};
}

void write_key_file(const fs::path& path, const WorkerKey& key) {
  const Descriptor file{open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
  if (!file.is_open()) {
    if (errno == EEXIST) throw InputError{"{}: it exists, and a key file is never overwritten", path.string()};
    throw InputError{"{}: cannot create it: {}", path.string(), errno_text()};
  }
  try {
    write_all(file.get(), fmt::format("# A tunefarm worker's key. Keep it secret.\nformat = 1\nname = \"{}\"\n"
                                      "public_key = \"{}\"\nsecret_key = \"{}\"\ncoordinator_key = \"{}\"\n",
                                      key.name, to_base64(key.own.public_key), to_base64(key.own.secret_key),
                                      to_base64(key.coordinator)));
    if (fsync(file.get()) != 0) throw_errno("cannot write");
  } catch (const Error& error) {
    unlink(path.c_str());
    throw Error{"{}: {}", path.string(), error.what()};
  }
}

WorkerKey read_key_file(const fs::path& path) {
  if (path.string().find("secret_key") != std::string::npos && path.string().find('=') != std::string::npos)
    throw InputError{"a key is given by its file's name, not by its content"};
  std::map<std::string, std::string> fields = read_key_fields(path);
  if (fields.empty()) refuse_key_file(path, "it is empty, or its line breaks were lost");
  if (fields["format"] != "1") refuse_key_file(path, "it lacks 'format = 1', the one format that this tunefarm reads");
  const auto key_in = [&](const std::string& field) {
    const std::string flaw = fmt::format("its {} is missing or damaged", field);
    Bytes key;
    try {
      key = from_base64(fields[field]);
    } catch (const Error&) {
      refuse_key_file(path, flaw);
    }
    if (key.data.size() != key_bytes) refuse_key_file(path, flaw);
    return key;
  };
  WorkerKey key{fields["name"], {key_in("public_key"), key_in("secret_key")}, key_in("coordinator_key")};
  if (public_key_of(key.own.secret_key) != key.own.public_key) {
    refuse_key_file(path, "its public_key and secret_key are not a pair");
  }
  if (fs::is_regular_file(path) && (fs::status(path).permissions() & fs::perms::others_read) != fs::perms::none) {
    log::warn("{}: every user may read this key; run chmod 600 on it", path.string());
  }
  return key;
}

}  // namespace tunefarm
