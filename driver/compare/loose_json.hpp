// Finds the JSON in what a benchmark program printed.
#pragma once

#include <string>
#include <string_view>

namespace cubench {

// Whether an object in it opens as Google Benchmark's and NVBench's do.
bool holds_benchmark_json(std::string_view text);

// Google Benchmark writes bare NaN and Infinity, and programs print text around its output. The result has
// null for the former, lacks the latter, is UTF-8, and keeps its line numbers. `where` starts an error's
// message.
std::string strict_json(std::string_view text, const std::string& where);

}  // namespace cubench
