"""Which of a workflow's and a store's values are secrets."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress

from px0.config import Config
from px0.errors import Px0Error
from px0.masking import Masker, secret_values
from px0.store import Store
from px0.workflow.model import Workflow
from px0.workflow.templates import is_template
from px0.yamlfile.kinds import listed

_URL = re.compile(r"([\w+.-]+)://(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(?:\?([^#]*))?")
_WORD = r"""(?:'([^'\n]*)'|"([^"\n]*)"|([^\s"';&|]*))"""
# In lower case `key` alone says little: `sort --key=2`, `aws s3api get-object --key=report.csv`.
_ASSIGNED = (
    r"(?<![\w-])(?=[\w-]{0,80}?(?:KEY|(?i:pass|_pwd|_pat|token|secret|credential|authoriz|cookie"
    r"|(?:api|access|auth|app|licen[cs]e)[_-]?key)))([\w-]{1,80})="
)
_SECRET_OPTION = r"--(?!no-|ask-)[\w-]{0,40}(?:password|token|secret|api-?key) +(?!-)"
_SIMPLE_COMMAND = r"""(?:\\[\s\S]|'[^'\n]*'|"(?:\\.|[^"\\\n])*+"|[<>]&|[^\n;|&])++"""
_BEFORE_A_PASSWORD = {
    "curl": r"""\s(?:-[A-Za-z]{0,9}u *|--user[ =])["']?[^\s:]{0,80}:""",
    "mysql|mariadb": r"\s-p",
    "sshpass": r"sshpass(?: +-v)? +-p *",
}
"""By the programs whose option it is."""


