#include "common/base/text.h"
#include "sysdb/native.h"
#include "tests/support/site.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

// The manifest of y = 2 x. The reference has `x` and `y`; the kernel has `parameters` too, and is given `arguments`.
fs::path write_project(const Site& site, std::string_view parameters, std::string_view arguments,
                       std::string_view body = "") {
  write_file(site.folder() / "k.cl", fmt::format(R"(
    kernel void plain(global const float* x, global float* y) {{ y[get_global_id(0)] = 2 * x[get_global_id(0)]; }}
    typedef float Real;
    typedef struct {{ char tag; float4 pair; }} Both;
    kernel void twice(global const float* x, global float* y{}) {{
      float value = x[get_global_id(0)], factor = 2;
      {}
      y[get_global_id(0)] = factor * value;
    }})",
                                                 parameters, body));
  write_file(site.folder() / "k.toml", fmt::format(R"(format = 1
    id = "K"
    algorithm = "direct"
    kernels = [{{ file = "k.cl", name = "twice", block = [8], grid = [8], args = ["x", "y"{}] }}]
    [primitive]
    name = "twice"
    fields = []
    tensors = {{ x = {{ type = "fp32", size = 64, range = [-1, 1] }}, y = {{ type = "fp32", size = 64, role = "output" }} }}
    reference = {{ file = "k.cl", name = "plain", block = [8], grid = [8], args = ["x", "y"] }})",
                                                   arguments));
  write_file(site.folder() / "campaign.toml", "solvers = ['k.toml']\nproblems = ['twice']\ntiming = 'warm'\n");
  return site.folder() / "campaign.toml";
}

}  // namespace

TEST_CASE("wrong OpenCL kernels are each rejected for their own reason, with the checks on the device") {
  const std::vector<std::array<std::string, 3>> verdicts{
      {"skipped_tail", "wrong_output", "70 of 70 elements of 'y' are wrong"},
      {"half_unwritten", "wrong_output", "35 of 70 elements of 'y' are wrong; the first is y[1]"},
      {"one_element_off", "wrong_output", "1 of 70 elements of 'y' is wrong; the first is y[17]"},
      {"no_barrier_before_first_reads", "wrong_output", "elements of 'y' are wrong"},
      {"write_before", "out_of_bounds", "4 bytes before the start of 'y'"},
      {"write_past", "out_of_bounds", "4 bytes past the end of 'y'"},
      {"overwritten_input", "input_changed", "the input x[0] changed"},
      {"not_a_number", "wrong_output", "y[9]: got nan"},
      {"needs_zeroed_output", "wrong_output", "comes from memory that was not"},
      {"needs_small_output", "wrong_output", "the first run was right, but not a later one"},
      {"needs_zeroed_workspace", "wrong_output", "comes from memory that was not"},
      {"half_accumulator", "wrong_output", "elements of 'y' are wrong"},
      {"dropped_term", "wrong_output", "in the exact pass"},
      {"more_workspace", "out_of_bounds", "needs more workspace than its solver declares"},
      {"segfault", "crashed", "signal"},
      {"endless_loop", "timed_out", "still running"},
      {"flood", "too_much_output", "printed more than"},
      {"too_many_items", "cannot_launch", "threads is over the target's limit"},
      {"too_much_local_memory", "cannot_launch", "bytes of shared memory are over the target's limit"},
      {"other_required_size", "cannot_launch", "does not allow this work-group size"},
  };
  Site site;
  site.environment.emplace_back("TUNEFARM_CHECK_ON=device");
  const fs::path campaign = site.folder() / "campaign.toml";
  write_file(campaign, fmt::format(R"(solvers = ["{}"]
                                      problems = ["sums rows=70 cols=4110 dtype=fp32", "sums rows=70 cols=4110 dtype=bf16"]
                                      strategy = "exhaustive"
                                      timing = "warm"
                                      run_timeout = "3s")",
                                   source_path("tests/system/opencl/flawed.toml").string()));
  const Result run = site.run({"run", campaign, "--out", site.folder() / "out"});
  INFO(run.err);
  REQUIRE(run.status == 0);
  CHECK_CONTAINS(run.err, " s running kernels, ");

  std::map<std::string, Row> trials;
  for (const Row& trial : site.search_trials()) trials[trial.at("config")] = trial;
  CHECK(trials.size() == verdicts.size() + 1);
  for (const auto& [config, status, log] : verdicts) {
    CAPTURE(config);
    CHECK(trials[config]["status"] == status);
    CHECK_CONTAINS(trials[config]["log"], log);
  }
  const SystemDb db = read_native(fs::directory_iterator{site.folder() / "out"} -> path());
  CHECK(db.records.size() == 2);
  for (const Record& record : db.records) {
    CHECK(record.config == "none");
    CHECK(record.verification == Verification::exact);
  }
}

