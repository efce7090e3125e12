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

TEST_CASE("only a job with MIOpen's search may report a config that it was not given, and only one") {
  const auto flaw = [](const std::vector<std::string>& given, const std::vector<std::string>& reported) {
    message::Report report{.end = message::JobEnd::done};
    for (const std::string& config : reported)
      report.trials.push_back({SearchId{1}, config, Timing{{Millis{1}}}, {}, "gpu"});
    return flaw_for(message::JobKind::benchmark, given, report);
  };
  const std::string search{library_search};
  CHECK(flaw({"", search}, {""}) == "none");
  CHECK(flaw({"", search}, {"", "a"}) == "none");
  CHECK_CONTAINS(flaw({"", search}, {"", "a", "b"}), "at most one config");
  CHECK_CONTAINS(flaw({"", search}, {"a"}), "has no result");
  CHECK_CONTAINS(flaw({"", search}, {"", search}), "it is no config");
  CHECK_CONTAINS(flaw({""}, {"", "a"}), "not in the job");
}

TEST_CASE("a survey is refused if MIOpen's files could not hold it") {
  const auto flaw = [](const std::vector<MiopenOffer>& offers, message::JobKind kind = message::JobKind::survey) {
    return flaw_for(kind, {""}, {.end = message::JobEnd::done, .survey = message::Survey{offers}});
  };
  const MiopenOffer good{"Conv<2-3>", "Winograd", "1, 2", Millis{1}};
  CHECK(flaw({good}) == "none");
  CHECK_CONTAINS(flaw({good}, message::JobKind::finals), "no survey");
  CHECK_CONTAINS(flaw({good, good}), "twice");
  CHECK_CONTAINS(flaw({{"A;B", "Direct"}}), "letters");
  CHECK_CONTAINS(flaw({{"A", "Magic"}}), "no such algorithm");
  CHECK_CONTAINS(flaw({{"A", "Direct", "1;2"}}), "impossible");
  CHECK_CONTAINS(flaw({{"A", "Direct", "", Millis{0}}}), "impossible");
  CHECK_CONTAINS(flaw_for(message::JobKind::survey, {""}, {.end = message::JobEnd::done}), "when it is done");
}

}  // namespace tunefarm
