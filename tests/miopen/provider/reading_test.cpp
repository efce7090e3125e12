#include <random>

#include "common/base/json.h"
#include "common/base/text.h"
#include "miopen/logs/commands.h"
#include "miopen/provider/fin_files.h"
#include "miopen/provider/tasks.h"
#include "spec/problem/conv_keys.h"
#include "tests/support/test.h"

namespace tunefarm::miopen {
namespace {

using test::message_of;

constexpr auto model_problem = "2048-7-7-1x1-1024-14-14-128-0x0-2x2-1x1-0-NCHW-FP32-B";

constexpr auto weights_problem = "4-6-6-3x3-4-8-8-1-0x0-1x1-1x1-0-NCHW-FP32-W";

bool lacks_samples() { return test::skipped_without(test::shared_data("miopen/fin")); }

std::string sample(std::string_view name) {
  return read_file(test::shared_data(fmt::format("miopen/fin/fin_{}.json", name)), 1 << 20);
}

FinEntry only_entry(std::string_view name, FinStep step, std::string_view key) {
  const FinResult result = read_fin_result(sample(name), step);
  CHECK(result.key == key);
  REQUIRE(result.entries.size() == 1);
  CHECK(result.entries[0].succeeded);
  return result.entries[0];
}

// Without what only the model's writer knew, which must still be there.
Json comparable(std::string_view text) {
  Json job = parse_json(text).at(0);
  job.at("config_tuna_id") = job.at("config").at("id") = job.at("config").at("driver") = nullptr;
  return job;
}

std::string eval_output(std::string_view fields) {
  return fmt::format(R"([{{"process_env": ["KEY=secret"]}},
                        {{"db_key": "k", "miopen_perf_eval_result": [{{"solver_name": "S", {}}}]}}])",
                     fields);
}

std::optional<Fault> fault_in(const std::string& output, const std::string& errors = "", int raw_status = 0) {
  try {
    read_run({"MIOpenDriver", ExitStatus{raw_status}, output, errors}, {"Conv<2>", weights_problem}, true);
    return std::nullopt;
  } catch (const Failure& failure) {
    return failure.fault;
  }
}

}  // namespace

TEST_CASE("Fin's recorded outputs are read") {
  if (lacks_samples()) return;
  const FinResult applicability = read_fin_result(sample("output_applicability"), FinStep::applicability);
  CHECK(Json(applicability.applicable) == parse_json(sample("output_applicability")).at(1).at("applicable_solvers"));
  CHECK(applicability.applicable.at(1) == "ConvAsm1x1UV2");

  const FinEntry compiled = only_entry("output_find_compile-2", FinStep::find_compile, model_problem);
  CHECK(compiled.solver == "ConvAsm1x1UV2");
  CHECK(compiled.algorithm == "Direct");
  CHECK(compiled.config == "32,2,16,2,1,1,1,8,2,2");
  CHECK(compiled.kernels.at(0).name == "conv1x1u_stride2.s");
  CHECK(compiled.kernels.at(0).uncompressed_size == 464);
  CHECK(only_entry("output_find_eval", FinStep::find_eval, model_problem).time == Millis{2.8596839904785156});

  const std::string older_problem = "128-28-28-3x3-128-28-28-32-1x1-1x1-1x1-0-NCHW-BF16-F";
  const FinEntry older = only_entry("output_perf_compile", FinStep::perf_compile, older_problem);
  CHECK(older.solver == "ConvHipImplicitGemmV4R1Fwd");
  CHECK(older.kernels.size() == 2);
  const FinEntry tuned = only_entry("output_perf_eval", FinStep::perf_eval, older_problem);
  CHECK(tuned.algorithm == "ImplicitGEMM");
  CHECK(tuned.config == "16,64,8,2,2,2,4,4,4,4,8,2,16,1,4,64");
  CHECK(tuned.time == Millis{1.862347960472107});

  Json damaged = parse_json(sample("output_find_compile-2"));
  damaged[1]["miopen_find_compile_result"][0]["kernel_objects"][0]["md5_sum"] = std::string(32, '0');
  CHECK_CONTAINS(message_of<InputError>([&] { read_fin_result(dump(damaged), FinStep::find_compile); }), "is damaged");
}

TEST_CASE("the jobs for Fin have the fields and values of the models") {
  if (lacks_samples()) return;
  FinJob job{FinStep::find_compile, from_find_key(model_problem), "gfx908:sram-ecc+:xnack-", 120, false,
             {{"ConvAsm1x1UV2"}}};
  CHECK(comparable(write_fin_job(job)) == comparable(sample("input_find_compile-2")));

  Json model = comparable(sample("input_find_eval"));
  const Json& object = model["miopen_find_compile_result"][0]["kernel_objects"][0];
  job = {FinStep::find_eval, job.problem, "gfx906:sram-ecc+:xnack-", 60, false, {{"ConvAsm1x1UV2", "Direct"}}};
  job.entries[0].kernels = {{object["kernel_file"], object["comp_options"], object["blob"].get<Bytes>(),
                             object["md5_sum"], object["uncompressed_size"]}};
  // The model times on buffers that were never filled.
  model["steps"].insert(model["steps"].begin() + 1, "fill_buf");
  CHECK(comparable(write_fin_job(job)) == model);

  CHECK(comparable(write_fin_job({FinStep::applicability, job.problem, "gfx908", 120})) ==
        comparable(sample("input_applicability")));
  CHECK(parse_json(write_fin_job({FinStep::get_solvers})) == parse_json(sample("solvers_only")));
}

