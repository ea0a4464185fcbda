# ruff: noqa: F821
import os

import lit.formats

build = lit_config.params["build"]
config.name = "model-mlir"
config.suffixes = [".mlir"]
config.excludes = ["format"]
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(build, "test")
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(build, "bin"), lit_config.params["llvm"], os.environ["PATH"]]
)
config.substitutions.append(("%plugin", os.path.join(build, "lib", "ModelMLIRPlugin.so")))
config.available_features.add(f"mlir-{lit_config.params.get('version')}")
