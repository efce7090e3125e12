#include "coordinator/store/private_server/keeper.h"

#include <fmt/format.h>

#include <exception>

int main(int argc, char** argv) {
  if (argc != 3) {
    fmt::print(stderr, "tunefarm-keeper looks after a private PostgreSQL server. tunefarm starts it when needed.\n");
    return 2;
  }
  try {
    tunefarm::private_server::keep(argv[1], argv[2]);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "tunefarm-keeper: {}\n", error.what());
    return 1;
  }
}
