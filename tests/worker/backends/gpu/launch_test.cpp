#include <set>

#include "common/base/text.h"
#include "tests/worker/backends/gpu/gpu_test.h"

// The real executor programs and compilers, over the test doubles in fake/.
namespace tunefarm::test {
namespace {

using namespace executor;

constexpr std::int64_t elements = 1000;
constexpr int invalid_value = 1;
constexpr int out_of_memory = 2;

constexpr const char* launch_source = R"(
__global__ void scale(const float* x, float factor, float* y, long long n) {
  const long long i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = factor * x[i];
}
__constant__ float weights[2];
__global__ void weigh(const float* x, float factor, float* y, long long n) {
  const long long i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = weights[0] * factor * x[i];
}
__global__ void fault() { *static_cast<volatile int*>(nullptr) = 0; }
)";

template <class T>
Argument scalar(T value) {
  return {.scalar = {std::string{reinterpret_cast<const char*>(&value), sizeof value}}};
}

// A back end with its fake runtime, and the kernels compiled for it.
class Bench {
 public:
  Bench(Setup fake, std::string_view target_name) : setup{std::move(fake)}, target{named_target(target_name)} {
    const Variant variant{.entries = {{"scale", scale_parameters()}, {"fault", {}}, {"weigh", scale_parameters()}},
                          .constants = {"weights"}};
    compiled_ = ask<Compiled>(setup, Compile{target, {.text = {launch_source}}, variant});
  }

  [[nodiscard]] Runnable scale(std::int64_t block, float factor = 2) const {
    const Launch launch{.grid = {(elements + block - 1) / block, 1, 1},
                        .block = {block, 1, 1},
                        .arguments = {{"x"}, scalar(factor), {"y"}, scalar(elements)}};
    return {compiled_.object, {compiled_.kernels[0].symbol}, {launch}};
  }

  [[nodiscard]] Runnable weigh(ConstantBinding binding) const {
    Runnable program = scale(128, 0.5);
    program.symbols = {compiled_.kernels[2].symbol};
    program.constants = {std::move(binding)};
    return program;
  }

  [[nodiscard]] Runnable fault() const { return {compiled_.object, {compiled_.kernels[1].symbol}, {Launch{}}}; }

  [[nodiscard]] Prepare prepare(int device = 0) const {
    return {
        device, {{.name = "x", .size = elements}, {.name = "y", .size = elements, .role = Role::output}}, scale(64)};
  }

  // The reply to `evaluate`, in a process of its own.
  template <class Kind>
  [[nodiscard]] Kind outcome(const Evaluate& evaluate, const std::string& failure = "") const {
    return reply_at<Kind>(converse(setup.with("FAKE_GPU_FAIL=" + failure), {prepare(), evaluate}), 1);
  }

  Setup setup;
  Target target;

