// Compilers and toolkits as probing finds them. Stored only in the cache.
#pragma once

#include "model/plan.hpp"

namespace cubench {

// A CUDA toolkit, as its own nvcc describes it.
struct Toolkit {
  std::string nvcc;     // as it is called; it may be a wrapper script
  std::string version;  // such as "13.0.88"
  std::string root;
  std::string ptxas;
  std::string include_folder;
  Strings library_folders;  // without stubs/
  Environment profile;      // what nvcc.profile sets
  Strings parts;            // the files that make it what it is
  Strings archs;            // that it can build for
  int newest_gcc = 0;       // that it accepts as host compiler; 0 if unknown
  std::string identity;     // of `parts`

  bool operator==(const Toolkit&) const = default;
};

// A compiler or a ptxas.
struct Tool {
  std::string path;
  std::string name;  // by what it says of itself: "nvcc", "clang", "g++" or "ptxas"
  std::string version;
  std::string gcc_folder;      // where its libgcc is
  std::string runtime_folder;  // where its libstdc++ is
  std::string sysroot;
  std::string target;
  Strings parts;
  std::string identity;

  bool operator==(const Tool&) const = default;
};

// What a trial compile showed.
struct Probe {
  std::string error;  // "" if the toolchain works
  std::string cxx_library;
  std::string cub_version;
  bool ieee_sqrt = false;

  bool operator==(const Probe&) const = default;
};

// Everything that it takes to build under one variant.
struct Toolchain {
  Tool compiler;
  Toolkit toolkit;
  Tool ptxas;
  Tool host;  // nvcc compiles host code with it; clang takes its C++ library
  Probe probe;
  VariantSpec spec;
  Strings archs;
  std::string ptx_target;  // as in Variant

  bool operator==(const Toolchain&) const = default;
};

}  // namespace cubench
