"""Label Studio's ML backend protocol: our labels, as suggestions in a project's own form."""

import logging
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, Field

from textcat_cli.corpus.json_paths import follow
from textcat_cli.errors import DataError, some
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
    paths: dict[str, list[str]]

    def result(self, labels: list[str]) -> dict[str, Any] | None:
        """Only what the form offers: Label Studio drops a whole batch for one unknown choice."""
        kind = self.tag.tag.lower()
        paths = [self.paths[label] for label in labels if label in self.paths]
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
        calibrated, results = bool(served.model.confidence), []
        # Label Studio sends all the tasks that its user selects in one request.
        for start in range(0, len(documents), MOST_TEXTS):
            some_documents = documents[start : start + MOST_TEXTS]
            question = Question(documents=some_documents, confidence=calibrated)
            for line in await batcher.ask(question, len(body)):
                chosen = list(filter(None, (one.result(line["labels"]) for one in controls)))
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
    categories, controls = served.model.categories, []
    for tag in (*form.iter("Choices"), *form.iter("Taxonomy")):
        offered = _offered(tag)
        paths = {name: offered[key] for name in categories if (key := label_key(name)) in offered}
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


def _offered(control: ElementTree.Element) -> dict[str, list[str]]:
    """Each choice's path, by the `label_key` of its name, its alias, and `parent/child`."""
    offered: dict[str, list[str]] = {}
    waiting: list[tuple[ElementTree.Element, list[str]]] = [(tag, []) for tag in control]
    for tag, path in waiting:
        own = path
        if tag.tag == "Choice" and (value := tag.get("value")):
            own = [*path, tag.get("alias") or value]
            for name in (value, own[-1], "/".join(own)):
                offered.setdefault(label_key(name), own)
        if len(own) < _MOST_LEVELS:
            waiting += [(child, own) for child in tag]
    return offered
