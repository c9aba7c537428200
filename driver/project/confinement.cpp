#include "project/confinement.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <cstring>

#include "base/error.hpp"
#include "package/redirection.hpp"

namespace cubench {
namespace {

// From linux/landlock.h, which older systems lack.
constexpr long kCreateRuleset = 444;
constexpr long kAddRule = 445;
constexpr long kRestrictSelf = 446;
constexpr std::uint64_t kWriteFile = 1 << 1;
constexpr std::uint64_t kChangeFolder = 0x1FF << 4;     // removing, and making each kind of file
constexpr std::uint64_t kMoveBetweenFolders = 1 << 13;  // from version 2 on
constexpr std::uint64_t kTruncate = 1 << 14;            // from version 3 on

// Landlock lists what is allowed, so that is all that lies beside the way to each of the user's folders.
class Ruleset {
 public:
  Ruleset(long version, std::vector<Path> originals)
      : rights_(kWriteFile | kChangeFolder | (version >= 2 ? kMoveBetweenFolders : 0) |
                (version >= 3 ? kTruncate : 0)),
        ruleset_(static_cast<int>(syscall(kCreateRuleset, &rights_, sizeof rights_, 0))),
        originals_(std::move(originals)) {}

  void allow(const Path& path) const {
    if (has(originals_, path) || fs::is_symlink(path)) return;
    if (std::ranges::any_of(originals_, [&](const Path& original) { return is_within(original, path); })) {
      for (const Path& entry : list_folder(path)) allow(entry);
      return;
    }
    const Descriptor opened(
        static_cast<int>(syscall(SYS_openat, AT_FDCWD, path.c_str(), O_PATH | O_CLOEXEC)));
    struct [[gnu::packed]] {
      std::uint64_t rights;
      std::int32_t descriptor;
    } beneath{is_folder(path) ? rights_ : rights_ & (kWriteFile | kTruncate), opened.get()};
    syscall(kAddRule, ruleset_.get(), 1, &beneath, 0);
  }

  [[nodiscard]] bool enforce() const {
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && syscall(kRestrictSelf, ruleset_.get(), 0) == 0;
  }

 private:
  std::uint64_t rights_;
  Descriptor ruleset_;
  std::vector<Path> originals_;
};

}  // namespace

void become_confined(const Strings& words) {
  const Redirection redirection = Redirection::current();
  std::vector<Path> originals;
  for (const auto* copies : {&redirection.replaced, &redirection.overlaid}) {
    for (const auto& [original, copy] : *copies) originals.push_back(original);
  }
  const long version = syscall(kCreateRuleset, nullptr, 0, 1);
  const Ruleset ruleset(version, originals);
  ruleset.allow("/");
  for (const Path& folder : redirection.spared) ruleset.allow(folder);
  if (version < 1 || !ruleset.enforce()) {
    cannot_finish(
        "error: {} is linked statically, so only Landlock could keep it from writing into your tree, and "
        "this kernel has none; use a dynamically linked one",
        words.at(0));
  }
  // Not through the C library, where this very call would be sent back here.
  std::vector<const char*> pointers;
  for (const std::string& word : words) pointers.push_back(word.c_str());
  pointers.push_back(nullptr);
  syscall(SYS_execve, pointers[0], pointers.data(), environ);
  cannot_finish("cannot start {}: {}", words[0], std::strerror(errno));
}

}  // namespace cubench
