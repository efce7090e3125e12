#include "miopen/logs/problem_list.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/base/text.h"
#include "tests/support/test.h"

using namespace tunefarm;
using namespace tunefarm::test;
using namespace std::string_view_literals;

namespace {

constexpr std::string_view small_key = "3-32-32-3x3-32-30-30-4-0x0-1x1-1x1-0-NCHW-FP32-F";

ProblemList empty_list(std::optional<std::int64_t> batch = {}) {
  return {{{"rowsum", {"rows", "cols"}}, {"scale", {"batch", "type"}}}, batch};
}

ProblemList list_of(std::string_view text, std::optional<std::int64_t> batch = {}) {
  const ScratchFolder folder;
  write_file(folder.path() / "app.log", text);
  ProblemList list = empty_list(batch);
  list.add_file(folder.path() / "app.log");
  return list;
}

// A line for each problem: its weight and its key.
std::string shown(const ProblemList& list) {
  std::vector<std::string> lines;
  for (const auto& [problem, weight, tags] : list.problems())
    lines.push_back(fmt::format("{} {}", weight, problem.key));
  return join(lines, "\n");
}

std::string list_refusal_of(std::string_view text) {
  return message_of<InputError>([&] { shown(list_of(text)); });
}

}  // namespace

TEST_CASE("a command is read however it was pasted") {
  for (const std::string_view text : {
           ("MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver conv -n 4 -c 3 -H 32 -W 32 -k 32 -y 3 -x 3 "
            "-p 0 -q 0 -u 1 -v 1 -l 1 -j 1 -m conv -g 1 -F 1 -t 1"),
           ("[rank3]: 14017 MIOpen(HIP) 12.5: Command [LogCmdFindConvolution] ./bin/MIOpenDriver conv -n 4 -c 3 -H 32 "
            "-W 32 -k 32 -y 3 -x 3 -p 0 -q 0 -u 1 -v 1 -l 1 -j 1 -m conv -g 1 -F 1 -t 1 -S 85"),
           "MIOpenDriver\u00A0conv\u00A0\u2013n\u202F4 \u2212F 1\u00A0",
           "\u201Cconv \u2014batchsize 4 \u2013\u2013forw 1 -\u2013in_h 32 \u2011c\u200B 3\u201D",
           "3\u201132\u201132-3x3-32-30-30-4-0x0-1x1-1x1-0\u2013NCHW-FP32-F",
           "conv -n 4 -F 1 --use_hip_graph 1 --gpubuffer_check 2 -~ 1",
           "MIOPEN_FIND_ENFORCE=4 NOTE=\"a b\" /opt/MIOpenDriver/bin/MIOpenDriver conv -n 4 -F 1",
           "MIOPEN_FIND_ENFORCE=4 conv -n 4 -F 1",
           "PS C:\\> \"C:\\Program Files\\MIOpenDriver.exe\" conv -n 4 -F 1",
           "MIOpenDriver: conv -n 4 -F 1",
           "\tconv\t-n 4   -F 1  ",
           "  \"./bin/MIOpenDriver conv -n 4 -F 1\",",
           "'conv -n 4 -F 1'",
           "`conv -n 4 -F 1`",
           R"({"text": "MIOpenDriver conv -n 4 -F 1", "rank": 3})",
           "conv -n '4' '-#' 1 -\\! 1 -$ 0 -C \"my folder\" -F 1",
           "$ conv -n 4 -F 1",
           "[me@node work]$ conv -n 4 -F 1",
           "root@node:/work# conv -n 4 -F 1",
           "root@node:/work# ./MIOpenDriver conv -n 4 -F 1",
           "MIOpenDriver \\\n  conv -n 4 \\ \r\n  -F 1",
           "$ MIOpenDriver conv -n 4 \\\n> -F 1 \\",
           "conv -n 4 -F 1 > out.txt 2>&1",
           "conv -n 4 2> errors.txt -F 1>>out.txt",
           "conv -n 4 -F 1 2>&1 | grep -i time",
           "conv -n 4 -F 1 &> MIOpenDriver.log &",
           "conv -n 4 -F 1;",
           "\x1b[32mMIOpenDriver conv -n 4 -F 1\x1b[0m",
           "conv -n 8 -n 4 -F 1 -I nchw --out_layout nchw",
           "# The first layer \\\nconv -n 4 -F 1  # was: MIOpenDriver conv -n 8",
           "\xEF\xBB\xBF conv -n 4 -F 1\r\n\r\n",
           "3-32-32-3x3-32-30-30-4-0x0-1x1-1x1-0-NCHW-FP32-F # a key",
           "\"3-32-32-3x3-32-30-30-4-0x0-1x1-1x1-0-NCHW-FP32-F\",",
           "3-32-32-3x3-32-30-30-4-0x0-1x1-1x1-0-NCHW-FP32-F=GemmFwdRest:1.4,0,miopenConvolutionFwdAlgoGEMM",
       }) {
    CAPTURE(text);
    CHECK(shown(list_of(text)) == fmt::format("1 {}", small_key));
  }
}

