"""What a name says about its value."""

import re
from enum import IntEnum

_PASSWORD_TRANSLATIONS = (
    "passwort,kennwort,mot de passe,mot_de_passe,motdepasse,contraseña,contrasena,senha,wachtwoord,hasło,haslo,şifre,"
    "lösenord,kata sandi,mật khẩu,пароль,密码,密碼,口令,パスワード,비밀번호,암호,पासवर्ड,كلمة المرور,รหัสผ่าน"
)
TRANSLATIONS = {
    **dict.fromkeys(_PASSWORD_TRANSLATIONS.split(","), "password"),
    **dict.fromkeys(("токен", "api-ключ", "api ключ", "令牌", "密钥", "トークン", "토큰"), "token"),
    **dict.fromkeys(("schlüssel", "clave", "chave"), "key"),
}
# Each telling name holds one of these, so text without them needs no pattern.
_STEMS = "pass pw secret token key cred auth cookie sig salt psk sess _pat appid pepper mnemonic"
STEMS = (*_STEMS.split(), *TRANSLATIONS)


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
# After the telling word, these make the name one of a fact about the secret.
_ABOUT = (
    " file files path dir url uri endpoint name names id ids arn ref type types length len size count limit min max "
    "policy field header prefix suffix env var expiry expires expiration expire ttl timeout lifetime age time at "
    "required enabled method methods mode format algorithm alg provider class label prompt hint error message msg "
    "regex pattern version source location store manager helper command cmd authentication encryption encoder reset "
    "strength rate usage scope scopes audience issuer user username host port server region fingerprint input changed "
)


def hint_of(name: str) -> Hint:
    for word in filter(name.replace("İ", "i").lower().__contains__, TRANSLATIONS):
        name = re.sub(word, f"_{TRANSLATIONS[word]}", name, flags=re.IGNORECASE)
    is_plain = name.replace(" ", "").isalpha() and name[1:].islower()
    words = [word.lower() for word in (name.split() if is_plain else re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name))]
    if name.lower().endswith((*_LOOK_ALIKES, "pubkey")):
        return Hint.NONE
    hint = Hint.NONE
    for before, word in zip(["", *words], words, strict=False):
        if own := _hint_of_word(word, before):
            hint = max(hint, own) if own == Hint.WEAK and name.isupper() else own
        elif f" {word} " in _ABOUT and (before, word) not in (("session", "id"), ("secret", "id")):
            hint = Hint.NONE
        elif hint == Hint.PASSWORD and before in ("pass", "pw") and not name.isupper():
            hint = Hint.WEAK  # pass_through
    return Hint.TOKEN if name.lower() in ("pass", "pw") else hint  # test runners write "PASS: name"


def _hint_of_word(word: str, before: str) -> Hint:
    if word.endswith(_PASSWORD_ENDINGS) or word in _PASSWORD_WORDS:
        return Hint.NONE if before in ("fastcgi", "first", "second") and word == "pass" else Hint.PASSWORD
    if word == "key":
        if before in ("secret", "pass"):
            return Hint.PASSWORD
        return Hint.TOKEN if f" {before} " in _SECRET_KEYS else Hint(f" {before} " not in _PUBLIC_KEYS)
    if word.endswith(_TOKEN_ENDINGS):
        return Hint.TOKEN
    return Hint(word.endswith(_WEAK_ENDINGS) or word in _WEAK_WORDS)


def is_name_of_secret(value: str) -> bool:
    """Whether the value is itself a name, such as `access_token`, `userPassword` or `GITHUB_TOKEN`."""
    lowered = value.lower()
    if lowered in ("password", "passwd", "passphrase", "pwd", "pass", "token", "key", "credentials", *TRANSLATIONS):
        return True
    return any(stem in lowered for stem in STEMS if len(stem) > 3) and bool(
        re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+|_*[a-z]++\d?(?:[_.][a-z]++\d?|\.?[A-Z][a-z]++)+|[Xx](?:-[A-Za-z]+)+", value)
    )
