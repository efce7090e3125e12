#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/process.h"
#include "common/base/text.h"

// The time and peak memory of one command.
namespace tunefarm {

// A command's peak starts at that of the program that starts it. So do in a child whatever needs much memory.
inline void in_child(const std::function<void()>& work) {
  if (std::fflush(stdout) != 0) throw_errno("cannot write");
  const pid_t child = fork();
  if (child == 0) {
    try {
      work();
    } catch (const std::exception& error) {
      fmt::print(stderr, "{}\n", error.what());
      _exit(1);
    }
    _exit(std::fflush(stdout) == 0 ? 0 : 1);
  }
  int status = 1;
  if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0) throw Error{"a step failed"};
}

// Prints a line. What the command prints goes to the file `printed`. Throws unless it exits with `expected_status`.
inline void measure_usage(std::string_view label, const std::vector<std::string>& arguments, const fs::path& printed,
                          int expected_status = 0) {
  // In a child, so that the peak is of this command alone.
  in_child([&] {
    const Descriptor file{printed, O_WRONLY | O_CREAT | O_TRUNC};
    const auto start = Clock::now();
    const ExitStatus status = Process{{.arguments = arguments, .output = file.get(), .errors = file.get()}}.wait();
    const std::chrono::duration<double> time = Clock::now() - start;
    if (status.code() != expected_status)
      throw Error{"{} {}: {}", label, status.describe(), shorten(read_file(printed, 1 << 30), 2000)};
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    const auto seconds = [](timeval t) { return static_cast<double>(t.tv_sec) + static_cast<double>(t.tv_usec) / 1e6; };
    fmt::print("  {:8} {:6.2f} s, {:6.2f} s of CPU, peak {:4.0f} MB\n", label, time.count(),
               seconds(usage.ru_utime) + seconds(usage.ru_stime), static_cast<double>(usage.ru_maxrss) * 1024 / 1e6);
  });
}

}  // namespace tunefarm
