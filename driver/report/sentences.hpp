// The summaries in words.
#pragma once

#include "report/summary.hpp"

namespace cubench {

// What the whole table shows about the programs' answers, whatever part of it is printed; "" if nothing.
std::string answers_of(const Table& table);

// One variant's answer. `items` are the table's.
std::string sentence(const Table& table, const std::vector<Item>& items, const Summary& summary,
                     const Summary& base, const std::string& answers);

// "3 worse, 1 better"; "" if none is known.
std::string outlooks_text(const std::map<Outlook, size_t>& outlooks);

// Why the variant's kernels look worse, and why better.
Strings cause_sentences(const Summary& summary);

// "" for fewer than three variants, or where none has a rank.
std::string ranking_sentence(const std::vector<Summary>& summaries);

}  // namespace cubench
