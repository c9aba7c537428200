// Google Benchmark's results, in JSON or CSV.
#pragma once

#include "compare/file_parts.hpp"

namespace cubench {

class GoogleBenchmarkReader {
 public:
  explicit GoogleBenchmarkReader(Path file) : file_(std::move(file)) {}

  // One element of "benchmarks".
  void add(const Json& entry);
  void finish(const Json& context, Results& results);

 private:
  struct Gathered {
    Case result;
    Sample times{}, rates{};
    std::optional<double> centre{}, deviation{};
    int repetitions = 0;
    bool threaded = false;
  };

  void add_labelled(const Json& entry);
  Gathered& find(const std::string& name, const Json& entry);
  // Nothing for NaN and its like.
  [[nodiscard]] std::optional<double> seconds(const Json& entry, const std::string& name) const;

  Path file_;
  Namer namer_;
  std::unordered_map<std::string, size_t> places_;
  std::vector<Gathered> cases_;
  std::vector<Json> unlabelled_;  // entries that do not say whether they are aggregates
};

// Nothing if the text has no header of --benchmark_format=csv.
std::optional<Results> parse_google_csv(std::string_view text, const Path& file);

}  // namespace cubench
