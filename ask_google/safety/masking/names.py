"""What a name says about its value."""

import re
from enum import IntEnum

# Each telling name holds one of these, so text without them needs no pattern.
STEMS = (
    *("pass", "pw", "secret", "token", "key", "cred", "auth", "cookie"),
    *("sig", "salt", "psk", "sess", "_pat", "appid", "pepper", "mnemonic"),
)


class Hint(IntEnum):
    NONE = 0
    WEAK = 1  # `key` or `sig`: a secret only if it is long and random
    TOKEN = 2  # made by a machine, so never a plain word in code or in a message
    PASSWORD = 3  # chosen by a person, so it can be anything


_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "passcode", "secret", "secretkey", "pwd", "pass", "pw")
_PASSWORD_WORDS = ("psk", "masterauth", "mnemonic")
_TOKEN_ENDINGS = ("token", "apikey", "accesskey", "privatekey", "authkey", "credential", "credentials", "creds")
_WEAK_ENDINGS = ("key", "keys", "tokens", "secrets", "passwords", "auth", "cookie", "sessionid", "sessid")
_WEAK_WORDS = ("sig", "signature", "salt", "pepper", "session", "pat", "cred", "appid")
_LOOK_ALIKES = ("bypass", "compass", "surpass", "overpass", "lowpass", "highpass", "askpass", "oldpwd", "1password")
_SECRET_KEYS = " api access account private signing encryption master license app client auth shared subscription "
_PUBLIC_KEYS = " public pub publishable primary foreign sort partition cache idempotency host object s3 row routing "
_TYPE_ENDINGS = ("Str", "String", "Type", "Field", "Bytes", "PrivateKey", "PublicKey", "Token", "Credentials")
# After the telling word, these make the name one of a fact about the secret.
_ABOUT = (
    " file files path dir url uri endpoint name names id ids arn ref type types length len size count limit min max "
    "policy field header prefix suffix env var expiry expires expiration expire ttl timeout lifetime age time at "
    "required enabled method methods mode format algorithm alg provider class label prompt hint error message msg "
    "regex pattern version source location store manager helper command cmd authentication encryption encoder reset "
    "strength rate usage scope scopes audience issuer user username host port server region fingerprint input changed "
)


def hint_of(name: str) -> Hint:
    is_plain = name.replace(" ", "").isalpha() and name[1:].islower()
    words = [word.lower() for word in (name.split() if is_plain else re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name))]
    if name.lower().endswith(_LOOK_ALIKES):
        return Hint.NONE
    hint = Hint.NONE
    for before, word in zip(["", *words], words, strict=False):
        if own := _hint_of_word(word, before):
            hint = max(hint, own) if own == Hint.WEAK and name.isupper() else own
        elif f" {word} " in _ABOUT and (before, word) not in (("session", "id"), ("secret", "id")):
            hint = Hint.NONE
        elif hint == Hint.PASSWORD and before in ("pass", "pw") and not name.isupper():
            hint = Hint.WEAK  # pass_through
    if hint == Hint.PASSWORD and name.lower() in ("pass", "pw"):
        return Hint.TOKEN  # test runners write "PASS: name"
    return hint


def _hint_of_word(word: str, before: str) -> Hint:
    if word.endswith(_PASSWORD_ENDINGS) or word in _PASSWORD_WORDS:
        return Hint.NONE if before in ("proxy", "fastcgi", "first", "second") and word == "pass" else Hint.PASSWORD
    if word == "key":
        if before in ("secret", "pass"):
            return Hint.PASSWORD
        return Hint.TOKEN if f" {before} " in _SECRET_KEYS else Hint(f" {before} " not in _PUBLIC_KEYS)
    if word.endswith(_TOKEN_ENDINGS):
        return Hint.TOKEN
    return Hint(word.endswith(_WEAK_ENDINGS) or word in _WEAK_WORDS)


def is_type_name(value: str) -> bool:
    return value[0].isupper() and value.isalnum() and value.endswith(_TYPE_ENDINGS)


def is_name_of_secret(value: str) -> bool:
    """Whether the value is itself a name, such as `access_token`, `userPassword` or `GITHUB_TOKEN`."""
    lowered = value.lower()
    if lowered in ("password", "passwd", "passphrase", "pwd", "pass", "token", "key", "credentials"):
        return True
    return any(stem in lowered for stem in STEMS if len(stem) > 3) and bool(
        re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+|_*[a-z]++\d?(?:[_.][a-z]++\d?|\.?[A-Z][a-z]++)+|[Xx](?:-[A-Za-z]+)+", value)
    )
