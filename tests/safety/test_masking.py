"""Context loses every likely secret and nothing else. Typed text has its own tests."""

import base64
import random
import subprocess
import sys

import pytest

from ask_google.safety.masking import mask_secrets
from ask_google.safety.scrubbing import Scrubber
from tests.bench.masking import FORMS, SHARED_FORMS, changed_lines, is_caught, own_forms, parses, shared_forms, sources
from tests.bench.masking import mask as masked_text
from tests.bench.router import PUBLIC, QUESTIONS, rows_of

RANDOM = "Zx9" * 12
BODY = "\n".join(["QUJD" * 16] * 3)
# The two lines are put together here, so that no secret scanner takes this file for a key.
PEM_LINE = "-----{} RSA PRIVATE KEY-----"
BEGIN = PEM_LINE.format("BEGIN")
END = PEM_LINE.format("END")
PLAIN = FORMS.with_name("plain_forms.txt").read_text(encoding="utf-8").splitlines()


def masking_result(text):
    return mask_secrets(text, Scrubber(["our-own-key"]))


def assert_masked(text, expected, count):
    result = masking_result(text)
    assert result.text == expected
    assert len(result.labels) == count


def assert_unchanged(text):
    assert_masked(text, text, count=0)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("using {} now", "our-own-key"),
        *[("x {} y", prefix + RANDOM) for prefix in ("AIza", "AQ.", "ghp_", "github_pat_", "sk-ant-", "xoxb-", "npm_")],
        ("id={} y", "AKIA" + "ABCD" * 4),
        ("jwt {}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("a\n{}\nb", f"{BEGIN}\n{BODY}\n{END}"),
        ("a\n{}\nerror: it broke", f"{BEGIN}\n{BODY}"),
        ("{}\nb", f"{BODY}\n{END}"),
        ("Private-Lines: 3\n{}\nPrivate-MAC: none", BODY),
        ("x abc{} y", f".atlasv1.{RANDOM}"),
        ('"pem": "{}"', f"{BEGIN}\\nQUJD\\n{END}"),
        ("Authorization: Bearer {}", RANDOM),
        ('-H "authorization: Basic {}"', "dXNlcjpwdw=="),
        ("Cookie: {}\nnext", "sid=abc; other=1"),
        ("Why is Cookie: {} not sent to my API?", "name=a b; x=1; Secure; sid=abc"),
        ("postgres://app:{}@db/x", "p@ss!"),
        ("redis://:{}@cache", "pw"),
        ("curl -u admin:{} x", "pw1"),
        ("DB_PASSWORD={} next", "pw"),
        ("İ password: {}", "Hunter2"),
        ('{{"client_secret": "{}", "a": 1}}', "two words"),
        ('{{\\"password\\":\\"{}\\"}}', "hunter2"),
        ("api_key = '{}'", RANDOM),
        ("export AWS_SECRET_ACCESS_KEY={}", "a/b+" + RANDOM),
        ("_authToken={}", RANDOM),
        ("MAILGUN_KEY={}", RANDOM),
        ("GET /maps?key={} 200", RANDOM),
        ("mysql --password {} db", "hunter2"),
        ("<password>{}</password>", "hunter2"),
        ("password={}", "Tr0ub(4dor"),
        ("password={}", "$2b$12$abc"),
        *[(f"password{sign}{{}}", "Zq7(x)") for sign in ("=", ": ", " = ", ":\xa0")],
        *[(f"password{sign}{{}}", "hunter") for sign in ("=", ": ", " = ")],
        *[(f"password{sign}{{}}\nnext", "correct horse battery staple") for sign in ("=", ": ", " = ")],
        ('PASSPHRASE="{}"', "I went to the zoo."),
        ('password = "{}"', "mySecretPassword"),
        ('password = "{}"', "any object"),
        ('password: "{}"', 'a\\"b c1'),
        ('PASSWORD="{}"\nA=1', "line1\nline2"),
        ("DB_PASSWORD={}", "a;b#c&d)e"),
        ("DB_PASSWORD={}", "password"),
        ("\ufeffDB_PASSWORD={}\r\nA=1", "hunter"),
        ("password={} next", RANDOM * 30),
        ("password: {}\nnext", "long phrase " * 30 + "end"),
        ("password: |\r\n  {}\r\nnext: 1", "one\r\n  two"),
        ("password: {} # prod", "hunter2"),
        ("password: ${{DB_PW:{}}}", "hunter2"),
        ("/login?password={}&next=1", "hunter"),
        ("User Id=sa; Password={};Encrypt=false", "very(!)Strong"),
        ("User(name=bob, password={})", "hunter2"),
        ("const secret = process.env.SECRET || '{}';", "hunter"),
        ('["mongosh", "--password", "{}"]', "hunter"),
        ("my password is {}, why does it fail?", "hunter2"),
        ("postgres://app:{}@db/x", "12/34x"),
        ("postgres://app:{}@db/x?user=a@b", "p@ss/w#rd"),
        ("git+https://me:{}@git.example/a.git@main", "hunter2"),
        ("mysql \\\n  -uroot \\\n  -p{}", "hunter"),
        ("echo {} | docker login --password-stdin", "hunter"),
        ("kubectl create secret generic a --from-literal=url={} -n b", "hunter"),
        ("DB_PASSWORD={}\nA=1", "我的123abc"),
        ('password = "{}"', "我的密码123"),
        ("postgres://app:{}@db/x", "密码123"),
        ("contraseña={} y", "mañana€123"),
        ("user=bob pass={}", "ADMIN12345"),
        ("id:bob PW:{}", "ABC-123456"),
        ("curl -b '{}' x", "sid=abc; other=1"),
    ],
)
def test_secrets_are_masked(template, secret):
    assert_masked(template.format(secret), template.format("[masked]"), count=1)


