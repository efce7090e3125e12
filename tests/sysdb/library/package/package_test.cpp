#include "common/base/text.h"
#include "tests/support/site.h"
#include "tests/sysdb/library/invented_db.h"
#include "worker/backends/gpu/rtc.h"

using namespace tunefarm;
using namespace tunefarm::test;

namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif

const fs::path build_folder = program_folder().parent_path();

std::string output_of(const Command& command) {
  const Finished finished = run_to_end(command);
  INFO(finished.output);
  REQUIRE(finished.status.ok());
  return finished.output;
}

// The prefix is moved after the install.
fs::path install(const fs::path& folder) {
  output_of({{CMAKE_PROGRAM, "--install", build_folder, "--component", "library", "--prefix", folder / "first"}});
  fs::rename(folder / "first", folder / "moved");
  return folder / "moved";
}

Bytes compile_with_hiprtc(const fs::path& library_file, const tunefarm_source& source) {
  const gpu::Library hiprtc{library_file};
  gpu::RtcApi calls;
  hiprtc.bind(calls.create, "hiprtcCreateProgram");
  hiprtc.bind(calls.destroy, "hiprtcDestroyProgram");
  hiprtc.bind(calls.compile, "hiprtcCompileProgram");
  hiprtc.bind(calls.code_size, "hiprtcGetCodeSize");
  hiprtc.bind(calls.code, "hiprtcGetCode");
  gpu::RtcProgram program{calls, source.text};
  REQUIRE(program.compile(std::vector<std::string>{source.options, source.options + source.option_count}));
  return program.code();
}

// With an invented time, and code that is compiled from what the library gives.
void write_gpu_db(const fs::path& folder, const fs::path& hiprtc) {
  InventedDb invented;
  invented.db.target.product = "Fake GPU";
  invented.add(gemm(32, 32, 512), "GemmSplitK", "16,16,8,2,2,2", 1);
  const api::Library library{invented.write(folder)};
  const api::Answer& answer = *library.lookup(gemm(32, 32, 512));
  const Bytes code = compile_with_hiprtc(hiprtc, api::source(answer));
  Build& build = invented.db.builds.at(0);
  build.object = hash_of(code.data);
  invented.db.objects = {{build.object, compress(code)}};
  for (std::size_t at = 0; at < 2; ++at) build.kernels.at(at).symbol = api::find_symbol(answer, at, code.data);
  CHECK_CONTAINS(build.kernels[1].symbol, "gemm_add_shares");
  std::ignore = invented.write(folder);
}

}  // namespace

TEST_CASE("a C program finds the installed library with pkg-config, and gets only its C API and no farm") {
  if (skipped_unless(!is_sanitized, "a plain program cannot link a sanitized library")) return;
  const ScratchFolder folder;
  const fs::path libraries = install(folder.path()) / LIBRARY_FOLDER;
  write_file(folder.path() / "main.c", R"(#include <stdio.h>
#include <tunefarm/host.h>
int main(void) {
  tunefarm_options options = {.size = sizeof options, .arch = "gfx942"};
  tunefarm_library* library;
  const tunefarm_answer* answer;
  if (tunefarm_open(&options, &library) || tunefarm_lookup(library, "gemm m=8 n=8 k=8", 0, 0, &answer)) return 1;
  puts(answer->solver);
  tunefarm_close(library);
}
)");
  Command compile{
      {"gcc", "-std=c99", "-pedantic", "-Wall", "-Werror", folder.path() / "main.c", "-o", folder.path() / "main"}};
  const std::string flags = output_of({{"pkg-config", "--cflags", "--libs", "tunefarm-host"},
                                       {"PKG_CONFIG_PATH=" + (libraries / "pkgconfig").string()}});
  for (const std::string_view flag : words(flags)) compile.arguments.emplace_back(flag);
  output_of(compile);
  CHECK(output_of({{folder.path() / "main"}, {"LD_LIBRARY_PATH=" + libraries.string(), "PATH="}}) == "GemmTiled\n");

  for (const char* file : {"libtunefarm.so.1", "libtunefarm-host.so.1"}) {
    const std::string needed = output_of({{"ldd", libraries / file}});
    CHECK_CONTAINS(needed, "libsqlite3");
    for (const char* part : {"libpq", "libzmq", "hip", "comgr", "LLVM", "not found"}) CHECK(!contains(needed, part));
    const std::string symbols = output_of({{"nm", "-D", "--defined-only", "--format=just-symbols", libraries / file}});
    for (const std::string_view symbol : words(symbols)) CHECK(to_lower(symbol).starts_with("tunefarm_"));
  }
}

TEST_CASE("the OpenCL application gets a binary only from its own driver, and else the source") {
  if (skipped_unless(!is_sanitized, "a plain program cannot link a sanitized library")) return;
  Site site;
  const fs::path app = site.folder() / "app";
  const fs::path db = site.folder() / "db";
  output_of(
      {{CMAKE_PROGRAM, "-G", "Ninja", "-S", source_path("examples/opencl"), "-B", app,
        "-DCMAKE_PREFIX_PATH=" + install(site.folder()).string(), "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wshadow -Werror"}});
  output_of({{CMAKE_PROGRAM, "--build", app}});
  const Row record = site.table({"run", source_path("examples/opencl/campaign.toml"), "--out", db}).at(0);
  const std::string cache = "POCL_CACHE_DIR=" + (site.folder() / "cache").string();
  const std::string answer = fmt::format("MatVec {} (system), from its ", record.at("config"));
  CHECK(output_of({{app / "matvec", db}, {cache}}) == answer + "binary\n256 of 256 elements are right\n");
  CHECK(output_of({{app / "matvec", db, "99.0"}, {cache}}) == answer + "source\n256 of 256 elements are right\n");
  CHECK_CONTAINS(run_to_end({{app / "matvec", db}, {cache, "POCL_DEVICES=basic"}}).output, "no solver serves");
}

