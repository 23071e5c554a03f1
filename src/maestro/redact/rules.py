"""What counts as a secret. Patterns are RE2, so matching takes linear time."""

import re
from collections.abc import Callable
from typing import NamedTuple


class Rule(NamedTuple):
    """A kind of secret. The pattern's last matching group, if it has any, is what gets masked."""

    name: str
    hint: str  # a cheap pattern without which the rule cannot match
    pattern: str
    confirm: Callable[[str, str], bool] | None = None  # gets the lead-in and the value


_NAME = (
    r"pass(?:word|wd|phrase)|[_-]pass|[_-]pwd|secret|token|credentials?|_auth|"
    r"(?:api|access|account|auth|private|secret|signing|encryption|master|license|subscription)"
    r"[_-]?key(?:[_-]?base)?"
)
_SENSITIVE_KEY = re.compile(
    rf"(?:{_NAME}|^pwd|authorization|^cookie|set-cookie|secret_?string)$", re.IGNORECASE
)
# Tokens of a language model, a parser or a pager.
_HARMLESS_KEY = re.compile(
    r"(?<![a-z])(?:page|next|prev|continuation|cancel(?:lation)?|eos|bos|pad|unk|sep|cls|mask|"
    r"stop|start|end|first|last|current|max|min|num|per|input|output|nextpage)[_-]?token\W*$",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"\[REDACTED|\$[{(]|\$[A-Za-z_]+$|\{\{|\{[\w.\[\]'\"]*\}$|<[^>]*>$|%\(?\w*\)?s$|\*+$|x{3,}$|"
    r"\.\.\.|(?:true|false|null|none|nil|undefined|required|optional|include|same-origin|omit)$",
    re.IGNORECASE,
)
_CODE = re.compile(
    r"[&*!@:]?[A-Za-z_][\w.:]*[(\[<].*|[A-Za-z_]\w*(?:\??\.[A-Za-z_]\w*)+!?|[(\[{].*|"
    r"(?:str|string|int|bytes|bool|boolean|number|any|await|new|lambda|self|this)\??"
)
_IDENTIFIER = re.compile(r"[A-Za-z_]+")
_NAMES_A_SECRET = re.compile(r"pass|pwd|secret|token|key|cred", re.IGNORECASE)
_SECRET_FILE = re.compile(
    r"(?:^|[/\\\s\"'=<])(?:\.env(?:\.(?!example|sample|template|dist)[\w.-]+)?|[\w-]+\.env|"
    r"\.envrc|\.netrc|\.pgpass|\.pypirc|\.npmrc|\.git-credentials|\.aws/credentials|"
    r"id_(?:rsa|dsa|ecdsa|ed25519)|[\w-]+\.(?:pem|key|p12|pfx|jks|ppk))(?=$|[\s\"';|&>)])"
)


def is_sensitive_key(name: str) -> bool:
    """Tell whether a field of this name holds a secret."""
    tail = name[-60:].strip()
    return bool(_SENSITIVE_KEY.search(tail)) and not _HARMLESS_KEY.search(tail)


def names_secret_file(text: str) -> bool:
    """Tell whether a path or a command names a file that holds nothing but secrets."""
    return bool(_SECRET_FILE.search(text[:4000]))


def _is_literal(lead: str, value: str) -> bool:
    return not _PLACEHOLDER.match(value)


def _is_opaque(lead: str, value: str) -> bool:
    """Tell a credential from the next word of a sentence."""
    return not re.fullmatch(r"[A-Za-z_][a-z_.-]*|[A-Z_]+", value) or len(value) >= 24


def _is_assigned_secret(lead: str, value: str) -> bool:
    """Tell a secret that is assigned from code that merely handles one."""
    name = re.split(r"[\\\"'\]]*\s*[:=]", lead)[0]
    if _PLACEHOLDER.match(value) or _HARMLESS_KEY.search(name):
        return False
    bare_token = name.lower() == "token"
    if lead.endswith(("'", '"')):
        if value[0] in "),;+ ":  # that quote ended a string, as in input("Password: ")
            return False
        return not bare_token or (len(value) >= 8 and " " not in value)
    if _CODE.fullmatch(value) or (value.isdigit() and "token" in name.lower()):
        return False
    if _IDENTIFIER.fullmatch(value):
        if _NAMES_A_SECRET.search(value) and (value.islower() or "_" in value):
            return name.isupper() and lead.endswith("=") and "_" not in value
        spaced = lead.endswith(("= ", "=\t"))
        is_type = lead.rstrip().endswith(":") and value[0].isupper() and len(value) < 16
        return len(value) >= 20 or not (spaced or is_type or bare_token)
    return len(value) >= (8 if bare_token else 4)


