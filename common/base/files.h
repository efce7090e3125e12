#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace tunefarm {

namespace fs = std::filesystem;

std::string errno_text();

// Throws Error with `what` and the text of errno.
[[noreturn]] void throw_errno(std::string_view what);

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_{fd} {}
  // Close-on-exec is always added. Throws if the file cannot be opened.
  Descriptor(const fs::path& path, int flags, unsigned mode = 0600);
  Descriptor(Descriptor&& other) noexcept : fd_{std::exchange(other.fd_, -1)} {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor() { close(); }

  [[nodiscard]] int get() const { return fd_; }
  [[nodiscard]] bool is_open() const { return fd_ >= 0; }
  // A short name for the open file, valid in this process and in a child that inherits the descriptor.
  [[nodiscard]] std::string proc_path() const;
  void close();

 private:
  int fd_ = -1;
};

// A private folder that is removed with all it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

// Throws InputError if the file cannot be read or holds more than `limit` bytes.
std::string read_file(const fs::path& path, std::size_t limit);

// Calls `visit` with each line and its number, in constant memory. "-" is standard input. A line comes without its
// ending, and the first without a byte-order mark. Throws InputError for a line of more than 1 MiB.
void for_each_line(const fs::path& path, const std::function<void(std::string_view, long)>& visit);

void write_all(int fd, std::string_view data);
void write_file(const fs::path& path, std::string_view data);

// Has `write` make a file beside `path`, then puts it in place durably: readers see the old file or the whole new one.
void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& write);
void replace_file(const fs::path& path, std::string_view data);

// The folder of the running program.
fs::path program_folder();
std::string host_name();
// The variable's value; empty if it is not set.
std::string environment(const char* name);

}  // namespace tunefarm
