#include "search/recording/recording.h"

#include <zlib.h>

#include <set>

#include "common/base/random.h"
#include "tests/search/replay/recorded.h"

namespace tunefarm::test {
namespace {

std::string refusal(const std::string& text) {
  return message_of<InputError>([&] { recorded(text); });
}

const std::string cache_start = R"({"device_name": "NaN \" Infinity", "tune_params_keys": ["b", "a"], "cache": {)";

std::string t4_with(std::string_view unit, std::string_view results) {
  return fmt::format(R"({{"results": [{}], "metadata": {{"timeunit": "{}"}}}})", results, unit);
}

}  // namespace

TEST_CASE("a space of listed points has exactly those") {
  Random random{1};
  const Space product{{{"a", {1, 2, 3, 4, 5}}, {"b", {1, 2, 3, 4, 5, 6, 7}}}, {}, {}};
  for (int round = 0; round < 50; ++round) {
    std::vector<Space::Index> points(random.below(20));
    for (Space::Index& point : points) point = random.below(product.size());
    const std::set<Space::Index> distinct{points.begin(), points.end()};
    const Space space = product.only(points);
    CHECK(space.count(1000, 0) == distinct.size());
    CHECK(space.count(3, 0) == std::min<std::size_t>(3, distinct.size()));
    for (Space::Index index = 0; index <= space.size(); ++index) {
      const auto next = distinct.lower_bound(index);
      CHECK(space.is_valid(index) == distinct.contains(index));
      CHECK(space.skip_invalid(index) == (next == distinct.end() ? space.size() : *next));
    }
  }
}

TEST_CASE("a recording's axes ascend, and its space is its rows") {
  const Recording recording = recorded("N,F,T,time_ms\n128,0.5,half,3\n16,-1,float,2\n9,2.0,half,\n", "a_b.v2.csv");
  CHECK(recording.name() == "a_b.v2");
  CHECK(serialize(recording.axes()[0].values) == "9,16,128");
  CHECK(serialize(recording.axes()[1].values) == "-1,0.5,2.0");
  CHECK(serialize(recording.axes()[2].values) == "float,half");
  CHECK(recording.axes()[0].values[0].is_integer());
  const Space space = recording.space();
  CHECK(space.count(100, 0) == 3);
  for (const Recording::Row& row : recording.rows()) {
    CHECK(space.is_valid(space.find(row.config).value()));
    CHECK(recording.find(row.config) == &row);
  }
  CHECK(recording.find("9,2,half") == &recording.rows()[2]);
  for (const char* absent : {"9,0.5,half", "10,2,half", "9,2", "", "999,2,half"})
    CHECK(recording.find(absent) == nullptr);
  CHECK(recording.optimum()->config == "16,-1,float");
}

TEST_CASE("CSV is read as people save it") {
  for (const char* text : {
           "A,B,status,time_ms,compile_ms,samples_ms\n1,x,ok,2.5,7,2 3\n2,y,runtime_failed,,7,\n",
           "\xEF\xBB\xBF\"A\",\"B\",\"time_ms\"\r\n\"1\",\"x\",\"2.5\"\r\n\"2\",\"y\",\"\"\r\n\r\n,,\r\n",
           "Time_ms, A, Status, B\r2.5, 1, OK, \"x\"\r, 2, runtime_failed, y",
           "\nA,B,time_ms,,\n1,x,25e-1,,\n\n2,y,,,\n",
       }) {
    CAPTURE(text);
    CHECK(summary(recorded(text)) == "1,x=2.5 2,y=runtime_failed");
  }
}

TEST_CASE("bad CSV is refused with its line and cause") {
  CHECK_CONTAINS(refusal(""), "it has no configs");
  CHECK_CONTAINS(refusal("A;time_ms\n1;2\n"),
                 "space:1: the first line must name the parameters and time_ms, with commas");
  CHECK_CONTAINS(refusal("A,A,time_ms\n"), "A is named twice");
  CHECK_CONTAINS(refusal("A,time_ms,GFLOP/s\n"), "'GFLOP/s' is taken for a parameter");
  CHECK_CONTAINS(refusal(",A,time_ms\n0,1,2\n"), "space:2: column 1 has no name");
  CHECK_CONTAINS(refusal("A,time_ms\r\n1,2\r\n\r\n2,\"1,5\"\r\n"), "space:4: time_ms is '1,5'");
  CHECK_CONTAINS(refusal("A,time_ms\n\"1,024\",2\n"), "space:2: A is '1,024'");
  CHECK_CONTAINS(refusal("A,time_ms\n1,\"2\n"), "space:2: a quote is never closed");
  CHECK_CONTAINS(refusal("A,time_ms\n,2\n"), "space:2: A is empty");
  CHECK_CONTAINS(refusal("A,time_ms\n1,2\n1.0,3\n"), "space:3: line 2 has the same config");
  CHECK_CONTAINS(refusal("A,status,time_ms\n1,ok,\n"), "space:2: time_ms is ''");
  for (const std::string time : {"0", "-1", "nan", "inf"}) CHECK_CONTAINS(refusal("A,time_ms\n1," + time), "space:2: ");
  CHECK_CONTAINS(refusal(std::string{"\xFF\xFE\x41\0", 4}), "it is not UTF-8 text");

  std::string with_gflops = "A,B,time_ms,gflops\n";
  std::string with_notes = "A,B,time_ms,notes\n";
  std::string wide = "time_ms";
  for (int i = 0; i < 65; ++i) {
    with_gflops += fmt::format("{},{},{},{}\n", i / 8, i % 8, i + 1, 100.0 / (i + 1));
    with_notes += fmt::format("{},{},1,checked\n", i / 8, i % 8);
    wide += fmt::format(",P{}", i);
  }
  CHECK_CONTAINS(refusal(with_gflops), "the column gflops has 65 values in 65 rows");
  CHECK_CONTAINS(refusal(with_notes), "the column notes looks like a note");
  CHECK_CONTAINS(refusal("A,time_ms,gflops\n1,2,100.7\n2,3,66.1\n"), "the column gflops looks like");
  CHECK_CONTAINS(refusal(wide), "65 parameters, and the limit is 64");
}

TEST_CASE("a cache file is read with its old and new failures, plain or gzipped") {
  const std::string text = cache_start + R"(
"1,x": {"a": "x", "b": 1, "time": 2.5, "times": [2, 3], "compile_time": 7, "GFLOP/s": -Infinity},
"2,x": {"a": "x", "b": 2, "time": "CompilationFailedConfig"},
"3,x": {"a": "x", "b": 3, "__error__": "RuntimeFailedConfig", "times": [1]},
"4,x": {"a": "x", "b": 4, "time": "InvalidConfig"},
"5,x": {"a": "x", "b": 5, "__error__": "InvalidConfig"},
"6,x": {"a": "x", "b": 6, "time": NaN},
"7,x": {"a": "x", "b": 7, "time": Infinity},
"8,NaN": {"a": "NaN", "b": 8, "time": 1, "__error__": "ErrorConfig"}}})";
  const ScratchFolder folder;
  gzFile file = gzopen((folder.path() / "k.cache.json.gz").c_str(), "wb");
  REQUIRE(gzputs(file, text.c_str()) > 0);
  REQUIRE(gzclose(file) == Z_OK);
  const Recording recording{folder.path() / "k.cache.json.gz"};
  CHECK(recording.name() == "k");
  CHECK(summary(recording) ==
        "1,x=2.5 2,x=compile_failed 3,x=runtime_failed 6,x=runtime_failed 7,x=runtime_failed 8,NaN=runtime_failed");
  CHECK(recording.rows()[0].compile_time == Millis{7});
  CHECK(serialize(recording.axes()[0].values) == "1,2,3,6,7,8");
  CHECK(summary(recorded(text)) == summary(recording));
  CHECK(summary(recorded(R"({"cache": {"1": {"a": true, "time": 2}}, "tune_params_keys": ["a"]})")) == "1=2");
}

