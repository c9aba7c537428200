#include "base/diagnosis.hpp"

#include <csignal>

#include "base/error.hpp"
#include "base/pattern.hpp"

namespace cubench {

std::string first_error(const Finished& finished) {
  constexpr size_t kSearched = 4 * kMebibyte;
  constexpr size_t kLongest = 400;
  static const Pattern telling(
      R"((?i)\b(error|fatal)\b *(#[-\w]+ *)?:|undefined reference|cannot find|\*\*\*|^CMake Error)");
  const auto tidy = [&](std::string_view line) {
    return valid_utf8(shortened(trim(without_colour(line)), kLongest));
  };
  const bool exited = finished.ending == Ending::exited;
  if (!exited && finished.ending != Ending::crashed) return finished.failure;
  std::string last;
  for (const std::string* stream : {&finished.errors, &finished.output}) {
    const Strings lines = split(std::string_view(*stream).substr(0, kSearched), '\n');
    for (size_t i = 0; i < lines.size(); ++i) {
      if (!telling.found_in(lines[i])) continue;
      // CMake puts the cause on the line after the heading.
      const bool heading = lines[i].ends_with(':') && i + 1 < lines.size();
      const std::string line = tidy(heading ? lines[i] + " " + std::string(trim(lines[i + 1])) : lines[i]);
      return exited ? line : finished.failure + ": " + line;
    }
    if (last.empty() && !lines.empty()) last = tidy(lines.back());
  }
  return last.empty() ? finished.failure : finished.failure + ": " + last;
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
