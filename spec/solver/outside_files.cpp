#include "spec/solver/outside_files.h"

#include <set>

#include "common/base/text.h"
#include "spec/solver/sources.h"
#include "spec/source/headers.h"

namespace tunefarm {
namespace {

constexpr std::size_t most_outside_files = 20'000;
constexpr std::size_t largest_outside_file = 64 << 20;
// Takes the place of the hash in a listing's line for an include that could not be followed.
constexpr std::string_view unseen_mark = "?";

// The toolchain's identity covers these, where no folder of the user's has them.
bool comes_with_toolchain(std::string_view header) {
  return kind_of_header(header) != HeaderKind::other || header.find_first_of("./") == std::string_view::npos;
}

bool is_file(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

// The values of the options that start with one of `flags`, whether they are joined to it or follow it.
std::vector<std::string> values_of(std::span<const std::string> options, std::span<const std::string_view> flags) {
  std::vector<std::string> values;
  for (std::size_t at = 0; at < options.size(); ++at) {
    const auto flag = std::ranges::find_if(flags, [&](std::string_view each) { return options[at].starts_with(each); });
    if (flag == flags.end()) continue;
    std::string_view value = trim(std::string_view{options[at]}.substr(flag->size()));
    if (value.starts_with('=')) value.remove_prefix(1);
    values.emplace_back(value.empty() && at + 1 < options.size() ? options[++at] : value);
  }
  return values;
}

// No #if is evaluated and every folder is searched, so this finds all that a compiler could read, and perhaps more.
class IncludeWalk {
 public:
  explicit IncludeWalk(std::span<const std::string> options) {
    for (const std::string& option : options) note_paths(option);
    for (const std::string& folder : values_of(options, names("-I", "-isystem", "-iquote", "-idirafter", "-cxx-isystem",
                                                              "--include-path", "--include-directory"))) {
      folders_.emplace_back(folder);
    }
    for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
      const std::string list = environment(variable);
      if (list.empty()) continue;
      for (const std::string_view folder : split(list, ':')) folders_.emplace_back(folder.empty() ? "." : folder);
    }
    for (const std::string& name : values_of(options, names("-include", "-imacros", "--pre-include", "--include="))) {
      look_for(name, ".");
    }
    for (const std::string& option : options) {
      if (starts_with_any(option, names("@", "--options-file", "--sysroot", "-isysroot", "-iprefix", "-Wp,", "-specs")))
        unseen_.insert("the option " + option);
    }
  }

  void read(std::string_view text, const std::optional<fs::path>& beside) {
    note_paths(text);
    if (text.find(".incbin") != std::string_view::npos) unseen_.emplace(".incbin");
    for (const std::string_view operand : include_operands(text)) {
      const std::size_t end = operand.find_first_of(">\"", 1);
      if (end == std::string_view::npos || (operand[0] != '"' && operand[0] != '<')) {
        unseen_.insert(fmt::format("#include {}", operand));
        add_every_header();
      } else if (const std::string name{operand.substr(1, end - 1)};
                 beside || kind_of_header(name) != HeaderKind::runtime) {
        look_for(name, operand[0] == '"' ? beside : std::nullopt);
      }
    }
  }

  std::string listing() && {
    std::string text;
    for (std::size_t next = 0;; ++next) {
      // What could not be followed may lead to any file whose whole path is written somewhere.
      if (!unseen_.empty()) {
        for (const std::string& path : std::exchange(paths_, {})) add(path);
      }
      if (next == found_.size()) break;
      const fs::path path = found_[next];
      const std::string content = read_file(path, largest_outside_file);
      text += fmt::format("{} {}\n", hash_of(content).hex, path.string());
      read(content, path.parent_path());
    }
    for (const std::string& what : unseen_) text += fmt::format("{} {}\n", unseen_mark, what);
    return text;
  }

 private:
  void note_paths(std::string_view text) {
    for (std::size_t at = text.find('/', 1); at != std::string_view::npos; at = text.find('/', at + 1)) {
      if (text[at - 1] == '"' || text[at - 1] == '<')
        paths_.emplace(text.substr(at, text.find_first_of("\">\\\n", at) - at));
    }
  }

  // False if there is no such file.
  bool add(const fs::path& path) {
    if (!is_file(path)) return false;
    if (found_.size() == most_outside_files) {
      unseen_.insert(fmt::format("more than {} headers", most_outside_files));
    } else if (known_.insert(fs::canonical(path)).second) {
      found_.push_back(path);
    }
    return true;
  }

  void look_for(const std::string& name, const std::optional<fs::path>& beside) {
    if (beside && add(*beside / name)) return;
    bool is_found = false;
    for (const fs::path& folder : folders_) is_found = add(folder / name) || is_found;
    if (is_found || comes_with_toolchain(name)) return;
    if (!add(fs::path{"/usr/local/include"} / name) && !add(fs::path{"/usr/include"} / name))
      unseen_.insert("the header " + name);
  }

  // For `#include MACRO`, which could name any header in the search path.
  void add_every_header() {
    constexpr auto endings = names(".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl", ".def", ".hip", ".cu");
    if (std::exchange(has_every_header_, true)) return;
    std::set<fs::path> headers;
    for (const fs::path& folder : folders_) {
      std::error_code failure;
      fs::recursive_directory_iterator entry{folder, fs::directory_options::skip_permission_denied, failure};
      for (; entry != fs::recursive_directory_iterator{}; entry.increment(failure)) {
        if (std::ranges::count(endings, entry->path().extension().native()) > 0) headers.insert(entry->path());
      }
    }
    for (const fs::path& header : headers) add(header);
  }

  std::vector<fs::path> folders_;
  std::vector<fs::path> found_;
  std::set<fs::path> known_;
  std::set<std::string> unseen_;
  std::set<std::string> paths_;  // Absolute ones in quotes, which have not been looked at.
  bool has_every_header_ = false;
};

}  // namespace

std::string list_outside_files(const ProgramSpec& program, std::span<const std::string> options) {
  IncludeWalk walk{options};
  for (const auto& [name, text] : program.sources) walk.read(text.data, std::nullopt);
  return std::move(walk).listing();
}

void add_outside_files(std::string_view listing, ProgramSpec& program) {
  Hasher contents;
  for (const std::string_view line : split(listing, '\n')) {
    const std::size_t space = line.find(' ');
    if (space == std::string_view::npos) continue;
    if (line.starts_with(unseen_mark)) {
      program.unseen.emplace_back(line.substr(space + 1));
    } else {
      program.outside_files.emplace(line.substr(space + 1), Hash{std::string{line.substr(0, space)}});
      contents.add(line.substr(0, space));
    }
  }
  if (program.outside_files.empty()) return;
  const std::string comment = fmt::format("// Outside files: {}\n", contents.finish().hex);
  for (auto& [name, text] : program.sources) text.data += comment;
}

std::optional<std::string> changed_outside_file(const Solver& solver) {
  std::map<std::string, Hash> files = solver.program.outside_files;
  if (const auto& reference = solver.primitive.reference)
    files.insert(reference->outside_files.begin(), reference->outside_files.end());
  for (const auto& [path, hash] : files) {
    if (!is_file(path) || hash_of(read_file(path, largest_outside_file)) != hash) return path;
  }
  return std::nullopt;
}

}  // namespace tunefarm
