import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings

# These would start the daemon, an agent, or whatever command was generated. All else only reads and writes files.
STARTS_SOMETHING = "^(run_|await_|rerun|rehearse_|draft_|start_|restart_)"
PHASES = [Phase.generate]


@pytest.mark.filterwarnings("ignore")
def test_generated_requests_meet_no_server_error(home, served):
    schema = schemathesis.openapi.from_dict(served.api("GET", "/openapi.json"))
    operations = [
        found.ok() for found in schema.exclude(operation_id_regex=STARTS_SOMETHING).get_all_operations()
    ]
    assert len(operations) > 30
    home.workflow("job", "run: 'true'")
    served.api("POST", "/workflows/job/run", wait=60)

    for operation in operations:
        home.workflow("job", "trigger: {every: 1h}\nrun: 'true'")
        cases = operation.as_strategy()
        if "{id}" in operation.path:
            cases |= operation.as_strategy(path_parameters={"id": "job"})
        if operation.body:
            cases |= operation.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE)

        @given(cases)
        @settings(max_examples=12, phases=PHASES, suppress_health_check=list(HealthCheck))
        def answers(case):
            checks = [schemathesis.checks.not_a_server_error]
            case.call_and_validate(base_url=served.url, headers=served.bearer, checks=checks)

        answers()
    assert len(home.runs()) == 1
