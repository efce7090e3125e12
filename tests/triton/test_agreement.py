"""Configs that vouch for each other, and a reference that overrules them."""

import pytest
from driving import HEADER, NEW

# Each case is one problem, which gives each of the six configs a way to behave.
CASES = {
    "majority": "wrong wrong right right right",
    "half": "wrong wrong right right right other",
    "misbehaving": "crash raise right stray right wrong",
    "split": "right right wrong wrong",
    "lonely": "raise right",
    "void": "nan nan nan",
    "bf16": "right right",
    "misled": "wrong wrong wrong right",
}
PROGRAM = f"""{HEADER}
CASES = {CASES}
def way(arguments):
    return CASES[arguments["case"]].split()[arguments["WHICH"]]

@triton.autotune(
    configs=[triton.Config({{"WHICH": which}}) for which in range(6)],
    key=["case"],
    prune_configs_by={{"early_config_prune": lambda configs, given, **_: configs[: len(CASES[given["case"]].split())]}},
)
@triton.heuristics({{"WAY": lambda arguments: "right" if hasattr(sys, "is_the_program") else way(arguments)}})
@triton.jit
def double(x, y, case: tl.constexpr, WHICH: tl.constexpr, WAY: tl.constexpr):
    at = tl.arange(0, 64)
    tl.static_assert(WAY != "raise", "it does not compile")
    factor = 3.0 if WAY == "wrong" else 4.0 if WAY == "other" else float("nan") if WAY == "nan" else 2.0
    offset = 1 << 40 if WAY == "crash" else 1 if WAY == "stray" else 0
    tl.store(y + at + offset, tl.load(x + at) * factor)

sys.is_the_program = True
for case in sys.argv[1:]:
    dtype = torch.bfloat16 if case == "bf16" else torch.float32
    double[(1,)](torch.randn(64).to(dtype), torch.empty(64, dtype=dtype), case)
"""


def capture(desk, *cases):
    desk.write("program.py", PROGRAM)
    desk.run("exec", "--capture", "calls", "--", NEW, "program.py", *cases)


def verdicts(desk, case):
    (found,) = (configs for problem, configs in desk.statuses().items() if f"case={case} " in problem)
    return " ".join(found[config] for config in sorted(found))


def failure(text, case):
    warnings = [each for each in text.split("warning: ")[1:] if f"case={case} " in each.splitlines()[0]]
    assert warnings, text
    return warnings[0]


@pytest.fixture(scope="module")
def voted(shared_desk):
    capture(shared_desk, "majority", "half", "misbehaving", "split", "lonely", "void", "bf16")
    shared_desk.said = shared_desk.run("run", "calls", status=1).stderr
    return shared_desk


def test_most_configs_decide_and_half_of_them_do_not(voted):
    assert verdicts(voted, "majority") == "wrong_output wrong_output ok ok ok"
    assert "3 of 6: " in failure(voted.said, "half")


def test_configs_that_crash_raise_or_stray_have_no_vote_and_are_stored_as_rejections(voted):
    assert verdicts(voted, "misbehaving") == "crashed raised ok out_of_bounds ok wrong_output"


def test_a_split_is_an_error_that_shows_the_camps(voted):
    camps = [line.split(": ")[1].split() for line in failure(voted.said, "split").splitlines() if "2 of 4" in line]
    assert sorted(map(sorted, camps)) == [["0,4,3", "1,4,3"], ["2,4,3", "3,4,3"]]
    assert "64 of 64 elements of 'y' are wrong" in failure(voted.said, "split")
    assert sorted(each["problem"].split()[1] for each in voted.table("best")) == ["case=majority", "case=misbehaving"]


def test_nothing_is_vouched_for_by_one_config_by_nan_or_in_interpreted_bf16(voted):
    assert "only one config ran" in failure(voted.said, "lonely")
    assert "only NaN in 'y'" in failure(voted.said, "void")
    assert "interpreter computes wrongly in bf16" in failure(voted.said, "bf16")


def test_a_named_reference_overrules_a_wrong_majority(desk):
    capture(desk, "misled")
    desk.write("checks.py", "def twice(x): return {'y': 2 * x}\ndef unknown(z): ...\n")
    for reference, message in {
        "twice": "write KERNEL=FILE:NAME",
        "other=checks.py:twice": "the kernels are double",
        "double=absent.py:twice": "there is no file absent.py",
        "double=checks.py:thrice": "has no function 'thrice'",
        "double=checks.py:unknown": "unknown takes 'z'",
    }.items():
        assert message in desk.run("run", "calls", "--reference", reference, status=2).stderr
    (record,) = desk.table("run", "calls", "--reference", "double=checks.py:twice")
    assert (record["config"], record["verification"]) == ("3,4,3", "reference")
    assert verdicts(desk, "misled") == "wrong_output wrong_output wrong_output ok"
