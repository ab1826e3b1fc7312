"""For each error of the config reader, a config that has it, and the edit that its fix asks for.

A case is (words of the fix, config). In the config, `«old→new»` is the edit, and `$1` in it pastes
the fix's first `code`, as a user would. A line may be a `--set` flag, and `== NAME` starts another
file. A config with no `model` gets a small one.
"""

PYTHON = "model: {python: game.py:play, record: {x: number}}\n"
PLAY = "\n== game.py\ndef play(): ..."
RULES = "model:\n  record: {x: number}\n  rules:"
OPTIONS = "dials: {a: {options: {long: 1, short: 2}}}\n"


def record(text, rest=""):
    return f"model:\n  rules: x = x_a = won = turns = 1\n  record: {text}\n{rest}"


def want(text, rest=""):
    return record("{won: flag}", f"dials: {{ab: 1..2}}\ntargets: {{want: {text}{rest}}}")


YAML = [
    ("in brackets", 'dials:\n  s: «"a", "b", "c"→$1»'),
    ("in brackets", "dials:\n  s: «'a', b→['a', b]»"),
    ("its own line", 'dials:\n  s:\n    - "a"«,→\n    -» "b"'),
    ("of a kind that it doesn't hold", """require: «"a" != "b"→'"a" != "b"'»"""),
    ("indent this line", "dials:\n    a: 1\n«  →    »b: 2"),
    ("indent this key", "dials:\n  a: 1\n«   →  »b: 2"),
    ("needs quotes", "description: «Note: this→'Note: this'»"),
    ("space after the colon", "seed: 1\ntrials:«→ »5\nname: a"),
    ("close the list", "dials:\n  a: [1, 2«→]»\n  b: 3"),
    ("close it with", "dials:\n  a: {from: 1, to: 2«→}»\n  b: 3"),
    ("close the quotes", "description: 'open«→'»"),
    ("Markdown", "«```yaml\n→»seed: 1"),
    ("single quotes", """description: «"C:\\dice"→'C:\\dice'»"""),
    ("next line", "require:« →\n  »- 1 < 2"),
    ("in quotes", "description: «@home→'@home'»"),
    ("escapes", 'description: "«\\UFFFFFFFF→\\U0001F3B2»"'),
    ("the character itself", 'description: "«\\ud83c\\udfb2→🎲»"'),
    ("delete it", "description: a«\x1b→»"),
    ("with spaces", "dials:\n«\t→  »a: 1"),
    ("remove the `---`", "seed: 1\n«---\n→»trials: 2"),
    ("write `not`", "dials: {a: [true, false]}\nrequire: «!→$1 »a"),
    ("in quotes", "description: «!wow→'!wow'»"),
    ("flatten", "constants: {a: «" + "[" * 50 + "1" + "]" * 50 + "→[1]»}"),
    (
        "use ranges",
        "constants:\n  a: &a [" + "0, " * 500 + "]\n  b: «[" + "*a, " * 500 + "]→1..250000»",
    ),
    ("mark a value", "constants: {a: «→$1 »1, c: *b}"),
    ("remove it", "constants: {a: &a [1«, *a→»]}"),
    ("in quotes", "constants: {a: {«[1, 2]→'[1, 2]'»: 3}}"),
    ("write", "constants: {a: &anchor {b: 1}, c: {«<<: 1→$1»}}"),
    ("keep this one", "«seed: 1\n→»seed: 2"),
    ("space after the colon", "constants: {a: {cost:«→ »1}}"),
    ("no comma", "constants: {a: {gold: 1«,→»000}}"),
    ("in `[ ]`", "dials: {a: «p, q→[p, q]»}"),
    ("as 1000", "dials: {a: [1«,→»000]}"),
    ("space after the comma", "dials: {a: [1,«→ »500]}"),
]

