"""Whatever the manual and the help show exists. Nothing else is promised.

Names are taken from the pages where the pages have them in a regular form, and are listed here
where they do not. Additions pass.
"""

import ast
import importlib
import inspect
import re
from pathlib import Path

import click
import pytest

import textcat_cli
from textcat_cli.cli.main import textcat as root

REPOSITORY = Path(__file__).parents[2]
STORED = Path(__file__).parent / "release-2.0"
PAGES = {
    page.name: page.read_text(encoding="utf-8")
    for page in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
    if page.name != "architecture.md"  # which is about the internals
}
MANUAL = "\n".join(PAGES.values())
MODULES = ["textcat_cli", "textcat_cli.metrics", "textcat_cli.features", "textcat_cli.classifiers"]

pytestmark = pytest.mark.filterwarnings("ignore::textcat_cli.TextcatWarning")


def spans(text):
    """The pieces of code in the prose."""
    prose = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose)]


def rows_under(heading, text):
    """The cells of each row of every table whose header starts with these cells."""
    tables = re.findall(rf"^\| {re.escape(heading)} \|.*\n\|[-:|]+\n((?:\|.*\n)+)", text, re.M)
    assert tables, f"No table starts with {heading}"
    return [row[2:-2].split(" | ") for row in "".join(tables).splitlines()]


def first_column(heading, text):
    return [span for row in rows_under(heading, text) for span in spans(row[0])]


def section(page, heading):
    return PAGES[page].split(f"# {heading}\n")[1].split("\n##")[0]


# The command line

TABLE = "--json --file --where --header --no-header --delimiter --quote --encoding --sheet"
NUMBERS = f"{TABLE} --column --decimal --keep-totals"
TEXTS = f"{TABLE} --column --lines"
LABELS = f"{TABLE} --truth --predicted --positive --label-separator"
FLAGS = {
    "": "--version",
    "init": "",
    "run": "--out --set --jobs --dry-run --fresh --no-report --no-texts --scheduler",
    "report": "--publish --pdf --no-texts",
    "compare": "--resamples --seed --json",
    "train": "--out --set --cell --encoder --fine-tune --jobs --json",
    "predict": "--set --out --format --precision --confidence --top --min-score --explain --jobs",
    "evaluate": "--set --errors --precision --against --fail-under --include-learned --json",
    "serve": "--host --port --precision",
    "count": "--set --by --weight --out --plot --json",
    "drift": "--set --json",
    "info": "--json",
    "cluster": "--set --clusters --out --encoder --jobs --json",
    "audit": "--set --count --out --encoder --jobs --json",
    "suggest": "--set --count --out",
    "data fetch": "--via --from",
    "data info": "--set --json",
    "cache": "--clear",
}
METRICS = {
    "agreement auc fisher kurtosis mean median roc skewness": NUMBERS,
    "stdev variance": f"{NUMBERS} --sample",
    "cdf pdf": f"{NUMBERS} --mean --stdev",
    "boxplot": f"{NUMBERS} --plot",
    "histogram": f"{NUMBERS} -k --k --interval --plot",
    "sma": f"{NUMBERS} -k --k",
    "moment": f"{NUMBERS} -n --n",
    "quantile": f"{NUMBERS} -p --p --a --b --c --d",
    "chi2": f"{NUMBERS} --expected --df",
    "ks2": f"{NUMBERS} --against --exact --no-exact -n --n --seed",
    "norm": "--json --mean --stdev --seed",
    "confusion-matrix sensitivity specificity": LABELS,
    "accuracy f1 precision recall test": f"{LABELS} --average",
    "f": f"{LABELS} --average --beta",
    "levenshtein": TEXTS,
    "similarity": f"{TEXTS} --metric",
    "readability": f"{TEXTS} --formula",
    "ttr": f"{TEXTS} -n --n --punctuation",
    "intertextuality": f"{TEXTS} -n --n --minimum --lower --top",
    "cooccurrence": f"{TEXTS} --window --term1 --term2 --normalize --top",
    "duration profile": "--json",
}
FLAGS |= {f"metrics {name}": flags for names, flags in METRICS.items() for name in names.split()}


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][\w-]*", text))


def flags_of(command):
    return {flag for one in command.params for flag in one.opts + one.secondary_opts} | {"--help"}


def command_for(words):
    command = root
    for word in words:
        if not isinstance(command, click.Group) or word.startswith("-"):
            break
        command = command.get_command(None, word)
        assert command, f"There is no command {word}"
    return command


