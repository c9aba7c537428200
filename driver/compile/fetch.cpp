#include "compile/fetch.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "base/process.hpp"
#include "base/progress.hpp"
#include "config/targets.hpp"

namespace cubench {
namespace {

void check_out(const Benchmark& benchmark, const std::string& url, const Path& folder) {
  const bool local = url.starts_with('/') || url.starts_with("file:");
  const auto git = [&](Strings words, bool must_work = true) {
    // git lets only a repository that is itself local have local submodules.
    words.insert(words.begin(),
                 {"git", "-c", local ? "protocol.file.allow=always" : "protocol.file.allow=user"});
    Command command{words};
    command.folder = is_folder(folder) ? folder : folder.parent_path();
    command.timeout = benchmark.build_timeout;
    std::erase_if(command.environment, [](const auto& entry) {
      return has(Strings{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}, entry.first);
    });
    command.environment["GIT_TERMINAL_PROMPT"] = "0";
    const Finished finished = run_process(command);
    if (!finished.ok() && must_work) {
      cannot_finish("benchmark {}: cannot fetch {}", benchmark.name,
                    without_credentials(url + ": " + first_error(finished)));
    }
    return std::string(trim(finished.output));
  };
  git({"clone", "--quiet", "--no-checkout", "--filter=blob:none", "--", url, folder.string()});
  std::string commit;
  for (const std::string& name : {benchmark.rev, "origin/" + benchmark.rev}) {
    if (commit.empty())
      commit = git({"rev-parse", "--quiet", "--verify", "--end-of-options", name + "^{commit}"}, false);
  }
  if (commit.empty())
    bad_input("benchmark {}: {} has no revision {}", benchmark.name, without_credentials(url), benchmark.rev);
  git({"checkout", "--quiet", "--detach", commit});
  git({"submodule", "update", "--quiet", "--init", "--recursive"});
  // The repository's own records hold the URL. An empty .git still marks the checkout's top.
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
  const Path beside = fs::absolute(without_tilde(benchmark.git), source_folder(benchmark));
  const std::string url =
      !contains(benchmark.git, "://") && fs::exists(beside) ? real_path(beside).string() : benchmark.git;
  const Path checkout =
      cache_folder() / "sources" / Hasher().add(without_credentials(url), benchmark.rev).digest();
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
