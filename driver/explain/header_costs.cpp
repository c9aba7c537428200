#include "explain/header_costs.hpp"

#include <cmath>

#include "inspect/includes.hpp"

namespace cubench {
namespace {

using Edges = std::vector<std::set<size_t>>;

// A line under an #if may be passed over. It was, if its header was first read only after its own file had
// ended. A file too small to be in the trace ended no later than the first that includes it.
void drop_inactive_lines(const std::vector<const TraceEvent*>& first_readings, Edges& edges) {
  std::vector<double> ends(edges.size(), HUGE_VAL);
  std::vector<size_t> pending;
  for (size_t file = 1; file < edges.size(); ++file) {
    if (first_readings[file] != nullptr) ends[pending.emplace_back(file)] = first_readings[file]->end();
  }
  while (!pending.empty()) {
    const size_t file = pending.back();
    pending.pop_back();
    for (const size_t included : edges[file]) {
      if (included != 0 && first_readings[included] == nullptr && ends[file] < ends[included])
        ends[pending.emplace_back(included)] = ends[file];
    }
  }
  for (size_t file = 0; file < edges.size(); ++file) {
    std::erase_if(edges[file], [&](size_t included) {
      return first_readings[included] != nullptr && first_readings[included]->start > ends[file];
    });
  }
}

// The time of the files that the source reaches once the user's files no longer include `removed`. What the
// toolchain's own headers include stays, whatever the user removes.
double time_reached(const Edges& edges, const std::vector<double>& own_times,
                    const std::vector<bool>& is_users, size_t removed) {
  std::vector<bool> seen(edges.size());
  double time = 0;
  for (std::vector<size_t> pending{0}; !pending.empty();) {
    const size_t file = pending.back();
    pending.pop_back();
    if (seen[file]) continue;
    seen[file] = true;
    time += own_times[file];
    for (const size_t included : edges[file]) {
      if (included != removed || !is_users[file]) pending.push_back(included);
    }
  }
  return time;
}

}  // namespace

IncludeGraph::IncludeGraph(const Path& source, const Strings& files) {
  Strings all{source.string()};
  append(all, files);
  for (const std::string& name : all) {
    const Path path = real_path(name);
    if (!positions_.try_emplace(path, files_.size()).second) continue;
    by_name_.emplace(path.filename(), files_.size());
    files_.push_back({path});
  }
  for (File& file : files_) read_includes(file);
}

// A name that is not beside its includer means the shortest path that ends with it.
void IncludeGraph::read_includes(File& file) const {
  for (const Include& include : includes_in(read_if_present(file.path).value_or(""))) {
    const std::optional<Path> beside = find_include(include, file.path);
    const auto known = beside ? positions_.find(real_path(*beside)) : positions_.end();
    std::optional<size_t> found = known != positions_.end() ? std::optional(known->second) : std::nullopt;
    const auto [first, last] = by_name_.equal_range(Path(include.name).filename());
    for (auto each = first; each != last && known == positions_.end(); ++each) {
      const Path& path = files_[each->second].path;
      if (path.string().ends_with("/" + include.name) && (!found || path.size() < files_[*found].path.size()))
        found = each->second;
    }
    if (found && !include.is_tested) file.includes.emplace(*found, include.name);
  }
}

std::map<std::string, double> IncludeGraph::savings(const Reading& reading,
                                                    const std::function<bool(const Path&)>& is_users) const {
  Edges edges(files_.size());
  for (size_t file = 0; file < files_.size(); ++file) {
    for (const auto& [included, name] : files_[file].includes) edges[file].insert(included);
  }
  std::vector<double> own_times(files_.size());
  std::vector<const TraceEvent*> first_readings(files_.size());
  std::vector<std::pair<size_t, double>> open;  // the files being read, each with its end
  for (const TraceEvent& event : reading.headers) {
    const auto known = positions_.find(real_path(event.detail));
    if (known == positions_.end()) continue;
    while (!open.empty() && open.back().second <= event.start) open.pop_back();
    const size_t includer = open.empty() ? 0 : open.back().first;
    edges[includer].insert(known->second);  // also where a macro or the compiler names it
    own_times[known->second] += event.length;
    if (first_readings[known->second] == nullptr) first_readings[known->second] = &event;
    if (includer != 0) own_times[includer] -= event.length;
    open.emplace_back(known->second, event.end());
  }

  drop_inactive_lines(first_readings, edges);

  std::vector<bool> users(files_.size());
  for (size_t file = 0; file < files_.size(); ++file) users[file] = file == 0 || is_users(files_[file].path);
  const double all = time_reached(edges, own_times, users, SIZE_MAX);
  std::map<std::string, double> saved;
  std::set<size_t> listed;  // lines may spell one header in several ways
  for (size_t file = 0; file < files_.size(); ++file) {
    for (const auto& [included, name] : files_[file].includes) {
      // Every CUDA source gets this one anyway.
      if (users[file] && name != "cuda_runtime.h" && listed.insert(included).second)
        saved[name] = all - time_reached(edges, own_times, users, included);
    }
  }
  return saved;
}

std::vector<TraceEvent> outermost(const std::vector<TraceEvent>& events) {
  std::vector<TraceEvent> outer;
  for (const TraceEvent& event : events) {
    if (outer.empty() || event.start >= outer.back().end()) outer.push_back(event);
  }
  return outer;
}

}  // namespace cubench