@pytest.mark.parametrize("name", FLAGS)
def test_a_command_has_the_flags_that_its_help_showed(name):
    assert set(FLAGS[name].split()) <= flags_of(command_for(name.split()))


def test_the_command_lines_in_the_manual_name_real_commands_and_flags():
    """This covers those that `test_manual.py` does not run."""
    blocks = "".join(re.findall(r"```console\n(.*?)```", MANUAL, re.DOTALL)).replace("\\\n", "")
    lines = [line.removeprefix("$ ") for line in [*blocks.splitlines(), *spans(MANUAL)]]
    typed = [line for line in lines if line.split(" ")[0] in FLAGS and " --" in line]
    typed += [line.removeprefix("textcat ") for line in lines if line.startswith("textcat ")]
    assert len(typed) > 50
    for line in (re.split(" # | -- ", line)[0] for line in typed):
        assert flags_in(line) <= flags_of(command_for(line.split())), line


def test_a_flag_that_the_manual_names_alone_belongs_to_some_command():
    named = {span.split()[0] for span in spans(MANUAL) if re.match("--[a-z]", span)}
    ours = set().union(*(flags_of(command_for(name.split())) for name in FLAGS))
    scripts = [path.read_text(encoding="utf-8") for path in REPOSITORY.glob("benchmarks/**/*.py")]
    of_benchmarks = re.findall(r'add_argument\(\s*"(--[\w-]+)', "".join(scripts))
    assert len(named) > 40
    assert named - ours - set(of_benchmarks) == set()


# Configs


@pytest.fixture
def keys_of(textcat):
    """The keys that may stand under a prefix, as the error for an unknown one lists them."""
    Path("a.yaml").write_text("corpus: {name: reuters}\ngrid: [{k: 2}]")

    def ask(prefix):
        error = textcat("run", "a.yaml", "--dry-run", "--set", f"{prefix}zzz=1", status=2).stderr
        return set(re.findall(r"\w+", error.split("Choose from:")[1]))

    return ask


@pytest.mark.parametrize(
    ("page", "heading", "prefix"),
    [
        ("reference.md", "Top-level keys", ""),
        ("reference.md", "Keys of a block", "grid.0."),
        ("reference.md", "Terms", "terms."),
        ("reference.md", "Terms", "grid.0."),
        ("encoders.md", "Fine-tuning", "grid.0."),
        ("data.md", "The `corpus` keys", "corpus."),
    ],
)
def test_the_keys_in_a_table_exist(page, heading, prefix, keys_of):
    assert set(first_column("Key", section(page, heading))) - keys_of(prefix) == set()


@pytest.mark.parametrize("prefix", ["corpus.", "terms."])
def test_the_dotted_keys_in_the_prose_exist(prefix, keys_of):
    named = set(re.findall(rf"(?<![\w/.]){re.escape(prefix)}([a-z_]+)\b", " ".join(spans(MANUAL))))
    assert named
    assert named - keys_of(prefix) - {"csv", "txt"} == set()


def test_the_weights_and_the_classifiers_options_exist(textcat, keys_of):
    for key, heading in ("local", "Local weights"), ("global", "Global weights"):
        names = ", ".join(first_column("Name", section("reference.md", heading)))
        textcat("run", "a.yaml", "--dry-run", "--set", f"grid.0.{key}=[{names}]")
    for name, options, _ in rows_under("Classifier", section("reference.md", "Classifiers")):
        keys = [f"classifier: {name.strip('`')}", *(one for one in spans(options) if ": " in one)]
        if name in ("`fine_tuned`", "`ensemble`"):  # these need an encoder, or members
            assert {one.split(":")[0] for one in spans(options)} <= keys_of("grid.0.")
        else:
            block = ", ".join([*keys, "reduction: none"])
            textcat("run", "a.yaml", "--dry-run", "--set", f"grid=[{{{block}}}]")


# Python


def public(name):
    for module in map(importlib.import_module, MODULES):
        # A package's own submodules do not count, though they too are its attributes.
        if hasattr(module, name) and not inspect.ismodule(getattr(module, name)):
            return getattr(module, name)
    pytest.fail(f"{name} cannot be imported")


def assert_takes(function, shown):
    """`function` takes the arguments of `shown`, such as `f(a, b=1, *, c)`, in that order."""
    if "(" not in shown:
        return
    arguments = ast.parse(f"def f{shown[shown.index('(') :]}: pass").body[0].args
    real = inspect.signature(function).parameters
    leading = [one.arg for one in arguments.args]
    for name in leading + [one.arg for one in arguments.kwonlyargs]:
        assert name in real, f"{shown}: there is no argument {name}"
    assert leading == [name for name in real if name in leading], shown