VALUES = [
    ("a real number", "dials: {cap: [3, «.nan→4»]}"),
    ("correct the number", "dials: {a: [1, 1/«0→2»]}"),
    ("correct the number", "derived: {a: 1/«0→2»}"),
    ("the same type", "dials: {a: [1, «yes→2»]}"),
    ("start each item", "dials:\n  a:\n    «timid\n    →- timid\n    - »bold"),
    ("end it with a comma", "dials:\n  a: [p«→,»\n    q]"),
    ("in quotes", "dials:\n  a: «Card #1→'Card #1'»"),
    ("such as 1000", "trials: «many→1000»"),
    ("such as 1000", record("{x: {kind: number, size: «2.5→1000»}}")),
    ("such as 0.5", record("{won: flag}", "precision: {won_rate: «fine→0.5»}")),
    ("one word", "dials: {players: 1, b: {by: «[players]→$1», values: {1: 1}}}"),
    ("no `-`", "dials:\n  «- →»a: 1"),
    ("rename or remove", "dials: {fire: 1, «ﬁre→ice»: 2}"),
    ("rename it", "dials: {«class→$1»: 1}"),
    ("rename it", "dials: {«None→$1»: 1}"),
    ("write", "dials: {«hand size→$1»: 1}"),
    ("rename it", "dials: {«_class→kind»: 1}"),
    ("write it as", "constants: {n: 6, a: «1..n→$1»}"),
    ("write", "constants: {a: «6..1→$1»}"),
    ("shorten", "constants: {a: 1..«10000000→10»}"),
    ("`null`", "constants:\n  a: «→$1»"),
    ("`null`", "constants: {a: [«None→$1»]}"),
    ("move it to", "«constants→$1»: {a: 2 * 3}"),
    ("its result", "dials: {a: [1, «2 * 3→6»]}"),
    ("keep one", "constants: {a: {1: p«, 1.0: q→»}}"),
]

DIALS = [
    ("such as", "dials:\n  a: «→$1»"),
    ("such as", "dials:\n  a: «[]→$1»"),
    ("under `options`", "dials: {a: {options: «[1, 2]→{first: 1, second: 2}»}}"),
    ("under `options`", "dials: {a: «[[1], [2]]→{options: {first: [1], second: [2]}}»}"),
    ("under `options`", "dials: {a: «[1, null]→{options: {first: 1, second: null}}»}"),
    ("a range is", "dials: {a: «{min: 1, max: 6}→$3»}"),
    ("rename or remove", "dials: {a: {options: {1: 1, «'1'→b»: 2}}}"),
    ("quote them all", "dials: {a: «[1, two]→['1', 'two']»}"),
    ("quote them all", "dials: {a: 1..2, b: {by: a, values: {1: «1→'1'», 2: p}}}"),
    ("remove one", "dials: {a: [1, 2«, 1→»]}"),
    ("goes under", "«dials→$1»: {a: [1..4, 3]}"),
    ("write", "dials: {a: «2..10..2→$1»}"),
    ("write", "dials: {a: «0.1..0.3→$1»}"),
    ("write", "dials: {a: «0.3..0.1→$1»}"),
    ("step: 0.01", "dials: {a: «0.01..0.05→$1»}"),
    ("divide with", "dials: {a: 1..3, b: 0..a «/→$2» 2}"),
    ("swap the ends", "dials: {a: «6..3→3..6»}"),
    ("write", "dials: {a: «6..3→$1»}"),
    ("the gap", "dials: {a: {from: 1, to: 3, step: «0→1»}}"),
    ("correct this bound", "dials: {a: {from: «true→1», to: 3}}"),
    ("add `2: ...`", "dials: {a: 1..2, b: {by: a, values: {1: 1«→, 2: 1»}}}"),
    ("write", "dials:\n  a: 3..4\n  b: {by: a, «values: [1]→$1»}"),
    ("did you mean", "dials: {seat: 1, b: {by: «seet→$1», values: {1: 1}}}"),
    ("add that dial", "dials: {«→seat: 1, »b: {by: seat, values: {1: 1}}}"),
    ("make it one", "dials: {a: 1..b«}\nderived: {→, »b: 2}"),
    ("without `a`", "derived: {a: b, b: «a + →»1}"),
    ("use fewer values", "dials: {a: 1..10«**12→»}"),
    ("whole numbers alone", "dials: {a: [«0.5→1», 9007199254740993]}"),
    ("correct the expression", "dials: {a: 0..1}\nderived: {b: 1 / «a→(a + 1)»}"),
    ("a `require` rule", "dials: {a: 0..1}\nderived: {b: 1 / a}«→\nrequire: a > 0»"),
    ("loosen a rule", "dials: {a: 1..2}\nrequire: a > «2→1»"),
]