def _token(name: str, prefix: str, rest: str) -> Rule:
    return Rule(name, rf"\b(?:{prefix})", rf"(?:\b|\\[nrt])((?:{prefix}){rest})")


def _has_digit_or_capital(lead: str, value: str) -> bool:
    return not re.fullmatch(r"[a-z_-]+", value) or "-" not in value[8:]


_PEM_HEAD = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_PEM_TAIL = r"-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_PEM_GAP = r"(?:\s|\\+[nr]|\d+(?:\t|→)|[\"'+,>-][ \t]?)"
_PEM_LINE = r"(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*)"
_ASSIGN = r"\\?[\"']?\]?[ \t]*(?::[ \t]*(?:str|string)[ \t]*=|:=|=>|[:=])[ \t]*"
_VALUE = (
    r"(?:\\\"([^\"\\\n]+)|b?\"((?:[^\"\\\n]|\\.)+)|b?'([^'\n]+)|"
    r"([^\s\"'`,;&)=>\\][^\s\"'`,;&)\\]*))"
)

RULES = (
    Rule(
        "private-key",
        "PRIVATE KEY",
        rf"{_PEM_HEAD}(?:{_PEM_GAP}*{_PEM_LINE})*"
        rf"(?:{_PEM_GAP}*[A-Za-z0-9+/=]*{_PEM_GAP}*{_PEM_TAIL}|(?:\s|\\n)[A-Za-z0-9+/=]+$)?"
        rf"|(?:[A-Za-z0-9+/=]{{16,}}{_PEM_GAP}+)+[A-Za-z0-9+/=]*{_PEM_GAP}*{_PEM_TAIL}",
        lambda lead, value: not re.fullmatch(_PEM_HEAD, value),
    ),
    Rule("api-key", "sk-", r"(?:\b|\\[nrt])(sk-[A-Za-z0-9_-]{16,})", _has_digit_or_capital),
    _token("api-key", r"[sr]k_(?:live|test)_|whsec_|gsk_|xai-|pplx-|r8_|hf_", r"[A-Za-z0-9]{16,}"),
    _token("api-key", r"AIza|GOCSPX-|nvapi-|tvly-|lin_api_|ntn_|dop_v1_|shpat_", r"[\w-]{20,}"),
    _token("api-key", r"SG\.", r"[\w-]{16,}\.[\w-]{16,}"),
    _token("aws-key", r"AKIA|ASIA|ABIA|ACCA", r"[A-Z0-9]{16}\b"),
    _token("token", r"gh[pousr]_|github_pat_|glpat-|pypi-AgE", r"[\w-]{20,}"),
    _token("token", r"npm_|dapi", r"[A-Za-z0-9]{32,}"),
    _token("token", r"xox[abeoprs]-|xapp-", r"[\w-]{10,}"),
    _token("oauth-token", r"ya29\.|1//0", r"[\w.-]{20,}"),
    _token("jwt", "eyJ", r"[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?"),
    Rule(
        "webhook",
        r"hooks\.slack|/webhooks/",
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})",
    ),
    Rule("token", r"(?i:bearer)\s", r"(?i:\bbearer)[ \t]+([\w.~+/=-]{8,})", _is_opaque),
    Rule(
        "token",
        "(?i:authorization)",
        rf"(?i:authorization){_ASSIGN}\\?[\"']?(?:(?i:basic|token|bearer|digest|apikey) +)?"
        r"([\w.~+/=-]{8,})",
        _is_opaque,
    ),
    Rule("cookie", "(?i:cookie): ", r"(?i:\bcookie): ([\w.-]+=[^\n\"']+)"),
    Rule("password", r"://[^\s/@]*:", r"://[^\s/:@\"']*:([^\s/\"']+)@", _is_literal),
    Rule("token", "(?i:sig|signature)=", r"(?i:[?&](?:sig|x-\w+-signature))=([\w%+/=-]{16,})"),
    Rule(
        "password",
        "curl ",
        r"\bcurl [^\n|;]*?(?:-u|--user) +[\"']?[^\s:\"']+:([^\s\"']+)",
        _is_literal,
    ),
    Rule("password", "mysql|sshpass", r"(?:\bmysql\w* (?:[^\n|;]* )?-p|sshpass -p *)(\S{3,})"),
    Rule(
        "secret",
        r"--[a-z-]*(?:password|token|secret|key) ",
        rf"--(?:[a-z]+-)*(?:password|token|secret|api-key) +{_VALUE}",
        lambda lead, value: _is_literal(lead, value) and value[0] != "-" and _is_opaque("", value),
    ),
    Rule(
        "secret",
        rf"(?i:{_NAME}){_ASSIGN}",
        rf"(?i:[\w-]*(?:{_NAME})){_ASSIGN}{_VALUE}",
        _is_assigned_secret,
    ),
)
