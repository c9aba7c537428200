#include "project/recorded_compiles.hpp"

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

std::vector<Compile> merge_calls(const std::vector<RecordedCall>& calls, const std::vector<ObjectCode>& code,
                                 const PathNames& names, const std::string& batch) {
  const auto shown = [&](Strings words) {
    for (std::string& word : words) word = word.starts_with('/') ? names.of(word) : names.in_text(word);
    return words;
  };
  std::map<std::string, int> uses;
  for (const RecordedCall& call : calls) ++uses[call.compile.source];

  std::map<std::pair<bool, std::string>, Compile> by_item;  // the link comes last
  for (size_t i = 0; i < calls.size(); ++i) {
    const Compile& part = calls[i].compile;
    const bool is_link = part.source == kLinkItem;
    std::string item = part.source.starts_with('/') ? names.of(part.source) : part.source;
    if (!is_link && uses[part.source] > 1 && names.is_in_copy(calls[i].output))
      item += " → " + names.of(calls[i].output);
    Compile& compile =
        by_item.try_emplace({is_link, item}, Compile{.source = item, .batch = batch, .samples = {{}}})
            .first->second;
    if (compile.error.empty()) compile.error = names.in_text(part.error);
    compile.size += part.size;
    compile.flags = shown(part.flags);
    compile.used_flags = shown(part.used_flags);
    append(compile.ignored_flags, part.ignored_flags);
    const CompileSample& sample = part.samples.at(0);
    CompileSample& total = compile.samples[0];
    total.cpu += sample.cpu;
    total.wall += sample.wall;
    total.peak_memory = std::max(total.peak_memory, sample.peak_memory);
    for (const auto& [phase, time] : sample.phases) total.phases[phase] += time;
    if (!code.empty()) compile.code.add(code[i]);
  }
  std::vector<Compile> compiles;
  compiles.reserve(by_item.size());
  for (auto& [item, compile] : by_item) compiles.push_back(std::move(compile));
  return compiles;
}

}  // namespace cubench
