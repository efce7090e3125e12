// A test double for a command: `private_server_user STATE SQL` prints the answer, then uses the server until its
// standard input ends.

#include <cstdio>

#include "tests/coordinator/store/private_server/query.h"

int main(int /*argc*/, char** argv) {
  using namespace tunefarm;
  try {
    const PrivateServer server{argv[1]};
    write_all(1, test::query(server, argv[2]) + "\n");
    read_file("-", 1);
    return 0;
  } catch (const std::exception& error) {
    fmt::print("{}\n", error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
  }
}