TEST_CASE("the example application runs what the farm exported, and its misses become records") {
  if (skipped_unless(!is_sanitized, "a plain program cannot link a sanitized library")) return;
  Site site;
  const fs::path app = site.folder() / "app";
  const fs::path db = site.folder() / "db";
  output_of(
      {{CMAKE_PROGRAM, "-G", "Ninja", "-S", source_path("examples/application"), "-B", app,
        "-DCMAKE_PREFIX_PATH=" + install(site.folder()).string(), "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wshadow -Werror"}});
  output_of({{CMAKE_PROGRAM, "--build", app}});
  const auto multiply = [&](const char* m, std::vector<std::string> settings = {"HIP_VISIBLE_DEVICES=-1"}) {
    return run_to_end({{"env", "-C", app, app / "gemm", db, m, "32", "512"}, std::move(settings)}).output;
  };
  const auto tune = [&](const fs::path& problems) {
    const Result result = site.run({"run", problems, "--backend", "host", "--max-configs", "1", "--out", db});
    INFO(result.err);
    REQUIRE(result.status == 0);
  };
  write_file(site.folder() / "list.txt", "gemm m=32 n=32 k=512\n");
  tune(site.folder() / "list.txt");
  const Row row = site.table({"db", "lookup", db, "MIOpenDriver gemm -m 32 -n 32 -k 512"}).at(0);
  CHECK(row.at("origin") == "system");
  CHECK(row.at("code") == "binary");
  const std::string hit = multiply("32");
  CHECK_CONTAINS(hit, fmt::format("{} {} (system)", row.at("solver"), row.at("config")));
  CHECK_CONTAINS(hit, "1024 of 1024 elements are right");
  const std::string miss = multiply("30");
  CHECK_CONTAINS(miss, "(default)");
  CHECK_CONTAINS(miss, "960 of 960 elements are right");
  tune(app / "misses.txt");
  CHECK_CONTAINS(multiply("30"), "(system)");

  CHECK(site.run({"db", "lookup", db, "gemm m=32 n=32 k=512 dtype=fp16", "--need-code"}).status == 1);
  CHECK(site.run({"db", "lookup", db, "gemm m=32"}).status == 2);
  CHECK(site.run({"db", "lookup", app / "misses.txt", "gemm m=1 n=1 k=1"}).status == 2);

  // The fake runtime checks each call against HIP's contract, and computes nothing.
  const fs::path fake = build_folder / "fake_rocm" / "lib";
  if (skipped_unless(fs::exists(fake / "libhiprtc.so.5"), "the GPU's part needs HIP's headers")) return;
  if (skipped_unless(contains(output_of({{"ldd", app / "gemm"}}), "libamdhip64.so.5"), "the fake is ROCm 5's")) return;
  write_gpu_db(db, fake / "libhiprtc.so.5");
  const std::string on_gpu =
      multiply("32", {"LD_LIBRARY_PATH=" + fake.string(), "FAKE_GPU_TRACE=" + (app / "calls").string()});
  CHECK_CONTAINS(on_gpu, "GemmSplitK 16,16,8,2,2,2 (system) on gfx90a\n0 of 1024 elements are right");
  CHECK(!contains(on_gpu, "fake GPU:"));
  const std::string calls = read_file(app / "calls", 1 << 20);
  CHECK(std::ranges::count(words(calls), "hipModuleLaunchKernel") == 2);
}

TEST_CASE("launch.hpp opts in to shared memory, and launches clusters and cooperative grids on CUDA") {
  const fs::path fake = build_folder / "fake_cuda" / "libcuda.so.1";
  if (skipped_unless(fs::exists(fake), "CUDA is not installed")) return;
  if (skipped_unless(!is_sanitized, "a plain program cannot link a sanitized library")) return;
  const ScratchFolder folder;
  write_file(folder.path() / "main.cpp", R"(#include <cuda.h>
#include <tunefarm/launch.hpp>
int main() {
  CUdevice device; CUcontext context; CUstream stream; CUmodule module; CUfunction function;
  char image[64] = "\177ELF";
  image[40] = 64;  // Its length.
  if (cuInit(0) || cuDeviceGet(&device, 0) || cuDevicePrimaryCtxRetain(&context, device) || cuCtxSetCurrent(context) ||
      cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) || cuModuleLoadData(&module, image) ||
      cuModuleGetFunction(&function, module, "ELF")) return 2;
  const uint32_t offsets[] = {0, 8, 16, 24};
  for (const int cooperative : {0, 1}) {
    const tunefarm_kernel kernel{"", "", {16, 1, 1}, {1, 1, 1}, 200 << 10, nullptr, 0, 32, {16, 1, 1}, cooperative, offsets, 4, nullptr, 0};
    if (tunefarm::api::launch(kernel, function, std::vector<char>(32), stream)) return 3;
  }
  return cuStreamSynchronize(stream) || cuModuleUnload(module) || cuStreamDestroy(stream) || cuDevicePrimaryCtxRelease(device);
})");
  output_of({{"g++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "-isystem", CUDA_HEADERS, "-I",
              source_path("sysdb/library/include"), folder.path() / "main.cpp", fake, "-o", folder.path() / "main"}});
  output_of({{folder.path() / "main"}, {"LD_LIBRARY_PATH=" + fake.parent_path().string()}});
}
