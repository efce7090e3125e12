#pragma once

#include "coordinator/store/miopen.h"
#include "spec/campaign/campaign.h"
#include "worker/agent/probe.h"

// For a forecast: only MIOpen knows which of its solvers apply to a problem, and how many configs they have.
namespace tunefarm::client {

class MiopenSpaces {
 public:
  explicit MiopenSpaces(std::vector<store::KnownSpace> from_store);

  // Surveys a few of the campaign's unknown problems on a free GPU of this machine. Throws Error if it cannot.
  void survey_some(const Campaign& campaign, const worker::BackendChoice& backend, const Target& target);

  // The problem's own, or else those of the most similar one. Throws InputError if none is known.
  [[nodiscard]] const std::vector<store::KnownSpace>& of(const Problem& problem) const;
  [[nodiscard]] bool knows(const Problem& problem) const { return known_.contains(problem.key); }

 private:
  struct Known {
    Problem problem;
    std::vector<store::KnownSpace> spaces;
  };
  Known& entry_for(const std::string& key);

  std::map<std::string, Known> known_;
};

}  // namespace tunefarm::client