SECTIONS = [
    ("it needs a", "«# model: none→model: {rules: x = 1, record: {x: flag}}»"),
    ("add one", "seed: 1\n«# model: none→model: {rules: x = 1, record: {x: flag}}»"),
    ("give it one", "model: {rules: x = 1, «python: a.py:f, →»record: {x: flag}}"),
    ("what to measure", "model:\n  rules: turns = 1\n  «→$2»"),
    ("use letters", "name: «a/b→a_b»"),
    ("rename one", "constants: {«a→b»: 1}\ndials: {a: 2}"),
    ("a space after it", "require:\n  -«→ »1 < 2"),
    ("in quotes", "description: «[draft]→'[draft]'»"),
    ("no brackets", "method: «[exact]→exact»"),
    ("pairs", "limits: «→{steps: »5«→}»"),
    ("add it", "dials: {a: {from: 1«→, to: 2»}}"),
    ("did you mean", "«trails→$1»: 5"),
    ("directly under", "«→$2\n  »steps: 5"),
    ("top level", record("{x: flag}", "«  →»seed: 1")),
    ("did you mean", "method: «Exact→$1»"),
    ("write", "method: «guess→$3»"),
    ("at least 1", "trials: «0→1»"),
    ("at most 1,000,000,000", "limits:\n  cells: «1e10→1,000,000,000»"),
    ("write", "model:\n  record: {x: number}\n  «rules: []→$1\n    x = 1»"),
    ("in place of", RULES + " «>→$1»\n    x = 1\n    y = 2"),
    ("rules: |", RULES + "«→ |»\n    x = 1\n    y = 2"),
    ("no brackets", "derived:\n  a: «[1 + 2]→1 + 2»"),
    ("no brackets", "dials: {a: {from: «[1]→1», to: 2}}"),
    ("remove the line", "derived:\n  a: 1«\n  b:→»"),
    ("same indentation", "require:\n  - 1 < 2\n«    →  »- 2 < 3"),
    ("end the line with", "derived:\n  a: 3«\n    -→ -\n   » 1"),
    ("the word itself", "derived:\n  a: «'easy'→$1»"),
    ("did you mean", "dials: {seat: 1}\nderived: {a: '«seet→$1»'}"),
    ("name a variable", record("{«→$1»}")),
    ("write", record("{x: «[]→$3»}")),
    ("write", record("{x: «mean→$4»}")),
    ("in quotes", record("{x: [«[a]→'[a]'»]}")),
    ("rename it", "dials: {«rank→$1»: 1}"),
    ("did you mean", record("{«wom→$1»: flag}")),
    ("remove one", record("{x: [a, b«, a→»]}")),
    ("record it as", record("{x: «1..2000→$1»}")),
    ("rename one", record("{x: [a], «x_a→won»: flag}")),
    ("such as `card`", record("{x: {kind: flag, per: «each card→$1»}}")),
    ("give it a `value`", record("{«turns > 1→won»: flag}")),
    ("remove `size`", record("{x: {kind: flag, per: seat«, size: 2→»}}")),
    ("rename", "model: {rules: rank = a = 1, record: {«rank→a»: {kind: flag, per: seat}}}"),
    ("use", record("{x: {kind: flag, per: seat}}", "precision: {«x_rate→$2»: 0.1}")),
    ("smaller `size`", record("{x: {kind: 1..100, size: «1000→2»}}")),
    ("did you mean", "precision: {«x→$1»: 0.1}"),
    ("such as 0.01", "precision: {x_mean: «0→0.01»}"),
    ("percentage points", record("{won: flag}", "precision: {won_rate: «2→$1»}")),
    ("add a column", want("{«→$1»}")),
    ("give it a", want("{won_rate: {«→$1: 0»}}")),
    ("swap", want("{won_rate: {«min: 1, max: 0→min: 0, max: 1»}}")),
    ("for percent", want("{won_rate: {min: «35→$1»}}")),
    ("such as", want("{won_rate: {min: «350→$1»}}")),
    ("did you mean", want("{won_rate: {min: 0}}", ", across: «abb→$1»")),
    ("keep one", want("{won_rate: {min: 0}}", ", across: ab«, adjust: ab→»")),
]

