#pragma once

#include <cstring>

#include "common/base/process.h"
#include "spec/solver/instance.h"
#include "spec/solver/manifest.h"
#include "tests/support/test.h"

namespace tunefarm::test {

// A private copy of the RowSum example to edit.
class Example {
 public:
  Example() { fs::copy(source_path("examples/rowsum"), folder_.path()); }

  [[nodiscard]] fs::path path(const std::string& name = "rowsum.toml") const { return folder_.path() / name; }

  Example& write(const std::string& name, std::string_view text) {
    fs::create_directories(path(name).parent_path());
    write_file(path(name), text);
    return *this;
  }

  // Replaces the first `from`.
  Example& edit(std::string_view from, std::string_view to, const std::string& name = "rowsum.toml") {
    std::string text = read_file(path(name), 1 << 20);
    REQUIRE(contains(text, from));
    return write(name, text.replace(text.find(from), from.size(), to));
  }

  // Puts top-level keys on line 2.
  Example& add(const std::string& keys) { return edit("format = 1\n", "format = 1\n" + keys + "\n"); }
  Example& args(const std::string& list) { return edit(R"(["x", "y", "rows", "cols"]   #)", list + " #"); }

  [[nodiscard]] std::shared_ptr<const Solver> load() const { return load_solver(path()); }
  [[nodiscard]] std::string error() const {
    return message_of<InputError>([&] { (void)load(); });
  }
  [[nodiscard]] Instance on(std::string_view key = "rowsum rows=512 cols=1024") const {
    return {load(), Problem::from_key(key), named_target("gfx90a")};
  }
  [[nodiscard]] Program program() const { return on().program(on().default_config().value()); }

  // What a real compiler says of the source, which needs no HIP.
  [[nodiscard]] Finished compile() {
    write("unit.cpp", program().source.text.data);
    return run_to_end({.arguments = {"g++", "-fsyntax-only", path("unit.cpp")}});
  }

 private:
  ScratchFolder folder_;
};

template <class Number>
Number number_in(const Argument& argument) {
  Number number{};
  REQUIRE(argument.scalar.data.size() == sizeof number);
  std::memcpy(&number, argument.scalar.data.data(), sizeof number);
  return number;
}

}  // namespace tunefarm::test
