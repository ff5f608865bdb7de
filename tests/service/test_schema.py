"""The service does what its own OpenAPI schema says, and its page needs no other host."""

import re

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis import GenerationMode
from schemathesis.specs.openapi.checks import positive_data_acceptance

# What no schema can say, as it depends on the model or on XML inside a string.
BEYOND_THE_SCHEMA = re.compile(r"cannot promise|documents\.\d+: give|labelling config")
FORM = """<View><Text name="t" value="$news"/>
<Choices name="c" toName="t"><Choice value="oil"/></Choices></View>"""


@pytest.mark.parametrize("mode", GenerationMode)
def test_generated_requests(service, mode):
    schema = schemathesis.openapi.from_url(f"{service.url}/openapi.json")
    operations = [found.ok() for found in schema.get_all_operations()]
    # Only a request with a body can break the schema.
    tried = [one for one in operations if one.body or mode is GenerationMode.POSITIVE]
    assert "POST /predict" in [one.label for one in tried]
    for operation in tried:

        @given(operation.as_strategy(generation_mode=mode))
        @settings(suppress_health_check=list(HealthCheck))
        def check(case):
            if mode is GenerationMode.POSITIVE and case.path == "/label-studio/predict":
                case.body["label_config"] = FORM  # or no task would ever be read
                case.body["tasks"] = [{"data": {"news": task}} for task in case.body["tasks"]]
            answer = case.call()
            excused = answer.status_code == 422 and BEYOND_THE_SCHEMA.search(answer.text)
            left_out = [positive_data_acceptance] if excused else []
            case.validate_response(answer, excluded_checks=left_out)

        check()


def test_the_page_loads_only_the_services_own_files(service):
    links = re.findall(r'(?:src|href)="([^"]+)"', service.get("/").text)
    assert any(link.endswith(".js") for link in links)
    assert all(re.match(r"/\w", link) and service.get(link).ok for link in links)
