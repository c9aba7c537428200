#include "compile/fetch.hpp"

#include "base/diagnosis.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "base/process.hpp"
#include "base/progress.hpp"
#include "config/targets.hpp"

namespace cubench {
namespace {

Finished run_git(const Benchmark& benchmark, const std::string& url, const Path& folder, Strings words) {
  // git lets only a repository that is itself local have local submodules.
  const bool local = url.starts_with('/') || url.starts_with("file:");
  words.insert(words.begin(),
               {"git", "-c", local ? "protocol.file.allow=always" : "protocol.file.allow=user"});
  Command command{words};
  command.folder = folder;
  command.timeout = benchmark.build_timeout;
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) command.environment.erase(name);
  command.environment["GIT_TERMINAL_PROMPT"] = "0";
  return run_process(command);
}

// "" if the repository in `folder` has no such revision.
std::string commit_of(const Benchmark& benchmark, const Path& folder, const std::string& name) {
  const Finished parsed = run_git(
      benchmark, "", folder, {"rev-parse", "--quiet", "--verify", "--end-of-options", name + "^{commit}"});
  return parsed.ok() ? std::string(trim(parsed.output)) : "";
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
  std::string commit = commit_of(benchmark, folder, benchmark.rev);
  if (commit.empty()) commit = commit_of(benchmark, folder, "origin/" + benchmark.rev);
  // A clone lacks what is on no branch, such as a pull request.
  if (commit.empty() &&
      run_git(benchmark, url, folder, {"fetch", "--quiet", "--", "origin", benchmark.rev}).ok())
    commit = commit_of(benchmark, folder, "FETCH_HEAD");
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

void fetch_source(Benchmark& benchmark) {
  const Path beside = real_path(fs::absolute(without_tilde(benchmark.git), source_folder(benchmark)));
  const bool is_path = !contains(benchmark.git, ":") || fs::exists(beside);
  const std::string url = is_path ? beside.string() : benchmark.git;
  const auto checkout_of = [&](const std::string& rev) {
    return cache_folder() / "sources" / Hasher().add(without_credentials(url), rev).digest();
  };
  Path checkout = checkout_of(benchmark.rev);
  // A branch of a repository on this machine may have moved since, and asking costs nothing.
  const std::string now = is_path && is_folder(beside) ? commit_of(benchmark, beside, benchmark.rev) : "";
  if (!now.empty() && read_if_present(checkout / ".git/commit").value_or(now) != now)
    checkout = checkout_of(now);
  if (is_path && !fs::exists(beside) && !is_folder(checkout))
    bad_input("benchmark {}: there is no repository {}", benchmark.name, url);
  if (!is_file(checkout / ".git/commit")) {
    say(formatted("Fetching {} at {}", without_credentials(url), benchmark.rev));
    const TempFolder scratch(checkout.parent_path());
    check_out(benchmark, url, scratch.path() / "source");
    boost::system::error_code error;  // another run may have got there first
    fs::rename(scratch.path() / "source", checkout, error);
  }
  benchmark.git = without_credentials(benchmark.git);
  benchmark.rev = read_file(checkout / ".git/commit");
  benchmark.folder = with_tilde(checkout);
  find_files(benchmark, checkout);
}

}  // namespace cubench
