// Which items a short report shows, and what it says of the others.
#pragma once

#include "report/document.hpp"
#include "report/items.hpp"

namespace cubench {

// Takes the folded items out of `items`, which are of one section, and returns the lines that stand for them.
Strings fold_items(std::vector<Item>& items, const Table& table, const Layout& layout, std::string_view noun);

}  // namespace cubench
