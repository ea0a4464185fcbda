model_mlir_library(Ops
  Attributes.cpp Dim.cpp ElementwiseRules.cpp FindOp.cpp IndexRules.cpp LayoutRules.cpp
  NativeSupport.cpp NeuralRules.cpp OpTable.cpp ReduceRules.cpp ShapeContext.cpp SignalRules.cpp
  StaticShapes.cpp Status.cpp Support.cpp WindowRules.cpp XnnpackSupport.cpp)
