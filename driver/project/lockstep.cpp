#include "project/lockstep.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <thread>

#include "base/format.hpp"

namespace cubench {
namespace {

constexpr std::chrono::milliseconds kPause{10};

// Its size is the number of compiles that the build has begun.
Path count_file(const ShimSession& session) {
  return Path(session.lockstep) / "counts" / std::to_string(session.variant);
}

size_t least_count(const ShimSession& session) {
  size_t least = SIZE_MAX;
  for (const Path& file : list_folder(count_file(session).parent_path())) {
    boost::system::error_code gone;
    const size_t count = fs::file_size(file, gone);
    if (!gone) least = std::min(least, count);
  }
  return least;
}

}  // namespace

void join_lockstep(const ShimSession& session) {
  write_file(count_file(session), "");
}

LockstepMember::~LockstepMember() {
  unlink(count_file(session).c_str());
}

size_t count_compile(const ShimSession& session) {
  const Descriptor file(open(count_file(session).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  return write(file.get(), ".", 1) == 1 ? static_cast<size_t>(lseek(file.get(), 0, SEEK_CUR)) : 0;
}

void wait_for_other_builds(const ShimSession& session, size_t number) {
  // The other build may be waiting for this one in turn, as for a lock of the project's own.
  constexpr Seconds kPatience{20};
  const Clock::time_point start = Clock::now();
  while (number > session.jobs && least_count(session) < number - session.jobs && since(start) < kPatience)
    std::this_thread::sleep_for(kPause);
}

Descriptor take_job(const ShimSession& session) {
  for (;; std::this_thread::sleep_for(kPause)) {
    for (unsigned job = 0; job < session.jobs; ++job) {
      if (std::optional<Descriptor> lock = try_lock(Path(session.lockstep) / formatted("job-{}", job)))
        return std::move(*lock);
    }
  }
}

Descriptor take_key(const ShimSession& session, const std::string& key) {
  for (;; std::this_thread::sleep_for(kPause)) {
    if (std::optional<Descriptor> lock = try_lock(Path(session.lockstep) / "keys" / key))
      return std::move(*lock);
  }
}

}  // namespace cubench
