#include "tests/coordinator/scheduling/test_farm.h"
#include "tests/support/test.h"

namespace tunefarm::test {

TEST_CASE("any trusted worker compiles Triton's configs for a device, whatever compiler it has itself") {
  TestFarm farm;
  write_file(farm.folder() / "kernel.py", "");
  write_file(farm.folder() / "solver.toml", R"(format = 1
id = "scale"
algorithm = "triton"
triton = "kernel.py:launch"
python = { packages = ["triton==3.6.0"] }
params = [{ name = "BLOCK", values = [1, 2] }]
primitive = { name = "scale", fields = ["n"], inputs = "kernel.py:inputs", agreement = true }
)");
  write_file(farm.folder() / "campaign.toml",
             "solvers = ['solver.toml']\nproblems = ['scale n=1']\nstrategy = 'random'");
  farm.enqueue(client::InputOptions{.input = farm.folder() / "campaign.toml"}.load());
  farm.ask("gpu", message::Hello{"gpu", "node", {"hiprtc", "rt"}, {{farm.target, "gpu"}}, true});
  farm.ask("trusted", message::Hello{"trusted", "node", {"no compiler", ""}, {}, true});
  farm.join("untrusted", false, "hiprtc");
  CHECK_FALSE(farm.claim("untrusted", message::Wish::compile));
  CHECK_FALSE(farm.claim("gpu", message::Wish::measure_compiled));

  const message::Job job = farm.claim("trusted", message::Wish::compile).value();
  REQUIRE(job.kind == message::JobKind::compile);
  message::Report report{.lease = job.lease, .end = message::JobEnd::done};
  for (const std::string& config : job.shards[0].configs) report.compiled.push_back({job.shards[0].search, config});
  CHECK(farm.send("trusted", report) == message::Verdict::accepted);
  CHECK(farm.claim("gpu", message::Wish::measure_compiled).value().shards[0].configs == job.shards[0].configs);
}

}  // namespace tunefarm::test
