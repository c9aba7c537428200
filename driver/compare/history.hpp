// Stored runs in the order made, and how an item moved across them.
#pragma once

#include "model/table.hpp"

namespace cubench {

struct StoredRun {
  std::string name;
  std::string folder;
  std::string created;
  Strings variants;
  Strings benchmarks;
  std::vector<Machine> machines;
  size_t trials = 0;
};

// The row's ratio, interval and verdict are against the last point before it that has a value.
struct TrendPoint {
  size_t run;
  std::string toolchain;
  Row row;
};

// One metric of one item under one variant.
using Trend = std::vector<TrendPoint>;

struct History {
  std::vector<StoredRun> runs;
  std::vector<Trend> trends;
  Strings warnings;  // runs that could not be read
};

struct TrendQuery {
  Strings items;  // globs; with none, only the runs are listed
  std::vector<Section> sections;
  Strings metrics;  // globs; with none, the time of cases, else registers of kernels and CPU time of sources
  double threshold = 0.01;
  std::optional<double> noise;
};

// A query that matches nothing is bad input.
History read_history(const std::vector<Path>& folders, const TrendQuery& query);

}  // namespace cubench