TEST_CASE("a result of Fin counts only if it was evaluated, with success and in some time") {
  const auto counts = [](std::string_view fields) {
    return read_fin_result(eval_output(fields), FinStep::perf_eval).entries.at(0).succeeded;
  };
  CHECK(counts(R"("evaluated": true, "reason": "Success", "time": 1e-2)"));
  for (const char* time : {"0", "-1", "null"})
    CHECK(!counts(fmt::format(R"("evaluated": true, "reason": "Success", "time": {})", time)));
  CHECK(!counts(R"("evaluated": true, "reason": "Invoker returned time = 0", "time": 1)"));
  CHECK(!counts(R"("evaluated": false, "reason": "Success", "time": 1)"));
}

TEST_CASE("an output of Fin that is cut short or of another step is refused, without its environment") {
  const std::string whole = eval_output(R"("evaluated": false)");
  for (std::size_t size = 0; size <= whole.size(); ++size) {
    const std::string message =
        message_of<InputError>([&] { read_fin_result(whole.substr(0, size), FinStep::find_eval); });
    CHECK(message.starts_with("it "));
    CHECK(!test::contains(message, "secret"));
  }
}

TEST_CASE("a run of the driver counts only if that solver was timed and verified") {
  const std::string ran = "MIOpen Backward Weights Conv. Algorithm: 5, Solution: 52/Conv<2>\n";
  const std::string timed = "GPU Kernel Time Backward Weights Conv. Elapsed: 0.250000 ms (average)\n";
  const std::string verified = "Backward Convolution Weights Verifies OK on CPU reference (1e-07 < 4e-07)\n";
  const std::string good = ran + timed + verified;
  const Timing timing = read_run({.output = good}, {"Conv<2>", weights_problem}, true);
  CHECK(timing.samples == std::vector{Millis{0.25}});
  CHECK(timing.verification == Verification::reference);
  CHECK(timing.error == 0.25);
  CHECK(read_run({.output = ran + timed}, {"Conv<2>", weights_problem}, false).verification == Verification::none);

  CHECK(fault_in("Input Flag: x Not Found !\n") == Fault::launch_failed);
  CHECK(fault_in(good, "", SIGSEGV) == Fault::crashed);
  CHECK(fault_in(ran + timed) == Fault::wrong_output);
  CHECK(fault_in(ran + timed + "Forward Convolution Verifies OK\n") == Fault::wrong_output);
  CHECK(fault_in(good + "Backward Convolution Weights FAILED: 1 > 0.1\n") == Fault::wrong_output);
  CHECK(fault_in(timed + verified) == Fault::launch_failed);
  CHECK(fault_in("MIOpen Backward Weights Conv. Algorithm: 5, Solution: 5/Conv<2>x\n" + timed + verified) ==
        Fault::launch_failed);
  for (const char* time : {"nan", "inf", ""}) {
    CHECK(fault_in(fmt::format("{}GPU Kernel Time Backward Weights Conv. Elapsed: {} ms\n{}", ran, time, verified)) ==
          Fault::launch_failed);
  }
  CHECK(fault_in("MIOpen Backward Weights Conv. Algorithm: 5, Solution: 0/UNKNOWN\n" + timed + verified) ==
        std::nullopt);
}

TEST_CASE("every problem of a log has a command of the driver, and others are refused") {
  std::mt19937 random{7};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return std::data(choices)[random() % choices.size()];
  };
  for (int i = 0; i < 300; ++i) {
    const std::string line = fmt::format(
        "{} -c 8 -k 4 -n {} -g {} -H {} -y {} -u {} -l {} -q {} -m {} {} {}", pick({"conv", "convfp16", "convbfp16"}),
        pick({"1", "5"}), pick({"1", "4"}), pick({"1", "13", "14"}), pick({"1", "3"}), pick({"1", "2"}),
        pick({"1", "2"}), pick({"0", "1"}), pick({"conv", "conv", "trans"}),
        pick({"", "-O NHWC", "-I NHWC -f NHWC -O NHWC", "-_ 3 -! 5"}), pick({"", "-U fp8", "-R bf8 -T fp16"}));
    CAPTURE(line);
    for (const ConvProblem& conv : read_conv_command(quoted_words(line), std::nullopt)) {
      const std::vector<ConvProblem> again =
          read_conv_command(write_conv_command(from_find_key(find_key(conv))), std::nullopt);
      REQUIRE(again.size() == 1);
      CHECK(find_key(again[0]) == find_key(conv));
    }
  }
  for (const char* ending : {"INT8INT8INT32-F", "FP8-F", "FP64-F", "FP32-F_cxTF32"}) {
    const ConvProblem conv = from_find_key(std::string{"4-8-8-3x3-4-6-6-1-0x0-1x1-1x1-0-NCHW-"} + ending);
    CHECK_CONTAINS(message_of<InputError>([&] { write_conv_command(conv); }), "no command of MIOpenDriver");
  }
}

TEST_CASE("a prefix is split into words with no shell") {
  CHECK(quoted_words(R"( run  --bind='/a b':"/it's" $HOME '' a;b )") ==
        Words{"run", "--bind=/a b:/it's", "$HOME", "", "a;b"});
}

}  // namespace tunefarm::miopen
