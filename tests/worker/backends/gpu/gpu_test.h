#pragma once

#include <string>
#include <vector>

#include "common/base/text.h"
#include "common/protocol/executor.h"
#include "tests/support/test.h"

namespace tunefarm::test {

// An executor program and the environment that it runs in.
struct Setup {
  Backend backend;
  std::vector<std::string> environment;

  [[nodiscard]] Setup with(std::string setting) const;
};

struct Transcript {
  std::vector<executor::Reply> replies;  // Without Alive.
  std::string output;                    // The replies, as they were written.
  std::string errors;
};

// Gives the requests to a new executor process, which must answer each and exit cleanly.
Transcript converse(const Setup& setup, const std::vector<executor::Request>& requests);

// The reply at `position`, which must be a `Kind`.
template <class Kind>
Kind reply_at(const Transcript& transcript, std::size_t position) {
  INFO(shorten(executor::encode(transcript.replies.at(position)), 4000));
  REQUIRE(std::holds_alternative<Kind>(transcript.replies.at(position)));
  return std::get<Kind>(transcript.replies[position]);
}

template <class Kind>
Kind ask(const Setup& setup, const executor::Request& request) {
  return reply_at<Kind>(converse(setup, {request}), 0);
}

bool has_compiler(const Setup& setup);

// The parameters of the kernel that the fake GPU emulates.
std::vector<Parameter> scale_parameters();

}  // namespace tunefarm::test
