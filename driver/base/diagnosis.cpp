#include "base/diagnosis.hpp"

#include <csignal>
#include <utility>

#include "base/error.hpp"
#include "base/pattern.hpp"

namespace cubench {

namespace {

constexpr size_t kSearched = 4 * kMebibyte;

std::string tidy(std::string_view line) {
  constexpr size_t kLongest = 400;
  return valid_utf8(shortened_in_middle(trim(without_colour(line)), kLongest));
}

// A line that ends with a colon is a heading. CMake puts the cause in the indented lines below it.
std::string with_its_paragraph(const Strings& lines, size_t first) {
  constexpr size_t kMostLines = 5;
  std::string text = lines[first];
  for (size_t i = first + 1; lines[first].ends_with(':') && i < lines.size() && i <= first + kMostLines;
       ++i) {
    if (i > first + 1 && !lines[i].starts_with(' ')) break;
    text += " " + std::string(trim(lines[i]));
  }
  return text;
}

std::optional<std::string> first_match(const Pattern& telling, const Finished& finished) {
  for (const std::string* stream : {&finished.errors, &finished.output}) {
    const Strings lines = split(std::string_view(*stream).substr(0, kSearched), '\n');
    for (size_t i = 0; i < lines.size(); ++i) {
      if (telling.found_in(lines[i])) return tidy(with_its_paragraph(lines, i));
    }
  }
  return std::nullopt;
}

}  // namespace

std::string first_error(const Finished& finished) {
  static const Pattern names_cause(
      R"((?i:\b(error|fatal)\b *(#[-\w]+ *)?:)|undefined reference|cannot find|^CMake Error|^cubench: |^\w+Error: )"
      R"(|: (command )?not found$|^g?make\S*: [^*]*: (No such file|Permission denied)|\*\*\*.*Stop\.$)");
  static const Pattern names_rule(R"(\*\*\*)");
  const bool exited = finished.ending == Ending::exited;
  if (!exited && finished.ending != Ending::crashed) return finished.failure;
  for (const Pattern* telling : {&names_cause, &names_rule}) {
    if (const std::optional<std::string> line = first_match(*telling, finished))
      return exited ? *line : finished.failure + ": " + *line;
  }
  for (const std::string* stream : {&finished.errors, &finished.output}) {
    const Strings lines = split(std::string_view(*stream).substr(0, kSearched), '\n');
    if (!lines.empty()) return finished.failure + ": " + tidy(lines.back());
  }
  return finished.failure;
}

std::vector<ErrorLine> error_lines(std::string_view printed) {
  // gcc and clang write FILE:LINE:COLUMN, and nvcc FILE(LINE).
  static const Pattern in_source(
      R"(\A(\S.*?)(?::(\d+)(?::\d+)?|\((\d+)\)): +(?:fatal |catastrophic )?error(?: #[-\w]+)?: (.*))");
  static const Pattern in_tool(
      R"((undefined reference to .*|multiple definition of [^;]*|cannot find -l.*)|\A(?:ptxas|nvlink|nvcc)\b.*?(?:error|fatal) *: (?!Ptx assembly aborted)(.*))");
  // clang lists the nearest candidate first, and only there says that a call crosses between host and device.
  static const Pattern wrong_side(R"(: note: candidate .*not viable: (call to __\w+__ function from .*))");
  // What a type stands for differs with each instance of one template.
  static const Pattern alias(R"( \(aka '[^']*'\))");
  bool awaits_note = false;
  std::vector<ErrorLine> errors;
  for (const std::string& line : split(without_colour(printed.substr(0, kSearched)), '\n')) {
    if (const std::optional<Strings> parts = contains(line, "error") ? in_source.find(line) : std::nullopt) {
      errors.push_back(
          {valid_utf8((*parts)[1]) + ":" + (*parts)[2] + (*parts)[3], tidy(alias.replace((*parts)[4], ""))});
      awaits_note = true;
    } else if (contains(line, ": note: candidate ")) {
      const std::string side = std::exchange(awaits_note, false) ? wrong_side.capture(line) : "";
      if (!side.empty()) errors.back().message += " (" + side + ")";
    } else if (const std::optional<Strings> words = in_tool.find(line)) {
      errors.push_back({"", tidy((*words)[1] + (*words)[2])});
    }
  }
  return errors;
}

// The kernel ends a process that it has no memory for with SIGKILL, which each compiler driver words in its
// way.
bool was_starved(const Finished& finished) {
  static const Pattern words(
      R"(\bKilled\b|\bsignal 9\b|\] Error 137$|(?i)^[^"\n]*(out of memory|memory exhausted|bad_alloc'|cannot allocate memory|memory allocation failure))");
  return finished.ending == Ending::out_of_memory || finished.status == 128 + SIGKILL ||
         (!finished.ok() && words.found_in(finished.errors));
}

bool lacked_a_file(const Finished& finished) {
  static const Pattern words("No such file|No rule to make|file not found|cannot find|Could not open");
  return !finished.ok() && (words.found_in(finished.errors) || words.found_in(finished.output));
}

// Compilers blame a full disk on all kinds of things, and have removed their files by the time they end.
void stop_if_disk_is_full(const Finished& finished, const Path& folder) {
  constexpr size_t kRoomToCompile = 64 * kMebibyte;
  static const Pattern words(R"(: (No space left on device|Disk quota exceeded)'?$)");
  if (finished.ok()) return;
  boost::system::error_code error;
  const fs::space_info space = fs::space(folder, error);
  const bool is_tight = !error && space.capacity > 0 && space.available < kRoomToCompile;
  if (is_tight || words.found_in(finished.errors) || words.found_in(finished.output)) {
    cannot_finish(
        "the disk that holds {} is full, or nearly ({}); make room or set TMPDIR, and the same command "
        "continues",
        folder.string(), first_error(finished));
  }
}

std::string without_colour(std::string_view text) {
  static const Pattern colour(R"(\x1B\[[0-9;]*[mK])");
  return contains(text, "\x1B") ? colour.replace(text, "") : std::string(text);
}

}  // namespace cubench
