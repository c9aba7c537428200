// Reading and writing files. Failures are Errors that name the file.
#pragma once

#include <boost/filesystem/operations.hpp>
#include <boost/filesystem/path.hpp>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cubench {

namespace fs = boost::filesystem;
using Path = fs::path;

class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();
  [[nodiscard]] int get() const { return fd_; }

 private:
  int fd_;
};

constexpr size_t kMebibyte = size_t{1} << 20;

// A file that is missing, is not a regular file or is larger than `limit` is bad input.
std::string read_file(const Path& path, size_t limit = 1024 * kMebibyte);
std::optional<std::string> read_if_present(const Path& path);
// For a regular file of any size. False if it cannot be read.
bool read_in_pieces(const Path& path, const std::function<void(std::string_view)>& take);

// Readers see the old content or the new, never a part. Folders are made as needed.
void write_file(const Path& path, std::string_view content, bool executable = false);
// The same, with another file's content, of any size. Holes stay holes, and nobody but the owner gets a
// permission that the original does not give.
void copy_whole(const Path& from, const Path& to);
// Adds one line with one write. A last line that was cut short is dropped first.
void append_line(const Path& path, std::string_view line);

// These answer false, or nothing, where the path cannot be read.
bool is_file(const Path& path);
bool is_folder(const Path& path);
bool is_program(const Path& path);
std::vector<Path> list_folder(const Path& folder);  // sorted
std::vector<Path> expand_glob(const std::string& pattern);

// Absolute, with links resolved as far as the path exists.
Path real_path(const Path& path);
bool is_within(const Path& path, const Path& folder);

// Whether the name would survive a search path, a Makefile and nvcc's shell commands.
bool is_plain_path(const Path& path);

// A new folder, removed with its content at the end of the scope.
class TempFolder {
 public:
  // In TMPDIR if its name is plain, else in /tmp.
  TempFolder();
  explicit TempFolder(const Path& parent);
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();
  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

// An exclusive lock that ends with its descriptor or its process; nothing if another process holds it.
std::optional<Descriptor> try_lock(const Path& path);

}  // namespace cubench
