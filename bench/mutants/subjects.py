"""A kernel with one choice of types, and the source and the manifest in which its mutants are configs."""

from dataclasses import dataclass
from pathlib import Path

import tomllib
from operators import Mutant, mutants_of

KERNELS = Path(__file__).parent / "kernels"
MUTANT_BLOCK = 64
# By M and BLOCK. M is 0 for the kernel as it is written, -1 for the other right one, and from 1 for a mutant.
RIGHT_CONFIGS = [(m, block) for m in (0, -1) for block in (32, 64, 128)]

CXX_TYPES = {
    "fp32": "float",
    "fp16": "__half",
    "bf16": "hip_bfloat16",
    "i8": "signed char",
    "u8": "unsigned char",
    "i16": "short",
    "i32": "int",
    "u32": "unsigned",
    "i64": "long long",
}


@dataclass(frozen=True)
class Subject:
    kernel: str
    types: list[str]  # Of a, b and y.
    shape: list[int]
    sizes: list[str]
    grid: str

    @property
    def name(self) -> str:
        return f"{self.kernel}_{self.types[0]}"

    @property
    def is_floating(self) -> bool:
        return any(each in ("fp32", "fp16", "bf16") for each in self.types)

    @property
    def parts(self) -> list[list[str]]:
        """The lines of the reference, of the kernel that is mutated and of the other right kernel."""
        text = (KERNELS / f"{self.kernel}.hip").read_text(encoding="utf-8")
        return [part.splitlines()[1:] for part in text.split("// ----")]

    @property
    def mutants(self) -> list[Mutant]:
        narrow = ["__half", "hip_bfloat16"] if self.is_floating else ["signed char", "short", "float"]
        return list(mutants_of(self.parts[1], narrow))

    def value(self, expression: str) -> int:
        names = {"rows": self.shape[0], "cols": self.shape[1], "BLOCK": MUTANT_BLOCK}
        return int(eval(expression, {"ceil_div": lambda p, q: -(-p // q)}, names))

    def preamble(self) -> str:
        wide = {"i64": "long long", "u32": "unsigned"}.get(self.types[2], "int")
        lowest, highest = (
            ("-__builtin_inff()", "__builtin_inff()") if self.is_floating else ("(-2147483647 - 1)", "2147483647")
        )
        lines = [f"typedef {CXX_TYPES[each]} {name};" for each, name in zip(self.types, "ABY", strict=True)]
        lines += [f"typedef {'float' if self.is_floating else wide} Acc;"]
        lines += [f"constexpr Acc LOWEST = Acc({lowest}), HIGHEST = Acc({highest});"]
        return "\n".join(lines) + "\n" + (KERNELS / "helpers.hip").read_text(encoding="utf-8")

    def kernel_source(self) -> str:
        """The kernel that the macro M chooses."""
        mutants = self.mutants
        lines = ["#if M < 0", *self.parts[2], "#else"]
        for number, line in enumerate(self.parts[1]):
            lines.append("#if 0")
            for m, mutant in enumerate(mutants, 1):
                if mutant.line == number:
                    lines += [f"#elif M == {m}", mutant.text]
            lines += ["#else", line, "#endif"]
        return "\n".join([*lines, "#endif", ""])

    def write_solver(self, folder: Path) -> None:
        """The field `only` is 0 in the problem on which all configs are valid. See `problem`."""
        (folder / f"{self.name}.hip").write_text(self.preamble() + self.kernel_source(), encoding="utf-8")
        (folder / f"{self.name}_reference.hip").write_text(self.preamble() + "\n".join(self.parts[0]), encoding="utf-8")
        arguments = 'args = ["a", "b", "y", "i32(rows)", "i32(cols)"]'
        manifest = f"""format = 1
id = "{self.name}"
algorithm = "direct"
constraints = ["M <= 0 or BLOCK == {MUTANT_BLOCK}", "only == 0 or only == {only_of("M", "BLOCK")}"]
params = [
  {{ name = "M", values = "list(range(-1, {len(self.mutants) + 1}))" }},
  {{ name = "BLOCK", values = [32, 64, 128] }},
]
kernels = [{{ file = "{self.name}.hip", name = "kernel", block = ["BLOCK"], grid = ["{self.grid}"], {arguments} }}]

[primitive]
name = "{self.name}"
fields = ["rows", "cols", "only"]
tensors.a = {{ type = "{self.types[0]}", size = "{self.sizes[0]}" }}
tensors.b = {{ type = "{self.types[1]}", size = "{self.sizes[1]}" }}
tensors.y = {{ type = "{self.types[2]}", size = "{self.sizes[2]}", role = "output" }}
reference = {{ file = "{self.name}_reference.hip", name = "reference", block = [1], grid = [1], {arguments} }}
"""
        (folder / f"{self.name}.toml").write_text(manifest, encoding="utf-8")

    def problem(self, config: tuple[int, int] | None = None) -> str:
        """The problem on which all configs are valid, or this one alone."""
        only = 0 if config is None else self.value(only_of(*config))
        return f"{self.name} rows={self.shape[0]} cols={self.shape[1]} only={only}"


def only_of(m: int | str, block: int | str) -> str:
    return f"({m} + 1) * 1000 + {block}"


def all_subjects() -> list[Subject]:
    kernels = tomllib.loads((KERNELS / "kernels.toml").read_text(encoding="utf-8"))
    return [
        Subject(name, types.split(), table["shape"], table["sizes"], table["grid"])
        for name, table in kernels.items()
        for types in table["types"]
    ]