TEST_CASE("a cache file that is cut off anywhere gives its complete entries") {
  std::string text = cache_start;
  std::vector<std::size_t> ends;
  for (int b = 0; b < 3; ++b) {
    text += fmt::format(
        "\n\"{0},x\": {{\"b\": {0}, \"a\": \"x\", \"time\": 1.5e-02, \"m\": [NaN, -Infinity, null, {{}}, \"\\\"\"]}}",
        b);
    ends.push_back(text.size());
    text += b < 2 ? "," : "}\n}";
  }
  for (std::size_t size = cache_start.size(); size <= text.size(); ++size) {
    const std::string cut = text.substr(0, size);
    CAPTURE(cut);
    const auto complete = std::ranges::count_if(ends, [&](std::size_t end) { return end <= size; });
    if (complete == 0) {
      CHECK_CONTAINS(refusal(cut), "it has no configs");
    } else {
      CHECK(std::ssize(recorded(cut).rows()) == complete);
    }
  }
  // Damage in the middle is no interruption.
  CHECK_CONTAINS(refusal(std::string{text}.erase(ends[1], 1)), "space:4: it is not JSON");
  CHECK_CONTAINS(refusal(text.erase(ends[1] - 1, 1)), "the entry \"1,x\" has another inside it");
}

TEST_CASE("a T4 file is read in any unit, with both forms of failure") {
  constexpr auto results = R"(
{"configuration": {"b": 1, "a": 0.5}, "invalidity": "correct", "times": {"compilation": 4},
 "measurements": [{"name": "energy", "value": 9, "unit": "J"}, {"name": "time", "value": 2000, "unit": ""}]},
{"configuration": {"a": 0.5, "b": 2}, "invalidity": "compile", "correctness": 0,
 "measurements": [{"name": "time", "value": "CompilationFailedConfig"}]},
{"configuration": {"b": 3, "a": 0.5}, "invalidity": "runtime", "correctness": 1,
 "measurements": [{"name": "__error__", "value": ""}]},
{"configuration": {"b": 4, "a": 0.5}, "invalidity": "constraints"},
{"configuration": {"b": 5, "a": 0.5}, "invalidity": "correct", "times": {"runtimes": [1000, 3000]}},
{"configuration": {"b": 6, "a": 0.5}, "invalidity": "timeout"},
{"configuration": {"b": 6, "a": 0.5}, "invalidity": "correct", "measurements": [{"name": "time", "value": 3, "unit": "s"}]})";
  for (const auto& [unit, time] : {std::pair{"milliseconds", "2000"},
                                   {"miliseconds", "2000"},
                                   {"Microseconds", "2"},
                                   {"nanoseconds", "0.002"},
                                   {"seconds", "2000000"}}) {
    CHECK(summary(recorded(t4_with(unit, results))) ==
          fmt::format("1,0.5={0} 2,0.5=compile_failed 3,0.5=runtime_failed 5,0.5={0} 6,0.5=3000", time));
  }
  CHECK(recorded(t4_with("seconds", results)).rows()[0].compile_time == Millis{4000});
  CHECK_CONTAINS(refusal(t4_with("cycles", results)), "the time unit is \"cycles\"");
  CHECK_CONTAINS(refusal(t4_with("ms", results).substr(0, 300)), "the file ends before its JSON does");
}