 private:
  Compiled compiled_;
};

struct Traced {
  Transcript transcript;
  std::vector<std::string> calls;
};

Traced trace(const Setup& setup, const std::vector<Request>& requests) {
  const ScratchFolder folder;
  const fs::path file = folder.path() / "trace";
  Traced traced{converse(setup.with("FAKE_GPU_TRACE=" + file.string()), requests)};
  for_each_line(file, [&](std::string_view line, long /*number*/) { traced.calls.emplace_back(line); });
  return traced;
}

// A letter for each call that bears on timing.
std::string timing_steps(const std::vector<std::string>& calls) {
  const std::vector<std::pair<std::string, char>> letters{
      {"GetFunction", 'n'},  {"AddCallback", 'g'}, {"Memset", 'f'},     {"EventRecord", 'e'},
      {"LaunchKernel", 'k'}, {"Synchronize", 'w'}, {"ElapsedTime", 't'}};
  std::string steps;
  for (const std::string& call : calls) {
    for (const auto& [part, letter] : letters) {
      if (contains(call, part)) steps += letter;
    }
  }
  return steps;
}

void check_devices(const Bench& bench) {
  const Setup three = bench.setup.with("FAKE_GPU_DEVICES=3");
  const auto description = ask<Description>(three, Describe{});
  CHECK(description.why_no_devices.empty());
  CHECK_FALSE(description.toolchain.runtime.empty());
  std::set<std::string> uids;
  for (const DeviceInfo& device : description.devices) {
    CHECK(device.target.describe() == bench.target.arch + ":104 (Fake GPU)");
    CHECK(device.target.limits == bench.target.limits);
    uids.insert(device.uid);
  }
  CHECK(uids.size() == 3);

  const ScratchFolder folder;
  ask<Prepared>(three.with("FAKE_GPU_TRACE=" + (folder.path() / "trace").string()), bench.prepare(2));
  CHECK(read_file(folder.path() / "trace.device", 9) == "2");
  CHECK_CONTAINS(ask<Trouble>(three, bench.prepare(3)).message, "no device 3");

  const auto none = ask<Description>(bench.setup.with("FAKE_GPU_DEVICES=0"), Describe{});
  CHECK(none.devices.empty());
  CHECK_CONTAINS(none.why_no_devices, "_VISIBLE_DEVICES");
  CHECK(none.toolchain.compiler == description.toolchain.compiler);
}

void check_timing(const Bench& bench) {
  for (const TimingMode mode : {TimingMode::cold, TimingMode::warm}) {
    const Evaluate evaluate{.program = bench.scale(128), .timing_mode = mode, .race = {3}};
    const Traced traced = trace(bench.setup, {bench.prepare(), evaluate});
    const Timing timing = reply_at<Measured>(traced.transcript, 1).timing;
    CHECK(timing.verification == Verification::reference);
    // The fake's time for this block, with nothing of the flush in it.
    CHECK(timing.samples == std::vector<Millis>(3, Millis{1.0 / 128}));

    const std::string steps = timing_steps(traced.calls);
    CAPTURE(steps);
    const std::string sample = mode == TimingMode::cold ? "gfekewt" : "gekewt";
    std::size_t samples = 0;
    for (std::size_t at = 0; (at = steps.find(sample, at)) != std::string::npos; ++at) ++samples;
    CHECK(samples >= 3);
    CHECK_FALSE(contains(steps, "ng"));
    if (mode == TimingMode::warm) CHECK_FALSE(contains(steps, "gf"));
  }
}

void check_blame(const Bench& bench) {
  CHECK(bench.outcome<Rejected>({bench.scale(128, 3)}).rejection.fault == Fault::wrong_output);

  Runnable not_an_object = bench.scale(128);
  not_an_object.object = {"text"};
  Runnable unknown_symbol = bench.scale(128);
  unknown_symbol.symbols = {"absent"};
  Runnable huge_grid = bench.scale(128);
  huge_grid.launches[0].grid[0] += std::int64_t{1} << 32;
  for (const Runnable& program : {bench.fault(), bench.scale(2048), not_an_object, unknown_symbol, huge_grid}) {
    CHECK(bench.outcome<Rejected>({program}).rejection.fault == Fault::launch_failed);
  }

  const std::string launch = bench.target.backend == Backend::hip ? "hipModuleLaunchKernel" : "cuLaunchKernel";
  const auto failing = [&](int status) { return bench.setup.with(fmt::format("FAKE_GPU_FAIL={} {}", launch, status)); };
  CHECK_CONTAINS(ask<Trouble>(failing(out_of_memory), bench.prepare()).message, launch);
  CHECK_CONTAINS(ask<Rejected>(failing(invalid_value), bench.prepare()).rejection.log, launch);

  const std::string load = bench.target.backend == Backend::hip ? "hipModuleLoadData" : "cuModuleLoadData";
  constexpr int uncorrectable_ecc = 214;
  for (const int status : {out_of_memory, uncorrectable_ecc}) {
    CHECK_CONTAINS(
        ask<Trouble>(bench.setup.with(fmt::format("FAKE_GPU_FAIL={} {}", load, status)), bench.prepare()).message,
        load);
  }
}

void check_constants(const Bench& bench) {
  Prepare problem = bench.prepare();
  problem.tensors.push_back({.name = "four", .size = 1, .low = 4, .high = 4});
  const Transcript transcript =
      converse(bench.setup, {problem, Evaluate{bench.weigh({"weights", "four"})},
                             Evaluate{bench.weigh({"weights", "x"})}, Evaluate{bench.weigh({"absent", "four"})}});
  CHECK(reply_at<Measured>(transcript, 1).timing.verification == Verification::reference);
  CHECK_CONTAINS(reply_at<Rejected>(transcript, 2).rejection.log, "'weights' has 8 bytes");
  CHECK_CONTAINS(reply_at<Rejected>(transcript, 3).rejection.log, "'absent' must be a __constant__ variable");
}

void check_every_failure(const Bench& bench) {
  const std::vector<Request> requests{Describe{}, bench.prepare(), Evaluate{.program = bench.scale(128), .race = {1}}};
  const std::vector<std::string> calls = trace(bench.setup, requests).calls;
  REQUIRE(calls.size() > 40);
  // Calls in a loop would repeat the same check.
  std::set<std::vector<std::string>> tried;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (!tried.emplace(calls.begin() + (i < 3 ? 0 : i - 3), calls.begin() + i + 1).second) continue;
    CAPTURE(i, calls[i]);
    const Traced traced = trace(bench.setup.with(fmt::format("FAKE_GPU_FAIL={} {}", i + 1, invalid_value)), requests);
    // Warm-up ends by the clock, so a run may be shorter than the first.
    if (traced.calls.size() <= i) continue;
    const std::string failure = traced.calls[i] + " failed";
    const bool only_logged = contains(traced.transcript.errors, failure);
    if (!only_logged) CHECK_CONTAINS(traced.transcript.output, failure);
  }
}

