"""The cache saves the compiler's work, and never changes a result."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import llvmlite.binding as llvm
import pytest

import sweep
from sweep import cache
from sweep.config.load import load_config
from sweep.engines.native import jit
from sweep.engines.native.compiler import driver
from sweep.rules import parse
from sweep.runner import quick

GAME = """\
tables:
  cards: {file: cards.csv, key: name}
constants: {bonus: 100}
dials: {copies: [1, 2]}
model:
  rules: |
    total = bonus + copies * sum(card["cost"] * len(card["kind"]) for card in cards.values())
    print(total)
    noise = die(6)
  record: {total: number, noise: {kind: number, when: total > 0}}
trials: 5
"""
CARDS = "name,kind,cost\nimp,ab,3\nogre,abc,5\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SWEEP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "WORTH_SECONDS", 0)
    return tmp_path / "cache"


def totals(folder, game=GAME, cards=CARDS, **options):
    jit.machine_code.cache_clear()
    (folder / "game.yaml").write_text(game)
    (folder / "cards.csv").write_text(cards)
    table = sweep.run(folder / "game.yaml", engine="native", jobs=1, quiet=True, **options)
    return table["total_mean"].tolist()


def forbid_compiling(monkeypatch):
    for module, name in (parse, "lower"), (driver, "_compile"), (jit, "_object_code"):
        monkeypatch.setattr(module, name, lambda *_, name=name: pytest.fail(f"it ran {name}"))


def test_a_new_seed_a_sheets_number_and_a_dials_range_compile_nothing(workdir, monkeypatch):
    assert totals(workdir) == [121, 142]
    forbid_compiling(monkeypatch)
    assert totals(workdir, seed=9) == [121, 142]
    assert totals(workdir, cards=CARDS.replace("3", "-4")) == [107, 114]
    assert totals(workdir, GAME.replace("[1, 2]", "[1, 3, 10]")) == [121, 163, 310]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("bonus + ", "bonus - ", [79, 58]),
        ("bonus: 100", "bonus: 200", [221, 242]),
        ("[1, 2]", "[0, 1000]", [100, 21100]),
        ("[1, 2]", "[-1, 0.5]", [79, 110.5]),
        ("{total: number, ", "{bonus: number, total: number, ", [121, 142]),
        ("ab,3", "abcd,3", [127, 154]),
        ("ab,3", "ab,0.25", [115.5, 131]),
        ("abc,5\n", "abc,5\nelf,a,7\n", [128, 156]),
    ],
)
def test_an_edit_never_meets_stale_code(old, new, expected, workdir):
    assert totals(workdir) == [121, 142]
    assert totals(workdir, GAME.replace(old, new), CARDS.replace(old, new)) == expected


def test_a_number_that_is_derived_from_a_sheet_is_not_compiled_in(workdir, monkeypatch):
    game = GAME.replace("constants: {bonus: 100}", """derived: {bonus: 'cards["imp"]["cost"]'}""")
    assert totals(workdir, game) == [24, 45]
    monkeypatch.setattr(driver, "_compile", lambda *_: pytest.fail("it compiled"))
    assert totals(workdir, game, CARDS.replace("3", "4")) == [27, 50]


def test_an_edit_of_a_module_is_seen_and_so_is_its_undoing(workdir):
    game = GAME.replace("    total = bonus", "    from extra import N\n    total = N + bonus")
    for n in (1, 2, 1, 3):
        (workdir / "extra.py").write_text(f"from deeper{n} import N")
        (workdir / f"deeper{n}.py").write_text(f"N = {1000 * n}")
        assert totals(workdir, game) == [1000 * n + 121, 1000 * n + 142]


def test_a_warning_is_given_each_time_and_quotes_the_config_as_it_is(workdir):
    game = GAME.replace("print(total)", "total ^ 2")
    for text in game, game + "# more\n":
        (workdir / "game.yaml").write_text(text)
        (workdir / "cards.csv").write_text(CARDS)
        config = load_config(workdir / "game.yaml")
        assert "`^` works on bits" in "".join(map(str, config.warnings))
        assert "\n".join(config.model.rules.snippet.lines) == text


def test_a_number_beyond_a_word_is_declined_though_smaller_ones_were_compiled(workdir):
    totals(workdir)
    with pytest.raises(sweep.SweepError, match="does not fit a machine word"):
        totals(workdir, cards=CARDS.replace("3", str(2**47)))


def test_a_mistake_is_reported_each_time(workdir):
    early = GAME.replace("print(total)", "f()\n    def f(): pass")
    for _ in range(2):
        with pytest.raises(sweep.SweepError, match="before its `def`"):
            totals(workdir, early)


def test_a_short_run_takes_code_that_is_ready(workdir, monkeypatch):
    totals(workdir)
    monkeypatch.setattr(quick, "NOTICED_SECONDS", 0)
    monkeypatch.setattr(quick, "build", lambda *_: pytest.fail("it tried the python engine"))
    assert not quick.is_quicker_uncompiled(load_config(workdir / "game.yaml"))


def test_machine_code_serves_a_later_process(folder):
    code = """if True:
        from sweep import cache
        from sweep.engines.native import jit
        cache.WORTH_SECONDS = 0
        %s
        text = '''declare double @%sexp(double)
            define i64 @run(ptr %%c) {
            %%x = call double @%sexp(double 9.0)
            %%n = fptosi double %%x to i64
            ret i64 %%n }'''
        print(jit.machine_code(text, "run").run(0))"""
    for line in "", "del jit._object_code":
        words = [sys.executable, "-c", code % (line, jit.LIBM_PREFIX, jit.LIBM_PREFIX)]
        assert subprocess.run(words, capture_output=True, text=True).stdout == "8103\n"


def test_another_processor_gets_its_own_code(folder, monkeypatch):
    for cpu in llvm.get_host_cpu_name(), "generic":
        monkeypatch.setattr(llvm, "get_host_cpu_name", lambda cpu=cpu: cpu)
        jit.machine_code.cache_clear()
        assert jit.machine_code("define i64 @run(ptr %c) { ret i64 7 }", "run").run(0) == 7
    assert len(list(folder.iterdir())) == 2


def test_another_sweep_gets_its_own_entries(monkeypatch):
    assert cache.cached("key", lambda: "old") == "old"
    monkeypatch.setattr(cache, "SOURCE", "another")
    assert cache.cached("key", lambda: "new") == "new"
    assert not cache.is_cached("key")  # its source is no longer what is on the disk


def test_the_library_of_rules_is_part_of_the_source(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "cache.py"))
    before = cache.source_digest()
    (tmp_path / "math.rules").write_text("pi = 3")
    assert cache.source_digest() != before


@pytest.mark.parametrize(
    "damage", [lambda x: b"", lambda x: x[:-1], lambda x: x.replace(b"right", b"wrong")]
)
def test_a_damaged_entry_is_dropped(damage, folder):
    cache.cached("key", lambda: "right")
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.cached("key", lambda: "again") == "again"
    assert cache.cached("key", lambda: "a third time") == "again"


def test_the_least_recently_used_go_and_other_files_stay(folder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 3500)
    for key in "abc":
        cache.cached(key, lambda: bytes(1000))
    (folder / "notes.txt").write_bytes(bytes(9000))
    for entry in folder.iterdir():
        os.utime(entry, (1, 1))
    for key in "acd":
        cache.cached(key, lambda: bytes(1000))
    assert [key for key in "abcd" if cache.is_cached(key)] == ["a", "c", "d"]
    assert (folder / "notes.txt").exists()


def test_runs_at_once_see_only_whole_entries(monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 250_000)
    monkeypatch.setattr(cache, "source_digest", lambda: cache.SOURCE)

    def fetch(n):
        return cache.cached(n % 4, lambda: bytes([n % 4]) * 100_000) == bytes([n % 4]) * 100_000

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(fetch, range(300)))


def test_a_folder_that_cant_be_made_is_done_without(folder):
    folder.write_text("a file")
    assert [cache.cached("key", lambda n=n: n) for n in (1, 2)] == [1, 2]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such permission bits")
def test_a_folder_that_others_can_write_is_not_read(folder):
    cache.cached("key", lambda: "planted")
    folder.chmod(0o777)
    assert cache.cached("key", lambda: "mine") == "mine"


@pytest.mark.skipif(sys.platform != "linux", reason="only there does a variable move the folder")
def test_it_lies_in_the_users_cache_folder(workdir, monkeypatch):
    monkeypatch.delenv("SWEEP_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(workdir / "home"))
    totals(workdir)
    assert {entry.parent for entry in workdir.rglob(f"*{cache.SUFFIX}")} == {workdir / "home/sweep"}
