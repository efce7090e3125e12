#pragma once

#include "coordinator/scheduling/context.h"

// What each of a worker's requests does.
namespace tunefarm {

struct Call {
  message::Request request;
  std::optional<KeyId> key;  // The one that the sender has proved.

  [[nodiscard]] store::Caller caller() const { return {key, request.worker}; }
  // Whether it is worth serving with others: it is frequent, and its reply is small.
  [[nodiscard]] bool is_sociable() const;
};

// One reply for each call, which holds only once the transaction commits. Calls that are not sociable come alone.
std::vector<message::Reply> serve(const Context& context, std::span<const Call> calls, Clock::time_point now);

}  // namespace tunefarm
