#pragma once

#include <sys/socket.h>

#include <array>

#include "common/base/error.h"
#include "common/base/files.h"

namespace tunefarm {

// A socket rather than a pipe, because writing to a dead child must not raise SIGPIPE.
struct SocketPair {
  SocketPair() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_errno("cannot create a socket");
    ours = Descriptor{ends[0]};
    theirs = Descriptor{ends[1]};
  }
  Descriptor ours;
  Descriptor theirs;
};

}  // namespace tunefarm
