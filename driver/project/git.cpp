#include "project/git.hpp"

#include "base/pattern.hpp"

namespace cubench {
std::optional<std::string> ask_git(const Path& folder, const Strings& arguments) {
  if (!repository_of(folder)) return std::nullopt;
  const Finished finished = run_process(git_command(folder, arguments));
  return finished.ok() ? std::optional(finished.output) : std::nullopt;
}

std::string commit_named(const Path& repository, const std::string& rev) {
  const Strings words{"rev-parse", "--quiet", "--verify", "--end-of-options", rev + "^{commit}"};
  const Finished parsed = run_process(git_command(repository, words));
  return parsed.ok() ? std::string(trim(parsed.output)) : "";
}

std::string find_commit(const Path& repository, const std::string& rev) {
  const std::string own = commit_named(repository, rev);
  return own.empty() ? commit_named(repository, "origin/" + rev) : own;
}

Command git_command(const Path& folder, const Strings& arguments) {
  Command command{{"git"}};
  append(command.words, arguments);
  command.folder = folder;
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) command.environment.erase(name);
  command.environment["GIT_TERMINAL_PROMPT"] = "0";
  command.environment["GIT_OPTIONAL_LOCKS"] = "0";  // so that asking writes nothing
  return command;
}

std::optional<Path> repository_of(const Path& folder) {
  for (Path path = real_path(folder); path.has_relative_path(); path = path.parent_path()) {
    if (is_file(path / ".git") || is_folder(path / ".git/objects")) return path;
  }
  return std::nullopt;
}

std::set<Path> ignored_by_git(const Path& folder) {
  std::set<Path> ignored;
  const std::string listed =
      ask_git(folder, {"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"})
          .value_or("");
  for (std::string& name : split(listed, '\0')) {
    if (name.ends_with('/')) name.pop_back();
    if (name == "." || name.starts_with("..")) return {};
    ignored.insert(folder / name);
  }
  return ignored;
}

std::string commit_of_files(const Path& folder, const Strings& paths) {
  static const Pattern head(R"(^# branch\.oid (\w+)$)");
  static const Pattern change(R"(^[12u] )");
  Strings tracked{"--literal-pathspecs", "ls-files", "--error-unmatch", "--"};
  append(tracked, paths);
  if (!ask_git(folder, tracked)) return "";
  const std::string status =
      ask_git(folder, {"status", "--porcelain=v2", "--branch", "--untracked-files=no"}).value_or("");
  const std::string commit = head.capture(status);
  return !commit.empty() && change.found_in(status) ? commit + "+changes" : commit;
}

}  // namespace cubench
