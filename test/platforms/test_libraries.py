"""The packages of the runtime, unpacked from their archives as an app's build would."""

import json
import re
import shlex
import shutil

import pytest
from generation_harness import once, write_small_chat
from harness import ROOT, Program
from model_mlir import Chat
from targets import CONDA, DIST, NATIVE, QEMU, VERSION, launcher, output

ALL = [*NATIVE, "macos-arm64"]
SHARED = {
    "windows-x86_64": "bin/model-mlir.dll",
    "macos-arm64": "lib/libmodel-mlir.dylib",
}
COMPILERS = {
    "linux-x86_64": ["gcc", "g++"],
    "linux-aarch64": ["aarch64-linux-gnu-gcc", "aarch64-linux-gnu-g++"],
    "windows-x86_64": ["x86_64-w64-mingw32-gcc-posix", "x86_64-w64-mingw32-g++-posix"],
}
SYSTEM = re.compile(
    r"(lib(c|dl|m|pthread)|ld-linux-\S+)\.so\.\d|/usr/lib/libSystem\.B\.dylib|@rpath/libmodel-mlir\S+"
    r"|(advapi32|kernel32|msvcrt|ntdll|shell32|userenv|ws2_32|api-ms-win-core-synch-l1-2-0)\.dll",
    re.I,
)
# The image rises by 1 to the right and by 8 downwards.
EDGES = [f"{8 * 65**0.5:g}"] * 36


@pytest.fixture
def package(target, tmp_path):
    (archive,) = DIST.glob(f"model-mlir-{VERSION}-{target}.*")
    shutil.unpack_archive(archive, tmp_path)
    return tmp_path / target


def shared(target, package, part=""):
    return package / SHARED.get(target, "lib/libmodel-mlir.so").replace("mlir", f"mlir{part}")


def run_app(target, app, package, folder):
    return run(target, app, package, Program(ROOT / "examples/edges.mlir", folder).path).split()


def run(target, app, package, *arguments):
    if target == "windows-x86_64":
        for library in package.glob("bin/*.dll"):
            shutil.copy(library, app.parent)
        return output(*launcher(target), app.with_suffix(".exe"), *arguments)
    start = [QEMU, "-L", "/usr/aarch64-linux-gnu"] if target == "linux-aarch64" else []
    return output(*start, app, *arguments, env={"LD_LIBRARY_PATH": package / "lib"})


@pytest.mark.parametrize("target", ALL)
def test_it_needs_only_the_system(target, package):
    (runner,), (generator,) = package.glob("bin/model-run*"), package.glob("bin/model-generate*")
    for file in (runner, generator, shared(target, package), shared(target, package, "-generate")):
        listed = output("llvm-readobj", "--needed-libs", file).split("[")[1].split("]")[0].split()
        assert listed and [name for name in listed if not SYSTEM.fullmatch(name)] == []
        assert str(CONDA) not in output("llvm-objdump", "--private-headers", file)


@pytest.mark.parametrize("target", ALL)
def test_the_shared_library_exports_the_c_interface(target, package):
    names = exported(target, shared(target, package))
    lists = (ROOT / "test/format").glob("*/symbols.txt")
    assert set(names) == {name for path in lists for name in path.read_text().split()}
    header = (package / "include/model-mlir-c/Generation.h").read_text()
    more = re.findall(r"(modelGenerator\w+)\(", header)
    assert set(exported(target, shared(target, package, "-generate"))) == {*names, *more}


def exported(target, file):
    if target == "windows-x86_64":
        return re.findall(r"Name: (\w+)", output("llvm-readobj", "--coff-exports", file))
    if target == "macos-arm64":
        # Every library has a header, and Apple's loader chooses one of the weak operators new.
        trie = output("llvm-objdump", "--macho", "--exports-trie", file)
        names = re.findall(r"^0x\w+ +_(\S+)", trie, re.M)
        allowed = r"_Z(n[aw]|d[al])|__dso_handle|_mh_dylib"
        if "-generate" in file.name:
            # Rust cannot hide a crate's C functions, and Zig's linker takes no list of exports.
            allowed += r"|mmt[A-Z]|llg_|__is(OS|Platform)VersionAtLeast"
        return [x for x in names if not re.match(allowed, x)]
    return output("llvm-nm", "--dynamic", "--defined-only", "--just-symbol-name", file).split()


