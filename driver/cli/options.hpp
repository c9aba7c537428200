// Declares a command's options. It hides CLI11, which is slow to compile, from the files of the commands.
#pragma once

#include <functional>
#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace cubench {

// `names` is such as "-o,--output"; a name without a dash is a positional argument.
class Options {
 public:
  Options(CLI::App& app, Exit& status) : app_(app), status_(status) {}

  // `examples` ends its --help.
  Options command(const std::string& name, const std::string& summary, const Strings& examples);
  // Runs `action` once the command line is read, unless a command below this one was given. The action owns
  // whatever the options write to.
  void action(std::function<Exit()> action);

  void flag(const std::string& names, bool& value, const std::string& help);
  void text(const std::string& names, const std::string& placeholder, std::string& value,
            const std::string& help, const Strings& choices = {});
  // May be given several times.
  void texts(const std::string& names, const std::string& placeholder, Strings& values,
             const std::string& help, const Strings& choices = {});
  void number(const std::string& names, std::optional<std::int64_t>& value, std::int64_t least,
              std::int64_t most, const std::string& help);
  // The argument of that name must be given.
  void require(const std::string& name);

  // The whole command line's definition, for what lists it.
  [[nodiscard]] CLI::App& app() const { return app_; }

 private:
  CLI::App& app_;
  Exit& status_;
};

// Reads the command line and runs its command. `declare` adds the commands.
Exit run_command_line(int argc, char** argv, void (*declare)(Options));

}  // namespace cubench
