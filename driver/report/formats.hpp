// One writer a format, each in the file of its name.
#pragma once

#include "report/document.hpp"
#include "report/report.hpp"

namespace cubench {

// For programs: every row.
void write_csv(std::ostream& out, const Table& table);
void write_json(std::ostream& out, const Report& report);
void write_junit(std::ostream& out, const Report& report);

// For people.
void write_terminal(std::ostream& out, const Document& document, const Style& style);
void write_markdown(std::ostream& out, const Document& document, const Style& style);
void write_latex(std::ostream& out, const Document& document, const Style& style);

// The first few and a count of the rest; with --all, every one.
Strings reasons_of(const Gate& gate, const Style& style);

}  // namespace cubench
