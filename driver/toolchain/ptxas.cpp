#include "toolchain/ptxas.hpp"

#include <unistd.h>

#include <cstdio>

#include "base/diagnosis.hpp"
#include "base/error.hpp"
#include "toolchain/invoke.hpp"

namespace cubench {
namespace {

std::string value_after(const Strings& arguments, const Strings& names) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    for (const std::string& name : names) {
      if (arguments[i] == name && i + 1 < arguments.size()) return arguments[i + 1];
      if (arguments[i].starts_with(name + "=")) return arguments[i].substr(name.size() + 1);
    }
  }
  return "";
}

}  // namespace

int stand_in_for_ptxas(Strings arguments) {
  const std::string arch = value_after(arguments, {"-arch", "--gpu-name"});
  const std::string output = value_after(arguments, {"-o", "--output-file"});
  const auto input = std::find_if(arguments.begin(), arguments.end(), [](const std::string& word) {
    return word.ends_with(".ptx") || word.ends_with(".s");
  });
  if (variable("CUBENCH_PTXAS").empty() || input == arguments.end())
    bad_input("cubench stands in for ptxas only in its own builds");
  const Module module{arch, Path(variable("CUBENCH_MODULES")) / formatted("{}-{}", arch, getpid())};

  if (const Strings filter = split_words(variable("CUBENCH_PTX_FILTER")); !filter.empty()) {
    Command command{filter};
    command.input_file = *input;
    const Finished filtered = run_process(command.nested());
    if (!filtered.ok() || filtered.output.empty()) {
      std::fprintf(
          stderr, "error: ptx_filter %s\n",
          filtered.ok() ? "printed nothing; it must print the new PTX" : first_error(filtered).c_str());
      return 1;
    }
    write_file(*input, filtered.output);
  }
  copy_whole(*input, module.file(".ptx"));

  arguments.insert(arguments.begin(), {variable("CUBENCH_PTXAS"), "-v"});
  const Finished finished = run_process(Command{arguments}.nested());
  std::fputs((finished.output + finished.errors).c_str(), stderr);
  if (!finished.ok()) {
    if (finished.errors.empty()) std::fprintf(stderr, "error: ptxas %s\n", finished.failure.c_str());
    return finished.status;
  }
  write_file(module.file(".log"), finished.output + finished.errors);
  copy_whole(output, module.file(".cubin"));
  write_file(module.file(".time"), formatted("{} {}", finished.cpu.count(), finished.peak_memory));
  return 0;
}

}  // namespace cubench
