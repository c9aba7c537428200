#include "base/hash.hpp"

#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/format.hpp"

namespace cubench {

namespace {

std::string digits_of(XXH128_hash_t hash) {
  return formatted("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

std::string hash_of(std::string_view bytes) {
  return digits_of(XXH3_128bits(bytes.data(), bytes.size()));
}

std::string hash_of_file(const Path& path) {
  XXH3_state_t state;
  XXH3_128bits_reset(&state);
  const bool read = read_in_pieces(
      path, [&](std::string_view piece) { XXH3_128bits_update(&state, piece.data(), piece.size()); });
  return read ? digits_of(XXH3_128bits_digest(&state)) : "";
}

Hasher& Hasher::add(std::string_view tag, std::string_view value) {
  fields_.append(tag).append(" ").append(std::to_string(value.size())).append(" ").append(value);
  return *this;
}

Hasher& Hasher::add(std::string_view tag, const Strings& values) {
  add(tag, std::to_string(values.size()));
  for (const std::string& value : values) add(tag, value);
  return *this;
}

Hasher& Hasher::add_identity(const Path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return add("absent", file.string());
  return add("file", formatted("{} {} {} {}.{} {}.{}", file.string(), status.st_ino, status.st_size,
                               status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                               status.st_ctim.tv_nsec));
}

}  // namespace cubench
