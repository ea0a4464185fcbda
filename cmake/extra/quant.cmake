target_sources(ModelMLIRKernels PRIVATE lib/Runtime/Simd/ExpandPanels.cpp)
