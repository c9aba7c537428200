#include "pipeline/claim.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/progress.hpp"
#include "store/json.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

constexpr const char* kUnfinished = ".unfinished";
constexpr const char* kLock = ".lock";

std::string compact_time() {
  return replace_all(replace_all(replace_all(timestamp(), ":", ""), "T", "-"), "Z", "");
}

std::string request_hash(Plan plan) {
  plan.created.clear();
  plan.build_jobs = 0;
  return hash_of(as_json(plan));
}

bool is_unfinished(const Path& folder, const Plan& plan) {
  return read_if_present(folder / kUnfinished) == request_hash(plan);
}

void begin(const Path& folder, const Plan& plan) {
  if (holds_run(folder)) say(formatted("Continuing the unfinished run in {}", folder.string()));
  write_file(folder / kUnfinished, request_hash(plan));
  fs::create_directories(folder / "logs");
  // The plan of a built run also lists the programs that its projects turned out to have.
  if (!is_built(folder)) save_plan(folder, plan);
}

}  // namespace

Descriptor lock_run(const Path& folder) {
  std::optional<Descriptor> lock = try_lock(folder / kLock);
  if (!lock)
    bad_input("another cubench is working on {}; wait for it, or use another folder", folder.string());
  return std::move(*lock);
}

Claim::Claim(const Path& folder, const Plan& plan, const std::function<bool(const Path&)>& may_continue)
    : folder_(Path(folder).remove_trailing_separator()) {
  if (!folder.empty()) {
    if (!create(plan)) take_existing(plan);
  } else if (!may_continue || !take_newest(plan, may_continue)) {
    const std::string name = "results/" + compact_time();
    folder_ = name;
    for (int copy = 2; !create(plan); ++copy) folder_ = formatted("{}-{}", name, copy);
  }
}

// The folder appears locked and with its plan, so it opens whenever it exists. False if it is there already.
bool Claim::create(const Plan& plan) {
  if (fs::exists(folder_)) return false;
  const TempFolder staging(fs::absolute(folder_).parent_path());
  lock_ = lock_run(staging.path() / "run");
  begin(staging.path() / "run", plan);
  boost::system::error_code error;
  fs::rename(staging.path() / "run", folder_, error);
  if (error && !fs::exists(folder_)) cannot_finish("cannot make {}: {}", folder_.string(), error.message());
  return !error;
}

void Claim::take_existing(const Plan& plan) {
  const bool continues = is_unfinished(folder_, plan);
  if (holds_run(folder_) && !continues) {
    bad_input(
        "{0} already holds a run; choose another -o, or use `cubench measure {0}` or `cubench report {0}`",
        folder_.string());
  }
  const auto hidden = [](const Path& entry) { return entry.filename().string().starts_with('.'); };
  if (!continues && (!is_folder(folder_) || !std::ranges::all_of(list_folder(folder_), hidden)))
    bad_input("-o {}: it is not an empty folder; choose a new one", folder_.string());
  lock_ = lock_run(folder_);
  begin(folder_, plan);
}

bool Claim::take_newest(const Plan& plan, const std::function<bool(const Path&)>& may_continue) {
  const std::vector<Path> runs = stored_runs("results");
  if (runs.empty() || !is_unfinished(runs.back(), plan)) return false;
  folder_ = runs.back();
  std::optional<Descriptor> lock = try_lock(folder_ / kLock);
  // Whoever had the lock may just have finished it.
  if (!lock || !is_unfinished(folder_, plan) || !may_continue(folder_)) return false;
  lock_ = std::move(*lock);
  begin(folder_, plan);
  return true;
}

void finish_run(const Path& folder) {
  fs::remove(folder / kUnfinished);
}

void set_trials_aside(const Path& folder) {
  for (const Path& file : trial_files(folder)) {
    const Path aside = folder / "superseded" / fs::unique_path(compact_time() + "-%%%%-") += file.filename();
    fs::create_directories(aside.parent_path());
    fs::rename(file, aside);
    say(formatted("The earlier trials are now in {}", aside.string()));
  }
}

}  // namespace cubench
