#include "miopen/provider/log_reading.h"

#include "common/base/text.h"
#include "miopen/provider/tasks.h"
#include "tests/support/test.h"

// On what tests/miopen/real/record took from the real MIOpen 3.4.
namespace tunefarm::miopen {
namespace {

constexpr auto recorded_solver = "ConvHipImplicitGemmForwardV4R4Xdlops";

std::string recorded(const std::string& name) {
  return read_file(test::source_path("tests/miopen/provider/recorded") / (name + ".log"), 1 << 20);
}

MiopenCall recorded_call(const std::string& config = "16,32,4,16,16,2,0,0,1") {
  return {recorded_solver, "32-4-4-1x1-32-4-4-8-0x0-1x1-1x1-0-NCHW-FP32-F", config};
}

std::string objection_to(const std::string& log, const MiopenCall& call) {
  return test::message_of<Failure>([&] { check_config_was_used({.errors = recorded(log)}, call); });
}

}  // namespace

TEST_CASE("a listing gives all of a solver's configs or none") {
  const std::string log = recorded("listing");
  const auto listed = listed_configs(log);
  CHECK(listed.size() == 2);
  CHECK(listed.at(recorded_solver).size() == 64);
  CHECK(listed.at(recorded_solver).front() == recorded_call().config);
  CHECK(listed.at("GemmFwd1x1_0_1").empty());
  const std::size_t last = log.find("[GenericSearch] #63/");
  for (std::size_t size = 0; size < last + 30; size += size < last ? 97 : 1) {
    CAPTURE(size);
    CHECK(!listed_configs(log.substr(0, size)).contains(recorded_solver));
  }
}

TEST_CASE("a solver with an empty space has nothing to tune, and its search has not failed") {
  std::string log = recorded("listing");
  CHECK_CONTAINS(test::message_of<Failure>([&] { check_search({.errors = log}, recorded_solver); }),
                 "Search failed for");
  CHECK_CONTAINS(test::message_of<Failure>([&] { check_search({.errors = "Search Failed: why\n"}, "A"); }), "why");
  CHECK_NOTHROW(check_search({.errors = recorded("search")}, "ConvOclDirectFwd1x1"));
  log.replace(log.find("among 64..."), 8, "among 0 (spare)");
  CHECK(listed_configs(log).at(recorded_solver).empty());
  CHECK_NOTHROW(check_search({.errors = log}, recorded_solver));
}

TEST_CASE("only MIOpen's own word shows that it used a config") {
  CHECK_NOTHROW(check_config_was_used({.errors = recorded("chosen")}, recorded_call()));
  CHECK_CONTAINS(objection_to("chosen", recorded_call("16,32,4,16,16,2,0,0")), "did not log that it read");
  CHECK_CONTAINS(objection_to("invalid", recorded_call("36,32,4,16,16,2,0,0,1")), "Invalid config loaded");
  CHECK_CONTAINS(objection_to("corrupt", recorded_call("9,9")), "obsolete or corrupt");
}

TEST_CASE("the log names the solvers and the kernels") {
  const auto numbers = solver_numbers(recorded("names"));
  CHECK(numbers.at("ConvAsm1x1U") == 2);
  CHECK(numbers.at(recorded_solver) == 64);
  CHECK(loaded_configs(recorded("chosen")).at(recorded_solver) == recorded_call().config);
  CHECK(loaded_configs(recorded("invalid")).empty());
  CHECK(evaluated_solvers(recorded("survey")).size() == 3);
  const std::vector<KernelName> kernels = wanted_kernels(recorded("chosen"));
  REQUIRE(kernels.size() == 1);
  CHECK(kernels[0].file == "static_kernel_gridwise_convolution_forward_implicit_gemm_v4r4_xdlops_nchw_kcyx_nkhw.cpp.o");
  CHECK(kernels[0].arguments.starts_with(" -DCK_PARAM_PROBLEM_G=1 "));
  CHECK(kernels[0].arguments.ends_with(" -mcpu=gfx90a"));
}

TEST_CASE("the real driver's time and verdict are read") {
  const Timing timing = read_run({.output = recorded("driver_passes")}, recorded_call(), true);
  CHECK(timing.samples == std::vector{Millis{0.4816}});
  CHECK(timing.verification == Verification::reference);
  CHECK_CONTAINS(
      test::message_of<Failure>([&] { read_run({.output = recorded("driver_fails")}, recorded_call(), true); }),
      "Forward Convolution FAILED");
}

}  // namespace tunefarm::miopen
