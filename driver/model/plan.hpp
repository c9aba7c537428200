// What a run compares. Stored as plan.json.
#pragma once

#include <cstdint>

#include "base/places.hpp"
#include "base/units.hpp"
#include "model/replay.hpp"

namespace cubench {

constexpr const char* kWorkingTree = ".";

// As a variant's name holds it.
inline std::string revision_name(const std::string& rev) {
  return rev.empty() || rev == kWorkingTree ? "working-tree" : rev;
}

// A variant as the user asks for it.
struct VariantSpec {
  std::string name;
  std::string toolchain;
  Strings flags;
  std::string host_compiler;
  std::string ptxas;
  Strings ptx_filter;
  Environment env;   // for its builds and its programs
  Strings pass_env;  // likewise, with the values that they have at the time; only the names are stored
  bool raw_defaults = false;
  std::string rev;  // of the sources, as the user named it; "" for the working tree, as is kWorkingTree

  bool operator==(const VariantSpec&) const = default;
};

inline bool differ_only_in_revision(const VariantSpec& one, VariantSpec other) {
  const bool differs = revision_name(one.rev) != revision_name(other.rev);
  other.rev = one.rev;
  other.name = one.name;
  return differs && one == other;
}

// A variant with the four parts of its toolchain as they were found.
struct Variant {
  std::string name;
  std::string compiler;  // as its family names it, such as "nvcc"
  std::string version;
  std::string toolkit;  // its version
  std::string ptxas_version;
  std::string host_compiler;  // such as "g++ 12.2.0"
  std::string cxx_library;    // such as "libstdc++ 12"
  std::string cub_version;
  std::string ptx_target;  // such as "compute_75", if it ships only PTX for the driver to compile
  Strings flags;           // as the user gave them
  Strings defaults;        // what cubench added to make it like for like
  Strings notes;           // where it is not like for like
  VariantSpec spec;        // with the toolchain pinned by path, to build with it again

  bool operator==(const Variant&) const = default;
};

// The sources at one revision.
struct Checkout {
  std::string top;       // the folder that holds them
  std::string original;  // the working tree's folder that it stands for
  std::string commit;    // as in Build

  bool operator==(const Checkout&) const = default;
};

enum class BuildSystem { none, make, cmake, meson, ninja, command };

// docs/own-code.md describes each field.
struct Benchmark {
  std::string name;
  std::string description;
  std::string folder;  // that its paths start from; a built-in one's is relative to benchmarks/
  bool built_in = false;
  bool in_default_suite = true;

  Strings sources;
  Strings optional_sources;
  Strings source_patterns;  // `sources` before their wildcards were expanded, if they had any
  std::string compile_commands;
  Strings flags;
  std::string make;
  std::string cmake;
  std::string meson;
  std::string ninja;
  std::string build;
  std::string build_in;
  std::string build_file;  // by which a folder was recognised as a project
  Strings build_args;
  std::string git;
  std::string rev;
  std::map<std::string, Checkout> revisions;  // by VariantSpec::rev; the working tree has none
  std::string working_folder;                 // where `folder` is a revision's: the working tree's
  // Of one of a project's several programs: the benchmark that built it, and has its compile and code rows.
  std::string part_of;

  Strings run;
  Strings args;
  Strings launcher;
  Strings inputs;
  std::string stdin_file;
  Environment env;
  Strings pass_env;
  bool gpu = true;
  bool multi_gpu = false;
  bool trace = true;
  Seconds timeout{600};
  Seconds build_timeout{3600};
  double memory_limit = 0;

  std::string time;
  std::string time_unit;
  std::string pass;
  std::optional<std::string> fail;  // nothing: the usual words for failure
  std::string compare;
  std::string compare_file;
  double tolerance = 0;
  bool may_differ = false;

  [[nodiscard]] BuildSystem build_system() const {
    if (!make.empty()) return BuildSystem::make;
    if (!cmake.empty()) return BuildSystem::cmake;
    if (!meson.empty()) return BuildSystem::meson;
    if (!ninja.empty()) return BuildSystem::ninja;
    return build.empty() ? BuildSystem::none : BuildSystem::command;
  }
  [[nodiscard]] bool is_project() const { return build_system() != BuildSystem::none; }
  // From `folder`. Only one of these is set.
  [[nodiscard]] std::string project_folder() const { return make + cmake + meson + ninja + build_in; }
  bool operator==(const Benchmark&) const = default;
};

struct Settings {
  double threshold = 0.01;
  std::optional<Seconds> budget;
  std::uint64_t seed = 1;
  Strings filters;
  bool full = false;
  MethodChoice method = MethodChoice::automatic;
  std::string baseline;  // "": the first variant
  Strings file_rules;    // a TOML file's fail_on
  Strings fail_on;       // the command line's, which add to those

  [[nodiscard]] Strings rules() const {
    Strings all = file_rules;
    for (const std::string& rule : fail_on) append_new(all, rule);
    return all;
  }
  bool operator==(const Settings&) const = default;
};

// The run format that this version writes.
constexpr int kRunFormat = 1;

struct Plan {
  int format = 0;
  std::string cubench_version;
  std::string created;
  std::string build_cpu;
  unsigned build_jobs = 0;
  Strings archs;
  std::vector<Variant> variants;
  std::vector<Benchmark> benchmarks;
  Settings settings;
  Strings notes;

  bool operator==(const Plan&) const = default;
};

}  // namespace cubench
