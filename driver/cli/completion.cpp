// Completion scripts, written from the command line's own definition so that they cannot fall behind it.
#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/output.hpp"

namespace cubench {
namespace {

struct Switch {
  Strings names;  // with their dashes; none for a positional argument
  std::string help;
  bool takes_value = false;
  Strings choices;
};

struct Node {
  Strings path;  // the commands that lead to it
  std::vector<std::pair<std::string, std::string>> commands;
  std::vector<Switch> switches;
};

Switch describe(const CLI::Option& option) {
  Switch result{{}, option.get_description(), option.get_expected_max() > 0, {}};
  for (const std::string& name : option.get_snames()) result.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) result.names.push_back("--" + name);
  // CLI11 shows a closed set only as text, such as "FORMAT:{table,md}".
  const std::string type = option.get_type_name();
  if (const size_t open = type.find('{'); open != std::string::npos && type.ends_with('}')) {
    result.choices = split(type.substr(open + 1, type.size() - open - 2), ',');
  }
  return result;
}

void collect(const CLI::App& app, const Strings& path, std::vector<Node>& nodes) {
  Node node{path, {}, {}};
  for (const CLI::Option* option : app.get_options()) {
    if (!option->get_group().empty()) node.switches.push_back(describe(*option));
  }
  for (const CLI::App* command : app.get_subcommands({})) {
    if (command->get_group().empty()) continue;
    node.commands.emplace_back(command->get_name(), command->get_description());
    Strings below = path;
    below.push_back(command->get_name());
    collect(*command, below, nodes);
  }
  nodes.push_back(std::move(node));  // after those below it, so that the longest path matches first
}

std::string quoted_list(const Strings& words) {
  return quote_words({join(words, " ")});
}

// The body of a function that bash and zsh share. From $line and $previous it sets $choices and $switches.
std::string shell_cases(const std::vector<Node>& nodes) {
  std::string text = "  case \"$line \" in\n";
  for (const Node& node : nodes) {
    Strings switches;
    Strings choices;
    std::string values;
    for (const auto& [name, help] : node.commands) choices.push_back(name);
    for (const Switch& each : node.switches) {
      append(switches, each.names);
      if (each.names.empty()) {
        append(choices, each.choices);
      } else if (each.takes_value) {
        values +=
            formatted("        {}) choices={} ;;\n", join(each.names, " | "), quoted_list(each.choices));
      }
    }
    text += formatted("    {}*)\n      switches={} choices={}\n      case $previous in\n{}      esac ;;\n",
                      node.path.empty() ? "" : quote_words({join(node.path, " ") + " "}),
                      quoted_list(switches), quoted_list(choices), values);
  }
  return text + "  esac\n";
}

std::string bash_script(const std::vector<Node>& nodes) {
  return R"(_cubench() {
  local line="${COMP_WORDS[*]:1:COMP_CWORD-1}" current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}
  local choices switches
)" + shell_cases(nodes) +
         R"(  [[ $current == -* ]] && choices=$switches
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}
complete -o default -F _cubench cubench
)";
}

std::string zsh_script(const std::vector<Node>& nodes) {
  return R"(#compdef cubench
_cubench() {
  local line="${words[2,CURRENT-1]}" previous=${words[CURRENT-1]} choices switches
)" + shell_cases(nodes) +
         R"(  [[ ${words[CURRENT]} == -* ]] && choices=$switches
  compadd -- ${=choices} || _files
}
if [[ ${funcstack[1]} == _cubench ]]; then _cubench; else compdef _cubench cubench; fi
)";
}

std::string fish_script(const std::vector<Node>& nodes) {
  std::string text;
  for (const Node& node : nodes) {
    Strings tests;
    for (const std::string& name : node.path) tests.push_back("__fish_seen_subcommand_from " + name);
    const std::string start = "complete -c cubench -n " +
                              quote_words({tests.empty() ? "__fish_use_subcommand" : join(tests, "; and ")});
    for (const auto& [name, help] : node.commands)
      text += formatted("{} -f -a {} -d {}\n", start, name, quote_words({help}));
    for (const Switch& each : node.switches) {
      if (each.names.empty() && each.choices.empty()) continue;
      text += start;
      for (const std::string& name : each.names)
        text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      text += !each.choices.empty() ? " -x -a " + quoted_list(each.choices) : each.takes_value ? " -r" : "";
      text += " -d " + quote_words({each.help}) + "\n";
    }
  }
  return text;
}

}  // namespace

void add_completion_command(Options parent) {
  const auto shell = std::make_shared<std::string>();
  Options options =
      parent.command("completion", "Print a script that completes cubench's commands in a shell",
                     {"source <(cubench completion bash)", "source <(cubench completion zsh)",
                      "cubench completion fish > ~/.config/fish/completions/cubench.fish"});
  options.text("SHELL", "", *shell, "The shell", {"bash", "zsh", "fish"});
  options.require("SHELL");
  options.action([shell, &app = parent.app()] {
    std::vector<Node> nodes;
    collect(app, {}, nodes);
    std::cout << (*shell == "bash" ? bash_script : *shell == "zsh" ? zsh_script : fish_script)(nodes);
    finish_output();
    return Exit::fine;
  });
}

}  // namespace cubench
