// Why a tool failed, from how it ended and what it printed.
#pragma once

#include "base/process.hpp"

namespace cubench {

// The line that best says why: its first error, else its last words, else how it ended.
std::string first_error(const Finished& finished);

struct ErrorLine {
  std::string place;  // such as "a.cu:12"; "" if the line names none
  std::string message;
};
// Every error that compilers, assemblers and linkers report in `printed`, in order.
std::vector<ErrorLine> error_lines(std::string_view printed);

// Whether it, or a tool that it started, ran out of memory.
bool was_starved(const Finished& finished);

// Whether a build failed for want of a file, as one does whose rules do not say all that they depend on.
bool lacked_a_file(const Finished& finished);

// A full disk is no fault of the tool's, so it must not become a result. `folder` is where the tool wrote.
void stop_if_disk_is_full(const Finished& finished, const Path& folder);

// Without the escape sequences that colour it.
std::string without_colour(std::string_view text);

}  // namespace cubench
