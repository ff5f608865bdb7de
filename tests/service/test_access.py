"""Who is answered, with a token and without one."""

import pytest

TOKEN = "s3cret:with-a-colon"
QUESTION = {"texts": ["oil"]}


@pytest.fixture(scope="module")
def guarded(serving, models):
    with serving(models.main, token=TOKEN) as client:
        yield client


@pytest.mark.parametrize(
    "authorization",
    ["", "Bearer", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x", TOKEN, "Basic !", "Bearer é"],
)
def test_a_wrong_token(guarded, authorization):
    answer = guarded.post(json=QUESTION, headers={"Authorization": authorization})
    assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_the_token_as_a_bearers_or_as_a_password(guarded):
    headers = {"Authorization": f"Bearer {TOKEN}", "Host": "labels.example"}
    assert guarded.post(json=QUESTION, headers=headers).ok
    assert guarded.get("/label-studio/health", auth=("anyone", TOKEN)).ok
    assert guarded.get("/label-studio/health", auth=(TOKEN, "wrong")).status_code == 401


def test_only_health_needs_no_token_and_the_schema_says_so(guarded):
    for path, methods in guarded.get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            public = path == "/health"
            assert guarded.request(method, path).status_code == (200 if public else 401)
            assert ("security" in operation) != public
    assert guarded.get("/static-offline-docs/%2e%2e/info").status_code == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "rebound.example:8000"}, 403),
        ({"Host": "127.0.0.1.rebound.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_without_a_token_no_other_sites_page_is_answered(service, headers, status):
    assert service.post(json=QUESTION, headers=headers).status_code == status
    assert service.get("/info", headers=headers).status_code == status
