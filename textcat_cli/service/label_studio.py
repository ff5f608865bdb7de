"""Label Studio's ML backend protocol: our labels, as suggestions in a project's own form."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, Field

from textcat_cli.corpus.json_paths import follow
from textcat_cli.errors import DataError, some
from textcat_cli.levels import Steps, Tree, path_label, steps_of
from textcat_cli.service.batching import Batcher
from textcat_cli.service.messages import MOST_TEXTS, Question, described, json_response, parsed
from textcat_cli.service.reloading import WatchedModel
from textcat_cli.service.served import ServedModel
from textcat_cli.texts.spellings import label_key

_TEXT_TAGS = ("Text", "HyperText")
_MOST_LEVELS = 10  # of a taxonomy

log = logging.getLogger(__name__)


class Setup(BaseModel):
    """`schema` is the project's labelling config, in XML."""

    label_config: str = Field(alias="schema")


class Tasks(BaseModel):
    """Each task has its columns under `data`."""

    tasks: list[dict[str, Any]]
    label_config: str


@dataclass(frozen=True)
class Control:
    """A `Choices` or `Taxonomy` of the form, about the text in a task's `field`.

    `paths` has the way down to each category that it offers, in the form's own spelling.
    """

    tag: ElementTree.Element
    field: str
    paths: dict[str, Steps]

    def result(self, categories: Sequence[str]) -> dict[str, Any] | None:
        """Only what the form offers: Label Studio drops a whole batch for one unknown choice.

        Where it takes one choice, the first of `categories` leads.
        """
        kind = self.tag.tag.lower()
        paths = list(dict.fromkeys(self.paths[name] for name in categories if name in self.paths))
        deepest = [path for path in paths if not any(path == other[:-1] for other in paths)]
        if kind == "choices":
            several = self.tag.get("choice") == "multiple"
            chosen: list[Any] = [path[-1] for path in (paths if several else deepest[:1])]
        else:
            chosen = deepest
        names = {"from_name": self.tag.get("name"), "to_name": self.tag.get("toName")}
        return {**names, "type": kind, "value": {kind: chosen}} if chosen else None


def routes(watched: WatchedModel, batcher: Batcher) -> APIRouter:
    router = APIRouter(prefix="/label-studio", tags=["Label Studio"])

    @router.get("", include_in_schema=False)
    @router.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "UP"}

    @router.post("/setup", openapi_extra=described(Setup))
    async def setup(request: Request) -> dict[str, str]:
        """Check that the project's form offers the model's categories."""
        _controls(parsed(request.scope["body"], Setup).label_config, watched.current)
        return {"model_version": watched.current.version}

    @router.post("/predict", openapi_extra=described(Tasks))
    async def predict(request: Request) -> Response:
        """A suggestion for each task."""
        body, served = request.scope["body"], watched.current
        asked = parsed(body, Tasks)
        controls = _controls(asked.label_config, served)
        documents = [_document(task, controls[0].field, served) for task in asked.tasks]
        calibrated, tree, results = bool(served.model.confidence), served.model.tree, []
        # Label Studio sends all the tasks that its user selects in one request.
        for start in range(0, len(documents), MOST_TEXTS):
            some_documents = documents[start : start + MOST_TEXTS]
            question = Question(documents=some_documents, confidence=calibrated)
            for line in await batcher.ask(question, len(body)):
                given = tree.categories_of(line["labels"])[::-1] if tree else line["labels"]
                chosen = list(filter(None, (one.result(given) for one in controls)))
                score = line.get("confidence", max(line["scores"].values()))
                results.append({"result": chosen, "score": score, "model_version": served.version})
        return json_response({"results": results})

    @router.post("/train", include_in_schema=False)
    @router.post("/webhook")
    async def webhook() -> dict[str, str]:
        """News of annotations is ignored. To learn from them, export them and train again."""
        return {"status": "ignored"}

    return router


def _document(task: dict[str, Any], field: str, served: ServedModel) -> dict[str, Any]:
    """The task's columns of training if it has them, and otherwise the text that the form shows."""
    data, columns = task.get("data"), served.text_columns
    if not isinstance(data, dict):
        raise HTTPException(422, "tasks: give each task its columns, as an object under `data`")
    if columns[-1] in data:
        return {name: data.get(name) for name in columns}
    try:
        return {columns[-1]: follow(field, data)}
    except DataError as error:
        raise HTTPException(422, str(error)) from None


def _controls(config: str, served: ServedModel) -> list[Control]:
    """The form's controls that label a whole text with any of the model's categories."""
    try:
        if "<!DOCTYPE" in config:  # its entities could expand without bound
            raise ValueError("it has a DOCTYPE")
        form = ElementTree.fromstring(config)
    except (ElementTree.ParseError, ValueError) as error:
        raise HTTPException(422, f"the labelling config cannot be read as XML: {error}") from None
    fields = {
        tag.get("name"): tag.get("value", "").removeprefix("$")
        for tag in form.iter()
        if tag.tag in _TEXT_TAGS and tag.get("valueType") != "url"
    }
    categories, tree, controls = served.model.categories, served.model.tree, []
    for tag in (*form.iter("Choices"), *form.iter("Taxonomy")):
        offered = _offered(tag)
        keys = _keys_in_levels(tree, offered) if tree else {c: label_key(c) for c in categories}
        paths = {name: offered[key] for name, key in keys.items() if key in offered}
        if paths and tag.get("toName") in fields and tag.get("perRegion") != "true":
            controls.append(Control(tag, fields[tag.get("toName")], paths))
    if not controls:
        fault = (
            "the labelling config needs a <Text> that holds the text itself, and for it a "
            f"<Choices> or <Taxonomy> with the model's categories: {some(categories)}"
        )
        log.warning("Label Studio was refused: %s", fault)  # its page points to this log
        raise HTTPException(422, fault)
    return controls


def _offered(control: ElementTree.Element) -> dict[str, Steps]:
    """Each choice's path, by the `label_key` of its name, its alias, and `parent/child`."""
    offered: dict[str, Steps] = {}
    waiting: list[tuple[ElementTree.Element, Steps, Steps]] = [(tag, (), ()) for tag in control]
    for tag, values_above, path_above in waiting:
        values, path = values_above, path_above
        if tag.tag == "Choice" and (value := tag.get("value")):
            values, path = (*values, value), (*path, tag.get("alias") or value)
            for name in (value, path[-1], "/".join(values), "/".join(path)):
                offered.setdefault(label_key(name), path)
        if len(path) < _MOST_LEVELS:
            waiting += [(child, values, path) for child in tag]
    return offered


def _keys_in_levels(tree: Tree, offered: dict[str, Steps]) -> dict[str, str]:
    """The key in `offered` of each parent and child: its whole path, or else its own name.

    A name such as `Other` may be at several levels and under several parents. By itself it stands
    only for the levels of the control's other names, and among nested choices for no child.
    """
    depths = defaultdict(set)
    for name, depth in zip(tree.own_names, tree.depths, strict=True):
        depths[label_key(name)].add(depth)
    levels = {min(found) for key, found in depths.items() if key in offered and len(found) == 1}
    flat, keys = all(len(path) == 1 for path in offered.values()), {}
    for name, depth, paths in zip(tree.categories, tree.depths, tree.paths_through, strict=True):
        steps = steps_of(tree.paths[paths[0]])[: depth + 1]
        names = ["/".join(steps), path_label(steps)] if depth else []
        if depth in levels and (flat or name == steps[-1]):
            names.append(steps[-1])
        if known := [key for key in map(label_key, names) if key in offered]:
            keys[name] = known[0]
    return keys
