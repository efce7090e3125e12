"""A call as a worker repeats it, with no farm in between."""

import itertools
import linecache
import os
import random

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

from tunefarm._executor import spelling
from tunefarm._triton import buffers, hooks
from tunefarm._triton.capture import Capture
from tunefarm._triton.folder import SAMPLE_SUFFIX, Sample, Spread
from tunefarm._triton.plan import plan_capture
from tunefarm._triton.replay import Replay
from tunefarm._triton.source import written_by
from tunefarm._triton.tally import Tally, read_tallies

BLOCKS = [triton.Config({"BLOCK": block}) for block in (16, 32)]
SCALE = tl.constexpr(3)


class Captured:
    def __init__(self, folder):
        self.folder = folder
        self.runs = itertools.count()
        self.start_run()

    def start_run(self):
        run = self.folder / "runs" / str(next(self.runs))
        run.mkdir(parents=True)
        hooks.install(capture=Capture(str(run)))

    def samples(self):
        return [Sample.read(each) for each in sorted(self.folder.glob("*/*.zip"))]

    def plan(self, widen=False):
        return plan_capture(self.folder, widen, [], None)

    def replay(self, **config):
        """Gives the one call's arguments, before and after a launch."""
        (file,) = self.folder.glob("*/*.zip")
        name = Sample.read(file).call.fields["call"]
        (file.parent / (name + SAMPLE_SUFFIX)).write_bytes(file.read_bytes())
        replay = Replay(file.parent)
        given = dict(replay.inputs(np.random.default_rng(0), call=name))
        call = given.pop("captured_call")
        before = call.arguments({name: each.clone() for name, each in given.items()})
        replay.launch(call, **given, **{"num_warps": 4, "num_stages": 3} | config)
        return before, call.arguments(given)


@pytest.fixture
def captured(tmp_path):
    yield Captured(tmp_path)
    # A replay leaves only its kernel's lines of this file there.
    linecache.clearcache()


def blocks_of(n):
    return lambda meta: (triton.cdiv(n, meta["BLOCK"]),)


@triton.jit
def put(target, at, values, n):
    tl.store(target + at, values, mask=at < n)


