"""A stand-in for the MIOpen library, shared by the stand-ins for MIOpenDriver and Fin. It computes nothing.

STAND_IN_TRAPS  TRAP@SOLVER@WHEN ..., where WHEN is `search`, `default` or `tuned`, and SOLVER may be `*`.
STAND_IN_LOG    A file that gets one JSON line for each run: its arguments, environment and any job.
STAND_IN_SQLITE If set, the user perf-db is SQLite, as up to ROCm 6.1.
STAND_IN_BUILD  In place of the usual version in the user dbs' names.
"""

# Tests start this hundreds of times, and the usual wrappers of these modules would take most of each run.
import _bz2
import _md5
import _sqlite3 as sqlite3
import os
import sys

BASE = "gfx90a68"
SUFFIX = "HIP." + os.environ.get("STAND_IN_BUILD", "3_3_0_standin")
DIRECTIONS = {"F": "Fwd", "B": "BwdData", "W": "BwdWeights"}
PERF_COLUMNS = (
    "spatial_dim in_channels in_h in_w in_d fil_h fil_w fil_d out_channels batchsize pad_h pad_w pad_d conv_stride_h "
    "conv_stride_w conv_stride_d dilation_h dilation_w dilation_d bias group_count layout data_type direction"
).split()


class Solver:
    """`times` is by perf config, the default first. A solver that is not tunable has only the empty one."""

    def __init__(
        self, name: str, algorithm: str, directions: str, dynamic: bool, workspace: int, times: dict[str, float]
    ) -> None:
        self.name, self.algorithm, self.directions = name, algorithm, directions
        self.dynamic, self.workspace, self.times = dynamic, workspace, times
        self.default = next(iter(times))

    def algorithm_for(self, direction: str) -> str:
        return f"miopenConvolution{DIRECTIONS[direction]}Algo{self.algorithm}"


SOLVERS = [
    Solver("GemmFwdRest", "GEMM", "F", True, 5_000_000_000, {"": 3.0}),
    Solver("ConvAsm1x1U", "Direct", "FB", False, 0, {"1,8,1,64": 2.0, "2,8,4,64": 1.5, "4,8,8,64": 1.0}),
    Solver("ConvBinWinogradRxSf2x3", "Winograd", "FBW", True, 0, {"104": 2.5, "52": 2.75}),
    Solver("ConvOclBwdWrW2<16>", "Direct", "W", False, 4096, {"Xdl<64, 4> Default": 4.0, "Xdl<256, 8> Pad0": 0.5}),
    Solver("ConvDirectNaiveConvFwd", "Direct", "F", True, 0, {"": 40.0}),
    Solver("ConvDirectNaiveConvBwd", "Direct", "B", True, 0, {"": 40.0}),
    Solver("ConvDirectNaiveConvWrw", "Direct", "W", True, 0, {"": 40.0}),
]