TEST_CASE("an OpenCL kernel gets vectors, structs, null pointers and local memory") {
  Site site;
  const fs::path campaign = write_project(
      site, ", char one, float3 three, Both both, global int* none, local int* room, short last",
      R"~(, "i8(1)", ["f32(2)", "f32(3)", "f32(4)", "pad(4)"], ["i8(5)", "pad(15)", "f32(6)", "f32(7)", "f32(8)", "f32(9)"],
          "nullptr", "local(32)", "i16(10)")~",
      "room[get_local_id(0)] = last; barrier(CLK_LOCAL_MEM_FENCE);"
      "factor = one + three.x + three.z + both.tag + both.pair.w + room[7 - get_local_id(0)] + (none == 0) - 30;");
  const Result run = site.run({"run", campaign});
  INFO(run.err);
  CHECK(run.status == 0);
  CHECK(site.table({"best"}).at(0).at("verification") == "reference");
}

TEST_CASE("arguments that an OpenCL kernel does not take are named") {
  const auto [parameters, arguments, message] = GENERATE(table<std::string, std::string, std::string>({
      {", int n", R"~(, "f32(1)")~", "argument 3 ('f32(1)') is not of the kernel's type, int; write i32(...)"},
      {", float4 n", R"~(, ["f32(1)", "f32(1)"])~", "has 8 bytes, which is not the size of the kernel's type, float4"},
      {", Real n", R"(, "2.0")", "argument 3 ('2.0') has 8 bytes, which is not the size of the kernel's type, Real"},
      {", Both n", R"~(, ["i8(1)"])~", "has 1 byte, which is not the size of the kernel's type, Both"},
      {", local int* n", R"~(, "x")~", "argument 3 ('x') must be local(BYTES)"},
      {", int n", "", "the manifest passes 2 arguments, but the kernel takes 3"},
  }));
  Site site;
  const Result run = site.run({"run", write_project(site, parameters, arguments)});
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.err, message);
}

TEST_CASE("a compile at the first launch is neither a sample nor a hang") {
  Site site;
  // PoCL compiles this again for the size of its work-groups, which takes several times the timeout.
  const fs::path campaign = write_project(site, "", "",
                                          "float sum = value;\n#pragma unroll\n"
                                          "for (int i = 0; i < 250; ++i) sum = sin(sum + i);\n"
                                          "if (sum > 2) factor = 0;");
  const Result run = site.run({"run", campaign, "--run-timeout", "300ms"});
  INFO(run.err);
  REQUIRE(run.status == 0);
  for (const Row& trial : site.table({"trials"})) CHECK(trial.at("status") == "ok");
}

TEST_CASE("a device that runs a kernel within its launch takes several in a row") {
  Site site;
  site.environment = {"POCL_DEVICES=basic", "TUNEFARM_CHECK_ON=device"};
  REQUIRE(site.run({"run", write_project(site, "", ""), "--out", site.folder() / "db"}).status == 0);
  const auto code_with = [&](Arguments more) {
    more.insert(more.begin(), {"db", "lookup", site.folder() / "db", "twice"});
    return site.table(more).at(0).at("code");
  };
  CHECK(code_with({}) == "binary");
  CHECK(code_with({"--driver", "another"}) == "source");
}

