"""A cell's digest changes with what decides its results, and with nothing else."""

from dataclasses import field, fields, make_dataclass, replace

import pytest

from textcat_cli.config.load import load_source
from textcat_cli.experiment.store import cell_key
from textcat_cli.methods.recipes import Sample


@pytest.fixture
def cell(study):
    return load_source(study("[{classifier: svm, k: 3}]")).cells[0]


def with_new_field(record):
    """The record as a later release might have it."""
    kind = type(record)
    wider = make_dataclass("Renamed", [("new", int, field(default=7))], bases=(kind,), frozen=True)
    return wider(**{one.name: getattr(record, one.name) for one in fields(kind) if one.init})


def test_a_new_field_changes_no_digest(cell):
    (recipe,) = cell.recipes
    terms = with_new_field(recipe.space.representation)
    space = with_new_field(replace(recipe.space, representation=terms))
    later = with_new_field(replace(cell, recipes=(with_new_field(replace(recipe, space=space)),)))
    assert later.recipes[0].space.representation.new == 7
    assert cell_key("corpus", later) == cell_key("corpus", cell)


def variations(record, other_values):
    """The record with each field changed in turn. A field with no other value fails the test."""
    for one in fields(record):
        if one.init and one.compare:
            value = getattr(record, one.name)
            others = [not value] if isinstance(value, bool) else other_values[one.name]
            yield from (replace(record, **{one.name: other}) for other in others)


def test_every_field_that_decides_results_is_digested(cell):
    (recipe,) = cell.recipes
    terms = {"stop_words": [("a",)], "min_df": [9], "ngrams": [3], "char_ngrams": [(2, 3)]}
    terms |= {"stem": ["english"], "title_weight": [0.5]}
    samples = [Sample(0.5, None, 0), Sample(0.5, None, 1), Sample(None, 2, 0), Sample(None, 3, 0)]
    space = {"local": ["binary"], "global_weight": ["idf"], "reduction": ["truncate"], "k": [9]}
    space["representation"] = variations(recipe.space.representation, terms)
    recipes = {"k": [2], "classifier": ["other"], "options": [(("C", 9.0),)], "seed": [1]}
    recipes |= {"parents": [(("a", "b"),)], "sample": samples}
    recipes["space"] = variations(recipe.space, space)
    changed = {"recipes": [(one,) for one in variations(recipe, recipes)], "threshold": [0.3]}
    changed["mixture"] = variations(cell.mixture, {"first_weight": [2], "shortcut": [0.5]})
    cells = [cell, *variations(cell, changed)]
    assert len({cell_key("corpus", one) for one in cells}) == len(cells) > 20