@pytest.mark.parametrize("secret", ["芝麻开门", "芝麻开门123", "abc芝麻123", "افتحياسمسم", "비밀1234", "ひらけごま"])
@pytest.mark.parametrize(
    "template",
    [
        "export DB_PASSWORD={} && run",
        "db:\n  password: {}\n  port: 1",
        "user=bob password={} host=db",
        "jdbc:mysql://db/x?user=a&password={}&ssl=true",
        "<password>{}</password>",
        "app --password {} --debug",
        "machine a.example login bob password {}",
        "mysql -uroot -p{} shop",
        "curl -u bob:{} https://a.example",
    ],
)
def test_context_loses_an_unquoted_password_in_a_script_without_case(template, secret):
    assert_masked(template.format(secret), template.format("[masked]"), count=1)


@pytest.mark.parametrize(
    "text",
    [
        "password: 不能为空，请重试",
        "password: 密码不能为空",
        "password: لا يمكن أن تكون فارغة",
        "Password: 错误 token: 已过期 密码：不正确",
        "mysql -p，然后呢 mysql -p 是什么",
        "sort_key=created_at_descending primary_key: True",
        "SyntaxError: Unexpected token: '}'",
        "max_tokens=1024 token = get_token() password: str",
        'password = os.environ["PASSWORD"] secret=${SECRET} PWD=/home/a',
        "if password == other: Token::new",
        "the password is wrong; Bearer authentication failed",
        "task-runner-with-a-very-long-name https://example.com:8080/a@b docker run -u 1000:1000 image",
        "fastcgi_pass 127.0.0.1:9000; first_pass=hunter2",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert_unchanged(text)


@pytest.mark.parametrize("line", PLAIN)
def test_prose_references_and_messages_are_left_alone(line):
    text = line.replace("⏎", "\n")
    assert_unchanged(text)
    assert masked_text(text, typed=True) == text


@pytest.mark.parametrize("seed", range(3))
def test_each_listed_form_is_caught(seed):
    assert [form.text for form in own_forms(seed=seed) if not is_caught(form)] == []


@pytest.mark.skipif(not SHARED_FORMS.exists(), reason="needs ../shared")
def test_each_shared_form_is_caught():
    assert [form.text for form in shared_forms() if not is_caught(form)] == []


def test_wrapped_base64_is_masked_whole_if_a_later_line_holds_a_secret():
    settings = "LOG_LEVEL=debug\n" * 8 + "DB_PASSWORD=hunter2\n"
    encoded = base64.encodebytes(settings.encode()).decode()
    assert_masked(f"decode this:\n{encoded}- thanks", "decode this:\n[masked]\n- thanks", count=1)


def test_both_sides_of_a_change_are_masked():
    assert_masked('~ password = "old12345" -> "new12345"', '~ password = "[masked]" -> "[masked]"', count=2)


def test_only_the_secret_among_kubernetes_objects_loses_its_values():
    manifest = "data:\n  a: {0}\n  b: {0}\nkind: Secret\n---\ndata:\n  a: YWJj\nkind: ConfigMap\n"
    assert_masked(manifest.format("YWJj"), manifest.format("[masked]"), count=2)


def test_each_secret_is_labelled_by_its_name_or_else_its_line():
    text = f"DB_PASSWORD=a1b2c3\n{BEGIN}\n{BODY}\n{END}\nour-own-key\n密码：hunter2 ghp_{RANDOM}"
    assert masking_result(text).labels == ["DB_PASSWORD", 2, 7, "密码", 8]


def test_a_name_that_is_part_of_a_secret_is_no_label():
    assert masking_result('our-own-key="Zq7xK2m9Lp4Rt8Vw1"').labels == [1, 1]


def test_masking_again_changes_and_counts_nothing():
    for form in (*own_forms(), *shared_forms()):
        once = masked_text(form.text.replace("<S>", form.secret))
        for text in (once, once.replace("[masked]", "[redacted]")):
            assert_unchanged(text)


def test_no_question_changes():
    paths = [path for path in (*QUESTIONS.glob("*.tsv"), PUBLIC) if path.exists()]
    questions = [row[-1] for path in paths for row in rows_of(path)]
    assert questions
    assert [question for question in questions if masked_text(question, typed=True) != question] == []


def test_source_that_handles_tokens_still_parses_and_barely_changes():
    files = list(sources())
    assert all(parses(masked_text(file)) for file in files)
    changed_line_count = sum(len(changed_lines(file)) for file in files)
    line_count = sum(file.count("\n") for file in files)
    assert changed_line_count <= line_count / 2000


def test_text_that_is_cut_off_anywhere_keeps_its_start():
    chance = random.Random(0)
    for form in own_forms():
        text = "start\n" + form.text.replace("<S>", form.secret)
        for end in chance.sample(range(len("start\n"), len(text)), 12):
            assert masked_text(text[:end]).startswith("start\n")


def test_a_plain_question_compiles_no_pattern():
    script = """
import dataclasses, re
from ask_google.safety.scrubbing import Scrubber
scrubber = Scrubber()
re._compile = None
from ask_google.safety.masking import mask_secrets
for question in ("latest Node version?", "how do I reset my password in Postgres", "token limit of gpt-5"):
    print(len(mask_secrets(question, scrubber, typed=True).labels))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "0\n0\n0\n"