TEST_CASE("problems keep the order of first appearance, and repeats become weight") {
  const ProblemList list = list_of(fmt::format(
      "rowsum cols=08 rows=2\nconv -n 4 -F 1\nconv -n 4 -F 1\n{}\nconv -n 4 -F 3\nrowsum rows=2 cols=8\n", small_key));
  CHECK(shown(list) == fmt::format("2 rowsum rows=2 cols=8\n4 {}\n1 {}", small_key,
                                   "32-30-30-3x3-3-32-32-4-0x0-1x1-1x1-0-NCHW-FP32-B"));
  CHECK(list.summary() == "3 problems from 6 lines: 3 used, 3 repeated, 0 skipped");
}

TEST_CASE("weights stay exact when a log has very many different spellings") {
  std::string log;
  for (int i = 0; i < 40000; ++i) log += fmt::format("conv -n 4 -F 1 -i {}\n", i / 2);
  CHECK(shown(list_of(log)) == fmt::format("40000 {}", small_key));
}

TEST_CASE("the summary says why lines were skipped") {
  const ProblemList list = list_of(
      "conv -F 1\n\n# comment\n# MIOpenDriver conv -n 2\nMIOpenDriver softmax -n 1\nMIOpenDriver softmax -n "
      "2\nMIOpenDriver lrn -n 1\n"
      "epoch=1 loss=0.5\nconv layers: 53\nBuilding MIOpenDriver now\n2024-01-02 - INFO - step\nother a=1\n");
  CHECK(
      list.summary() ==
      "1 problem from 10 lines: 1 used, 0 repeated, 9 skipped (3 for operations that are not tuned: 1 lrn, 2 softmax; "
      "1 commented out; 5 of other text)");
}

TEST_CASE("empty tensors and flags of unknown meaning are counted, and do not stop a list") {
  const ProblemList list = list_of("gemm m=0 n=2 k=2\nconv -n 0\nbnorm -H 0\nconv --quantum 1\nconv -n 4 -F 1\n");
  CHECK(shown(list) == fmt::format("1 {}", small_key));
  CHECK_CONTAINS(
      list.summary(),
      "1 bnorm of an empty tensor, 1 conv of an empty tensor, 1 conv with the unknown flag --quantum, 1 gemm of");
  CHECK_CONTAINS(message_of<InputError>([] { empty_list().add_line("gemm m=0 n=2 k=2", "here"); }), "m is 0");
}

TEST_CASE("a line that is nearly a problem is reported") {
  for (const auto& [line, reason] : {
           std::pair{"MIOpenDrivr conv -n 4", "no operation is recognised"},
           {"MIOpenDriver -n 4", "no operation is recognised"},
           {"cnov -n 4 -c 3 -k 8", "no operation is recognised"},
           {"key: 3-32-32-3x3-32-30-30-4-0x0-1x1-1x1-0-NCHW-FP32-F", "start the line with the key"},
           {"2x512x28x28x1x3x3x1x512x32x1x1x0x1x1x0x1x1x0x0x32xNCHWxFP32xW", "a perf key does not identify"},
           {"conv n=4 c=3", "conv is not written as fields"},
           {"rowsum 512 1024", "write it as rowsum field=value"},
           {"rowsun rows=1 cols=2", "did you mean 'rowsum'?"},
       }) {
    CAPTURE(line);
    CHECK_CONTAINS(list_of(line).summary(), "1 skipped (1 resembling a problem)");
    const std::string_view text = line;
    CHECK_CONTAINS(message_of<InputError>([&] { empty_list().add_line(text, "here"); }), reason);
  }
}

TEST_CASE("commands that a shell chains over continued lines are each read") {
  const std::string apart = shown(list_of("MIOpenDriver conv -n 4 -F 1\nMIOpenDriver conv -n 8 -F 1\n"));
  for (const char* between : {" ;\\\n", "; \\\r\n  ", " && \\\n", " \\\n  && ", " \\\n; ", " \\\n && \\\n"}) {
    INFO(between);
    CHECK(shown(list_of(fmt::format("MIOpenDriver conv -n 4 \\\n -F 1{}conv -n 8 \\\n -F 1", between))) == apart);
  }
}

TEST_CASE("a faulty line is named by its file and number") {
  CHECK_CONTAINS(list_refusal_of("text\nconv \\\n -n 12x8\n"), "app.log:2: -n/--batchsize is '12x8'");
  CHECK_CONTAINS(list_refusal_of("conv -n 4\n  -c 8 -k 8\n"), "app.log:2: these flags belong to no command");
  CHECK_CONTAINS(list_refusal_of("MIOpenDriver conv -n 4 && MIOpenDriver conv -n 8"),
                 "app.log:1: the line holds a second");
  CHECK_CONTAINS(list_refusal_of("MIOpenDriver conv2d -n 4"), "did you mean 'conv'?");
  CHECK_CONTAINS(list_refusal_of("3-32-32-3x3-32-30-30-4-0x0-1x1-1x1-0-NCHW"), "is not a find key");
  CHECK_CONTAINS(list_refusal_of(fmt::format("{} 12", small_key)), "'12' follows the find key");
  CHECK_CONTAINS(list_refusal_of("rowsum rows=1"), "app.log:1: rowsum needs the field 'cols'");
  CHECK_CONTAINS(list_refusal_of("rowsum rows=1 col=2"), "no field 'col'; did you mean 'cols'?");
  CHECK_CONTAINS(list_refusal_of("rowsum rows=1 cols=2 rows=3"), "'rows' is given twice");
  CHECK_CONTAINS(list_refusal_of("rowsum rows=1, cols=2"), "'rows=1,' needs a value");
  CHECK_CONTAINS(list_refusal_of("rowsum rows = 1 cols=2"), "none around the =");
  CHECK_CONTAINS(list_refusal_of("\xFF\xFE"
                                 "c\0o\0n\0v\0"sv),
                 "iconv -f UTF-16");
}

