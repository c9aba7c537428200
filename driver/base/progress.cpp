#include "base/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>

#include "base/format.hpp"
#include "base/places.hpp"

namespace cubench {
namespace {

std::recursive_mutex mutex;
bool line_open = false;

// 0 where standard error cannot be redrawn.
size_t terminal_width() {
  winsize size{};
  if (variable("TERM") == "dumb" || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col > 0 ? size.ws_col : 80;
}

void print(std::string_view text, bool stays_open) {
  std::string line = valid_utf8(text);
  std::replace_if(line.begin(), line.end(), [](unsigned char c) { return c < ' ' && c != '\n'; }, '?');
  if (!stays_open && !line.empty()) line += '\n';
  const std::lock_guard lock(mutex);
  std::fprintf(stderr, "%s%s", line_open ? "\r\x1B[K" : "", line.c_str());
  line_open = stays_open;
}

}  // namespace

void say(std::string_view message) {
  print(message, false);
}

Progress::Progress(std::string label, size_t total) : label_(std::move(label)), total_(total) {}

Progress::~Progress() {
  const std::lock_guard lock(mutex);
  if (std::exchange(line_open, false)) std::fputs("\r\x1B[K", stderr);
}

void Progress::step(std::string_view detail) {
  const std::lock_guard lock(mutex);
  done_ = std::min(done_ + 1, total_);
  show(formatted("{}/{} {}", done_, total_, detail),
       since(started_) * (static_cast<double>(total_ - done_) / static_cast<double>(done_)));
}

void Progress::show(std::string_view detail, std::optional<Seconds> left) {
  constexpr std::chrono::seconds kPlainInterval(5);
  const std::lock_guard lock(mutex);
  const std::string time = left && left->count() >= 1 ? " (" + rough_duration(*left) + " left)" : "";
  const std::string line = formatted("{}{}: {}", label_, time, detail);
  if (const size_t width = terminal_width()) {
    print(shortened(line, width - 1), true);
  } else if (since(printed_) >= kPlainInterval) {
    printed_ = Clock::now();
    print(line, false);
  }
}

}  // namespace cubench
