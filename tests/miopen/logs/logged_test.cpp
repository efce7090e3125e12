// Logs as MIOpen writes them. keys-3.4.tsv was recorded from the real library by tests/miopen/real/check-keys.

#include <set>

#include "common/base/random.h"
#include "common/base/text.h"
#include "miopen/logs/problem_list.h"
#include "spec/problem/conv_keys.h"
#include "tests/support/test.h"

using namespace tunefarm;
using namespace tunefarm::test;

namespace {

using Keys = std::vector<std::string>;

constexpr std::string_view prefix = "MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver ";

struct RecordedCall {
  std::string key;
  std::string line;
};

std::vector<RecordedCall> calls_in(const fs::path& path) {
  std::vector<RecordedCall> calls;
  for_each_line(path, [&](std::string_view line, long) {
    const std::string_view key = take_field(line, '\t');
    calls.push_back({std::string{key}, std::string{line}});
  });
  return calls;
}

std::vector<RecordedCall> recorded_calls() { return calls_in(source_path("tests/miopen/logs/keys-3.4.tsv")); }

ProblemList read_log(std::string_view text, std::optional<std::int64_t> batch = {}) {
  const ScratchFolder folder;
  write_file(folder.path() / "app.log", text);
  ProblemList list{{}, batch};
  list.add_file(folder.path() / "app.log");
  return list;
}

Keys keys_in(std::string_view text, std::optional<std::int64_t> batch = {}) {
  const ProblemList list = read_log(text, batch);
  if (list.empty()) return {};
  return strings_of(list.problems(), [](const WeightedProblem& each) { return each.problem.key; });
}

std::string logged(int n, int k = 8) {
  return fmt::format(
      "{}conv -n {} -c 8 -H 20 -W 20 -k {} -y 3 -x 3 -p 1 -q 1 -u 1 -v 1 -l 1 -j 1 -m conv -g 1 -F 1 -t 1", prefix, n,
      k);
}

// `count` recorded lines of one process.
std::string rank_log(Random& random, const std::vector<RecordedCall>& calls, int rank, int count) {
  std::string log;
  while (count > 0) {
    const std::string& line = calls[random.below(calls.size())].line;
    if (!line.starts_with("MIOpen(HIP)")) continue;
    if (random.below(4) == 0) log += fmt::format("step {} loss=0.5\n", count);
    log += fmt::format("{}{}\n", rank % 2 == 0 ? "" : fmt::format("[rank{}]: ", rank), line);
    --count;
  }
  return log;
}

void require_nothing_new(const std::string& clean, const std::string& damaged) {
  const Keys known = keys_in(clean);
  for (const std::string& key : keys_in(damaged)) {
    CAPTURE(damaged, key);
    REQUIRE(std::ranges::count(known, key) == 1);
  }
}

}  // namespace

TEST_CASE("recorded calls give the keys that MIOpen 3.4 looked up") {
  const std::vector<RecordedCall> calls = recorded_calls();
  REQUIRE(calls.size() > 150);
  for (const auto& [key, line] : calls) {
    CAPTURE(line);
    const Keys keys = keys_in(line);
    CHECK(std::ranges::count(keys, key) == 1);
    CHECK((keys.size() == 1 || (keys.size() == 2 && contains(line, "-m trans"))));
    CHECK(find_key(from_find_key(key)) == key);
    CHECK(find_key_for(perf_key(from_find_key(key))).has_value());
  }
}

TEST_CASE("another application's calls give exactly the keys that MIOpen 3.4 looked up") {
  const fs::path path = shared_data("miopen/logged-keys-3.4.tsv");
  if (skipped_without(path)) return;
  const std::vector<RecordedCall> calls = calls_in(path);
  REQUIRE(calls.size() == 175);
  CHECK(keys_in(join(strings_of(calls, &RecordedCall::line), "\n")) == strings_of(calls, &RecordedCall::key));
}

TEST_CASE("a transposed call's -k is for one group in a log, and for all on a command line") {
  const std::string command =
      "conv -n 2 -c 4 -H 5 -W 5 -k 6 -y 1 -x 1 -p 0 -q 0 -u 1 -v 1 -l 1 -j 1 -m trans -g 2 -F 1 -t 1";
  const Keys as_logged{"4-5-5-1x1-12-5-5-2-0x0-1x1-1x1-0-NCHW-FP32-B_g2"};
  CHECK(keys_in(std::string{prefix} + command) == as_logged);
  CHECK(keys_in("./bin/MIOpenDriver " + command) == as_logged);
  CHECK(keys_in("MIOpenDriver " + command) == Keys{"4-5-5-1x1-6-5-5-2-0x0-1x1-1x1-0-NCHW-FP32-B_g2"});
}

TEST_CASE("output padding is guessed unless the log or the user tells it") {
  const std::string call = fmt::format(
      "{}conv -n 2 -c 4 -H 5 -W 5 -k 6 -y 3 -x 3 -p 1 -q 1 -u 2 -v 2 -l 1 -j 1 -m trans -g 1 -F 1 -t 1", prefix);
  const auto key = [](int height, int width, int n = 2) {
    return fmt::format("4-5-5-3x3-6-{}-{}-{}-1x1-2x2-1x1-0-NCHW-FP32-B", height, width, n);
  };
  CHECK(keys_in(call) == Keys{key(10, 10), key(9, 9)});
  CHECK(keys_in(call + " -Y 1") == Keys{key(10, 9)});
  const std::string told =
      fmt::format("{0}\nMIOpen(HIP): Info2 [FindRecordUnsafe] Looking for key {1} in cache for file \"a\"\n{0}\n", call,
                  key(9, 10));
  CHECK(keys_in(told) == Keys{key(9, 10)});
  CHECK(keys_in(told, 7) == Keys{key(9, 10, 7)});
  CHECK(read_log(told).problems().at(0).weight == 2);
}

