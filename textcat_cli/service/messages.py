"""What requests and answers hold, and their limits. The OpenAPI schema is made from these."""

import json
from typing import Annotated, Any, Self, TypeVar

import orjson
from fastapi import HTTPException, Response
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

MOST_BYTES = 5_000_000  # in a request's body
MOST_TEXTS = 1000  # in a request

Message = TypeVar("Message", bound=BaseModel)

_PLAINER = {
    "model_type": "give a JSON object",
    "too_long": f"send at most {MOST_TEXTS:,} in a request",
    "extra_forbidden": 'no such key. A request looks like {"texts": ["..."], "top": 2}',
}
# In JSON, 2.0 is a whole number too.
_WHOLE = BeforeValidator(lambda n: int(n) if isinstance(n, float) and n.is_integer() else n)


class Question(BaseModel):
    """Either `texts`, or `documents` with the training file's columns."""

    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={
            "examples": [{"texts": ["My parcel never arrived"], "top": 2}],
            "oneOf": [{"required": ["texts"]}, {"required": ["documents"]}],
        },
    )

    texts: list[str] = Field(default_factory=list, max_length=MOST_TEXTS)
    documents: list[dict[str, Any]] = Field(default_factory=list, max_length=MOST_TEXTS)
    precision: Annotated[float, Field(gt=0, lt=1)] | None = Field(
        default=None, description="Withhold unsure labels, so that this share of the rest is right."
    )
    top: Annotated[int, Field(ge=1), _WHOLE] | None = Field(
        default=None, description="Add so many of the likeliest categories."
    )
    confidence: bool = Field(default=False, description="Add the chance that a label is right.")
    explain: bool = Field(default=False, description="Add each label's strongest terms.")

    @model_validator(mode="after")
    def _has_one_list(self) -> Self:
        if ("texts" in self.model_fields_set) == ("documents" in self.model_fields_set):
            raise ValueError('give either "texts" or "documents", as in {"texts": ["..."]}')
        return self

    @property
    def count(self) -> int:
        return len(self.texts or self.documents)


class Prediction(BaseModel):
    """A line of `textcat predict`'s JSONL. The optional keys come with their options."""

    id: str
    labels: list[str]
    scores: dict[str, float]
    confidence: float = 0
    probabilities: dict[str, float] = {}
    top: list[str] = []
    terms: dict[str, dict[str, float]] = {}
    neighbours: list[dict[str, Any]] = []


class Answer(BaseModel):
    predictions: list[Prediction]


class Health(BaseModel):
    """`model_version` is a digest of the model. It is `stale` if its replacement was refused."""

    status: str = "ok"
    model_version: str
    stale: bool


class Refusal(BaseModel):
    detail: str


def parsed(body: bytes, kind: type[Message]) -> Message:
    """The body as a message of that kind, or an error that says what is wrong with it."""
    try:
        # Unlike pydantic's parser, this one takes half an emoji, as JavaScript's `slice` leaves.
        value = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"the body is not valid JSON: {error}") from None
    try:
        return kind.model_validate(value, strict=True)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
    where = ".".join(map(str, fault["loc"])) or "the body"
    what = _PLAINER.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    raise HTTPException(422, f"{where}: {what}")


def json_response(content: object) -> Response:
    return Response(orjson.dumps(content), media_type="application/json")


def described(kind: type[BaseModel]) -> dict[str, Any]:
    """The OpenAPI entry of a route that reads its own body, which is far quicker than FastAPI's."""
    content = {"application/json": {"schema": kind.model_json_schema()}}
    return {"requestBody": {"required": True, "content": content}}
