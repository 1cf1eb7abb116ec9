from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from px0.masking import MASK, Masker, secret_values
from px0.workflow.model import Webhook, Workflow
from px0.workflow.secrets import command_secrets, source_secrets, url_secrets, variable_secrets


@given(st.lists(st.integers(0, 60), max_size=8))
def test_a_secret_is_masked_wherever_a_stream_is_cut(cuts):
    masker, content = Masker(["abcabcabd!"]), b"x abcabcabcabd! y abcabcabd!abcabcabd! abc"
    passed, waiting, edges = b"", b"", sorted([0, *cuts, len(content)])
    for start, end in pairwise(edges):
        safe, waiting = masker.split(waiting + content[start:end])
        passed += safe
    assert passed + waiting == content.replace(b"abcabcabd!", MASK.encode())


def test_short_values_and_plain_names_are_left_alone():
    variables = {
        "API_KEY": "short",
        "MODE": "production",
        "TOKEN_FILE": "/etc/app/token",
        "Authorization": "Bearer abcdefgh",
    }
    assert (
        Masker(secret_values(variables)).text("short production /etc/app/token abcdefgh")
        == f"short production /etc/app/token {MASK}"
    )


def test_only_the_secret_parts_of_a_url_are_masked():
    url = "https://bot:password1@hooks.example.com/services/T0123456789/AbCdEfGh1234?sig=0123456789"
    assert (
        Masker(url_secrets(url)).text(url)
        == f"https://bot:{MASK}@hooks.example.com/services/{MASK}/{MASK}?sig={MASK}"
    )
    assert (
        Masker(url_secrets("slack://xoxb-1234-abcd/{target}")).text("xoxb-1234-abcd {target}")
        == f"{MASK} {{target}}"
    )


def test_secrets_are_found_in_a_file_that_does_not_parse():
    text = "env: {A_TOKEN: first-secret, B: visible-value}\n  PASSWORD: 'second secret'\n"
    text += "\tping: https://hc.example/0f3a9c1e-77\nkey: html_url_id"
    masked = Masker(source_secrets(text)).text(text)
    assert masked.count(MASK) == 3
    assert "visible-value" in masked
    assert "html_url_id" in masked


@pytest.mark.parametrize("name", ["SLACK_WEBHOOK_URL", "WHERE"])
def test_a_webhooks_url_is_masked_in_the_variable_that_holds_it(home, name):
    url = "https://chat.example.com/services/T0123456789"
    home.workflow("a", f"env: {{{name}: '{url}'}}\nwebhook: {{url: '{{{{ env.{name} }}}}'}}")
    change = home.json("workflows", "rm", "a", "--force")["change"]
    shown = home.px0("changes", "show", change).stdout
    home.px0("changes", "revert", change)
    shown += home.px0("workflows", "show", "a").stdout + home.px0("workflows", "run", "a", "--dry-run").stdout
    assert "chat.example.com" in shown
    assert "T0123456789" not in shown


def test_a_dry_run_hides_the_key_in_an_agents_command(home):
    home.write("agents/mine.yaml", "command: [env, MY_API_KEY=0123456789, cat]")
    home.workflow("a", "prompt: Hi\nagent: mine")
    assert f"MY_API_KEY={MASK}" in home.px0("workflows", "run", "a", "--dry-run").stdout


def test_a_problem_that_quotes_a_secret_is_masked_in_status_and_the_log(home):
    home.workflow("a", "env: {API_TOKEN: s0123456789}\ntimeout: s0123456789\nrun: x")
    home.tick()
    assert f'"{MASK}" is not a duration' in home.log()
    assert "s0123456789" not in home.px0("status").stdout


def test_only_the_very_variable_that_fills_a_secret_header_is_one():
    headers = {"Authorization": "{{ env.get('USER_PIN') }}"}
    workflow = Workflow(webhook=Webhook(url="https://example.org", headers=headers))
    assert variable_secrets(workflow, {"USER": "somebody", "USER_PIN": "12345678"}) == ["12345678"]


def test_a_secret_in_a_command_is_masked_and_the_command_is_not(home):
    home.workflow("a", "run: PGPASSWORD=hunter2hunter2 printenv PGPASSWORD")
    assert home.px0("workflows", "run", "a").stdout == f"{MASK}\n"
    assert f"PGPASSWORD={MASK} printenv PGPASSWORD" in home.px0("workflows", "show", "a").stdout


def test_a_secret_in_an_argument_list_is_masked(home):
    home.workflow("a", "run: [echo, --token, hunter2hunter2]")
    assert home.px0("workflows", "run", "a").stdout == f"--token {MASK}\n"
    assert "hunter2" not in home.px0("workflows", "show", "a").stdout


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("TOKEN='two long words' a --api-key=0123456789; b", ["two long words", "0123456789"]),
        ("curl https://hc-ping.example/0a1b2c3d-1111", ["0a1b2c3d-1111"]),
        ("psql postgres://me:0123456789@db/shop-2027", ["0123456789"]),
        (
            "curl -H 'Authorization: Bearer 0123456789' -H 'Accept: application/json'",
            ["Bearer 0123456789", "0123456789"],
        ),
        ('curl -s -u "me:0123456789" x; docker run -u www-data:www-data x', ["0123456789"]),
        ("mysqldump -u me -p0123456789 shop && mkdir -pv-and-more x", ["0123456789"]),
        (
            "a --db-password '0123 456789' --password-stdin registry.example --token --verbose",
            ["0123 456789"],
        ),
        ('curl -H "Authorization: Bearer $API_TOKEN" -u "me:$PASSWORD"; mysql -p shop_of_2027', []),
        ("PGPASSWORD='$a$sword1234' AWS_SECRET_KEY=/alrXUtnF/EMIK7 a", ["/alrXUtnF/EMIK7", "$a$sword1234"]),
        (
            'a --env=API_TOKEN=0123456789; URL="https://example.org/x?token=abcdefgh"',
            ["0123456789", "abcdefgh"],
        ),
        ("pg_dump --no-password production; a --key=reports/daily.csv --token-file=token.txt", []),
        ("SSH_KEY=/home/me/id_rsa git clone https://example.org/pre-commit/pre-commit-hooks.git", []),
        ("curl -su me:0123456789 x \\\n  -u me:abcdefgh y", ["0123456789", "abcdefgh"]),
        ('echo "mysql backup"; mysqldump -p"0123&56789" db', ["0123&56789"]),
        (r'curl -d "{\"a\":\"R&D\"}" x?b=1\&c=2 2>&1 -u me:0123456789', ["0123456789"]),
        (r"echo it\'s on; tool --password 'a&b3456789'", ["a&b3456789"]),
        ('ssh -p22222222 db "mysqldump a" && ORIG_PWD=$PWD ssh web "tool -production-mode"', []),
        ("SSHPASS=0123456789 sshpass -e a; sshpass -v -p abcdefgh b", ["0123456789", "abcdefgh"]),
        ("MYSQL_PWD=0123456789 sshpass -p 'abc;defgh' ssh x", ["0123456789", "abc;defgh"]),
        ('TOKEN=$(pass show x) KEY="$OTHER_NAME" curl https://example.org/shopping/v1.2.3456', []),
    ],
)
def test_secrets_are_found_in_a_command(command, expected):
    assert Masker(command_secrets(command)).secrets == expected
