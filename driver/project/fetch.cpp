#include "project/fetch.hpp"

#include "base/diagnosis.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "base/process.hpp"
#include "base/progress.hpp"
#include "config/targets.hpp"
#include "project/git.hpp"
#include "store/cache_folder.hpp"

namespace cubench {
namespace {

Finished run_git(const Benchmark& benchmark, const std::string& url, const Path& folder, Strings words) {
  // git lets only a repository that is itself local have local submodules.
  const bool local = url.starts_with('/') || url.starts_with("file:");
  words.insert(words.begin(), {"-c", local ? "protocol.file.allow=always" : "protocol.file.allow=user"});
  Command command = git_command(folder, words);
  command.timeout = benchmark.build_timeout;
  return run_process(command);
}

// What the revision is now in another host's repository; "" if that has no such branch or tag, as for a
// commit. Nothing if it cannot be reached.
std::optional<std::string> remote_commit(const Benchmark& benchmark, const std::string& url) {
  static const Pattern whole_commit(R"(\A[0-9a-f]{40}\z)");
  if (whole_commit.found_in(benchmark.rev)) return "";
  const Finished listed =
      run_git(benchmark, url, "/", {"ls-remote", "--", url, benchmark.rev, benchmark.rev + "^{}"});
  if (!listed.ok()) return std::nullopt;
  std::map<std::string, std::string> commits;
  for (const std::string& line : split(listed.output, '\n'))
    commits[line.substr(line.find('\t') + 1)] = line.substr(0, line.find('\t'));
  // In git's own order. A tag's commit is listed with ^{}.
  for (const char* prefix : {"", "refs/", "refs/tags/", "refs/heads/"}) {
    for (const char* suffix : {"^{}", ""}) {
      if (const auto found = commits.find(prefix + benchmark.rev + suffix); found != commits.end())
        return found->second;
    }
  }
  return "";
}

void check_out(const Benchmark& benchmark, const std::string& url, const Path& folder) {
  const auto git = [&](const Path& where, const Strings& words) {
    const Finished finished = run_git(benchmark, url, where, words);
    if (finished.ok()) return;
    cannot_finish("benchmark {}: cannot fetch {}", benchmark.name,
                  without_credentials(url + ": " + first_error(finished)));
  };
  git(folder.parent_path(),
      {"clone", "--quiet", "--no-checkout", "--filter=blob:none", "--", url, folder.string()});
  std::string commit = find_commit(folder, benchmark.rev);
  // A clone lacks what is on no branch, such as a pull request.
  if (commit.empty() &&
      run_git(benchmark, url, folder, {"fetch", "--quiet", "--", "origin", benchmark.rev}).ok())
    commit = commit_named(folder, "FETCH_HEAD");
  if (commit.empty())
    bad_input("benchmark {}: {} has no revision {}", benchmark.name, without_credentials(url), benchmark.rev);
  git(folder, {"checkout", "--quiet", "--detach", commit});
  git(folder, {"submodule", "update", "--quiet", "--init", "--recursive"});
  // The repository's own records hold the URL, with any credentials.
  fs::remove_all(folder / ".git");
  write_file(folder / ".git/commit", commit);
}

}  // namespace

std::string without_credentials(const std::string& text) {
  static const Pattern user(R"((\w+://)[^/\s]*@)");
  static const Pattern query(R"((\w+://[^\s?#]*)[?#][^\s']*)");
  return query.replace(user.replace(text, "$1"), "$1");
}

std::string fetch_source(Benchmark& benchmark) {
  const Path beside = real_path(fs::absolute(without_tilde(benchmark.git), source_folder(benchmark)));
  const bool is_path = !contains(benchmark.git, ":") || fs::exists(beside);
  const std::string url = is_path ? beside.string() : benchmark.git;
  const auto checkout_of = [&](const std::string& rev) {
    return cache_folder() / "sources" / Hasher().add(without_credentials(url), rev).digest();
  };
  // A branch may have moved since it was fetched. This file says where it was last seen.
  const Path last_seen = checkout_of(benchmark.rev).string() + ".commit";
  const std::optional<std::string> now = !is_path ? remote_commit(benchmark, url)
                                         : is_folder(beside)
                                             ? std::optional(commit_named(beside, benchmark.rev))
                                             : std::nullopt;
  const std::string known = now ? *now : read_if_present(last_seen).value_or("");
  const Path checkout = checkout_of(known.empty() ? benchmark.rev : known);
  if (is_path && !fs::exists(beside) && !is_folder(checkout))
    bad_input("benchmark {}: there is no repository {}", benchmark.name, url);
  std::string note;
  if (!now && is_file(checkout / ".git/commit"))
    note = formatted("{} could not be reached, so {} is as it was last fetched.", without_credentials(url),
                     benchmark.rev);
  if (!is_file(checkout / ".git/commit")) {
    say(formatted("Fetching {} at {}", without_credentials(url), benchmark.rev));
    const TempFolder scratch(checkout.parent_path());
    check_out(benchmark, url, scratch.path() / "source");
    boost::system::error_code error;  // another run may have got there first
    fs::rename(scratch.path() / "source", checkout, error);
  }
  if (!known.empty()) write_file(last_seen, known);
  mark_used(checkout);
  benchmark.git = without_credentials(benchmark.git);
  benchmark.rev = read_file(checkout / ".git/commit");
  benchmark.folder = with_tilde(checkout);
  find_files(benchmark, checkout);
  return note;
}

}  // namespace cubench
