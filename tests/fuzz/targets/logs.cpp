#include "common/base/text.h"
#include "miopen/logs/problem_list.h"
#include "spec/problem/conv_keys.h"
#include "tests/fuzz/targets/targets.h"

namespace tunefarm::fuzz {
namespace {

ProblemList empty_list() { return {{{"rowsum", {"rows", "cols"}}}, std::nullopt}; }

bool read_log(std::string_view input) {
  ProblemList list = empty_list();
  const auto read = [&] {
    list.add_file(scratch_file("input.log", input));
    return list.problems().size();
  };
  if (!accepts(read)) return false;
  for (const WeightedProblem& each : list.problems()) {
    const Problem& problem = each.problem;
    expect(Problem::from_key(problem.key).fields == problem.fields, "a key holds its whole problem");
    ProblemList again = empty_list();
    again.add_line(problem.key, "key");
    expect(again.problems().at(0).problem.key == problem.key, "a key is a line for its own problem");
    if (problem.primitive == conv_name) from_perf_key(perf_key(from_find_key(problem.key)));
  }
  return true;
}

Seeds log_seeds() {
  Seeds seeds{
      "\xEF\xBB\xBF# tag: a, b\r\nrowsum rows=512 cols=1024 # note\r\nstep 3 loss=0.5\r\n",
      ("MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver convfp16 -n 8 -c 4 -H 9 -W 9 -k 6 -y 3 -x 3 -p 1 "
       "-q 1 -u 2 -v 2 -l 1 -j 1 --fil_layout NHWC -m trans -g 2 -F 1 -t 1\n"),
      "conv\u00A0\u2013n 2\nmiopenConvolutionForward: ./bin/MIOpenDriver conv -n 8 -c 4 -H\n 9 -m conv -g 1 -t 1\n",
      "conv -c 4 -k 6 -p 1 -q 1 -u 2 -v 2 -l 1 -j 1 --in_layout NHWC -m conv -g 2 -F 0 ;\\\nconv -n 2 -F 1\n",
      "$ A=1 MIOpenDriver conv -_ 3 -! 4 -@ 2 -n 1 -c 2 -H 5 -W 5 \\\n> -k 2 -y 1 -x 1 -m trans -F 1 2>&1 | tee log\n",
      "8-4-5-3x2-6-7-11-2-1x0-2x2-1x2-0-NHWC-NCHW-CHWN-INT32INT8FP8-B_g2_cxTF32=A:1,0,B\n",
      "MIOpenDriver gemm -m 8 -n 8 -k 8\nMIOpenDriver bnorm -n 2 -c 3 -H 4 -W 4 -m 1 -F 1\n",
      "MIOpenDriver pool -n 2 -c 3 -H 8 -W 8 -y 2 -x 2 -m max\nMIOpenDriver activ -n 2 -c 3 -H 4 -W 4 -m 3\n"};
  const std::string list = content_of(example_path("every_solver.txt"));
  for (const std::string_view line : split(list, '\n')) {
    if (!line.empty() && !line.starts_with('#')) seeds.emplace_back(line);
  }
  return seeds;
}

}  // namespace

const FuzzTarget logs{"logs", read_log, log_seeds};

}  // namespace tunefarm::fuzz
