"""The stable interface: its symbols, its headers, and what needs the compiler or a GPU."""

import ctypes
import subprocess

import numpy as np
import pytest
from harness import BUILD, ROOT, Graph, Program, tool

LIBRARY = BUILD / "lib/libmodel-mlir.so"


def test_the_exported_symbols_are_those_of_the_releases():
    """A new function goes into the list of the coming release. None ever leaves a list."""
    lists = (ROOT / "test/format").glob("*/symbols.txt")
    listed = {name for path in lists for name in path.read_text().split()}
    exported = subprocess.check_output(["nm", "-D", "--defined-only", "-j", LIBRARY], text=True)
    assert set(exported.split()) == listed


@pytest.mark.parametrize("language", ["c99", "c++11", "c++17"])
@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
def test_the_headers_and_their_layout(compiler, language):
    source = """
        #include "model-mlir-c/Regions.h"
        #include "model-mlir-c/Runtime.h"
        typedef char Sizes[sizeof(ModelTensor) == 88 && sizeof(ModelPort) == 288 &&
                           offsetof(ModelEvent, outputs) == 48 && ModelBool == 12 ? 1 : -1];
    """
    flags = [f"-x{language[:-2]}", f"-std={language}", "-pedantic-errors", "-Wall", "-Werror"]
    command = [compiler, *flags, "-Wno-unused-command-line-argument", "-fsyntax-only"]
    subprocess.run([*command, f"-I{ROOT}/include", "-"], input=source, text=True, check=True)


class Tensor(ctypes.Structure):
    _fields_ = [
        ("type", ctypes.c_int),
        ("rank", ctypes.c_size_t),
        ("sizes", ctypes.c_int64 * 8),
        ("data", ctypes.POINTER(ctypes.c_float)),
    ]


def call(name, *arguments, gives=ctypes.c_void_p):
    function = getattr(ctypes.CDLL(LIBRARY), name)
    function.restype = gives
    return function(*arguments)


def made(name, *arguments):
    """The object that a function writes through its last argument."""
    result = ctypes.c_void_p()
    if error := call(name, *arguments, ctypes.byref(result)):
        message = call("modelErrorMessage", ctypes.c_void_p(error), gives=ctypes.c_char_p)
        raise RuntimeError(message.decode())
    return result


def instance_of(path, setter, value):
    options = ctypes.c_void_p(call("modelOptionsCreate"))
    call(setter, options, value)
    return made("modelInstanceCreateWithOptions", made("modelProgramLoad", bytes(path)), options)


def test_the_seed_is_that_of_model_run(tmp_path):
    g = Graph()
    program = Program(g.model(g.RandomUniform(shape=[5])), tmp_path)
    instance = instance_of(program.path, "modelOptionsSetSeed", ctypes.c_uint64(2**40))
    first, output = ctypes.c_size_t(0), Tensor()
    assert not call("modelInstanceRun", instance, first)
    assert not call("modelInstanceOutput", instance, first, first, ctypes.byref(output))
    np.testing.assert_array_equal(output.data[:5], program.run({}, f"--seed={2**40}")[0])
    assert output.data[:5] != list(program.run({})[0])


def test_devices_are_listed_and_chosen():
    devices, first = made("modelDevicesList"), ctypes.c_size_t(0)
    name = call("modelDevicesName", devices, first, gives=ctypes.c_char_p)
    kind = call("modelDevicesKind", devices, first, gives=ctypes.c_char_p)
    listed = tool("model-run", "--list-devices")
    assert name.decode() in listed and kind.decode() in listed
    count = ctypes.c_size_t(call("modelDevicesCount", devices, gives=ctypes.c_size_t))
    assert not call("modelDevicesName", devices, count)
    program = ROOT / "test/format/0.2/images.vulkan.mprog"
    assert instance_of(program, "modelOptionsSetDevice", name)
    with pytest.raises(RuntimeError, match="no such card"):
        instance_of(program, "modelOptionsSetDevice", b"no such card")


def test_the_reason_for_a_fallback(monkeypatch):
    def reason():
        instance = instance_of(
            ROOT / "test/format/0.2/images.vulkan.mprog", "modelOptionsSetSeed", 0
        )
        return call("modelInstanceFallbackReason", instance, gives=ctypes.c_char_p)

    assert reason() is None
    monkeypatch.setenv("VK_DRIVER_FILES", "none.json")
    assert b"driver" in reason()
