// What each system's part of lib/Support promises.

#include "Folder.h"
#include "model-mlir/Support/Machine.h"
#include "model-mlir/Support/SharedLibrary.h"

using namespace model_mlir;
using testing::HasSubstr;

namespace {

class Files : public InFolder {
protected:
  ptrdiff_t count() const {
    return std::distance(std::filesystem::directory_iterator(toPath(folder)), {});
  }

  const std::string path = folder + "größe.bin";
};

TEST_F(Files, AreReplacedWholeOrNotAtAll) {
  write(path, "first\n");
  {
    AtomicFile abandoned(path);
    abandoned.write("second");
    EXPECT_TRUE(abandoned.finish().ok());
  }
  EXPECT_EQ(read(path), "first\n");
  write(path, "");
  EXPECT_EQ(read(path), "");
  EXPECT_EQ(count(), 1);
}

TEST_F(Files, AFailureToWriteNamesThePath) {
  const std::string absent = folder + "absent/file";
  EXPECT_THAT(std::string(AtomicFile(absent).commit().message()), HasSubstr(absent));
  create_directory(toPath(path));
  EXPECT_THAT(std::string(AtomicFile(path).commit().message()), HasSubstr(path));
  EXPECT_EQ(read(path), "not a regular file");
  EXPECT_EQ(count(), 1);
}

TEST_F(Files, StayReadableAfterTheirPagesAreGivenBack) {
  write(path, std::string(100'000, 'x'));
  auto file = MappedFile::open(path);
  ASSERT_TRUE(file.ok());
  (*file)->release((*file)->bytes().subspan(5000, 70'000));
  (*file)->expectScatteredReads();
  EXPECT_EQ(std::ranges::count((*file)->bytes(), std::byte('x')), 100'000);
  EXPECT_TRUE((*file)->checkUnchanged().ok());
}

TEST_F(Files, AreKnownUnderAnotherName) {
  write(path, "input");
  const std::string same = folder + "./größe.bin", other = folder + "other";
  EXPECT_TRUE(checkDistinct({&other, 1}, {&path, 1}).ok());
  EXPECT_THAT(std::string(checkDistinct({&same, 1}, {&path, 1}).message()), HasSubstr("are read"));
  EXPECT_THAT(std::string(checkDistinct(std::array{path, same}, {}).message()), HasSubstr("two"));
}

TEST(Machine, DescribesItself) {
  EXPECT_GE(usableCores(), 1U);
  EXPECT_GT(physicalMemory(), 100'000'000);
  EXPECT_EQ(describeProcessor(), describeProcessor());
  EXPECT_FALSE(findInSystemLibrary("model-mlir-absent", 1, "f").ok());
}

} // namespace
