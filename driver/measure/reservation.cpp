#include "measure/reservation.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstring>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/progress.hpp"

namespace cubench {
namespace {

constexpr std::chrono::milliseconds kRetry(100);

// In /tmp whatever TMPDIR says, and readable whatever the umask, so that every user locks the same file.
Descriptor open_lock(const std::string& name) {
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  const std::string path = "/tmp/cubench-" + name + ".lock";
  // With O_EXCL, because Linux refuses O_CREAT on another user's file in /tmp.
  Descriptor file(open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0644));
  if (file.get() >= 0) fchmod(file.get(), 0644);
  if (file.get() < 0 && errno == EEXIST) file = Descriptor(open(path.c_str(), kFlags));
  if (file.get() < 0) cannot_finish("cannot open the lock {}: {}", path, std::strerror(errno));
  return file;
}

bool take(const Descriptor& file, int mode) {
  if (flock(file.get(), mode | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) cannot_finish("cannot lock a GPU: {}", std::strerror(errno));
  return false;
}

}  // namespace

std::optional<Reservation> reserve_gpu(const Gpu& gpu, const std::function<bool()>& wanted) {
  for (bool first = true; wanted(); first = false) {
    Reservation reservation{open_lock("host"), open_lock(gpu.uuid)};
    if (take(reservation.host, LOCK_SH) && take(reservation.gpu, LOCK_EX)) return reservation;
    reservation = Reservation{Descriptor(), Descriptor()};
    if (first) say(formatted("Waiting for another cubench to finish with {} ({})", gpu.name, gpu.uuid));
    pause_for(kRetry);
  }
  return std::nullopt;
}

Reservation reserve_host() {
  Reservation reservation{open_lock("host"), Descriptor()};
  for (bool first = true; !take(reservation.host, LOCK_EX); first = false) {
    if (first) say("Waiting for another cubench to finish: a multi_gpu benchmark needs the whole host");
    pause_for(kRetry);
  }
  return reservation;
}

}  // namespace cubench
