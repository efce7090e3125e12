#include <fmt/format.h>

#include "cli/usage.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

// Bash has split "--out=db" into three words by the time that this runs, and "gfx90a:104" too.
constexpr std::string_view completion_script = R"sh(# Completion for tunefarm, from `tunefarm completion bash`.

# Says what the command $1 takes.
_tunefarm_describe() {{
  commands='' options='' argument=''
  case $1 in
{commands}  esac
}}

# Says what the value of "$1 $2", a command and an option, may be. Fails for an option that takes none.
_tunefarm_value() {{
  case "$1 $2" in
{values}    *) return 1 ;;
  esac
}}

_tunefarm() {{
  local command=tunefarm commands options argument offer word
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}}
  COMPREPLY=()
  _tunefarm_describe "$command"
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    [[ $word == -- ]] && return 0
    if [[ -n $word && " $commands " == *" $word "* ]]; then
      command+=" $word"
      _tunefarm_describe "$command"
    fi
  done
  if [[ $current == = ]]; then
    current=''
  elif [[ $previous == = ]]; then
    previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  fi
  if ! _tunefarm_value "$command" "$previous"; then
    offer=${{commands:-$argument}}
    [[ $current == -* || -z $offer ]] && offer="$options --help"
  fi
  case $offer in
    :files) compopt -o default ;;
    :folders) compopt -o dirnames ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$offer" -- "$current") ;;
  esac
  return 0
}}

complete -F _tunefarm tunefarm
)sh";

std::string offer_for(const OptionUsage& option) {
  if (!option.choices.empty()) return join(option.choices, " ");
  if (option.value == "DIR") return ":folders";
  return option.is_argument() || option.value == "FILE" || option.value == "PATH" ? ":files" : "";
}

}  // namespace

std::string bash_completion(std::span<const CommandUsage> all) {
  std::string commands;
  std::string values;
  for (const CommandUsage& command : all) {
    std::vector<std::string> children;
    for (const CommandUsage& other : all) {
      if (command.is_parent_of(other)) children.push_back(other.last_word());
    }
    std::vector<std::string> options;
    std::string argument;
    for (const OptionUsage& option : command.options) {
      if (option.is_argument()) {
        argument = offer_for(option);
        continue;
      }
      options.push_back(option.name);
      if (option.value.empty()) continue;
      values += fmt::format("    '{} {}') offer='{}' ;;\n", command.name, option.name, offer_for(option));
    }
    commands += fmt::format("    '{}') commands='{}' options='{}' argument='{}' ;;\n", command.name,
                            join(children, " "), join(options, " "), argument);
  }
  return fmt::format(completion_script, fmt::arg("commands", commands), fmt::arg("values", values));
}

}  // namespace tunefarm
