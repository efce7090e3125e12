#include <random>

#include "cli/launch/slurm.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "common/protocol/keys.h"
#include "tests/support/site.h"
#include "tests/support/test.h"

// What needs no Slurm. tests/system/slurm/check has the rest.
namespace tunefarm::test {
namespace {

// Never submits.
class LoginNode : public Site {
 public:
  LoginNode() : Site{Store::own} { write_key_file(key, {"test", make_key_pair(), make_key_pair().public_key}); }

  Result print(Arguments arguments) {
    arguments.insert(arguments.begin(), {"launch", "slurm", "--print"});
    return run(arguments);
  }

  std::string script(const Arguments& arguments) {
    const Result result = print(arguments);
    INFO(result.err);
    REQUIRE(result.status == 0);
    return result.out;
  }

  std::string key = folder() / "key";
  std::string out = folder() / "out";
  std::string campaign = source_path("examples/rowsum/campaign.toml");
  std::string endpoint = "tcp://127.0.0.1:5555";
};

}  // namespace

TEST_CASE("any text reaches the job's command as the word that it was") {
  const ScratchFolder scratch;
  const fs::path folder = scratch.path() / "it's\n#SBATCH $HOME";
  fs::create_directory(folder);
  constexpr std::string_view alphabet = "'\"\\ \t\r\n$`(){};&|<>*?~#!=-%a\xC3\xA9";
  std::mt19937 random{9};
  slurm::Batch batch{.folder = folder, .command = {"printf", "%s\\0"}};
  std::string expected;
  for (int count = 0; count < 500; ++count) {
    std::string word(random() % 8, ' ');
    for (char& c : word) c = alphabet[random() % alphabet.size()];
    batch.command.push_back(word);
    expected += word + '\0';
  }
  write_file(scratch.path() / "script", slurm::script_of(batch));
  CHECK(run_to_end({.arguments = {"sh", scratch.path() / "script"}}).output == expected);
}

TEST_CASE("squeue's time left is read in each of its forms") {
  using namespace std::chrono_literals;
  CHECK(slurm::parse_time_left("0:59") == 59s);
  CHECK(slurm::parse_time_left("10:09:08") == 10h + 9min + 8s);
  CHECK(slurm::parse_time_left("7-00:00:01") == 168h + 1s);
  CHECK(slurm::parse_time_left("INVALID") == 0s);
  CHECK_FALSE(slurm::parse_time_left("UNLIMITED"));
  for (const char* text : {"", "NOT_SET", "1:2:3:4", "-1:00"}) {
    CHECK_CONTAINS(message_of([&] { slurm::parse_time_left(text); }), "is no time");
  }
}

TEST_CASE("the script has the user's options, and asks for a GPU only if it needs one and the user has not") {
  LoginNode node;
  const std::string whole = node.script({node.campaign, "--out", node.out, "--priority", "-3", "--allow-unverified",
                                         "--backend", "hip", "--", "-p", "a b", "--time=1:00"});
  for (const char* part : {"\n#SBATCH -p \"a b\"\n#SBATCH --time=1:00\ncd ", "--priority=-3", "--allow-unverified",
                           "#SBATCH --gres=gpu:1\n", "#SBATCH --requeue\n"}) {
    CHECK_CONTAINS(whole, part);
  }
  CHECK_FALSE(contains(whole, "--array"));
  CHECK_FALSE(contains(node.script({node.campaign, "--out", node.out, "--backend", "host"}), "gres"));

  node.environment.push_back("TUNEFARM_KEY=" + node.key);
  const std::string array = node.script({"--connect", node.endpoint, "--jobs", "20", "--miopen-prefix",
                                         "apptainer exec --rocm x.sif", "--", "--gpus-per-node=8"});
  CHECK_CONTAINS(array, "#SBATCH --array=1-20\n");
  CHECK_CONTAINS(array, "'--miopen-prefix=apptainer exec --rocm x.sif'");
  CHECK_CONTAINS(array, "--key=" + node.key);
  CHECK_FALSE(contains(array, "gres"));
}

TEST_CASE("sbatch is given no database password") {
  LoginNode node;
  const fs::path sbatch_double = node.folder() / "sbatch";
  write_file(sbatch_double, "#!/bin/sh\necho \"saw [$TUNEFARM_DB$PGPASSWORD] [$OTHER]\"\necho 7\n");
  fs::permissions(sbatch_double, fs::perms::owner_all);
  node.environment.insert(node.environment.end(), {"PATH=" + node.folder().string(), "PGPASSWORD=hunter2", "OTHER=kept",
                                                   "TUNEFARM_DB=postgresql://u:hunter2@/db"});
  const Result result = node.run({"launch", "slurm", "--connect", node.endpoint, "--key", node.key});
  CHECK(result.out == "7\n");
  CHECK_CONTAINS(result.err, "saw [] [kept]");
}

TEST_CASE("what would fail in the job is refused before it is submitted") {
  LoginNode node;
  const std::string& campaign = node.campaign;
  const std::vector<std::pair<Arguments, std::string>> cases{
      {{}, "either a campaign"},
      {{campaign, "--connect", node.endpoint}, "either a campaign"},
      {{campaign}, "--out"},
      {{"absent.toml", "--out", node.out}, "absent.toml"},
      {{"-", "--out", node.out}, "must be a file"},
      {{campaign, "--out", node.key}, "--out"},
      {{campaign, "--out", node.out, "--strategy", "lucky"}, "--strategy"},
      {{campaign, "--out", node.out, "--backend", "abacus"}, "--backend"},
      {{campaign, "--out", node.out, "--recording", "absent.csv"}, "absent.csv"},
      {{campaign, "--out", node.out, "--margin", "5"}, "--margin"},
      {{campaign, "--out", node.out, "--jobs", "2"}, "--jobs is for workers"},
      {{campaign, "--out", node.out, "--", "--array=1-2"}, "not in an array"},
      {{campaign, "--out", node.out, "--", "gpu"}, "'gpu' is not one"},
      {{campaign, "--out", node.out, "--backend", "host", "--", "--comment=a\nb"}, "line break"},
      {{source_path("examples/command/campaign.toml"), "--out", node.out}, "--allow-commands"},
      {{"--connect", node.endpoint}, "--key"},
      {{"--connect", node.endpoint, "--key", campaign}, "key file"},
      {{"--connect", "tcp://127.0.0.1", "--key", node.key}, "must end in a port"},
      {{"--connect", "tcp://127.0.0.1:*", "--key", node.key}, "the port that the coordinator logs"},
      {{"--connect", node.endpoint, "--key", read_file(node.key, 1000)}, "not by its content"},
      {{"--connect", "127.0.0.1:5555", "--key", node.key}, "tcp://HOST:PORT"},
      {{"--connect", node.endpoint, "--key", node.key, "--max-configs", "5"}, "--max-configs is for a campaign"}};
  for (const auto& [arguments, complaint] : cases) {
    INFO(join(arguments, " "));
    const Result result = node.print(arguments);
    CHECK(result.status == 2);
    CHECK(result.out.empty());
    CHECK_CONTAINS(result.err, complaint);
  }
}

}  // namespace tunefarm::test
