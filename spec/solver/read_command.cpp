#include "spec/solver/reader.h"

namespace tunefarm::manifest {
namespace {

std::vector<CommandSpec::Piece> read_argument(const Toml& value, const Names& names) {
  std::string_view rest = value.string();
  if (rest.find('\0') != std::string_view::npos) value.fail("an argument cannot hold a zero byte");
  std::vector<CommandSpec::Piece> pieces;
  std::string literal;
  while (!rest.empty()) {
    if (rest.starts_with("{{") || rest.starts_with("}}")) {
      literal += rest[0];
      rest.remove_prefix(2);
    } else if (rest[0] != '{' && rest[0] != '}') {
      literal += rest[0];
      rest.remove_prefix(1);
    } else {
      const std::size_t end = rest.find('}');
      if (end == 0 || end == std::string_view::npos) {
        value.fail(fmt::format("a '{0}' has no partner; write '{0}{0}' for the brace itself", rest[0]));
      }
      pieces.emplace_back(std::exchange(literal, {}));
      pieces.emplace_back(names.expression(std::string{rest.substr(1, end - 1)}, value));
      rest.remove_prefix(end + 1);
    }
  }
  pieces.emplace_back(std::move(literal));
  return pieces;
}

}  // namespace

CommandSpec read_command(const Toml& table, const Names& names, const Place& place) {
  table.allow_keys({"args", "files"});
  const Toml& arguments = table.at("args");
  if (arguments.list().empty() || arguments.list().front().string().empty()) {
    arguments.fail("list the program, then its arguments");
  }
  CommandSpec command;
  for (const Toml& argument : arguments.list()) command.arguments.push_back(read_argument(argument, names));
  if (const Toml* files = table.find("files")) {
    for (const Toml& path : files->list()) {
      const std::string name = place.name(path);
      // A worker writes each file under this name, in the folder where the command runs.
      if (*fs::path{name}.begin() == "..") path.fail("the file is outside the manifest's folder; move it inside");
      command.files[name] = Bytes{place.content(path)};
    }
  }
  return command;
}

}  // namespace tunefarm::manifest
