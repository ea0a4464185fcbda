#include "model-mlir/Support/Files.h"

#include <algorithm>
#include <cctype>

namespace model_mlir {

bool hasSuffix(std::string_view path, std::string_view suffix) {
  return path.size() >= suffix.size() &&
         std::ranges::equal(path.substr(path.size() - suffix.size()), suffix,
                            [](unsigned char a, char b) { return std::tolower(a) == b; });
}

} // namespace model_mlir
