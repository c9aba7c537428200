#include "project/shim_task.hpp"

#include "project/lockstep.hpp"

namespace cubench {

CacheScope cache_scope(const ShimToolkit& shim) {
  return {shim.session.copy, {{shim.session.project, shim.session.top, shim.folder.string()}}};
}

void run_shim_task(const ShimToolkit& shim, Task& task) {
  const ShimSession& session = shim.session;
  const size_t number = count_compile(session);
  if (!task.ok()) return;
  Cache cache(cache_scope(shim).relocation);
  const bool uses_cache = session.use_cache && !task.key.empty();
  if (uses_cache && take_from_cache(cache, task, session.rounds, session.batch)) return;

  wait_for_other_builds(session, number);
  const Descriptor key = uses_cache ? take_key(session, task.key) : Descriptor();
  if (uses_cache && take_from_cache(cache, task, session.rounds, session.batch)) return;
  const Descriptor job = take_job(session);
  const TempFolder scratch(shim.folder / "tmp");
  take_invocation(task, task.invoke(scratch.path()), session.batch);
  if (!task.key.empty()) store_in_cache(cache, task);
}

void write_dependency_rule(const Path& file, const std::string& target, const std::string& source) {
  write_file(file, formatted("{}: {}\n", target, replace_all(source, " ", "\\ ")));
}

}  // namespace cubench