FUNCTIONS = [
    *first_column("Function", PAGES["python.md"]),
    *first_column("Function", PAGES["metrics.md"]),
    *(span for span in spans(PAGES["python.md"]) if re.match(r"(fit|[A-Z]\w+)\(", span)),
    *("duration", "profile", "Tally", "break_even", "intervals", "compare"),
    *("friedman", "corrected_t_test", "TermCounter", "Categoriser"),
    *("NORMAL", "MACRO", "LEVENSHTEIN", "DICE", "FLESCH", "FARR_JENKINS_PATERSON", "PUNCTUATION"),
    *("Model", "Run", "AcrossCorpora", "Repeats"),
    *("TextcatError", "ConfigError", "DataError", "TextcatWarning"),
    # The manual says that these take their commands' flags, or their config's options.
    "predict(model, files, out, *, overrides, format, precision, confidence, top, min_score)",
    "predict(*, explain, jobs)",
    "evaluate(model, data, *, overrides, errors, precision, against, include_learned)",
    "audit(source, out, *, overrides, count, encoder, jobs, progress)",
    "cluster(source, out, *, overrides, clusters, encoder, jobs, progress)",
    "suggest(model, file, out, *, overrides, count, progress)",
    "MBR(*, neighbours, votes, search)",
    "NeuralNet(*, hidden, epochs, learning_rate, seed)",
    "SVM(*, C, balanced, boost, solver, seed)",
    "Logistic(*, C, balanced, boost)",
    "NaiveBayes(*, alpha, balanced)",
    "KernelRidge(*, gamma, alpha, seed)",
]


@pytest.mark.parametrize("shown", FUNCTIONS, ids=lambda shown: shown.split("(")[0])
def test_a_name_can_be_imported_and_takes_its_arguments(shown):
    assert_takes(public(shown.split("(")[0]), shown)


def test_the_dotted_names_in_the_prose_exist():
    for name in set(re.findall(r"textcat_cli(?:\.\w+)+", " ".join(spans(MANUAL)))):
        if name not in MODULES:
            module, _, last = name.rpartition(".")
            assert module in MODULES, name
            assert hasattr(importlib.import_module(module), last), name


def test_results_have_their_attributes():
    """Each `.name` in a row of the table of results belongs to one of the objects given here."""
    model = textcat_cli.load_model(STORED / "models/train-size.model")
    run = textcat_cli.load_run(STORED / "runs/varied")
    objects = {
        "`Model`": [model, next(iter(model.predictions(["oil"]))), model.explain("oil")],
        "`Run`": [run],
        "A cell of a `Run`": [run.winner, run.winner.tally["test"]],
        "`AcrossCorpora`, `Repeats`": [
            textcat_cli.load_across(STORED / "runs/across"),
            textcat_cli.load_repeats(STORED / "runs/repeats"),
        ],
        "`TextcatError`": [],
    }
    for result, has in rows_under("Result", PAGES["python.md"]):
        for shown in (span for span in spans(has) if span.startswith(".")):
            name = re.match(r"\.(\w+)", shown)[1]
            owners = [one for one in objects[result] if hasattr(one, name)]
            assert owners, f"{result} has no {shown}"
            assert_takes(getattr(owners[0], name), shown)
    assert callable(run.raise_for_failures)


def test_the_results_of_the_labelling_commands_have_their_fields(tmp_path):
    lines = (STORED / "study/one.csv").read_text(encoding="utf-8").splitlines()
    source = tmp_path / "conflicting.csv"
    source.write_text("\n".join([*lines, lines[1].replace(",grain", ",oil")]), encoding="utf-8")
    model = textcat_cli.load_model(STORED / "models/train-size.model")
    found = textcat_cli.audit(source, overrides=["corpus.folds=2"], count=1, jobs=1)
    for _, in_json, _ in rows_under("Result | In `--json`", PAGES["labels.md"]):
        name, *fields = spans(in_json)
        value = getattr(found, name)
        owner = value[0] if ":" in in_json else found
        assert [field for field in fields if not hasattr(owner, field)] == []
    groups = textcat_cli.cluster(source, clusters=2, jobs=1)
    (suggestion,) = textcat_cli.suggest(model, STORED / "study/new.csv", count=1)
    for owner, fields in [
        (groups, "assignments nmi"),
        (groups.clusters[0], "size terms examples"),
        (suggestion, "id text predicted"),
    ]:
        assert [field for field in fields.split() if not hasattr(owner, field)] == []
