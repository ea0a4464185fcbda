// Every operator of the dialect.

include "model-mlir/Dialect/ElementwiseOps.td"
include "model-mlir/Dialect/NeuralOps.td"
include "model-mlir/Dialect/QuantOps.td"
include "model-mlir/Dialect/ReduceOps.td"
include "model-mlir/Dialect/ShapeOps.td"
include "model-mlir/Dialect/SignalOps.td"
include "model-mlir/Dialect/StateOps.td"
include "model-mlir/Dialect/StructureOps.td"
