#include "spec/problem/builtin.h"

#include "common/base/text.h"
#include "miopen/logs/problem_list.h"
#include "spec/solver/manifest.h"
#include "tests/support/test.h"

using namespace tunefarm;
using namespace tunefarm::test;

namespace {

ProblemList read_list(std::string_view text, std::optional<std::int64_t> batch = {},
                      const std::vector<std::string>& tags = {}) {
  const ScratchFolder folder;
  write_file(folder.path() / "app.log", text);
  ProblemList list{{}, batch};
  list.add_file(folder.path() / "app.log", tags);
  return list;
}

std::string keys_from(std::string_view text, std::optional<std::int64_t> batch = {}) {
  const ProblemList list = read_list(text, batch);
  std::vector<std::string> keys;
  for (const WeightedProblem& entry : list.problems()) keys.push_back(entry.problem.key);
  return join(keys, "\n");
}

}  // namespace

TEST_CASE("keys have every field, in order, and read back as themselves") {
  for (const auto& [line, key] : {
           std::pair{"MIOpenDriver gemm",
                     "gemm batch=1 m=256 n=256 k=256 trans_a=0 trans_b=0 alpha=1 beta=0 dtype=fp32"},
           {"bnormfp16 -m 1",
            "bnorm batch=32 c=3 d=1 h=32 w=32 layout=NCHW mode=spatial direction=training dtype=fp16"},
           {"pool -F 1",
            "pool batch=100 c=3 d=1 h=32 w=32 win_d=1 win_h=3 win_w=3 pad_d=0 pad_h=0 pad_w=0 stride_d=1 stride_h=1 "
            "stride_w=1 layout=NCHW mode=max direction=forward dtype=fp32"},
           {"activ -F 2 -m 8 -A 0.01",
            "activ batch=100 c=3 h=32 w=32 mode=leaky_relu alpha=0.01 beta=1 gamma=1 direction=backward dtype=fp32"},
       }) {
    CHECK(keys_from(line) == key);
    CHECK(keys_from(key) == key);
    CHECK(Problem::from_key(key).fields == read_list(line).problems().front().problem.fields);
  }
}

TEST_CASE("gemm, bnorm, pool and activ commands mean what MIOpenDriver runs") {
  for (const auto& [command, fields] : {
           std::pair{"gemmfp16 -m 2 -n 3 -k 4 -b 5 -u 1 -A 2.0 -B .5",
                     "gemm batch=5 m=2 n=3 k=4 trans_a=1 alpha=2 beta=0.5 dtype=fp16"},
           {"gemm -m 2 -n 3 -k 4 -u 1 -C 1", "gemm m=3 n=2 k=4 trans_b=1"},
           {"bnormbfp16fp32 -n 2 -D 4 -H 5 -W 6 --layout ndhwc --forw 2 -s 1 -I 0",
            "bnorm batch=2 c=3 d=4 h=5 w=6 layout=NHWC mode=per_activation direction=inference dtype=bf16"},
           {"bnorm -n 1 -m 1 --forw 0 -b 1 -r 1", "bnorm c=3 h=32 w=32 direction=backward"},
           {"bnorm -n 1 -m 1 -F 1 -b 1", "bnorm c=3 h=32 w=32\nbnorm c=3 h=32 w=32 direction=backward"},
           {"pool -n 1 -c 2 -H 8 -W 9 -y 2 -v 4 -u 5 -q 1 -m avg -F 1",
            "pool c=2 h=8 w=9 win_h=2 win_w=3 stride_h=4 stride_w=5 pad_w=1 mode=avg"},
           {"pool -M 0 --input 1x2x8x9,144x72x9x1",
            "pool c=2 h=8 w=9 win_h=3 win_w=3\npool c=2 h=8 w=9 win_h=3 win_w=3 direction=backward"},
           {"pool --input 1x2x8x9,7x1x18x2 -F 2", "pool c=2 h=8 w=9 win_h=3 win_w=3 layout=NHWC direction=backward"},
           {"poolfp16 -W 1x2x7x8x9,NDHWC -Z 2 -o 1 -s 3 -m avg_in -F 1",
            "pool c=2 d=7 h=8 w=9 win_d=2 win_h=3 win_w=3 pad_d=1 stride_d=3 layout=NHWC mode=avg_in dtype=fp16"},
           {"activ -n 1 -m 3 -A 0 -B 0 -G 0", "activ c=3 h=32 w=32\nactiv c=3 h=32 w=32 direction=backward"},
       }) {
    CHECK(keys_from(command) == keys_from(fields));
  }
  CHECK(keys_from("gemm -b 9\ngemm m=256 n=256 k=256", 4) == keys_from("gemm -b 4"));
}

