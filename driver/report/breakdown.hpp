// Where compile time goes, summed over the sources that were traced, with the variants side by side.
#pragma once

#include "report/document.hpp"

namespace cubench {

// By kind of work, then by header, template and kernel. The lists hold at most `most` items, and open with
// what differs most between the variants. `nested` gives each variant a line, which the page draws as a bar.
std::vector<Grid> breakdown_grids(const std::vector<Breakdown>& breakdowns, size_t most, bool nested);

// For each variant: the total, the longest source, and the one thing whose removal would save most.
Strings breakdown_headlines(const std::vector<Breakdown>& breakdowns);

// What the traces do not show.
Strings breakdown_notes(const std::vector<Breakdown>& breakdowns);

}  // namespace cubench