class Problem:
    """From the names that the driver's long flags and Fin's config share."""

    def __init__(self, given: dict[str, int], data_type: str, layouts: list[str], direction: str) -> None:
        axes = "dhw"[3 - given["spatial_dim"] :]

        def out(axis: str) -> int:
            reach = given[f"dilation_{axis}"] * (given[f"fil_{axis}"] - 1) + 1
            return max(1, (given[f"in_{axis}"] + 2 * given[f"pad_{axis}"] - reach) // given[f"conv_stride_{axis}"] + 1)

        def joined(name: str) -> str:
            return "x".join(str(given[f"{name}_{axis}"]) for axis in axes)

        x = [given["in_channels"], *(given[f"in_{axis}"] for axis in axes)]
        y = [given["out_channels"], *map(out, axes)]
        if direction != "F":
            x, y, layouts = y, x, layouts[::-1]
        layout = layouts[:1] if set(layouts) <= {"NCHW", "NCDHW"} else layouts
        groups = given["group_count"]
        fields = [*x, joined("fil"), *y, given["batchsize"], joined("pad"), joined("conv_stride"), joined("dilation")]
        self.find_key = "-".join(map(str, [*fields, 0, *layout, data_type, direction]))
        self.find_key += f"_g{groups}" if groups > 1 else ""
        flat = {"in_d": 1, "fil_d": 1, "pad_d": 0, "conv_stride_d": 0, "dilation_d": 0} if len(axes) == 2 else {}
        columns = {**given, **flat, **{f"in_{axis}": size for axis, size in zip(axes, x[1:])}}
        columns.update(in_channels=x[0], out_channels=y[0], bias=0)
        self.perf_fields = [*(columns[name] for name in PERF_COLUMNS[:-3]), layouts[0], data_type, direction]
        self.perf_key = "x".join(map(str, self.perf_fields))
        self.direction = direction
        self.pointwise = given["fil_h"] == given["fil_w"] == 1

    def admits(self, solver: Solver) -> bool:
        return self.direction in solver.directions and (self.pointwise or "1x1" not in solver.name)


def write(path: str, text: str, mode: str = "w") -> None:
    with open(path, mode, encoding="utf-8") as file:
        file.write(text)


def note_run(job_as_json: str = "null") -> None:
    if "STAND_IN_LOG" in os.environ:
        run = f"'arguments': {sys.argv}, 'environment': {dict(os.environ)}".replace("'", '"')
        write(os.environ["STAND_IN_LOG"], f'{{{run}, "job": {job_as_json}}}\n', "a")


def log(level: int, message: str, function: str = "FindSolutionImpl") -> None:
    if int(os.environ.get("MIOPEN_LOG_LEVEL", "4")) >= level:
        print(
            f"MIOpen(HIP): {['Error', 'Warning', 'Info', 'Info2'][level - 3]} [{function}] {message}", file=sys.stderr
        )


def trapped(trap: str, solver: Solver, when: str) -> bool:
    traps = os.environ.get("STAND_IN_TRAPS", "").split()
    return f"{trap}@{solver.name}@{when}" in traps or f"{trap}@*@{when}" in traps


def spring_fatal_traps(solver: Solver, when: str) -> None:
    lost = os.environ.get("STAND_IN_LOG", "") + ".lost"
    if trapped("lose_device", solver, when):
        write(lost, "")
    if trapped("crash", solver, when) or os.path.exists(lost):
        os.kill(os.getpid(), 9)
    if trapped("hang", solver, when):
        # With a child, as when a compiler hangs.
        os.spawnlp(os.P_WAIT, "sleep", "sleep", "600")
    if trapped("bad_flag", solver, when):
        print("Input Flag: frobnicate Not Found !")
        sys.exit(0)


def user_db(ending: str) -> str:
    name = f"{BASE}_1.1.0.udb" if ending == "udb" else f"{BASE}.{SUFFIX}.{ending}"
    return os.path.join(os.environ["MIOPEN_USER_DB_PATH"], name)


def stored_config(problem: Problem, solver: Solver) -> str | None:
    if "STAND_IN_SQLITE" in os.environ and os.path.exists(user_db("udb")):
        wanted = " AND ".join(f"{name} = ?" for name in [*PERF_COLUMNS, "solver"])
        query = f"SELECT params FROM perf_db JOIN config ON config.id = perf_db.config WHERE {wanted}"
        row = sqlite3.connect(user_db("udb")).execute(query, [*problem.perf_fields, solver.name]).fetchone()
        return row[0] if row else None
    if "STAND_IN_SQLITE" not in os.environ and os.path.exists(user_db("udb.txt")):
        with open(user_db("udb.txt"), encoding="utf-8") as file:
            key, _, items = file.read().strip().partition("=")
        if key == problem.perf_key:
            return dict(item.split(":") for item in items.split(";")).get(solver.name)
    return None


def store_config(problem: Problem, solver: Solver, config: str) -> None:
    if "STAND_IN_SQLITE" not in os.environ:
        write(user_db("udb.txt"), f"{problem.perf_key}={solver.name}:{config}\n")
        return
    with sqlite3.connect(user_db("udb")) as db:
        db.execute(f"CREATE TABLE config (id INTEGER PRIMARY KEY, {', '.join(PERF_COLUMNS)})")
        db.execute("CREATE TABLE perf_db (id INTEGER PRIMARY KEY, solver, config, params)")
        db.execute(f"INSERT INTO config VALUES (1{', ?' * len(PERF_COLUMNS)})", problem.perf_fields)
        db.execute("INSERT INTO perf_db VALUES (1, ?, 1, ?)", [solver.name, config])


def choose_config(problem: Problem, solver: Solver, search: bool) -> tuple[str, str]:
    """The config that the solver runs with, and the WHEN of its traps."""
    if search:
        spring_fatal_traps(solver, "search")
        if trapped("search_fails", solver, "search"):
            log(3, f"Search failed for: {solver.name}: no config ran")
        elif solver.default:
            tried = list(solver.times)[::-1][: int(os.environ.get("MIOPEN_DEBUG_TUNING_ITERATIONS_MAX", "99"))]
            best = min(tried, key=solver.times.__getitem__)
            log(4, f"Done: {len(tried)}/0/{len(tried)}, best #0 {solver.times[best]} {best}")
            store_config(problem, solver, best)
            return best, "search"
        return solver.default, "search"
    config = stored_config(problem, solver)
    if config is not None:
        log(5, f"{problem.perf_key}={solver.name}:{config}", "GetValues")
    if config is None and solver.default:
        log(5, f"Perf Db: record not found for: {solver.name}")
    elif config is not None and (config not in solver.times or trapped("rejects", solver, "tuned")):
        log(5, f"Invalid config loaded from Perf Db: {solver.name}: {config}. Performance may degrade.")
        config = None
    when = "default" if config in (None, solver.default) else "tuned"
    if "MIOPEN_DEBUG_COMPILE_ONLY" not in os.environ:
        spring_fatal_traps(solver, when)
    return config or solver.default, when


def time_of(solver: Solver, config: str, when: str) -> float:
    return 0.0 if trapped("zero_time", solver, when) else solver.times[config]


def kernel_of(name: str, config: str) -> tuple[str, str, bytes, str, int]:
    code = f"stand-in code of {name} {config}".encode()
    compressor = _bz2.BZ2Compressor(1)
    blob = compressor.compress(code) + compressor.flush()
    return f"{name}.s.o", f" -DCONFIG={config} -mcpu=gfx90a", blob, _md5.md5(code).hexdigest(), len(code)


def compile_kernel(name: str, config: str) -> None:
    log(6, 'Loading binary for: "{}"; args: {}'.format(*kernel_of(name, config)), "LoadBinary")
    with sqlite3.connect(os.path.join(os.environ["MIOPEN_CUSTOM_CACHE_DIR"], f"{BASE}.ukdb")) as db:
        db.execute("PRAGMA synchronous = OFF")
        db.execute(
            "CREATE TABLE IF NOT EXISTS kern_db (id INTEGER PRIMARY KEY, kernel_name, kernel_args, kernel_blob, "
            "kernel_hash, uncompressed_size, UNIQUE (kernel_name, kernel_args))"
        )
        db.execute("INSERT OR IGNORE INTO kern_db VALUES (NULL, ?, ?, ?, ?, ?)", kernel_of(name, config))
