#include "compile/database.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/pattern.hpp"
#include "compile/revision.hpp"
#include "config/targets.hpp"

namespace cubench {
namespace {

struct Listed {
  Path source;
  Path folder;
  Strings words;
};

std::vector<Listed> read_entries(const Path& file) {
  std::vector<Listed> entries;
  try {
    const nlohmann::json json = nlohmann::json::parse(read_file(file));
    if (!json.is_array())
      bad_input("{} is not a compilation database: that is a list of compiles", file.string());
    for (const nlohmann::json& entry : json) {
      const Path folder = fs::absolute(entry.at("directory").get<std::string>(), file.parent_path());
      entries.push_back({real_path(fs::absolute(entry.at("file").get<std::string>(), folder)), folder,
                         entry.contains("arguments") ? entry.at("arguments").get<Strings>()
                                                     : split_words(entry.at("command").get<std::string>())});
    }
  } catch (const nlohmann::json::exception& error) {
    bad_input("{} is not a compilation database: {}", file.string(), shortened(error.what(), 200));
  }
  return entries;
}

// The compiler's position, behind any launcher such as ccache, and its family.
std::optional<std::pair<size_t, const Family*>> find_compiler(const Strings& words) {
  static const Pattern version(R"(-[\d.]+\z)");
  for (size_t i = 0; i < words.size() && !words[i].starts_with('-'); ++i) {
    const std::string name = version.replace(Path(words[i]).filename().string(), "");
    for (const Family* family : compiler_families()) {
      if (has(family->program_names(), name)) return std::pair(i, family);
    }
  }
  return std::nullopt;
}

// Nothing for an entry that does not compile CUDA.
std::optional<Flags> cuda_flags(const Listed& entry) {
  const auto compiler = find_compiler(entry.words);
  if (!compiler) return std::nullopt;
  Strings words(entry.words.begin() + static_cast<std::ptrdiff_t>(compiler->first) + 1, entry.words.end());
  words.erase(std::ranges::find(words, "&&"), words.end());
  if (has(words, "-dc") || has(words, "--device-c")) words.emplace_back("-rdc=true");
  Flags flags = parse_flags(words, Origin::benchmark, entry.folder);
  const std::optional<std::string> language = value_of(flags, "--x");
  if (language ? !language->starts_with("cu") : language_of(entry.source) != Language::cuda)
    return std::nullopt;
  std::erase_if(flags, [](const Flag& flag) { return flag.step() == Step::link; });
  if (compiler->second->translates_flags()) compiler->second->to_nvcc(flags);
  return flags;
}

// The toolkit's headers must be the variant's. Its folder may hold other packages too, so it is searched
// last.
void demote_toolkit(Flags& flags, const Path& folder) {
  for (Flag& flag : flags) {
    if (!flag.is("--include-path") && !flag.is("--system-include")) continue;
    const Path path = real_path(fs::absolute(flag.value, folder));
    const Path headers = path.filename() == "cccl" ? path.parent_path() : path;
    if (is_file(headers / "crt/host_config.h"))
      flag = flag_for("-Xcompiler", "-idirafter" + headers.string(), flag.origin);
  }
}

// By its name in the table, its path from here, or any end of its path.
bool is_chosen(const DatabaseEntry& entry, const std::string& glob) {
  const std::string path = entry.source.string();
  return glob_matches(glob, entry.name) || glob_matches("*/" + glob, path) ||
         glob_matches(real_path(fs::absolute(glob)).string(), path);
}

}  // namespace

std::vector<DatabaseEntry> read_database(const Benchmark& benchmark) {
  const Path file = real_path(fs::absolute(benchmark.compile_commands, source_folder(benchmark)));
  std::vector<DatabaseEntry> entries;
  Path root = file.parent_path();
  for (const Listed& listed : read_entries(file)) {
    std::optional<Flags> flags = cuda_flags(listed);
    if (!flags) continue;
    entries.push_back({"", listed.source, listed.folder, std::move(*flags)});
    while (!is_within(listed.source, root)) root = root.parent_path();
  }
  if (entries.empty()) bad_input("{} lists no CUDA source", file.string());
  std::map<std::string, int> uses;
  for (DatabaseEntry& entry : entries) {
    entry.name = entry.source.lexically_relative(root).string();
    if (const int use = ++uses[entry.name]; use > 1) entry.name += formatted(" #{}", use);
  }
  for (const std::string& glob : benchmark.sources) {
    if (std::ranges::none_of(entries, [&](const DatabaseEntry& entry) { return is_chosen(entry, glob); }))
      bad_input("{} has no CUDA source that matches {}; they are such as {}", file.string(), glob,
                entries[0].name);
  }
  std::erase_if(entries, [&](const DatabaseEntry& entry) {
    const auto chooses_it = [&](const std::string& glob) { return is_chosen(entry, glob); };
    return !benchmark.sources.empty() && std::ranges::none_of(benchmark.sources, chooses_it);
  });
  for (DatabaseEntry& entry : entries) {
    if (!is_folder(entry.folder))
      bad_input("{} compiles in {}, which is not here; configure the project on this machine", file.string(),
                entry.folder.string());
    demote_toolkit(entry.flags, entry.folder);
  }
  return entries;
}

std::optional<CompileRequest> request_for(const Toolchain& toolchain, const Benchmark& benchmark,
                                          const DatabaseEntry& entry) {
  Flags flags = entry.flags;
  for (Flag flag : parse_flags(benchmark.flags, Origin::benchmark, source_folder(benchmark))) {
    if (flag.is_path()) flag.value = fs::absolute(flag.value, source_folder(benchmark)).string();
    flags.push_back(flag);
  }
  Path source = entry.source;
  if (const Checkout* checkout = checkout_of(benchmark, toolchain.spec)) {
    // What the build generated is in no revision.
    const bool is_generated =
        is_within(source, real_path(entry.folder)) && is_file(entry.folder / "CMakeCache.txt");
    source = is_generated ? source : in_checkout(*checkout, source);
    if (!is_file(source)) return std::nullopt;
    for (Flag& flag : flags) {
      const Path own =
          flag.is_path() ? in_checkout(*checkout, real_path(fs::absolute(flag.value, entry.folder))) : Path();
      if (!own.empty() && fs::exists(own)) flag.value = own.string();
    }
    // Else __FILE__ alone would make its kernels differ.
    flags.push_back(flag_for("-Xcompiler",
                             formatted("-fmacro-prefix-map={}={}", without_tilde(checkout->top).string(),
                                       without_tilde(checkout->original).string()),
                             Origin::benchmark));
  }
  return CompileRequest{source.string(), Language::cuda, project_flags(toolchain, flags), entry.folder, {}};
}

}  // namespace cubench
