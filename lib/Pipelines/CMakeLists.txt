model_mlir_compiler_library(Pipelines Estimates.cpp Pipelines.cpp Report.cpp Tools.cpp
  LINK ModelMLIR::Conversion ModelMLIR::Import ModelMLIR::Partition ModelMLIR::PTE
       ModelMLIR::Quantization ModelMLIR::Target ModelMLIR::VulkanPasses)

file(READ ReportPage.html page)
file(CONFIGURE OUTPUT ReportPage.inc CONTENT "R\"page(@page@)page\"" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ReportPage.html)
target_include_directories(ModelMLIRPipelines PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