def read_env_file(store: Store, workflow: Workflow) -> dict[str, str]:
    """Empty if it names none. Raises Px0Error."""
    if not workflow.env_file:
        return {}
    from dotenv import dotenv_values

    path = store.resolve(workflow.env_file)
    try:
        with open(path, encoding="utf-8-sig") as file:
            values = dotenv_values(stream=file, interpolate=False)
    except OSError as error:
        raise Px0Error(f"env_file {path} cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise Px0Error(f"env_file {path} is not UTF-8; save it as UTF-8") from None
    return {name: value for name, value in values.items() if value is not None}


def peek_at_env_file(store: Store, workflow: Workflow) -> dict[str, str]:
    """For what is no run: empty too if the file is missing or broken."""
    # is_file: a password manager's named pipe would block, or ask to be unlocked.
    if workflow.env_file and store.resolve(workflow.env_file).is_file():
        with suppress(Px0Error):
            return read_env_file(store, workflow)
    return {}


def url_secrets(url: str) -> list[str]:
    """The credentials in a URL: its password, query values, and the parts of its path that are no word."""
    found = _URL.match(url)
    if not found:
        return []
    scheme, login, host, path, query = found.groups(default="")
    parts = [login.partition(":")[2] or login, *(pair.partition("=")[2] for pair in query.split("&"))]
    if scheme.lower() in ("http", "https"):
        parts += [part for part in path.split("/") if len(part) >= 20 or not re.fullmatch("[a-z]+", part)]
    else:
        # In Apprise's own schemes, tokens also stand where the host would.
        parts += [*path.split("/"), *([] if re.fullmatch(r"localhost.*|[\w-]+\.[\w.:-]+", host) else [host])]
    return [part for part in parts if "{" not in part and "}" not in part]


def config_secrets(config: Config) -> list[str]:
    login = _URL.match(config.update.index_url or "")
    index_password = [login[2].rpartition(":")[2]] if login and login[2] else []
    return index_password + [part for url in config.channels.values() for part in url_secrets(url)]


def variable_secrets(workflow: Workflow, variables: Mapping[str, str]) -> list[str]:
    """Whatever its name, a variable is a secret if it fills a webhook's URL or a header named like one."""
    found = secret_values(variables)
    found += [part for name, value in variables.items() if _is_hook_name(name) for part in url_secrets(value)]
    for webhook in filter(None, (workflow.webhook, workflow.on_success.webhook)):
        headers = " ".join(secret_values(webhook.headers))
        for name, value in variables.items():
            if _mentions(webhook.url, name):
                found += url_secrets(value)
            if _mentions(headers, name):
                found.append(value)
    return found


def _is_hook_name(name: str) -> bool:
    return "hook" in name.lower()


def _mentions(template: str, variable: str) -> bool:
    return variable in re.findall(r"""env(?:\.get\(|\.|\[)["']?(\w+)""", template)


def command_secrets(command: str) -> list[str]:
    """Those of its assignments, options, headers and URLs; not paths, nor what the shell fills in."""
    found = []
    for name, *forms in re.findall(_ASSIGNED + _WORD, command):
        found += secret_values({name: _as_typed(*forms)})
    for name, value in re.findall(r"""(?:-H|--header)[ =,]*["']([\w-]{1,80}): *([^"'\n]*)""", command):
        found += secret_values({name: _as_typed("", value)})
    found += [_as_typed(*forms) for forms in re.findall(_SECRET_OPTION + _WORD, command)]
    for call in re.findall(_SIMPLE_COMMAND, command):
        for programs, option in _BEFORE_A_PASSWORD.items():
            if program := re.search(programs, call):
                found += [_as_typed(*forms) for forms in re.findall(option + _WORD, call[program.start() :])]
    for url in re.findall(r"""(?<![\w+.-])[\w+.-]{1,30}://[^\s"']+""", command):
        parts = url_secrets(url) if re.search(r"[./](web)?hooks?[./]|\bping\b", url) else _password_in(url)
        found += [_as_typed("", part) for part in parts]
    return [secret for secret in found if not re.match(r"(~|\.\.?|/[A-Z]?[a-z]+)/", secret)]


def _as_typed(single_quoted: str, *expanded: str) -> str:
    """Empty for what the shell fills in."""
    text = "".join(expanded)
    return single_quoted or ("" if re.search(r"(^| )(`|\$[A-Za-z_({])", text) else text)


def _password_in(url: str) -> list[str]:
    found = _URL.match(url)
    return [found[2].partition(":")[2]] if found and found[2] else []


def written_secrets(workflow: Workflow) -> list[str]:
    """Those that stand in the workflow's own files."""
    found = variable_secrets(workflow, workflow.env) + url_secrets(workflow.ping or "")
    found += [password for value in workflow.env.values() for password in _password_in(value)]
    for command in workflow.commands:
        for text in {*listed(command), command if isinstance(command, str) else shlex.join(command)}:
            found += command_secrets(text)
    for webhook in filter(None, (workflow.webhook, workflow.on_success.webhook)):
        found += url_secrets(webhook.url) + secret_values(webhook.headers)
    if workflow.trigger.watch:
        args = workflow.trigger.watch.args
        for values in (args, *(value for value in args.values() if isinstance(value, dict))):
            found += secret_values({name: text for name, text in values.items() if isinstance(text, str)})
    for repository in workflow.repositories:
        if (url := _URL.match(repository if isinstance(repository, str) else repository.url)) and url[2]:
            found.append(url[2].rpartition(":")[2])
    return [secret for secret in found if not is_template(secret)]


def source_secrets(source: str) -> list[str]:
    """By the look of a file's text alone, for one that is broken, or an old version."""
    text = source.replace("\r", "")
    value = r"""(?:"([^"\n]*)"|'([^'\n]*)'|[|>][+-]?\n *(.*)|([^\s"'](?:(?! #|, +[\w-]+:|\}).)*))"""
    found = command_secrets(text)
    for name, *forms in re.findall(rf"""(?<![\w-])([\w-]{{1,80}})["']?(?=: +{value})""", text):
        if name != "key":
            found += secret_values({name: "".join(forms).strip()})
    of_requests = {"url", "ping", "index_url", *re.findall(r"""url: +["']?\{\{ *env\.(\w+)""", text)}
    for name, url in re.findall(r"""(?<![\w-])([\w-]{1,80}): +["']?([\w+.-]{1,30}://[^\s"']+)""", text):
        if name in of_requests or _is_hook_name(name) or not url.startswith("http"):
            found += url_secrets(url if "{" in url else url.rstrip(",}"))
    return [secret for secret in found if not is_template(secret)]


def masker_for(
    store: Store, config: Config, workflow: Workflow | None = None, sources: Iterable[str] = ()
) -> Masker:
    """For all that is shown of the store, of a workflow if one is given, and of these files' texts."""
    found = config_secrets(config) + secret_values(os.environ)
    found += [secret for source in sources for secret in source_secrets(source)]
    if workflow:
        found += [*written_secrets(workflow), *peek_at_env_file(store, workflow).values()]
    return Masker(found)
