// A validated method, with its schedule. Regions are inlined, unless one kernel runs them whole.

#ifndef MODEL_MLIR_RUNTIME_CORE_METHOD_H
#define MODEL_MLIR_RUNTIME_CORE_METHOD_H

#include "model-mlir/Format/Container.h"
#include "model-mlir/Runtime/Program.h"

namespace model_mlir {

using ValueId = int32_t;
constexpr ValueId kAbsent = -1;

enum class Storage : uint8_t {
  /// A constant, an argument or a view.
  Borrowed,
  /// Lives within one stage, in its block's arena.
  Arena,
  /// Has a buffer to itself.
  Own,
  /// Lies in the arena as some columns of its home.
  Nested,
};

struct ValueInfo {
  /// The declared type and shape, and a constant's data.
  Tensor declared;
  std::string_view encoding;
  /// If it names a state, an index into Program::globals.
  int32_t global = -1;
  Storage storage = Storage::Borrowed;
  /// The value whose memory this one is a view of, or itself.
  ValueId root = kAbsent;
  /// The last instruction of the defining block that needs the memory.
  uint32_t lastUse = 0;
  /// A kernel may read past its end.
  bool overread = false;
  /// What all its users can read.
  Spacing spacing = Spacing::Any;
  /// With Storage::Nested: the outermost value that it is a part of, or itself, and where.
  ValueId home = kAbsent;
  int64_t column = 0;
  /// Of a home: the first instruction that writes to it.
  uint32_t opener = 0;
};

struct Block;

struct Instruction {
  enum Kind : uint8_t { Call, If, Loop, Delegate };

  Kind kind = Call;
  /// Inside the block of a Delegate, an instruction has only its definition.
  const Kernel *kernel = nullptr;
  const OpDef *def = nullptr;
  AttrStorage attrs;
  std::vector<ValueId> inputs, outputs;
  std::vector<Block> blocks;
  uint32_t owned = 0;
  std::string_view name, backend, location;
  /// Its result is a view with strides, in place of a copy.
  bool picksInPlace = false;
  /// The instruction before it runs it.
  bool isTail = false;

  bool has(uint8_t flag) const { return kernel && kernel->op->has(flag); }
  bool isView() const { return has(OpFlags::View) || picksInPlace; }
  /// Its results' shapes are known only once it has run.
  bool sizesResults() const { return kind != Call || has(OpFlags::SizesResults); }
  bool readsElements(size_t input) const;
};

/// Instructions whose shapes can all be computed before the first of them runs.
struct Stage {
  uint32_t begin, end;
  /// The earlier values on whose shapes, or elements, the stage's shapes depend.
  std::vector<ValueId> shapesRead, elementsRead;
};

struct Block {
  std::vector<ValueId> arguments, results;
  std::vector<Instruction> instructions;
  std::vector<Stage> stages;
};

struct Assumption {
  Ints code;
  std::string_view text;
};

struct Method {
  Signature signature;
  std::vector<Assumption> assumptions;
  std::vector<ValueInfo> values;
  Block body;
};

/// Splits the blocks into stages, and gives each value its storage and lifetime.
void schedule(Method &method);
/// Before a block is scheduled: finds each value's spacing, and the instructions that pick in
/// place.
void findViews(Method &method, Block &block);
/// After that: nests the parts of concatenations in them, and results in those of their tails.
void findHomes(Method &method, Block &block);

} // namespace model_mlir

#endif
