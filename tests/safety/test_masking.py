import pytest

from ask_google.safety.masking import mask_secrets
from ask_google.safety.scrubbing import Scrubber

S = "Zx9" * 12
BODY = "\n".join(["QUJD" * 16] * 3)
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))


def mask(text):
    return mask_secrets(text, Scrubber(["our-own-key"]))


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("using {} now", "our-own-key"),
        *[("x {} y", prefix + S) for prefix in ("AIza", "AQ.", "ghp_", "github_pat_", "sk-ant-", "xoxb-", "npm_")],
        ("id={} y", "AKIA" + "ABCD" * 4),
        ("jwt {}", f"eyJ{S}.eyJ{S}.{S}"),
        ("a\n{}\nb", f"{BEGIN}\n{BODY}\n{END}"),
        ("a\n{}\nerror: it broke", f"{BEGIN}\n{BODY}"),
        ("{}\nb", f"{BODY}\n{END}"),
        ('"pem": "{}"', f"{BEGIN}\\nQUJD\\n{END}"),
        ("Authorization: Bearer {}", S),
        ('-H "authorization: Basic {}"', "dXNlcjpwdw=="),
        ("Cookie: {}\nnext", "sid=abc; other=1"),
        ("postgres://app:{}@db/x", "p@ss!"),
        ("redis://:{}@cache", "pw"),
        ("curl -u admin:{} x", "pw1"),
        ("DB_PASSWORD={} next", "pw"),
        ("İ password: {}", "Hunter2"),
        ('{{"client_secret": "{}", "a": 1}}', "two words"),
        ('{{\\"password\\":\\"{}\\"}}', "hunter2"),
        ("api_key = '{}'", S),
        ("export AWS_SECRET_ACCESS_KEY={}", "a/b+" + S),
        ("_authToken={}", S),
        ("MAILGUN_KEY={}", S),
        ("GET /maps?key={} 200", S),
        ("mysql --password {} db", "hunter2"),
        ("<password>{}</password>", "hunter2"),
        ("password={}", "Tr0ub(4dor"),
        ("password={}", "$2b$12$abc"),
    ],
)
def test_secrets_are_masked(template, secret):
    assert mask(template.format(secret)) == (template.format("[masked]"), 1)


@pytest.mark.parametrize(
    "text",
    [
        "sort_key=created_at_descending primary_key: True",
        "SyntaxError: Unexpected token: '}'",
        "max_tokens=1024 token = get_token() password: str",
        'password = os.environ["PASSWORD"] secret=${SECRET} PWD=/home/a',
        "if password == other: Token::new",
        "the password is wrong; Bearer authentication failed",
        "task-runner-with-a-very-long-name https://example.com:8080/a@b docker run -u 1000:1000 image",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == (text, 0)
