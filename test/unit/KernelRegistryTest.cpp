#include "model-mlir/Runtime/KernelRegistry.h"

#include <deque>
#include <gmock/gmock.h>

using namespace model_mlir;
using testing::HasSubstr;

namespace {

/// Kernels for operators named k0, k1 and so on.
class Table {
public:
  Table(size_t first, size_t count, const char *source) {
    for (size_t i = first; i < first + count; ++i) {
      ops.push_back({names.emplace_back(join({"k", i})), 1});
      pointers.push_back(&kernels.emplace_back(Kernel{.op = &ops.back(), .source = source}));
    }
  }

  std::vector<const Kernel *> pointers;

private:
  std::deque<std::string> names;
  std::deque<OpDef> ops;
  std::deque<Kernel> kernels;
};

TEST(KernelRegistry, ADuplicateNamesBothSourcesAndChangesNothing) {
  FixedKernelRegistry<17> registry;
  const Table table(3, 4, "first.cpp"), rival(0, 4, "second.cpp");
  ASSERT_TRUE(registry.add(table.pointers).ok());
  EXPECT_THAT(registry.add(table.pointers).message(),
              HasSubstr("k3 (first.cpp) conflicts with kernel k3 (first.cpp)"));
  EXPECT_THAT(registry.add(rival.pointers).message(),
              HasSubstr("k3 (second.cpp) conflicts with kernel k3 (first.cpp)"));
  EXPECT_EQ(registry.size(), 4U);
  EXPECT_EQ(registry.find("", "k0", DType::F32), nullptr);
  EXPECT_EQ(registry.find("", "k3", DType::F32), table.pointers[0]);
}

TEST(KernelRegistry, HoldsExactlyItsCapacity) {
  FixedKernelRegistry<17> registry;
  const Table fifteen(0, 15, "a"), two(15, 2, "b"), one(17, 1, "c");
  ASSERT_TRUE(registry.add(fifteen.pointers).ok());
  ASSERT_TRUE(registry.add(two.pointers).ok());
  EXPECT_THAT(registry.add(one.pointers).message(),
              HasSubstr("k17 (c) does not fit a registry of 17"));
  EXPECT_EQ(registry.size(), 17U);
  for (size_t i = 0; i < 18; ++i)
    EXPECT_EQ(registry.find("", join({"k", i}), DType::F32) != nullptr, i < 17);
}

TEST(KernelRegistry, AnExactKeyWins) {
  FixedKernelRegistry<2> registry;
  const Kernel general{.op = &ops::kAdd}, keyed{.op = &ops::kAdd, .key = DType::I32};
  ASSERT_TRUE(registry.add(std::array{&general, &keyed}).ok());
  EXPECT_EQ(registry.find("", "add", DType::I32), &keyed);
  EXPECT_EQ(registry.find("", "add", DType::F32), &general);
}

TEST(KernelRegistry, AStaticLinkHasEveryKernelThatTheTablesPromise) {
  for (const SupportTable *table : {&kNativeSupport, &kXnnpackSupport}) {
    for (const SupportRow &row : table->rows) {
      const std::string_view backend = row.flags & SupportRow::Plain ? "" : table->backend;
      EXPECT_NE(defaultRegistry().find(backend, row.op, DType::F32), nullptr)
          << table->backend << ":" << row.op;
    }
  }
}

} // namespace
