#include <netinet/in.h>
#include <sys/socket.h>

#include <regex>

#include "common/base/error.h"
#include "common/base/text.h"
#include "tests/support/site.h"
#include "tests/support/test.h"
#include "tests/system/manual/page.h"

namespace tunefarm::test {
namespace {

std::string free_port() {
  const Descriptor probe{socket(AF_INET, SOCK_STREAM, 0)};
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  REQUIRE(bind(probe.get(), reinterpret_cast<sockaddr*>(&address), size) == 0);
  REQUIRE(getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &size) == 0);
  return std::to_string(ntohs(address.sin_port));
}

// A reader's machine, with no GPU. It has a built checkout, doubles of `python` and `sbatch`, and a ROCm that holds
// only the stand-ins for MIOpen; CUDA is looked for there too.
class Reader : public Site {
 public:
  // `python` and `packages` are in the checkout.
  explicit Reader(const fs::path& python = "build/pyenv/bin/python", const std::vector<fs::path>& packages = {}) {
    std::string search_path = program_folder().parent_path() / "python";
    for (const fs::path& each : packages) search_path += ":" + source_path(each).string();
    if (!packages.empty()) environment.push_back("TUNEFARM_PYTHON=" + source_path(python).string());
    fs::create_directories(home_ / "build");
    fs::create_directory_symlink(program_folder().parent_path(), home_ / "build/release");
    fs::create_directory_symlink(source_path("examples"), home_ / "examples");
    fs::create_directories(rocm_ / "share/miopen/db");
    write_file(rocm_ / "share/miopen/db/gfx906_60.HIP.fdb.txt",
               "4-8-8-3x3-4-6-6-1-0x0-1x1-1x1-0-NCHW-FP32-F=GemmFwdRest:1,0,miopenConvolutionFwdAlgoGEMM\n");
    fs::create_directory_symlink(source_path("tests/miopen/provider/stand_ins"), rocm_ / "bin");
    const std::vector<std::string> path{program_folder(), source_path("tests/system/manual/doubles"), rocm_ / "bin",
                                        tunefarm::environment("PATH")};
    environment.insert(environment.end(),
                       {"HOME=" + home_.string(), "PATH=" + join(path, ":"), "ROCM_PATH=" + rocm_.string(),
                        "CUDA_PATH=" + rocm_.string(), "TUNEFARM_TEST_PYTHON=" + source_path(python).string(),
                        "PYTHONPATH=" + search_path});
  }

  // In one shell, which ends at the first command that fails. Returns what went wrong, or nothing.
  std::string follow(const Page& page) {
    const Command bash{{"env", "-C", home_, "bash", "-c", script_of(page)}, environment};
    const Finished shell = run_to_end(bash);
    std::string faults = shell.status.ok() ? "" : "the shell " + shell.status.describe() + "\n";
    std::string outputs;
    for (std::size_t i = 0; i < page.blocks.size(); ++i) {
      const Block& block = page.blocks[i];
      const std::string output = fs::exists(file_of(i)) ? read_file(file_of(i), 1 << 20) : "";
      outputs += fmt::format("{} printed:\n{}", block.place, output);
      for (const std::string& text : block.prints) {
        if (!contains(output, text)) faults += fmt::format("{} did not print '{}'\n", block.place, text);
      }
    }
    return faults.empty() ? "" : faults + outputs + shell.output;
  }

 private:
  [[nodiscard]] fs::path file_of(std::size_t block) const { return folder() / fmt::format("block-{}", block); }

  // `set -e` passes over a failure in the first part of `a && b`; the status of each block does not.
  [[nodiscard]] std::string script_of(const Page& page) const {
    std::string script = "set -e -o pipefail\ntrap 'jobs -p | xargs -r kill' EXIT\n";
    for (std::size_t i = 0; i < page.blocks.size(); ++i) {
      const Block& block = page.blocks[i];
      if (block.file) script += fmt::format("cat > '{}' <<'END OF FILE'\n{}END OF FILE\n", *block.file, block.text);
      if (!block.is_shell() || !block.is_run) continue;
      script +=
          fmt::format("echo '{}' >&2\n{{\n{}(exit $?)\n}} > '{}'\n", block.place, block.text, file_of(i).string());
    }
    // The only two changes to what the page says.
    script = std::regex_replace(script, std::regex{":5555"}, ":" + free_port());
    return std::regex_replace(script, std::regex{"/opt/rocm"}, "$$ROCM_PATH");
  }

  fs::path home_ = folder() / "home";
  fs::path rocm_ = folder() / "rocm";
};

constexpr auto python_with_triton = "build/triton/new/bin/python";

template <class... Settings>
void follow_page(const fs::path& page, const Settings&... of_reader) {
  const std::string faults = Reader{of_reader...}.follow(read_page(page));
  if (!faults.empty()) FAIL_CHECK(faults);
}

}  // namespace

TEST_CASE("a page fails by a command that fails, or by output that it promises in vain") {
  const auto faults_of = [](std::string_view text) { return Reader{}.follow(parse_page("p", text)); };
  CHECK(faults_of("<!-- file: a -->\n```\n$b\n```\n<!-- prints: $b -->\n```sh\ncat a\n```\n").empty());
  CHECK(faults_of("<!-- not run: it fails -->\n```sh\nfalse\n```\n").empty());
  CHECK_CONTAINS(faults_of("```\nfalse\ntrue\n```\n"), "exited with status 1");
  CHECK_CONTAINS(faults_of("```sh\nfalse && true\n```\n```sh\ntrue\n```\n"), "exited with status 1");
  CHECK_CONTAINS(faults_of("<!-- prints: b -->\n```sh\necho a\n```\n"), "p:2 did not print 'b'");
}

TEST_CASE("the README's commands work") { follow_page("README.md"); }

TEST_CASE("the guide to tuning a kernel works") { follow_page("docs/guides/kernel.md"); }

TEST_CASE("the guide to tuning from Python works") { follow_page("docs/guides/python.md"); }

TEST_CASE("the guide to tuning a Triton program works") {
  if (skipped_unless(fs::exists(source_path(python_with_triton)), "Triton is not installed")) return;
  follow_page("docs/guides/triton.md", python_with_triton);
}

TEST_CASE("the guide to tuning an LLM server works, on a double of vLLM") {
  if (skipped_unless(fs::exists(source_path(python_with_triton)), "Triton is not installed")) return;
  follow_page("docs/guides/llm-server.md", python_with_triton,
              std::vector<fs::path>{"tests/triton/doubles/vllm", "tests/triton/doubles/common"});
}

TEST_CASE("the guide to tuning MIOpen works, on its stand-ins") { follow_page("docs/guides/miopen.md"); }

TEST_CASE("the guide to running a cluster works") { follow_page("docs/guides/cluster.md"); }

TEST_CASE("the guide to using a system DB works") {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  if (skipped_unless(false, "a plain program cannot link a sanitized library")) return;
#endif
  follow_page("docs/guides/application.md");
}

TEST_CASE("no guide lacks a test") {
  for (const fs::path& guide : fs::directory_iterator{source_path("docs/guides")}) {
    CHECK(contains(text_of("tests/system/manual/guides_test.cpp"),
                   "follow_page(\"docs/guides/" + guide.filename().string()));
  }
}

}  // namespace tunefarm::test
