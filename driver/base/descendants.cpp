#include "base/descendants.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace cubench {
namespace {

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  for (const Path& thread : list_folder(formatted("/proc/{}/task", parent))) {
    for (const std::string& child : split(read_if_present(thread / "children").value_or(""), ' ')) {
      if (const std::optional<double> pid = to_number(child)) children.push_back(static_cast<pid_t>(*pid));
    }
  }
  return children;
}

// `which` is as for waitpid. The wait is bounded, because a process of another user survives our signal.
void collect(pid_t which) {
  for (int patience = 1000; patience > 0;) {
    const pid_t ended = waitpid(which, nullptr, WNOHANG);
    if (ended < 0) return;
    if (ended == 0 && --patience > 0) usleep(1000);
  }
}

}  // namespace

std::vector<pid_t> with_descendants(pid_t root) {
  std::vector<pid_t> all{root};
  for (size_t i = 0; i < all.size(); ++i) {
    for (const pid_t child : children_of(all[i])) all.push_back(child);
  }
  return all;
}

size_t private_memory(const std::vector<pid_t>& processes) {
  double pages = 0;
  for (const pid_t pid : processes) {
    const Strings fields = split(read_if_present(formatted("/proc/{}/statm", pid)).value_or(""), ' ');
    if (fields.size() > 2) pages += to_number(fields[1]).value_or(0) - to_number(fields[2]).value_or(0);
  }
  return static_cast<size_t>(pages) * getpagesize();
}

void end_orphans(pid_t group, const std::string& mark) {
  collect(-group);
  for (const pid_t child : children_of(getpid())) {
    if (!contains(read_if_present(formatted("/proc/{}/environ", child)).value_or(""), mark)) continue;
    const std::vector<pid_t> orphans = with_descendants(child);
    for (const pid_t pid : orphans) kill(pid, SIGKILL);
    for (const pid_t pid : orphans) collect(pid);
  }
}

}  // namespace cubench
