#include "base/files.hpp"

#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/filesystem/directory.hpp>
#include <cstring>

#include <array>
#include "base/error.hpp"
#include "base/janitor.hpp"
#include "base/text.hpp"

namespace cubench {
namespace {

[[noreturn]] void cannot_write(const Path& path) {
  cannot_finish("cannot write {}: {}", path.string(), std::strerror(errno));
}

void make_parent(const Path& path) {
  boost::system::error_code error;
  if (path.has_parent_path() && !is_folder(path.parent_path())) {
    fs::create_directories(path.parent_path(), error);
  }
  if (error) cannot_finish("cannot make the folder {}: {}", path.parent_path().string(), error.message());
}

bool write_all(int fd, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = write(fd, content.data(), content.size());
    if (written < 0 && errno != EINTR) return false;
    content.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return true;
}

// `fill` writes the new content to a descriptor, and returns whether it could.
void replace_file(const Path& path, mode_t mode, const std::function<bool(int)>& fill) {
  make_parent(path);
  const Path part = path.parent_path() / fs::unique_path(".part-%%%%%%%%%%%%");
  const int fd = open(part.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (fd < 0) cannot_write(path);
  const bool written = fill(fd);
  if (close(fd) != 0 || !written || rename(part.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    unlink(part.c_str());
    errno = cause;
    cannot_write(path);
  }
}

Path plain_temp_parent() {
  const char* wanted = std::getenv("TMPDIR");
  const std::string name = wanted != nullptr ? wanted : "";
  return is_folder(name) && is_plain_path(real_path(name)) ? real_path(name) : "/tmp";
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

std::string read_file(const Path& path, size_t limit) {
  // O_NONBLOCK: opening a named pipe must not wait for a writer.
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) {
    bad_input("cannot read {}: {}", path.string(), std::strerror(errno));
  }
  if (!S_ISREG(status.st_mode)) bad_input("cannot read {}: it is not a regular file", path.string());
  if (static_cast<size_t>(status.st_size) > limit) {
    bad_input("{} is larger than the limit of {} MiB", path.string(), limit / kMebibyte);
  }
  std::string content(status.st_size + 1, '\0');
  size_t used = 0;
  while (const ssize_t got = read(file.get(), content.data() + used, content.size() - used)) {
    if (got < 0 && errno != EINTR) bad_input("cannot read {}: {}", path.string(), std::strerror(errno));
    used += std::max<ssize_t>(got, 0);
    if (used == content.size()) content.resize(used + 4096 + (used / 2));  // /proc gives no sizes
  }
  content.resize(used);
  return content;
}

std::optional<std::string> read_if_present(const Path& path) {
  try {
    return read_file(path);
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool read_in_pieces(const Path& path, const std::function<void(std::string_view)>& take) {
  const Descriptor file(is_file(path) ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1);
  std::array<char, 65536> piece;
  while (const ssize_t got = read(file.get(), piece.data(), piece.size())) {
    if (got < 0 && errno != EINTR) return false;
    if (got > 0) take({piece.data(), static_cast<size_t>(got)});
  }
  return true;
}

void write_file(const Path& path, std::string_view content, bool executable) {
  replace_file(path, executable ? 0777 : 0666, [&](int fd) { return write_all(fd, content); });
}

void copy_whole(const Path& from, const Path& to) {
  struct stat status{};
  if (stat(from.c_str(), &status) != 0 || access(from.c_str(), R_OK) != 0)
    bad_input("cannot read {}: {}", from.string(), std::strerror(errno));
  replace_file(to, (status.st_mode & 0777) | S_IRUSR | S_IWUSR, [&](int fd) {
    bool written = true;
    off_t size = 0;
    const bool read = read_in_pieces(from, [&](std::string_view piece) {
      size += std::ssize(piece);
      const bool is_hole = piece.find_first_not_of('\0') == std::string_view::npos;
      written = written && (is_hole ? lseek(fd, size, SEEK_SET) == size : write_all(fd, piece));
    });
    return read && written && ftruncate(fd, size) == 0;
  });
}

void append_line(const Path& path, std::string_view line) {
  make_parent(path);
  const Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0666));
  if (file.get() < 0) cannot_write(path);
  char last = '\n';
  const off_t size = lseek(file.get(), 0, SEEK_END);
  if (size > 0 && pread(file.get(), &last, 1, size - 1) == 1 && last != '\n') {
    const size_t whole = read_file(path).rfind('\n') + 1;
    if (ftruncate(file.get(), static_cast<off_t>(whole)) != 0) cannot_write(path);
  }
  if (!write_all(file.get(), std::string(line) + "\n")) cannot_write(path);
}

bool is_file(const Path& path) {
  boost::system::error_code error;
  return fs::is_regular_file(path, error);
}

bool is_folder(const Path& path) {
  boost::system::error_code error;
  return fs::is_directory(path, error);
}

bool is_program(const Path& path) {
  return is_file(path) && access(path.c_str(), X_OK) == 0;
}

std::vector<Path> list_folder(const Path& folder) {
  std::vector<Path> entries;
  boost::system::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    entries.push_back(entry->path());
  }
  std::sort(entries.begin(), entries.end(),
            [](const Path& a, const Path& b) { return a.native() < b.native(); });
  return entries;
}

std::vector<Path> expand_glob(const std::string& pattern) {
  glob_t found{};
  std::vector<Path> paths;
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  return paths;
}

Path real_path(const Path& path) {
  // As text, because Boost takes the first name after "//" for a host's.
  const std::string whole = path.string().starts_with('/') ? path.string() : fs::absolute(path).string();
  for (size_t end = whole.size();; end = whole.rfind('/', end - 1)) {
    const std::string known = end == 0 ? "/" : whole.substr(0, end);
    const std::unique_ptr<char, void (*)(void*)> resolved(realpath(known.c_str(), nullptr), std::free);
    if (!resolved && end != 0) continue;
    Path result = resolved ? resolved.get() : "/";
    for (const std::string& name : split(whole.substr(end), '/')) result /= name;
    return end == whole.size() ? result : result.lexically_normal();
  }
}

bool is_within(const Path& path, const Path& folder) {
  const std::string prefix = folder.string() + (folder.string().ends_with('/') ? "" : "/");
  return (path.string() + "/").starts_with(prefix);
}

bool is_plain_path(const Path& path) {
  return quote_words({path.string()}) == path.string() &&
         path.string().find_first_of(":,=%") == std::string::npos;
}

TempFolder::TempFolder() : TempFolder(plain_temp_parent()) {}

TempFolder::TempFolder(const Path& parent) : path_(parent / fs::unique_path("cubench-%%%%%%%%%%%%%%%%")) {
  make_parent(path_);
  tell_janitor(Litter::folder, path_.string());
  if (mkdir(path_.c_str(), 0700) != 0) cannot_write(parent);
}

TempFolder::~TempFolder() {
  boost::system::error_code error;
  fs::remove_all(path_, error);
  spare_janitor(Litter::folder, path_.string());
}

std::optional<Descriptor> try_lock(const Path& path) {
  make_parent(path);
  // Another user's lock file may be open to reading only, which is enough on a local disk.
  Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
  if (file.get() < 0 && is_file(path)) file = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) cannot_write(path);
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) cannot_finish("cannot lock {}: {}", path.string(), std::strerror(errno));
  return std::nullopt;
}

}  // namespace cubench
