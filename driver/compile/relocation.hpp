// Each build of a project has a copy of its own, in a new place. With those places taken out of its paths,
// one build's compile is known again in another.
#pragma once

#include "base/text.hpp"

namespace cubench {

struct Relocation {
  Strings places{};  // folders, of which an earlier one may lie within a later one

  [[nodiscard]] std::string portable(std::string text) const {
    for (size_t i = 0; i < places.size(); ++i) text = replace_all(std::move(text), places[i], mark(i));
    return text;
  }
  [[nodiscard]] Strings portable(Strings texts) const {
    for (std::string& text : texts) text = portable(std::move(text));
    return texts;
  }
  // The inverse, for the start of a path.
  [[nodiscard]] std::string here(const std::string& path) const {
    for (size_t i = 0; i < places.size(); ++i) {
      if (path.starts_with(mark(i))) return places[i] + path.substr(mark(i).size());
    }
    return path;
  }

 private:
  static std::string mark(size_t place) { return "<place " + std::to_string(place) + ">"; }
};

}  // namespace cubench