TEST_CASE("bad JSON recordings are refused with the entry and the cause") {
  const std::string first = R"({"configuration": {"a": 1}, "invalidity": "compile"}, )";
  CHECK_CONTAINS(refusal("[1, [2]]"), "it has neither \"cache\"");
  CHECK_CONTAINS(refusal(std::string(1000, '[')), "nested more than 32 deep");
  CHECK_CONTAINS(refusal(R"({"cache": {}})"), "tune_params_keys must list");
  CHECK_CONTAINS(refusal(cache_start + R"("k": 3}})"), "the entry \"k\": it must be an object");
  CHECK_CONTAINS(refusal(cache_start + R"("k": {"a": 1, "time": 1}}})"), "the entry \"k\": it has no value for b");
  CHECK_CONTAINS(refusal(cache_start + R"("k": {"a": 1, "b": [1], "time": 1}}})"), "b is [1]");
  CHECK_CONTAINS(refusal(cache_start + R"("k": {"a": 1, "b": 1}}})"), "neither time nor __error__");
  CHECK_CONTAINS(refusal(cache_start + R"("k": {"a": 1, "b": 1, "time": "2"}}})"), "\"2\" is neither a time");
  CHECK_CONTAINS(refusal(t4_with("ms", first + R"({"configuration": {"a": 2}})")), "result 2: invalidity is null");
  CHECK_CONTAINS(refusal(t4_with("ms", first + R"({"configuration": {"a": 2, "b": 1}, "invalidity": "compile"})")),
                 "result 2: it has 2 parameters, and the first has 1");
}

TEST_CASE("written T4 is read back, and every fault stays in the space") {
  T4Document document{"p \"n\"=1", "S", "host", {"Z", "A", "T"}};
  document.results.push_back({{-1, 0.1, "half"}, std::nullopt, Millis{1.0 / 3}, {Millis{0.25}, Millis{0.5}}});
  const int faults = static_cast<int>(enum_names(Fault{}).size());
  for (int fault = 0; fault < faults; ++fault)
    document.results.push_back({{fault, 2.0, "float"}, static_cast<Fault>(fault)});
  const std::string text = t4_text(document);
  CHECK_CONTAINS(text, R"("configuration":{"Z":-1,"A":0.1,"T":"half"},"times":{"runtimes":[0.25,0.5]})");
  const Recording recording = recorded(text);
  CHECK(std::ssize(recording.rows()) == faults + 1);
  CHECK(recording.optimum()->time == Millis{1.0 / 3});
  CHECK_CONTAINS(summary(recording), "-1,0.1,half=0.333333333 0,2.0,float=compile_failed 1,2.0,float=runtime_failed");

  // A solver with no parameters has one config.
  CHECK(recorded(t4_text({.results = {{.time = Millis{2}}}})).find("")->time == Millis{2});
}

TEST_CASE("a real recording is the same as CSV, as a cache file and as T4") {
  const fs::path folder = shared_data("spaces");
  if (skipped_without(folder / "samples")) return;
  const Recording csv{folder / "convolution_milo_A100.csv.gz"};
  REQUIRE(csv.rows().size() == 4362);
  CHECK(csv.space().size() == 10240);
  for (const char* name : {"convolution_milo_A100.cache.json.gz", "convolution_milo_A100.t4.json.gz"}) {
    const Recording other{folder / "samples" / name};
    CHECK(other.name() == csv.name());
    CHECK(std::ranges::equal(other.axes(), csv.axes(),
                             [](auto& a, auto& b) { return a.name == b.name && a.values == b.values; }));
    CHECK(std::ranges::equal(other.rows(), csv.rows(), [](auto& a, auto& b) {
      return a.config == b.config && a.status == b.status && a.time == b.time &&
             std::abs((a.compile_time - b.compile_time).count()) < 0.06;
    }));
  }
}

}  // namespace tunefarm::test
