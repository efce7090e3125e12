#include <tunefarm/tunefarm.hpp>

#include <iostream>

#if __has_include("common/base/files.h")
#error "tunefarm's private headers are on the include path"
#endif

int main() {
  tunefarm::api::Options options;
  options.arch = "gfx942";
  const tunefarm::api::Library library{options};
  std::cout << library.lookup("gemm m=8 n=8 k=8")->solver << '\n';
}
