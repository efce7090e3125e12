// Linked into every test program, whose main() is Catch2's.

#include <csignal>

namespace {

// A write to a process that has ended is then an error that a test can see.
[[maybe_unused]] const auto former_handler = std::signal(SIGPIPE, SIG_IGN);

}  // namespace