@triton.jit
def scale(x, y, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    put(y, at, tl.load(x + at, mask=at < n) * SCALE, n)


@triton.jit
def accumulate(x, total, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(total + at % 4, tl.load(x + at, mask=at < n), mask=at < n)


def test_a_kernel_that_works_in_place_gets_one_buffer_at_the_same_alignment(captured):
    x = torch.randn(41)[1:]
    triton.autotune(BLOCKS, key=["n"])(scale)[blocks_of(40)](x, x, 40)
    before, after = captured.replay(BLOCK=32)
    assert after["x"].data_ptr() == after["y"].data_ptr()
    assert after["x"].data_ptr() % 16 == 4
    assert torch.equal(after["y"], 3 * before["x"])
    assert not torch.equal(before["x"], x / 3)


def test_reset_to_zero_holds_for_a_keys_first_call_and_for_every_trial(captured):
    kernel = triton.autotune(BLOCKS, key=["n"], reset_to_zero=["total"])(accumulate)
    total = torch.full((4,), 7.0)
    for expected in (10, 20):
        kernel[blocks_of(40)](torch.ones(40), total, 40)
        assert total.tolist() == [expected] * 4
    before, after = captured.replay(BLOCK=16)
    assert torch.allclose(after["total"], before["x"].view(10, 4).sum(0))
    assert len(before["x"].unique()) > 30


def test_the_hooks_of_the_autotuner_and_of_the_nearest_config_run(captured):
    configs = [
        triton.Config({"BLOCK": 16}, pre_hook=lambda given: given["total"].add_(100)),
        triton.Config({"BLOCK": 32}, pre_hook=lambda given: given["total"].add_(200)),
    ]
    kernel = triton.autotune(configs, key=["n"], pre_hook=lambda given, reset_only=False: given["total"].zero_())
    total = torch.randn(4)
    kernel(accumulate)[blocks_of(40)](torch.ones(40), total, 40)
    assert total.tolist() == [110] * 4
    before, after = captured.replay(BLOCK=32, num_warps=8)
    assert torch.allclose(after["total"], 200 + before["x"].view(10, 4).sum(0))


def test_pruning_gives_each_call_its_configs_and_widening_all_their_mixes(captured):
    configs = [triton.Config({"BLOCK": block}, num_warps=block // 8) for block in (16, 32, 64, 128)]
    pruning = {
        "early_config_prune": lambda listed, given, **_: [
            each for each in listed if each.kwargs["BLOCK"] <= given["n"]
        ],
        "perf_model": lambda BLOCK, **_: -BLOCK,
        "top_k": 2,
    }
    kernel = triton.autotune(configs, key=["n"], prune_configs_by=pruning)(scale)
    for n in (16, 70):
        kernel[blocks_of(n)](torch.randn(n), torch.empty(n), n)
    calls = {each.call.fields["n"]: each.call for each in captured.samples()}
    assert calls["16"].listed == [(16, 2, 3)]
    assert calls["70"].listed == [(64, 8, 3), (32, 4, 3)]
    assert set(calls["70"].wide_rows) == set(itertools.product((16, 32, 64), (1, 2, 4, 8, 16), (1, 2, 3, 4)))
    assert captured.plan().warnings == ["left out: 1 call of scale, with only one config"]
    assert len(captured.plan(widen=True).problems) == 2


@triton.jit
def negated(values):
    return -values


@triton.jit
def apply(pair, STEP: tl.constexpr, TYPE: tl.constexpr, SHAPE: tl.constexpr, EXTRA: tl.constexpr = 0):
    at = tl.arange(0, SHAPE[0] * SHAPE[1])
    tl.store(pair[1] + at, STEP(tl.load(pair[0] + at).to(TYPE)) + EXTRA)


def test_configs_may_hold_objects_and_arguments_may_be_tuples_and_functions(captured):
    configs = [
        triton.Config({"TYPE": tl.float32, "SHAPE": (2, 8), "EXTRA": 1}),
        triton.Config({"TYPE": tl.float16, "SHAPE": (4, 4)}),
    ]
    triton.autotune(configs, key=[])(apply)[(1,)]((torch.randn(16), torch.empty(16)), negated)
    names = ("TYPE", "SHAPE", "EXTRA")
    words = {name: spelling.read(str(word), {}) for name, word in zip(names, captured.samples()[0].call.listed[1])}
    before, after = captured.replay(**words)
    assert torch.equal(after["pair"][1], -before["pair"][0].half().float())


@triton.jit
def copy_tiles(source, target, BLOCK: tl.constexpr):
    target.store([tl.program_id(0) * BLOCK, 0], source.load([tl.program_id(0) * BLOCK, 0]))


def test_descriptors_get_their_block_shape_from_the_hook(captured):
    def shape_blocks(given):
        given["source"].block_shape = given["target"].block_shape = [given["BLOCK"], 16]

    configs = [triton.Config(each.kwargs, pre_hook=shape_blocks) for each in BLOCKS]
    kernel = triton.autotune(configs, key=[])(copy_tiles)
    descriptors = [TensorDescriptor.from_tensor(torch.randn(64, 16), [1, 1]) for _ in range(2)]
    for _ in range(2):
        kernel[blocks_of(64)](*descriptors)
    before, after = captured.replay(BLOCK=32)
    assert torch.equal(after["target"].base, before["source"].base)
    assert [each.is_written for each in captured.samples()[0].call.buffers] == [False, True]


def test_calls_differ_by_layout_and_specialisation_but_not_by_other_values(captured):
    kernel = triton.autotune(BLOCKS, key=[])(scale)
    x, y = torch.randn(64), torch.empty(64)
    for arguments in [(x, y, 33), (x + 1, y, 35), (x, y, 32), (x, x, 33), (x[:40], y, 33), (x.half(), y, 33)]:
        kernel[blocks_of(33)](*arguments)
    assert sorted(captured.plan().problems.values()) == [1, 1, 1, 1, 2]


def test_an_edited_kernel_replaces_the_old_one_and_kernels_of_one_run_stay_apart(captured, monkeypatch):
    def make(factor):
        @triton.autotune(BLOCKS, key=[])
        @triton.heuristics({"FACTOR": lambda _: factor})
        @triton.jit
        def made(x, BLOCK: tl.constexpr, FACTOR: tl.constexpr):
            tl.store(x, tl.load(x) * FACTOR)

        made[(1,)](torch.ones(1))

    make(2)
    make(3)
    assert len({key.split()[0] for key in captured.plan().problems}) == 2
    captured.start_run()
    make(4)
    assert len(captured.plan().problems) == 3

    # Now its file has other text.
    size, changed, lines, name = linecache.cache[__file__]
    monkeypatch.setitem(linecache.cache, __file__, (size, changed, [*lines, "# edited\n"], name))
    captured.start_run()
    make(5)
    assert [key.split()[0] for key in captured.plan().problems] == ["made"]


def test_a_config_that_cannot_run_does_not_end_the_program(captured):
    @triton.autotune(BLOCKS, key=[])
    @triton.jit
    def picky(x, BLOCK: tl.constexpr):
        tl.static_assert(BLOCK == 32)
        tl.store(x, BLOCK)

    x = torch.zeros(1)
    picky[(1,)](x)
    assert x.item() == 32


def test_stores_are_followed_through_names_helpers_and_block_pointers():
    @triton.jit
    def kernel(a, b, c, d, e, index, n):
        at = tl.load(index + tl.arange(0, 8))
        row = b + at
        tl.store(pointer=row, value=tl.load(a + at).to(a.dtype.element_ty))
        put(values=tl.load(a), target=c, at=at, n=n)
        block = tl.make_block_ptr(d, (8,), (1,), (0,), (8,), (0,))
        for _ in range(2):
            tl.store(moved, 0.0)  # noqa: F821
            moved = tl.advance(block, (1,))  # noqa: F841
        (e + tl.atomic_add(b, 1)).atomic_max(1)

    assert written_by(kernel.fn) & {"a", "b", "c", "d", "e", "index"} == {"b", "c", "d", "e"}


@pytest.mark.parametrize("seed", range(40))
def test_any_views_keep_their_layout_overlap_and_integers(seed):
    choose = random.Random(seed)
    storages = [torch.randint(1000, (512,), dtype=dtype) for dtype in (torch.int16, torch.int32, torch.int64)]
    tensors = {}
    for name in "abcd":
        shape = [choose.randint(0 if seed % 8 == 0 else 1, 5) for _ in range(choose.randint(0, 3))]
        tensors[name] = choose.choice(storages).as_strided(
            shape, [choose.randint(0, 20) for _ in shape], choose.randint(0, 60)
        )
    memory = buffers.Memory({name: [each] for name, each in tensors.items()}, written=(), zeroed=())
    filled = {
        each.name: buffers.fill(each, memory.contents[each.name], None, "cpu")[0].clone() for each in memory.buffers
    }
    views = {name: buffers.view(buffers.Place(*memory.locate(each)), filled, "cpu") for name, each in tensors.items()}
    for side in (tensors, views):
        side["a"][(0,) * side["a"].dim() if side["a"].numel() else ...] = -1
    for name, tensor in tensors.items():
        assert torch.equal(views[name], tensor)
        assert views[name].stride() == tensor.stride()
        assert tensor.numel() == 0 or views[name].data_ptr() % 16 == tensor.data_ptr() % 16


@pytest.mark.parametrize(
    ("values", "holds"),
    [
        (torch.randperm(50_000), lambda drawn: len(drawn.unique()) == 50_000),
        (torch.arange(50_000) // 3, lambda drawn: bool((drawn.diff() >= 0).all())),
        (torch.randint(5, 90, (50_000,)), lambda drawn: len(drawn.unique()) == 85),
    ],
)
def test_integers_that_are_too_many_to_send_are_drawn_alike(values, holds):
    (buffer,) = buffers.Memory({"x": [values]}, written=(), zeroed=()).buffers
    drawn, _ = buffers.fill(buffer, None, np.random.default_rng(0), "cpu")
    assert values.min() <= drawn.min() and drawn.max() <= values.max()
    assert holds(drawn)


def test_packed_weights_and_what_empty_left_are_not_kept():
    packed = torch.randint(-(2**31), 2**31, (50_000,)).int()
    junk = torch.tensor([1e30, float("nan"), 0.0, 1e-40])
    memory = buffers.Memory({"packed": [packed], "junk": [junk]}, written=("junk",), zeroed=())
    assert memory.contents == {}
    assert memory.buffers[0].spread == Spread("normal", 0, 1)


def test_counts_survive_a_fork_and_an_abrupt_end(tmp_path):
    tally = Tally(str(tmp_path))
    tally.add("both")
    if (child := os.fork()) == 0:
        for name in ["both", *map(str, range(600))]:
            tally.add(name)
        os._exit(0)
    os.waitpid(child, 0)
    assert read_tallies(tmp_path) == {"both": 2} | dict.fromkeys(map(str, range(600)), 1)
