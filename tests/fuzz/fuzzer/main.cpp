// usage: fuzzer --list | --target=NAME --write-seeds=FOLDER | --target=NAME [libFuzzer's arguments]
#include <cstdlib>

#include "common/base/bytes.h"
#include "tests/fuzz/targets/targets.h"

namespace {

const tunefarm::fuzz::FuzzTarget* chosen = nullptr;

}  // namespace

// libFuzzer passes over arguments that start with two dashes.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  using namespace tunefarm;
  constexpr std::string_view write_seeds = "--write-seeds=";
  for (const std::string_view argument : std::span{*arguments, static_cast<std::size_t>(*count)}) {
    for (const fuzz::FuzzTarget& target : fuzz::all_targets()) {
      if (argument == "--list") fmt::print("{}\n", target.name);
      if (argument == fmt::format("--target={}", target.name)) chosen = &target;
    }
    if (argument == "--list") std::exit(0);
    if (chosen == nullptr || !argument.starts_with(write_seeds)) continue;
    const fs::path folder = argument.substr(write_seeds.size());
    fs::create_directories(folder);
    for (const std::string& seed : chosen->seeds()) write_file(folder / hash_of(seed).hex, seed);
    std::exit(0);
  }
  if (chosen != nullptr) return 0;
  fmt::print(stderr, "give --target=NAME, with a name that --list prints\n");
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    chosen->run({data, size});
    return 0;
  } catch (const std::exception& error) {
    // Standard error may be closed, against the readers' warnings.
    fmt::print("{}: {}\n", chosen->name, error.what());
    std::fflush(stdout);
    std::abort();
  }
}
