#include "miopen/files/storage.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <set>

namespace tunefarm::miopen {
namespace {

std::uint64_t size_limit_of(Format format) { return std::uint64_t{format == Format::kernels ? 32U : 1U} << 30; }

Descriptor create_file(const fs::path& path) { return {path, O_WRONLY | O_CREAT | O_TRUNC, 0666}; }

}  // namespace

ReadChunk chunks_of_file(const fs::path& path) {
  return [path, file = std::make_shared<Descriptor>(path, O_RDONLY), buffer = std::string(1 << 16, '\0')]() mutable {
    const ssize_t size = TEMP_FAILURE_RETRY(read(file->get(), buffer.data(), buffer.size()));
    if (size < 0) throw_errno("cannot read " + path.string());
    return std::string_view{buffer.data(), static_cast<std::size_t>(size)};
  };
}

PlainFile::PlainFile(const fs::path& path, const FileName& name) : path_{path} {
  if (access(path.c_str(), R_OK) != 0) {
    throw InputError{"{}: cannot read it: {}", path.string(), errno_text()};
  }
  if (!fs::is_regular_file(path)) throw InputError{"{}: it is not a plain file", path.string()};
  const std::uint64_t limit = size_limit_of(name.format);
  if (fs::file_size(path) > limit)
    throw InputError{"{}: it is larger than the limit of {} bytes", path.string(), limit};
  if (!name.compressed) {
    // A key may start with BZh too, so look for the mark of the first block, which follows one digit.
    const std::string start{chunks_of_file(path)().substr(0, 10)};
    if (!start.starts_with("BZh") || !start.ends_with("1AY&SY")) return;
    throw InputError{"{}: it is compressed with bzip2; add .bz2 to its name", path.string()};
  }
  path_ = scratch_.emplace().path() / "plain";
  const Descriptor plain = create_file(path_);
  const auto write = [&](std::string_view chunk) { write_all(plain.get(), chunk); };
  in_context(path.native(), [&] { bunzip2(chunks_of_file(path), write, limit); });
}

sqlite::Database PlainFile::open_sqlite(std::initializer_list<std::string_view> tables) {
  // MIOpen's user files have a write-ahead log, which holds the newest rows if their writer was killed or still runs.
  const std::string original = fs::canonical(path_);
  bool copied = false;
  for (const char* const ending : {"-wal", "-journal"}) {
    if (!fs::exists(original + ending) || fs::is_empty(original + ending)) continue;
    if (!std::exchange(copied, true)) path_ = scratch_.emplace().path() / "copy";
    for (const char* const part : {"", ending}) {
      fs::copy_file(original + part, path_.string() + part, fs::copy_options::skip_existing);
      fs::permissions(path_.string() + part, fs::perms::owner_read | fs::perms::owner_write);
    }
  }
  sqlite::Database database = copied ? sqlite::Database::open_copy(path_) : sqlite::Database::open_immutable(path_);
  std::set<std::string, std::less<>> present;
  for (auto rows = database.prepare("SELECT name FROM sqlite_master WHERE type = 'table'"); rows.next();) {
    present.insert(rows.text(0));
  }
  for (const std::string_view table : tables) {
    if (!present.contains(table)) throw InputError{"it has no table {}", table};
  }
  return database;
}

void write_checked(const fs::path& path, const FileName& name, const std::function<void(const fs::path&)>& write,
                   const std::function<bool(const fs::path&)>& reads_back) {
  const fs::path folder = fs::absolute(path).parent_path();
  if (access(folder.c_str(), W_OK) != 0 || fs::is_directory(path)) {
    const int cause = fs::is_directory(path) ? EISDIR : errno;
    throw InputError{"{}: cannot write it: {}", path.string(), std::generic_category().message(cause)};
  }
  replace_file(path, [&](const fs::path& draft) {
    if (name.compressed) {
      const ScratchFolder scratch;
      write(scratch.path() / "plain");
      const Descriptor packed = create_file(draft);
      bzip2(chunks_of_file(scratch.path() / "plain"), [&](std::string_view chunk) { write_all(packed.get(), chunk); });
    } else {
      write(draft);
    }
    if (!reads_back(draft))
      throw Error{"{}: it did not read back as it was written, so it was not kept", path.string()};
  });
}

}  // namespace tunefarm::miopen
