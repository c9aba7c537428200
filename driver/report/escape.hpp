// Users' text as text, in each format.
#pragma once

#include "base/text.hpp"

namespace cubench {

// Valid UTF-8 on one line. Control characters, and those that reverse the direction of text, are spelled out
// as \x1b or \u202e.
std::string printable(std::string_view text);

// Each of these starts from `printable`.
std::string csv_field(std::string_view text);
std::string xml_text(std::string_view text);
std::string markdown_text(std::string_view text);

// The columns that printable text takes on a terminal.
size_t display_width(std::string_view text);
// Breaks printable text into lines, between words where it can.
Strings wrapped(std::string_view text, size_t width);

// Takes the first character off valid UTF-8.
char32_t take_character(std::string_view& text);

}  // namespace cubench
