// Asks git about the user's own folders. Where there is no git or no repository, the answers are empty.
#pragma once

#include <set>

#include "base/process.hpp"

namespace cubench {

// What it prints; nothing if it fails.
std::optional<std::string> ask_git(const Path& folder, const Strings& arguments);

// The whole commit that the revision is there; "" if it has none such.
std::string commit_named(const Path& repository, const std::string& rev);
// Likewise, or else origin's branch of that name, which is often all that a new clone has.
std::string find_commit(const Path& repository, const std::string& rev);

// The top of the work tree that holds `folder`.
std::optional<Path> repository_of(const Path& folder);

// What git ignores below `folder`: files, and folders as a whole. Nothing if it ignores `folder` itself.
std::set<Path> ignored_by_git(const Path& folder);

// As Build::commit, for `paths` from `folder`; "" unless git tracks them.
std::string commit_of_files(const Path& folder, const Strings& paths);

// The command that runs git in `folder`, whatever repository the caller's environment names.
Command git_command(const Path& folder, const Strings& arguments);

}  // namespace cubench
