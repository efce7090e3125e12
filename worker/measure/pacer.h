#pragma once

#include <functional>
#include <map>

#include "common/protocol/executor.h"
#include "common/protocol/messages.h"

namespace tunefarm::worker {

// Verifies and times one config.
using Measure = std::function<Outcome(const Race&, executor::Scrutiny)>;

// Decides how the configs of benchmark jobs are timed on one device. It remembers the device's anchor times, so that a
// search's best time, which other devices may have set, becomes the time to beat on this one.
class Pacer {
 public:
  // `shard` must outlive the calls to `time` that follow.
  void start(const message::Shard& shard, Racing rule);

  // Call it for the anchor first.
  Outcome time(const std::string& config, const Measure& measure);

 private:
  Outcome time_anchor(const Measure& measure);

  const message::Shard* shard_ = nullptr;
  Race race_;
  std::map<std::pair<SearchId, std::string>, Estimate> anchors_;
};

}  // namespace tunefarm::worker
