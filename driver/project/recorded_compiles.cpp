#include "project/recorded_compiles.hpp"
#include "base/hash.hpp"

namespace cubench {

std::string PathNames::in_text(std::string text) const {
  text = replace_all(without_values_of(secrets_, std::move(text)), project_.string() + "/", "");
  text = replace_all(text, project_.string(), ".");
  text = replace_all(text, top_.string() + "/", top_.lexically_relative(project_).string() + "/");
  text = replace_all(text, shim_.string(), "$CUDA_HOME");
  return variable("HOME").size() > 1 ? replace_all(text, variable("HOME") + "/", "~/") : text;
}

std::string PathNames::of(const std::string& path) const {
  const bool is_one_path = !contains(path, " + ");
  return is_in_copy(path) && is_one_path ? Path(path).lexically_relative(project_).string()
                                         : with_tilde(in_text(path));
}

namespace {

// Calls that were timed at different times have no one batch, and only as many rounds as each of them has.
void add_times(const Compile& part, Compile& whole) {
  whole.samples.resize(std::min(whole.samples.size(), part.samples.size()));
  for (size_t round = 0; round < whole.samples.size(); ++round) whole.samples[round].add(part.samples[round]);
  whole.cached = whole.cached || part.cached;
  if (whole.batch != part.batch) whole.batch = hash_of(whole.batch + part.batch);
  const bool are_known = !whole.identity.empty() && !part.identity.empty();
  whole.identity = are_known ? hash_of(whole.identity + part.identity) : "";
}

}  // namespace

std::vector<MergedCalls> merge_calls(const std::vector<RecordedCall>& calls, const PathNames& names) {
  const auto shown = [&](Strings words) {
    for (std::string& word : words) word = word.starts_with('/') ? names.of(word) : names.in_text(word);
    return words;
  };
  std::map<std::string, int> uses;
  for (const RecordedCall& call : calls) ++uses[call.compile.source];

  std::map<std::pair<bool, std::string>, MergedCalls> by_item;  // the link comes last
  for (const RecordedCall& call : calls) {
    const Compile& part = call.compile;
    const bool is_link = part.source == kLinkItem;
    std::string item = part.source.starts_with('/') ? names.of(part.source) : part.source;
    if (!is_link && uses[part.source] > 1 && names.is_in_copy(call.output))
      item += " → " + names.of(call.output);
    const auto [entry, is_new] = by_item.try_emplace({is_link, item});
    Compile& compile = entry->second.compile;
    if (is_new) {
      compile = {.source = item,
                 .cached = part.cached,
                 .batch = part.batch,
                 .samples = part.samples,
                 .identity = part.identity};
    } else {
      add_times(part, compile);
    }
    if (compile.error.empty()) compile.error = names.in_text(part.error);
    for (Diagnostic diagnostic : part.diagnostics) {
      diagnostic.message = names.in_text(diagnostic.message);
      diagnostic.place = names.in_text(without_tilde(diagnostic.place).string());
      compile.diagnostics.push_back(std::move(diagnostic));
    }
    compile.size += part.size;
    compile.flags = shown(part.flags);
    compile.used_flags = shown(part.used_flags);
    compile.used_dialect = compile.used_dialect || part.used_dialect;
    append(compile.ignored_flags, part.ignored_flags);
    compile.code.add(part.code);
    entry->second.recipes.push_back(call.recipe);
    if (!call.gpu_code_file.empty()) entry->second.gpu_code_files.push_back(call.gpu_code_file);
  }
  std::vector<MergedCalls> merged;
  merged.reserve(by_item.size());
  for (auto& [item, each] : by_item) merged.push_back(std::move(each));
  return merged;
}

}  // namespace cubench
