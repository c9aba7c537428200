#include "base/janitor.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <cstring>
#include <set>

#include "base/descendants.hpp"
#include "base/error.hpp"
#include "base/files.hpp"

namespace cubench {
namespace {

// A message is '+' or '-', the kind of litter, and its name.
int channel = -1;

void post(char change, Litter kind, const std::string& name) {
  const std::string message = std::string{change, static_cast<char>(kind)} + name;
  if (channel >= 0) send(channel, message.data(), message.size(), MSG_NOSIGNAL);
}

std::set<std::string> litter_at_end(int messages) {
  std::set<std::string> litter;
  std::array<char, PATH_MAX + 2> message{};
  for (ssize_t size = 0; (size = recv(messages, message.data(), message.size(), 0)) > 0;) {
    const std::string entry(message.data() + 1, size - 1);
    if (message[0] == '+') {
      litter.insert(entry);
    } else {
      litter.erase(entry);
    }
  }
  return litter;
}

void clear_away(const std::set<std::string>& litter) {
  for (const std::string& entry : litter) {
    if (static_cast<Litter>(entry[0]) != Litter::process_group) continue;
    const pid_t leader = std::stoi(entry.substr(1));
    for (const pid_t pid : with_descendants(leader)) kill(pid, SIGKILL);
    kill(-leader, SIGKILL);
  }
  for (const std::string& entry : litter) {
    if (static_cast<Litter>(entry[0]) != Litter::folder) continue;
    // A process that is still dying may add a file.
    boost::system::error_code error;
    for (int tries = 0; tries < 10; ++tries) {
      fs::remove_all(entry.substr(1), error);
      if (!error) break;
      usleep(20'000);
    }
  }
}

// In a session of its own and under another name, so that what ends cubench does not end it too.
[[noreturn]] void serve(int messages) {
  setsid();
  prctl(PR_SET_NAME, "janitor");
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_IGN);
  clear_away(litter_at_end(messages));
  _exit(0);
}

}  // namespace

Janitor::Janitor() {
  std::array<int, 2> ends{};
  pid_ = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
  if (pid_ < 0) cannot_finish("cannot start a process: {}", std::strerror(errno));
  close(ends[pid_ == 0 ? 0 : 1]);
  if (pid_ == 0) serve(ends[1]);
  channel = ends[0];
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

Janitor::~Janitor() {
  close(std::exchange(channel, -1));
  waitpid(pid_, nullptr, 0);
}

void tell_janitor(Litter kind, const std::string& name) {
  post('+', kind, name);
}

void spare_janitor(Litter kind, const std::string& name) {
  post('-', kind, name);
}

}  // namespace cubench
