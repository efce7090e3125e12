"""The mistakes that are made in a kernel. Each is a rewriting of one line, and is made wherever its pattern matches."""

import re
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Mutant:
    kind: str
    line: int
    text: str


LOAD = r"\b(Acc|int)\(([ab]\[[^\[\]]*\])\)"
LOOP = r"(for \(int (\w+) = [^;]*; \w+ < (?:cols|rows|BLOCK); (?:\+\+\w+|c \+= BLOCK)\)) "

# For each kind: patterns, and what a match becomes. NARROW stands for each type that is narrower than the kernel's.
OPERATORS: dict[str, list[tuple[str, list[str]]]] = {
    "bounds": [
        (r" < (\w+)\b(?!\[)", [r" <= \1", r" < \1 - 1"]),
        (r"(for \(.* < )(cols|rows);", [r"\1\2 / 4 * 4;", r"\1\2 / BLOCK * BLOCK;"]),
        (r"(for \(int \w+ = )(0|t);", [r"\1\2 + 1;"]),
        (r"h = BLOCK / 2", ["h = BLOCK / 4", "h = BLOCK"]),
        (r"h > 0", ["h > 1"]),
        (r" >= ", [" > "]),
        (r"(?<=[\w\]]) > (?!0)", [" >= "]),
    ],
    "identities": [
        (r"LOWEST", ["Acc(0)", "Acc(-1)", "Acc(-10000)"]),
        (r"HIGHEST", ["Acc(0)", "Acc(1)", "Acc(10000)"]),
        (r"(Acc \w+ = | : )0;", [r"\g<1>1;"]),
        (r"(\w+\[i\]) = 0;", [";"]),
    ],
    "dropped terms": [
        (LOOP, [r"\1 if (\2 != 37) ", r"\1 if (\2 != 0 || blockIdx.x != 0) ", r"\1 if (\2 % 32 != 31) "]),
        (r"(\b(?:sum|share|squares|carry|part\[t\])) \+= ", [r"\1 = "]),
        (r" [-+*] (?:top|mean|carry|leak|gate|scale|factor|8|1e-5f)\b", [""]),
        (r" [+*] (?:high \* )?Acc\(b\[[^\]]*\]\)", [""]),
        (r"(?:larger|smaller)\(", ["first_of("]),
    ],
    "masks": [
        (r"& (\d+)", [r"& (\1 >> 1)", r"& (\1 - 1)"]),
        (r">> (\d+)", [r">> (\1 + 1)"]),
        (r"if \([^()]*\) (?=\{|[\w\[\] *+]+ \+?= )", [""]),
        (r" && [\w +\[\]]+ (?:<|>=|!=) [\w\[\]]+", [""]),
        (r"= [\w +]+ (?:<|>=) \w+ \?", ["= true ?"]),
        (r" != 0", [" == 1", " & 1"]),
    ],
    "signs": [
        (LOAD, [r"magnitude(\1(\2))", r"(-\1(\2))"]),
        (r" - (?=\w)", [" + "]),
        (r"(?<=[)\]e]) \+ (?=Acc|carry|leak|high|1e)", [" - "]),
        (r"larger\(", ["smaller("]),
        (r"smaller\(", ["larger("]),
        (r"magnitude\(", ["("]),
        (r"\bint\((a\[[^\]]*\])\)", [r"int((signed char)\1)"]),
    ],
    "narrow types": [
        (r"\bAcc\(([ab]\[[^\[\]]*\])\)", [r"through<NARROW>(Acc(\1))"]),
        (r"\b(sum|share|squares|carry|part\[t\]) \+= ([^;]*);", [r"\1 = through<NARROW>(Acc(\1 + \2));"]),
        (r"(part\[t\] = )(\w+);", [r"\1through<NARROW>(\2);"]),
    ],
    "missing barriers": [(r"__syncthreads\(\);", [";"])],
}


def mutants_of(lines: list[str], narrow_types: list[str]) -> Iterator[Mutant]:
    """Every distinct mutant of a kernel's lines. Its signature and the sizes of its arrays are left alone."""
    seen = set(enumerate(lines))
    for number, line in enumerate(lines):
        if "__global__" in line or "__shared__" in line:
            continue
        for kind, operators in OPERATORS.items():
            for pattern, replacements in operators:
                for match in re.finditer(pattern, line):
                    for replacement in replacements:
                        for narrow in narrow_types:
                            middle = match.expand(replacement).replace("NARROW", narrow)
                            text = line[: match.start()] + middle + line[match.end() :]
                            if (number, text) not in seen:
                                seen.add((number, text))
                                yield Mutant(kind, number, text)
