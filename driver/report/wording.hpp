// The words for causes, reasons and gates. No other place has them, so no code can depend on them.
#pragma once

#include "model/table.hpp"

namespace cubench {

std::string cause_text(const Cause& cause);
// The same without figures, so that kernels can be counted by it.
std::string cause_label(const Cause& cause);
// Its causes, or that the evidence shows none.
std::string change_text(const CodeChange& change);
std::string reason_text(const Reason& reason, Section section);

// All of a row's reasons, for the formats that programs read.
std::string note_text(const Row& row);
// For tables that people read: without what the row's other cells say.
std::string brief_note_text(const Row& row);

// "--fail-on 'time>3%' tripped".
std::string gate_title(const Gate& gate);
// A line for each row that tripped it, could not be checked, or was left out.
Strings gate_lines(const Gate& gate);

}  // namespace cubench