TEST_CASE("values that a built-in primitive does not define are refused") {
  for (const auto& [line, reason] : {
           std::pair{"gemm m=-1 n=1 k=1", "app.log:1: m is '-1'; write a whole number from 1"},
           {"gemm m=1.5 n=1 k=1", "m is '1.5'"},
           {"gemm m=1 n=1", "needs the field 'k'"},
           {"gemm m=1 n=1 k=1 transa=1", "did you mean 'trans_a'?"},
           {"gemm m=1 n=1 k=1 trans_a=2", "from 0 to 1"},
           {"gemm m=1 n=1 k=1 dtype=half", "one of fp32, fp16, bf16"},
           {"gemm m=1 n=1 k=1 alpha=1e60", "FP32 can hold"},
           {"gemm -A nan", "-A/--alpha is 'nan'"},
           {"gemm -b 9999999 -m 9999999", "over 2^48"},
           {"gemm -m 4\n -k 8", "app.log:2: these flags belong to no command"},
           {"bnorm -F 3", "from 0 to 2"},
           {"bnorm -L CHWN", "write NCHW"},
           {"pool -p 3", "only padding"},
           {"pool -H 2", "make the window smaller"},
           {"pool --input 2x3x4", "write NxCxHxW"},
           {"pool --input 2x3x4x5 -n 8", "already gives the whole shape"},
           {"activ -m 11", "from 0 to 10"},
       }) {
    const std::string_view text = line;
    CHECK_CONTAINS(message_of<InputError>([&] { keys_from(text); }), reason);
  }
}

TEST_CASE("commands that no primitive computes are counted with the reason") {
  CHECK(read_list("bnorm -f 3\npool --input 2x2x8x8,999x64x8x1\ngemmint8 -m 1\nstep batch=3\npool size=4").summary() ==
        "no problem from 5 lines: 0 used, 0 repeated, 5 skipped (3 for operations that are not tuned: 1 bnorm with a "
        "fused activation, 1 gemmint8, 1 pool on a tensor that is not packed NCHW or NHWC; 1 resembling a problem; 1 "
        "of other text)");
}

TEST_CASE("the built-in fields are those of the manifests, and a user's primitive may take the name") {
  for (const auto& solver : builtin_solvers()) {
    const Primitive& primitive = solver->primitive;
    if (primitive.name != "conv") CHECK(builtin_fields().at(primitive.name) == primitive.fields);
  }
  ProblemList list{{{"gemm", {"size"}}}, {}};
  list.add_line("gemm size=0", "here");
  CHECK(list.problems().front().problem.key == "gemm size=0");
}

TEST_CASE("a problem gets every tag under which it is seen") {
  ProblemList list = read_list(
      "gemm -m 1\n# tag: vgg16, old\ngemm -m 2\n#Tag:resnet50 # v1.5\ngemm -m 2\ngemm -m 3\n# tag:\ngemm -m 4", {},
      {"all"});
  list.add_line("gemm -m 1", "here", std::vector<std::string>{"extra"});
  list.add_line("gemm -m 5", "here");
  std::vector<std::string> shown;
  for (const WeightedProblem& entry : list.problems()) shown.push_back(join(entry.tags, " "));
  CHECK(join(shown, "|") == "all extra|all old resnet50 vgg16|all resnet50|all|");
  CHECK_CONTAINS(message_of<InputError>([] { read_list("\n# tag: my model"); }),
                 "app.log:2: 'my model' cannot be a tag");
}
