import pytest
from hypothesis import given
from hypothesis import strategies as st

from maestro.redact import Redactor
from tests.support.logs import Claude

X = "q7Zr4Lm9Tx2Vb8Nc5Kd1Hs6Wp3Yf0GaJuE4i"
KEY = "PRIVATE" + " KEY"
redactor = Redactor()
LEAKS = [
    *(f"use {prefix}{X} now" for prefix in ("sk-ant-api03-", "sk-proj-", "sk-", "ghp_", "AIza")),
    *(f"{prefix}{X}" for prefix in ("github_pat_", "xoxb-", "ya29.", "1//0", "hf_", "sk_live_")),
    f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{X}",
    f"curl -H 'Authorization: Bearer {X}'",
    f'{{"Authorization": "Basic {X}=="}}',
    f"bearer {X}",
    f"postgres://app:{X}@db/x",
    f"redis://:p@ss{X}@db",
    f"https://x.test/?a=1&access_token={X}&b=2",
    f"curl -s -u admin:{X} https://x.test",
    f"mysql -u root -p{X} shop",
    f"tool --password {X}",
    f"export DB_PASSWORD={X}",
    f"aws_secret_access_key = {X}/+",
    f'password: "a b {X}"',
    f"client_secret: {X}",
    f'{{\\"api_key\\": \\"{X}\\"}}',
    f"apiKey: str = '{X}'",
    f"Cookie: sid={X}; a=b",
    f"-----BEGIN RSA {KEY}-----\n{X}\n{X[:9]}==\n-----END RSA {KEY}-----",
    f"-----BEGIN OPENSSH {KEY}-----\n{X}\n{X[:9]}",
    f'"-----BEGIN {KEY}-----\\n{X}\\n{X}\\n',
    f"     1\t-----BEGIN {KEY}-----\n     2\t{X}\n     3\t{X}",
    f"{X}\n{X}\n-----END EC {KEY}-----",
]
ORDINARY = [
    "commit 3f786850e387550fdab836ed7e6dc881de23001b and 0cc175b9-c0f1-46a8-b1c3-99e269772661",
    "password = input('Password: ')",
    "api_key = os.environ['API_KEY']",
    "client = Client(api_key=api_key, token=self.token)",
    "def login(password: str, token: Token | None = None): ...",
    "if password == other: token = next(tokens)",
    "max_tokens=4096, token_count = 12, session = 'abc123', pad_token = '[PAD]'",
    "API_KEY=${API_KEY} TOKEN=$TOKEN secret: {{ vault }} password=<yours>",
    "the bearer authentication scheme, Authorization: Bearer $TOKEN",
    "task-runner-configuration-file and sk-learn-is-a-library-name",
    "https://example.org:8080/a@b git@github.com:a/b.git",
    f"if line == '-----BEGIN {KEY}-----': return parse(line)",
    "PWD=/home/dev secret = config.secret",
]


@pytest.mark.parametrize("text", LEAKS)
def test_secrets_are_masked_and_lines_stay(text):
    masked = redactor.text(text)
    assert X[:9] not in masked
    assert masked.count("\n") == text.count("\n")
    assert redactor.text(masked) == masked


@pytest.mark.parametrize("text", ["password=hunter2", "PASSWORD=swordfish", "AKIA" + "A1" * 8])
def test_short_secrets_are_masked(text):
    assert text[-7:] not in redactor.text(text)


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_left_alone(text):
    assert redactor.text(text) == text


def test_values_are_masked_by_key_name_and_secret_files_whole():
    value = {"a": [{"Password": "x", "x-api-key": "y", "max_tokens": 5, "session": "s"}]}
    assert redactor.value(value)["a"][0] == {
        **dict.fromkeys(("Password", "x-api-key"), "[REDACTED:secret]"),
        "max_tokens": 5,
        "session": "s",
    }
    for args in ({"file_path": "/a/.env.local"}, {"command": "cat ~/.ssh/id_rsa | wc"}):
        assert redactor.tool_call(args, "A=plain") == (args, "[REDACTED:file]")
    assert redactor.tool_call({"file_path": ".env.example"}, "A=plain")[1] == "A=plain"
    assert "plain" not in str(redactor.tool_call({"file_path": ".env", "content": "A=plain"}, None))


@given(st.text(), st.sampled_from(LEAKS), st.text(st.characters()))
def test_7_no_surrounding_text_hides_a_secret(before, leak, after):
    assert X[:20] not in redactor.text(f"{before}\n\n{leak}\n\n{after}\ud800")


def test_7_nothing_secret_reaches_the_index_and_new_patterns_apply_to_it(home, data, cli):
    log = Claude(home).prompt(f"Use ghp_{X} for ACME-1234")
    log.join(log.spawn(f"password={X}", label=f"sk-{X}").reply()).save()
    assert X not in cli("prov", "--json")
    assert all(X.encode() not in path.read_bytes() for path in data.iterdir())
    (data / "redact.txt").write_bytes(b"\xef\xbb\xbf# ours\r\nACME-\\d+\r\n")
    assert cli.nodes()[log.id]["label"] == "Use [REDACTED:token] for [REDACTED:custom]"
    (data / "redact.txt").write_text("\n(?<=a)b")
    cli("prov", status=1)
    assert "redact.txt, line 2" in cli.err
