#include "client/export/servers.h"

#include "common/base/json.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

using client::LlmServer;

constexpr std::string_view plain = "weights=plain block_n=0 block_k=0";
constexpr std::string_view blocked = "weights=fp8_w8a8 block_n=128 block_k=128";

client::ServerRecord record_of(std::string_view layer, std::string_view precision, int tokens = 1, int block_m = 16,
                               const std::string& product = "NVIDIA H100 80GB HBM3") {
  return {Problem::from_key(fmt::format("{} tokens={} {}", layer, tokens, precision)),
          {{"BLOCK_SIZE_M", std::int64_t{block_m}}, {"num_warps", std::int64_t{4}}, {"kpack", std::int64_t{0}}},
          {.backend = Backend::cuda, .arch = "sm_90", .product = product},
          "numpy==2.3.5 torch==2.9.0 triton==3.6.0+git1 vllm==0.10.2"};
}

constexpr std::string_view moe = "vllm_fused_moe E=8 N=7168 hidden=4096";
constexpr std::string_view gemm = "vllm_block_fp8 N=576 K=7168";
constexpr auto moe_file = "E=8,N=7168,device_name=NVIDIA_H100_80GB_HBM3.json";

std::string name_for(LlmServer server, const client::ServerRecord& record,
                     const std::optional<std::string>& device = std::nullopt) {
  const ScratchFolder folder;
  const std::vector<fs::path> files = client::export_for_server(server, {record}, folder.path(), device);
  REQUIRE(files.size() == 1);
  CHECK(fs::exists(files[0]));
  return files[0].lexically_relative(folder.path());
}

std::string without_layout(const fs::path& file) {
  return nlohmann::ordered_json::parse(read_file(file, 1 << 20)).dump();
}

}  // namespace

TEST_CASE("each server's files have the names that it looks for") {
  CHECK(name_for(LlmServer::vllm, record_of(moe, plain)) == moe_file);
  CHECK(name_for(LlmServer::vllm,
                 record_of(moe, "weights=int8_w8a16 block_n=0 block_k=0", 1, 16, "AMD  Instinct MI250X/MI250")) ==
        "E=8,N=7168,device_name=AMD_Instinct_MI250X_MI250,dtype=int8_w8a16.json");
  const client::ServerRecord on_h200 = record_of(moe, blocked, 1, 16, "NVIDIA H200 NVL");
  CHECK(name_for(LlmServer::vllm, on_h200) ==
        "E=8,N=7168,device_name=NVIDIA_H200,dtype=fp8_w8a8,block_shape=[128,128].json");
  CHECK(name_for(LlmServer::vllm, record_of(moe, plain, 1, 16, "NVIDIA GH200 480GB")) ==
        "E=8,N=7168,device_name=NVIDIA_GH200_480GB.json");
  CHECK(name_for(LlmServer::sglang, on_h200) ==
        "configs/triton_3_6_0/E=8,N=7168,device_name=NVIDIA_H200_NVL,dtype=fp8_w8a8,block_shape=[128, 128].json");
  CHECK(name_for(LlmServer::vllm, record_of(gemm, blocked), "Mine") ==
        "N=576,K=7168,device_name=Mine,dtype=fp8_w8a8,block_shape=[128,128].json");
  CHECK(name_for(LlmServer::sglang, record_of(gemm, blocked), "Mine") ==
        "N=576,K=7168,device_name=Mine,dtype=fp8_w8a8,block_shape=[128, 128].json");
  CHECK_THROWS_AS(name_for(LlmServer::vllm, on_h200, "../elsewhere"), InputError);
}

TEST_CASE("a server's file keeps its other token counts, in ascending order, and what it loses is kept aside") {
  const ScratchFolder folder;
  const fs::path file = folder.path() / moe_file;
  const std::string before = R"({"triton_version": "3.4.0", "128": {"BLOCK_SIZE_M": 64}, "16": {"BLOCK_SIZE_M": 32}})";
  write_file(file, before);
  client::export_for_server(LlmServer::vllm, {record_of(moe, plain, 1024, 128), record_of(moe, plain, 2)},
                            folder.path(), {});
  CHECK_FALSE(fs::exists(folder.path() / "replaced"));
  client::export_for_server(LlmServer::vllm, {record_of(moe, plain, 16)}, folder.path(), {});
  CHECK(without_layout(file) ==
        R"({"2":{"BLOCK_SIZE_M":16,"num_warps":4},"16":{"BLOCK_SIZE_M":16,"num_warps":4},"128":{"BLOCK_SIZE_M":64},)"
        R"("1024":{"BLOCK_SIZE_M":128,"num_warps":4}})");
  CHECK_CONTAINS(without_layout(*fs::directory_iterator{folder.path() / "replaced"}), R"("16":{"BLOCK_SIZE_M":32})");
}

TEST_CASE("a server's file that cannot be merged stops the export, and no file changes") {
  const std::string text = GENERATE("{", "[]", R"({"many": {}})", R"({"1": 2})");
  const ScratchFolder folder;
  write_file(folder.path() / moe_file, text);
  const std::vector records{record_of("vllm_fused_moe E=4 N=64", plain), record_of(moe, plain)};
  CHECK_CONTAINS(message_of([&] { client::export_for_server(LlmServer::vllm, records, folder.path(), {}); }), moe_file);
  CHECK(read_file(folder.path() / moe_file, 100) == text);
  CHECK(std::ranges::distance(fs::directory_iterator{folder.path()}) == 1);
}

TEST_CASE("SGLang's file for the second GEMM is never left to contradict the first") {
  const ScratchFolder folder;
  fs::create_directories(folder.path() / "configs/triton_3_6_0");
  write_file(folder.path() / "configs/triton_3_6_0/E=8,N=7168,device_name=X_down.json", "{}");
  CHECK_CONTAINS(
      message_of([&] { client::export_for_server(LlmServer::sglang, {record_of(moe, plain)}, folder.path(), "X"); }),
      "the same BLOCK_SIZE_M");
}

TEST_CASE("a config that broke leaves the server's file, and two processors never share one") {
  const ScratchFolder folder;
  std::vector records{record_of(moe, plain, 1), record_of(moe, plain, 2)};
  const auto exported = [&] { return client::export_for_server(LlmServer::vllm, records, folder.path(), "X"); };
  const fs::path file = exported().at(0);
  records[0].is_broken = true;
  exported();
  CHECK(without_layout(file) == R"({"2":{"BLOCK_SIZE_M":16,"num_warps":4}})");
  records[1].is_broken = true;
  CHECK(exported().empty());
  records[1].target.arch = "sm_80";
  CHECK_CONTAINS(message_of<InputError>(exported), "export them apart");
}

}  // namespace tunefarm::test
