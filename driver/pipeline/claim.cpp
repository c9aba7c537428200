#include "pipeline/claim.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/progress.hpp"
#include "store/json.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

constexpr const char* kUnfinished = ".unfinished";

std::string compact_time() {
  return replace_all(replace_all(replace_all(timestamp(), ":", ""), "T", "-"), "Z", "");
}

std::string request_hash(Plan plan) {
  plan.created.clear();
  plan.build_jobs = 0;
  return hash_of(as_json(plan));
}

void begin(const Path& folder, const Plan& plan) {
  write_file(folder / kUnfinished, request_hash(plan));
  fs::create_directories(folder / "logs");
  save_plan(folder, plan);
}

// The folder appears with its plan in it, so it opens whenever it exists. False if another got there first.
bool create(const Path& folder, const Plan& plan) {
  const TempFolder staging(fs::absolute(folder).parent_path());
  begin(staging.path() / "run", plan);
  boost::system::error_code error;
  fs::rename(staging.path() / "run", folder, error);
  if (error && !fs::exists(folder)) cannot_finish("cannot make {}: {}", folder.string(), error.message());
  return !error;
}

}  // namespace

Descriptor lock_run(const Path& folder, const std::string& shard) {
  std::optional<Descriptor> lock = try_lock(folder / (shard.empty() ? ".lock" : ".lock-" + shard));
  if (!lock)
    bad_input("another cubench is working on {}; wait for it, or use another folder", folder.string());
  return std::move(*lock);
}

Claim::Claim(const Path& folder, const Plan& plan) : folder_(Path(folder).remove_trailing_separator()) {
  if (folder.empty()) {
    const std::string name = "results/" + compact_time();
    folder_ = name;
    for (int copy = 2; fs::exists(folder_) || !create(folder_, plan); ++copy)
      folder_ = formatted("{}-{}", name, copy);
  } else if (fs::exists(folder_) || !create(folder_, plan)) {
    const bool continues = read_if_present(folder_ / kUnfinished) == request_hash(plan);
    if (holds_run(folder_) && !continues) {
      bad_input(
          "{0} already holds a run; choose another -o, or use `cubench measure {0}` or `cubench report {0}`",
          folder_.string());
    }
    const std::vector<Path> entries = list_folder(folder_);
    const auto hidden = [](const Path& entry) { return entry.filename().string().starts_with('.'); };
    if (!continues && (!is_folder(folder_) || !std::all_of(entries.begin(), entries.end(), hidden))) {
      bad_input("-o {}: it is not an empty folder; choose a new one", folder_.string());
    }
    lock_ = lock_run(folder_);
    if (holds_run(folder_)) say(formatted("Continuing the unfinished run in {}", folder_.string()));
    begin(folder_, plan);
    return;
  }
  lock_ = lock_run(folder_);
}

void Claim::finish() const {
  fs::remove(folder_ / kUnfinished);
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
