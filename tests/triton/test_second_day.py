"""Captures and records that meet other data, other constants and another list of configs."""

from driving import HEADER, NEW

# A block of 32 pads the row with zeros, which is wrong for negative values only.
PROGRAM = """
SCALE = tl.constexpr(int(sys.argv[1]))

@triton.autotune([triton.Config({"BLOCK": block}) for block in (32, 8, 4, 2)], key=["n"])
@triton.jit
def largest(x, y, n, BLOCK: tl.constexpr):
    best = tl.full((BLOCK,), -9, tl.float32)
    for start in range(0, n, BLOCK):
        at = start + tl.arange(0, BLOCK)
        best = tl.maximum(best, tl.load(x + at, mask=at < n, other=0))
    tl.store(y, SCALE * tl.max(best))

x, y = float(sys.argv[2]) * (1 + torch.rand(24)), torch.empty(1)
largest[(1,)](x, y, 24)
print(bool(y[0] == SCALE.value * x.max()))
"""


def test_new_data_is_tuned_anew_variants_are_kept_and_a_config_off_the_list_is_not_served(desk):
    desk.write("app.py", HEADER + PROGRAM)

    def run_app(mode, folder, *arguments):
        return desk.run("exec", mode, folder, "--", NEW, "app.py", *arguments)

    run_app("--capture", "calls", 1, 1)
    desk.run("run", "calls", "--out", "db")
    assert {status for each in desk.statuses().values() for status in each.values()} == {"ok"}

    run_app("--capture", "calls", 1, -1)
    run_app("--capture", "calls", 2, -1)
    desk.run("run", "calls", "--out", "db")
    statuses = desk.statuses()
    assert sorted(problem.startswith("largest ") for problem in statuses) == [False, True]
    assert [each["32,4,3"] for each in statuses.values()] == ["wrong_output"] * 2
    served = run_app("--use", "db", 1, -1)
    assert (served.stdout, served.stderr[-32:]) == ("True\n", "1 served, 0 predicted, 0 missed\n")

    desk.edit("app.py", "(32, 8, 4, 2)", "(1, 16)")
    assert run_app("--use", "db", 1, 1).stderr.endswith("0 served, 0 predicted, 1 missed\n")