TEST_CASE("a T1 file in OpenCL is tuned, and its draft is a manifest") {
  Site site;
  write_file(site.folder() / "shift.txt", R"(
    __kernel void shift(__global const float* x, __global float* y, float2 by, __local float* room) {
      room[get_local_id(0)] = x[get_global_id(0)] + by.x + by.y;
      barrier(CLK_LOCAL_MEM_FENCE);
      y[get_global_id(0)] = room[get_local_id(0)] + (GROUP == 4);
    })");
  write_file(site.folder() / "shift.json", R"({
    "ConfigurationSpace": {"TuningParameters": [{"Name": "GROUP", "Type": "int", "Values": "[4, 8]"}]},
    "KernelSpecification": {"Language": "OpenCL", "KernelName": "shift", "KernelFile": "shift.txt",
      "LocalSize": {"X": "GROUP"}, "GlobalSize": {"X": "64"},
      "Arguments": [
        {"Name": "x", "Type": "float", "MemoryType": "Vector", "AccessType": "ReadOnly", "Size": 64,
         "FillType": "Generator", "DataSource": "i"},
        {"Name": "y", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly", "Size": 64},
        {"Name": "by", "Type": "float2", "MemoryType": "Scalar", "FillValue": 3},
        {"Name": "room", "Type": "float", "MemoryType": "Local", "Size": "GROUP"}],
      "ReferenceArguments": [{"Name": "r", "TargetName": "y", "FillType": "Generator", "DataSource": "i + 6"}]}})");
  REQUIRE(site.run({"init", site.folder() / "shift.json"}).status == 0);
  for (const char* input : {"shift.json", "shift-campaign.toml"}) {
    CHECK(site.table({"run", site.folder() / input}).at(0).at("config") == "8");
  }
}

TEST_CASE("a kernel and a back end of different languages are told apart") {
  Site site;
  const fs::path campaign = write_project(site, ", local int* room, constant float* table, float2 by", "");
  CHECK_CONTAINS(site.run({"run", campaign, "--backend", "host"}).err, "the campaign is for opencl");
  CHECK_CONTAINS(site.run({"run", source_path("examples/rowsum/campaign.toml"), "--backend", "opencl"}).err,
                 "it is not in OpenCL C");
  REQUIRE(site.run({"init", site.folder() / "k.cl", "--kernel", "twice"}).status == 0);
  CHECK_CONTAINS(read_file(site.folder() / "twice.toml", 1 << 20),
                 R"~(args = ["x", "y", "local(TODO)", "table", ["f32(TODO)", "f32(TODO)"]])~");
}

TEST_CASE("the doctor lists every OpenCL device, and says how to choose another") {
  Site site;
  site.environment = {"POCL_DEVICES=pthread basic", "TUNEFARM_OPENCL_DEVICES=1"};
  const Result doctor = site.run({"doctor", "--backend", "opencl"});
  CHECK(doctor.status == 0);
  CHECK_CONTAINS(doctor.out, "a test kernel compiled, verified and ran");
  CHECK_CONTAINS(doctor.out, "of Portable Computing Language");
  CHECK_CONTAINS(doctor.out, "is used only with TUNEFARM_OPENCL_DEVICES=0");
  site.environment = {"POCL_DEVICES=pthread basic"};
  CHECK_CONTAINS(site.run({"doctor", "--backend", "opencl"}).out, "is used only with TUNEFARM_OPENCL_DEVICES=");
  site.environment = {"TUNEFARM_OPENCL_DEVICES=7"};
  CHECK_CONTAINS(site.run({"doctor", "--backend", "opencl"}).out, "list different devices from 0 to");
  site.environment = {"OCL_ICD_VENDORS=" + site.folder().string()};
  CHECK_CONTAINS(site.run({"doctor", "--backend", "opencl"}).out, "OpenCL has no device");
}

}  // namespace tunefarm::test
