// Time and peak memory of `tunefarm problems -` on logs that come through a pipe: of 10 MB and 1 GB with few problems,
// and of a million distinct problems.
// usage: bench-log

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>

#include "common/base/error.h"
#include "common/base/process.h"

namespace tunefarm {
namespace {

struct Log {
  long problems;
  std::size_t bytes;  // At least.
};

// One line in four is a command. Every other line, and one command in 17, is text that never came before.
void append_line(long number, long problems, std::string& log) {
  const long command = number / 4;
  const auto out = std::back_inserter(log);
  if (number % 4 != 0) {
    fmt::format_to(out, "MIOpen(HIP): Info2 [Run] kernel {} took {}.{:03} ms on stream {:#x}\n", number, number % 7,
                   number % 1000, number * 64);
    return;
  }
  fmt::format_to(out,
                 "MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver conv -n {} -c {} -H 56 -W 56 -k 64 -y 3 "
                 "-x 3 -p 1 -q 1 -u 1 -v 1 -l 1 -j 1 -m conv -g 1 -F 1 -t 1 -i {}\n",
                 1 + command % problems / 1000, 1 + command % problems % 1000, command % 17 == 0 ? command + 1 : 10);
}

void measure(const Log& log) {
  const ScratchFolder folder;
  const Descriptor keys{folder.path() / "keys", O_WRONLY | O_CREAT};
  Pipe pipe;
  const auto start = Clock::now();
  Process reader{{.arguments = {program_folder() / "tunefarm", "problems", "-"},
                  .input = pipe.read_end.get(),
                  .output = keys.get()}};
  pipe.read_end.close();
  std::string chunk;
  long line = 0;
  std::size_t sent = 0;
  for (; sent < log.bytes || line < 4 * log.problems; sent += chunk.size()) {
    chunk.clear();
    while (chunk.size() < 1 << 16) append_line(line++, log.problems, chunk);
    write_all(pipe.write_end.get(), chunk);
  }
  pipe.write_end.close();
  if (const ExitStatus status = reader.wait(); !status.ok()) throw Error{"tunefarm {}", status.describe()};
  const std::chrono::duration<double> time = Clock::now() - start;

  // The most of any child so far, which is why the logs come in order of their need.
  rusage children{};
  getrusage(RUSAGE_CHILDREN, &children);
  const auto found = std::ranges::count(read_file(folder.path() / "keys", 1 << 28), '\n');
  if (found != log.problems) throw Error{"{} problems were found, not {}", found, log.problems};
  fmt::print("{:5} MB, {:8} lines, {:7} problems: {:6.2f} s, peak {:.1f} MB\n", sent / 1'000'000, line, found,
             time.count(), static_cast<double>(children.ru_maxrss) * 1024 / 1e6);
}

}  // namespace
}  // namespace tunefarm

int main() {
  using tunefarm::Log;
  for (const Log& log : {Log{500, 10'000'000}, Log{500, 1'000'000'000}, Log{1'000'000, 0}}) tunefarm::measure(log);
}
