#include "toolchain/porting.hpp"

#include <set>

#include "base/diagnosis.hpp"
#include "base/pattern.hpp"
#include "config/toml.hpp"

namespace cubench {
namespace {

struct KnownError {
  Pattern pattern;
  std::string cause;
  std::string fix;
};

std::vector<KnownError> read_known_errors() {
  std::vector<KnownError> known;
  for (const TomlTable& error :
       TomlTable::from_file(data_folder() / "toolchains/porting.toml").tables("error"))
    known.push_back(
        {Pattern(error.text("pattern"), error.where("pattern")), error.text("cause"), error.text("fix")});
  return known;
}

}  // namespace

std::vector<Diagnostic> diagnostics_in(std::string_view printed) {
  constexpr size_t kMostDistinct = 40;
  std::vector<Diagnostic> diagnostics;
  // One line of a template, or of code for the host and the device, may be faulted many times.
  std::set<std::pair<std::string, std::string>> seen;
  for (const auto& [place, message] : error_lines(printed)) {
    if (!seen.emplace(place, message).second) continue;
    const auto known = std::ranges::find(diagnostics, message, &Diagnostic::message);
    if (known != diagnostics.end()) {
      ++known->count;
    } else if (diagnostics.size() < kMostDistinct) {
      diagnostics.push_back({message, place.starts_with('/') ? with_tilde(place) : place});
    }
  }
  return diagnostics;
}

void suspect_nvcc_macro(const Strings& files, const Path& folder, const Path& toolkit,
                        std::vector<Diagnostic>& errors) {
  static const Pattern asks(
      R"(^[ \t]*#[ \t]*(?:if|elif)(?![^\n]*__(?:CUDACC|CUDA|clang)__)[^\n]*\b__NVCC__)");
  const auto asking = std::ranges::find_if(files, [&](const std::string& name) {
    const Path file = real_path(fs::absolute(name, folder));
    const bool is_installed = is_within(file, real_path(toolkit)) || is_within(file, "/usr");
    return !is_installed && asks.found_in(read_if_present(file).value_or(""));
  });
  if (asking == files.end()) return;
  for (Diagnostic& error : errors) {
    error.cause =
        "perhaps that " + Path(*asking).filename().string() + " tests __NVCC__, which only nvcc defines";
    error.fix = "test __CUDACC__ there";
  }
}

void explain_failure(Compile& compile) {
  if (compile.error.empty()) return;
  static const std::vector<KnownError> known_errors = read_known_errors();
  if (compile.diagnostics.empty()) compile.diagnostics = {{compile.error}};
  for (Diagnostic& diagnostic : compile.diagnostics) {
    const std::string line =
        diagnostic.place.empty() ? diagnostic.message : diagnostic.place + ": error: " + diagnostic.message;
    const auto known = std::ranges::find_if(
        known_errors, [&](const KnownError& error) { return error.pattern.found_in(line); });
    if (known != known_errors.end())
      std::tie(diagnostic.cause, diagnostic.fix) = std::tie(known->cause, known->fix);
  }
}

}  // namespace cubench
