// Lays a document out as papers do: one line for an item, the variants side by side, and notes as footnotes.
#pragma once

#include "report/document.hpp"

namespace cubench {

// Without `every_figure`, a table keeps only its main figures, and the phases have none.
Document for_paper(Document document, const Table& table, bool every_figure);

}  // namespace cubench