TEST_CASE("a logged line that is cut anywhere is skipped and counted") {
  for (const std::string_view line : names(
           "MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver convfp16 -n 16 -c 32 -H 20 -W 20 -k 32 -y 3 -x "
           "3 "
           "-p 1 -q 1 -u 1 -v 1 -l 1 -j 1 --in_layout NHWC -m conv -g 16 -F 2 -t 1",
           "miopenConvolutionForward: ./bin/MIOpenDriver conv -n 16 -c 32 -H 20 -W 20 -k 32 -y 3 -x 3 -p 1 -q 1 -u 1 "
           "-v 1 -l 1 -j 1 -m conv -g 16 -t 1",
           "./bin/MIOpenDriver conv -n 16 -c 32 -H 20 -W 20 -k 32 -y 3 -x 3 -p 1 -q 1 -u 1 -v 1 -l 1 -j 1 -m conv -g "
           "16 -F 2 -t 1",
           "MIOpen(HIP): Command [LogCmdBNorm] ./bin/MIOpenDriver bnormfp16 -n 16 -c 32 -H 20 -W 20 -m 1 --forw 0 -b 1 "
           "-r 1 --layout NHWC",
           "MIOpen(HIP): Command [Pooling_logging_cmd] ./bin/MIOpenDriver poolfp16 -M 0 --input 2x4x20x20,1600x1x80x4 "
           "-y 2 -x 2 -p 0 -q 0 -v 2 -u 2 -m avg_in -F 2 -t 1",
           "MIOpen(HIP): Command [LogCmdActivation] ./bin/MIOpenDriver activ -n 16 -c 32 -H 20 -W 20 -m 8 --forw 2 "
           "-A 0.25 -B 0 -G 0",
           "./rocblas-bench -f gemm_ex --transposeA T --transposeB N -m 50 -n 60 -k 70 --alpha 2 --a_type f16_r --lda "
           "70 "
           "--b_type f16_r --ldb 70 --beta 1 --c_type f16_r --ldc 50 --d_type f16_r --ldd 50 --compute_type f32_r",
           "GemmTunableOp_Half_TN,tn_40_24_56_ld_56_56_40")) {
    const Keys clean = keys_in(line);
    REQUIRE(!clean.empty());
    for (std::size_t length = 1; length < line.size(); ++length) {
      const std::string log = fmt::format("{}\n{}", line, line.substr(0, length));
      CAPTURE(log);
      REQUIRE(keys_in(log) == clean);
      REQUIRE(contains(read_log(log).summary(), "from 2 lines"));
    }
  }
}

TEST_CASE("whole calls are read from a damaged log") {
  const std::string cut = logged(1).substr(0, 80);
  const std::string whole = fmt::format("{}\n{}\n{}\n", logged(2), logged(3), logged(4));
  for (const std::string& log : {
           fmt::format("{}{}\n\n{} 42%|###   | 5/12\n", logged(2), logged(3), logged(4)),
           fmt::format("{}\n{}", cut, whole),
           fmt::format("{}{}\n{}\n{}", cut, logged(9), logged(1).substr(80), whole),
           fmt::format("conv -g 1 -F 1 -t 1\n{}", whole),
           fmt::format("{}{}{}\n", std::string(9, '\0'), whole, std::string(9, '\0')),
       }) {
    CAPTURE(log);
    CHECK(keys_in(log) == keys_in(whole));
  }
  CHECK_CONTAINS(read_log(whole + cut).summary(), "3 used, 0 repeated, 1 skipped (1 damaged)");
  CHECK_CONTAINS(message_of<InputError>([&] { ProblemList{{}, {}}.add_line(cut, "here"); }), "cut short");
}

TEST_CASE("a splice that looks whole is not believed, but a call that comes again is") {
  const std::string first = logged(1, 16);
  const std::string second = logged(2, 32);
  const std::size_t middle = first.find(" -k");
  const std::string log = fmt::format("{0}{1}\n{2}\n{2}\n{3}{4}\n{5}\n", first.substr(0, middle), logged(3), logged(4),
                                      second.substr(0, middle), first.substr(middle), second.substr(middle));
  CHECK(keys_in(log) == keys_in(logged(4)));
}

TEST_CASE("logs that are cut and run into each other at random give no problem that the clean ones lack") {
  const std::vector<RecordedCall> calls = recorded_calls();
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    std::vector<std::string> ranks;
    for (int rank = 0, count = 2 + static_cast<int>(random.below(3)); rank < count; ++rank)
      ranks.push_back(rank_log(random, calls, rank, 6));
    const std::string clean = join(ranks, "");

    std::string cut;
    for (const std::string_view line : split(clean, '\n')) {
      cut += line.substr(0, random.below(3) == 0 ? random.below(line.size() + 1) : line.size());
      if (random.below(3) != 0) cut += '\n';
    }
    require_nothing_new(clean, cut);

    std::string mixed;
    const std::uint64_t longest_write = std::array{60, 300, 900}.at(seed % 3);
    while (!ranks.empty()) {
      std::string& rank = ranks[random.below(ranks.size())];
      const std::size_t size = 16 + random.below(longest_write);
      mixed += rank.substr(0, size);
      rank.erase(0, size);
      std::erase(ranks, "");
    }
    require_nothing_new(clean, mixed);
  }
}