@pytest.mark.parametrize("target", ALL)
def test_it_has_the_notices_and_no_licence_of_its_own(target, package):
    notices = (package / "THIRD-PARTY-NOTICES.txt").read_text()
    for name in ("xnnpack", "cpuinfo", "fxdiv", "pthreadpool", "highway", "FlatBuffers"):
        assert re.search(rf"== {name} =+\n\n[^=]{{500}}", notices)
    assert all(
        f"== {name} " in notices for name in ("tokenizers", "minijinja", "llguidance", "Rust's")
    )
    assert not list(package.rglob("LICEN*"))


@pytest.mark.parametrize("module", ["model-mlir", "model-mlir-static"])
@pytest.mark.parametrize("target", NATIVE)
def test_a_c99_app_through_pkg_config(target, module, package, tmp_path):
    flags = output("pkg-config", "--cflags", "--libs", package / f"lib/pkgconfig/{module}.pc")
    flags += " -static" * (target == "windows-x86_64" and module.endswith("static"))
    source, app = ROOT / "examples/c-app/main.c", tmp_path / "app"
    strict = "-std=c99", "-pedantic-errors", "-Wall", "-Werror"
    output(COMPILERS[target][0], *strict, source, "-o", app, *shlex.split(flags))
    assert run_app(target, app, package, tmp_path) == EDGES


@pytest.mark.parametrize("target", NATIVE)
def test_a_chat(target, package, tmp_path, tmp_path_factory):
    program = once(tmp_path_factory, "small-chat.mprog", write_small_chat)
    chat, turns = Chat(program, 1), ["one", "two"]
    answers = [chat.ask(turn, max_new_tokens=24).text for turn in turns]
    for module in ("model-mlir-generate", "model-mlir-generate-static"):
        flags = output("pkg-config", "--cflags", "--libs", package / f"lib/pkgconfig/{module}.pc")
        flags += " -static" * (target == "windows-x86_64" and module.endswith("static"))
        source, app = ROOT / "examples/c-chat/main.c", tmp_path / "app"
        output(
            COMPILERS[target][0],
            "-std=c99",
            "-pedantic-errors",
            source,
            "-o",
            app,
            *shlex.split(flags),
        )
        assert json.loads(run(target, app, package, program, *turns)) == chat.messages

    (tool,) = package.glob("bin/model-generate*")
    command = *launcher(target), tool, program
    assert (
        output(*command, "--chat", "--max-new-tokens=24", input="one\r\ntwo")
        == "\n".join(answers) + "\n"
    )
    (tmp_path / "é.json").write_text('{"enum": ["北京"]}')
    assert output(*command, "x", "--json-schema", tmp_path / "é.json") == '"北京"\n'


HOST = f"""
cmake_minimum_required(VERSION 3.25)
project(Host LANGUAGES C CXX)
find_package(ModelMLIR {VERSION} REQUIRED COMPONENTS Generation Runtime)
add_subdirectory("{ROOT}/examples/c-chat" chat)
add_subdirectory("{ROOT}/examples/c-app" static)
add_subdirectory("{ROOT}/examples/custom-kernel" kernel)
add_executable(shared "{ROOT}/examples/c-app/main.c")
target_link_libraries(shared PRIVATE ModelMLIR::RuntimeShared)
"""


@pytest.mark.parametrize("target", NATIVE)
def test_apps_through_cmake(target, package, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(HOST)
    c, cxx = COMPILERS[target]
    options = [f"-DCMAKE_C_COMPILER={c}", f"-DCMAKE_CXX_COMPILER={cxx}"]
    if target == "windows-x86_64":
        options += ["-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_EXE_LINKER_FLAGS=-static"]
    build = tmp_path / "build"
    output(
        "cmake", "-S", tmp_path, "-B", build, "-GNinja", f"-DCMAKE_PREFIX_PATH={package}", *options
    )
    output("cmake", "--build", build)
    for app in ("static/c-app", "shared"):
        assert run_app(target, build / app, package, tmp_path) == EDGES