void check_failed_release(const Bench& bench) {
  const std::string unload = bench.target.backend == Backend::hip ? "hipModuleUnload" : "cuModuleUnload";
  const Setup failing = bench.setup.with(fmt::format("FAKE_GPU_FAIL={} {}", unload, invalid_value));
  const Evaluate evaluate{bench.scale(128)};
  // The first config's code is unloaded once it has been measured.
  CHECK_CONTAINS(reply_at<Trouble>(converse(failing, {bench.prepare(), evaluate, evaluate}), 2).message, unload);
}

// The fake refuses what the driver would: more shared memory or a larger cluster than the function was allowed.
void check_special_launches(const Bench& bench) {
  const auto steps_of = [&](const std::function<void(Launch&)>& change) {
    Runnable program = bench.scale(64);
    change(program.launches[0]);
    const Traced traced = trace(bench.setup, {bench.prepare(), Evaluate{program}});
    reply_at<Measured>(traced.transcript, 1);
    return join(traced.calls, " ");
  };
  CHECK_CONTAINS(steps_of([](Launch& launch) { launch.shared_bytes = 200 << 10; }), "cuFuncSetAttribute");
  CHECK_CONTAINS(steps_of([](Launch& launch) { launch.cluster = {16, 1, 1}; }), "cuLaunchKernelEx");
  CHECK_CONTAINS(steps_of([](Launch& launch) { launch.is_cooperative = true; }), "cuLaunchKernelEx");
  Runnable too_much = bench.scale(64);
  too_much.launches[0].shared_bytes = 228 << 10;
  CHECK(bench.outcome<Rejected>({too_much}).rejection.fault == Fault::launch_failed);
}

void on_fake_hip(void (*check)(const Bench&)) {
  const fs::path prefix = program_folder() / "../fake_rocm";
  if (skipped_unless(fs::exists(prefix / "lib/libamdhip64.so.5"), "HIP's headers are not installed")) return;
  check({{Backend::hip, {"ROCM_PATH=" + prefix.string()}}, "gfx90a"});
}

void on_fake_cuda(void (*check)(const Bench&)) {
  const fs::path folder = program_folder() / "../fake_cuda";
  const Setup setup{Backend::cuda, {"LD_LIBRARY_PATH=" + folder.string()}};
  if (skipped_unless(fs::exists(folder / "libcuda.so.1") && has_compiler(setup), "CUDA is not installed")) return;
  check({setup, "sm_90"});
}

TEST_CASE("hip describes and selects each device") { on_fake_hip(check_devices); }
TEST_CASE("hip times kernels between events, behind a gate, and flushes only when cold") { on_fake_hip(check_timing); }
TEST_CASE("hip tells a kernel's faults from the machine's") { on_fake_hip(check_blame); }
TEST_CASE("hip fills constant memory that is large enough") { on_fake_hip(check_constants); }
TEST_CASE("hip reports the failure of any runtime call and leaks nothing") { on_fake_hip(check_every_failure); }
TEST_CASE("hip does not measure after a failed release") { on_fake_hip(check_failed_release); }

TEST_CASE("cuda describes and selects each device") { on_fake_cuda(check_devices); }
TEST_CASE("cuda times kernels between events, behind a gate, and flushes only when cold") {
  on_fake_cuda(check_timing);
}
TEST_CASE("cuda tells a kernel's faults from the machine's") { on_fake_cuda(check_blame); }
TEST_CASE("cuda opts in to shared memory, and launches clusters and cooperative grids") {
  on_fake_cuda(check_special_launches);
}
TEST_CASE("cuda fills constant memory that is large enough") { on_fake_cuda(check_constants); }
TEST_CASE("cuda reports the failure of any driver call and leaks nothing") { on_fake_cuda(check_every_failure); }

}  // namespace
}  // namespace tunefarm::test
