"""Made-up secrets of each kind that the redactor knows."""

BODY = "q7Zr4Lm9Tx2Vb8Nc5Kd1Hs6Wp3Yf0GaJuE4i"
KEY = "PRIVATE" + " KEY"
SECRETS = [
    *(f"use {prefix}{BODY} now" for prefix in ("sk-ant-api03-", "sk-proj-", "sk-", "ghp_", "AIza")),
    *(f"{prefix}{BODY}" for prefix in ("github_pat_", "xoxb-", "ya29.", "1//0", "hf_", "sk_live_")),
    f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{BODY}",
    f"curl -H 'Authorization: Bearer {BODY}'",
    f'{{"Authorization": "Basic {BODY}=="}}',
    f"my password is {BODY}",
    f"bearer {BODY}",
    f"postgres://app:{BODY}@db/x",
    f"redis://:p@ss{BODY}@db",
    f"https://x.test/?a=1&access_token={BODY}&b=2",
    f"curl -s -u admin:{BODY} https://x.test",
    f"mysql -u root -p{BODY} shop",
    f"tool --password {BODY}",
    f"export DB_PASSWORD={BODY}",
    f"aws_secret_access_key = {BODY}/+",
    f'password: "a b {BODY}"',
    f"client_secret: {BODY}",
    f'{{\\"api_key\\": \\"{BODY}\\"}}',
    f"apiKey: str = '{BODY}'",
    f"Cookie: sid={BODY}; a=b",
    f"-----BEGIN RSA {KEY}-----\n{BODY}\n{BODY[:9]}==\n-----END RSA {KEY}-----",
    f"-----BEGIN OPENSSH {KEY}-----\n{BODY}\n{BODY[:9]}",
    f'"-----BEGIN {KEY}-----\\n{BODY}\\n{BODY}\\n',
    f"     1\t-----BEGIN {KEY}-----\n     2\t{BODY}\n     3\t{BODY}",
    f"{BODY}\n{BODY}\n-----END EC {KEY}-----",
]
