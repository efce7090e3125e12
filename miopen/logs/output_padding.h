#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "spec/problem/conv.h"

namespace tunefarm {

// Works out the output padding of transposed convolutions, which is in MIOpen's keys but not in its logged commands.
// Each call is a LoggedConv::conv.
class OutputPaddings {
 public:
  // From now on, lookups that could be for this call are kept.
  void expect(const ConvProblem& call);
  // `line` is any line of the log. At log level 6, MIOpen says which keys it looks up.
  void see(std::string_view line);

  // The call with each padding for which MIOpen looked it up; none if the log does not say.
  [[nodiscard]] std::vector<ConvProblem> looked_up(const ConvProblem& call) const;

  // The call with no padding. Padding mostly serves to make each output exactly the stride times as long as its input,
  // so if the most that the strides allow does that, the call with it follows.
  [[nodiscard]] static std::vector<ConvProblem> likely(const ConvProblem& call);

 private:
  std::unordered_set<std::size_t> expected_;  // Hashes of shapes, as there may be millions.
  std::map<std::string, std::set<std::string>> keys_by_shape_;
};

}  // namespace tunefarm