FLAGS = [
    ("write it as", "dials: {players: 2}\n«--set players→$1»"),
    ("after the `=`", "constants: {a: 2}\n--set a=«→3»"),
    ("in one", "dials: {a: 2}\n--set a=1«\n--set a=→,»2"),
    ("did you mean", "dials: {seat: 2}\n--set «seet→$1»=1"),
    ("write", "dials: {a: true}\n--set a=«flase→$2»"),
    ("did you mean", OPTIONS + "--set a=«lang→$1»"),
    ("remove one", OPTIONS + "--set a=long«,long→»"),
    ("move it to", "«constants→$1»: {a: 2}\n--set a=3,4"),
    ("in `[ ]`", "constants: {a: [2]}\n--set a=«3→[3]»"),
]

SCRIPTS = [
    ("write", "model: {record: {x: flag}, python: «play→$1»}" + PLAY),
    ("did you mean", "model: {record: {x: flag}, python: «gam.py→$1»:play}" + PLAY),
    ("did you mean", "model: {record: {x: flag}, python: game.py:«plya→$1»}" + PLAY),
    ("add", PYTHON + "== game.py\n«→$1 pass»"),
    ("a default", PYTHON + "== game.py\ndef play(rng, n«→=1»): ..."),
    ("correct the Python", PYTHON + "== game.py\ndef play(«→)»: ..."),
    ("as UTF-8", PYTHON + "== game.py\ndef play(): '«\udce9→é»'"),
    (
        "under `trial`",
        "model: {record: {x: flag}, trial: x = 1, python: «game.py:play→game.py»}" + PLAY,
    ),
    ("use `sample`", PYTHON + "method: «exact→$1»" + PLAY),
    ("rename it", PYTHON + "dials: {«rng→luck»: 1}" + PLAY),
]


def sheet(content, options="", rest="", file="t.csv"):
    return f"tables: {{t: {{file: {file}, {options}}}}}\n{rest}\n== {file}\n{content}"


def data(content, options="", file="t.json"):
    return sheet(content, options, file=file)


