model_mlir_library(Ops
  Attributes.cpp Chain.cpp Dim.cpp ElementwiseRules.cpp FindOp.cpp IndexRules.cpp LayoutRules.cpp
  NativeSupport.cpp NeuralRules.cpp OpTable.cpp QuantRules.cpp ReduceRules.cpp ShapeContext.cpp
  SignalRules.cpp StateRules.cpp StaticShapes.cpp SupportTable.cpp VulkanSupport.cpp
  WindowRules.cpp XnnpackSupport.cpp
  LINK ModelMLIR::Support)
