#include "miopen/files/kernels.h"

#include <md5.h>

#include <set>

#include "common/base/text.h"
#include "miopen/files/storage.h"

namespace tunefarm::miopen {
namespace {

constexpr std::int64_t largest_kernel = std::int64_t{1} << 30;

constexpr auto kernel_schema_sql = R"(
  CREATE TABLE kern_db (id INTEGER PRIMARY KEY ASC, kernel_name TEXT NOT NULL, kernel_args TEXT NOT NULL,
                        kernel_blob BLOB NOT NULL, kernel_hash TEXT NOT NULL, uncompressed_size INT NOT NULL);
  CREATE UNIQUE INDEX idx_kern_db ON kern_db (kernel_name, kernel_args);)";

// A row with a value missing or of the wrong type comes out as a damaged kernel.
constexpr auto kernel_rows_sql = R"(
  SELECT id, coalesce(CAST(kernel_name AS TEXT), ''), coalesce(CAST(kernel_args AS TEXT), ''),
         coalesce(CAST(kernel_blob AS BLOB), x''), coalesce(CAST(kernel_hash AS TEXT), ''),
         coalesce(CAST(uncompressed_size AS INTEGER), -1)
  FROM kern_db ORDER BY kernel_name, kernel_args, id)";

FileName kernel_db_name_of(const fs::path& path) {
  FileName name = file_name_of(path);
  if (name.format == Format::kernels) return name;
  throw InputError{"{}: a kernel db's name ends in .kdb or .ukdb", path.string()};
}

// What `visit` throws is not the file's fault, and passes unchanged.
void for_each_kernel_row(const fs::path& path, const FileName& name,
                         const std::function<void(std::int64_t id, const Kernel&)>& visit) {
  PlainFile plain{path, name};
  bool visiting = false;
  try {
    const sqlite::Database database = plain.open_sqlite({"kern_db"});
    for (sqlite::Statement rows = database.prepare(kernel_rows_sql); rows.next(); visiting = false) {
      const std::int64_t id = rows.integer(0);
      const Kernel kernel{rows.text(1), rows.text(2), rows.bytes(3), rows.text(4), rows.integer(5)};
      visiting = true;
      visit(id, kernel);
    }
  } catch (const Error& error) {
    if (visiting) throw;
    throw InputError{"{}: it cannot be read as a kernel db: {}", path.string(), error.what()};
  }
}

Hash fingerprint(const Kernel& kernel) {
  Hasher hasher;
  hasher.add(kernel.name).add(kernel.arguments).add(hash_of(kernel.blob.data).hex).add(kernel.md5);
  return hasher.add(std::to_string(kernel.uncompressed_size)).finish();
}

}  // namespace

std::optional<std::string> kernel_damage(const Kernel& kernel) {
  if (kernel.uncompressed_size < 0 || kernel.uncompressed_size > largest_kernel) {
    return fmt::format("its size is {}; it must be from 0 to {}", kernel.uncompressed_size, largest_kernel);
  }
  MD5_CTX md5{};
  MD5Init(&md5);
  const auto add = [&](std::string_view data) {
    MD5Update(&md5, reinterpret_cast<const std::uint8_t*>(data.data()), data.size());
  };
  std::string_view blob = kernel.blob.data;
  if (kernel.uncompressed_size == 0) {
    add(blob);
  } else {
    try {
      bunzip2([&] { return std::exchange(blob, {}); }, add, kernel.uncompressed_size);
    } catch (const InputError& error) {
      return error.what();
    }
  }
  std::array<char, MD5_DIGEST_STRING_LENGTH> hex{};
  const std::string actual = MD5End(&md5, hex.data());
  if (actual == kernel.md5) return std::nullopt;
  return fmt::format("its MD5 is {}, not '{}'", actual, shorten(kernel.md5, 40));
}

void read_kernel_db(const fs::path& path, const ReportFlaw& report, const VisitKernel& visit,
                    const VisitKernel& visit_damaged) {
  std::optional<std::pair<std::string, std::string>> last;
  for_each_kernel_row(path, kernel_db_name_of(path), [&](std::int64_t id, const Kernel& kernel) {
    const auto skip = [&](Flaw::Kind kind, std::string_view cause) {
      report({kind, path, id, kernel.name, fmt::format("the kernel {} {}", shorten(kernel.name, 160), cause),
              Unread{Unread::Form::item, kernel.name}});
    };
    if (const auto damage = kernel_damage(kernel)) {
      if (visit_damaged) visit_damaged(kernel);
      return skip(Flaw::Kind::malformed, "is damaged: " + *damage);
    }
    std::pair identity{kernel.name, kernel.arguments};
    if (last == identity) return skip(Flaw::Kind::duplicate, "has the name and arguments of an earlier row");
    last = std::move(identity);
    visit(kernel);
  });
}

std::int64_t write_kernel_db(const fs::path& path, const std::function<void(const VisitKernel&)>& produce) {
  const FileName name = kernel_db_name_of(path);
  std::set<Hash> written;
  const auto write = [&](const fs::path& plain) {
    sqlite::Database database = sqlite::Database::create(plain);
    database.execute(fmt::format("BEGIN; {}", kernel_schema_sql));
    sqlite::Statement insert = database.prepare("INSERT INTO kern_db VALUES (NULL, ?, ?, ?, ?, ?)");
    std::set<Hash> identities;
    produce([&](const Kernel& kernel) {
      if (!identities.insert(Hasher{}.add(kernel.name).add(kernel.arguments).finish()).second) return;
      insert.run({kernel.name, kernel.arguments, kernel.blob, kernel.md5, kernel.uncompressed_size});
      written.insert(fingerprint(kernel));
    });
    database.execute("COMMIT");
  };
  write_checked(path, name, write, [&](const fs::path& draft) {
    std::set<Hash> read;
    for_each_kernel_row(draft, name, [&](std::int64_t, const Kernel& kernel) { read.insert(fingerprint(kernel)); });
    return read == written;
  });
  return std::ssize(written);
}

}  // namespace tunefarm::miopen
