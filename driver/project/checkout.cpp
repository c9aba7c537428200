#include "project/checkout.hpp"

#include "base/diagnosis.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "config/targets.hpp"
#include "package/data.hpp"
#include "project/fetch.hpp"
#include "project/git.hpp"
#include "store/cache_folder.hpp"

namespace cubench {
namespace {

// What the revisions are of: the project's folder, or that of the first source.
Path subject_folder(const Benchmark& benchmark) {
  const Path folder = source_folder(benchmark);
  if (benchmark.is_project()) return real_path(fs::absolute(benchmark.project_folder(), folder));
  const std::string& file =
      benchmark.compile_commands.empty() ? benchmark.sources.at(0) : benchmark.compile_commands;
  return real_path(fs::absolute(file, folder)).parent_path();
}

// Through an index of its own, so that nothing is written to the repository.
void export_commit(const Path& repository, const std::string& commit, const Path& to, const Path& index) {
  static const Pattern submodule(R"(\A160000 (\w+) \d\t([\s\S]+))");
  const auto git = [&](Strings words) {
    words.insert(words.begin(), {"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"});
    Command command = git_command(repository, words);
    command.environment["GIT_INDEX_FILE"] = index.string();
    const Finished finished = run_process(command);
    if (!finished.ok())
      cannot_finish("cannot check out {} of {}: {}", commit, repository.string(), first_error(finished));
    return finished.output;
  };
  fs::create_directories(to);
  git({"read-tree", commit});
  git({"checkout-index", "--all", "--prefix=" + to.string() + "/"});
  for (const std::string& entry : split(git({"ls-files", "-z", "--stage"}), '\0')) {
    const std::optional<Strings> match = entry.starts_with("16") ? submodule.find(entry) : std::nullopt;
    // One that the working tree does without stays empty.
    if (match && fs::exists(repository / (*match)[2] / ".git"))
      export_commit(repository / (*match)[2], (*match)[1], to / (*match)[2], index);
  }
}

Checkout check_out(const Path& repository, const std::string& commit) {
  Hasher key;
  key.add(repository.string(), commit);
  // A submodule that has been fetched since belongs in it.
  key.add("submodules",
          ask_git(repository, {"config", "--local", "--get-regexp", "^submodule\\..*\\.url"}).value_or(""));
  const Path place = cache_folder() / "revisions" / key.digest();
  if (!is_folder(place)) {
    const TempFolder scratch(place.parent_path());
    export_commit(repository, commit, scratch.path() / "new" / repository.filename(),
                  scratch.path() / "index");
    match_permissions(repository, scratch.path() / "new" / repository.filename());
    boost::system::error_code error;  // another run may have got there first
    fs::rename(scratch.path() / "new", place, error);
  }
  mark_used(place);
  return {with_tilde(real_path(place / repository.filename())), with_tilde(repository), commit};
}

// Another clone stands for the whole repository, and any other folder for the benchmark's.
Checkout other_folder(const Benchmark& benchmark, const Path& folder) {
  const Path subject = subject_folder(benchmark);
  const std::optional<Path> repository = repository_of(subject);
  const Path own = real_path(source_folder(benchmark));
  const Path original = repository && repository_of(folder) == folder ? *repository
                        : is_within(subject, own)                     ? own
                                                                      : subject;
  return {with_tilde(folder), with_tilde(original), commit_of_files(folder, {"."})};
}

Checkout find_revision(const Benchmark& benchmark, const std::string& rev) {
  const std::optional<Path> repository = repository_of(subject_folder(benchmark));
  const std::string commit = repository ? find_commit(*repository, rev) : "";
  if (!commit.empty()) return check_out(*repository, commit);
  for (const Path& from : {fs::current_path(), source_folder(benchmark).parent_path()}) {
    const Path folder = fs::absolute(without_tilde(rev), from);
    if (is_folder(folder)) return other_folder(benchmark, real_path(folder));
  }
  if (!repository)
    bad_input("--rev {}: there is no such folder, and {} is not in a git repository", rev,
              subject_folder(benchmark).string());
  bad_input("--rev {}: {} has no such revision; a shallow clone needs `git fetch origin {}` first", rev,
            repository->string(), quote_words({rev}));
}

Path repository_to_search(const Benchmark& benchmark) {
  const std::optional<Path> repository =
      benchmark.git.empty() && !benchmark.built_in ? repository_of(subject_folder(benchmark)) : std::nullopt;
  if (!repository)
    bad_input("to search among commits, {} must be in a git clone on this machine", benchmark.name);
  return *repository;
}

}  // namespace

void pin_revisions(Benchmark& benchmark, const std::vector<Variant>& variants) {
  for (const Variant& variant : variants) {
    const std::string& rev = variant.spec.rev;
    const auto known = benchmark.revisions.find(rev);
    const bool is_pinned = known != benchmark.revisions.end() && is_folder(without_tilde(known->second.top));
    if (rev.empty() || rev == kWorkingTree || is_pinned) continue;
    if (benchmark.built_in)
      bad_input("--rev {}: the built-in {} has no revisions; name your own code", rev, benchmark.name);
    if (benchmark.git.empty()) {
      benchmark.revisions[rev] =
          find_revision(benchmark, known != benchmark.revisions.end() ? known->second.commit : rev);
      continue;
    }
    Benchmark own = benchmark;
    Benchmark other = benchmark;
    other.rev = rev;
    other.sources.clear();  // it may lack some
    fetch_source(own);
    fetch_source(other);
    benchmark.revisions[rev] = {other.folder, own.folder, other.rev};
  }
}

Strings commits_between(const Benchmark& benchmark, const std::string& first, const std::string& last) {
  const Path repository = repository_to_search(benchmark);
  Strings ends;
  for (const std::string& rev : {first, last == kWorkingTree ? "HEAD" : last}) {
    if (ends.emplace_back(find_commit(repository, rev)).empty())
      bad_input("--rev {}: {} has no such revision", rev, repository.string());
  }
  Strings commits = split(ask_git(repository, {"rev-list", "--first-parent", "--reverse", "--abbrev-commit",
                                               ends[0] + ".." + ends[1]})
                              .value_or(""),
                          '\n');
  if (last == kWorkingTree && !ask_git(repository, {"status", "--porcelain"}).value_or("").empty())
    commits.push_back(last);
  if (commits.empty()) bad_input("no commit leads from {} to {}; name the older revision first", first, last);
  return commits;
}

std::string describe_commit(const Benchmark& benchmark, const std::string& rev) {
  if (rev == kWorkingTree) return "the working tree's changes";
  const Path repository = repository_to_search(benchmark);
  const std::string line =
      ask_git(repository, {"log", "-1", "--format=%h %s", find_commit(repository, rev), "--"}).value_or(rev);
  return valid_utf8(shortened(trim(line), 100));
}

}  // namespace cubench
