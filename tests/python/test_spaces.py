import enum
import itertools
import random

import numpy as np
import pytest
from doubling import tune

import tunefarm
from tunefarm._executor import spelling
from tunefarm._space import Space

LITERALS = [0, -3, 2**70, 0.1, 1e-9, 1e22, "row", "64", "a,b c", "", "True", "_.x", "16x8", "é+%~", None, (16, 8), (1,)]


@pytest.mark.parametrize("value", [*LITERALS, [1, "a"], (-1, 2)], ids=repr)
def test_a_value_is_one_word_and_comes_back(value):
    word = spelling.spell(value)
    assert word and set(word) <= set("_.+-0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
    assert repr(spelling.read(word, {})) == repr(value)


@pytest.mark.parametrize("seed", range(8))
def test_a_callable_becomes_expressions_that_allow_the_same(seed):
    chance = random.Random(seed)
    space = {
        "A": range(chance.randint(1, 12)),
        "B": [True, False],
        "C": ["u", "v", "w"],
        "D": range(chance.randint(1, 20)),
    }
    cases = list(itertools.product([1, 2], *space.values()))
    allowed = set(chance.sample(cases, chance.randint(0, len(cases))))
    texts = list(
        Space(space, [{"n": 1}, {"n": 2}], False).expressions(lambda n, A, B, C, D: (n, A, B, C, D) in allowed)
    )
    codes = [compile(text, "text", "eval") for text in texts]
    for case in [*cases, (3, 0, True, "u", 0)]:
        assert all(eval(code, dict(zip("nABCD", case))) for code in codes) == (case in allowed)


def test_values_of_every_kind_reach_the_function_and_the_lookup():
    class Way(enum.Enum):
        UP = 1

    def scale(x, y, FAST, ANY, flag):
        assert type(FAST) is bool and flag is False
        assert any(repr(ANY) == repr(each) for each in ["64", None, (16, 8), True, np.float16]) or ANY is Way.UP
        y[:] = 2 * x

    def inputs(rng, n, flag):
        return {"x": rng.standard_normal(n), "y": np.empty(n)}

    space = {"FAST": [False, True], "ANY": [(16, 8), "64", None, True, np.float16, Way.UP]}
    problems = [{"n": 8, "flag": False}]
    run = tune(scale, space, problems, inputs=inputs, constraints=["FAST or ANY is None", lambda ANY, n: n == 8])
    assert sorted(repr(tuple(each.config.values())) for each in run.trials if each.status == "ok") == sorted(
        repr(each) for each in itertools.product(*space.values()) if each[0] or each[1] is None
    )
    tune(scale, space, problems, inputs=inputs, constraints=lambda FAST, ANY: FAST and ANY == (16, 8), out="db")
    assert repr(tunefarm.open("db").lookup("scale", flag=False, n=8).config) == "{'FAST': True, 'ANY': (16, 8)}"


def test_a_second_problem_joins_the_first_in_a_db_whatever_its_conditions():
    for n in (100, 300):
        tune(problems=[{"n": n}], constraints=lambda BLOCK, n: (BLOCK > 100) == (n > 200), out="db")
    db = tunefarm.open("db")
    assert [db.lookup("scale", n=n).config["BLOCK"] for n in (100, 300)] == [2, 128]


def test_names_and_fields_are_as_a_user_would_look_them_up():
    class Doubler:
        def __call__(self, x, y, BLOCK, alpha):
            assert type(alpha) is float
            y[:] = 2 * x

    for name in (None, "gemm", "conv"):
        tune(Doubler(), {"BLOCK": [1]}, [{"n": 8, "alpha": 1.0}], primitive=name, out="db")
        assert tunefarm.open("db").lookup(name or "Doubler", n=8.0, alpha=1).origin == "system"