IMP = "name,cost\nImp,1"
TABLES = [
    ("write `cards.csv`", "tables: {t: «[1]→$1»}\n== cards.csv\n" + IMP),
    ("download it", "tables: {t: «https://example.com/→»t.csv}\n== t.csv\n" + IMP),
    ("save or export", "tables: {t: t.«xls→csv»}\n== t.csv\n" + IMP),
    ("did you mean", "tables: {t: «crads.csv→$1»}\n== cards.csv\n" + IMP),
    ("remove `headings`", sheet('[{"a": 1}]', "«headings: 1→»", file="t.json")),
    ("number of their row", sheet(IMP, "headings: «top→1»")),
    ("rename one", sheet("Imp,1", "headings: [a, «a→b»]")),
    ("such as `utf-8`", sheet(IMP, "encoding: «utf-9→$1»")),
    ("save it as UTF-8", sheet(IMP + "\n«\udce9→é»,2", "encoding: utf-8")),
    ("for the first", sheet(IMP + "\nSorci\udce8re,2", "«→$1»")),
    ("the first row has", sheet(IMP, "only: cost == «2→1»")),
    ("begin it with", sheet(IMP + "\nElf,", "only: «→$1 »cost > 0")),
    ("to leave such rows out", sheet(IMP + "\nElf,2\nTotal,9", "«→$1»")),
    ("write True or False", sheet("a,b\nx,no", "«→$1»", "constants: {c: 'no'}")),
    ("write yes or no", sheet("a,b\nx,no\ny,«ys→yes»", rest="constants: {c: b}")),
    ("save both as UTF-8", sheet("a,b\nM«č→è»re,1", rest="constants: {c: Mère}")),
    ("remove `sheet`", sheet(IMP, "«sheet: A→»")),
    ("such as `0`", sheet(IMP, "blank: «[1]→$1»")),
    ("did you mean", sheet(IMP, "key: «nmae→$1»")),
    ("save it as CSV", sheet("«PK\x03\x04→»" + IMP)),
    ("as CSV UTF-8", sheet(IMP + "«\x00→»")),
    ("headings and rows", sheet(f"«→{IMP}»")),
    ("add some", sheet("name«→\nImp»")),
    ("must end with one", sheet('name\n"Imp«→"»')),
    ("rename one", sheet("a,«A→b»\n1,2")),
    ("rename one", sheet(IMP + "\n«Imp→Elf»,2", "key: name")),
    ("write `1.5`", sheet('a\n«"1,5"→$1»')),
    ("add `text: [a]`", sheet('a\n"1,200"', "«→$1»")),
    ("only the rows and columns", sheet("a«" + "," * 20_000 + "→»\n1")),
    ("correct it", data('[{"a": 1}«,→»]')),
    ("a list of rows", data("«" + "[" * 9_000 + "→$1»")),
    ("a list of rows", data("«{}→$1»")),
    ("a list of rows", data("«[1]→$1»")),
    ("a list of rows", data("«a: 1→$1»", file="t.yaml")),
    ("rename one", data('[{"a": 1, "«A→b»": 2}]')),
    ("correct this row", data('[{"a": «NaN→1»}]')),
    ("did you mean", sheet(IMP, "key: name", "dials: {a: {each: «tt→$1»}}")),
    ("a `key`", sheet(IMP, "«→key: name»", "dials: {a: {each: t}}")),
    ("a mapping or a list", "constants: {c: «1→[1]»}\ndials: {a: {each: c}}"),
    ("quote them all", "constants: {c: [«1→'1'», b]}\ndials: {a: {each: c}}"),
    ("did you mean", sheet(IMP, "key: name", "dials: {a: {each: t}}\n--set a=«Impp→$1»")),
    ("did you mean", sheet(IMP, "key: name", "--set «tt→$1».Imp.cost=2")),
    ("did you mean", sheet(IMP, "key: name", "--set t.«Impp→$1».cost=2")),
    ("set one cell", sheet(IMP, "", "--set t«→.0.cost»=2")),
    ("one of its cells", sheet(IMP, "", "--set t.0«→.cost»=2")),
    ("write `t.0.cost=", sheet(IMP, "", "--set t.0.cost«.a→»=2")),
    ("give it one value", sheet(IMP, "", "--set t.0.cost=2«\n--set t.0.cost=3→»")),
    ("give one value", sheet(IMP, "", "--set t.0.cost=2«,3→»")),
    ("rename it in", sheet("name\n«Imp→Elf»", "key: name", "«--set t.Imp.name=Elf→»")),
    ("in the config", "constants: {c: {1..2000: " + "x" * 600 + "}}«\n--set c.1=y→»"),
    ("in `[ ]`", "constants: {c: [[1]]}\n--set c.0=«2→[2]»"),
    ("write `python:`", PYTHON.replace("python", "«rules→python»") + PLAY),
    ("write one trial", RULES + " game.py\n== game.py\n«→x = 1»"),
]

