#include "model-mlir/Support/Paths.h"
#include "model-mlir/Support/Files.h"

#include <set>
#include <sys/stat.h>
#include <unistd.h>

namespace model_mlir {

std::filesystem::path toPath(const std::string &path) { return path; }

std::span<char *> toolArguments(int argc, char **argv) { return {argv + 1, argv + argc}; }

bool isTerminal(std::FILE *stream) { return isatty(fileno(stream)); }

void readInputAsBytes() {}

Status checkDistinct(std::span<const std::string> outputs, std::span<const std::string> inputs) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  std::set<std::pair<dev_t, ino_t>> read;
  struct stat status{};
  for (const std::string &input : inputs)
    if ((input == "-" ? fstat(STDIN_FILENO, &status) : stat(input.c_str(), &status)) == 0)
      read.emplace(status.st_dev, status.st_ino);
  std::set<fs::path> seen;
  for (const std::string &output : outputs) {
    if (output.empty() || output == "-" || fs::is_other(output, ignored))
      continue;
    if (!seen.insert(fs::weakly_canonical(fs::absolute(output, ignored), ignored)).second)
      return makeError(output, " is named for two outputs");
    if (stat(output.c_str(), &status) == 0 && read.contains({status.st_dev, status.st_ino}))
      return makeError(output, " is one of the files that are read, so it is not replaced");
  }
  return {};
}

} // namespace model_mlir
