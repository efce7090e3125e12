#include "common/base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>

#include "common/base/bytes.h"
#include "common/base/error.h"

namespace tunefarm {
namespace {

void for_each_chunk(const fs::path& path, const std::function<void(std::string_view)>& visit) {
  const Descriptor file{path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  std::array<char, 1 << 16> buffer{};
  for (;;) {
    const ssize_t size = file.is_open() ? read(file.get(), buffer.data(), buffer.size()) : -1;
    if (size == 0) return;
    if (size > 0) {
      visit({buffer.data(), static_cast<std::size_t>(size)});
    } else if (errno != EINTR) {
      throw InputError{"{}: cannot read it: {}", path.string(), errno_text()};
    }
  }
}

void sync(const fs::path& path) {
  if (fsync(Descriptor{path, O_RDONLY}.get()) != 0) throw_errno("cannot write " + path.string());
}

}  // namespace

std::string errno_text() { return std::generic_category().message(errno); }

void throw_errno(std::string_view what) { throw Error{"{}: {}", what, errno_text()}; }

Descriptor::Descriptor(const fs::path& path, int flags, unsigned mode)
    : fd_{open(path.c_str(), flags | O_CLOEXEC, mode)} {
  if (fd_ < 0) throw_errno("cannot open " + path.string());
}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(fd_, other.fd_);
  other.close();
  return *this;
}

std::string Descriptor::proc_path() const { return fmt::format("/proc/self/fd/{}", fd_); }

void Descriptor::close() {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

ScratchFolder::ScratchFolder() {
  std::string pattern = fs::temp_directory_path() / "tunefarm-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw_errno("cannot create " + pattern);
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string read_file(const fs::path& path, std::size_t limit) {
  std::string content;
  for_each_chunk(path, [&](std::string_view chunk) {
    content += chunk;
    if (content.size() > limit) throw InputError{"{}: it is larger than the limit of {} bytes", path.string(), limit};
  });
  return content;
}

void for_each_line(const fs::path& path, const std::function<void(std::string_view, long)>& visit) {
  constexpr std::size_t longest = 1 << 20;
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string line;
  long number = 1;
  bool after_return = false;
  const auto finish_line = [&] {
    const bool marked = number == 1 && line.starts_with(byte_order_mark);
    visit(std::string_view{line}.substr(marked ? byte_order_mark.size() : 0), number++);
    line.clear();
  };
  for_each_chunk(path, [&](std::string_view chunk) {
    while (!chunk.empty()) {
      if (std::exchange(after_return, false) && chunk[0] == '\n') {
        chunk.remove_prefix(1);
        continue;
      }
      // A lone carriage return ends a line too: progress bars in application logs are redrawn with one.
      const std::size_t end = std::min(chunk.substr(0, chunk.find('\n')).find('\r'), chunk.find('\n'));
      line += chunk.substr(0, end);
      if (line.size() > longest) throw InputError{"{}:{}: the line is longer than 1 MiB", path.string(), number};
      if (end == std::string_view::npos) return;
      after_return = chunk[end] == '\r';
      chunk.remove_prefix(end + 1);
      finish_line();
    }
  });
  if (!line.empty()) finish_line();
}

void write_all(int fd, std::string_view data) {
  while (!data.empty()) {
    const ssize_t size = write(fd, data.data(), data.size());
    if (size < 0 && errno != EINTR) throw_errno("cannot write");
    if (size > 0) data.remove_prefix(static_cast<std::size_t>(size));
  }
}

void write_file(const fs::path& path, std::string_view data) {
  const Descriptor file{path, O_WRONLY | O_CREAT | O_TRUNC, 0666};
  try {
    write_all(file.get(), data);
  } catch (const Error& error) {
    throw Error{"{}: {}", path.string(), error.what()};
  }
}

void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& write) {
  // A link stays, and what it points to is replaced.
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  const fs::path folder = target.parent_path();
  const fs::path draft = folder / fmt::format(".{}.{}", path.filename().string(), random_token().substr(0, 8));
  try {
    write(draft);
    sync(draft);
    fs::rename(draft, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
  sync(folder);
}

void replace_file(const fs::path& path, std::string_view data) {
  replace_file(path, [&](const fs::path& draft) { write_file(draft, data); });
}

fs::path program_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  if (gethostname(name.data(), name.size() - 1) != 0) throw_errno("cannot read the host name");
  return name.data();
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace tunefarm
