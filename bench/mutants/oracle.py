"""Builds and runs the oracle, which says which mutants change a result. It uses no part of tunefarm."""

import hashlib
import subprocess
from pathlib import Path

from subjects import MUTANT_BLOCK, Subject

SOURCES = Path(__file__).parent / "oracle"
COMPILE = [
    "g++",
    "-std=c++20",
    "-O1",
    "-march=native",
    "-w",
    "-fwrapv",
    "-fno-aggressive-loop-optimizations",
    f"-I{SOURCES}",
]
EPSILONS = {"fp32": 2**-23, "fp16": 2**-10, "bf16": 2**-7}
LARGEST_INPUTS = {"fp32": 1e6, "fp16": 6e4, "bf16": 1e6}
LARGEST_INDICES = {"embedding_bag": 299}


def unit_of(subject: Subject) -> str:
    count = len(subject.mutants) + 1
    rows, cols = subject.shape
    lines = ['#include "language.h"', f"#define BLOCK {MUTANT_BLOCK}", subject.preamble()]
    source = subject.kernel_source()
    for m in range(count):
        lines += [f"namespace m{m} {{", f"#define M {m}", source, "#undef M"]
        lines += [
            f"void run(const void* a, const void* b, void* y) {{ kernel((A*)a, (B*)b, (Y*)y, {rows}, {cols}); }} }}"
        ]
    operands = [
        f"operand_of<{name}>({subject.value(size)}, {EPSILONS.get(each, 0)}, "
        f"{LARGEST_INPUTS.get(each, LARGEST_INDICES.get(subject.kernel, 0))})"
        for name, each, size in zip("ABY", subject.types, subject.sizes, strict=True)
    ]
    lines += [f"const Kernel kernels[] = {{{', '.join(f'm{m}::run' for m in range(count))}}};"]
    launch = f"{cols}, {subject.value(subject.grid)}, BLOCK"
    return "\n".join([*lines, f"const Subject subject{{{{{', '.join(operands)}}}, {launch}, kernels, {count}}};", ""])


def effects_of(subject: Subject, folder: Path) -> list[str]:
    """For each mutant: "same", "rounding" or "changed". The folder keeps them for as long as nothing is edited."""
    own_text = "".join(path.read_text(encoding="utf-8") for path in sorted(SOURCES.iterdir()))
    unit = unit_of(subject)
    harness = folder / f"oracle-{hashlib.sha256(own_text.encode()).hexdigest()[:16]}.o"
    kept = folder / f"{subject.name}-{hashlib.sha256((own_text + unit).encode()).hexdigest()[:16]}.effects"
    if not harness.exists():
        subprocess.run([*COMPILE, "-O2", "-c", SOURCES / "oracle.cpp", "-o", harness], check=True)
    if not kept.exists():
        program = folder / "oracle"
        build = [*COMPILE, str(harness), "-x", "c++", "-", "-lboost_context", "-o", str(program)]
        subprocess.run(build, input=unit, text=True, check=True)
        kept.write_bytes(subprocess.run([program], stdout=subprocess.PIPE, check=True).stdout)
    itself, *effects = kept.read_text(encoding="utf-8").split()
    if itself != "same":
        raise RuntimeError(f"{subject.name} does not agree with itself")
    return effects