SEARCHES = [
    ("write `10..14`", record("{turns: number}", "targets: {want: {turns_mean: «12→$1»}}")),
    ("under it", record("{won: flag}", "targets: {across: []«→, want: {$1}»}")),
    ("give it one", record("{won: flag}", "targets: {levels: {«easy: →$1»}}")),
    (
        "move it",
        record(
            "{won: flag}", "targets: {«levels: {a: {won_rate: highest}}→want: {won_rate: highest}»}"
        ),
    ),
    ("a band", want("{won_rate: highest, won_rate_lo: «lowest→0..1»}")),
    ("leave it out", want("{won_rate: 0..1}", "«, adjust: {ab: []}→»")),
    (
        "add `across` or `levels`",
        want("{won_rate: 0..1}", ", adjust: {ab: level}«→, levels: {a: {won_rate: 0..1}}»"),
    ),
    ("rename the dial", "dials: {«level→tier»: 1}\ntargets: {levels: {a: {x_mean: 1..2}}}"),
    ("raise `limits.cells`", "search: 20\nlimits: {cells: «10→20»}"),
    ("larger step", "search: 5\ndials: {a: {from: 0, to: 1.0e+30, step: «0.5→1.0e+29»}}"),
    ("loosen a rule", "search: 5\ndials: {a: 1..9}\nrequire: a > «9→8»"),
    ("add `search", "dials: {a: 1..4000, b: 1..4000}\n«→$1»"),
]

BASELINES = [
    ("make it one", "«constants→dials»: {a: 1}\nbaseline: {a: 1}"),
    ("did you mean", "dials: {bonus: 0..2}\nbaseline: {«bonsu→$1»: 1}"),
    ("write one", "dials: {a: 0..2}\nbaseline: {«a: [0, 1]→$1»}"),
    ("add it to the dial", "dials: {a: [1, 2«→, 0»]}\nbaseline: {a: 0}"),
    ("did you mean", OPTIONS + "baseline: {a: «shrot→$1»}"),
]

CHOOSES = RULES + " points = x = choose([1, 2])\n  face_up: true\n"
UNSAID = RULES + " x = choose([1, 2])\n  aim: x\n"
SECRET = UNSAID.replace("2])", "2], secret=True)") + "  face_up: false\n"
AIMS = [
    ("what seat 0 wants", CHOOSES + "«→  $2»"),
    ("in quotes", CHOOSES + "  aim: «[x, [1]]→'[x, [1][0]]'»"),
    ("`aim: {versus: X}`", CHOOSES + "  aim: {«vs→versus»: x}"),
    ("the list alone", CHOOSES + "  aim: «{team: [x, x]}→[x, x]»"),
    ("remove `secret`", UNSAID.replace("2])", "2]«, secret=True→»)") + "  face_up: true"),
    ("`reveal(...)` it", UNSAID.replace("[1, 2]", "«→reveal»(shuffled([1]))") + "  face_up: true"),
    ("choose first", UNSAID.replace("x = choose", "x = «die(2) + →»choose") + "  face_up: true"),
    ("show a seat", UNSAID + "  «face_up: false→$2»"),
    ("say to `aim_gap_value`", SECRET + "dials: {«aim_gap→$1»: 1..2}"),
    ("sees every variable", UNSAID + "«→  $2»"),
    ("write `face_up", UNSAID + "  «face_up: maybe→$1»"),
]

CASES = [*AIMS, *BASELINES, *SEARCHES, *TABLES, *YAML, *VALUES, *DIALS, *SECTIONS, *FLAGS, *SCRIPTS]

# Words in the source of the problems that have no case: warnings, which refuse nothing, and errors
# whose fix is no edit of a config.
EXEMPT = [
    "check that the model expects it",
    "the config never mentions",
    "is one text",
    "early_warnings.add(shape.aim",
    "is only text here",
    "check the path",
    "check that it is the right file",
    "as plain text",
    "rows are not at hand",
    "workbooks.py:",  # tests/config/tables has the errors of workbooks
    "survey.py:",
    "tabs.py:",
    "Problem(message, self.lines[row].place(name), fix)",
    "is a folder",
    "copy it there",
    "has no `targets`",
    "source is not at hand",
    "install the larger libraries",
    "don't fit in memory",
    "MAX_PROBLEMS",
    "list of cells is damaged",
]
