// Which items a short report shows, and what it says of the others.
#pragma once

#include "report/document.hpp"
#include "report/items.hpp"

namespace cubench {

struct Folded {
  Strings remarks;
  // By the first row of a kernel that is shown for all instances of its template: words for the others.
  std::map<const Row*, std::string> instances;
};

// Takes the folded items out of `items`, which are of one section.
Folded fold_items(std::vector<Item>& items, const Table& table, const Layout& layout, std::string_view noun);

}  // namespace cubench
