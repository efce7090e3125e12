#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace tunefarm {

// ZeroMQ limits the size of a frame, but gathers any number of frames before it delivers a message. This ends a TCP
// connection that has sent more than two of the largest messages' worth without finishing one.
class FloodGuard {
 public:
  // These take the descriptors that ZeroMQ reports.
  void opened(int fd);
  void closed(int fd) { peers_.erase(fd); }
  void finished_message(int fd);

  // Call it a few times a second. Returns how many connections it ended.
  int sweep();

 private:
  struct Peer {
    std::string address;                      // Our end's.
    std::uint64_t bytes_at_last_message = 0;  // The bytes that had come when it was last seen to finish a message.
    bool has_finished = false;                // Since the last sweep.
  };

  std::map<int, Peer> peers_;
};

}  // namespace tunefarm
