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

// Where a trend changed.
struct TrendChange {
  size_t run;  // the first of the new level
  double before;
  Row row;  // the new level against the old; or the first of the failures that the trend ends with
};

struct History {
  std::vector<StoredRun> runs;
  std::vector<TrendChange> changes;  // failures first, then the largest
  std::vector<Trend> trends;         // in the order of their changes, and the unchanged ones last
  size_t changed_trends = 0;
  size_t undecided_trends = 0;  // with no change, and too few runs to rule one out
  bool compares_any = false;    // some trend has two points
  Strings warnings;             // runs that could not be read
};

struct TrendQuery {
  Strings items;  // as in Filters; with none, there are changes but no trends
  std::vector<Section> sections;
  Strings metrics;  // globs; with none, the time of cases, else registers of kernels and CPU time of sources
  double threshold = 0.01;
  std::optional<double> noise;
};

// A query that matches nothing is bad input.
History read_history(const std::vector<Path>& folders, const TrendQuery& query);

}  // namespace cubench
