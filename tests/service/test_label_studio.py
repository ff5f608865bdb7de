"""The requests have the shape of Label Studio 1.23's `ml/api_connector.py`."""

import pytest

from textcat_cli.service.messages import MOST_TEXTS

OIL, GRAIN = "crude barrel refinery opec", "wheat harvest maize silo"
TEXT = '<Text name="story" value="$news"/>'


def control(*values, tag="Choices", name="topic", more=""):
    choices = "".join(v if "<" in v else f'<Choice value="{v}"/>' for v in values)
    return f'<{tag} name="{name}" toName="story" {more}>{choices}</{tag}>'


def form(*controls, text=TEXT):
    return f"<View>{text}<View>{''.join(controls)}</View></View>"


def suggestions(client, config, *data):
    tasks = [{"id": n, "data": one, "annotations": [], "project": 1} for n, one in enumerate(data)]
    request = {"tasks": tasks, "label_config": config, "project": "1.17", "params": {"login": None}}
    answer = client.post("/label-studio/predict", json=request)
    assert answer.ok, answer.text
    return answer.json()["results"]


def values(results):
    return [[one["value"] for one in suggestion["result"]] for suggestion in results]


def test_connecting_and_a_suggestion(service):
    config = form(control("oil", "grain", "money"))
    assert service.get("/label-studio/health").json()["status"] == "UP"
    setup = {"project": "1.17", "schema": config, "access_token": "theirs", "extra_params": None}
    version = service.post("/label-studio/setup", json=setup).json()["model_version"]
    assert version == service.get("/health").json()["model_version"]
    chosen = {"from_name": "topic", "to_name": "story", "type": "choices"}
    assert suggestions(service, config, {"news": OIL, "other": GRAIN}) == [
        {
            "result": [chosen | {"value": {"choices": ["oil"]}}],
            "score": service.predict(texts=[OIL], confidence=True)[0]["confidence"],
            "model_version": version,
        }
    ]
    assert service.post("/label-studio/webhook", json={"action": "ANNOTATION_CREATED"}).ok


def test_only_what_the_form_offers_in_its_own_spelling(service):
    config = form(
        control("happy", "sad", name="mood"),
        control("Oil", '<Choice value="Grain" alias="g"/>'),
    )
    results = suggestions(service, config, {"news": OIL}, {"news": GRAIN}, {"news": "yen bank"})
    assert values(results) == [[{"choices": ["Oil"]}], [{"choices": ["g"]}], []]


def test_the_training_files_columns_win_over_the_shown_text(service):
    data = {"news": OIL, "subject": GRAIN, "body": "said"}
    results = suggestions(service, form(control("oil", "grain")), data)
    assert values(results) == [[{"choices": ["grain"]}]]


def test_a_withheld_label_is_no_suggestion(serving, models):
    with serving(models.main, precision=0.9) as client:
        config = form(control("oil", "grain", "money"))
        results = suggestions(client, config, {"news": "zzz"}, {"news": OIL})
    assert values(results) == [[], [{"choices": ["oil"]}]]


def test_several_labels_in_each_kind_of_control(serving, models):
    config = form(
        control("grain", "wheat", "oil", more='choice="multiple"'),
        control("grain", "wheat", "oil", name="one"),
        control('<Choice value="grain"><Choice value="wheat"/></Choice>', tag="Taxonomy", name="t"),
    )
    text = "wheat wheat wheat harvest"
    with serving(models.several) as client:
        labels = client.predict(texts=[text])[0]["labels"]
        results = suggestions(client, config, {"news": text})
    assert sorted(labels) == ["grain", "wheat"]
    expected = [{"choices": labels}, {"choices": labels[:1]}, {"taxonomy": [["grain", "wheat"]]}]
    assert values(results) == [expected]


def test_more_tasks_than_a_request_may_have_texts(service):
    data = [{"news": OIL}] * MOST_TEXTS + [{"news": GRAIN}]
    found = values(suggestions(service, form(control("oil", "grain")), *data))
    assert found == [[{"choices": ["oil"]}]] * MOST_TEXTS + [[{"choices": ["grain"]}]]


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("<View>", "cannot be read as XML"),
        ('<!DOCTYPE v [<!ENTITY a "b">]>' + form(control("oil")), "DOCTYPE"),
        (form(control("happy")), "grain, money, oil"),
        (form(control("oil", more='perRegion="true"')), "<Choices> or <Taxonomy>"),
        (form(control("oil"), text=TEXT.replace("/>", ' valueType="url"/>')), "the text itself"),
    ],
)
def test_a_form_that_cannot_take_suggestions(service, config, said):
    answer = service.post("/label-studio/setup", json={"schema": config})
    assert (answer.status_code, said in answer.json()["detail"]) == (422, True)
