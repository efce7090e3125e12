#include "spec/solver/sources.h"

#include <algorithm>

#include "common/base/files.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

constexpr std::size_t deepest_include = 64;

struct SourceLine {
  std::string_view text;
  std::string_view directive;  // "include", "endif"; empty for other lines.
  std::string_view operand;
  bool continues = false;  // The next line is inside a comment or follows a backslash.
};

// Whether a block comment is open at the end of `line`.
bool ends_in_comment(std::string_view line, bool in_comment) {
  char quote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const std::string_view pair = line.substr(i, 2);
    if (quote != 0) {
      if (line[i] == quote) quote = 0;
      if (line[i] == '\\') ++i;
    } else if (pair == (in_comment ? "*/" : "/*")) {
      in_comment = !in_comment;
      ++i;
    } else if (!in_comment) {
      if (pair == "//") break;
      const bool digit_separator = i > 0 && is_identifier_char(line[i - 1]);
      if (line[i] == '"' || (line[i] == '\'' && !digit_separator)) quote = line[i];
    }
  }
  return in_comment;
}

// A preprocessor line, split after its name. Both parts are empty for any other line.
std::pair<std::string_view, std::string_view> directive_of(std::string_view line) {
  line = trim(line);
  if (!line.starts_with('#')) return {};
  line = trim(line.substr(1));
  const std::string_view name{line.begin(), std::ranges::find_if_not(line, is_identifier_char)};
  return {name, trim(line.substr(name.size()))};
}

std::vector<SourceLine> scan(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  std::vector<SourceLine> lines;
  bool in_comment = false;
  for (std::string_view row : split(text, '\n')) {
    if (row.ends_with('\r')) row.remove_suffix(1);
    const auto [directive, operand] = directive_of(lines.empty() || !lines.back().continues ? row : "");
    in_comment = ends_in_comment(row, in_comment);
    lines.push_back({row, directive, operand, in_comment || row.ends_with('\\')});
  }
  return lines;
}

bool is_pragma_once(const SourceLine& line) { return line.directive == "pragma" && line.operand.starts_with("once"); }

bool is_guarded(const std::vector<SourceLine>& lines) {
  const auto first = std::ranges::find_if(lines, [](const SourceLine& line) { return !line.directive.empty(); });
  return std::ranges::any_of(lines, is_pragma_once) ||
         (first != lines.end() && (first->directive == "ifndef" || first->operand.starts_with("!defined")));
}

class Inliner {
 public:
  explicit Inliner(BundleBuilder& files) : files_{files} {}

  std::string run(const std::string& name) && {
    expand(name, scan(*files_.find(name)));
    return std::move(text_);
  }

 private:
  void expand(const std::string& name, const std::vector<SourceLine>& lines) {
    open_.push_back(name);
    const bool once = std::ranges::any_of(lines, is_pragma_once);
    if (once) write(fmt::format("#ifndef TUNEFARM_ONCE_{0}\n#define TUNEFARM_ONCE_{0}", hash_of(name).hex));
    mark(1);
    bool has_included = false;
    for (std::size_t number = 1; const SourceLine& line : lines) {
      if (line.directive == "include" && include(line, number)) {
        has_included = true;
      } else {
        write(is_pragma_once(line) ? line.operand.substr(std::string_view{"once"}.size()) : line.text);
      }
      ++number;
      // A branch that the compiler skips takes the #line after an include with it.
      const bool ends_branch = line.directive == "endif" || line.directive.starts_with("el");
      if (has_included && ends_branch && !line.continues) mark(number);
    }
    if (once) write("#endif");
    open_.pop_back();
  }

  // False if the line names no local file.
  bool include(const SourceLine& line, std::size_t number) {
    const std::size_t end = line.operand.find('"', 1);
    if (!line.operand.starts_with('"') || end == std::string_view::npos) return false;
    const std::string written{line.operand.substr(1, end - 1)};
    const auto fail = [&](std::string_view problem) {
      throw InputError{"{}:{}: #include \"{}\": {}", open_.back(), number, written, problem};
    };
    if (written.starts_with('/')) fail("write the path relative to this file");
    std::string name = name_beside(open_.back(), written);
    if (files_.find(name) == nullptr) name = name_beside("", written);
    const std::string* content = files_.find(name);
    if (content == nullptr) return false;

    const std::vector<SourceLine> lines = scan(*content);
    if (std::ranges::find(open_, name) == open_.end()) {
      if (open_.size() >= deepest_include) fail(fmt::format("includes are nested over {} deep", deepest_include));
      expand(name, lines);
    } else if (!is_guarded(lines)) {
      fail("the file includes itself; give it #pragma once");
    }
    mark(number);
    write(line.operand.substr(end + 1));
    return true;
  }

  void mark(std::size_t number) { write(fmt::format("#line {} {:?}", number, open_.back())); }

  void write(std::string_view line) {
    text_.append(line).push_back('\n');
    if (text_.size() > largest_source) {
      throw InputError{"with its includes in place, {} is over the limit of {} bytes", open_.front(), largest_source};
    }
  }

  BundleBuilder& files_;
  std::vector<std::string> open_;
  std::string text_;
};

}  // namespace

BundleBuilder::BundleBuilder(std::string manifest_name, Fetch fetch)
    : bundle_{.manifest_name = std::move(manifest_name)}, fetch_{std::move(fetch)} {}

BundleBuilder BundleBuilder::for_folder(const fs::path& folder, std::string manifest_name) {
  return {std::move(manifest_name), [folder](const std::string& name) -> std::optional<std::string> {
            std::error_code absent;
            if (!fs::is_regular_file(folder / name, absent)) return std::nullopt;
            return read_file(folder / name, largest_bundle);
          }};
}

const std::string* BundleBuilder::find(const std::string& name) {
  if (const auto kept = bundle_.files.find(name); kept != bundle_.files.end()) return &kept->second.data;
  std::optional<std::string> content = fetch_(name);
  if (!content) return nullptr;
  size_ += content->size();
  if (size_ > largest_bundle)
    throw InputError{"the solver's files are over the limit of {} bytes in all", largest_bundle};
  return &bundle_.files.emplace(name, Bytes{std::move(*content)}).first->second.data;
}

void BundleBuilder::put(const std::string& name, std::string content) {
  if (!content.empty()) bundle_.files[name] = {std::move(content)};
}

std::string name_beside(const std::string& from, const std::string& relative) {
  return (fs::path{from}.parent_path() / relative).lexically_normal().string();
}

std::string inline_includes(const std::string& name, BundleBuilder& files) { return Inliner{files}.run(name); }

std::vector<std::string_view> include_operands(std::string_view text) {
  std::vector<std::string_view> operands;
  for (const SourceLine& line : scan(text)) {
    if (line.directive.starts_with("include") || line.directive == "embed") operands.push_back(line.operand);
  }
  return operands;
}

}  // namespace tunefarm
