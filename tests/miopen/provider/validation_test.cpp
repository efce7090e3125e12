#include "coordinator/scheduling/validation.h"

#include "tests/support/test.h"

namespace tunefarm {
namespace {

std::string flaw_for(message::JobKind kind, const std::vector<std::string>& configs, const message::Report& report) {
  store::Job job{.kind = kind};
  for (const std::string& config : configs) job.candidates.push_back({SearchId{1}, config});
  job.wanted = job.untried = job.candidates;
  const std::vector<std::string> devices{"gpu"};
  return find_flaw(report, {job, devices, [](const store::Candidate& /*candidate*/) { return true; }}).value_or("none");
}

}  // namespace

TEST_CASE("MIOpen's search reports a config that a perf-db can hold, and no trial") {
  const auto flaw = [](const std::string& found, const std::vector<message::Trial>& trials = {}) {
    return flaw_for(message::JobKind::survey, {std::string{library_search}},
                    {.trials = trials, .end = message::JobEnd::done, .survey = message::Survey{{.found = found}}});
  };
  CHECK(flaw("1,2") == "none");
  CHECK_CONTAINS(flaw("1;2"), "no perf-db can hold");
  CHECK_CONTAINS(flaw("1,2", {{SearchId{1}, "1,2", Timing{{Millis{1}}}, {}, "gpu"}}), "with nothing else");
}

TEST_CASE("a survey is refused if MIOpen's files could not hold it") {
  const auto flaw = [](const std::vector<MiopenOffer>& offers, message::JobKind kind = message::JobKind::survey) {
    return flaw_for(kind, {""}, {.end = message::JobEnd::done, .survey = message::Survey{{offers}}});
  };
  const MiopenOffer good{"Conv<2-3>", "Winograd", "1, 2", Millis{1}};
  CHECK(flaw({good}) == "none");
  CHECK_CONTAINS(flaw({good}, message::JobKind::finals), "no survey");
  CHECK_CONTAINS(flaw({good, good}), "twice");
  CHECK_CONTAINS(flaw({{"A;B", "Direct"}}), "letters");
  CHECK_CONTAINS(flaw({{"A", "Magic"}}), "no such algorithm");
  CHECK_CONTAINS(flaw({{"A", "Direct", "1;2"}}), "impossible");
  CHECK_CONTAINS(flaw({{"A", "Direct", "", Millis{0}}}), "impossible");
  using Configs = std::vector<std::string>;
  for (const Configs& configs : {Configs{"1", "1"}, Configs{""}, Configs{"1=2"}})
    CHECK_CONTAINS(flaw({{.solver = "A", .algorithm = "Direct", .configs = configs}}), "impossible");
  CHECK_CONTAINS(flaw_for(message::JobKind::survey, {""}, {.end = message::JobEnd::done}), "when it is done");
}

}  // namespace tunefarm