TEST_CASE("a file with no problem is an error that says what it held") {
  CHECK_CONTAINS(list_refusal_of(""), "app.log: no problem from 0 lines");
  CHECK_CONTAINS(list_refusal_of("MIOpenDriver lrnfp16 -n 4"), "1 lrnfp16");
  CHECK_CONTAINS(message_of<InputError>([] { empty_list().add_file("absent.txt"); }), "absent.txt: cannot read it");
}

TEST_CASE("a line given alone must be a problem") {
  const auto refusal = [](std::string_view line) {
    return message_of<InputError>([&] { empty_list().add_line(line, "campaign.toml:3"); });
  };
  CHECK_CONTAINS(refusal("other a=1"), "campaign.toml:3: no solver is for a primitive called 'other'");
  CHECK_CONTAINS(refusal("hello"), "'hello' is not a problem");
  CHECK_CONTAINS(refusal("rowsum rows=1 cols=1\nrowsum rows=2 cols=2"), "several lines");
}

TEST_CASE("a batch size replaces n and the field called batch") {
  const ProblemList list = list_of(
      "conv -n 8 -F 1\n3-32-32-3x3-32-30-30-64-0x0-1x1-1x1-0-NCHW-FP32-F\nscale type=fp16 batch=9\nrowsum rows=1 "
      "cols=2",
      4);
  CHECK(shown(list) == fmt::format("2 {}\n1 scale batch=4 type=fp16\n1 rowsum rows=1 cols=2", small_key));
  CHECK(shown(list_of("conv -n 1 -f CHWN -F 1", 4)) == shown(list_of("conv -n 4 -f CHWN -F 1")));
  CHECK_CONTAINS(message_of<InputError>([] { empty_list(0); }), "the batch size is 0");
}

TEST_CASE("a dash reads standard input") {
  const ScratchFolder folder;
  write_file(folder.path() / "input", "conv -n 4 -F 1\nconv -n\n");
  const Descriptor original{dup(STDIN_FILENO)};
  dup2(Descriptor{folder.path() / "input", O_RDONLY}.get(), STDIN_FILENO);
  ProblemList list = empty_list();
  const std::string refusal = message_of<InputError>([&] { list.add_file("-"); });
  dup2(original.get(), STDIN_FILENO);
  CHECK_CONTAINS(refusal, "standard input:2: -n has no value");
  CHECK(shown(list) == fmt::format("1 {}", small_key));
}

TEST_CASE("the gemms that rocBLAS, hipBLASLt and TunableOp log become row-major problems") {
  for (const std::string_view line :
       {"[rank 0] ./rocblas-bench -f gemm_strided_batched_ex --transposeA T --transposeB N -m 5 -n 6 -k 7 --alpha 1 "
        "--a_type bf16_r --lda 7 --b_type bf16_r --beta 0 --c_type bf16_r --d_type bf16_r --batch_count 3",
        "hipblaslt-bench --api_method c -m 5 -n 6 -k 7  --alpha 1.000000 --beta 0.000000 --transA T --transB N "
        "--batch_count=3 --any_stride -r bf16_r --activation_type none \r",
        "GemmStridedBatchedTunableOp_BFloat16_TN,tn_5_6_7_B_3_ld_7_7_5,Gemm_Rocblas_12,0.01"}) {
    CHECK(shown(list_of(line)) == "1 gemm batch=3 m=6 n=5 k=7 trans_a=0 trans_b=1 alpha=1 beta=0 dtype=bf16");
  }
  const ProblemList mixed = list_of(
      "Validator,PT_VERSION,2.4.0\nGemmTunableOp_float_NN,nn_1_2_3\nScaledGemmTunableOp_Float8_e4m3fn_TN,tn_1_2_3\n"
      "rocblas-bench -f gemv -m 1 -n 2\nrocblas-bench -f gemm -m 0 -n 2 -k 3\n"
      "hipblaslt-bench -m 1 -n 2 -k 3 --a_type f16_r --d_type f32_r\n");
  CHECK(mixed.problems().size() == 1);
  CHECK_CONTAINS(mixed.summary(),
                 "1 BLAS call of empty matrices, 2 BLAS call that is no plain gemm, 1 BLAS call with mixed");
  CHECK_CONTAINS(list_refusal_of("rocblas-bench -f gemm -m 4x -n 2 -k 3"), "app.log:1: m is '4x'");
}
