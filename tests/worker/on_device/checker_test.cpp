#include "worker/verify/on_device/checker.h"

#include <cstdlib>

#include "tests/support/test.h"
#include "worker/agent/steps.h"
#include "worker/backends/host/device/host_device.h"
#include "worker/backends/opencl/driver/device.h"
#include "worker/verify/comparison.h"
#include "worker/verify/elements.h"

namespace tunefarm::executor {
namespace {

const Pulse no_pulse = [] {};

Compiled code_for(const Target& target) {
  const ScratchFolder scratch;
  worker::ExecutorProcess process{worker::executor_command({target.backend}, scratch.path())};
  const std::atomic<bool> never{false};
  auto result = worker::compile(process, Checker::request_for(target), std::chrono::minutes{2}, never);
  if (const auto* rejection = std::get_if<Rejection>(&result)) throw Error{"{}", rejection->log};
  return std::get<Compiled>(std::move(result));
}

Memory drawn(const Tensor& tensor, Random& random) {
  Memory values{tensor.bytes()};
  const double scale = size_of(tensor.type) > 1 && is_floating(tensor.type)
                           ? std::ldexp(1, static_cast<int>(random.below(28)) - 20)
                           : 100;
  fill_uniform(tensor.type, -scale, scale, random, values.bytes());
  return values;
}

// With one bit of one element changed, it must clear no more than the host does, and all that the host passes easily.
void check_against_host(Device& device, const Target& target) {
  Checker checker{device, target, code_for(target)};
  Random random{21};
  int cleared = 0;
  for (int round = 0; round < 1600; ++round) {
    const Tensor tensor{"y", static_cast<DataType>(round % 2 == 0 ? round / 2 % 16 : round / 2 % 4),
                        static_cast<std::int64_t>(1 + random.below(round % 50 == 0 ? 40'000 : 70)), Role::output};
    const Expectation expectation{tensor, drawn(tensor, random), no_pulse};
    std::vector<std::byte> got{expectation.values().begin(), expectation.values().end()};
    const std::size_t place = random.below(3) == 0 ? got.size() - 1 : random.below(got.size());
    if (round % 7 != 0) got[place] ^= std::byte{1} << random.below(8);
    const double share = std::ldexp(random.uniform(), -static_cast<int>(random.below(16)));
    const Bounds bounds = !is_floating(tensor.type) ? Bounds{}
                          : round % 3 == 0          ? Bounds{.absolute = share}
                                                    : Bounds{.relative = share};
    CAPTURE(round, name_of(tensor.type), tensor.size, place, share);

    const std::unique_ptr<Buffer> buffer = device.allocate(256 + got.size() + 8);
    buffer->fill(0, 256 + got.size() + 8, std::byte{0xA5});
    buffer->write(256, got);
    const std::size_t skipped = std::min<std::size_t>(random.below(4), got.size() - 1);
    const auto found =
        checker.examine(std::array{Checker::Question{{buffer.get(), 256, 256 + got.size()},
                                                     checker.resident(*expectation.plain_values(), no_pulse),
                                                     tensor.type,
                                                     bounds},
                                   Checker::Question{{buffer.get(), 256 + skipped, 256 + got.size()}}});
    Comparison on_host{expectation, bounds};
    on_host.add(0, got);
    if (found[0].error) {
      REQUIRE(!on_host.failure());
      CHECK(*found[0].error == Approx(on_host.error()).margin(1e-4));
      cleared += static_cast<int>(*found[0].error > 0);
    } else if (size_of(tensor.type) > 1) {
      CHECK((on_host.failure() || on_host.error() > 0.99));
    }
    CHECK((found[0].digest == Checker::digest_of(expectation.values())) == (round % 7 == 0));
    CHECK(found[1].digest == Checker::digest_of(std::span{got}.subspan(skipped), skipped));
  }
  CHECK(cleared > 100);
}

void check_resident_copies(Device& device, const Target& target) {
  Checker checker{device, target, code_for(target)};
  Random random{3};
  const Memory content = drawn({"x", DataType::u8, 70'001}, random);
  const std::unique_ptr<Buffer> buffer = device.allocate(70'400);
  const Stretch stretch{buffer.get(), 256, 256 + 70'001};
  buffer->fill(0, 70'400, std::byte{7});
  REQUIRE(checker.restore(stretch, content, no_pulse));
  std::vector<std::byte> after(70'002);
  buffer->read(256, after);
  CHECK(std::ranges::equal(std::span{after}.first(70'001), content.bytes()));
  CHECK(after.back() == std::byte{7});

  // As a wild kernel would.
  const_cast<Buffer*>(checker.resident(content, no_pulse))->fill(5000, 8, std::byte{1});
  CHECK(!checker.restore(stretch, content, no_pulse));
  CHECK(checker.restore(stretch, content, no_pulse));
}

}  // namespace

TEST_CASE("the checks on the device agree with those on the host, in HIP") {
  const std::unique_ptr<Device> device = host::open_host_device();
  check_against_host(*device, host::describe_host_device().target);
  check_resident_copies(*device, host::describe_host_device().target);
}

TEST_CASE("the checks on the device agree with those on the host, in OpenCL") {
  const ScratchFolder cache;
  setenv("POCL_CACHE_DIR", cache.path().c_str(), 1);
  const opencl::Found found = opencl::find_devices().chosen.front();
  const std::unique_ptr<Device> device = opencl::open_device(found, opencl::Access::copying, no_pulse);
  check_against_host(*device, found.info.target);
  check_resident_copies(*device, found.info.target);
}

TEST_CASE("the checks compile for AMD's GPUs") { CHECK(code_for(named_target("gfx90a")).kernels.size() == 2); }

TEST_CASE("the checks compile for NVIDIA's GPUs") {
  if (test::skipped_unless(worker::describe({Backend::cuda}, false).why_no_compiler.empty(), "CUDA is not installed"))
    return;
  CHECK(code_for(named_target("sm_90")).kernels.size() == 2);
}

}  // namespace tunefarm::executor
