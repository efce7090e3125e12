#pragma once

#include "coordinator/scheduling/context.h"

namespace tunefarm {

struct Call {
  message::Request request;
  std::optional<KeyId> key;  // The one that the sender has proved.

  [[nodiscard]] store::Caller caller() const { return {key, request.worker}; }
  // Whether it may share a transaction with other calls: it is frequent, and its reply is small.
  [[nodiscard]] bool is_batchable() const;
};

// One reply for each call, valid only once the transaction commits. A call that is not batchable must come alone.
std::vector<message::Reply> serve(const Context& context, std::span<const Call> calls, Clock::time_point now);

}  // namespace tunefarm
