#ifndef MODEL_MLIR_TEST_UNIT_FOLDER_H
#define MODEL_MLIR_TEST_UNIT_FOLDER_H

#include "model-mlir/Support/Files.h"
#include "model-mlir/Support/Paths.h"

#include <gmock/gmock.h>
#include <random>

namespace model_mlir {

/// Gives a test an empty folder, with a name that no code page can spell.
class InFolder : public testing::Test {
protected:
  InFolder() { create_directories(toPath(folder)); }
  ~InFolder() override { remove_all(toPath(folder)); }

  static void write(const std::string &path, std::string_view text) {
    AtomicFile file(path);
    file.write(text);
    EXPECT_EQ(file.commit().message(), "");
  }

  /// The file's bytes, or the error.
  static std::string read(const std::string &path) {
    auto file = MappedFile::open(path);
    if (!file.ok())
      return std::string(file.message());
    const Bytes bytes = (*file)->bytes();
    return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
  }

  const std::string folder = join({testing::TempDir(), "é 模型 🙂 ", std::random_device()(), "/"});
};

} // namespace model_mlir

#endif
