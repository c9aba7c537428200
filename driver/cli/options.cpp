#include "cli/options.hpp"

#include <CLI/CLI.hpp>

namespace cubench {
namespace {

void describe(CLI::Option* option, const std::string& placeholder, const Strings& choices) {
  option->type_name(placeholder);
  if (!choices.empty()) option->check(CLI::IsMember(choices));
}

}  // namespace

Options Options::command(const std::string& name, const std::string& summary, const Strings& examples) {
  CLI::App* command = app_.add_subcommand(name, summary);
  command->group("Commands")->footer("Examples:\n  " + join(examples, "\n  "));
  return {*command, status_};
}

void Options::action(std::function<Exit()> action) {
  app_.callback([&app = app_, &status = status_, action = std::move(action)] {
    if (app.get_subcommands().empty()) status = action();
  });
}

void Options::flag(const std::string& names, bool& value, const std::string& help) {
  app_.add_flag(names, value, help);
}

void Options::text(const std::string& names, const std::string& placeholder, std::string& value,
                   const std::string& help, const Strings& choices) {
  describe(app_.add_option(names, value, help), placeholder, choices);
}

void Options::texts(const std::string& names, const std::string& placeholder, Strings& values,
                    const std::string& help, const Strings& choices) {
  CLI::Option* option = app_.add_option(names, values, help);
  describe(option->allow_extra_args(!names.starts_with('-')), placeholder, choices);
}

void Options::number(const std::string& names, std::optional<std::int64_t>& value, std::int64_t least,
                     std::int64_t most, const std::string& help) {
  const auto read = [&value, names, least, most](const std::string& text) {
    const std::optional<double> number = to_number(trim(text));
    if (!number || *number < static_cast<double>(least) || *number > static_cast<double>(most) ||
        *number != std::floor(*number)) {
      bad_input("{}: \"{}\" is not a whole number from {} to {}", names, text, least, most);
    }
    value = static_cast<std::int64_t>(*number);
  };
  app_.add_option_function<std::string>(names, read, help)->type_name("N");
}

void Options::require(const std::string& name) {
  app_.get_option(name)->required();
}

Exit run_command_line(int argc, char** argv, void (*declare)(Options)) {
  CLI::App app("What happens to CUDA code when the compiler or its flags change.", "cubench");
  app.set_version_flag("--version", "cubench " CUBENCH_VERSION);
  app.require_subcommand(0, 1);
  Exit status = Exit::fine;
  declare(Options(app, status));
  app.footer(
      "`cubench run` compares nvcc with clang on the built-in suite; `cubench COMMAND --help` has examples.");
  Strings reversed(std::make_reverse_iterator(argv + argc), std::make_reverse_iterator(argv + 1));
  if (!reversed.empty() && reversed.back() == "help") {
    reversed.pop_back();
    reversed.insert(reversed.begin(), "--help");
  }
  try {
    app.parse(reversed);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Exit::fine;
  } catch (const CLI::ParseError& error) {
    Strings names;
    for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
    if (app.get_subcommands().empty() && argc > 1) {
      bad_input("{} is not a command{} (see cubench --help)", argv[1], did_you_mean(argv[1], names));
    }
    const bool builds = has(Strings{"run", "build", "bisect"}, app.get_subcommands().at(0)->get_name());
    if (builds && dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr) {
      bad_input(
          "{} (see cubench {} --help)\nA compiler's flags go in quotes with it, as in -t 'nvcc "
          "--use_fast_math'; "
          "a program's arguments go in quotes after --args.",
          error.what(), argv[1]);
    }
    bad_input("{} (see cubench {} --help)", error.what(), argv[1]);
  }
  if (app.get_subcommands().empty()) bad_input("name a command\n\n{}", app.help());
  return status;
}

}  // namespace cubench
