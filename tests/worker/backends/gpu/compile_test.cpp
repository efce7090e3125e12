#include <fcntl.h>

#include <random>

#include "common/base/process.h"
#include "common/base/text.h"
#include "tests/worker/backends/gpu/gpu_test.h"
#include "worker/backends/gpu/code_object.h"
#include "worker/backends/gpu/device.h"

namespace tunefarm::test {

using namespace executor;

Setup Setup::with(std::string setting) const {
  Setup changed = *this;
  changed.environment.push_back(std::move(setting));
  return changed;
}

Transcript converse(const Setup& setup, const std::vector<Request>& requests) {
  const ScratchFolder folder;
  std::string lines;
  for (const Request& request : requests) lines += encode(request) + '\n';
  write_file(folder.path() / "in", lines);
  const Descriptor input{folder.path() / "in", O_RDONLY};
  const Descriptor output{folder.path() / "out", O_WRONLY | O_CREAT};
  const Descriptor errors{folder.path() / "errors", O_WRONLY | O_CREAT};
  Process process{{.arguments = {program_folder() / fmt::format("tunefarm-exec-{}", name_of(setup.backend))},
                   .environment = setup.environment,
                   .input = input.get(),
                   .output = output.get(),
                   .errors = errors.get()}};
  const ExitStatus status = process.wait();

  Transcript transcript{.output = read_file(folder.path() / "out", largest_code_object),
                        .errors = read_file(folder.path() / "errors", largest_code_object)};
  for (const std::string_view line : split(trim(transcript.output), '\n')) {
    if (line.empty()) continue;
    Reply reply = decode_reply(line);
    if (!std::holds_alternative<Alive>(reply)) transcript.replies.push_back(std::move(reply));
  }
  INFO(status.describe() << '\n' << transcript.errors);
  REQUIRE(status.ok());
  REQUIRE(transcript.replies.size() == requests.size());
  return transcript;
}

bool has_compiler(const Setup& setup) {
  const Transcript transcript = converse(setup, {Describe{}});
  if (reply_at<Description>(transcript, 0).why_no_compiler.empty()) return true;
  // Any other trouble is a fault, not a reason to skip.
  CHECK_CONTAINS(transcript.output, "on the loader's path");
  return false;
}

std::vector<Parameter> scale_parameters() {
  return {{{}, "x"}, {DataType::fp32, "f32(2)"}, {{}, "y"}, {DataType::i64, "n"}};
}

namespace {

const Setup hip{Backend::hip};
const Setup cuda{Backend::cuda};

constexpr const char* kernels = R"(
#include <hip/hip_runtime.h>
template <class Element, int block>
static __global__ void __launch_bounds__(block) reverse(const Element* x, float factor, Element* y, long long n) {
  __shared__ Element tile[block];
  tile[threadIdx.x] = x[threadIdx.x % n];
  __syncthreads();
  y[threadIdx.x] = factor * tile[block - 1 - threadIdx.x];
}
extern "C" __global__ void spill(const float* x, float factor, float* y, long long n) {
  volatile float table[300];
  for (int i = 0; i < n; ++i) table[i] = x[i];
  y[threadIdx.x] = factor * table[threadIdx.x];
}
)";

Variant variant_of(int block) {
  return {.macros = {{"T", "float"}, {"BLOCK", std::to_string(block)}},
          .entries = {{"reverse<T, BLOCK / 2 * 2>", scale_parameters()}, {"spill", scale_parameters()}}};
}

Compile request_for(std::string_view target, Variant variant, std::string text = kernels) {
  return {named_target(target), {.text = {std::move(text)}}, std::move(variant)};
}

void check_resources(const std::vector<CompiledKernel>& found, int block) {
  REQUIRE(found.size() == 2);
  CHECK_CONTAINS(found[0].symbol, fmt::format("reverseIfLi{}E", block));
  CHECK(found[0].resources.registers > 0);
  CHECK(found[0].resources.shared_bytes == 4 * block);
  CHECK(found[0].resources.scratch_bytes == 0);
  CHECK(found[0].resources.max_threads == block);
  CHECK_CONTAINS(found[1].symbol, "spill");
  CHECK(found[1].resources.shared_bytes == 0);
  CHECK(found[1].resources.scratch_bytes >= 1200);
  CHECK(found[1].resources.max_threads == 1024);
}

void check_compiles(const Setup& setup, std::string_view target) {
  CAPTURE(target);
  const Variant ordinary{.entries = {{"ordinary", std::vector<Parameter>(5)}}};
  Compile common_use =
      request_for(target, ordinary, read_file(source_path("tests/worker/backends/gpu/ordinary.hip"), 9999));
  common_use.source.options = {"-O3",
                               "-std=c++11",
                               "-Wall",
                               "-lineinfo",
                               "-maxrregcount",
                               "64",
                               "--use_fast_math",
                               "-use_fast_math",
                               "-default-device",
                               "--maxrregcount=64",
                               "-Xptxas",
                               "-v"};
  // This needs the offline compiler.
  const std::string with_tuple =
      std::string{"#include <tuple>\n"} + kernels + "static_assert(std::tuple_size_v<std::tuple<int>>);";
  const Transcript transcript = converse(
      setup, {request_for(target, variant_of(64)), common_use, request_for(target, variant_of(128), with_tuple)});
  const auto plain = reply_at<Compiled>(transcript, 0);
  check_resources(plain.kernels, 64);
  CHECK(plain.kernels[1].symbol == "spill");
  CHECK(reply_at<Compiled>(transcript, 1).kernels.at(0).resources.max_threads == 256);
  if (contains(ask<Description>(setup, Describe{}).toolchain.compiler, " and ")) {
    check_resources(reply_at<Compiled>(transcript, 2).kernels, 128);
  } else {
    CHECK_CONTAINS(reply_at<Rejected>(transcript, 2).rejection.log, "is not installed with");
  }
}

void check_refusals(const Setup& setup, std::string_view target, std::string_view unknown_target) {
  Variant mismatched = variant_of(64);
  mismatched.entries[1].parameters[3].scalar = DataType::i32;
  Compile bad_option = request_for(target, variant_of(64));
  bad_option.source.options = {"--no-such-option"};
  const Variant helper{.entries = {{"helper", {}}}};
  const Transcript transcript =
      converse(setup, {request_for(unknown_target, variant_of(64)), request_for(target, mismatched),
                       request_for(target, variant_of(64), std::string{kernels} + "static_assert(undeclared_name);"),
                       bad_option, request_for(target, helper, "__device__ void helper() {}")});

  CHECK_CONTAINS(reply_at<Rejected>(transcript, 0).rejection.log, fmt::format("does not know {}", unknown_target));
  CHECK_CONTAINS(reply_at<Rejected>(transcript, 0).rejection.log, target);
  CHECK(reply_at<Rejected>(transcript, 1).rejection.fault == Fault::bad_arguments);
  CHECK_CONTAINS(reply_at<Rejected>(transcript, 1).rejection.log, "argument 4");
  CHECK_CONTAINS(reply_at<Rejected>(transcript, 2).rejection.log, "undeclared_name");
  CHECK_CONTAINS(reply_at<Rejected>(transcript, 3).rejection.log, "no-such-option");
  CHECK_CONTAINS(reply_at<Rejected>(transcript, 4).rejection.log, "__global__");
  for (std::size_t i = 2; i < 5; ++i) CHECK(reply_at<Rejected>(transcript, i).rejection.fault == Fault::compile_failed);
}

TEST_CASE("hiprtc builds kernels for gfx90a and gfx1030, and their resources are read") {
  if (skipped_unless(has_compiler(hip), "hiprtc is not installed")) return;
  check_compiles(hip, "gfx90a");
  check_compiles(hip, "gfx1030");
}

TEST_CASE("hiprtc's refusals are explained and leave the executor running") {
  if (skipped_unless(has_compiler(hip), "hiprtc is not installed")) return;
  check_refusals(hip, "gfx90a", "gfx999");
}

TEST_CASE("ROCm 6 builds kernels for gfx942 and gfx1100") {
  const std::string prefix = environment("TUNEFARM_TEST_ROCM6");
  if (skipped_unless(!prefix.empty(), "TUNEFARM_TEST_ROCM6 does not name a ROCm 6 prefix")) return;
  const Setup rocm6 = hip.with("ROCM_PATH=" + prefix);
  CHECK(ask<Description>(rocm6, Describe{}).toolchain.compiler.starts_with("hiprtc 6."));
  check_compiles(rocm6, "gfx942");
  check_compiles(rocm6, "gfx1100");
  check_refusals(rocm6, "gfx942", "gfx999");
}

TEST_CASE("NVRTC builds the same kernels for sm_90") {
  if (skipped_unless(has_compiler(cuda), "NVRTC is not installed")) return;
  check_compiles(cuda, "sm_90");
  check_refusals(cuda, "sm_90", "sm_11");
}

TEST_CASE("a named prefix is the only place where a compiler is looked for") {
  const ScratchFolder empty;
  const std::string prefix = empty.path();
  CHECK_CONTAINS(ask<Description>(hip.with("ROCM_PATH=" + prefix), Describe{}).why_no_compiler,
                 "ROCM_PATH is " + prefix);
  CHECK_CONTAINS(ask<Description>(cuda.with("CUDA_PATH=" + prefix), Describe{}).why_no_compiler,
                 "CUDA_PATH is " + prefix);
}

TEST_CASE("a damaged code object is an error or is read within its bounds") {
  if (skipped_unless(has_compiler(hip), "hiprtc is not installed")) return;
  const std::string object = ask<Compiled>(hip, request_for("gfx90a", variant_of(64))).object.data;
  REQUIRE(gpu::amd_exported_kernels(object).size() == 2);
  std::mt19937 random{7};
  int refused = 0;
  for (int round = 0; round < 500; ++round) {
    CHECK_THROWS_AS(gpu::amd_exported_kernels(object.substr(0, random() % object.size())), Error);
    std::string damaged = object;
    for (int i = 0; i < 8; ++i) damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      gpu::amd_exported_kernels(damaged);
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
}

TEST_CASE("arguments are packed at their natural alignment") {
  PackedArguments packed;
  for (const std::string_view each : {"a", "bb", "c", "dddddddd", "eeee"}) packed.add(each);
  CHECK(packed.bytes == std::string{"a\0bbc\0\0\0ddddddddeeee", 20});
  CHECK(packed.offsets == std::vector<std::size_t>{0, 2, 4, 8, 16});
}

}  // namespace
}  // namespace tunefarm::test
